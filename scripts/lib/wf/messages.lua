-- The messages that a person has sent the run with `wf tell`. They belong to the whole run, not to one `wf.call`.

local list = require("list")
local scope = require("wf.scope")

local messages = {}

---@class messages.Message
---@field version integer
---@field id string
---@field text string
---@field task string? The one task that it is for.
---@field delivered_in string? The name of the scope in which a task's agent first had it.
---@field is_enclosed boolean? An agent outside any task has had it.

local VERSION = 1
local KEY = "/wf:message:"
local ENCLOSURE = [[
{{ prompt }}

The person who runs this has told its agents the following. Where it bears on your work, it overrides what was said before:
{% for message in messages %}

<message>
{{ message.text }}
</message>
{% endfor %}
]]

---@param message messages.Message
local function save(message)
  wf.checkpoint.save({ [KEY .. message.id] = message })
end

---All of them, oldest first. Those that are new are journalled and shown.
---@return messages.Message[]
function messages.collect()
  return list.map(wf.messages(), function(sent)
    local message = wf.checkpoint.get(KEY .. sent.id)
    if not message then
      message = { version = VERSION, id = sent.id, text = sent.text, task = sent.task }
      save(message)
      local shown = ("Your message%s: %s"):format(sent.task and " for " .. sent.task or "", sent.text)
      wf.emit("message", { message = shown, id = sent.id, text = sent.text, task = sent.task })
    end
    return message
  end)
end

---Those for a task of the caller's scope. Two calls may use one id, and then the first to come to it is meant.
---@param id string?
---@return messages.Message[]
function messages.for_task(id)
  local here = wf.scope().name
  return list.filter(messages.collect(), function(message)
    return not message.task or message.task == id and (message.delivered_in or here) == here
  end)
end

---@param message messages.Message
function messages.note_delivered(message)
  if not message.delivered_in then
    message.delivered_in = wf.scope().name
    save(message)
  end
end

---A call that is no task's, with the messages after its prompt. A reviewer must know what the person has asked for.
---@param call agent.Call
---@return agent.Call
function messages.enclose(call)
  local due = messages.for_task(call.task and tostring(call.task))
  if not due[1] then
    return call
  end
  for _, message in ipairs(due) do
    if not message.is_enclosed then
      message.is_enclosed = true
      save(message)
    end
  end
  local enclosed = {}
  for name, value in pairs(call) do
    enclosed[name] = value
  end
  enclosed.prompt = wf.render(ENCLOSURE, { prompt = call.prompt, messages = due })
  return enclosed
end

---Warns, as the run ends, of the messages that came too late or found no task.
function messages.report_undelivered()
  for _, message in ipairs(not wf.scope().parent and messages.collect() or {}) do
    if not (message.delivered_in or message.is_enclosed) then
      scope.notice("no agent was given your message: %s", wf.text.head(message.text, 200))
    end
  end
end

return messages
