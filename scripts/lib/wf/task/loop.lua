-- A task: one checked piece of work. Prompt, agent, claim, checks, judges, landing; and again, until it is accepted,
-- blocked or out of attempts. A phase, a round of debugging and a verifier's fix are all run by this loop.

local budget = require("wf.agent.budget")
local calling = require("wf.task.calling")
local choosing = require("wf.task.choosing")
local checks = require("checks")
local claims = require("wf.task.claim")
local commit_messages = require("wf.task.commit_message")
local finally = require("wf.finally")
local prompts = require("prompts")
local recalls = require("wf.task.recall")
local remarks = require("wf.task.remarks")
local states = require("wf.task.state")
local weighing = require("wf.task.weighing")
local wording = require("wf.task.wording")
local workspaces = require("wf.workspace")

local tasks = { load = states.load, status = states.status, transition = states.transition }

---What a task is to do, and what its caller wants to know. It is made anew in every session.
---@class task.Job: task.View
---@field id string
---@field agent agent.Agent
---@field brief { role: string, title: string, text: string } For choosing the agent of each attempt.
---@field perform fun(space: workspace.Workspace, feedback: string?)? Does the work in place of an agent.
---@field hold fun(change: task.Change)? Takes work that has passed, which then does not land.
---@field attempts integer Rejections in one round after which it has failed.
---@field partials integer? Likewise, how often it may be partly done.
---@field needs_claim boolean? Otherwise any answer means "done", even with no change.
---@field heading fun(attempt: integer, is_resumed: boolean): string
---@field conversation fun(space: workspace.Workspace): conversation.Conversation
---@field call fun(space: workspace.Workspace, feedback: string?, is_resumed: boolean?): agent.Call
---@field text (fun(): string)? What it asks for by now, if a person can edit that.
---@field bulletin (fun(since: integer?): string?, integer?)? Numbered news for a conversation, and the last number.
---@field env fun(space: workspace.Workspace, check: task.Check?): table<string, string|integer> For its checks.
---@field checks fun(space: workspace.Workspace): task.Check[]
---@field judge (fun(change: task.Change, space: workspace.Workspace): string?)?
---@field describe fun(acceptance: task.Acceptance): task.Description?, string? Or why it must not land after all.
---@field on_reply fun(space: workspace.Workspace, survey: workspace.Survey)? After each call.
---@field is_wanted (fun(): boolean)? Asked before each claim is weighed.
---@field on_accepted fun(acceptance: task.Acceptance, space: workspace.Workspace, base: string?)? Again after a crash.

---@param task task.Task
---@return boolean
function tasks.is_in_hand(task)
  return task.state == "working" or task.state == "claimed" or task.state == "landing"
end

---Whether a check is about the change that a task makes, so that it says nothing of a later tree.
---@param command string
---@return boolean
function tasks.judges_change(command)
  return command:find("WF_BASE", 1, true) ~= nil
end

---@param project workspace.Project
---@param task task.Task
---@return string
function tasks.seal(project, task)
  return workspaces.seal(project, task.generation and ("%s#%d"):format(task.id, task.generation) or task.id)
end

---What the agent is told of its last call.
---@param task task.Task
---@return string?
local function feedback_for(task)
  local feedback = task.is_recalled and wording.recall
    or task.continues and prompts.partial
    or task.problem and wf.render(prompts.rejected, { problem = task.problem })
  local conflicts = workspaces.work(task.id).conflicts
  if conflicts and conflicts[1] then
    local request = "Your work has been merged with newer commits. Resolve the conflicts in: %s."
    feedback = (feedback or "") .. "\n\n" .. request:format(table.concat(conflicts, ", "))
  end
  return feedback and wf.text.trim(feedback)
end

---Reads a reply, and passes on at once what it has for the person.
---@param task task.Task
---@param job task.Job
---@param reply agent.Reply
---@return task.Claim
local function read_reply(task, job, reply)
  local claim = claims.read(reply)
  for _, text in ipairs(remarks.new_among((task.remarks or {}).for_you, claim.for_you)) do
    wf.emit("for_you", { message = ("  for you, from %s: %s"):format(job.name, text), task = job.id, text = text })
  end
  return claim
end

---@param task task.Task
---@return integer
local function next_attempt(task)
  return task.attempts + ((task.state == "working" or task.continues) and 0 or 1)
end

---Has the job's own function work on the task, which is then claimed.
---@param task task.Task
---@param job task.Job
---@param space workspace.Workspace
---@param survey workspace.Survey?
---@return workspace.Survey after
local function perform(task, job, space, survey)
  states.transition(task, "start", { heading = job.heading(next_attempt(task), task.state == "working") }, job)
  local after = workspaces.lend(space, survey, function()
    job.perform(space, task.problem)
  end)
  states.transition(task, "claim", { claim = { status = "done", text = "" }, reply = {} }, job)
  return after
end

---Has the agent work on the task, which is then claimed.
---@param task task.Task
---@param job task.Job
---@param space workspace.Workspace
---@param survey workspace.Survey?
---@return workspace.Survey after
local function work(task, job, space, survey)
  local is_resumed, conversation = task.state == "working", job.conversation(space)
  budget.enforce()
  local attempt = next_attempt(task)
  local chosen, heading = choosing.for_attempt(job, task, attempt), job.heading(attempt, is_resumed)
  if chosen.name ~= job.agent.name or chosen.model ~= job.agent.model then
    heading = ("%s, with %s"):format(heading, table.concat({ chosen.name, chosen.model }, " "))
  end
  states.transition(task, "start", { heading = heading, agent = chosen }, job)
  local reply, after = calling.call(job, space, survey, {
    agent = chosen,
    conversation = conversation,
    feedback = feedback_for(task),
    is_resumed = is_resumed,
    is_brief = task.is_recalled and not is_resumed,
  })
  local claim = read_reply(task, job, reply)
  local needs_reminder = job.needs_claim and claim.status == "none"
  if not job.needs_claim and claim.status ~= "error" then
    claim.status = "done"
  elseif needs_reminder then
    states.transition(task, "remind", { claim = claim, reply = reply }, job)
    local reminder = claim.word and wf.render(wording.unknown_status, { word = claim.word }) or prompts.no_claim
    local occasion = { agent = chosen, conversation = job.conversation(space), feedback = reminder, is_brief = true }
    reply, after = calling.call(job, space, after, occasion)
    claim = read_reply(task, job, reply)
  end
  if job.on_reply then
    job.on_reply(space, after)
  end
  local is_afterthought = needs_reminder or task.is_recalled and claim.status == "no-change"
  states.transition(task, "claim", { claim = claim, reply = reply, is_afterthought = is_afterthought }, job)
  return after
end

---@param task task.Task
---@param job task.Job
---@param space workspace.Workspace
---@param acceptance task.Acceptance
---@param commit string?
---@param base string?
---@param onto string? What the work was put on: later than `base`, if the branch moved meanwhile.
local function accept(task, job, space, acceptance, commit, base, onto)
  if job.on_accepted then
    job.on_accepted(acceptance, space, base)
  end
  local facts = { outcome = acceptance.outcome, files = acceptance.files, commit = commit, base = base, onto = onto }
  states.transition(task, "accept", facts, job)
end

---@param task task.Task It is landing.
---@param job task.Job
---@param space workspace.Workspace
---@param decision task.Decision
---@return task.Decision? rejection
local function land(task, job, space, decision)
  local acceptance = { outcome = decision.facts.outcome, files = decision.facts.files, passed = decision.facts.passed }
  local base = space.state.base
  local shown = decision.results
  local onto, recall
  local refusal = workspaces.land(space, {
    name = job.name,
    survey = decision.survey,
    files = acceptance.files,
    has_checks = space.lane and job.checks(space)[1] ~= nil,
    results = decision.results,
    check = function(results)
      if results ~= shown then
        weighing.restate(job, results)
        shown = results
      end
      local passed, failure = weighing.run_checks(job, space, results)
      acceptance.passed = passed
      if acceptance.outcome ~= "unchanged" then
        acceptance.outcome = passed[1] and "verified" or "unverified"
      end
      return failure and checks.explain(failure), failure
    end,
    confirm = function()
      recall = recalls.for_message(task, job)
      return recall and recall.facts.cause
    end,
    describe = function()
      onto = space.state.base
      recall = recalls.for_news(task, job, space)
      if recall then
        return nil, recall.facts.cause
      end
      recalls.report_unseen(job)
      local description, problem = job.describe(acceptance)
      if not description then
        return nil, problem
      end
      local account, seal = (task.remarks or {}).account, tasks.seal(space.project, task)
      local messages = commit_messages.compose(description, account, acceptance.passed, seal)
      return {
        message = table.remove(messages, 1),
        plainer = messages,
        documents = description.documents,
        optional = description.optional,
      }
    end,
    landed = function(commit)
      accept(task, job, space, acceptance, commit, base, onto)
    end,
  })
  if recall then
    return recall
  elseif refusal and refusal.cause then
    -- Not sooner: a failure on top of work that never landed may have been that work's.
    weighing.log_failure(refusal.cause, job)
  elseif refusal and refusal.by == "hook" then
    local message = job.name .. ": a git hook refused the commit"
    local context = { phase = job.id, output = refusal.problem }
    wf.errors.record({ type = "execution_error", message = message, source = "git", context = context })
  end
  return refusal and { event = "reject", facts = { problem = refusal.problem, is_free = refusal.by == "merge" } }
end

---Whether it has had all the calls that this round allows.
---@param task task.Task
---@param partials integer?
---@return boolean
function tasks.is_spent(task, partials)
  return task.state == "failed" or task.state == "ready" and task.partials >= (partials or math.huge)
end

---Works on the task until it is accepted, blocked or spent.
---@param task task.Task
---@param job task.Job
---@param space workspace.Workspace
function tasks.run(task, job, space)
  local survey = workspaces.take(space, task.id) ---@type workspace.Survey?
  workspaces.keep_place(space, job.name)
  local _ <close> = finally(function()
    workspaces.leave_queue(space)
  end)
  if task.state == "landing" then
    states.transition(task, "reweigh", {}, job)
  end
  while task.state ~= "accepted" and task.state ~= "blocked" and not tasks.is_spent(task, job.partials) do
    if task.state ~= "claimed" then
      survey = (job.perform and perform or work)(task, job, space, survey)
    end
    if job.is_wanted and not job.is_wanted() then
      return states.transition(task, "withdraw", {}, job)
    end
    ---@type task.Decision?
    local decision = recalls.for_news(task, job, space)
      or weighing.weigh(task, job, space, survey --[[@as workspace.Survey]])
    if decision and decision.event == "pass" and job.hold then
      return
    elseif decision and decision.event == "pass" then
      states.transition(task, "pass", decision.facts, job)
      decision = land(task, job, space, decision)
    end
    if decision then
      local facts = decision.facts
      facts.is_free = facts.is_free or task.claim.is_free
      local is_last = decision.event == "reject" and not facts.is_free and task.rejections + 1 >= job.attempts
      states.transition(task, is_last and "fail" or decision.event, facts, job)
    end
    survey = nil
  end
end

---Accepts a task whose commit a killed session made but did not live to journal.
---@param task task.Task
---@param job task.View A job, if there is one to tell.
---@param project workspace.Project
---@param found { commit: string, message: string }
function tasks.recover(task, job, project, found)
  local outcome = found.message:match("\nWf%-Outcome: (%a+)") or "verified"
  local known = task.acceptance or { files = {}, passed = {} }
  local acceptance = { outcome = outcome, files = known.files, passed = known.passed }
  accept(task, job --[[@as task.Job]], project.checkout, acceptance, found.commit, found.commit .. "^")
end

return tasks
