-- Claude Code, through its stream of JSON events.

local list = require("list")

local settings = wf.settings("claude", {
  program = "claude",
  allowed_tools = { "Bash" }, -- besides reading and editing files
  args = {}, -- added to every call
})

---@type agent.Adapter
local claude = {
  program = settings.program,
  install = "npm install -g @anthropic-ai/claude-code",
  login = "run `claude` and then /login, or set ANTHROPIC_API_KEY",
  api_key = "ANTHROPIC_API_KEY",
  command = function(request)
    local argv = { settings.program, "-p", "--output-format", "stream-json", "--verbose" }
    if request.read_only then
      argv = list.concat(argv, { "--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk", "--strict-mcp-config" })
    else
      argv = list.concat(
        argv,
        { "--permission-mode", "acceptEdits", "--allowedTools", table.concat(settings.allowed_tools, ",") }
      )
    end
    argv = list.concat(
      argv,
      request.model and { "--model", request.model } or {},
      request.conversation_id and { "--resume", request.conversation_id } or {},
      request.budget and { "--max-budget-usd", ("%.4f"):format(math.max(request.budget, 0.0001)) } or {},
      settings.args
    )
    return { argv = argv, stdin = request.prompt, env = { CLAUDECODE = false } }
  end,
}

function claude.interactive(conversation_id)
  return { settings.program, "--resume", conversation_id }
end

---@param usage table
---@return integer
local function prompt_tokens(usage)
  return (usage.input_tokens or 0) + (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
end

---@param event table
---@param reply agent.Reply
---@param report agent.Report
local function read_message(event, reply, report)
  local message = event.message or {}
  if event.error or message.model == "<synthetic>" then
    reply.facts.error = event.error
    return
  end
  -- A subagent's messages come from a conversation of its own.
  if message.usage and not event.parent_tool_use_id then
    reply.context = prompt_tokens(message.usage)
  end
  for _, block in ipairs(message.content or {}) do
    if block.type == "tool_use" then
      local input = block.input or {}
      report(block.name, input.command or input.file_path or input.pattern or input.description or input.url)
    elseif block.type == "text" then
      report(nil, block.text)
    end
  end
end

---Uses the structured fields alone. The model's words may mention any error without being one.
---@param result table
---@param facts table
---@return agent.ErrorKind
local function classify(result, facts)
  local status = tonumber(result.api_error_status) or 0
  if status == 401 or facts.error == "authentication_failed" or facts.error == "billing_error" then
    return "credentials"
  elseif status == 429 or facts.error == "rate_limit" or facts.limited then
    return "usage_limit"
  elseif status >= 500 or facts.error == "server_error" then
    return "unavailable"
  elseif result.terminal_reason == "prompt_too_long" then
    return "overflow"
  elseif result.subtype == "error_max_budget_usd" then
    return "budget"
  elseif result.subtype == "error_during_execution" and not facts.began then
    return "lost_conversation"
  end
  return "failed"
end

---@param result table
---@param reply agent.Reply
local function read_result(result, reply)
  reply.complete, reply.text = true, type(result.result) == "string" and result.result or ""
  reply.conversation_id = reply.conversation_id or not result.is_error and result.session_id or nil
  reply.conversation_cost = result.total_cost_usd
  for _, usage in pairs(result.model_usage_since_last_result or {}) do
    reply.cost = (reply.cost or 0) + (usage.costUSD or 0)
  end
  if result.usage then
    reply.tokens = (reply.tokens or 0) + prompt_tokens(result.usage) + (result.usage.output_tokens or 0)
  end
  reply.error = nil
  if result.is_error or (result.subtype or "success") ~= "success" then
    local message = result.errors and table.concat(result.errors, "; ") or reply.text
    reply.error = { kind = classify(result, reply.facts), message = message, reset_at = reply.facts.reset_at }
  end
end

function claude.read(event, reply, report)
  if event.type == "system" and event.subtype == "init" then
    reply.conversation_id, reply.facts.began = event.session_id, true
  elseif event.type == "system" and event.subtype == "api_retry" then
    report("retry", ("%s, attempt %s"):format(event.error, event.attempt))
    -- Left alone, it retries a bad key for three minutes. The first retry may follow the renewal of a token.
    if event.error_status == 401 and (event.attempt or 0) >= 2 then
      reply.error = { kind = "credentials", message = "the API answered 401" }
      reply.complete, reply.hopeless = true, true
    end
  elseif event.type == "assistant" then
    read_message(event, reply, report)
  elseif event.type == "rate_limit_event" then
    local info = event.rate_limit_info or {}
    reply.facts.limited = info.status == "rejected" and not info.isUsingOverage
    reply.facts.reset_at = reply.facts.limited and info.resetsAt or nil
  elseif event.type == "result" then
    read_result(event, reply)
  end
end

return claude
