-- A run keeps the reading of the plan that it began with, however agents or a newer wf would tip the choice.

local plans = require("plan")
local scope = require("wf.scope")
local v1 = require("wf.v1.reading")

local reading = {}

---The dialect to read the plan in: the one that was asked for, or else this run's.
---@param asked string?
---@return string?
function reading.recall(asked)
  local kept = scope.get("reading")
  if not plans.has_variants then
    return asked -- The user's own copy of `plan` decides.
  elseif not kept and scope.get("known") and not (asked or ""):find(":") then
    return ("%s:%s"):format(asked or "", v1.VARIANT)
  end
  return kept and (not asked or asked == kept:match("^[^:]*")) and kept or asked
end

---@param build build.Build
function reading.keep(build)
  build.args.dialect = build.plan.reading or build.args.dialect
  if build.plan.reading ~= scope.get("reading") then
    scope.save({ reading = build.plan.reading })
  end
end

return reading
