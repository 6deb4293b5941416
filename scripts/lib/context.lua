-- The context formula: how full an agent's conversation is, in tokens.
-- Change a number here, or in a settings file: `return { context = { threshold = 0.8 } }`.

---@class context
local context = {
  base = 20000, -- the system prompt, the standards and the plan
  per_completed = 15000, -- each phase that this iteration has finished
  per_remaining = 12000, -- each phase about to start
  continuation = 5000, -- the summary of the iteration before
  window = 200000, -- until the agent reports its own
  threshold = 0.9, -- the share of the window that may fill; 90 means the same
}

-- Whether a person has given the window, above or in a setting.
local is_window_chosen = context.window ~= 200000

---@param completed integer Phases finished in this iteration.
---@param remaining integer Phases about to start.
---@param continuing boolean Whether the iteration began from a summary.
---@return number
function context.estimate(completed, remaining, continuing)
  return context.base
    + context.per_completed * completed
    + context.per_remaining * remaining
    + (continuing and context.continuation or 0)
end

---Takes the window that an agent reports, unless a setting gives one.
---@param window integer
function context.adopt(window)
  if not is_window_chosen then
    context.window = window
  end
end

---The number of tokens at which a conversation is given up.
---@return integer
function context.limit()
  local share = context.threshold > 1 and context.threshold / 100 or context.threshold
  return math.floor(context.window * share + 0.5)
end

---Whether an iteration has no room for one more phase. It always has room for its first.
---@param completed integer
---@param continuing boolean
---@return boolean
function context.is_full(completed, continuing)
  return completed > 0 and context.estimate(completed, 1, continuing) >= context.limit()
end

---Whether a real conversation has no room for one more phase.
---@param live integer The usage that the agent last reported.
---@param phase_cost number What a phase has added on average in this run.
---@return boolean
function context.is_crowded(live, phase_cost)
  return live > 0 and live + phase_cost >= context.limit()
end

return wf.settings("context", context, {
  base = "count",
  per_completed = "count",
  per_remaining = "count",
  continuation = "count",
  window = function(value)
    local count = type(value) == "number" and math.tointeger(value)
    is_window_chosen = true
    return count and count >= 0 and count or nil, "a whole number, 0 or more"
  end,
  threshold = function(value)
    local valid = type(value) == "number" and value > 0 and value <= 100
    return valid and value or nil, "a share such as 0.9, or a percentage such as 90"
  end,
})
