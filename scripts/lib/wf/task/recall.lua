-- Sending a task back, at no cost in attempts, because there is something that its agent has not had.

local hearing = require("wf.task.hearing")
local scope = require("wf.scope")

local recalls = {}

---In the checkout it may be the agent who adds to its task's text, and that must not call it back without end.
local MOST_FOR_TEXT = 2

---Whether an agent made the claim, and so can take it back. After a failed call the next attempt has the news.
---@param task task.Task
---@param job task.Job
---@return boolean
local function has_listener(task, job)
  return task.attempts > 0 and not job.perform and not job.agent.adapter.scripted and task.claim.status ~= "error"
end

---@param task task.Task It is claimed or landing.
---@param job task.Job
---@return task.Decision?
function recalls.for_message(task, job)
  if has_listener(task, job) and hearing.has_unheard_message(job) then
    return { event = "recall", facts = { cause = "your message" } }
  end
end

---For a message, or for an addition to the task's text.
---@param task task.Task It is claimed or landing.
---@param job task.Job
---@param space workspace.Workspace
---@return task.Decision?
function recalls.for_news(task, job, space)
  local recall = recalls.for_message(task, job)
  local has_calls_left = space.lane or (task.text_recalls or 0) < MOST_FOR_TEXT
  if not recall and has_calls_left and has_listener(task, job) and hearing.unseen_text(job) then
    return { event = "recall", facts = { cause = "what was added to its text", is_for_text = true } }
  end
  return recall
end

---Tells the person if a task goes on to land with text that its agent has not had.
---@param job task.Job
function recalls.report_unseen(job)
  local unseen = hearing.unseen_text(job)
  if unseen then
    scope.notice("text was added to %s that its agent was not shown: %s", job.name, wf.text.head(unseen, 200))
  end
end

return recalls
