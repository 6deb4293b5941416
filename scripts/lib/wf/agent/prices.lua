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

local FIELDS = { input = true, cached = true, output = true }

---@param name string
local function refuse(name)
  wf.fail({
    kind = "settings",
    message = ("agent.prices: the price of `%s` must be a number, or a table with `input` and `output`"):format(name),
    hint = 'in dollars for a million tokens: prices = { ["gpt-5.4"] = { input = 2.5, cached = 0.25, output = 15 } }',
  })
end

---Adds the price that is given for `name`. `--set` splits a model's name at its dots, so more may be nested in it.
---@param all table<string, agent.Price>
---@param name string
---@param given any
local function read_into(all, name, given)
  local price = {}
  for key, value in pairs(type(given) == "table" and given or { input = given, output = given }) do
    if FIELDS[key] then
      local dollars = tonumber(value)
      price[key] = dollars and dollars >= 0 and dollars or refuse(name)
    elseif type(key) == "string" and key:find("^%d") then
      read_into(all, name .. "." .. key, value)
    else
      refuse(name)
    end
  end
  if price.input and price.output then
    price.cached = price.cached or price.input
    all[name] = price
  elseif next(price) then
    refuse(name)
  end
end

---@return table<string, agent.Price>
local function read_all()
  local all = {}
  for name, given in pairs(settings.prices or {}) do
    read_into(all, name, given)
  end
  return all
end

---The price of the model that was asked for, else the one under the agent's name.
---@param used agent.Agent
---@return agent.Price?
local function price_for(used)
  local all = read_all()
  return all[used.model or ""] or all[used.name]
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
  local price = price_for(used)
  local reports = used.adapter.reports
  local is_counted = not UNCOUNTED[reports] or reports ~= "nothing" and price
  if is_counted or not wf.run.id or not budget.left() then
    return
  end
  local run = wf.scope().root.locals
  local warning = UNCOUNTED[reports]:format(used.name, used.model or used.name)
  if not run[warning] then
    run[warning] = true
    wf.log(warning, "warn")
  end
end

return prices
