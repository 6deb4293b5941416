-- `wf ralph --dry-run`.

local forecast = require("wf.build.forecast")
local graph = require("plan.graph")
local list = require("list")
local standing = require("wf.build.standing")

local preview = {}

---Prints the plans in the order in which one agent at a time would take them, and returns that as the result.
---@param build build.Build
---@return table
function preview.show(build)
  local taken, order = {}, {}
  local function is_settled(plan)
    return taken[plan] or standing.is_settled(build, plan)
  end
  local function any()
    return true
  end
  repeat
    local plan = graph.ready(build.plan, is_settled, any, 1)[1]
    order[#order + 1], taken[plan or false] = plan, true
  until not plan
  forecast.introduce(build, "plans")
  for _, plan in ipairs(order) do
    print(("  %s  %s"):format(plan.id, plan.title))
  end
  local result = standing.result(build)
  result.iterations, result.order = #order, list.pluck(order, "id")
  return result
end

return preview
