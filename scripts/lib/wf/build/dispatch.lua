-- Handing phases out: one after another in the checkout, or with `--jobs` to several lanes at once.

local finally = require("wf.finally")
local oversight = require("wf.build.oversight")
local phases = require("wf.build.phase")
local workspaces = require("wf.workspace")

local dispatch = {}

---@class build.Crew
---@field next fun(build: build.Build): plan.Phase? The phase to start now, if any.
---@field work fun(build: build.Build, phase: plan.Phase, space: workspace.Workspace)

---@param build build.Build
---@param crew build.Crew
---@return plan.Phase?
local function take_up(build, crew)
  if wf.pause_requested() then
    wf.pause({ reason = "user_abort", message = "someone asked it to wait" })
  end
  oversight.review(build)
  local phase = crew.next(build)
  if phase then
    build.running[phase.id] = build.state.iteration
  end
  return phase
end

---Counts a phase that is running towards the iteration that is under way now.
---@param build build.Build
---@param phase plan.Phase
function dispatch.join_iteration(build, phase)
  build.running[phase.id] = build.state.iteration
end

---@param build build.Build
---@param crew build.Crew
local function run_in_parallel(build, crew)
  local news, stopping, choosing = wf.signal(), false, false
  local busy = {} ---@type table<integer, boolean?>

  ---The lane that the phase was interrupted in, or else the first that is free, so that few work trees are made.
  ---@param phase plan.Phase
  ---@return integer
  local function lane_for(phase)
    local number = workspaces.work(phase.id).lane or 1
    while busy[number] do
      number = number % math.max(build.jobs, build.project.state.lanes or 0) + 1
    end
    busy[number] = true
    return number
  end

  local function serve()
    -- However one lane ends, the others finish the phase in hand and take no more.
    local _ <close> = finally(function()
      stopping = true
      news.notify()
    end)
    while not stopping do
      local phase
      if not choosing then
        choosing = true -- Reading the plan again may wait, and two lanes must not take one phase.
        phase = take_up(build, crew)
        choosing = false
      end
      if phase then
        news.notify()
        local number = lane_for(phase)
        local lane = workspaces.lane(build.project, number)
        crew.work(build, phase, lane)
        phases.park(lane)
        build.running[phase.id], busy[number] = nil, nil
        news.notify()
      elseif choosing or next(build.running) then
        news.wait()
      else
        return
      end
    end
  end

  local workers = {}
  for number = 1, math.min(build.jobs, #build.plan.phases) do
    workers[number] = serve
  end
  wf.parallel(workers, { drain = true })
end

---Hands phases to `crew.work`, each as soon as there is a lane for it, until none is ready and none is running.
---@param build build.Build
---@param crew build.Crew
function dispatch.run(build, crew)
  if build.project.beside then
    return run_in_parallel(build, crew)
  end
  local phase = take_up(build, crew)
  while phase do
    crew.work(build, phase, build.project.checkout)
    build.running[phase.id] = nil
    phase = take_up(build, crew)
  end
end

return dispatch
