-- OpenCode, through the JSON events of `opencode run`. Unlike its ACP mode, they give an error's status and every step's usage.

local failures = require("wf.agent.failures")
local list = require("list")

---OpenCode. See docs/agents.md.
local settings = wf.settings("opencode", {
  ---The program to start: a name on PATH, or a path.
  program = "opencode",
  ---Tools that a read-only call may use besides those that read files, such as `"webfetch"`.
  read_only_tools = {},
  ---Words to add to its command line in every call.
  args = {},
})

local READING = { "read", "grep", "glob", "list" }
local READ_ONLY_AGENT = "wf-read-only"
-- It sleeps through a `retry-after` of any length without a word, so wf takes the waiting over after this many seconds.
local RETRY_PATIENCE = 20
-- After what looks like the last step it may still compact the conversation and go on.
local EXIT_PATIENCE = 120

---Its configuration for this call alone, on top of the user's.
---@param request agent.Request
---@return string?
local function configuration(request)
  if not (request.read_only or request.server) then
    return nil
  end
  local inherited = wf.env("OPENCODE_CONFIG_CONTENT") or ""
  local config = inherited ~= "" and wf.json.decode(inherited) or {}
  if request.server then
    local command = list.concat({ request.server.command }, request.server.args)
    config.mcp = config.mcp or {}
    -- The call's own limits apply instead of this one.
    config.mcp.wf = { type = "local", command = command, timeout = 24 * 3600 * 1000 }
  end
  if request.read_only then
    -- An agent's rules come after the user's, and the last that matches wins. Keys are written in order, `*` first.
    local permission = { ["*"] = "deny", ["wf_*"] = "allow" }
    for _, tool in ipairs(list.concat(READING, settings.read_only_tools)) do
      permission[tool] = "allow"
    end
    config.agent = config.agent or {}
    config.agent[READ_ONLY_AGENT] = { mode = "primary", permission = permission }
  end
  return wf.json.encode(config)
end

---@type agent.Adapter
local opencode = {
  program = settings.program,
  install = "npm install -g opencode-ai",
  login = "run `opencode auth login`",
  takes = { tools = true },
  reports = "cost",
  command = function(request)
    local argv = list.concat(
      { settings.program, "run", "--format", "json", "--print-logs", "--log-level", "ERROR" },
      request.read_only and { "--agent", READ_ONLY_AGENT } or { "--auto" },
      request.model and { "--model", request.model } or {},
      -- Without a title, it pays for a request to make one up.
      request.conversation_id and { "--session", request.conversation_id } or { "--title", "wf " .. request.role },
      settings.args,
      request.args
    )
    return { argv = argv, stdin = request.prompt, env = { OPENCODE_CONFIG_CONTENT = configuration(request) } }
  end,
}

function opencode.interactive(conversation_id)
  return { settings.program, "--session", conversation_id }
end

---Takes the call to be over, unless another event comes.
---@param reply agent.Reply
---@param failure agent.Error?
local function conclude(reply, failure)
  reply.complete = true
  reply.error = failure
  reply.wait_until = wf.now() + EXIT_PATIENCE
end

---@param step table
---@param reply agent.Reply
local function read_step(step, reply)
  local tokens = step.tokens or {}
  local cache = tokens.cache or {}
  local usage = reply.usage or { input = 0, cached = 0, output = 0 }
  reply.context = (tokens.input or 0) + (cache.read or 0) + (cache.write or 0)
  usage.input = usage.input + reply.context
  usage.cached = usage.cached + (cache.read or 0)
  usage.output = usage.output + (tokens.output or 0) + (tokens.reasoning or 0)
  reply.usage = usage
  reply.tokens = usage.input + usage.output
  -- It says 0 for a model whose price it does not know.
  if (step.cost or 0) > 0 then
    reply.cost = (reply.cost or 0) + step.cost
  end
  if step.reason == "tool-calls" then
    reply.turns = (reply.turns or 0) + 1
  else
    conclude(reply, nil)
  end
end

---@param failure table
---@return agent.Error
local function classify(failure)
  local data = failure.data or {}
  local message = data.message or failure.name or "it failed"
  local classified = failures.classify(("%s %s"):format(message, data.responseBody or ""), data.statusCode)
  local delay = tonumber(data.responseHeaders and data.responseHeaders["retry-after"] or "")
  local named = { ProviderAuthError = "credentials", ContextOverflowError = "overflow" }
  return {
    kind = named[failure.name] or classified.kind,
    message = message,
    reset_at = delay and wf.now() + delay or classified.reset_at,
  }
end

function opencode.read(event, reply, report)
  local part = event.part or {}
  reply.conversation_id = reply.conversation_id or event.sessionID
  reply.retrying, reply.wait_until, reply.facts.stalled = nil, nil, nil
  if event.type == "step_start" then
    reply.complete = false
    reply.text = ""
  elseif event.type == "text" then
    reply.text = reply.text == "" and part.text or reply.text .. "\n\n" .. part.text
    report(nil, part.text)
  elseif event.type == "tool_use" then
    local input = part.state and part.state.input or {}
    report(part.tool, input.command or input.filePath or input.pattern or input.url or input.description)
  elseif event.type == "step_finish" then
    read_step(part, reply)
  elseif event.type == "error" then
    conclude(reply, classify(event.error or {}))
  end
end

function opencode.read_stderr(line, reply, report)
  local logged = wf.re.find(line, [[message="stream error".* small=false .*error\.error="(?:AI_\w+: )?(.*)"]])
  if line:find("ProviderModelNotFoundError", 1, true) then
    reply.facts.has_no_model = true
  elseif logged and not reply.complete then
    local failure = failures.classify(logged[1] or "")
    report("retry", failure.message)
    reply.facts.stalled = failure
    reply.retrying = failures.is_passing(failure) and failure or nil
    reply.wait_until = reply.wait_until or wf.now() + RETRY_PATIENCE
  end
end

function opencode.finish(result, reply)
  local stalled = reply.facts.stalled
  if reply.error and reply.facts.has_no_model then
    reply.error = { kind = "model", message = "no provider has that model; `opencode models` lists them" }
  elseif reply.error or reply.complete then
    return
  elseif stalled and result.lingered then
    -- Whatever the error was, it thought it worth retrying.
    if stalled.kind == "failed" then
      stalled.kind = "unavailable"
    end
    reply.error = stalled
  elseif reply.resumed and result.stderr:find("Session not found", 1, true) then
    reply.error = { kind = "lost_conversation", message = "no conversation " .. reply.resumed }
  end
end

return opencode
