-- The outer loop for a GSD project.
--
--   for each plan, in dependency and wave order:
--     wait while .planning/.pause exists
--     fresh agent -> checks -> SUMMARY? -> must_haves? -> a person's approval? -> ROADMAP, STATE -> commit
--     on a failure: Retry, Skip or Abort. A crash of the agent aborts.

local agent = require("agent")
local builds = require("wf.build")
local gsd = require("wf.gsd")
local list = require("list")
local plans = require("plan")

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
local JUDGES = { gsd.judges.summary, gsd.judges.must_haves, gsd.judges.person }

---@param build build.Build
---@return plan.Phase?
local function next_plan(build)
  if builds.has_work(build) then
    gsd.wait(build)
  end
  return builds.next_phase(build)
end

---@param build build.Build
---@param plan plan.Phase
---@param space any
local function execute(build, plan, space)
  repeat
    if builds.has_failed(build, plan) and not gsd.should_retry(build, plan) then
      return
    end
    gsd.start_afresh(build, plan)
    builds.implement(build, plan, space)
  until not builds.has_failed(build, plan)
end

---Each returns the next state, or nothing for the first that `machine.transitions` allows.
---For one of your own, add it here and set `require("machine").transitions` to lead to it.
---@type table<string, build.StateFunction>
local STATES = {
  initialize = function(build)
    gsd.recall_skips(build)
    builds.introduce(build)
  end,
  implement = function(build)
    repeat
      builds.dispatch(build, { next = next_plan, work = execute })
    until not builds.unblock(build)
    builds.end_iteration(build)
    gsd.report_skips(build)
  end,
  test = function(build)
    return not builds.test(build) and "debug" or nil
  end,
  debug = builds.debug,
  document = builds.conclude,
}

---@type wf.Workflow
return {
  description = "Execute a GSD project's plans, each with a fresh agent",
  args = ARGS,
  subject = gsd.subject,
  beside = builds.is_beside,
  ephemeral = function(args)
    return args.dry_run
  end,
  validate = function()
    builds.check_states(STATES)
  end,
  run = function(args)
    local _ <close> = gsd.enter(args)
    local build = gsd.open(args)
    if args.dry_run then
      return gsd.forecast(build)
    end
    build.judges = JUDGES
    return builds.run(build, STATES)
  end,
}
