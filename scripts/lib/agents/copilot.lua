-- GitHub Copilot CLI, through its stream of JSON events. Its ACP mode ends a failed turn as if it had gone well.

local failures = require("wf.agent.failures")
local list = require("list")

---Copilot CLI. See docs/agents.md.
local settings = wf.settings("copilot", {
  ---The program to start: a name on PATH, or a path.
  program = "copilot",
  ---Tools that a read-only call may use besides those that read files, such as `"web_fetch"`.
  read_only_tools = {},
  ---Words to add to its command line in every call.
  args = {},
})

local READING = { "view", "grep", "rg", "glob" }

---@type table<string, agent.ErrorKind>
local KINDS = {
  authentication = "credentials",
  authorization = "account",
  quota = "account",
  rate_limit = "usage_limit",
  context_limit = "overflow",
}

---It names a conversation only at the end, which a killed call never reaches, so wf chooses the name.
---@param request agent.Request
---@return string
local function new_id(request)
  local hash = wf.text.hash(request.directory .. wf.now())
  return (hash:gsub("^(........)(....).(...).(...)(............).*", "%1-%2-4%3-8%4-%5"))
end

---@param request agent.Request
---@return string[]
local function permissions(request)
  if not request.read_only then
    return { "--allow-all" }
  end
  local ours = list.map(request.server and request.tools or {}, function(tool)
    return "wf-" .. tool.name
  end)
  local tools = table.concat(list.concat(READING, settings.read_only_tools, ours), ",")
  return { "--available-tools=" .. tools, "--allow-all", "--deny-tool=write", "--deny-tool=shell" }
end

---@param server wf.ToolServer
---@return string
local function mcp_config(server)
  -- The call's own limits apply instead of this one.
  local entry = { command = server.command, args = server.args, tools = { "*" }, timeout = 24 * 3600 * 1000 }
  return wf.json.encode({ mcpServers = { wf = entry } })
end

---@type agent.Adapter
local copilot = {
  program = settings.program,
  install = "npm install -g @github/copilot",
  login = "run `copilot login`, or set COPILOT_GITHUB_TOKEN",
  takes = { tools = true, directory = true },
  reports = "tokens",
  slash_commands = true,
  command = function(request)
    local facts = { id = request.conversation_id or new_id(request), usage_file = request.directory .. "/usage.json" }
    local argv = list.concat(
      { settings.program, "--output-format", "json", "--no-ask-user", "--usage-output-file", facts.usage_file },
      permissions(request),
      request.server and { "--additional-mcp-config", mcp_config(request.server) } or {},
      request.model and { "--model", request.model } or {},
      { request.conversation_id and "--resume" or "--session-id", facts.id },
      settings.args,
      request.args
    )
    return { argv = argv, stdin = request.prompt, facts = facts }
  end,
}

function copilot.interactive(conversation_id)
  return { settings.program, "--resume", conversation_id }
end

---@param data table
---@return agent.Error
local function classify(data)
  local failure = failures.classify(data.message or "it failed", data.statusCode)
  if failure.kind == "failed" or data.errorType == "quota" then
    failure.kind = KINDS[data.errorType] or failure.kind
  end
  return failure
end

function copilot.read(event, reply, report)
  local data = event.data or {}
  local is_subagent = event.agentId or data.parentToolCallId
  if event.type == "user.message" then
    reply.conversation_id = reply.facts.id
  elseif event.type == "assistant.message" and not is_subagent then
    reply.text = data.content or ""
    reply.error, reply.retrying = nil, nil
    if data.toolRequests and data.toolRequests[1] then
      reply.turns = (reply.turns or 0) + 1
    end
    report(nil, reply.text)
  elseif event.type == "tool.execution_start" then
    local input = type(data.arguments) == "table" and data.arguments or {}
    report(data.toolName, input.command or input.path or input.pattern or input.url or input.description)
  elseif event.type == "model.call_failure" and not is_subagent then
    local failure = failures.classify(data.errorMessage or "the API cannot be reached", data.statusCode)
    if not data.statusCode then
      failure.kind = "unavailable"
    end
    reply.retrying = failures.is_passing(failure) and failure or nil
    report("retry", failure.message)
  elseif event.type == "session.error" and not is_subagent then
    reply.error = classify(data)
    if reply.error.kind == "failed" and reply.retrying then
      reply.error.kind = reply.retrying.kind
    end
  elseif event.type == "result" then
    reply.complete = true
    reply.conversation_id = event.sessionId
    if event.exitCode ~= 0 and not reply.error then
      reply.error = { kind = "failed", message = ("it ended with code %s"):format(event.exitCode) }
    end
  end
end

---Tokens are not in the stream, only in a file that it writes as it exits.
---@param reply agent.Reply
local function read_usage(reply)
  local totals = wf.json.decode(wf.fs.read(reply.facts.usage_file))
  local usage = { input = 0, cached = 0, output = 0 }
  for _, model in pairs(totals.modelMetrics) do
    usage.input = usage.input + model.usage.inputTokens
    usage.cached = usage.cached + model.usage.cacheReadTokens
    usage.output = usage.output + model.usage.outputTokens
  end
  reply.conversation_usage, reply.context = usage, totals.lastCallInputTokens
end

function copilot.finish(result, reply)
  pcall(read_usage, reply) -- One that was killed has written none.
  if reply.conversation_id or reply.error or result.timed_out then
    return
  end
  local refusal = failures.classify(reply.stderr or "")
  if reply.resumed and refusal.message:find("No session", 1, true) then
    refusal.kind = "lost_conversation"
  end
  reply.error = refusal.kind ~= "failed" and refusal or nil
end

return copilot
