-- A person's uncommitted files in a checkout that they share with an agent. wf never writes them; it keeps a copy
-- of each, in case the agent does.

local list = require("list")
local ownership = require("wf.workspace.ownership")
local scope = require("wf.scope")
local snapshots = require("wf.workspace.snapshot")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")

local personal = {}

---@param path string
---@param fingerprint string
---@return string
local function copy_path(path, fingerprint)
  return scope.path(("personal/%s/%s"):format(wf.text.hash(path .. fingerprint):sub(1, 12), path:match("[^/]*$")))
end

---@param path string
---@return string
local function document_copy(path)
  return scope.path("personal/documents/" .. path)
end

---Call it before an agent call. A plan is often uncommitted, and a careless `git reset --hard` would take it along.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return string[] copied
function personal.copy_documents(space, survey)
  return list.filter(space.project.git and not space.lane and space.project.documents() or {}, function(path)
    if survey.hashes[path] and wf.fs.exists(path) then
      wf.fs.copy(path, document_copy(path))
      return true
    end
  end)
end

---Puts back the uncommitted changes to documents that the call has discarded.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return boolean any
function personal.restore_documents(space, survey)
  local clean = list.filter(space.state.copied or {}, function(path)
    return not survey.hashes[path] and wf.fs.exists(path) and wf.fs.exists(document_copy(path))
  end)
  local committed = list.set(clean[1] and surveys.committed(space.dir, { head = space.state.base }, survey) or {})
  local discarded = list.filter(clean, function(path)
    return not committed[path]
  end)
  for _, path in ipairs(discarded) do
    wf.fs.write(path, wf.fs.read(document_copy(path)))
    wf.log(("  the agent discarded the uncommitted changes to %s; they are put back"):format(path), "warn")
  end
  return discarded[1] ~= nil
end

---Keeps a copy of a file of the checkout, unless there is one of this version.
---@param path string
---@param fingerprint string
function personal.copy(path, fingerprint)
  local reachable, stat = pcall(wf.fs.stat, path)
  local copy = copy_path(path, fingerprint)
  if reachable and stat and stat.kind == "file" and (wf.fs.stat(copy) or {}).size ~= stat.size then
    wf.fs.copy(path, copy)
  end
end

---Call it before a program runs in the checkout. What has become of the files since the last one is the person's doing.
---@param space workspace.Workspace
---@param survey workspace.Survey
function personal.protect(space, survey)
  if space.lane or not next(space.state.personal) then
    return
  end
  local current = {}
  for path in pairs(space.state.personal) do
    current[path] = survey.hashes[path]
    if current[path] then
      personal.copy(path, current[path])
    end
  end
  snapshots.keep_staged(space, survey, current)
  states.update(space, { personal = current })
end

---The personal files that have been changed or committed since `personal.protect`. It says where their copies are.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return string[]
function personal.touched(space, survey)
  local before = space.state.personal
  if space.lane or not next(before) then
    return {}
  end
  local committed = list.set(surveys.committed(space.dir, space.state, survey))
  return list.filter(list.keys(before), function(path)
    local is_changed = before[path] ~= (survey.hashes[path] or surveys.fingerprint(space.dir, path))
    local is_expected = space.project.edits_personal and survey.hashes[path]
    if is_changed and not is_expected and wf.fs.exists(copy_path(path, before[path])) then
      scope.notice("your version of %s is kept in %s", path, copy_path(path, before[path]))
    end
    if committed[path] and not space.project.edits_personal then
      local undo = ("`git reset %s`"):format((space.state.head or "HEAD^"):sub(1, 12))
      scope.notice(
        "your uncommitted %s was committed during an agent's call; if not by you, %s undoes that",
        path,
        undo
      )
    end
    return (is_changed or committed[path]) and not ownership.is_tooling(path) and not space.project.edits_personal
  end)
end

---Stops for a person whose uncommitted files a task has changed, or would change.
---@param name string The task's.
---@param paths string[]
function personal.stop_for(name, paths)
  wf.pause({
    message = ("%s touched %s, where you had uncommitted changes"):format(name, list.show(paths)),
    hint = "wf resume, once you have looked; what you leave uncommitted there stays out of wf's commits",
  })
end

---Removes the copies of the files that are still as they were.
---@param space workspace.Workspace
function personal.release(space)
  for path, fingerprint in pairs(space.state.personal) do
    if surveys.fingerprint(space.dir, path) == fingerprint then
      wf.fs.remove(copy_path(path, fingerprint):match("^(.*)/"))
    end
  end
end

return personal
