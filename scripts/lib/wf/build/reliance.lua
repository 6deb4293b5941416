-- What a build makes of checks that pass only thanks to files that no commit has.

local gates = require("wf.build.gates")
local list = require("list")
local recheck = require("wf.build.recheck")
local scope = require("wf.scope")
local standing = require("wf.build.standing")
local trials = require("wf.checks.reliance")

local reliance = {}

---The checks that the run's verdicts rest on, the project's first, since they may build what the others use.
---@param build build.Build
---@return task.Check[]
local function green_checks(build)
  return list.filter(list.concat(gates.final(build), recheck.all(build)), function(check)
    return not check.advisory and not (check.phase and standing.task(build, check.phase).doubt)
  end)
end

---A phase with no check of its own was verified by the project's alone.
---@param build build.Build
---@param command string
local function doubt_unchecked_phases(build, command)
  for _, phase in ipairs(build.plan.phases) do
    local task = standing.task(build, phase.id)
    if task.outcome == "verified" and not task.doubt and not gates.own(build, phase.id)[1] then
      local doubt = { status = "unverified", note = "a clone fails the project's check", command = command }
      standing.transition(build, phase.id, "recheck", { doubt = doubt })
    end
  end
end

---@param build build.Build
---@param space workspace.Workspace Where the checks have just passed.
function reliance.report(build, space)
  local green = build.project.commits and build.state.iteration > 0 and green_checks(build) or {}
  local function run(trial, check)
    return gates.run(build, trial, check)
  end
  for _, found in ipairs(trials.find(space, green, run)) do
    local check = found.check
    if check.phase then
      local doubt = { status = "unverified", note = "its check " .. found.note, command = check.command }
      recheck.record(build, check.phase, doubt)
    else
      scope.notice("the check %s", found.note)
      doubt_unchecked_phases(build, check.command)
    end
  end
end

return reliance
