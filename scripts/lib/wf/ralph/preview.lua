-- `wf ralph --dry-run`.

local forecast = require("wf.build.forecast")
local list = require("list")
local standing = require("wf.build.standing")

local preview = {}

---Prints the plans in the order in which one agent at a time would take them, and returns that as the result.
---@param build build.Build
---@return table
function preview.show(build)
  local order = list.concat(table.unpack(forecast.rounds(build)))
  forecast.introduce(build, "plans")
  for _, plan in ipairs(order) do
    print(("  %s  %s"):format(plan.id, plan.title))
  end
  local result = standing.result(build)
  result.iterations, result.order = #order, list.pluck(order, "id")
  return result
end

return preview
