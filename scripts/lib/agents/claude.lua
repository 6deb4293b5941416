-- Claude Code, through its stream of JSON events.

local background = require("wf.agent.claude_background")
local failures = require("wf.agent.failures")
local list = require("list")

---@param value any
---@return number?, string?
local function share(value)
  local is_valid = type(value) == "number" and value > 0 and value <= 100
  return is_valid and (value > 1 and value / 100 or value) or nil, "a share such as 0.8, or a percentage such as 80"
end

---Claude Code. See docs/agents.md.
local settings = wf.settings("claude", {
  ---The program to start: a name on PATH, or a path.
  program = "claude",
  ---Tools that a call which may write can use, besides those that read and edit files.
  allowed_tools = { "Bash", "WebFetch", "WebSearch", "Skill" },
  ---Tools that a read-only call may use besides those that read files, such as `"WebSearch"`.
  read_only_tools = {},
  ---For calls that may write: `acceptEdits`, `auto`, `bypassPermissions` or `dontAsk`. The first keeps them out of
  ---`.claude/`.
  permission_mode = "acceptEdits",
  ---How long to wait for a command that is still running in the background when the agent's turn ends.
  background_timeout = 20 * 60,
  ---@type { five_hour: number?, weekly: number? }
  allowance = {}, -- the share of a subscription past which the run waits
  ---Words to add to its command line in every call.
  args = {},
  ---Dollars for a million input tokens. It is used to estimate a call that ends without reporting its cost.
  price = 5,
}, {
  permission_mode = { "acceptEdits", "auto", "bypassPermissions", "dontAsk" },
  background_timeout = "duration",
  allowance = "section",
  ---Once this share of a subscription's five-hour allowance is used, such as 0.8, the run waits for the reset.
  ["allowance.five_hour"] = share,
  ---Once this share of a subscription's weekly allowance is used, the run waits for the reset.
  ["allowance.weekly"] = share,
})

-- Its names for errors, in `error` or `api_error`, that the status does not explain.
---@type table<string, agent.ErrorKind>
local KINDS = {
  authentication_failed = "credentials",
  cloud_credential_error = "credentials",
  billing_error = "account",
  org_disabled_credential = "account",
  oauth_org_not_allowed = "account",
  account_on_hold = "account",
  model_not_found = "model",
  tool_history_mismatch = "lost_conversation",
  request_too_large = "overflow",
  rate_limit = "usage_limit",
  server_error = "unavailable",
}

-- By the name of its setting: its key in the stream, and what a message calls it.
local ALLOWANCES = {
  five_hour = { key = "five_hour", label = "five-hour" },
  weekly = { key = "seven_day", label = "weekly" },
}

---@param request agent.Request
---@return string[]
local function permissions(request)
  local ours = request.server and { "mcp__wf" } or {}
  local allowed = list.concat(request.read_only and settings.read_only_tools or settings.allowed_tools, ours)
  local reading = table.concat(list.concat({ "Read", "Grep", "Glob" }, settings.read_only_tools), ",")
  local is_unprompted = request.is_confined and settings.permission_mode == "acceptEdits"
  local mode = is_unprompted and "bypassPermissions" or settings.permission_mode
  -- Work in a tree of its own making would be out of wf's sight.
  return list.concat(
    allowed[1] and { "--allowedTools", table.concat(allowed, ",") } or {},
    request.read_only and { "--tools", reading, "--strict-mcp-config", "--permission-mode", "dontAsk" }
      or { "--disallowedTools", "EnterWorktree", "--permission-mode", mode }
  )
end

---@param server wf.ToolServer
---@return string
local function mcp_config(server)
  return wf.json.encode({ mcpServers = { wf = { command = server.command, args = server.args, alwaysLoad = true } } })
end

---@param text string
---@return table
local function user_message(text)
  return { type = "user", message = { role = "user", content = text } }
end

---@type agent.Adapter
local claude = {
  program = settings.program,
  install = "npm install -g @anthropic-ai/claude-code",
  login = "run `claude` and then /login, or set ANTHROPIC_API_KEY",
  api_key = "ANTHROPIC_API_KEY",
  takes = { system = true, tools = true },
  reports = "cost",
  slash_commands = true,
  command = function(request)
    local argv = list.concat(
      { settings.program, "-p", "--output-format", "stream-json", "--verbose" },
      request.inbox and { "--input-format", "stream-json" } or {},
      request.server and { "--mcp-config", mcp_config(request.server) } or {},
      permissions(request),
      request.system and { "--append-system-prompt=" .. request.system } or {},
      request.schema and request.schema.type == "object" and { "--json-schema", wf.json.encode(request.schema) } or {},
      request.max_turns and { "--max-turns", tostring(request.max_turns) } or {},
      request.model and { "--model", request.model } or {},
      request.conversation_id and { "--resume", request.conversation_id } or {},
      request.budget and { "--max-budget-usd", ("%.4f"):format(math.max(request.budget, 0.0001)) } or {},
      settings.args,
      request.args
    )
    return {
      argv = argv,
      stdin = request.prompt,
      opening = request.inbox and user_message(request.prompt),
      -- A wrapper that reads all its input before it starts Claude Code would otherwise wait for ever.
      opening_patience = request.inbox and 10,
      env = {
        CLAUDECODE = false,
        CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS = "0", -- wf bounds the wait for background work itself.
        IS_SANDBOX = request.is_confined and "1" or nil, -- Otherwise it will not run unprompted as root.
      },
      facts = { read_only = request.read_only },
    }
  end,
}

function claude.tell(text, _, send)
  return send(user_message(text))
end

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

---@param input table?
---@return string?
local function subject_of(input)
  input = input or {}
  local subject = input.command or input.file_path or input.pattern or input.description or input.url
  return subject and tostring(subject)
end

---@param event table
---@param reply agent.Reply
---@param report agent.Report
local function read_message(event, reply, report)
  local message = event.message or {}
  if event.error or message.model == "<synthetic>" then
    reply.facts.kind = KINDS[event.api_error] or KINDS[event.error]
    return
  end
  reply.retrying, reply.facts.kind = nil, nil
  -- A subagent's messages come from a conversation of its own.
  if message.usage and not event.parent_tool_use_id then
    reply.context = prompt_tokens(message.usage)
  end
  -- Every block of a message repeats its usage.
  if message.usage and (not message.id or message.id ~= reply.facts.message_id) then
    reply.facts.message_id = message.id
    reply.estimated_cost = (reply.estimated_cost or 0) + estimate(message.usage)
    reply.tokens = (reply.tokens or 0) + prompt_tokens(message.usage)
  end
  for _, block in ipairs(message.content or {}) do
    if block.type == "tool_use" then
      report(block.name, subject_of(block.input))
    elseif block.type == "text" then
      report(nil, block.text)
    end
  end
end

---The text of a result is read only if the API refused the call, since it is otherwise the model's.
---@param result table
---@param message string
---@param facts table
---@return agent.Error
local function classify(result, message, facts)
  local status = math.tointeger(tonumber(result.api_error_status))
  local failure = status and failures.classify(message, status) or { kind = "failed", message = message }
  if facts.limited then
    failure.kind = "usage_limit"
    failure.reset_at = facts.reset_at or failure.reset_at
  elseif facts.kind and failure.kind ~= "account" then
    failure.kind = facts.kind
  elseif result.terminal_reason == "prompt_too_long" then
    failure.kind = "overflow"
  elseif result.subtype == "error_max_budget_usd" then
    failure.kind = "budget"
  elseif result.subtype == "error_during_execution" and not facts.began then
    failure.kind = "lost_conversation"
  end
  return failure
end

---@param result table
---@param reply agent.Reply
local function read_usage(result, reply)
  local facts = reply.facts
  local tokens
  reply.conversation_cost = result.total_cost_usd
  -- Unlike `usage`, this takes in subagents.
  for _, usage in pairs(result.model_usage_since_last_result or {}) do
    reply.cost = (reply.cost or 0) + (usage.costUSD or 0)
    if usage.inputTokens then
      local cached = (usage.cacheReadInputTokens or 0) + (usage.cacheCreationInputTokens or 0)
      tokens = (tokens or 0) + usage.inputTokens + cached + (usage.outputTokens or 0)
    end
  end
  if not tokens and result.usage then
    tokens = prompt_tokens(result.usage) + (result.usage.output_tokens or 0)
  end
  if tokens then
    -- It replaces the running count, which lacks the output.
    facts.tokens = (facts.tokens or 0) + tokens
    reply.tokens = facts.tokens
  end
  local main = (result.modelUsage or {})[reply.model]
  reply.window = main and main.costBasis ~= "unknown" and main.contextWindow or nil
end

---@param tool string
---@param facts table
---@param is_protected boolean?
---@return string
local function remedy_for(tool, facts, is_protected)
  if facts.read_only then
    return ('to allow it, add "%s" to claude.read_only_tools'):format(tool)
  elseif not is_protected and not list.set(settings.allowed_tools)[tool] then
    return ('to allow it, add "%s" to claude.allowed_tools'):format(tool)
  elseif settings.permission_mode ~= "bypassPermissions" then
    return 'to allow it, set claude.permission_mode to "bypassPermissions"'
  end
  return "a rule or a hook in Claude Code's own settings forbids it"
end

---@param result table
---@param reply agent.Reply
local function read_result(result, reply)
  local facts = reply.facts
  if reply.text ~= "" then
    reply.earlier_texts = list.concat(reply.earlier_texts or {}, { reply.text })
  end
  reply.complete = true
  reply.text = type(result.result) == "string" and result.result or ""
  if result.structured_output and not reply.text:find("^%s*{") then
    reply.text = wf.json.encode(result.structured_output)
  end
  if not (reply.conversation_id or result.is_error) then
    reply.conversation_id = result.session_id
  end
  read_usage(result, reply)
  reply.denied = reply.denied or {}
  for _, denial in ipairs(result.permission_denials or {}) do
    local remedy = remedy_for(denial.tool_name, facts, facts["protected " .. tostring(denial.tool_use_id)])
    table.insert(reply.denied, { tool = denial.tool_name, detail = subject_of(denial.tool_input), remedy = remedy })
  end
  reply.error = nil
  if result.is_error or (result.subtype or "success") ~= "success" then
    reply.error = classify(result, result.errors and table.concat(result.errors, "; ") or reply.text, facts)
  end
end

---@param info table
---@param reply agent.Reply
local function read_limits(info, reply)
  reply.facts.limited = info.status == "rejected" and not info.isUsingOverage
  reply.facts.reset_at = reply.facts.limited and info.resetsAt or nil
  reply.hold = nil
  for setting, allowance in pairs(ALLOWANCES) do
    local most = settings.allowance[setting]
    local window = (info.unifiedWindows or {})[allowance.key]
    local is_past = most and window and window.utilization >= most
    if is_past and window.resetsAt > (reply.hold and reply.hold.reset_at or wf.now()) then
      local reason = ("is past %.0f%% of its %s allowance (claude.allowance)"):format(most * 100, allowance.label)
      reply.hold = { kind = "usage_limit", message = reason, reason = reason, reset_at = window.resetsAt }
    end
  end
end

---@param event table
---@param reply agent.Reply
---@param report agent.Report
local function read_retry(event, reply, report)
  report("retry", ("%s, attempt %s"):format(event.error, event.attempt))
  local status = event.error_status
  local message = status and ("the API answered %s"):format(status) or "the API cannot be reached"
  if status ~= 401 and KINDS[event.error] ~= "credentials" then
    reply.retrying = { kind = status == 429 and "usage_limit" or "unavailable", message = message }
  elseif (event.attempt or 0) >= 2 then
    -- Left alone, it retries a bad key for three minutes. The first retry may follow the renewal of a token.
    reply.error = { kind = "credentials", message = message }
    reply.hopeless = true
  end
end

---@param event table
---@param reply agent.Reply
local function read_start(event, reply)
  -- It starts another turn when background work ends, or a message comes late.
  reply.complete = false
  reply.conversation_id = event.session_id
  reply.model = event.model
  reply.facts.began = true
  for _, server in ipairs(event.mcp_servers or {}) do
    if server.name == "wf" and server.status == "failed" then
      wf.log("claude could not connect to this call's tools, and goes on without them", "warn")
    end
  end
end

function claude.read(event, reply, report)
  local kind = event.type == "system" and event.subtype or event.type
  if kind == "init" then
    read_start(event, reply)
  elseif kind == "api_retry" then
    read_retry(event, reply, report)
  elseif kind == "permission_denied" then
    reply.facts["protected " .. tostring(event.tool_use_id)] = event.decision_reason_type == "safetyCheck"
  elseif kind == "assistant" then
    read_message(event, reply, report)
  elseif kind == "rate_limit_event" then
    read_limits(event.rate_limit_info or {}, reply)
  elseif kind == "result" then
    read_result(event, reply)
  end
  background.read(event, reply, report, settings.background_timeout)
end

claude.finish = background.finish

return claude
