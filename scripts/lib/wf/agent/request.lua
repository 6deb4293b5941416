-- What an adapter is asked to do: a call, with whatever its program cannot take folded into the prompt.

local list = require("list")

-- A user's copy of this library from wf 0.1 takes none.
local requests = { takes_inbox = true }

---A call as an adapter gets it.
---@class agent.Request: agent.Call
---@field system string? Set only for an adapter with `takes.system`.
---@field args string[] More words for the command line.
---@field model string? The model to ask for, if any.
---@field command string?
---@field conversation_id string? The conversation to resume.
---@field budget number? The dollars that it may spend.
---@field tokens integer? The tokens that it may use.
---@field is_confined boolean? It runs in a sandbox, a container or a Pod, so it need ask for no permission.
---@field server wf.ToolServer? The MCP server that has the call's tools; for an adapter with `takes.tools`.
---@field directory string? Private, and removed after the call; for an adapter with `takes.directory`.

local FIELDS = {
  role = "string",
  prompt = "string",
  system = "string",
  briefing = "string or function",
  conversation = "table",
  read_only = "boolean",
  max_turns = "number",
  statuses = "table",
  tools = "table",
  schema = "table",
  inbox = "table",
  args = "table",
  patient = "boolean",
  cwd = "string",
  env = "table",
  timeout = "number or string",
  task = "string or number",
  lane = "number",
  lanes = "number",
  blocks = "table",
}

-- Linux refuses an argument of 128 KiB, and quoting may double the length.
local LONGEST_ARGUMENT = 48 << 10

---Refuses a misspelt field: `readonly = true` must not quietly give an agent the right to write.
---@param call agent.Call
function requests.check(call)
  for name, value in pairs(call) do
    if not FIELDS[name] then
      wf.fail({
        kind = "api",
        message = ("agent.call: unknown field `%s`"):format(name),
        hint = "the fields are " .. table.concat(list.keys(FIELDS), ", "),
      })
    elseif value and not FIELDS[name]:find(type(value), 1, true) then
      wf.fail({
        kind = "api",
        message = ("agent.call: `%s` must be a %s, not %s"):format(name, FIELDS[name], type(value)),
      })
    end
  end
  if not (call.role and call.prompt) then
    wf.fail({ kind = "api", message = "agent.call: a call needs a `role` and a `prompt`" })
  elseif call.max_turns and (call.max_turns < 1 or not math.tointeger(call.max_turns)) then
    wf.fail({ kind = "api", message = "agent.call: `max_turns` must be a whole number, 1 or more" })
  end
end

---@param used agent.Agent
---@param call agent.Call
---@param conversation agent.Conversation
---@return agent.Request
function requests.new(used, call, conversation)
  local request = {}
  for name, value in pairs(call) do
    request[name] = value or nil
  end
  local prompt = call.prompt
  local system = call.system ~= "" and call.system or nil
  local by_flag = system and (used.adapter.takes or {}).system and #system <= LONGEST_ARGUMENT
  local fingerprint = by_flag and wf.text.hash(system or "") or nil
  if not conversation.id then
    local briefing = call.briefing
    if type(briefing) == "function" then
      briefing = briefing()
    end
    if briefing then
      prompt = prompt .. "\n\n" .. briefing
    end
    conversation.system = fingerprint
  end
  -- A resumed conversation keeps the system prompt that it began with, whatever the flag says.
  if system and not (by_flag and conversation.system == fingerprint) then
    prompt = ("<system-context>\n%s\n</system-context>\n\n%s"):format(system, prompt)
  elseif used.adapter.slash_commands and wf.re.find(prompt, [[^[\s\x{FEFF}]*/]]) then
    prompt = "The request:\n\n" .. prompt
  end
  request.prompt = prompt
  request.system = by_flag and system or nil
  request.patient = call.patient ~= false
  request.max_turns = call.max_turns and math.tointeger(call.max_turns) or nil
  request.model, request.command = used.model, used.command
  request.args = not used.stands_in and call.args or {}
  request.conversation_id = conversation.id
  return request
end

return requests
