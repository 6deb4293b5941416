-- What a run has spent, over all its resumes, and the limits on that.

local budget = {}

---Limits on a whole run, over all its resumes. Reaching one pauses the run. See docs/agents.md.
---@type { max_cost: number?, max_tokens: integer?, max_time: number? }
local limits = wf.settings("budget", {}, {
  ---The most that the agents may cost, in US dollars.
  max_cost = function(value)
    return type(value) == "number" and value >= 0 and value or nil, "an amount in US dollars, 0 or more"
  end,
  ---The most tokens that the agents may use.
  max_tokens = "count",
  ---The longest that the run may take.
  max_time = "duration",
})

local KEY = "/agent.spent"

---@class agent.Spent
---@field cost number In US dollars.
---@field estimated number? Beside that, for calls that ended without reporting a cost.
---@field tokens integer
---@field unpriced table<string, boolean> The agents that made a call and reported no cost.

---@param scope wf.Scope
---@return string
local function key_of(scope)
  return scope.parent and ("%s:%s"):format(KEY, scope.name) or KEY
end

---@param scope wf.Scope
---@return agent.Spent
local function spent_in(scope)
  return wf.checkpoint.get(key_of(scope)) or { cost = 0, tokens = 0, unpriced = {} }
end

---@return agent.Spent
function budget.spent()
  return spent_in(wf.scope().root)
end

---What the caller's `wf.call` has spent, with the calls inside it; outside any, what the run has.
---@return agent.Spent
function budget.spent_here()
  return spent_in(wf.scope())
end

---@return number? dollars
function budget.left()
  local spent = limits.max_cost and budget.spent()
  return spent and limits.max_cost - spent.cost - (spent.estimated or 0)
end

---@return integer? tokens
local function tokens_left()
  return limits.max_tokens and limits.max_tokens - budget.spent().tokens
end

---Sets aside a call's share of what is left, until the result is closed.
---@param lanes integer How many calls may be under way at once.
---@return { dollars: number?, tokens: integer? }
function budget.reserve(lanes)
  local run = wf.scope().root.locals
  run.reserved = run.reserved or { dollars = 0, tokens = 0, calls = 0 }
  local reserved = run.reserved
  local share = {}
  for unit, left in pairs({ dollars = budget.left(), tokens = tokens_left() }) do
    local free = left - reserved[unit]
    -- Nothing is free for a call that a tool makes, while the call that it serves holds all.
    share[unit] = free > 0 and free / math.max(lanes - reserved.calls, 1) or left / (reserved.calls + 1)
  end
  local function adjust(sign)
    reserved.calls = reserved.calls + sign
    for unit, amount in pairs(share) do
      reserved[unit] = reserved.calls > 0 and reserved[unit] + sign * amount or 0
    end
  end
  adjust(1)
  return setmetatable({ dollars = share.dollars, tokens = share.tokens and math.ceil(share.tokens) }, {
    __close = function()
      adjust(-1)
    end,
  })
end

---@return number seconds
function budget.time_left()
  return (limits.max_time or 0) > 0 and limits.max_time - wf.run.elapsed() or math.huge
end

---@param tokens number
---@return string
function budget.show_tokens(tokens)
  if tokens >= 1e6 then
    return ("%.1fM"):format(tokens / 1e6)
  elseif tokens >= 1000 then
    return ("%.0fk"):format(tokens / 1000)
  end
  return ("%.0f"):format(tokens)
end

---Why the run must pause, if a budget is used up.
---@return table?
function budget.exhaustion()
  if (budget.left() or 1) < 1e-9 then
    local cost, estimated = budget.spent().cost, budget.spent().estimated or 0
    local more = estimated >= 0.005 and (" and about $%.2f in calls that were cut short"):format(estimated) or ""
    return {
      reason = "budget",
      message = ("it has cost $%.2f%s, and the budget is $%.2f"):format(cost, more, limits.max_cost),
      hint = "wf resume --max-cost USD, with a higher amount",
    }
  elseif (tokens_left() or 1) <= 0 then
    return {
      reason = "budget",
      message = ("it has used %d tokens, and the budget is %d"):format(budget.spent().tokens, limits.max_tokens),
      hint = "wf resume --max-tokens N, with a higher number",
    }
  elseif budget.time_left() <= 0 then
    return {
      reason = "budget",
      message = ("it has taken %s, and the time budget is %s"):format(
        wf.time.span(wf.run.elapsed()),
        wf.time.span(limits.max_time)
      ),
      hint = "wf resume --max-time TIME, with a longer time",
    }
  end
end

---Pauses the run if a budget is used up.
function budget.enforce()
  local pause = budget.exhaustion()
  if pause then
    wf.pause(pause)
  end
end

---An estimate stands in for a call's cost until its conversation reports a total, which takes that call in.
---@param spent agent.Spent
---@param reply agent.Reply
---@param conversation agent.Conversation
local function count_estimate(spent, reply, conversation)
  local change
  if reply.conversation_cost and conversation.estimated then
    change = -conversation.estimated
  elseif not reply.cost then
    change = reply.estimated_cost
  end
  if change then
    spent.estimated = math.max((spent.estimated or 0) + change, 0)
    conversation.estimated = change > 0 and (conversation.estimated or 0) + change or nil
  end
end

---Warns of a budget that could not count a call. An adapter that says what it `reports` was warned of beforehand.
---@param used agent.Agent
---@param reply agent.Reply
local function warn_of_uncounted(used, reply)
  local run = wf.scope().root.locals
  local function warn(missing, option)
    local warning = ("%s reported no %s, so %s cannot count that call"):format(used.name, missing, option)
    if not run[warning] then
      run[warning] = true
      wf.log(warning .. "; --max-time limits any agent", "warn")
    end
  end
  if used.adapter.scripted or reply.error then
    return
  end
  if limits.max_cost and not (reply.cost or reply.estimated_cost) and (used.adapter.reports or "cost") == "cost" then
    warn("cost", "--max-cost")
  end
  if limits.max_tokens and not reply.tokens then
    warn("tokens", "--max-tokens")
  end
end

---What the `wf.call` of `scope` has spent, and each one around it.
---@param scope wf.Scope
---@return table<string, agent.Spent> By key.
local function accounts_of_calls(scope)
  if not scope.parent then
    return {}
  end
  local accounts = accounts_of_calls(scope.parent)
  accounts[key_of(scope)] = spent_in(scope)
  return accounts
end

---@param reply agent.Reply
---@param spent agent.Spent
---@return string?
local function describe_usage(reply, spent)
  local parts = {}
  if reply.context then
    table.insert(parts, "context " .. budget.show_tokens(reply.context))
  end
  if reply.tokens then
    table.insert(parts, budget.show_tokens(reply.tokens) .. " tokens")
  end
  if reply.cost then
    table.insert(parts, ("$%.2f ($%.2f in all)"):format(reply.cost, spent.cost))
  end
  return parts[1] and "  " .. table.concat(parts, ", ")
end

---@param used agent.Agent
---@param call agent.Call
---@param reply agent.Reply
---@param conversation agent.Conversation
function budget.charge(used, call, reply, conversation)
  local spent = budget.spent()
  count_estimate(spent, reply, conversation)
  warn_of_uncounted(used, reply)
  local is_unpriced = not reply.cost and not used.adapter.scripted
  local is_newly_unpriced = is_unpriced and not budget.spent_here().unpriced[used.name]
  if not (reply.cost or reply.estimated_cost or reply.tokens or is_newly_unpriced) then
    return
  end
  local accounts = accounts_of_calls(wf.scope())
  accounts[KEY] = spent
  for _, account in pairs(accounts) do
    account.cost = account.cost + (reply.cost or 0)
    account.tokens = account.tokens + (reply.tokens or 0)
    if is_unpriced then
      account.unpriced[used.name] = true
    end
  end
  wf.checkpoint.save(accounts, { sync = false }) -- whatever the caller records next syncs it
  wf.emit("usage", {
    level = "progress",
    message = describe_usage(reply, spent),
    task = call.task,
    lane = call.lane,
    context = reply.context,
    tokens = reply.tokens,
    cost = reply.cost,
    total_tokens = spent.tokens,
    total_cost = spent.cost,
  })
end

return budget
