-- Copies of what is uncommitted in the checkout before an agent gets it. A person may have written any of it since the
-- run began, and an agent's `git reset --hard` or `git clean` would leave no trace of that.
-- A copy is kept for good only if the call discards one of its files, or changes one that is not the task's own work.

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
---@field files workspace.Fingerprints
---@field commit string Which holds them.

---@param space workspace.Workspace
---@return string ref Holds the latest copy, until the session ends.
local function ref_of(space)
  return scope.ref("lent." .. space.name)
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
  if space.lane or not survey.head then
    return nil
  end
  local files = ownership.unclaimed(space, survey)
  copy_secrets(space, survey)
  snapshots.keep_staged(space, survey, files)
  if not next(files) then
    safekeeping.release(space)
    return nil
  end
  local last = space.state.kept
  if last and wf.json.encode(last.files) == wf.json.encode(files) then
    return last
  end
  local commit = plumbing.hold(space.dir, snapshots.take(space, survey, survey.head, {}), { survey.head })
  plumbing.run(space.dir, { "update-ref", ref_of(space), commit })
  return { files = files, commit = commit }
end

---Says where the copy is, if the call has discarded files that were uncommitted before its task began.
---@param space workspace.Workspace
---@param kept workspace.Kept
---@param survey workspace.Survey
local function report_discarded(space, kept, survey)
  local clean = list.filter(list.keys(kept.files), function(path)
    local is_copied = kept.files[path] ~= "" and not git.is_nested(path)
    return is_copied and kept.files[path] == space.state.leftovers[path] and not survey.hashes[path]
  end)
  local committed = list.set(clean[1] and surveys.committed(space.dir, space.state, survey) or {})
  local gone = list.filter(clean, function(path)
    return not committed[path]
  end)
  if gone[1] then
    local message = "what was uncommitted in %s went during an agent's call; the commit %s has a copy"
    scope.notice(message, list.show(gone), kept.commit:sub(1, 12))
  end
end

---Call it when a loan ends, or is found to have been ended by a kill.
---@param space workspace.Workspace
---@param survey workspace.Survey Of what the agent left.
function safekeeping.review(space, survey)
  local kept = space.state.kept
  if not kept then
    return
  end
  local changed = list.find(list.keys(kept.files), function(path)
    local was, now = kept.files[path], survey.hashes[path]
    local is_work_going_on = now and (space.worked or {})[path] == was
    return was ~= now and not is_work_going_on
  end)
  if not changed then
    return
  end
  snapshots.keep(space, kept.commit)
  -- Where nothing is committed, most of these files are the work of earlier tasks, which a later one may well remove.
  if space.project.commits then
    report_discarded(space, kept, survey)
  end
end

---Notes that the files are as the holder's agent left them, with no stop since in which a person might have edited one.
---@param space workspace.Workspace
---@param survey workspace.Survey
function safekeeping.note_work(space, survey)
  space.worked = {}
  for path, fingerprint in pairs(survey.hashes) do
    space.worked[path] = fingerprint ~= space.state.leftovers[path] and fingerprint or nil
  end
end

---Lets go of the latest copy. Call it when no agent has the workspace.
---@param space workspace.Workspace
function safekeeping.release(space)
  if space.state.kept and not space.state.lent then
    plumbing.run(space.dir, { "update-ref", "-d", ref_of(space) })
    states.update(space, { kept = false })
  end
end

return safekeeping
