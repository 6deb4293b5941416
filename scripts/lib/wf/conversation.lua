-- A conversation with an agent that outlasts a call and a session. Every call that a task makes goes through here.

local agent = require("agent")
local context = require("context")
local finally = require("wf.finally")
local scope = require("wf.scope")

local conversations = {}

---@class conversation.Conversation
---@field name string
---@field topic string? What it is being held for. A call on another topic needs a fresh one.
---@field finished integer How many tasks it has finished.
---@field briefed integer? The number of the last piece of its caller's news that it has had.
---@field window integer? The context window of the model that implements in it, as last reported.
---@field thread agent.Conversation What the agent's program needs to go on with it.

---@param conversation conversation.Conversation
local function save(conversation)
  scope.save({ ["conversation:" .. conversation.name] = conversation })
end

---A user's older copy of `context` has no `adopt`, and keeps the window that is written in it.
---@param window integer?
local function adopt(window)
  if window and window > 0 and context.adopt then
    context.adopt(window)
  end
end

---@param name string
---@return conversation.Conversation
function conversations.load(name)
  local conversation = scope.get("conversation:" .. name) or { name = name, finished = 0, thread = {} }
  adopt(conversation.window)
  return conversation
end

---Makes the next call the first of a fresh conversation.
---@param conversation conversation.Conversation
---@param topic string
function conversations.restart(conversation, topic)
  agent.forget(conversation.thread)
  conversation.topic = topic
  conversation.briefed = nil
  conversation.finished = 0
  save(conversation)
end

---@param conversation conversation.Conversation
function conversations.count_finished(conversation)
  conversation.finished = conversation.finished + 1
  save(conversation)
end

---@param conversation conversation.Conversation
---@param number integer?
function conversations.note_briefed(conversation, number)
  if conversation.briefed ~= number then
    conversation.briefed = number
    save(conversation)
  end
end

---Has `call` say only `text` to an agent that remembers the rest. Told its whole task again, it might do it again.
---@param conversation conversation.Conversation
---@param call agent.Call
---@param text string
---@return agent.Call
function conversations.shorten(conversation, call, text)
  if not conversation.thread.id then
    return call
  end
  local whole, briefing = call.prompt, call.briefing
  call.prompt = text
  -- For a conversation that turns out to be lost.
  function call.briefing()
    if type(briefing) == "function" then
      briefing = briefing()
    end
    return table.concat({ whole, briefing }, "\n\n")
  end
  return call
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
  local reply = agent.call(chosen, call)
  if call.role == "implement" and reply.window then
    conversation.window = reply.window
    adopt(reply.window)
  end
  return reply
end

return conversations
