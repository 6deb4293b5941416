-- Documents: files that the caller looks after, such as a plan. The checkout's copy is the one that counts.

local list = require("list")
local scope = require("wf.scope")
local surveys = require("wf.workspace.survey")

local documents = {}

---The text of each file; `false` for one that is absent.
---@alias workspace.Texts table<string, string|false>

---@param dir string
---@param paths string[]
---@return workspace.Texts
local function read(dir, paths)
  local texts = {}
  for _, path in ipairs(paths) do
    local place = dir .. "/" .. path
    texts[path] = wf.fs.exists(place) and wf.fs.read(place)
  end
  return texts
end

---Replaces the files that still read as `expected`.
---@param dir string
---@param expected workspace.Texts
---@param texts workspace.Texts
local function replace(dir, expected, texts)
  for path, text in pairs(read(dir, list.keys(texts))) do
    if text == expected[path] and text ~= texts[path] then
      if texts[path] then
        wf.fs.write(dir .. "/" .. path, texts[path] --[[@as string]])
      else
        wf.fs.remove(dir .. "/" .. path)
      end
    end
  end
end

---@class workspace.Placed
---@field paths string[] Those that were written.
---@field others string[] The documents that are to stay as the branch has them.
---@field keep fun() The commit has landed. Otherwise closing this puts the files back.

---Writes the documents as a commit is to have them: as described, and in a lane the others as the checkout has them.
---@param space workspace.Workspace
---@param checkout_survey workspace.Survey
---@param described workspace.Texts
---@return workspace.Placed
function documents.place(space, checkout_survey, described)
  local checkout, paths, others = space.project.checkout, {}, {}
  for _, path in ipairs(space.project.documents()) do
    local is_changed = described[path] ~= nil or space.lane and checkout_survey.hashes[path]
    if is_changed and path:sub(1, 1) ~= "/" then
      table.insert(paths, path)
    elseif space.lane then
      table.insert(others, path)
    end
  end
  local originals, before, texts = read(checkout.dir, paths), read(space.dir, paths), {}
  for path, text in pairs(originals) do
    texts[path] = described[path] or text
  end
  replace(space.dir, before, texts)
  local is_kept = false
  local placed = { paths = paths, others = others }
  function placed.keep()
    is_kept = true
    if space.lane then
      replace(checkout.dir, originals, read(space.dir, paths))
    end
  end
  return setmetatable(placed, {
    __close = function()
      replace(space.dir, texts, is_kept and {} or before)
    end,
  })
end

---Copies the documents that an agent has edited in its lane, since those edits never land.
---@param lane workspace.Workspace
---@param survey workspace.Survey
---@return table<string, string> copies By the document's path.
function documents.keep_edits(lane, survey)
  local copies, is_committed = {}, list.set(surveys.committed(lane.dir, { head = lane.state.base }, survey))
  for _, path in ipairs(lane.project.documents()) do
    local given = (lane.carried or {})[path]
    local is_edited = survey.hashes[path] ~= nil or is_committed[path] ~= nil
    if given then
      is_edited = given ~= surveys.fingerprint(lane.dir, path)
    end
    if is_edited and wf.fs.exists(lane.dir .. "/" .. path) then
      copies[path] = scope.path(("plan-edits/%s/%s"):format(scope.escape(lane.state.holder), path))
      wf.fs.copy(lane.dir .. "/" .. path, copies[path])
    end
  end
  return copies
end

return documents
