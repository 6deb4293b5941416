-- What a run of an agent's program came to: how it ended, and what it used.

local prices = require("wf.agent.prices")
local shell = require("wf.shell")

local replies = {}

---@alias agent.ErrorKind
---| "usage_limit" # Waited out, until `reset_at` if that is known.
---| "unavailable" # The service is overloaded or out of reach; waited out.
---| "credentials" # It is not logged in, or its key is refused.
---| "account" # It is out of credit, at a spending cap, disabled or not entitled.
---| "model" # There is no such model for this account.
---| "broken" # It has failed several times in the same way without doing anything.
---| "overflow" # The conversation no longer fits in the context window.
---| "lost_conversation" # It is gone, or the service refuses its history.
---| "budget" # It has used its share of the run's budget.
---| "timeout" # It took too long, or was silent for too long.
---| "crash" # The program died, or ended without a result.
---| "invalid" # Its answers did not fit the call's `schema`.
---| "failed" # Any other failure.

---@class agent.Error
---@field kind agent.ErrorKind Decides what wf does about it.
---@field message string What the agent or its program said.
---@field reset_at number? When a usage limit ends, in seconds since the Unix epoch.
---@field reason string? What to call a wait for it, if not a usage limit or an outage.

---@class agent.Denial
---@field tool string
---@field detail string? What it was to be used on.
---@field remedy string Names the setting that allows it.

---@class agent.Reply
---@field text string The final message.
---@field earlier_texts string[]? Internal. Those of its earlier turns, if something made it take another.
---@field value any The same as data, for a call with a `schema`.
---@field model string? The one that answered, if the program says.
---@field error agent.Error? Set if the call failed.
---@field complete boolean? For an adapter to set, once the last event of the call has come.
---@field lost "link"|"work"|nil Internal. Its link to another machine failed, and perhaps its work there is gone.
---@field hopeless boolean? There is no point in letting the program go on.
---@field wait_until number? When to end the program, complete or not, unless this has been cleared by then.
---@field retrying agent.Error? What the program is retrying for; cleared once the model answers.
---@field hold agent.Error? Why the agent is to be left alone after this call, and until when.
---@field denied agent.Denial[]? What the agent was not allowed to do.
---@field acted boolean? It has used a tool.
---@field is_acting boolean? Internal. The event in hand is a tool call.
---@field turns integer? How often the model has asked for tools, for a program with no limit of its own.
---@field resumed string? The conversation that the program was asked to resume.
---@field conversation_id string? The agent's own id for the conversation.
---@field context integer? The live size of the conversation, in tokens.
---@field window integer? The most that the model can hold.
---@field growth integer? How much this call added to it.
---@field tokens integer? The tokens that this call used.
---@field usage agent.Usage? The same by kind, for pricing.
---@field cost number? What this call cost, in US dollars.
---@field estimated_cost number? Of this call so far. The budget uses it if no cost is reported.
---@field conversation_cost number? For an adapter to set instead of `cost`, if its program reports only the total of the conversation.
---@field conversation_tokens integer? Likewise, instead of `tokens`.
---@field conversation_usage agent.Usage? Likewise.
---@field facts table For an adapter's own notes during the call.
---@field stderr string? What it printed on standard error.
---@field log string? The file that has its output.
---@field agent agent.Agent? The one that answered, which may be the fallback.

---Settles what the program's end means, given what it had said.
---@param used agent.Agent
---@param result places.Result
---@param reply agent.Reply
function replies.conclude(used, result, reply)
  local _, how = shell.failure(result)
  local is_unexplained = not reply.complete or reply.error and reply.error.kind == "failed"
  if result.lost then
    reply.lost = result.undone and "work" or "link"
    reply.error = { kind = "crash", message = "the link to its machine was lost" }
  elseif result.timed_out and not reply.hopeless and is_unexplained then
    -- An error that it reports on being stopped is not the cause.
    reply.error = reply.retrying
      or { kind = "timeout", message = how .. (reply.stderr ~= "" and "\n" .. reply.stderr or "") }
  elseif reply.complete and not reply.error and not result.ok and not result.lingered then
    local message = ("%s gave its result but then %s"):format(used.name, how)
    wf.log(message .. "; the result is kept", "warn")
    wf.errors.record({ type = "agent_error", message = message, source = "agent", context = { stderr = reply.stderr } })
  elseif not reply.complete and not reply.error and (used.adapter.read or not result.ok) then
    local said = reply.stderr or ""
    if said == "" and not used.adapter.read then
      said = wf.text.tail(wf.text.trim(result.stdout), 2000)
    end
    local is_plain_failure = not used.adapter.read and result.code == 1
    reply.error = {
      kind = is_plain_failure and "failed" or "crash",
      message = (result.ok and "ended without a result" or how) .. (said ~= "" and "\n" .. said or ""),
    }
  end
end

---A total that has gone down has been started afresh.
---@generic N: number
---@param total N
---@param before N?
---@return N
local function increase(total, before)
  return before and total >= before and total - before or total
end

---Works out this call's share of the totals that the program reported, and brings the conversation up to date.
---@param used agent.Agent
---@param conversation agent.Conversation
---@param reply agent.Reply
function replies.account(used, conversation, reply)
  local total = reply.conversation_cost
  if total then
    local before = conversation.cost or 0
    if total >= before then
      -- The difference also takes in an earlier call that died before it could report.
      reply.cost = math.max(reply.cost or 0, total - before)
    else
      reply.cost = reply.cost or math.max(total, 0)
    end
    conversation.cost = total
  end
  local usage = reply.conversation_usage
  if usage then
    -- A conversation that an older wf began has only the sum.
    local earlier = conversation.usage or { input = conversation.tokens }
    local input = increase(usage.input, earlier.input)
    local cached = math.min(increase(usage.cached, earlier.cached), input)
    reply.usage = { input = input, cached = cached, output = increase(usage.output, earlier.output) }
    reply.conversation_tokens = usage.input + usage.output
    conversation.usage = usage
  end
  if reply.conversation_tokens then
    reply.tokens = increase(reply.conversation_tokens, conversation.tokens)
    conversation.tokens = reply.conversation_tokens
  end
  reply.cost = reply.cost or prices.cost(used, reply)
  if reply.context and conversation.id then
    reply.growth = math.max(0, reply.context - (conversation.context or 0))
    conversation.context = reply.context
  end
end

return replies
