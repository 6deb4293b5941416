-- `wf pr --watch`: what follows from CI's answer, and mending what it found.

local branches = require("wf.branch")
local ci = require("wf.pr.ci")
local consult = require("wf.consult")
local list = require("list")
local mending = require("wf.branch.mending")
local settings = require("wf.pr.settings")
local task = require("wf.task")

local watch = {}

local MOST_LOGS = 5

---What a resume needs. CI's answers are not among it: they are asked for again.
---@class pr.Watch
---@field branch string
---@field url string? Of the request.
---@field tasks integer How many have been begun.
---@field allowed_from integer The limit on fixes counts from this many.
---@field accounts string[] Of the fixes that have landed.
---@field fix pr.Fix? The one in hand.

---@alias pr.Fix { id: string, title: string, prompt: string, checks: string[]? }

---@param job pr.Job
local function save(job)
  wf.checkpoint.save({ watch = job.watch })
end

---@param job pr.Job
---@return agent.Agent
local function fixer_for(job)
  return consult.seat("fix", mending.choice(branches.record(job.branch), job.args)).agent
end

---Refuses an agent that was typed and cannot work. Having none at all is no reason not to watch.
---@param job pr.Job
function watch.try_fixer(job)
  local ok, failure = pcall(fixer_for, job)
  if not ok and job.args.agent then
    wf.fail(failure --[[@as wf.Error]])
  elseif not ok then
    wf.log("nothing can be mended if CI is red: " .. (failure --[[@as wf.Error]]).message, "warn")
  end
end

---@param checks pr.Check[]
---@return string
local function names(checks)
  return wf.text.head(list.show(list.pluck(checks, "name"), 4), 300)
end

---@param message string
---@param hint string
---@param reason string?
local function stop(message, hint, reason)
  wf.fail({ kind = "ci", message = message, hint = hint, reason = reason })
end

---@param job pr.Job
---@return pr.Check[] failed
function watch.wait(job)
  job.watch.url = job.request.url
  save(job)
  local verdict, status = ci.wait(job)
  local commit, result = branches.short(job.commit), job.result --[[@as pr.Result]]
  local concerned = ci.having(status.checks, verdict)
  result.ci, result.fixes = verdict, #job.watch.accounts
  wf.result(result)
  if verdict == "none" then
    local cause = status.has_conflicts and "the branch conflicts with " .. result.base
      or "if CI is slow to start, raise pr.grace; if it passes over drafts, mark the request as ready"
    stop(("no check of CI has run on %s, which is not green"):format(commit), cause .. "; `wf resume` looks again")
  elseif verdict == "stalled" then
    local message = ("CI on %s was cancelled or awaits a person: %s"):format(commit, names(concerned))
    wf.pause({ message = message, hint = ("wf resume, once it has been started at %s"):format(result.url) })
  elseif verdict == "pending" then
    local message = ("CI on %s has not finished in %s: %s"):format(
      commit,
      wf.time.span(settings.timeout),
      names(concerned)
    )
    wf.pause({ message = message, hint = "wf resume" })
  elseif verdict == "passed" then
    wf.emit("summary", { level = "output", message = ("CI has passed on %s: %s"):format(commit, result.url) })
    return {}
  end
  wf.log(("CI has failed on %s: %s"):format(commit, names(concerned)))
  return concerned
end

---A work tree that an error left would keep the person from the branch, so what stops the run is raised outside it.
---@param job pr.Job
---@param fix pr.Fix
---@return task.Result
local function run_fix(job, fix)
  local _ <close> = branches.enter(job.branch)
  -- Once detected, a check stays, whatever an agent deletes.
  fix.checks = fix.checks or mending.checks(branches.record(job.branch), {})
  save(job)
  return task.run({
    id = fix.id,
    title = fix.title,
    prompt = fix.prompt,
    checks = fix.checks,
    role = "fix",
    agent = fixer_for(job),
  })
end

---Runs the fix that is in hand, and makes its commit the one to publish.
---@param job pr.Job
function watch.finish_fix(job)
  local state, fix = job.watch, job.watch.fix --[[@as pr.Fix]]
  local result = run_fix(job, fix)
  local is_verified = result.outcome == "verified"
  if result.commit then
    mending.note(job.branch, result.commit, is_verified and fix.checks or nil)
    table.insert(state.accounts, wf.text.head((result.summary:gsub("%s+", " ")), 500))
  end
  state.fix = nil
  save(job)
  local summary = wf.text.head(result.summary, 1500)
  if not result.ok then
    stop("CI is red, and no fix was accepted: " .. summary, "`wf resume` tries again", "stuck")
  elseif not result.commit then
    stop("CI is red, and the agent found nothing to change: " .. summary, "run CI again, then `wf resume`", "stuck")
  elseif not (is_verified or job.args.allow_unverified) then
    stop("the fix is not verified, so it is not pushed", "read it, then run `wf pr --watch --allow-unverified`")
  end
  job.commit = result.commit
end

---A fix goes on top of the branch, so pushing it would publish whatever else is there.
---@param job pr.Job
local function require_unmoved(job)
  if branches.tip(job.branch) ~= job.commit then
    stop(
      ("CI is red on %s, and %s has moved on since, so nothing is mended"):format(
        branches.short(job.commit),
        job.branch
      ),
      "`wf pr --watch --recheck` checks and publishes the branch as it is now"
    )
  end
end

---@param job pr.Job
---@param failed pr.Check[]
function watch.mend(job, failed)
  local state, limit = job.watch, job.args.max_fixes or settings.max_fixes
  if state.tasks - state.allowed_from >= limit then
    state.allowed_from = state.tasks
    save(job)
    local message = ("CI is red after %d fix(es): %s"):format(#state.accounts, names(failed))
    local remedy = limit > 0 and "`wf resume` allows as many again" or "`wf pr --watch` has an agent mend it"
    stop(message, ("see %s; %s"):format(job.request.url, remedy), "max_iterations")
  end
  local evidence = list.map(failed, function(check, index)
    return index <= MOST_LOGS and ci.evidence(job, check) or nil
  end)
  require_unmoved(job)
  state.tasks = state.tasks + 1
  local id = "ci-" .. state.tasks
  state.fix = {
    id = id,
    title = mending.title(id, "Mend what CI found"),
    prompt = wf.render(settings.mend_prompt, { failed = evidence, earlier = state.accounts }),
  }
  watch.finish_fix(job)
end

return watch
