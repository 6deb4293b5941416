-- `--agent acp:COMMAND`: any agent that speaks version 1 of the Agent Client Protocol on its standard streams.
--
--   initialize -> session/new, session/resume or session/load -> the model, if one is named -> session/prompt

local failures = require("wf.agent.failures")
local list = require("list")
local shell = require("wf.shell")
local updates = require("wf.agent.acp_updates")

local VERSION = 1
local AUTHENTICATION_REQUIRED, METHOD_NOT_FOUND = -32000, -32601

---@class acp.Facts: acp.Turn
---@field request agent.Request
---@field asked string[] The method of each request, by its id.
---@field can_resume boolean?
---@field session string?
---@field open_prompts integer

---@param facts acp.Facts
---@param method string
---@param params table
---@return table message
local function ask(facts, method, params)
  table.insert(facts.asked, method)
  return { jsonrpc = "2.0", id = #facts.asked, method = method, params = params }
end

---@param facts acp.Facts
---@param text string
---@return table message
local function prompt(facts, text)
  facts.open_prompts = facts.open_prompts + 1
  return ask(facts, "session/prompt", { sessionId = facts.session, prompt = { { type = "text", text = text } } })
end

---@type agent.Adapter
local acp = {
  login = "run the agent by itself and log in",
  takes = { tools = true, read_only = false, any_id = true },
  needs_command = true,
  reports = "unknown",
  slash_commands = true,
  command = function(request)
    local facts = { request = request, asked = {}, open_prompts = 0, pieces = {}, tools = {} }
    local client = { name = "wf", version = "1" }
    local hello = ask(facts, "initialize", { protocolVersion = VERSION, clientCapabilities = {}, clientInfo = client })
    local command = request.args[1] and request.command .. " " .. wf.text.quote(request.args) or request.command
    return { argv = { shell.program(), "-c", command }, opening = hello, facts = facts }
  end,
}

---@param reply agent.Reply
---@param kind agent.ErrorKind
---@param message string
local function give_up(reply, kind, message)
  reply.complete = true
  reply.error = { kind = kind, message = message }
end

---@param greeting table
---@param reply agent.Reply
---@return table? message
local function open_session(greeting, reply)
  local facts = reply.facts ---@type acp.Facts
  local request = facts.request
  local abilities = greeting.agentCapabilities or {}
  local servers = wf.json.array()
  if request.server then
    servers[1] = { name = "wf", command = request.server.command, args = request.server.args, env = wf.json.array() }
  end
  local params = { cwd = wf.fs.absolute(request.cwd or "."), mcpServers = servers, sessionId = request.conversation_id }
  facts.agent = greeting.agentInfo and greeting.agentInfo.name
  local resumes = abilities.sessionCapabilities and abilities.sessionCapabilities.resume
  facts.can_resume = resumes ~= nil or abilities.loadSession
  if greeting.protocolVersion ~= VERSION then
    give_up(reply, "failed", ("it speaks version %s of ACP, and wf speaks 1"):format(greeting.protocolVersion))
  elseif not request.conversation_id then
    return ask(facts, "session/new", params)
  elseif facts.can_resume then
    return ask(facts, resumes and "session/resume" or "session/load", params)
  else
    give_up(reply, "lost_conversation", "it cannot resume a conversation")
  end
end

---@param session table
---@param reply agent.Reply
---@return table? message
local function enter_session(session, reply)
  local facts = reply.facts ---@type acp.Facts
  local model = facts.request.model
  local option = list.find(session.configOptions or {}, function(candidate)
    return candidate.category == "model"
  end)
  facts.session = session.sessionId or facts.request.conversation_id
  -- One that cannot resume must get the whole briefing every time.
  reply.conversation_id = facts.can_resume and facts.session or nil
  if not model then
    return prompt(facts, facts.request.prompt)
  elseif option then
    return ask(facts, "session/set_config_option", { sessionId = facts.session, configId = option.id, value = model })
  elseif session.models then
    return ask(facts, "session/set_model", { sessionId = facts.session, modelId = model })
  end
  give_up(reply, "model", "it offers no choice of model over ACP; name the model in its command")
end

---@param method string
---@param failure table
---@param reply agent.Reply
local function read_error(method, failure, reply)
  local message = failure.message or "it failed"
  if failure.data then
    message = ("%s %s"):format(message, wf.text.head(wf.json.encode(failure.data), 1000))
  end
  -- Some put the HTTP status where the protocol has its own codes.
  local classified = failures.classify(message, (failure.code or 0) >= 400 and failure.code or nil)
  if failure.code == AUTHENTICATION_REQUIRED and classified.kind == "failed" then
    classified.kind = "credentials"
  elseif classified.kind ~= "credentials" and (method == "session/load" or method == "session/resume") then
    classified.kind = "lost_conversation"
  elseif method:find("^session/set_") then
    classified.kind = "model"
  end
  reply.complete = true
  reply.error = classified
end

---@param response table
---@param reply agent.Reply
---@param report agent.Report
---@return table? message The next request.
local function read_response(response, reply, report)
  local facts = reply.facts ---@type acp.Facts
  local method = facts.asked[response.id]
  local result = response.result or {}
  if not method then
    return nil
  elseif response.error then
    read_error(method, response.error, reply)
  elseif method == "initialize" then
    return open_session(result, reply)
  elseif method == "session/prompt" then
    facts.open_prompts = facts.open_prompts - 1
    if facts.open_prompts == 0 then
      updates.end_turn(result, reply, report)
    end
  elseif method:find("^session/set_") then
    return prompt(facts, facts.request.prompt)
  else
    return enter_session(result, reply)
  end
end

---Nobody is there to ask, and a call that gets this far may write.
---@param request table
---@param reply agent.Reply
---@return table message
local function answer(request, reply)
  if request.method ~= "session/request_permission" then
    return { jsonrpc = "2.0", id = request.id, error = { code = METHOD_NOT_FOUND, message = "Method not found" } }
  end
  local function option(kind)
    return list.find(request.params.options or {}, function(candidate)
      return candidate.kind == kind
    end)
  end
  local chosen = option("allow_once") or option("allow_always")
  reply.acted = true
  local outcome = chosen and { outcome = "selected", optionId = chosen.optionId } or { outcome = "cancelled" }
  return { jsonrpc = "2.0", id = request.id, result = { outcome = outcome } }
end

function acp.read(message, reply, report, send)
  local outgoing
  -- The agent's ids overlap ours, so only `method` tells a request from a response.
  if not message.method then
    outgoing = read_response(message, reply, report)
  elseif message.id ~= nil then
    outgoing = answer(message, reply)
  elseif message.method == "session/update" and reply.facts.open_prompts > 0 then
    -- What comes before the prompt is the history of a loaded session.
    updates.read(message.params.update, reply, report)
  end
  if outgoing then
    send(outgoing)
  end
end

function acp.tell(text, reply, send)
  -- The protocol leaves a second prompt undefined: OpenCode adds it to the turn, where others cancel the turn for it.
  return reply.facts.agent == "OpenCode" and reply.facts.open_prompts > 0 and send(prompt(reply.facts, text))
end

function acp.cancel(reply, send)
  if reply.facts.open_prompts > 0 then
    send({ jsonrpc = "2.0", method = "session/cancel", params = { sessionId = reply.facts.session } })
  end
end

return acp
