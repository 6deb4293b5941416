-- What a call cost, for an agent that reports only its tokens.

local budget = require("wf.agent.budget")
local settings = require("wf.agent.settings")

local prices = {}

---Dollars for a million tokens.
---@class agent.Price
---@field input number
---@field cached number
---@field output number

---@class agent.Usage
---@field input integer All the tokens of its prompts, those from the cache included.
---@field cached integer
---@field output integer

local UNCOUNTED = {
  tokens = "%s reports no cost and agent.prices has no price for `%s`, so --max-cost cannot count its calls; "
    .. "set one, or use --max-tokens",
  nothing = "%s reports no tokens to put a price on, so --max-cost cannot count its calls; --max-time limits any agent",
  unknown = "%s may report no cost and agent.prices has no price for `%s`, so --max-cost may not count its calls",
}

---@param name string
---@param given any
---@return agent.Price
local function read(name, given)
  local fields = type(given) == "table" and given or { input = given, output = given }
  local price = {}
  for field, value in pairs(fields) do
    local dollars = (field == "input" or field == "cached" or field == "output") and tonumber(value)
    if not dollars or dollars < 0 then
      price = {}
      break
    end
    price[field] = dollars
  end
  if not (price.input and price.output) then
    wf.fail({
      kind = "settings",
      message = ("agent.prices: the price of `%s` must be a number, or a table with `input` and `output`"):format(name),
      hint = 'in dollars for a million tokens: prices = { ["gpt-5.4"] = { input = 2.5, cached = 0.25, output = 15 } }',
    })
  end
  price.cached = price.cached or price.input
  return price
end

---The price of the model that was asked for, else the one under the agent's name.
---@param used agent.Agent
---@return agent.Price?
local function price_for(used)
  local all = settings.prices or {}
  local name = used.model and all[used.model] and used.model or used.name
  return all[name] and read(name, all[name])
end

---@param used agent.Agent
---@param reply agent.Reply
---@return number? dollars
function prices.cost(used, reply)
  local price = price_for(used)
  local usage = reply.usage or reply.tokens and { input = reply.tokens, cached = 0, output = 0 }
  if not (price and usage) then
    return nil
  end
  return ((usage.input - usage.cached) * price.input + usage.cached * price.cached + usage.output * price.output) / 1e6
end

---Refuses a malformed price, and warns, once, if the cost budget would not see the calls of `used`.
---@param used agent.Agent
function prices.check(used)
  for name, given in pairs(settings.prices or {}) do
    read(name, given)
  end
  local reports, run = used.adapter.reports, wf.scope().root.locals
  local is_counted = not UNCOUNTED[reports] or reports ~= "nothing" and price_for(used)
  if is_counted or not wf.run.id or not budget.left() then
    return
  end
  local warning = UNCOUNTED[reports]:format(used.name, used.model or used.name)
  if not run[warning] then
    run[warning] = true
    wf.log(warning, "warn")
  end
end

return prices
