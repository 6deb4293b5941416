-- A task: one checked piece of work. Prompt, agent, claim, checks, judges, landing; and again, until it is accepted,
-- blocked or out of attempts. A phase, a round of debugging and a verifier's fix are all run by this loop.

local budget = require("wf.agent.budget")
local checks = require("checks")
local choosing = require("wf.task.choosing")
local claims = require("wf.task.claim")
local conversations = require("wf.conversation")
local list = require("list")
local prompts = require("prompts")
local states = require("wf.task.state")
local weighing = require("wf.task.weighing")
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
---@field env fun(space: workspace.Workspace, check: task.Check?): table<string, string|integer> For its checks.
---@field checks fun(space: workspace.Workspace): task.Check[]
---@field judge (fun(change: task.Change, space: workspace.Workspace): string?)?
---@field describe fun(acceptance: task.Acceptance): task.Description?, string? Or why it must not land after all.
---@field on_reply fun(space: workspace.Workspace, survey: workspace.Survey)? After each call.
---@field is_wanted (fun(): boolean)? Asked before each claim is weighed.
---@field on_accepted fun(acceptance: task.Acceptance, space: workspace.Workspace, base: string?)? Again after a crash.

---@class task.Description
---@field subject string
---@field trailers string[]?
---@field documents workspace.Texts?
---@field optional boolean? Make no commit if it would be empty.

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
  local feedback = task.continues and prompts.partial
    or task.problem and wf.render(prompts.rejected, { problem = task.problem })
  local conflicts = workspaces.work(task.id).conflicts
  if conflicts and conflicts[1] then
    local request = "Your work has been merged with newer commits. Resolve the conflicts in: %s."
    feedback = (feedback or "") .. "\n\n" .. request:format(table.concat(conflicts, ", "))
  end
  return feedback and wf.text.trim(feedback)
end

---@param chosen agent.Agent
---@param space workspace.Workspace
---@param survey workspace.Survey?
---@param conversation conversation.Conversation
---@param call agent.Call
---@return agent.Reply
---@return workspace.Survey after
local function call_agent(chosen, space, survey, conversation, call)
  local reply
  local after = workspaces.lend(space, survey, function(shared)
    call.cwd, call.lane, call.statuses = space.dir, space.lane, shared
    reply = conversations.call(conversation, chosen, call)
    return reply.error and (reply.error.kind == "timeout" or reply.error.kind == "crash")
  end)
  return reply, after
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
  local reply, after = call_agent(chosen, space, survey, conversation, job.call(space, feedback_for(task), is_resumed))
  local claim = claims.read(reply)
  if not job.needs_claim and claim.status ~= "error" then
    claim.status = "done"
  elseif claim.status == "none" then
    states.transition(task, "remind", reply, job)
    conversation = job.conversation(space)
    local reminder = conversations.shorten(conversation, job.call(space, prompts.no_claim), prompts.no_claim)
    reply, after = call_agent(chosen, space, after, conversation, reminder)
    claim = claims.read(reply)
  end
  if job.on_reply then
    job.on_reply(space, after)
  end
  states.transition(task, "claim", { claim = claim, reply = reply }, job)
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

---@param description task.Description
---@param acceptance task.Acceptance
---@param seal string
---@return string
local function commit_message(description, acceptance, seal)
  local passed = list.map(acceptance.passed, function(command)
    return "Passed: " .. checks.name(command)
  end)
  local evidence = passed[1] and table.concat(passed, "\n") or "No check covered this work."
  local trailers = list.concat({ "Wf-Run: " .. wf.run.id }, description.trailers or {}, { "Wf-Seal: " .. seal })
  return wf.text.printable(table.concat({ description.subject, evidence, table.concat(trailers, "\n") }, "\n\n"))
end

---@param task task.Task It is landing.
---@param job task.Job
---@param space workspace.Workspace
---@param decision task.Decision
---@return task.Decision? rejection
local function land(task, job, space, decision)
  local acceptance = { outcome = decision.facts.outcome, files = decision.facts.files, passed = decision.facts.passed }
  local base, onto = space.state.base, nil
  local refusal = workspaces.land(space, {
    name = job.name,
    survey = decision.survey,
    is_checked = decision.is_checked,
    check = function()
      local passed, problem = weighing.run_checks(job, space)
      acceptance.passed = passed
      if acceptance.outcome ~= "unchanged" then
        acceptance.outcome = passed[1] and "verified" or "unverified"
      end
      return problem
    end,
    describe = function()
      onto = space.state.base
      local description, problem = job.describe(acceptance)
      if not description then
        return nil, problem
      end
      local message = commit_message(description, acceptance, tasks.seal(space.project, task))
      return { message = message, documents = description.documents, optional = description.optional }
    end,
    landed = function(commit)
      accept(task, job, space, acceptance, commit, base, onto)
    end,
  })
  if refusal and refusal.by == "hook" then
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
    local decision = weighing.weigh(task, job, space, survey --[[@as workspace.Survey]]) ---@type task.Decision?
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
