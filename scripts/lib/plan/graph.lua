-- The order of a plan's phases.

local list = require("list")

local graph = {}

---@param phase plan.Phase
---@param message string
---@param hint string
local function refuse(phase, message, hint)
  wf.fail({
    kind = "plan",
    message = ("%s:%d: %s"):format(phase.path, phase.depends_line or phase.line, message),
    hint = hint,
  })
end

---@param phases plan.Phase[]
---@return table<plan.Phase, plan.Phase[]>
local function dependents_of(phases)
  local dependents = {}
  for _, phase in ipairs(phases) do
    dependents[phase] = {}
  end
  for _, phase in ipairs(phases) do
    for _, needed in ipairs(phase.after) do
      table.insert(dependents[needed], phase)
    end
  end
  return dependents
end

---The phases, each after all that it depends on. Those in or behind a cycle are missing.
---@param phases plan.Phase[]
---@return plan.Phase[]
local function sorted(phases)
  local dependents, waiting = dependents_of(phases), {}
  local order = list.filter(phases, function(phase)
    return #phase.after == 0
  end)
  for _, phase in ipairs(order) do
    for _, dependent in ipairs(dependents[phase]) do
      waiting[dependent] = (waiting[dependent] or #dependent.after) - 1
      order[#order + 1] = waiting[dependent] == 0 and dependent or nil
    end
  end
  return order
end

---@param phases plan.Phase[]
local function refuse_cycle(phases)
  local free = list.set(sorted(phases))
  local function is_caught(phase)
    return not free[phase]
  end
  local phase, trail, place = list.find(phases, is_caught), {}, {}
  while phase and not place[phase] do
    trail[#trail + 1] = phase.id
    place[phase], phase = #trail, list.find(phase.after, is_caught)
  end
  if phase then
    local cycle = table.concat(trail, " -> ", place[phase]) .. " -> " .. phase.id
    refuse(phase, "the dependencies form a cycle: " .. cycle, "remove one of these dependencies")
  end
end

---Every earlier phase, except those that have said that they wait for this one.
---@param phases plan.Phase[]
---@param phase plan.Phase
---@return plan.Phase[]
local function earlier_and_independent(phases, phase)
  local dependents, behind, queue = dependents_of(phases), {}, { phase }
  for _, current in ipairs(queue) do
    for _, dependent in ipairs(dependents[current]) do
      queue[#queue + 1] = not behind[dependent] and dependent or nil
      behind[dependent] = true
    end
  end
  return list.filter(phases, function(other)
    return other.index < phase.index and not behind[other]
  end)
end

---Sets `by_id` and each phase's `index`, `after` and `follows_all`. Refuses an unknown dependency or a cycle.
---@param plan plan.Plan
function graph.link(plan)
  local phases, looks_ahead = plan.phases, false
  plan.by_id = {}
  for index, phase in ipairs(phases) do
    plan.by_id[phase.id], phase.index = phase, index
  end
  for _, phase in ipairs(phases) do
    phase.after = list.map(phase.depends_on or {}, function(id)
      if not plan.by_id[id] then
        local hint = "the phases are " .. list.show(list.pluck(phases, "id"), 20)
        refuse(phase, ("phase %s depends on phase %s, which is unknown"):format(phase.id, id), hint)
      end
      looks_ahead = looks_ahead or plan.by_id[id].index >= phase.index
      return plan.by_id[id]
    end)
  end
  refuse_cycle(phases)

  -- "All earlier phases" is kept as the last such phase and those since, or a long plan would have n² edges.
  local since = {}
  for _, phase in ipairs(phases) do
    if not phase.depends_on and looks_ahead then
      phase.after = earlier_and_independent(phases, phase)
    elseif not phase.depends_on then
      phase.after, phase.follows_all, since = since, true, {}
    end
    since[#since + 1] = phase
  end
end

---The phases for which `wanted` holds and whose dependencies are all `settled`, in the plan's order.
---@param plan plan.Plan
---@param settled fun(phase: plan.Phase): boolean
---@param wanted fun(phase: plan.Phase): boolean
---@param most integer? Stop at this many.
---@return plan.Phase[]
function graph.ready(plan, settled, wanted, most)
  local ready, all_earlier_settled = {}, true
  for _, phase in ipairs(plan.phases) do
    if not settled(phase) then
      local free = all_earlier_settled or not phase.follows_all
      for _, needed in ipairs(phase.after) do
        free = free and settled(needed)
      end
      ready[#ready + 1] = free and wanted(phase) and phase or nil
      all_earlier_settled = false
      if #ready == most then
        break
      end
    end
  end
  return ready
end

---Groups of phases that could run at once, each needing only the groups before it.
---@param plan plan.Plan
---@return plan.Phase[][]
function graph.waves(plan)
  local depth, waves = {}, {}
  for _, phase in ipairs(sorted(plan.phases)) do
    depth[phase] = 1
    for _, needed in ipairs(phase.after) do
      depth[phase] = math.max(depth[phase], depth[needed] + 1)
    end
    waves[depth[phase]] = {}
  end
  for _, phase in ipairs(plan.phases) do
    table.insert(waves[depth[phase]], phase)
  end
  return waves
end

---For each phase, the number of phases that `count` on the longest chain which starts with it, and that chain's next.
---@param plan plan.Plan
---@param count fun(phase: plan.Phase): boolean
---@return table<plan.Phase, integer> lengths
---@return table<plan.Phase, plan.Phase> successors
function graph.chains(plan, count)
  local order, lengths, successors = sorted(plan.phases), {}, {}
  for position = #order, 1, -1 do
    local phase = order[position]
    lengths[phase] = (successors[phase] and lengths[successors[phase]] or 0) + (count(phase) and 1 or 0)
    for _, needed in ipairs(phase.after) do
      if not successors[needed] or lengths[phase] >= lengths[successors[needed]] then
        successors[needed] = phase
      end
    end
  end
  return lengths, successors
end

return graph
