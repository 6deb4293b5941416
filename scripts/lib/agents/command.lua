-- `--agent-cmd`: any shell command. It gets the prompt on standard input, and its output is its answer.

local list = require("list")
local shell = require("wf.shell")

---@type agent.Adapter
return {
  implies_done = true,
  reports = "nothing",
  command = function(request)
    local argv = { shell.program(), "-c", request.command }
    -- The first word after the command is its `$0`.
    if request.args[1] then
      argv = list.concat(argv, { shell.program() }, request.args)
    end
    return { argv = argv, stdin = request.prompt }
  end,
}
