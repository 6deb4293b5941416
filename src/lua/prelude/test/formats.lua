-- How each agent CLI would say a scripted reply.

---@type table<string, any>
local kernel = ...

---@class kernel.Speech
---@field opening table[]? Events that come before any work.
---@field events table[]?
---@field stdout string?
---@field stderr string?
---@field code integer?

---@class kernel.Format
---@field resume string? The word before the id of a conversation to continue.
---@field say fun(reply: table, conversation: { id: string, cost: number, tokens: integer }, call: table): kernel.Speech
---@field hear (fun(message: table, dialogue: kernel.Dialogue): table?)? For an input that stays open. It returns the answer to a formality, or fills in the call's prompt.

---@type table<string, kernel.Format>
local formats = {}
kernel.formats = formats

local FAILED = "The scripted agent failed."

---@param program string
---@param errors table<string, any>
---@param reply table
---@return any
local function look_up(program, errors, reply)
  return errors[reply.error]
    or kernel.raise(
      "api",
      ("%s has no way to report the error `%s`"):format(program, reply.error),
      kernel.suggest(reply.error, { "crash", "timeout", table.unpack(kernel.keys(errors)) })
    )
end

formats.plain = {
  say = function(reply)
    local failure = reply.error and look_up("a plain program", { failed = FAILED }, reply)
    return { stdout = reply.text or failure, code = failure and 1 }
  end,
}

local CLAUDE_ERRORS = {
  usage_limit = { api_error_status = 429, result = "You've hit your limit" },
  unavailable = { api_error_status = 529, result = "API Error: 529 Overloaded" },
  credentials = { api_error_status = 401, result = "Invalid API key" },
  account = { api_error_status = 402, result = "API Error: 402 Payment required" },
  model = { api_error_status = 404, result = "There's an issue with the selected model" },
  overflow = { terminal_reason = "prompt_too_long", result = "Prompt is too long" },
  budget = { subtype = "error_max_budget_usd", errors = { "Reached maximum budget" } },
  lost_conversation = { subtype = "error_during_execution", errors = { "No conversation found" } },
  failed = { api_error_status = 400, result = FAILED },
}

formats.claude = {
  resume = "--resume",
  hear = function(message, dialogue)
    dialogue.call.prompt = message.message.content
  end,
  say = function(reply, conversation)
    local result = {
      type = "result",
      subtype = "success",
      is_error = reply.error ~= nil,
      result = reply.text or "",
      session_id = conversation.id,
      total_cost_usd = conversation.cost,
      usage = { input_tokens = reply.tokens or 0, output_tokens = 0 },
    }
    local events = { result }
    if reply.error then
      for name, value in pairs(look_up("claude", CLAUDE_ERRORS, reply)) do
        result[name] = name == "result" and reply.text or value
      end
    else
      local usage = { input_tokens = reply.context or 1000 }
      local message = { role = "assistant", content = { { type = "text", text = result.result } }, usage = usage }
      table.insert(events, 1, { type = "assistant", message = message })
    end
    if reply.resets_at then
      local info = { status = "rejected", resetsAt = reply.resets_at, rateLimitType = "five_hour" }
      table.insert(events, 1, { type = "rate_limit_event", rate_limit_info = info })
    end
    local init = reply.error ~= "lost_conversation"
      and { type = "system", subtype = "init", session_id = conversation.id }
    return { opening = { init or nil }, events = events, code = reply.error and 1 }
  end,
}

local CODEX_ERRORS = {
  usage_limit = "exceeded retry limit, last status: 429 Too Many Requests",
  unavailable = "Selected model is at capacity. Please try a different model.",
  credentials = "unexpected status 401 Unauthorized: Incorrect API key",
  account = "Your workspace is out of credits.",
  model = "unexpected status 404 Not Found: the model does not exist",
  overflow = "Codex ran out of room in the model's context window. Start a new thread or clear earlier history before retrying.",
  lost_conversation = "Error: thread/resume: thread/resume failed: no rollout found for thread id %s (code -32600)",
  failed = FAILED,
}

---Codex names the minute, as `Jan 1st, 2030 12:00 AM`.
---@param time integer
---@return string
local function codex_time(time)
  time = math.ceil(time / 60) * 60
  local day = tonumber(wf.time.format("%d", time))
  local suffix = day // 10 ~= 1 and ({ "st", "nd", "rd" })[day % 10] or "th"
  return wf.time.format("%b %-d" .. suffix .. ", %Y %-I:%M %p", time)
end

formats.codex = {
  resume = "resume",
  say = function(reply, conversation)
    local opening = { { type = "thread.started", thread_id = conversation.id }, { type = "turn.started" } }
    if not reply.error then
      local message =
        { type = "item.completed", item = { id = "item_0", type = "agent_message", text = reply.text or "" } }
      local usage = { input_tokens = conversation.tokens, cached_input_tokens = 0, output_tokens = 0 }
      return { opening = opening, events = { message, { type = "turn.completed", usage = usage } } }
    end
    local message = look_up("codex", CODEX_ERRORS, reply)
    if reply.error == "lost_conversation" then
      return { stderr = message:format(conversation.id), code = 1 }
    end
    message = reply.resets_at
        and ("You’ve hit your usage limit. Upgrade, or try again at %s."):format(codex_time(reply.resets_at))
      or reply.text
      or message
    local events = { { type = "error", message = message }, { type = "turn.failed", error = { message = message } } }
    return { opening = opening, events = events, code = 1 }
  end,
}

-- Gemini exits with the HTTP status modulo 256.
local GEMINI_ERRORS = {
  usage_limit = { 173, "Quota exceeded" },
  unavailable = { 247, "Overloaded" },
  credentials = { 145, "API key not valid" },
  account = { 147, "Permission denied" },
  model = { 148, "Requested entity was not found." },
  overflow = { 144, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)." },
  lost_conversation = { 42, 'Error resuming session: Invalid session identifier "%s".' },
  failed = { 1, FAILED },
}

formats.gemini = {
  resume = "--resume",
  say = function(reply, conversation)
    local opening, tokens = { { type = "init", session_id = conversation.id } }, reply.tokens or 0
    local stats = { total_tokens = tokens, input_tokens = tokens, output_tokens = 0 }
    if not reply.error then
      local message = { type = "message", role = "assistant", content = reply.text or "", delta = true }
      return { opening = opening, events = { message, { type = "result", status = "success", stats = stats } } }
    end
    local code, message = table.unpack(look_up("gemini", GEMINI_ERRORS, reply))
    if reply.error == "lost_conversation" then
      return { stderr = message:format(conversation.id), code = code }
    end
    local retry = reply.resets_at and ("\nSuggested retry after %ds."):format(math.ceil(reply.resets_at - wf.now()))
    local failure = { type = "Error", message = ("[API Error: %s%s]"):format(reply.text or message, retry or "") }
    return {
      opening = opening,
      events = { { type = "result", status = "error", error = failure, stats = stats } },
      code = code,
    }
  end,
}

-- OpenCode, Copilot and an agent behind ACP pass on what the API answered.
local API_ERRORS = {
  usage_limit = { 429, "Rate limit exceeded" },
  unavailable = { 503, "Overloaded" },
  credentials = { 401, "Incorrect API key" },
  account = { 402, "Payment required" },
  model = { 404, "The model does not exist" },
  overflow = { 400, "The input is larger than the context window" },
  failed = { 400, FAILED },
}

---@param program string
---@param reply table
---@return integer status
---@return string message
local function api_error(program, reply)
  local status, message = table.unpack(look_up(program, API_ERRORS, reply))
  local retry = reply.resets_at and (" Retry after %ds."):format(math.ceil(reply.resets_at - wf.now()))
  return status, (reply.text or message) .. (retry or "")
end

formats.opencode = {
  resume = "--session",
  say = function(reply, conversation)
    local opening = { { type = "step_start", sessionID = conversation.id } }
    if reply.error == "lost_conversation" then
      return { stderr = "Error: Session not found", code = 1 }
    elseif reply.error then
      local status, message = api_error("opencode", reply)
      local failure = { name = "APIError", data = { message = message, statusCode = status } }
      return { opening = opening, events = { { type = "error", error = failure } }, code = 1 }
    end
    local step = { reason = "stop", tokens = { input = reply.tokens or 0 }, cost = reply.cost }
    local text = { type = "text", part = { text = reply.text or "" } }
    return { opening = opening, events = { text, { type = "step_finish", part = step } } }
  end,
}

formats.copilot = {
  resume = "--resume",
  say = function(reply, conversation)
    local code = reply.error and 1 or 0
    local event = { type = "assistant.message", data = { content = reply.text or "" } }
    if reply.error == "lost_conversation" then
      return { stderr = ("Error: No session, task, or name matched '%s'."):format(conversation.id), code = code }
    elseif reply.error then
      local status, message = api_error("copilot", reply)
      event = { type = "session.error", data = { message = message, statusCode = status } }
    end
    return { events = { event, { type = "result", sessionId = conversation.id, exitCode = code } }, code = code }
  end,
}

formats.acp = {
  hear = function(message, dialogue)
    local call, result = dialogue.call, {}
    if message.method == "session/prompt" then
      call.prompt, call.request = message.params.prompt[1].text, message.id
      return nil
    elseif message.method == "initialize" then
      result = { protocolVersion = 1, agentCapabilities = { loadSession = true } }
    elseif message.method == "session/new" or message.method == "session/load" then
      call.resumed = message.params.sessionId ~= nil
      call.conversation = message.params.sessionId or ("session-" .. dialogue.number)
      result = { sessionId = call.conversation, models = {} }
    end
    return { jsonrpc = "2.0", id = message.id, result = result }
  end,
  say = function(reply, conversation, call)
    local function update(fields)
      return { jsonrpc = "2.0", method = "session/update", params = { sessionId = conversation.id, update = fields } }
    end
    local response = { jsonrpc = "2.0", id = call.request }
    if reply.error then
      local status, message = api_error("an ACP agent", reply)
      response.error = { code = status, message = message }
      return { events = { response } }
    end
    local cost = reply.cost and { amount = conversation.cost, currency = "USD" }
    response.result = { stopReason = "end_turn", usage = reply.tokens and { totalTokens = reply.tokens } }
    return {
      events = {
        update({ sessionUpdate = "agent_message_chunk", content = { type = "text", text = reply.text or "" } }),
        update({ sessionUpdate = "usage_update", used = reply.context, cost = cost }),
        response,
      },
    }
  end,
}
