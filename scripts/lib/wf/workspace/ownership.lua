-- Whose each uncommitted file is: a person's, the caller's, a task's, or nobody's.

local borrowed = require("wf.workspace.borrowed")
local git = require("git")
local hazards = require("wf.workspace.hazards")
local list = require("list")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")

local ownership = {}

-- Seconds for which wf's own account of a workspace stands in for a look. Only the checkout has a person in it.
local STILL_FRESH = { checkout = 0.02, lane = 1 }

---The entry of `space.ignored` that is `path`, or a directory above it.
---@param space workspace.Workspace
---@param path string
---@return string?
local function ignored_entry(space, path)
  for position in path:gmatch("()/") do
    local directory = path:sub(1, tonumber(position))
    if space.ignored[directory] then
      return directory
    end
  end
  return space.ignored[path] and path or nil
end

---Whether the file was ignored when a task began. It is no task's, even if the rule has gone since.
---Only one that was written later in an ignored directory, and then added to git on purpose, is.
---@param space workspace.Workspace
---@param path string
---@param is_added boolean
---@return boolean
function ownership.was_ignored(space, path, is_added)
  if space.lane and borrowed.is_ignored(space, path) then
    return true
  end
  local entry = ignored_entry(space, path)
  if not entry or entry == path or not is_added then
    return entry ~= nil
  end
  local reachable, stat = pcall(wf.fs.stat, space.dir .. "/" .. path)
  return reachable and stat ~= nil and stat.modified < space.ignored[entry]
end

---@param space workspace.Workspace
---@param only string[]? It need say nothing of other paths than these.
---@return workspace.Survey
function ownership.survey(space, only)
  ownership.forget(space)
  local unseen, classify = list.set(space.project.unseen), hazards.classifier(space.dir, space.state.base or "HEAD")
  local survey = surveys.take(space.dir, space.project.git, function(path, survey)
    local is_untracked = survey.status.untracked[path]
    local may_be_withheld = space.project.commits and (is_untracked or survey.added[path]) and not git.is_nested(path)
    if may_be_withheld and not space.state.personal[path] then
      local entry, hazard = classify(path)
      if entry then
        return entry, hazard
      end
    end
    local was_ignored = ownership.was_ignored(space, path, not is_untracked)
    return was_ignored and (ignored_entry(space, path) or path) or unseen[path] and path or nil
  end, only)
  for path in pairs(space.unwatched or {}) do
    survey.hashes[path] = surveys.fingerprint(space.dir, path)
  end
  return survey
end

---A survey of a lane in which nothing has happened since `before`, but that wf has written `paths`.
---@param lane workspace.Workspace
---@param before workspace.Survey
---@param paths string[]
---@return workspace.Survey
function ownership.survey_again(lane, before, paths)
  local changes_rules = list.find(paths, function(path)
    return path:find("%.gitignore$") or path:find("%.gitattributes$")
  end)
  if changes_rules then
    return ownership.survey(lane)
  end
  local survey = ownership.survey(lane, list.keys(list.set(list.concat(before.status.paths, paths))))
  survey.ignored = before.ignored
  return survey
end

---Notes how wf has left the workspace, which spares a task that takes it at once a look at every file.
---@param space workspace.Workspace
---@param survey workspace.Survey
function ownership.remember(space, survey)
  space.recent = { survey = survey, time = wf.now() }
end

---@param space workspace.Workspace
---@return workspace.Survey?
function ownership.recall(space)
  local recent, limit = space.recent, space.lane and STILL_FRESH.lane or STILL_FRESH.checkout
  return recent and wf.now() - recent.time < limit and recent.survey or nil
end

---Call it after anything that may have changed a file, such as a user's code.
---@param space workspace.Workspace
function ownership.forget(space)
  space.recent = nil
end

---The ignored entries that git now shows.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return string[]
function ownership.exposed(space, survey)
  local exposed = {}
  for _, entry in pairs(survey.hidden) do
    exposed[entry] = space.ignored[entry]
  end
  return list.keys(exposed)
end

---@param space workspace.Workspace
---@param survey workspace.Survey
function ownership.note_ignored(space, survey)
  local ignored = {}
  for _, entry in ipairs(list.concat(survey.ignored, ownership.exposed(space, survey))) do
    ignored[entry] = space.ignored[entry] or wf.now()
  end
  states.replace(space, "ignored", ignored)
  states.replace(space, "withheld", survey.withheld)
end

---@param space workspace.Workspace
---@return table<string, true>
function ownership.documents(space)
  return list.set(space.project.documents())
end

---The uncommitted files that are neither a person's nor the caller's.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return workspace.Fingerprints
function ownership.unclaimed(space, survey)
  local documents, unclaimed = ownership.documents(space), {}
  for path, hash in pairs(survey.hashes) do
    if not documents[path] and not space.state.personal[path] then
      unclaimed[path] = hash
    end
  end
  return unclaimed
end

---The files that the holder's agent has changed.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return string[]
function ownership.own(space, survey)
  local state, documents = space.state, ownership.documents(space)
  local changed = surveys.changed(space.dir, { head = state.base, hashes = state.leftovers }, survey)
  return list.filter(changed, function(path)
    return not documents[path] and not state.personal[path]
  end)
end

---The leftovers that the holder has not touched.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return string[]
function ownership.untouched(space, survey)
  return list.filter(list.keys(space.state.leftovers), function(path)
    return space.state.leftovers[path] == survey.hashes[path]
  end)
end

---The repositories inside the workspace that git does not track, or that have uncommitted changes.
---@param survey workspace.Survey
---@return string[] nested
---@return string[] submodules
function ownership.inner(survey)
  return list.filter(list.keys(survey.hashes), git.is_nested), survey.status.submodules
end

---Whether it is one of the files with which a person sets wf up. A build never stops for those.
---@param path string
---@return boolean
function ownership.is_tooling(path)
  return path:find("^%.wf/") ~= nil or path == ".luarc.json"
end

return ownership
