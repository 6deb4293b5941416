-- Going through a plan as a build would, in time that grows with its length and not with the square of that.

local frontiers = {}

---@class plan.Frontier
---@field ready plan.Phase[] Those whose dependencies are all settled, the highest ranking first.
---@field take fun(phase: plan.Phase) Takes one out of `ready`.
---@field settle fun(phase: plan.Phase) Frees those that waited for one which was taken.

---@param plan plan.Plan
---@param is_settled fun(phase: plan.Phase): boolean From the start.
---@param rank table<plan.Phase, integer>? Phases of one rank stay in the plan's order.
---@return plan.Frontier
function frontiers.open(plan, is_settled, rank)
  local ready, position, is_open, dependents = {}, {}, {}, {}
  local awaited = {} -- How many things each open phase still waits for.
  local first_open = 0
  rank = rank or {}

  local function precedes(a, b)
    if rank[a] ~= rank[b] then
      return rank[a] > rank[b]
    end
    return position[a] < position[b]
  end

  local function count_down(phase)
    awaited[phase] = awaited[phase] - 1
    if awaited[phase] == 0 then
      local place = #ready + 1
      while place > 1 and precedes(phase, ready[place - 1]) do
        place = place - 1
      end
      table.insert(ready, place, phase)
    end
  end

  ---A phase that follows all earlier ones also waits to be the first that is open.
  local function find_first_open()
    while first_open <= #plan.order and not is_open[plan.order[first_open]] do
      first_open = first_open + 1
      local phase = plan.order[first_open]
      if is_open[phase] and phase.follows_all then
        count_down(phase)
      end
    end
  end

  for index, phase in ipairs(plan.order) do
    position[phase] = index
    is_open[phase] = not is_settled(phase)
    dependents[phase] = {}
  end
  for _, phase in ipairs(plan.order) do
    if is_open[phase] then
      -- One more than it waits for, which `count_down` takes off below.
      awaited[phase] = phase.follows_all and 2 or 1
      for _, needed in ipairs(phase.after) do
        awaited[phase] = awaited[phase] + (is_open[needed] and 1 or 0)
        table.insert(dependents[needed], phase)
      end
      count_down(phase)
    end
  end
  find_first_open()

  local frontier = { ready = ready }
  function frontier.take(phase)
    for index, other in ipairs(ready) do
      if other == phase then
        table.remove(ready, index)
        return
      end
    end
  end
  function frontier.settle(phase)
    is_open[phase] = false
    for _, dependent in ipairs(dependents[phase]) do
      count_down(dependent)
    end
    find_first_open()
  end
  return frontier
end

return frontiers
