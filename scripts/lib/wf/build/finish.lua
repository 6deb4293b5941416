-- After the last phase: test, debug if that fails, and record that the plan is finished.

local branch = require("wf.build.branch")
local briefing = require("wf.build.briefing")
local checks = require("checks")
local choosing = require("wf.task.choosing")
local gates = require("wf.build.gates")
local iteration = require("wf.build.iteration")
local list = require("list")
local marks = require("wf.plan.marks")
local oversight = require("wf.build.oversight")
local phases = require("wf.build.phase")
local prompts = require("prompts")
local recheck = require("wf.build.recheck")
local reliance = require("wf.build.reliance")
local scope = require("wf.scope")
local settings = require("wf.build.settings")
local standing = require("wf.build.standing")
local tampering = require("wf.checks.tampering")
local tasks = require("wf.task.loop")
local weighing = require("wf.task.weighing")
local workspaces = require("wf.workspace")

local finish = {}

-- No plan has phases of these ids.
finish.DEBUGGING = "(debug)"
local CONCLUDING = "(end)"

---@param build build.Build
---@param space workspace.Workspace
---@return string[] problems
local function run_final_checks(build, space)
  local problems, results = {}, {}
  for _, check in ipairs(gates.final(build)) do
    local result = gates.run_observed(build, space, check)
    results[weighing.key(check)] = result
    wf.log(("Final check `%s` %s"):format(checks.name(check.command), result.failure or "passed"))
    if not result.ok and not check.advisory then
      weighing.log_failure(result)
      table.insert(problems, checks.explain(result))
    end
  end
  return list.concat(problems, recheck.run(build, space, results))
end

---Runs the project's checks and the accepted phases' own, unless debugging is under way or they have just passed.
---@param build build.Build
---@return string? problem
function finish.test(build)
  local debugging = standing.task(build, finish.DEBUGGING)
  if build.is_tested then
    return nil
  elseif debugging.state ~= "accepted" and debugging.attempts > 0 then
    return scope.get("failure") or debugging.problem or "the project's checks fail"
  end
  phases.park(build.project.checkout)
  branch.require_intact(build)
  if not (gates.final(build)[1] or recheck.all(build)[1]) then
    return gates.note_tested(build)
  end
  local space, problems = gates.workspace(build), {}
  workspaces.observe(space, nil, function()
    problems = run_final_checks(build, space)
  end)
  if problems[1] then
    return table.concat(problems, "\n\n")
  end
  gates.note_tested(build)
  reliance.report(build, space)
end

---The marks of the plan as a whole, as they should now be.
---@param build build.Build
---@return plan.Draft
local function draft_ending(build)
  oversight.refresh(build)
  local finished = not list.find(build.plan.phases, function(phase)
    return phase.status ~= "done" and phase.status ~= "skipped"
  end)
  return marks.draft(build.plan, nil, { finished = finished })
end

---@param build build.Build
---@param problem string?
---@return task.Job
function finish.debugging_job(build, problem)
  local task, draft = standing.task(build, finish.DEBUGGING), nil
  local job = { id = task.id, name = "debugging", attempts = settings.debug_rounds }
  job.agent = choosing.for_role(build.agent, "fix", build.args)
  job.brief = { role = "fix", title = "Make the project's checks pass", text = problem or "" }
  function job.heading()
    return ("Debugging, round %d of %d"):format(task.rejections + 1, settings.debug_rounds)
  end
  function job.conversation(space)
    return iteration.conversation(build, space, task)
  end
  function job.env(space, check)
    return gates.env(build, space, check and check.phase, "verify")
  end
  function job.checks(space)
    return list.concat(gates.final(build), recheck.for_debugging(build, space))
  end
  function job.call(space)
    local env = gates.env(build, space, nil, "fix")
    env.WF_ATTEMPT = task.rejections + 1
    local latest = task.claim and task.claim.status ~= "error" and task.problem or problem
    local prompt = wf.render(prompts.debug, { plan = build.plan.path, problem = latest })
    return { role = "fix", prompt = prompt, briefing = briefing.opening(build, space), env = env }
  end
  function job.bulletin(since)
    return briefing.bulletin(build, nil, since)
  end
  function job.is_wanted()
    oversight.review(build)
    return true
  end
  function job.describe()
    draft = draft_ending(build)
    return {
      subject = phases.subject("debug", job.brief.title),
      documents = draft.files,
      optional = true,
    }
  end
  function job.on_accepted(acceptance, space, base)
    if draft then
      marks.adopt(build.plan, draft)
    end
    recheck.conclude(build, space, acceptance.passed)
    local files = acceptance.files
    scope.notice(
      "the final checks passed only after debugging, which changed %s",
      files[1] and list.show(files) or "no file"
    )
    local commands = list.concat(acceptance.passed, gates.project(build))
    tampering.report("debugging", { dir = space.dir, base = base, files = files, commands = commands })
  end
  return job --[[@as task.Job]]
end

---Fails the run over a check that is still red.
---@param problem string
---@param rounds integer
function finish.give_up(problem, rounds)
  wf.fail({
    kind = "execution_error",
    message = ("after the last phase and %d rounds of debugging, %s"):format(rounds, wf.text.head(problem, 1500)),
    hint = "mend it yourself, or let the agent try again; either way, then run `wf resume`",
  })
end

---Has the agent make the project's checks pass. Fails the run when its rounds are used up.
---@param build build.Build
---@param problem string
function finish.debug(build, problem)
  local task, job = standing.task(build, finish.DEBUGGING), finish.debugging_job(build, problem)
  local can_debug = settings.debug_rounds > 0 and not build.agent.adapter.scripted
  if task.state == "accepted" then
    tasks.transition(task, "reopen", {}, job)
  elseif task.state == "failed" then
    -- A person may have mended it since, which must cost no call.
    tasks.transition(task, "renew", {}, job)
    tasks.transition(task, "reweigh", { claim = { status = "done", text = "", is_free = true } }, job)
  end
  if can_debug or task.attempts > 0 then
    scope.save({ failure = problem })
    tasks.run(task, job, gates.workspace(build))
  end
  if task.state ~= "accepted" then
    finish.give_up(task.problem or problem, task.rejections)
  end
  gates.note_tested(build)
  reliance.report(build, gates.workspace(build))
end

---Records that the plan is finished, where its last phase could not.
---@param build build.Build
function finish.conclude(build)
  branch.require_intact(build)
  local draft = draft_ending(build)
  build.is_concluded = true
  if build.state.iteration == 0 or not (next(draft.files) or scope.get("concluding")) then
    return
  end
  scope.save({ concluding = true })
  local space = gates.workspace(build)
  local refusal = workspaces.land(space, {
    name = "the last commit",
    survey = workspaces.take(space, CONCLUDING),
    files = {},
    results = {},
    check = function() end,
    describe = function()
      draft = draft_ending(build)
      local message = ("%s\n\nWf-Run: %s"):format(phases.subject("end", "Record that the plan is finished"), wf.run.id)
      return { message = message, documents = draft.files, optional = true }
    end,
    landed = function(commit)
      build.concluding_commit = commit
      marks.adopt(build.plan, draft)
      scope.save({ concluding = wf.json.null })
    end,
  })
  if refusal then
    local message = refusal.problem:gsub("the commit\n", "the last commit:\n", 1)
    wf.fail({ kind = "git", message = message, hint = "mend that, then run `wf resume`" })
  end
end

return finish
