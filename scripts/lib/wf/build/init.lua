-- What a workflow that builds a plan is made of. The rest of this folder is internal.

local beside = require("wf.build.beside")
local dispatch = require("wf.build.dispatch")
local endings = require("wf.build.endings")
local errors = require("wf.errors")
local finish = require("wf.build.finish")
local forecast = require("wf.build.forecast")
local iteration = require("wf.build.iteration")
local people = require("wf.build.people")
local phase_review = require("wf.review.phase")
local phases = require("wf.build.phase")
local redo = require("wf.build.redo")
local schedule = require("wf.build.schedule")
local sessions = require("wf.build.session")
local standing = require("wf.build.standing")
local states = require("wf.build.states")
local summary = require("wf.build.summary")

local builds = {}

---The options of every workflow that builds a plan, such as `--check`, `--jobs` and `--dry-run`.
---@type (wf.Argument|wf.Argument[])[]
builds.args = sessions.args

---`--review`.
---@type wf.Argument
builds.review_arg = phase_review.arg

---`--review-branch` and `--pr`.
---@type wf.Argument[]
builds.ending_args = endings.args

---The plan that the arguments name, and with `--worktree` its branch, as a workflow's `subject`.
---@param args table
---@return string
function builds.subject(args)
  return beside.subject(sessions.subject(args), args)
end

---The branch that `--worktree` builds a plan on.
---@param plan string
---@return string
function builds.branch(plan)
  return beside.branch(plan, {})
end

---What to give `wf.call` so that a phase and its dependants are built again, with the options of the last build.
---@param phase string
---@param options { why: string?, plan: string? } `plan` is the one that was built last by default.
---@return { workflow: string, words: string[] }
function builds.redo_command(phase, options)
  wf.check_options("builds.redo_command", options, { why = "string", plan = "string" })
  return redo.command(phase, options)
end

---Whether the build leaves the checkout alone, as a workflow's `beside`.
---@return boolean
function builds.is_beside()
  return beside.is_wanted()
end

---With `--worktree`, moves into the plan's work tree until the result is closed. Call it before `builds.open`.
---@param args table
---@return table?
function builds.enter(args)
  return beside.enter(sessions.subject(args), args)
end

---Reads the plan in `args.plan`, and makes every check that can refuse a build. It changes nothing.
---@param args table
---@return build.Build
function builds.open(args)
  return sessions.open(args)
end

---Prints what the build would do, and returns the result of `--dry-run`.
---@param build build.Build
---@return table
function builds.forecast(build)
  return forecast.show(build)
end

---The judges that `--review` asks for.
---@param build build.Build
---@return build.Judge[]
function builds.reviewers(build)
  return phase_review.judges(build.args, build.agent)
end

---Adds the state `branch_review` after a green `test`, if it is asked for. Call it in the workflow's `validate`.
function builds.add_review_state()
  endings.add_review_state()
end

---Refuses now a `--review-branch` or a `--pr` that could only fail once the plan has been built.
---@param build build.Build
function builds.check_endings(build)
  endings.check(build)
end

---With `--pr`, publishes what the build has verified, and adds `pr` to its result.
---@param build build.Build
---@param result table What `builds.run` returned.
---@return table result
function builds.publish(build, result)
  return endings.publish(build, result)
end

---Refuses states and transitions that cannot work. Call it in the workflow's `validate`.
---@param given table<string, build.StateFunction>
function builds.check_states(given)
  states.check(given)
end

---Takes the checkout and goes through the states, from `initialize` to `complete`. Returns the run's result.
---However it stops, it leaves a checkpoint and a summary.
---@param build build.Build
---@param given table<string, build.StateFunction> `machine.states` adds to them.
---@return table
function builds.run(build, given)
  states.check(given)
  local _ <close> = sessions.begin(build)
  states.drive(build, given)
  if not (build.is_concluded and build.is_tested) then
    builds.conclude(build)
  end
  return standing.result(build)
end

---Says what is to be done, and runs the project's checks for the first time.
---@param build build.Build
function builds.introduce(build)
  if not build.options.tries_once then
    forecast.warn_of_limit(build)
  end
  sessions.introduce(build)
end

---Whether some phase could be worked on, in this iteration or the next.
---@param build build.Build
---@return boolean
function builds.has_work(build)
  return schedule.has_work(build)
end

---A phase that this iteration may take now.
---@param build build.Build
---@return plan.Phase?
function builds.next_phase(build)
  return schedule.next(build)
end

---Hands the phases that `crew.next` gives to `crew.work`, with `--jobs` several at once, until none is left.
---@param build build.Build
---@param crew build.Crew
function builds.dispatch(build, crew)
  wf.check_options("builds.dispatch", crew, { next = "function", work = "function" })
  dispatch.run(build, crew)
end

---Works on a phase until it is accepted, blocked, or out of attempts for this iteration.
---@param build build.Build
---@param phase plan.Phase
---@param space any What `builds.dispatch` gave.
function builds.implement(build, phase, space)
  phases.implement(build, phase, space)
end

---Whether the phase has used up its attempts.
---@param build build.Build
---@param phase plan.Phase
---@return boolean
function builds.has_failed(build, phase)
  return standing.task(build, phase.id).state == "failed"
end

---Puts the first blocked phase to a person, and says whether there was one.
---@param build build.Build
---@return boolean
function builds.unblock(build)
  return people.unblock(build)
end

---Starts an iteration, unless one is under way. It fails the run at the limit.
---@param build build.Build
function builds.begin_iteration(build)
  iteration.begin(build)
end

---Ends the iteration with a summary and a checkpoint.
---@param build build.Build
function builds.end_iteration(build)
  iteration.finish(build)
end

---Whether the context formula leaves this iteration no room for another phase.
---@param build build.Build
---@return boolean
function builds.is_full(build)
  return iteration.is_full(build)
end

---Ends a full iteration and starts the next, or halts if that was asked for.
---@param build build.Build
function builds.roll_over(build)
  iteration.roll_over(build)
end

---What the stuck rule says.
---@param build build.Build
---@return boolean
function builds.is_stuck(build)
  return iteration.is_stuck(build)
end

---Fails the run as stuck.
---@param build build.Build
function builds.give_up(build)
  iteration.give_up(build)
end

---Pauses if a phase was left out, which must never look like success.
---@param build build.Build
function builds.report_omissions(build)
  people.report_omissions(build)
end

---Runs the project's checks and every accepted phase's own. If one is red it sets `build.problem` and returns false,
---or fails the run if `debug` may not follow `test`.
---@param build build.Build
---@return boolean
function builds.test(build)
  build.problem = finish.test(build)
  if build.problem and not states.allows_debugging() then
    finish.give_up(build.problem, 0)
  end
  return build.problem == nil
end

---Has the agent mend `build.problem`. It fails the run when its rounds are used up.
---@param build build.Build
function builds.debug(build)
  if build.problem then
    finish.debug(build, build.problem)
  end
end

---Tests whatever has changed since the last test, records that the plan is finished, and writes the summary.
---@param build build.Build
function builds.conclude(build)
  while not builds.test(build) do
    builds.debug(build)
  end
  finish.conclude(build)
  errors.resolve(build.plan)
  summary.write(build)
end

return builds
