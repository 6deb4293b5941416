-- Which phase comes next.

local graph = require("plan.graph")
local list = require("list")
local settings = require("wf.build.settings")
local standing = require("wf.build.standing")
local tasks = require("wf.task.loop")

local schedule = {}

---@param build build.Build
---@param wanted fun(outcome: build.Outcome, task: task.Task): boolean
---@param most integer?
---@return plan.Phase[]
local function ready(build, wanted, most)
  return graph.ready(build.plan, function(phase)
    return standing.is_settled(build, phase)
  end, function(phase)
    return not build.running[phase.id] and wanted(standing.outcome(build, phase), standing.task(build, phase.id))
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
    return not standing.is_settled(build, phase)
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
  if not build.chains or build.chains.plan ~= build.plan then
    local lengths = graph.chains(build.plan, function(phase)
      return not standing.is_settled(build, phase)
    end)
    build.chains = { plan = build.plan, lengths = lengths }
  end
  local lengths, best = build.chains.lengths, nil
  for _, phase in ipairs(phases) do
    best = best and lengths[best] >= lengths[phase] and best or phase
  end
  return best
end

---A phase that this iteration may take now: the one whose work is in the checkout, else the first or most urgent.
---@param build build.Build
---@return plan.Phase?
function schedule.next(build)
  local function available(outcome, task)
    local is_spent = task.round == build.state.iteration and tasks.is_spent(task, settings.partials)
    return wants_work(outcome) and (build.options.tries_once or not is_spent)
  end
  local holder = build.plan.by_id[build.project.checkout.state.holder or ""]
  local phases = ready(build, available, build.jobs == 1 and not holder and 1 or nil)
  if holder and standing.task(build, holder.id).round == build.state.iteration then
    if list.set(phases)[holder] then
      return holder
    elseif not build.project.commits and not standing.is_settled(build, holder) and not build.skipped[holder.id] then
      return nil -- Its work cannot be parked, and must not become another phase's.
    end
  end
  return build.jobs == 1 and phases[1] or schedule.most_urgent(build, phases)
end

return schedule
