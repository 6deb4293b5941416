-- A project's check gets a second run before it counts as red, so that no agent is paid to mend a matter of chance.

local checks = require("checks")
local scope = require("wf.scope")
local workspaces = require("wf.workspace")

local flakiness = {}

---Runs a check, and once more if it fails. One that then passes on the same files is named as flaky.
---@param space workspace.Workspace
---@param command string
---@param options checks.Options
---@return checks.Result
function flakiness.check(space, command, options)
  local first = workspaces.check(space, command, options)
  if first.ok or first.kind == "timeout" or first.kind == "not_found" then
    return first
  end
  -- A formatter that fails, mends the files and then passes is not flaky.
  options.is_repeat = not workspaces.is_rewritten(space)
  local second = workspaces.check(space, command, options)
  if second.ok and options.is_repeat then
    scope.notice("the check `%s` is flaky: it failed, and then passed on the same files", checks.name(command))
  end
  return second
end

return flakiness
