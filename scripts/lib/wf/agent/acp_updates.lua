-- What an agent reports over the Agent Client Protocol during a turn: its words, its tool calls and its usage.

local failures = require("wf.agent.failures")

local updates = {}

---@class acp.Turn
---@field agent string? The name that the agent gives itself.
---@field pieces string[] Of the message that it is writing.
---@field message_id string?
---@field tools table<string, { name: string?, is_shown: boolean? }> By the id of the call.
---@field complaint string? An error that came as the last piece of text.

local STOPS = {
  max_tokens = "the model reached its limit of output tokens",
  max_turn_requests = "it reached its limit of requests in one turn",
  refusal = "the model refused to go on",
  cancelled = "the turn was cancelled",
}

---@param turn acp.Turn
---@param report agent.Report
---@return string
local function end_message(turn, report)
  local text = table.concat(turn.pieces)
  turn.pieces = {}
  if text ~= "" then
    report(nil, text)
  end
  return text
end

---@param update table
---@param turn acp.Turn
---@param report agent.Report
local function read_text(update, turn, report)
  local text = update.content and update.content.text or ""
  if update.messageId ~= turn.message_id then
    end_message(turn, report)
    turn.message_id = update.messageId
  end
  -- Copilot sends its own remarks as pieces of the message, and ends a failed turn as if it had gone well.
  local remark = turn.agent == "Copilot" and text:match("^(%a+): .")
  turn.complaint = remark == "Error" and text or nil
  if remark == "Info" then
    report(nil, text)
  else
    table.insert(turn.pieces, text)
  end
end

---@param update table
---@param reply agent.Reply
---@param report agent.Report
local function read_tool(update, reply, report)
  local turn = reply.facts ---@type acp.Turn
  local tool = turn.tools[update.toolCallId]
  if not tool then
    -- Only what follows the last tool is the answer.
    end_message(turn, report)
    tool = {}
    turn.tools[update.toolCallId] = tool
    turn.complaint = nil
    reply.turns = (reply.turns or 0) + 1
  end
  tool.name = update.kind or tool.name
  -- Some announce a call before they have its input.
  local input = type(update.rawInput) == "table" and update.rawInput or nil
  local detail = input and (input.command or input.path or input.filePath or input.pattern)
  local is_early = input and not detail and (update.status or "pending") == "pending"
  if not tool.is_shown and not is_early then
    tool.is_shown = true
    report(tool.name or "tool", type(detail) == "string" and detail or update.title)
  end
end

---@param update table
---@param reply agent.Reply
---@param report agent.Report
function updates.read(update, reply, report)
  local kind = update.sessionUpdate
  if kind == "agent_message_chunk" then
    read_text(update, reply.facts, report)
  elseif kind == "tool_call" or kind == "tool_call_update" then
    read_tool(update, reply, report)
  elseif kind == "usage_update" then
    reply.context, reply.window = update.used, update.size
    if update.cost and update.cost.currency == "USD" and update.cost.amount > 0 then
      reply.conversation_cost = update.cost.amount
    end
  end
end

---@param result table The answer to the prompt.
---@param reply agent.Reply
---@param report agent.Report
function updates.end_turn(result, reply, report)
  local turn = reply.facts
  local usage = result.usage
  reply.complete = true
  reply.text = end_message(turn, report)
  reply.tokens = usage and usage.totalTokens
  if reply.tokens then
    local output = (usage.outputTokens or 0) + (usage.thoughtTokens or 0)
    local input = math.max(reply.tokens - output, 0)
    reply.usage = { input = input, cached = math.min(usage.cachedReadTokens or 0, input), output = output }
  end
  local complaint = turn.complaint and failures.classify(turn.complaint)
  if STOPS[result.stopReason] then
    reply.error = { kind = "failed", message = STOPS[result.stopReason] }
  elseif complaint and (not usage or complaint.kind ~= "failed") then
    reply.error = complaint
  end
end

return updates
