-- Carries a plan to verified commits.
--
--   while there is work:
--     stuck?                    two iterations without progress fail the run
--     begin an iteration        a fresh conversation, told what is done; fails at the limit
--     for each ready phase:     roll over (or halt) when the context formula says so
--       prompt -> agent -> claim -> checks -> review, if asked for -> record -> commit
--   test -> debug if that fails -> review of the branch, if asked for -> document -> pull request, if asked for
--
-- Settings add rules, states and prompts without a copy of this file: see docs/change-the-build.md.

local agent = require("agent")
local builds = require("wf.build")
local list = require("list")

---@type (wf.Argument|wf.Argument[])[]
local ARGS = {
  { "plan", type = "path", siblings = true, optional = true, help = "The plan to build" },
  { "start_phase", optional = true, help = "Leave out the phases before this one" },
  agent.args,
  builds.args,
  builds.review_arg,
  builds.ending_args,
  { "--max-iterations", type = "integer", value = "N", setting = "build.max_iterations", help = "0 is no limit" },
  { "--context-threshold", type = "number", value = "SHARE", setting = "context.threshold", help = "0.9 or 90" },
  { "--on-threshold", choices = { "continue", "halt" }, setting = "build.on_threshold", help = "When context is full" },
  { "--fresh", type = "flag", setting = "build.fresh", help = "Give every phase its own conversation" },
  { "--resume", type = "path", value = "CHECKPOINT", once = true, help = "Carry on from a checkpoint file" },
}

---Conditions of your own on a phase whose checks have passed. Return what is wrong, and it goes back to the agent:
---  function(build, change) return #change.files > 40 and "the change is too large" or nil end
---@type build.Judge[]
local JUDGES = {}

---@param build build.Build
---@return plan.Phase?
local function next_phase(build)
  if builds.is_full(build) and builds.next_phase(build) then
    builds.roll_over(build)
  end
  return builds.next_phase(build)
end

---@param build build.Build
local function implement(build)
  while builds.has_work(build) or builds.unblock(build) do
    if builds.is_stuck(build) and not builds.unblock(build) then
      builds.give_up(build)
    end
    builds.begin_iteration(build)
    builds.dispatch(build, { next = next_phase, work = builds.implement })
    if builds.has_work(build) then
      builds.end_iteration(build)
    end
  end
  builds.end_iteration(build)
  builds.report_omissions(build)
end

---Each returns the next state, or nothing for the first that `machine.transitions` allows.
---For one of your own, add it here and set `require("machine").transitions` to lead to it.
---@type table<string, build.StateFunction>
local STATES = {
  initialize = builds.introduce,
  implement = implement,
  test = function(build)
    return not builds.test(build) and "debug" or nil
  end,
  debug = builds.debug,
  document = builds.conclude,
}

---@type wf.Workflow
return {
  description = "Build a plan phase by phase: agent, checks, commit",
  args = ARGS,
  subject = builds.subject,
  beside = builds.is_beside,
  ephemeral = function(args)
    return args.dry_run
  end,
  validate = function()
    builds.add_review_state()
    builds.check_states(STATES)
  end,
  run = function(args)
    local _ <close> = builds.enter(args)
    local build = builds.open(args)
    if args.dry_run then
      return builds.forecast(build)
    end
    build.judges = list.concat(JUDGES, builds.reviewers(build))
    builds.check_endings(build)
    return builds.publish(build, builds.run(build, STATES))
  end,
}
