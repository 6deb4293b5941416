-- A scripted agent's use of the tools that its call was given, over MCP as a real one's.

---@type table<string, any>
local kernel = ...

local GREETING = { protocolVersion = "2025-06-18", capabilities = {}, clientInfo = { name = "wf test", version = "1" } }

---@param server wf.Child
---@param message table
---@return table? response
local function send(server, message)
  message.jsonrpc = "2.0"
  server:write(wf.json.encode(message) .. "\n")
  return message.id and wf.json.decode(server:read() or kernel.raise("assertion", "the tools' server has ended"))
end

---@param call table
---@param uses { name: string, input: table? }[]
---@return { ok: boolean, text: string }[]
function kernel.use_tools(call, uses)
  if not call.env.WF_TOOLS then
    kernel.raise("assertion", ("the reply to call %d uses tools, but that call has none"):format(call.number))
  end
  local server <close> = wf.spawn(wf.json.decode(call.env.WF_TOOLS), { log = false })
  send(server, { id = 0, method = "initialize", params = GREETING })
  send(server, { method = "notifications/initialized" })
  local results = {}
  for index, use in ipairs(uses) do
    kernel.check_options("a use of a tool", use, { name = "string", input = "table" })
    local params = { name = use.name, arguments = use.input or {} }
    local response = send(server, { id = index, method = "tools/call", params = params }) --[[@as table]]
    local result = response.result or { isError = true, content = { { text = response.error.message } } }
    results[index] = { ok = not result.isError, text = result.content[1].text }
  end
  return results
end
