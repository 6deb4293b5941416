-- Whether the accepted phases are still verified: their own checks, once more, on the tree that the run leaves.

local checks = require("checks")
local gates = require("wf.build.gates")
local list = require("list")
local retirement = require("wf.build.retirement")
local scope = require("wf.scope")
local standing = require("wf.build.standing")
local tasks = require("wf.task.loop")
local weighing = require("wf.task.weighing")

local recheck = {}

---@param build build.Build
---@param phase plan.Phase
---@return task.Check[] checks None, unless this run has accepted it, or redoes work that it may rest on.
local function checks_of(build, phase)
  local is_beside_redo = next(build.again) and standing.is_done(build, phase)
  if not (standing.is_accepted(build, phase.id) or is_beside_redo) then
    return {}
  end
  local own, illustrative = gates.own(build, phase.id)
  local is_own = list.set(own)
  return list.map(list.concat(own, illustrative), function(command)
    if not tasks.judges_change(command) then
      return { command = command, illustrative = not is_own[command], phase = phase.id }
    end
  end)
end

---The own checks of all the accepted phases.
---@param build build.Build
---@return task.Check[]
function recheck.all(build)
  local all = {}
  for _, phase in ipairs(build.plan.phases) do
    for _, check in ipairs(checks_of(build, phase)) do
      table.insert(all, check)
    end
  end
  return all
end

---Those checks as debugging has them: one that the plan has retired does not count against it.
---@param build build.Build
---@param space workspace.Workspace
---@return task.Check[]
function recheck.for_debugging(build, space)
  local all = recheck.all(build)
  for _, check in ipairs(all) do
    local phase = build.plan.by_id[check.phase]
    check.advisory = standing.task(build, phase.id).doubt
      and retirement.reason(build, space.dir, phase, check.command) ~= nil
  end
  return all
end

---@param build build.Build
---@param space workspace.Workspace
---@param phase plan.Phase
---@param is_green fun(check: task.Check): boolean
---@return task.Doubt?
local function find_doubt(build, space, phase, is_green)
  local doubt
  for _, check in ipairs(checks_of(build, phase)) do
    if not is_green(check) then
      local note = ("its check `%s` fails on the final tree"):format(checks.name(check.command))
      local excuse = retirement.reason(build, space.dir, phase, check.command)
        or build.agent.adapter.scripted and "no agent is there to mend it"
      if not excuse then
        return { status = "failed", note = note, command = check.command }
      end
      doubt = doubt or { status = "unverified", note = ("%s; %s"):format(note, excuse), command = check.command }
    end
  end
  return doubt
end

---Changes how a phase stands, if `doubt` is news.
---@param build build.Build
---@param id string
---@param doubt task.Doubt?
function recheck.record(build, id, doubt)
  local was = standing.task(build, id).doubt
  if (doubt and doubt.note) ~= (was and was.note) then
    standing.transition(build, id, "recheck", { doubt = doubt })
  end
  if doubt and doubt.status == "unverified" then
    scope.notice("phase %s is not verified: %s", id, doubt.note)
  end
end

---Records what debugging has shown, by the checks that it passed.
---@param build build.Build
---@param space workspace.Workspace
---@param passed string[]
function recheck.conclude(build, space, passed)
  local has_passed = list.set(passed)
  for _, phase in ipairs(build.plan.phases) do
    if standing.task(build, phase.id).doubt then
      local doubt = find_doubt(build, space, phase, function(check)
        return has_passed[check.command]
      end)
      recheck.record(build, phase.id, doubt)
    end
  end
end

---Runs the phases' checks, each command once, and takes back the word "verified" where it no longer holds.
---Call it within `workspaces.observe`.
---@param build build.Build
---@param space workspace.Workspace
---@param results table<string, checks.Result> Of the checks that have just run on this tree, by `weighing.key`.
---@return string[] problems What an agent could mend.
function recheck.run(build, space, results)
  local problems, is_told = {}, {}
  local function result_of(check)
    local key = weighing.key(check)
    results[key] = results[key] or gates.run_observed(build, space, check)
    return results[key]
  end
  for _, phase in ipairs(build.plan.phases) do
    local task = standing.task(build, phase.id)
    local is_newest = task.commit and task.commit == space.state.head and not task.doubt
    local doubt = not is_newest
        and find_doubt(build, space, phase, function(check)
          return result_of(check).ok
        end)
      or nil
    local result = doubt and doubt.status == "failed" and result_of({ command = doubt.command, phase = phase.id })
    if result and not is_told[result] then
      is_told[result] = true
      weighing.log_failure(result)
      table.insert(problems, ("phase %s had passed, but now %s"):format(phase.id, checks.explain(result)))
    end
    if task.state == "accepted" then
      recheck.record(build, phase.id, doubt)
    end
  end
  return problems
end

return recheck
