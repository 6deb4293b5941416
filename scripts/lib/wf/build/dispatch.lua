-- Handing phases out: one after another in the checkout, or with `--jobs` to several lanes at once.

local oversight = require("wf.build.oversight")
local phases = require("wf.build.phase")
local pool = require("wf.task.pool")

local dispatch = {}

---@class build.Crew
---@field next fun(build: build.Build): plan.Phase? The phase to start now, if any.
---@field work fun(build: build.Build, phase: plan.Phase, space: any) Builds that phase; usually `builds.implement`.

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

---Hands phases to `crew.work`, each as soon as there is a lane for it, until none is ready and none is running.
---@param build build.Build
---@param crew build.Crew
function dispatch.run(build, crew)
  local function next_phase()
    return take_up(build, crew)
  end
  local function work(phase, space)
    crew.work(build, phase, space)
    if space.lane then
      phases.park(space)
    end
    build.running[phase.id] = nil
  end
  if build.project.beside then
    return pool.run(build.project, math.min(build.jobs, #build.plan.phases), { next = next_phase, work = work })
  end
  for phase in next_phase do
    work(phase, build.project.checkout)
  end
end

return dispatch
