-- A conversation with an agent that outlasts a call and a session. Every call that a task makes goes through here.

local agent = require("agent")
local finally = require("wf.finally")
local scope = require("wf.scope")

local conversations = {}

---@class conversation.Conversation
---@field name string
---@field topic string? What it is being held for. A call on another topic needs a fresh one.
---@field finished integer How many tasks it has finished.
---@field thread agent.Conversation What the agent's program needs to go on with it.

---@param conversation conversation.Conversation
local function save(conversation)
  scope.save({ ["conversation:" .. conversation.name] = conversation })
end

---@param name string
---@return conversation.Conversation
function conversations.load(name)
  return scope.get("conversation:" .. name) or { name = name, finished = 0, thread = {} }
end

---Makes the next call the first of a fresh conversation.
---@param conversation conversation.Conversation
---@param topic string
function conversations.restart(conversation, topic)
  agent.forget(conversation.thread)
  conversation.topic = topic
  conversation.finished = 0
  save(conversation)
end

---@param conversation conversation.Conversation
function conversations.count_finished(conversation)
  conversation.finished = conversation.finished + 1
  save(conversation)
end

---@param conversation conversation.Conversation
---@param chosen agent.Agent
---@param call agent.Call
---@return agent.Reply
function conversations.call(conversation, chosen, call)
  if not conversation.thread.id then
    conversation.finished = 0
  end
  call.conversation = conversation.thread
  -- An interrupted call has an id too, and a resume goes on with it.
  local _ <close> = finally(function()
    save(conversation)
  end)
  return agent.call(chosen, call)
end

return conversations
