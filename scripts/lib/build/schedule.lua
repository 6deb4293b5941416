-- Which phase comes next.

local graph = require("plan.graph")
local list = require("list")
local records = require("build.records")
local settings = require("build.settings")

local schedule = {}

local chains = setmetatable({}, { __mode = "k" }) ---@type table<plan.Plan, table<plan.Phase, integer>>

---@param build build.Build
---@param wanted fun(outcome: build.Outcome, record: build.Record): boolean
---@param most integer?
---@return plan.Phase[]
local function ready(build, wanted, most)
  return graph.ready(build.plan, function(phase)
    return records.is_settled(build, phase)
  end, function(phase)
    return not build.running[phase.id] and wanted(records.outcome(build, phase), records.of(build, phase.id))
  end, most)
end

---@param outcome build.Outcome
---@return boolean
local function wants_work(outcome)
  return outcome == "pending" or outcome == "failed"
end

---The phases that are not done.
---@param build build.Build
---@return plan.Phase[]
function schedule.remaining(build)
  return list.filter(build.plan.phases, function(phase)
    return not records.is_settled(build, phase)
  end)
end

---Whether some phase could be worked on, in this iteration or the next.
---@param build build.Build
---@return boolean
function schedule.has_work(build)
  return ready(build, wants_work, 1)[1] ~= nil
end

---The phases that only a person holds up.
---@param build build.Build
---@return plan.Phase[]
function schedule.blocked(build)
  return ready(build, function(outcome)
    return outcome == "blocked"
  end)
end

---Of `phases`, the one at the head of the longest chain.
---@param build build.Build
---@param phases plan.Phase[]
---@return plan.Phase?
function schedule.most_urgent(build, phases)
  local lengths = chains[build.plan]
    or graph.chains(build.plan, function(phase)
      return not records.is_settled(build, phase)
    end)
  chains[build.plan] = lengths
  local best
  for _, phase in ipairs(phases) do
    best = best and lengths[best] >= lengths[phase] and best or phase
  end
  return best
end

---A phase that this iteration may take now: the one whose work is in the checkout, else the first or most urgent.
---@param build build.Build
---@return plan.Phase?
function schedule.next(build)
  local function available(outcome, record)
    return wants_work(outcome) and not (record.set_aside and record.iteration == build.state.iteration)
  end
  local holder = build.tree.holder and build.plan.by_id[build.tree.holder]
  local phases = ready(build, available, settings.jobs == 1 and not holder and 1 or nil)
  local held = holder and records.of(build, holder.id)
  if holder and held and held.iteration == build.state.iteration then
    if list.set(phases)[holder] then
      return holder
    elseif not build.tree.commits and not records.is_settled(build, holder) and held.outcome ~= "skipped" then
      return nil -- Its work cannot be parked, and must not become another phase's.
    end
  end
  return settings.jobs == 1 and phases[1] or schedule.most_urgent(build, phases)
end

return schedule
