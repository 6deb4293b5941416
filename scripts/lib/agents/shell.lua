-- No model: runs a phase's own fenced `sh` blocks, each in a new shell that stops at its first failing command.

local list = require("list")
local shell = require("wf.shell")

local RUN_EACH = 'for block do "$0" -ec "$block" || exit; done'
local NOTHING_TO_RUN = "echo 'The phase has no sh block to run. <phase-status>no-change</phase-status>'"

---@type agent.Adapter
return {
  implies_done = true,
  scripted = true,
  command = function(request)
    local blocks = request.blocks and request.blocks[1] and request.blocks or { NOTHING_TO_RUN }
    return { argv = list.concat({ "sh", "-c", RUN_EACH, shell.program() }, blocks) }
  end,
}
