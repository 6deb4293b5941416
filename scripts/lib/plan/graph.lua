-- The order of a plan's phases.

local list = require("list")

local graph = {}

---@alias graph.Objection fun(phase: plan.Phase, message: string, hint: string)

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
  local dependents = dependents_of(phases)
  local waiting = {}
  local order = list.filter(phases, function(phase)
    return #phase.after == 0
  end)
  for _, phase in ipairs(order) do
    for _, dependent in ipairs(dependents[phase]) do
      waiting[dependent] = (waiting[dependent] or #dependent.after) - 1
      if waiting[dependent] == 0 then
        table.insert(order, dependent)
      end
    end
  end
  return order
end

---Objects to a cycle, if there is one, and then frees the phases that are caught in any from each other.
---@param phases plan.Phase[]
---@param object graph.Objection
local function break_cycles(phases, object)
  local free = list.set(sorted(phases))
  local function is_caught(phase)
    return not free[phase]
  end
  local trail, place = {}, {}
  local phase = list.find(phases, is_caught)
  while phase and not place[phase] do
    table.insert(trail, phase.id)
    place[phase] = #trail
    phase = list.find(phase.after, is_caught)
  end
  if phase then
    local cycle = table.concat(trail, " -> ", place[phase]) .. " -> " .. phase.id
    object(phase, "the dependencies form a cycle: " .. cycle, "remove one of these dependencies")
    for _, caught in ipairs(list.filter(phases, is_caught)) do
      caught.after = list.filter(caught.after, function(needed)
        return free[needed] or needed.index < caught.index
      end)
    end
  end
end

---Adds the edges that the plan only implies, except to phases that this would catch in a cycle.
---@param plan plan.Plan
local function add_implied(plan)
  local stated = {}
  for _, phase in ipairs(plan.phases) do
    if phase.waits_for then
      local named = list.set(phase.after)
      local implied = list.map(phase.waits_for, function(id)
        return not named[plan.by_id[id]] and plan.by_id[id] or nil
      end)
      stated[phase] = phase.after
      phase.after = list.concat(phase.after, implied)
    end
  end
  if not next(stated) then
    return
  end
  local free = list.set(sorted(plan.phases))
  for phase, after in pairs(stated) do
    if not free[phase] then
      phase.after = after
    end
  end
end

---Every phase before `position`, except those that have said that they wait for the one there.
---@param order plan.Phase[]
---@param position integer
---@return plan.Phase[]
local function earlier_and_independent(order, position)
  local dependents = dependents_of(order)
  local behind = {}
  local queue = { order[position] }
  for _, current in ipairs(queue) do
    for _, dependent in ipairs(dependents[current]) do
      if not behind[dependent] then
        behind[dependent] = true
        table.insert(queue, dependent)
      end
    end
  end
  return list.map(order, function(other, place)
    return place < position and not behind[other] and other or nil
  end)
end

---Whether any phase names one that comes later.
---@param order plan.Phase[]
---@return boolean
local function has_forward_edge(order)
  local seen = {}
  for _, phase in ipairs(order) do
    for _, needed in ipairs(phase.after) do
      if not seen[needed] then
        return true
      end
    end
    seen[phase] = true
  end
  return false
end

---Puts each phase whose dependencies are unstated or unsure after all earlier ones.
---@param order plan.Phase[]
local function follow_earlier(order)
  local looks_ahead = has_forward_edge(order)
  -- "All earlier phases" is kept as the last such phase and those since, or a long plan would have n² edges.
  local since = {}
  for position, phase in ipairs(order) do
    local follows = phase.unsure or not (phase.needs or phase.depends_on)
    if follows and looks_ahead then
      local named = list.set(phase.after)
      for _, other in ipairs(earlier_and_independent(order, position)) do
        if not named[other] then
          table.insert(phase.after, other)
        end
      end
    elseif follows then
      phase.after = since
      phase.follows_all = true
      since = {}
    end
    since[#since + 1] = phase
  end
end

---Sets `by_id` and each phase's `index`, `after` and `follows_all`. Refuses an unknown dependency or a cycle.
---@param plan plan.Plan
---@param warn fun(line: integer, message: string, path: string)? Is told instead.
function graph.link(plan, warn)
  local function object(phase, message, hint)
    local line = phase.depends_line or phase.line
    if warn then
      return warn(line, ("%s, so the plan cannot be built (%s)"):format(message, hint), phase.path)
    end
    wf.fail({ kind = "plan", message = ("%s:%d: %s"):format(phase.path, line, message), hint = hint })
  end
  plan.by_id = {}
  for index, phase in ipairs(plan.phases) do
    plan.by_id[phase.id] = phase
    phase.index = index
  end
  local known
  for _, phase in ipairs(plan.phases) do
    phase.after = list.map(phase.needs or phase.depends_on or {}, function(id)
      if not plan.by_id[id] then
        known = known or ("the phases are " .. list.show(list.pluck(plan.phases, "id"), 20))
        object(phase, ("phase %s depends on phase %s, which is unknown"):format(phase.id, id), known)
      end
      return plan.by_id[id]
    end)
  end
  break_cycles(plan.phases, object)
  add_implied(plan)
  follow_earlier(plan.order)
end

---The phases for which `wanted` holds and whose dependencies are all `settled`, in the plan's order.
---@param plan plan.Plan
---@param settled fun(phase: plan.Phase): boolean
---@param wanted fun(phase: plan.Phase): boolean
---@param most integer? Stop at this many.
---@return plan.Phase[]
function graph.ready(plan, settled, wanted, most)
  local ready = {}
  local all_earlier_settled = true
  for _, phase in ipairs(plan.order) do
    if not settled(phase) then
      local free = all_earlier_settled or not phase.follows_all
      for _, needed in ipairs(phase.after) do
        free = free and settled(needed)
      end
      if free and wanted(phase) then
        table.insert(ready, phase)
      end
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
  for _, phase in ipairs(plan.order) do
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
  local order = sorted(plan.phases)
  local lengths, successors = {}, {}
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
