-- Weighing a plan against the code: its checks, an agent's reading, and the fixes that those call for.

local checks = require("checks")
local config = require("wf.migration.config")
local consult = require("wf.consult")
local conversations = require("wf.conversation")
local finally = require("wf.finally")
local handover = require("wf.workspace.handover")
local list = require("list")
local plans = require("plan")
local prompts = require("wf.consult.prompts")
local rounds = require("wf.planning.rounds")
local scope = require("wf.scope")
local settings = require("wf.consult.settings")
local surveys = require("wf.workspace.survey")
local tasks = require("wf.task.loop")
local topics = require("wf.planning.topic")
local verdicts = require("wf.review.verdict")
local workspaces = require("wf.workspace")

local verification = {}

---@class verify.Job
---@field path string The plan's path.
---@field text string The plan as it was at the start, as are the checks: a fixer cannot change what it is judged by.
---@field checks { command: string, phase: string? }[]
---@field verifier consult.Seat
---@field fixer consult.Seat
---@field limit integer

---@class verify.Finding
---@field verdict "approve"|"reject" Whether the plan has been carried out.
---@field findings string What is missing or wrong.
---@field report string The path of the round's report.

---@param plan plan.Plan
---@param given string[]
---@return { command: string, phase: string? }[]
local function checks_of(plan, given)
  local all, seen = wf.json.array(), {}
  local function add(commands, phase)
    for _, command in ipairs(commands) do
      -- One command is a different check in each phase if it reads the phase's id.
      all[#all + 1] = (not seen[command] or command:find("WF_PHASE")) and { command = command, phase = phase } or nil
      seen[command] = true
    end
  end
  local named = list.concat(given[1] and given or checks.configured, plan.checks)
  add(named[1] and named or { checks.settings.detect and checks.detect(wf.run.project) or nil })
  for _, phase in ipairs(plan.phases) do
    add(phase.status ~= "skipped" and phase.checks or {}, phase.id)
  end
  return all
end

---Reads the plan in `args.plan` and its checks, and chooses the agents.
---@param args table
---@return verify.Job
function verification.open(args)
  local file = config.read(args.config)
  local own = file.verification
  local job = wf.checkpoint.get("plan")
  local verifier, fixer = config.lead(file, "verify", own.verifying, args), config.lead(file, "fix", own.fixing, args)
  local limit = settings.rounds(args.max_iterations, own.max_iterations or settings.verify.max_iterations)
  if not job then
    local plan = plans.read(args.plan, { dialect = args.dialect })
    local texts = list.map(list.keys(plan.texts), function(path)
      return plan.texts[path]
    end)
    job = { path = plan.path, text = table.concat(texts, "\n\n"), checks = checks_of(plan, args.check) }
    wf.checkpoint.save({ plan = job })
  end
  job.verifier, job.fixer, job.limit = verifier, fixer, limit
  return job
end

---@param job verify.Job
---@param phase string?
---@return table<string, string>
local function environment(job, phase)
  return { WF_RUN = wf.run.id, WF_PLAN = wf.fs.absolute(job.path), WF_ROLE = "verify", WF_PHASE = phase }
end

---@param job verify.Job
---@return { lines: string[], failures: string[] }
local function run_checks(job)
  local ran = { lines = wf.json.array(), failures = wf.json.array() }
  for index, check in ipairs(job.checks) do
    local result = checks.run(check.command, { env = environment(job, check.phase) })
    ran.lines[index] = ("`%s` %s"):format(checks.name(check.command), result.failure or "passed")
    ran.failures[#ran.failures + 1] = not result.ok and checks.explain(result) or nil
    wf.log("  the check " .. ran.lines[index])
  end
  return ran
end

---One round. It approves only if every check passes and the verifier says so; an unreadable verdict is a rejection.
---@param job verify.Job
---@param round integer
---@return verify.Finding
function verification.verify(job, round)
  local key = "verify/" .. round
  return wf.step(key, function()
    wf.log(("Verifying %s with %s, round %d"):format(job.path, job.verifier.agent.name, round))
    local ran = wf.step(key .. "/checks", function()
      return run_checks(job)
    end)
    local asked = key .. "/agent/" .. (wf.checkpoint.get(key) or 1)
    local answer = consult.try(asked, job.verifier, {
      role = "verify",
      prompt = wf.render(prompts.verify, { path = job.path, plan = job.text, checks = ran.lines }),
      read = function(text)
        return verdicts.read(text), "it gives no verdict in the form that was asked for"
      end,
      tries = 2,
      call = { env = environment(job) },
    })
    if answer.failure and not answer.refused[2] then
      wf.checkpoint.save({ [key] = (wf.checkpoint.get(key) or 1) + 1 })
      consult.give_up(asked, "verify", answer)
    elseif answer.failure then
      wf.log(
        "an unreadable verdict counts as a rejection; diagnostics are in " .. consult.diagnose(asked, answer),
        "warn"
      )
    end
    local said = answer.value or { verdict = "reject", feedback = answer.refused[2].text }
    if answer.changed[1] then
      -- What the checks saw is no longer what is in the files.
      ran = run_checks(job)
    end
    local verdict = ran.failures[1] and "reject" or said.verdict
    local overruled = verdict ~= said.verdict and ", but a check fails" or ""
    wf.log(("  %s %ss%s"):format(job.verifier.agent.name, said.verdict, overruled))
    local findings =
      table.concat(list.concat(ran.failures, { "## The verifier's reading\n\n" .. said.feedback }), "\n\n")
    local report = ("# Verification of %s\n\nVerdict: %s\n\n%s%s"):format(
      job.path,
      verdict == "approve" and "APPROVED" or "NEEDS REVISION",
      ran.lines[1] and ("- %s\n\n"):format(table.concat(ran.lines, "\n- ")) or "No check covers this plan.\n\n",
      findings
    )
    local dir = topics.around(job.path).dir .. "/reports"
    local path = topics.save(key, function()
      return ("%s/verification_%d.md"):format(dir, topics.next_number(dir, "verification_"))
    end, report, "Verification " .. round)
    return { verdict = verdict, findings = findings, report = path }
  end)
end

---A fix as a task. The next round judges it, so it has no checks, and only a call that fails is made again.
---@param job verify.Job
---@param task task.Task
---@param finding verify.Finding
---@return task.Job
local function fix_job(job, task, finding)
  local seat, policy = job.fixer, job.fixer.policy or settings.failures
  local fix = { id = task.id, name = "the fix", agent = seat.agent, attempts = policy.max_retries + 1 }
  fix.brief = { role = "fix", title = "Fix what the verifier found", text = finding.findings }
  function fix.heading()
    return "Fixing with " .. seat.agent.name
  end
  function fix.conversation()
    if task.rejections > 0 then
      wf.sleep(math.min(policy.backoff * 2 ^ (task.rejections - 1), 300))
    end
    local conversation = conversations.load("fixer")
    if seat.stateless then
      conversations.restart(conversation, task.id)
    end
    return conversation
  end
  function fix.call(_, feedback)
    local prompt = wf.render(prompts.fix, { path = job.path, findings = finding.findings })
    return {
      role = "fix",
      prompt = feedback and prompt .. "\n" .. feedback or prompt,
      args = seat.args,
      max_turns = seat.max_turns,
      env = { WF_PLAN = wf.fs.absolute(job.path), WF_ATTEMPT = task.rejections + 1 },
    }
  end
  function fix.describe()
    return { subject = fix.name }
  end
  function fix.checks()
    return {}
  end
  return fix --[[@as task.Job]]
end

---@param job verify.Job
---@param project workspace.Project
---@param id string
---@param finding verify.Finding
local function run_fix(job, project, id, finding)
  local task = tasks.load(id)
  local fix = fix_job(job, task, finding)
  local _ <close> = workspaces.occupy()
  workspaces.begin(project, { allow_dirty = true })
  local _ <close> = finally(function()
    workspaces.close(project, false)
  end)
  if task.state == "failed" then
    tasks.transition(task, "renew", {}, fix)
  end
  tasks.run(task, fix, project.checkout)
  if task.state == "failed" then
    wf.fail({
      kind = "agent_error",
      message = "the fix agent gave no usable answer: " .. task.problem,
      hint = "`wf resume` asks again, and takes another --agent",
      context = { role = "fix" },
    })
  end
end

---Whether this round's finding is to be fixed. At the limit of rounds it fails the run. A person may then mend
---things, so on the resume the answer is no, and the next round begins by looking again.
---@param job verify.Job
---@param round integer
---@param finding verify.Finding
---@return boolean
function verification.should_fix(job, round, finding)
  return wf.step({ "decide", round }, function()
    local at_limit = round % job.limit == 0
    if at_limit then
      rounds.stop_at_limit(
        "limit/" .. round,
        ("%s is not verified after %d round(s)"):format(job.path, round),
        ("read %s; `wf resume` allows as many rounds again"):format(finding.report)
      )
    end
    return not at_limit
  end)
end

---Has an agent mend what was found, committing nothing. Returns the files that it changed.
---@param job verify.Job
---@param round integer
---@param finding verify.Finding
---@return string[] changed
function verification.fix(job, round, finding)
  local key, dir = "fix/" .. round, wf.run.project
  local project = workspaces.open({ edits_personal = true, documents = handover.written })
  local before = wf.step(key .. "/before", function()
    local survey = surveys.take(dir, project.git)
    return { head = survey.head, hashes = survey.hashes }
  end)
  wf.step(key, function()
    run_fix(job, project, key, finding)
  end)
  return wf.step(key .. "/after", function()
    local changed = surveys.changed(dir, before, surveys.take(dir, project.git))
    if changed[1] then
      scope.notice("the fix changed %s, and is left uncommitted for you to review", list.show(changed))
    else
      wf.log("  the fix changed nothing")
    end
    return changed
  end)
end

return verification
