-- What a run has spent, over all its resumes, and the limits on that.

local budget = {}

---@type { max_cost: number?, max_time: number? }
local limits = wf.settings("budget", {}, {
  max_cost = function(value)
    return type(value) == "number" and value >= 0 and value or nil, "an amount in US dollars, 0 or more"
  end,
  max_time = "duration",
})

local KEY = "/agent.spent"

---@class agent.Spent
---@field cost number In US dollars.
---@field tokens integer
---@field unpriced table<string, boolean> The agents that made a call and reported no cost.

---@return agent.Spent
function budget.spent()
  return wf.checkpoint.get(KEY) or { cost = 0, tokens = 0, unpriced = {} }
end

---@return number? dollars
function budget.left()
  return limits.max_cost and limits.max_cost - budget.spent().cost
end

---@return number seconds
function budget.time_left()
  return (limits.max_time or 0) > 0 and limits.max_time - wf.run.elapsed() or math.huge
end

---@param tokens number
---@return string
function budget.show_tokens(tokens)
  return tokens >= 1e6 and ("%.1fM"):format(tokens / 1e6)
    or tokens >= 1000 and ("%.0fk"):format(tokens / 1000)
    or ("%.0f"):format(tokens)
end

---Pauses the run if a budget is used up.
function budget.enforce()
  if (budget.left() or 1) < 1e-9 then
    wf.pause({
      reason = "budget",
      message = ("it has cost $%.2f, and the budget is $%.2f"):format(budget.spent().cost, limits.max_cost),
      hint = "wf resume --max-cost USD, with a higher amount",
    })
  elseif budget.time_left() <= 0 then
    wf.pause({
      reason = "budget",
      message = ("it has taken %s, and the time budget is %s"):format(
        wf.time.span(wf.run.elapsed()),
        wf.time.span(limits.max_time)
      ),
      hint = "wf resume --max-time TIME, with a longer time",
    })
  end
end

---@param used agent.Agent
---@param call agent.Call
---@param reply agent.Reply
function budget.charge(used, call, reply)
  local spent = budget.spent()
  local newly_unpriced = not reply.cost and not used.adapter.scripted and not spent.unpriced[used.name]
  if newly_unpriced then
    spent.unpriced[used.name] = true
    if limits.max_cost then
      wf.log(
        ("%s reported no cost, so --max-cost cannot count that call; --max-time limits any agent"):format(used.name),
        "warn"
      )
    end
  end
  if not (reply.cost or reply.tokens or newly_unpriced) then
    return
  end
  spent.cost, spent.tokens = spent.cost + (reply.cost or 0), spent.tokens + (reply.tokens or 0)
  wf.checkpoint.save({ [KEY] = spent }, { sync = false }) -- whatever the caller records next syncs it
  local parts = {}
  parts[#parts + 1] = reply.context and "context " .. budget.show_tokens(reply.context)
  parts[#parts + 1] = reply.tokens and budget.show_tokens(reply.tokens) .. " tokens"
  parts[#parts + 1] = reply.cost and ("$%.2f ($%.2f in all)"):format(reply.cost, spent.cost)
  wf.emit("usage", {
    level = "progress",
    message = parts[1] and "  " .. table.concat(parts, ", "),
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
