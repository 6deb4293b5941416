-- Which phase comes next.

local graph = require("plan.graph")
local list = require("list")
local named_files = require("wf.plan.named_files")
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

---For each phase, how many that are not done lie on the longest chain which starts with it.
---@param build build.Build
---@return table<plan.Phase, integer>
function schedule.urgencies(build)
  if not build.chains or build.chains.plan ~= build.plan then
    local lengths = graph.chains(build.plan, function(phase)
      return not standing.is_settled(build, phase)
    end)
    build.chains = { plan = build.plan, lengths = lengths }
  end
  return build.chains.lengths
end

---Of `phases`, the one at the head of the longest chain.
---@param build build.Build
---@param phases plan.Phase[]
---@return plan.Phase?
function schedule.most_urgent(build, phases)
  local lengths, best = schedule.urgencies(build), nil
  for _, phase in ipairs(phases) do
    best = best and lengths[best] >= lengths[phase] and best or phase
  end
  return best
end

---@param phase plan.Phase
---@param others plan.Phase[]
---@return integer
local function count_shared_files(phase, others)
  local count = 0
  for _, other in ipairs(others) do
    for path in pairs(named_files(other)) do
      count = count + (named_files(phase)[path] and 1 or 0)
    end
  end
  return count
end

---Which of `phases` to start beside `running`: the most urgent of those that share the fewest files with them, since a
---conflict costs an agent call. The longest chain gives way for that only while the other work would take longer.
---@param build build.Build
---@param phases plan.Phase[]
---@param running plan.Phase[]
---@param remaining integer How many phases are not done.
---@return plan.Phase?
function schedule.choose(build, phases, running, remaining)
  local lengths, best = schedule.urgencies(build), schedule.most_urgent(build, phases)
  local fewest = phases[2] and count_shared_files(best --[[@as plan.Phase]], running) or 0
  if fewest == 0 then
    return best
  end
  local least_urgency = lengths[best] * build.jobs > remaining and lengths[best] or 0
  for _, phase in ipairs(phases) do
    local shared = lengths[phase] >= least_urgency and count_shared_files(phase, running) or math.huge
    if shared < fewest or shared == fewest and lengths[phase] > lengths[best] then
      best, fewest = phase, shared
    end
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
  if build.jobs == 1 or not phases[2] then
    return phases[1]
  end
  local running = list.map(list.keys(build.running), function(id)
    return build.plan.by_id[id]
  end)
  return schedule.choose(build, phases, running, #schedule.remaining(build))
end

return schedule
