-- Claude Code, through its stream of JSON events.

local list = require("list")

local settings = wf.settings("claude", {
  program = "claude",
  allowed_tools = { "Bash" }, -- besides reading and editing files
  read_only_tools = {}, -- besides reading files, such as "WebSearch"
  args = {}, -- added to every call
  price = 5, -- dollars for a million input tokens, to estimate a call that ends without reporting its cost
})

---@param request agent.Request
---@return string[]
local function permissions(request)
  local ours = request.server and { "mcp__wf" } or {}
  local allowed = list.concat(request.read_only and settings.read_only_tools or settings.allowed_tools, ours)
  local reading = table.concat(list.concat({ "Read", "Grep", "Glob" }, settings.read_only_tools), ",")
  return list.concat(
    allowed[1] and { "--allowedTools", table.concat(allowed, ",") } or {},
    request.read_only and { "--tools", reading, "--strict-mcp-config", "--permission-mode", "dontAsk" }
      or { "--permission-mode", "acceptEdits" }
  )
end

---@param server wf.ToolServer
---@return string
local function mcp_config(server)
  return wf.json.encode({ mcpServers = { wf = { command = server.command, args = server.args, alwaysLoad = true } } })
end

---@type agent.Adapter
local claude = {
  program = settings.program,
  install = "npm install -g @anthropic-ai/claude-code",
  login = "run `claude` and then /login, or set ANTHROPIC_API_KEY",
  api_key = "ANTHROPIC_API_KEY",
  takes = { system = true, tools = true },
  slash_commands = true,
  command = function(request)
    local argv = list.concat(
      { settings.program, "-p", "--output-format", "stream-json", "--verbose" },
      request.server and { "--mcp-config", mcp_config(request.server) } or {},
      permissions(request),
      request.system and { "--append-system-prompt=" .. request.system } or {},
      request.max_turns and { "--max-turns", tostring(request.max_turns) } or {},
      request.model and { "--model", request.model } or {},
      request.conversation_id and { "--resume", request.conversation_id } or {},
      request.budget and { "--max-budget-usd", ("%.4f"):format(math.max(request.budget, 0.0001)) } or {},
      settings.args,
      request.args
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

---Of the input alone: the stream does not count the output.
---@param usage table
---@return number dollars
local function estimate(usage)
  local read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
  return ((usage.input_tokens or 0) + 0.1 * read + 1.25 * written) * settings.price / 1e6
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
  reply.retrying = nil
  -- A subagent's messages come from a conversation of its own.
  if message.usage and not event.parent_tool_use_id then
    reply.context = prompt_tokens(message.usage)
  end
  -- Every block of a message repeats its usage.
  if message.usage and (not message.id or message.id ~= reply.facts.message_id) then
    reply.estimated_cost, reply.facts.message_id = (reply.estimated_cost or 0) + estimate(message.usage), message.id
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

---@param event table
---@param reply agent.Reply
---@param report agent.Report
local function read_retry(event, reply, report)
  report("retry", ("%s, attempt %s"):format(event.error, event.attempt))
  local status = event.error_status
  local message = status and ("the API answered %s"):format(status) or "the API cannot be reached"
  if status ~= 401 then
    reply.retrying = { kind = status == 429 and "usage_limit" or "unavailable", message = message }
  elseif (event.attempt or 0) >= 2 then
    -- Left alone, it retries a bad key for three minutes. The first retry may follow the renewal of a token.
    reply.error, reply.hopeless = { kind = "credentials", message = message }, true
  end
end

function claude.read(event, reply, report)
  if event.type == "system" and event.subtype == "init" then
    reply.conversation_id, reply.facts.began = event.session_id, true
    for _, server in ipairs(event.mcp_servers or {}) do
      if server.name == "wf" and server.status == "failed" then
        wf.log("claude could not connect to this call's tools, and goes on without them", "warn")
      end
    end
  elseif event.type == "system" and event.subtype == "api_retry" then
    read_retry(event, reply, report)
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
