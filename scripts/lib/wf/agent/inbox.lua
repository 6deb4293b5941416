-- Messages for an agent. One that takes them gets them in the middle of its turn; any other, with its next prompt.

local inboxes = {}

---A message is kept until a call that was given it has ended well, so a retry repeats it and never loses it.
---@class agent.Inbox
---@field messages string[] Those that no call has answered yet.
---@field handed integer Internal. How many of them the present call has been given.
---@field deliver (fun(text: string): boolean)? Internal. Set while a call that takes messages is running.
---@field collect fun()? Internal. Is called a few times a second while a call runs, and may send.
local Inbox = {}
Inbox.__index = Inbox

---@return agent.Inbox
function inboxes.new()
  return setmetatable({ messages = {}, handed = 0 }, Inbox)
end

---Hands the running call, in order, as many messages as it will take now.
---@param inbox agent.Inbox
function inboxes.flush(inbox)
  while inbox.deliver and inbox.messages[inbox.handed + 1] and inbox.deliver(inbox.messages[inbox.handed + 1]) do
    inbox.handed = inbox.handed + 1
  end
end

---@param text string
---@return boolean at_once Whether it went to a running turn.
function Inbox:send(text)
  table.insert(self.messages, text)
  inboxes.flush(self)
  return self.handed == #self.messages
end

---@param inbox agent.Inbox
---@param prompt string
---@return string prompt With the waiting messages after it.
function inboxes.enclose(inbox, prompt)
  inbox.handed = #inbox.messages
  return table.concat({ prompt, table.unpack(inbox.messages) }, "\n\n")
end

---@param inbox agent.Inbox
---@param was_answered boolean
function inboxes.end_call(inbox, was_answered)
  if was_answered then
    inbox.messages = { table.unpack(inbox.messages, inbox.handed + 1) }
  end
  inbox.handed = 0
  inbox.deliver = nil
end

return inboxes
