-- Whether the checks pass only thanks to files that no commit has, so that a clone of the branch would fail them.

local checks = require("checks")
local gates = require("wf.build.gates")
local list = require("list")
local recheck = require("wf.build.recheck")
local scope = require("wf.scope")
local standing = require("wf.build.standing")
local weighing = require("wf.task.weighing")
local workspaces = require("wf.workspace")

local reliance = {}

---The checks that the run's verdicts rest on, the project's first, since they may build what the others use.
---@param build build.Build
---@return task.Check[]
local function green_checks(build)
  return list.filter(list.concat(gates.final(build), recheck.all(build)), function(check)
    return not check.advisory and not (check.phase and standing.task(build, check.phase).doubt)
  end)
end

---@param build build.Build
---@param space workspace.Workspace
---@param candidates task.Check[]
---@param wanted boolean
---@return task.Check[] checks Those that pass, or else those that fail.
local function select_by_result(build, space, candidates, wanted)
  local results = {}
  return list.filter(candidates, function(check)
    local key = weighing.key(check)
    results[key] = results[key] or gates.run(build, space, check)
    return results[key].ok == wanted
  end)
end

---Tries the checks without the files outside the commits, if there are any, and then with them.
---One that fails both ways needs something else of this machine, which says nothing about the commits.
---@param build build.Build
---@param space workspace.Workspace Where they have just passed.
function reliance.report(build, space)
  local green = build.project.commits and build.state.iteration > 0 and green_checks(build) or {}
  local suspects = green[1] and workspaces.suspects(space, table.concat(list.pluck(green, "command"), "\n")) or {}
  if not suspects[1] then
    return
  end
  wf.log(("Trying the checks without what is in no commit: %s"):format(list.show(suspects)))
  local trial <close> = workspaces.trial(space)
  local failing = select_by_result(build, trial.space, green, false)
  trial.provide(failing[1] and suspects or {})
  for _, check in ipairs(select_by_result(build, trial.space, failing, true)) do
    local note = ("`%s` passes only with files that are in no commit, so a clone fails it: %s"):format(
      checks.name(check.command),
      list.show(suspects)
    )
    if check.phase then
      recheck.record(
        build,
        check.phase,
        { status = "unverified", note = "its check " .. note, command = check.command }
      )
    else
      scope.notice("the check %s", note)
    end
  end
end

return reliance
