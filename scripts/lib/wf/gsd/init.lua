-- What `wf ralph` adds to a build, for the plans of a GSD project.

local beside = require("wf.build.beside")
local checkpoints = require("wf.gsd.checkpoints")
local dispatch = require("wf.build.dispatch")
local failures = require("wf.ralph.failures")
local iteration = require("wf.build.iteration")
local judges = require("wf.ralph.judges")
local pause = require("wf.ralph.pause")
local preview = require("wf.ralph.preview")
local sessions = require("wf.build.session")
local settings = require("wf.ralph.settings")
local standing = require("wf.build.standing")

local gsd = {}

---The judges of a plan: its SUMMARY is written, its `must_haves` hold, and a person approves where it asks for one.
---@type { summary: build.Judge, must_haves: build.Judge, person: build.Judge }
gsd.judges = judges

---@param args table
---@return string
local function planning_folder(args)
  local dir = args.dir or "."
  local planning = wf.fs.relative(dir .. "/.planning")
  if (wf.fs.stat(dir) or {}).kind == "directory" and wf.fs.exists(planning) then
    return planning
  end
  return args.dir or ".planning"
end

---The `.planning` folder, or the part of it, that `args.dir` names.
---@param args table
---@return string
function gsd.subject(args)
  return beside.subject(planning_folder(args), args)
end

---@param args table
local function name_plan(args)
  args.plan = planning_folder(args)
  args.dialect = "gsd"
  args.start_phase = args.start_from
  if not wf.fs.exists(args.plan) then
    local hint = "run it in a GSD project, or use `wf build` for a plan of another kind"
    wf.fail({ kind = "plan", message = ("there is no %s here"):format(args.plan), hint = hint })
  end
end

---With `--worktree`, moves into a work tree until the result is closed. Call it before `gsd.open`.
---@param args table
---@return table?
function gsd.enter(args)
  if not wf.run.resumed then
    name_plan(args)
  end
  return beside.enter(planning_folder(args), args)
end

---Opens a build of it, from `args.start_from`, in which a plan fails at its first rejection.
---@param args table
---@return build.Build
function gsd.open(args)
  name_plan(args)
  local build = sessions.open(args, {
    max_iterations = settings.max_iterations,
    timeout = settings.timeout,
    tries_once = true,
    question = function(plan)
      ---@cast plan gsd.Phase
      return checkpoints.before(plan.document, true)
    end,
  })
  -- A plan with a lower number that runs after the first one is not left out.
  local has_started = false
  for _, plan in ipairs(build.plan.order) do
    has_started = has_started or plan.id == args.start_from
    if has_started then
      build.before_start[plan.id] = nil
    end
  end
  return build
end

---Prints the order of the plans, and returns the result of `--dry-run`.
---@param build build.Build
---@return table
function gsd.forecast(build)
  return preview.show(build)
end

---Waits while `.planning/.pause` exists.
---@param build build.Build
function gsd.wait(build)
  pause.wait(build)
end

---Makes the plan's next try an iteration of its own, unless its work only awaits weighing.
---@param build build.Build
---@param plan plan.Phase
function gsd.start_afresh(build, plan)
  local state = standing.task(build, plan.id).state
  if state ~= "claimed" and state ~= "landing" then
    iteration.finish(build)
    iteration.begin(build)
    dispatch.join_iteration(build, plan)
  end
end

---Retry, Skip or Abort, for a plan that has failed. True if it is to be tried again.
---@param build build.Build
---@param plan plan.Phase
---@return boolean
function gsd.should_retry(build, plan)
  return failures.decide(build, plan)
end

---Leaves out again the plans that were skipped before the run last stopped.
---@param build build.Build
function gsd.recall_skips(build)
  failures.recall_skips(build)
end

---Pauses if a plan was skipped or left out.
---@param build build.Build
function gsd.report_skips(build)
  failures.report_skips(build)
end

return gsd
