-- The context formula: how full an agent's conversation is, in tokens.
-- Change a number here, or in a settings file: `return { context = { threshold = 0.8 } }`.

---@class context
local context = {
  ---Tokens for the system prompt, the standards and the plan.
  base = 20000,
  ---Tokens for each phase that this iteration has finished.
  per_completed = 15000,
  ---Tokens for each phase that is about to start.
  per_remaining = 12000,
  ---Tokens for the summary of the iteration before.
  continuation = 5000,
  ---The size of the model's context window. Unless you set it, the size that the agent reports takes its place.
  window = 200000,
  ---The share of the window that may fill: 0.9, or 90.
  threshold = 0.9,
}

-- Whether a person has given the window, above or in a setting.
local is_window_chosen = context.window ~= 200000

---The formula: how many tokens the conversation is thought to hold.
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

local own_estimate = context.estimate

---Internal. Takes the window that an agent reports, unless a setting gives one.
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

---@class context.Sample
---@field completed integer Phases that the iteration had finished.
---@field continuing boolean Whether it began from a summary.
---@field measured integer The size of the conversation at the end of a phase.

-- Points of error that advice must save to be worth giving.
local WORTHWHILE = 5

---The coefficients that the samples can tell apart: the sum of `base` and `per_remaining`, and perhaps the other two.
---@param samples context.Sample[]
---@return integer[] positions
local function determined(samples)
  local first, varies = {}, false
  for _, sample in ipairs(samples) do
    first[sample.continuing] = first[sample.continuing] or sample.completed
    varies = varies or sample.completed ~= first[sample.continuing]
  end
  local free = { 1, varies and 2 or nil }
  if first[true] and first[false] and (varies or first[true] == first[false]) then
    table.insert(free, 3)
  end
  return free
end

---For the report: settings with which the formula would have matched the measured sizes better. Nil if there are none,
---or if `estimate` has been replaced, so that they might mean nothing.
---@param samples context.Sample[]
---@return { settings: string, mean_error: number }?
function context.advise(samples)
  local fit, rows, free = require("wf.fit"), {}, determined(samples)
  for index, sample in ipairs(samples) do
    rows[index] = { terms = { 1, sample.completed, sample.continuing and 1 or 0 }, measured = sample.measured }
  end
  if context.estimate ~= own_estimate or #rows <= #free then
    return nil
  end
  local old = { context.base + context.per_remaining, context.per_completed, context.continuation }
  local new, flags = fit.least_squares(rows, old, free), {}
  for _, position in ipairs(free) do
    new[position] = math.floor(new[position] / 100 + 0.5) * 100
    local value = position == 1 and math.max(new[1] - context.per_remaining, 0) or new[position]
    table.insert(flags, ("--set context.%s=%d"):format(({ "base", "per_completed", "continuation" })[position], value))
  end
  if new[1] < context.per_remaining then
    table.insert(flags, "--set context.per_remaining=" .. new[1])
  end
  local mean_error = fit.mean_error(rows, new)
  local helps = mean_error + WORTHWHILE <= fit.mean_error(rows, old)
  return helps and { settings = table.concat(flags, " "), mean_error = mean_error } or nil
end

---The formula that estimates how full an agent's conversation is, in tokens. See docs/build.md.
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
