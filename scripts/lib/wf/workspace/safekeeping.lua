-- Copies of what is uncommitted in the checkout before an agent gets it. A person may have written any of it since the
-- run began, and an agent's `git reset --hard` or `git clean` would leave no trace of that.
-- A copy is kept for good only if the call changes one of its files.

local git = require("git")
local list = require("list")
local ownership = require("wf.workspace.ownership")
local personal = require("wf.workspace.personal")
local plumbing = require("wf.workspace.plumbing")
local scope = require("wf.scope")
local snapshots = require("wf.workspace.snapshot")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")

local safekeeping = {}

---@class workspace.Kept
---@field fingerprint string Of the uncommitted files.
---@field commit string Which holds them.

---@param space workspace.Workspace
---@return string ref Holds the latest copy, until the session ends.
local function ref_of(space)
  return scope.ref("lent." .. space.name)
end

---@param files workspace.Fingerprints
---@return string
local function fingerprint_of(files)
  local lines = list.map(list.keys(files), function(path)
    return path .. "\0" .. files[path]
  end)
  return wf.text.hash(table.concat(lines, "\n"))
end

---Secrets never go into git, so their copies are files.
---@param space workspace.Workspace
---@param survey workspace.Survey
local function copy_secrets(space, survey)
  for path, hazard in pairs(survey.withheld) do
    if hazard == "secret" then
      personal.copy(path, surveys.fingerprint(space.dir, path))
    end
  end
end

---Call it before a loan. It runs no git on a clean checkout, nor for files that are as they were kept last time.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return workspace.Kept?
function safekeeping.keep(space, survey)
  if space.lane or not (space.project.commits and survey.head) then
    return nil
  end
  local files = ownership.unclaimed(space, survey)
  copy_secrets(space, survey)
  snapshots.keep_staged(space, survey, files)
  if not next(files) then
    safekeeping.release(space)
    return nil
  end
  local fingerprint, last = fingerprint_of(files), space.state.kept
  if last and last.fingerprint == fingerprint then
    return last
  end
  local commit = plumbing.hold(space.dir, snapshots.take(space, survey, survey.head, {}), { survey.head })
  plumbing.run(space.dir, { "update-ref", ref_of(space), commit })
  return { fingerprint = fingerprint, commit = commit }
end

---Says where the copy is, if the call has discarded files that were uncommitted before its task began.
---@param space workspace.Workspace
---@param before workspace.Survey
---@param after workspace.Survey
local function report_discarded(space, before, after)
  local clean = list.filter(ownership.untouched(space, before), function(path)
    local is_copied = before.hashes[path] ~= "" and not git.is_nested(path)
    return is_copied and not after.hashes[path]
  end)
  local committed = list.set(clean[1] and surveys.committed(space.dir, before, after) or {})
  local gone = list.filter(clean, function(path)
    return not committed[path]
  end)
  if gone[1] then
    local message = "what was uncommitted in %s went during an agent's call; the commit %s has a copy"
    scope.notice(message, list.show(gone), space.state.kept.commit:sub(1, 12))
  end
end

---Call it when a loan ends.
---@param space workspace.Workspace
---@param before workspace.Survey
---@param after workspace.Survey
function safekeeping.review(space, before, after)
  local files = space.state.kept and ownership.unclaimed(space, before) or {}
  local has_changed = list.find(list.keys(files), function(path)
    return files[path] ~= after.hashes[path]
  end)
  if has_changed then
    snapshots.keep(space, space.state.kept.commit)
    report_discarded(space, before, after)
  end
end

---Call it for a loan that a kill has ended, since nobody saw what that call changed.
---@param space workspace.Workspace
function safekeeping.recover(space)
  if space.state.lent and space.state.kept then
    snapshots.keep(space, space.state.kept.commit)
  end
end

---Lets go of the latest copy. Call it when no agent has the workspace.
---@param space workspace.Workspace
function safekeeping.release(space)
  if space.state.kept and not space.state.lent then
    states.update(space, { kept = false })
    plumbing.run(space.dir, { "update-ref", "-d", ref_of(space) })
  end
end

return safekeeping
