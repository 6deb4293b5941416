-- A phase as a task: its prompt, its checks, its commit and its marks in the plan.

local again = require("wf.build.again")
local briefing = require("wf.build.briefing")
local checks = require("checks")
local gates = require("wf.build.gates")
local git = require("git")
local hearing = require("wf.task.hearing")
local hooks = require("hooks")
local iteration = require("wf.build.iteration")
local list = require("list")
local logbook = require("wf.build.logbook")
local manual = require("wf.build.manual")
local marks = require("wf.plan.marks")
local oversight = require("wf.build.oversight")
local prompts = require("prompts")
local rereading = require("wf.build.rereading")
local scope = require("wf.scope")
local settings = require("wf.build.settings")
local standing = require("wf.build.standing")
local tampering = require("wf.checks.tampering")
local tasks = require("wf.task.loop")
local wording = require("wf.task.wording")
local workspaces = require("wf.workspace")

local phases = {}

---@class build.Change: task.Change
---@field phase plan.Phase The phase that made it.
---@field attempt integer The number of the attempt, from 1.
---@field proof string? What the agent wrote in the phase's `proof` file.
---@field space workspace.Workspace

---A further condition on a phase whose checks have passed. It returns what is wrong, if anything is.
---@alias build.Judge fun(build: build.Build, change: build.Change): string?

---@param id string
---@param title string
---@param suggested string? By the agent.
---@return string
function phases.subject(id, title, suggested)
  local subject = wf.render(settings.commit_subject, { id = id, title = title, suggested = suggested or "" })
  return wf.text.head(subject:find("%S") and subject or title, 200)
end

---How the agent is to end its message. It is asked for a subject only where one would be used.
---@return string
local function claim_request()
  local wants_subject = settings.commit_subject:find("suggested", 1, true)
  return table.concat({ wf.text.trim(prompts.claim), wants_subject and wf.text.trim(wording.subject) or nil }, "\n")
end

---@param build build.Build
---@param phase plan.Phase
---@param feedback string?
---@param is_resumed boolean?
---@return string
local function prompt_for(build, phase, feedback, is_resumed)
  local task, own, illustrative = standing.task(build, phase.id), gates.own(build, phase.id)
  local counting = list.filter(gates.project(build), function(command)
    return build.gates.green[command]
  end)
  return wf.render(prompts.phase, {
    id = phase.id,
    title = phase.title,
    body = table.concat({ phase.body, again.explain(build, phase) }, "\n\n"),
    plan = build.plan.path,
    attempt = task.attempts,
    checks = list.concat(own, list.map(illustrative, checks.name), counting),
    feedback = feedback,
    interrupted = is_resumed,
    question = task.answer and task.question,
    answer = task.answer,
    claim = claim_request(),
  })
end

---Keeps what the agent wrote in the plan's files, before they are put back. Its proof file waits for the acceptance.
---@param phase plan.Phase
---@param space workspace.Workspace
---@param survey workspace.Survey
local function keep_writings(phase, space, survey)
  local proof = phase.proof and (phase.proof:sub(1, 1) == "/" and phase.proof or space.dir .. "/" .. phase.proof)
  if proof and wf.fs.exists(proof) then
    scope.save({ ["proof:" .. phase.id] = wf.text.trim(wf.fs.read(proof)) .. "\n" })
  end
  for path, copy in pairs(space.lane and workspaces.keep_document_edits(space, survey) or {}) do
    if path ~= phase.proof then
      wf.log(
        ("  phase %s edited its lane's copy of the plan, which is not merged; it is kept in %s"):format(phase.id, copy)
      )
    end
  end
end

---Whether the plan is done once `id` is: every other phase is, and no check that a person named is red.
---@param build build.Build
---@param id string
---@param passed string[]
---@return boolean
local function finishes_plan(build, id, passed)
  local all, has_passed = build.plan.phases, list.set(passed)
  for index = #all, 1, -1 do
    if all[index].id ~= id and all[index].status ~= "done" and all[index].status ~= "skipped" then
      return false
    end
  end
  return not list.find(gates.named(build), function(command)
    return not has_passed[command]
  end)
end

---@param build build.Build
---@param phase plan.Phase
---@return task.Job
function phases.job(build, phase)
  local id, task = phase.id, standing.task(build, phase.id)
  local job = standing.view(build, id) --[[@as task.Job]]
  local draft ---@type plan.Draft?
  local function current()
    return build.plan.by_id[id] or phase
  end
  local latest = rereading.follow(build, phase)
  job.id, job.agent, job.needs_claim = id, build.agent, true
  job.brief = { role = "implement", title = phase.title, text = phase.body }
  job.attempts, job.partials = build.options.tries_once and 1 or settings.attempts, settings.partials

  function job.heading(attempt, is_resumed)
    return ("Phase %s: %s (attempt %d%s)"):format(id, current().title, attempt, is_resumed and ", resumed" or "")
  end
  function job.conversation(space)
    return iteration.conversation(build, space, task)
  end
  function job.env(space)
    return gates.env(build, space, id)
  end
  function job.checks(space)
    return gates.of_phase(build, space, id)
  end
  function job.call(space, feedback, is_resumed)
    oversight.note_shown(build, id)
    return {
      role = "implement",
      prompt = prompt_for(build, latest(), feedback, is_resumed),
      briefing = function()
        return briefing.opening(build, space, current())
      end,
      env = job.env(space),
      timeout = build.options.timeout,
      task = id,
      blocks = current().blocks,
    }
  end
  function job.text()
    return rereading.instructions(latest())
  end
  function job.bulletin(since)
    return briefing.bulletin(build, current(), since)
  end
  function job.on_reply(space, survey)
    keep_writings(current(), space, survey)
  end
  function job.is_wanted()
    oversight.review(build)
    return build.plan.by_id[id] ~= nil
  end
  job.judge = build.judges[1]
    and function(change, space)
      ---@cast change build.Change
      change.phase, change.attempt, change.proof, change.space =
        current(), task.attempts, scope.get("proof:" .. id), space
      for _, judge in ipairs(build.judges) do
        local problem = judge(build, change)
        if problem then
          return problem
        end
      end
    end
  function job.describe(acceptance)
    oversight.refresh(build)
    local unseen = (build.known.unseen or {})[id]
    if unseen and not hearing.knows_text(job) then
      return nil, "tasks were added to the phase meanwhile: " .. list.show(unseen)
    end
    local finished = finishes_plan(build, id, acceptance.passed)
    local remarks = task.remarks or { account = task.claim.text }
    local completion = { finished = finished, proof = scope.get("proof:" .. id), account = remarks.account }
    draft = marks.draft(build.plan, build.plan.by_id[id], completion)
    local trailers = { "Wf-Phase: " .. id, "Wf-Outcome: " .. acceptance.outcome }
    table.insert(trailers, again.trailer(build, id))
    return {
      optional = build.again[id],
      subject = phases.subject(id, current().title, remarks.subject),
      plain_subject = phases.subject(id, current().title),
      trailers = trailers,
      documents = draft.files,
    }
  end
  function job.on_accepted(acceptance, space, base)
    manual.report(phase)
    local notes = (task.remarks or {}).notes
    if notes or acceptance.outcome ~= "unchanged" then
      logbook.add_notes(build, current(), notes)
    end
    if draft then
      marks.adopt(build.plan, draft)
    end
    gates.note_accepted(build, acceptance.passed)
    iteration.count(build, space, task)
    local commands = list.concat(acceptance.passed, gates.project(build))
    tampering.report("phase " .. id, { dir = space.dir, base = base, files = acceptance.files, commands = commands })
  end
  return job
end

---Parks the work that `space` holds, and says where it is.
---@param space workspace.Workspace
function phases.park(space)
  local id, work = space.state.holder, workspaces.park(space)
  if work and work.parked then
    local format, range = "--format=%n    with the commit %h %s", ("%s..%s^"):format(work.base, work.commit)
    local commits = git.run(space.dir, { "log", "--no-show-signature", format, range }):gsub("\n\n", "\n")
    wf.log(("  the work on phase %s is parked at %s%s"):format(id, work.ref, commits))
  end
end

---@param hook fun(phase: hooks.Phase)?
---@param space workspace.Workspace
---@param phase plan.Phase
---@param task task.Task
local function call_hook(hook, space, phase, task)
  if hook then
    local outcome = tasks.status(task)
    hook({
      id = phase.id,
      title = phase.title,
      dir = space.dir,
      outcome = outcome,
      commit = task.commit,
      problem = task.problem,
    })
    workspaces.expect_changes(space)
  end
end

---Works on the phase until it is accepted, blocked, or out of attempts for this iteration.
---@param build build.Build
---@param phase plan.Phase
---@param space workspace.Workspace
---@return task.Task
function phases.implement(build, phase, space)
  local task, job = standing.task(build, phase.id), phases.job(build, phase)
  job.lane = space.lane
  if space.state.holder ~= phase.id then
    phases.park(space)
  end
  call_hook(hooks.before_phase, space, phase, task)
  local round = build.running[phase.id]
  if task.round ~= round then
    tasks.transition(task, "renew", { round = round }, job)
  end
  local partials = task.partials
  tasks.run(task, job, space)
  if task.partials > partials then
    iteration.note_progress(build)
  end
  if build.options.tries_once and task.state == "ready" and tasks.is_spent(task, job.partials) then
    tasks.transition(task, "fail", { problem = "the agent is still only partly done" }, job)
  end
  if task.state == "accepted" then
    call_hook(hooks.after_phase, build.project.checkout, phase, task)
  elseif task.state == "failed" then
    call_hook(hooks.on_failure, space, phase, task)
  end
  return task
end

return phases
