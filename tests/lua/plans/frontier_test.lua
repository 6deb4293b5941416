local frontiers = require("wf.plan.frontier")
local graph = require("plan.graph")
local list = require("list")
local test = require("test")

local function random_plan()
  local phases = {}
  for index = 1, math.random(12) do
    local earlier = list.filter(list.pluck(phases, "id"), function()
      return math.random(4) == 1
    end)
    phases[index] = { id = tostring(index), depends_on = math.random(3) > 1 and earlier or nil }
  end
  local plan = { phases = phases, order = phases }
  graph.link(plan)
  return plan
end

test("a frontier frees the same phases as a search of the whole plan", function(t)
  math.randomseed(1)
  for _ = 1, 200 do
    local plan, settled = random_plan(), {}
    for _, phase in ipairs(plan.phases) do
      settled[phase] = math.random(4) == 1
    end
    local function is_settled(phase)
      return settled[phase]
    end
    local frontier = frontiers.open(plan, is_settled)
    repeat
      local expected = graph.ready(plan, is_settled, function()
        return true
      end)
      t.equal(list.pluck(frontier.ready, "id"), list.pluck(expected, "id"))
      local phase = expected[1] and expected[math.random(#expected)]
      if phase then
        settled[phase] = true
        frontier.take(phase)
        frontier.settle(phase)
      end
    until not phase
  end
end)
