---@meta
-- Tools for agents. Most scripts pass `tools` to `agent.call` and need nothing else from here.

---@class wf.Tool
---@field name string A letter and then letters, digits or `_`; at most 48 in all.
---@field description string Tells the model what the tool does and when to call it.
---@field schema table? The JSON Schema of its input, an object. Input that does not fit goes back to the agent.
---@field run fun(input: table): any Text goes to the agent as it is, other values as JSON, and an error as a tool error.

---The program that an MCP client starts to reach the tools. It needs no environment.
---@class wf.ToolServer
---@field command string The program.
---@field args string[] Its arguments.

wf.mcp = {}

---Serves the tools over MCP, one call at a time, for as long as `fn` runs. Returns what `fn` returns.
---@generic T
---@param tools wf.Tool[]
---@param fn fun(server: wf.ToolServer): T
---@return T
function wf.mcp.serve(tools, fn) end

---A private directory outside the project, open to `wf.fs`. Keep it in a `<close>` variable, which removes it.
---@return { path: string }
function wf.fs.temporary() end
