-- Removing one of wf's own work trees. Whatever is in it and on no branch is kept first.

local git = require("git")
local inner = require("wf.workspace.inner")
local list = require("list")
local luggage = require("wf.workspace.tree.luggage")
local outside = require("wf.workspace.outside")
local ownership = require("wf.workspace.ownership")
local parking = require("wf.workspace.parking")
local records = require("wf.workspace.tree.record")
local scope = require("wf.scope")
local surveys = require("wf.workspace.survey")

local removal = {}

---What tells whether a file, or a folder that git ignores, is still the one that wf supplied.
---@param dir string
---@param entry string
---@return string
function removal.fingerprint(dir, entry)
  return entry:sub(-1) == "/" and "folder" or surveys.fingerprint(dir, entry)
end

---Sets aside the files that git would not keep, unless wf supplied them or a build would make them again.
---@param tree workspace.Tree
---@param survey workspace.Survey
local function rescue_ignored(tree, survey)
  local given = list.set(tree.record.given)
  local function is_worth_keeping(entry)
    local is_supplied = given[entry] or tree.record.supplied[entry] == removal.fingerprint(tree.dir, entry)
    local is_large = survey.withheld[entry] and entry:sub(-1) ~= "/"
    return not is_supplied and (is_large or not outside.is_output(tree.dir, entry))
  end
  local function holds_more_than_given(entry)
    return not list.find(tree.record.given, function(path)
      return path:sub(1, #entry) == entry
    end) or list.find(wf.fs.walk(tree.dir .. "/" .. entry), function(path)
      return not given[path:sub(#tree.dir + 2)]
    end)
  end
  for _, entry in ipairs(list.concat(survey.ignored, list.keys(survey.withheld))) do
    local path = tree.dir .. "/" .. entry:gsub("/$", "")
    if is_worth_keeping(entry) and holds_more_than_given(entry) then
      scope.notice(
        "%s was written in the work tree and is in no commit; it is kept in %s",
        entry,
        inner.set_aside(path)
      )
    end
  end
end

---@param tree workspace.Tree
local function empty(tree)
  local lane = tree.lane
  lane.state.personal = {}
  for path, hash in pairs(tree.record.supplied) do
    lane.state.personal[path] = hash
  end
  local survey = ownership.survey(lane)
  luggage.take_out(tree, survey)
  for _, path in ipairs(tree.record.given) do
    lane.state.personal[path] = survey.hashes[path]
  end
  rescue_ignored(tree, survey)
  local uncommitted = list.filter(list.keys(survey.hashes), function(path)
    return survey.hashes[path] ~= lane.state.personal[path]
  end)
  parking.empty(lane)
  if uncommitted[1] then
    local message = "uncommitted in the work tree of %s, and kept at %s: %s"
    wf.log(message:format(tree.branch, scope.ref("kept." .. lane.name), list.show(uncommitted)))
  end
end

---Removes the tree, if there is one. The branch stays. Call it from the person's checkout.
---@param tree workspace.Tree
function removal.remove(tree)
  -- A tree that is half removed must not pass for one that is ready.
  tree.record.owner = nil
  records.save(tree)
  if tree.lane.git_dir then
    empty(tree)
  elseif wf.fs.exists(tree.dir) then
    scope.notice("%s is no longer a git work tree; its files are kept in %s", tree.dir, inner.set_aside(tree.dir))
  end
  -- One rename, so that a kill leaves no tree with half of its files.
  local trash = tree.folder .. "/trash"
  wf.fs.remove(trash)
  if wf.fs.exists(tree.dir) then
    inner.move(tree.dir, trash)
  end
  git.try(wf.run.project, { "worktree", "remove", "--force", "--force", tree.dir })
  wf.fs.remove(trash)
  tree.lane.git_dir, tree.record.supplied = nil, {}
end

return removal
