-- `--agent-cmd`: any shell command. It gets the prompt on standard input, and its output is its answer.

local shell = require("shell")

---@type agent.Adapter
return {
  implies_done = true,
  command = function(request)
    return { argv = { shell.program(), "-c", request.command }, stdin = request.prompt }
  end,
}
