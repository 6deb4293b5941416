-- Carries a plan to verified commits.
--
--   while there is work:
--     stuck?                    two iterations without progress fail the run
--     begin an iteration        a fresh conversation, told what is done; fails at the limit
--     for each ready phase:     roll over (or halt) when the context formula says so
--       prompt -> agent -> claim -> checks -> review, if asked for -> record -> commit
--   test -> debug if that fails -> document
--
-- The numbers are in lib/context.lua and lib/wf/build/settings.lua, the words in lib/prompts.lua.

local agent = require("agent")
local builds = require("wf.build")
local dispatch = require("wf.build.dispatch")
local errors = require("wf.errors")
local finish = require("wf.build.finish")
local forecast = require("wf.build.forecast")
local iteration = require("wf.build.iteration")
local list = require("list")
local machine = require("machine")
local people = require("wf.build.people")
local phase_review = require("wf.review.phase")
local phases = require("wf.build.phase")
local schedule = require("wf.build.schedule")
local standing = require("wf.build.standing")
local summary = require("wf.build.summary")

---@type (wf.Argument|wf.Argument[])[]
local ARGS = {
  { "plan", type = "path", siblings = true, optional = true, help = "The plan to build" },
  { "start_phase", optional = true, help = "Leave out the phases before this one" },
  agent.args,
  builds.args,
  phase_review.arg,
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
  if iteration.is_full(build) and schedule.next(build) then
    iteration.roll_over(build)
  end
  return schedule.next(build)
end

---@param build build.Build
local function implement(build)
  while schedule.has_work(build) or people.unblock(build) do
    if iteration.is_stuck(build) and not people.unblock(build) then
      iteration.give_up(build)
    end
    iteration.begin(build)
    dispatch.run(build, { next = next_phase, work = phases.implement })
    if schedule.has_work(build) then
      iteration.finish(build)
    end
  end
  iteration.finish(build)
  people.report_omissions(build)
end

---@type wf.Workflow
return {
  description = "Build a plan phase by phase: agent, checks, commit",
  args = ARGS,
  subject = builds.subject,
  ephemeral = function(args)
    return args.dry_run
  end,
  run = function(args)
    local build = builds.open(args)
    if args.dry_run then
      return forecast.show(build)
    end
    build.judges = list.concat(JUDGES, phase_review.judges(args, build.agent))
    local _ <close> = builds.begin(build)
    forecast.warn_of_limit(build)
    builds.introduce(build)

    implement(build)

    local problem = finish.test(build)
    while problem do
      finish.debug(build, problem)
      problem = finish.test(build)
    end
    finish.conclude(build)
    errors.resolve(build.plan)

    machine.go(build.machine, "document")
    summary.write(build)
    machine.go(build.machine, "complete")
    return standing.result(build)
  end,
}
