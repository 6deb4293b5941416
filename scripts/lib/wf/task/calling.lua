-- One call of a task's agent: the job's prompt, with the news and the briefing that every task gets.

local conversations = require("wf.conversation")
local hearing = require("wf.task.hearing")
local process = require("wf.agent.process")
local requests = require("wf.agent.request")
local wording = require("wf.task.wording")
local workspaces = require("wf.workspace")

local calling = {}

---@class task.Occasion
---@field agent agent.Agent
---@field conversation conversation.Conversation
---@field feedback string?
---@field is_resumed boolean?
---@field is_brief boolean? An agent that remembers the task is told only the feedback.

---The texts that are there, a paragraph each.
---@param ... string|false|nil
---@return string
local function paragraphs(...)
  local texts = {}
  for index = 1, select("#", ...) do
    local text = wf.text.trim(select(index, ...) or "")
    table.insert(texts, text ~= "" and text or nil)
  end
  return table.concat(texts, "\n\n")
end

---@param job task.Job
---@param space workspace.Workspace
---@param occasion task.Occasion
---@return agent.Call call
---@return fun() confirm To be called if it ends well.
local function compose(job, space, occasion)
  local conversation = occasion.conversation
  local call = job.call(space, occasion.feedback, occasion.is_resumed)
  if occasion.agent.adapter.scripted then
    return call, function() end
  end
  local is_brief = occasion.is_brief and conversation.thread.id ~= nil
  local delivery = hearing.begin(job, not is_brief)
  call.prompt = paragraphs(call.prompt, delivery.recap)
  if is_brief then
    conversations.shorten(conversation, call, occasion.feedback --[[@as string]])
  end
  local bulletin, latest = job.bulletin, nil
  local update
  if bulletin and conversation.thread.id then
    update, latest = bulletin(conversation.briefed)
  end
  local own = call.briefing
  call.prompt = paragraphs(call.prompt, update, delivery.news)
  function call.briefing()
    local all
    if bulletin then
      all, latest = bulletin(nil)
    end
    local rules = wf.render(wording.rules, { lane = space.lane })
    if type(own) == "function" then
      own = own()
    end
    return paragraphs(own, all, rules)
  end
  -- A copy of either library from wf 0.1 knows no inbox.
  call.inbox = process.takes_inbox and requests.takes_inbox and delivery.inbox or nil
  return call, function()
    delivery.confirm()
    conversations.note_briefed(conversation, latest)
  end
end

---Lends the workspace to the agent for one call.
---@param job task.Job
---@param space workspace.Workspace
---@param survey workspace.Survey?
---@param occasion task.Occasion
---@return agent.Reply
---@return workspace.Survey after
function calling.call(job, space, survey, occasion)
  local call, confirm = compose(job, space, occasion)
  local reply
  local after = workspaces.lend(space, survey, function(shared)
    call.cwd, call.lane, call.statuses = space.dir, space.lane, shared
    reply = conversations.call(occasion.conversation, occasion.agent, call)
    return reply.error and (reply.error.kind == "timeout" or reply.error.kind == "crash")
  end)
  if not reply.error then
    confirm()
  end
  return reply, after
end

return calling
