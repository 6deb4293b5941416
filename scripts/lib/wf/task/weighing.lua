-- Weighing a claim against the evidence: the change, the checks and the judges.

local checks = require("checks")
local flakiness = require("wf.checks.flakiness")
local hooks = require("hooks")
local list = require("list")
local workspaces = require("wf.workspace")

local weighing = {}

---@class task.Check
---@field command string
---@field illustrative boolean?
---@field phase string? Whose own it is, where it runs outside that phase.
---@field advisory boolean? It counts for the work if it passes, and not against it if it fails.
---@field may_flake boolean? It has passed before, so it runs once more if it fails.

---@alias task.Results table<string, checks.Result> Of checks on one tree, by `weighing.key`.

---What is to happen to the task next.
---@class task.Decision
---@field event "pass"|"reject"|"continue"|"block"|"recall"
---@field facts table
---@field survey workspace.Survey? For `pass`: the latest, and what the checks found if they have seen those files.
---@field results task.Results?

---@param result checks.Result
---@param job task.Job?
function weighing.log_failure(result, job)
  wf.errors.record({
    type = result.kind == "timeout" and "timeout_error" or "execution_error",
    message = ("%sthe check `%s` %s"):format(
      job and job.name .. ": " or "",
      checks.name(result.command),
      result.failure
    ),
    source = "check",
    context = {
      phase = job and job.id,
      command = result.command,
      kind = result.kind,
      output = wf.text.tail(result.output, 2000),
    },
  })
end

---Two checks with one key give one result on one tree.
---@param check task.Check
---@return string
function weighing.key(check)
  return check.phase and check.command:find("WF_", 1, true) and check.phase .. "\0" .. check.command or check.command
end

---Runs the job's checks that `results` lacks, as far as the first that fails and counts.
---@param job task.Job
---@param space workspace.Workspace
---@param results task.Results
---@return string[] passed
---@return checks.Result? failure
function weighing.run_checks(job, space, results)
  local passed, is_counted = wf.json.array(), {}
  for _, check in ipairs(job.checks(space)) do
    local key = weighing.key(check)
    if not results[key] then
      local options = {
        env = job.env(space, check),
        task = job.is_listed and job.id or check.phase,
        illustrative = check.illustrative,
      }
      local run = check.may_flake and flakiness.check or workspaces.check
      results[key] = run(space, check.command, options)
    end
    local result = results[key]
    if result.ok and not is_counted[key] then
      is_counted[key] = true
      table.insert(passed, check.command)
    elseif not result.ok and not check.advisory then
      return passed, result
    end
  end
  return passed
end

---Tells displays again of results that hold once more, after the checks have run on another tree.
---@param job task.Job
---@param results task.Results
function weighing.restate(job, results)
  for _, key in ipairs(list.keys(results)) do
    local result = results[key]
    wf.emit("check", {
      level = "detail",
      message = ("  check `%s` %s on these files before"):format(
        checks.name(result.command),
        result.failure or "passed"
      ),
      task = job.is_listed and job.id or nil,
      command = result.command,
      dir = result.folder,
      ok = result.ok,
      failure = result.failure,
      output = result.output,
    })
  end
end

---@param job task.Job
---@param problem string
---@return task.Decision
local function reject(job, problem)
  wf.errors.record({
    type = "validation_error",
    message = ("%s: %s"):format(job.name, problem:match("[^\n]*")),
    source = "claim",
    context = { phase = job.id },
  })
  return { event = "reject", facts = { problem = problem } }
end

---What follows from the claim and the change alone, if anything does.
---@param task task.Task
---@param job task.Job
---@param change workspace.Change
---@return task.Decision?
local function weigh_claim(task, job, change)
  local claim = task.claim --[[@as task.Claim]]
  if claim.status == "error" then
    return { event = "reject", facts = { problem = "the agent failed: " .. claim.text } }
  elseif claim.status == "none" and claim.word then
    return reject(job, ("the agent's phase-status tag said `%s`, which is no status"):format(claim.word))
  elseif claim.status == "none" then
    return reject(job, "the agent gave no phase-status tag, though it was asked twice")
  elseif claim.status == "blocked" then
    local question = claim.text ~= "" and claim.text or "The agent gave no reason. How should it go on?"
    return { event = "block", facts = { question = question } }
  elseif claim.status == "partial" and (not change.files[1] or change.fingerprint == task.progress) then
    return reject(job, "the agent claimed partial progress, but no file changed")
  elseif claim.status == "partial" then
    return { event = "continue", facts = { fingerprint = change.fingerprint } }
  elseif change.flaw then
    return reject(job, change.flaw)
  elseif change.any or not job.needs_claim then
    return nil
  elseif claim.status == "done" and not job.agent.adapter.scripted then
    local apart = job.name:find("^phase ") and "the plan and any files" or "any files"
    return reject(
      job,
      ("the agent claimed to be done, but nothing changed apart from %s that git ignores"):format(apart)
    )
  elseif claim.status == "no-change" and claim.text == "" then
    return reject(job, "the agent claimed that no change was needed, but gave no reason")
  end
end

---@param judges (fun(change: task.Change): string?)[]
---@param change task.Change
---@return string? objection
function weighing.first_objection(judges, change)
  for _, judge in ipairs(judges) do
    local objection = judge(change)
    if objection and type(objection) ~= "string" then
      local hint = "return text that tells the agent what to mend, or nothing"
      wf.fail({ kind = "script", message = "a judge returned a " .. type(objection), hint = hint })
    elseif objection and objection ~= "" then
      return objection
    end
  end
end

---Shows the change to the judges: the user's hook first, since the job's own may ask a reviewer or a person.
---@param job task.Job
---@param space workspace.Workspace
---@param change workspace.Change
---@return string? problem
local function judge(job, space, change)
  local shown = { id = job.id, dir = change.dir, base = change.base, files = change.files, diff = change.diff }
  shown.added, shown.removed = change.count_lines()
  local problem = weighing.first_objection({ hooks.judge }, shown) or job.judge and job.judge(shown, space)
  if not problem and job.hold then
    job.hold(shown)
  end
  return problem
end

---@param task task.Task It is claimed.
---@param job task.Job
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return task.Decision
function weighing.weigh(task, job, space, survey)
  workspaces.stop_if_touched(space, job.name)
  local change = workspaces.change(space, survey)
  local decision = weigh_claim(task, job, change)
  if decision then
    return decision
  end

  local passed, results, altered = wf.json.array(), {}, {}
  local failure, problem
  if job.checks(space)[1] then
    survey, altered = workspaces.observe(space, survey, function()
      passed, failure = weighing.run_checks(job, space, results)
    end)
  end
  local is_unchanged = task.claim.status == "no-change" and not change.any
  if failure then
    weighing.log_failure(failure, job)
    return { event = "reject", facts = { problem = checks.explain(failure) } }
  elseif altered[1] and change.files[1] and not workspaces.change(space, survey).any then
    return reject(job, "the checks undid the whole change")
  elseif is_unchanged and not passed[1] and not task.approved then
    local question = "The agent says that nothing needs changing, and no check has confirmed it: " .. task.claim.text
    return { event = "block", facts = { question = question, approvable = true } }
  end

  if hooks.judge or job.judge or job.hold then
    local after, _, changed = workspaces.observe(space, survey, function()
      problem = judge(job, space, change)
    end)
    survey, altered = after, list.concat(altered, changed)
  end
  if problem then
    return reject(job, problem)
  end
  local outcome = is_unchanged and "unchanged" or passed[1] and "verified" or "unverified"
  return {
    event = "pass",
    facts = { outcome = outcome, files = change.files, passed = passed },
    survey = survey,
    results = not altered[1] and results or nil,
  }
end

return weighing
