-- Whether checks pass only thanks to files that no commit has, so that a clone of the branch would fail them.

local checks = require("checks")
local list = require("list")
local weighing = require("wf.task.weighing")
local workspaces = require("wf.workspace")

local reliance = {}

---@alias checks.Runner fun(space: workspace.Workspace, check: task.Check): checks.Result

---@param space workspace.Workspace
---@param candidates task.Check[]
---@param run checks.Runner
---@param wanted boolean
---@return task.Check[] checks Those that pass, or else those that fail.
local function select_by_result(space, candidates, run, wanted)
  local results = {}
  return list.filter(candidates, function(check)
    local key = weighing.key(check)
    results[key] = results[key] or run(space, check)
    return results[key].ok == wanted
  end)
end

---Tries the checks without the files outside the commits, if there are any, and then with them.
---One that fails both ways needs something else of this machine, which says nothing about the commits.
---@param space workspace.Workspace Where they have just passed.
---@param green task.Check[]
---@param run checks.Runner
---@return { check: task.Check, note: string }[]
function reliance.find(space, green, run)
  local suspects = green[1] and workspaces.suspects(space, table.concat(list.pluck(green, "command"), "\n")) or {}
  if not suspects[1] then
    return {}
  end
  wf.log(("Trying the checks without what is in no commit: %s"):format(list.show(suspects)))
  local trial <close> = workspaces.trial(space)
  local failing = select_by_result(trial.space, green, run, false)
  trial.provide(failing[1] and suspects or {})
  return list.map(select_by_result(trial.space, failing, run, true), function(check)
    local note = "`%s` passes only with files that are in no commit, so a clone fails it: %s"
    return { check = check, note = note:format(checks.name(check.command), list.show(suspects)) }
  end)
end

return reliance
