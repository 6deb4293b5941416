-- The outer loop for a GSD project.
--
--   for each plan, in dependency and wave order:
--     wait while .planning/.pause exists
--     fresh agent -> checks -> SUMMARY? -> must_haves? -> a person's approval? -> ROADMAP, STATE -> commit
--     on a failure: Retry, Skip or Abort. A crash of the agent aborts.

local agent = require("agent")
local builds = require("wf.build")
local checkpoints = require("wf.gsd.checkpoints")
local dispatch = require("wf.build.dispatch")
local failures = require("wf.ralph.failures")
local finish = require("wf.build.finish")
local iteration = require("wf.build.iteration")
local judges = require("wf.ralph.judges")
local list = require("list")
local machine = require("machine")
local pause = require("wf.ralph.pause")
local people = require("wf.build.people")
local phases = require("wf.build.phase")
local plans = require("plan")
local preview = require("wf.ralph.preview")
local schedule = require("wf.build.schedule")
local settings = require("wf.ralph.settings")
local standing = require("wf.build.standing")
local summary = require("wf.build.summary")

---@type (wf.Argument|wf.Argument[])[]
local ARGS = {
  { "dir", type = "path", siblings = true, optional = true, help = "The project, one phase's folder or one plan" },
  { "--start-from", value = "NN-MM", help = "Leave out the plans before this one" },
  {
    "--on-failure",
    choices = { "ask", "retry", "skip", "abort" },
    setting = "ralph.on_failure",
    help = "When a plan fails",
  },
  { "--max-iterations", type = "integer", value = "N", setting = "ralph.max_iterations", help = "0 is no limit" },
  { "--timeout", type = "duration", value = "TIME", setting = "ralph.timeout", help = "For one agent; 0 is no limit" },
  list.filter(list.concat(agent.args, builds.args), function(arg)
    return arg[1] ~= "--timeout" and arg ~= plans.args
  end),
}

---@type build.Judge[]
local JUDGES = { judges.summary, judges.must_haves, judges.person }

---@param args table
---@return string
local function subject(args)
  local dir = args.dir or "."
  local planning = wf.fs.relative(dir .. "/.planning")
  return (wf.fs.stat(dir) or {}).kind == "directory" and wf.fs.exists(planning) and planning or args.dir or ".planning"
end

---@param args table
---@return build.Build
local function open(args)
  args.plan, args.dialect, args.start_phase = subject(args), "gsd", args.start_from
  if not wf.fs.exists(args.plan) then
    local hint = "run it in a GSD project, or use `wf build` for a plan of another kind"
    wf.fail({ kind = "plan", message = ("there is no %s here"):format(args.plan), hint = hint })
  end
  local build = builds.open(args, {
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
    build.before_start[plan.id] = not has_started and build.before_start[plan.id] or nil
  end
  build.judges = JUDGES
  return build
end

---@param build build.Build
---@return plan.Phase?
local function next_plan(build)
  if schedule.has_work(build) then
    pause.wait(build)
  end
  return schedule.next(build)
end

---Each try is an iteration of its own, and so has a fresh agent.
---@param build build.Build
---@param plan plan.Phase
---@param space workspace.Workspace
local function execute(build, plan, space)
  local task = standing.task(build, plan.id)
  repeat
    if task.state == "failed" and not failures.decide(build, plan) then
      return
    elseif task.state ~= "claimed" and task.state ~= "landing" then
      iteration.finish(build)
      iteration.begin(build)
      dispatch.join_iteration(build, plan)
    end
    phases.implement(build, plan, space)
  until task.state ~= "failed"
end

---@type wf.Workflow
return {
  description = "Execute a GSD project's plans, each with a fresh agent",
  args = ARGS,
  subject = subject,
  ephemeral = function(args)
    return args.dry_run
  end,
  run = function(args)
    local build = open(args)
    if args.dry_run then
      return preview.show(build)
    end
    local _ <close> = builds.begin(build)
    failures.recall_skips(build)
    builds.introduce(build)

    repeat
      dispatch.run(build, { next = next_plan, work = execute })
    until not people.unblock(build)
    iteration.finish(build)
    failures.report_skips(build)

    local problem = finish.test(build)
    while problem do
      finish.debug(build, problem)
      problem = finish.test(build)
    end
    finish.conclude(build)

    machine.go(build.machine, "document")
    summary.write(build)
    machine.go(build.machine, "complete")
    return standing.result(build)
  end,
}
