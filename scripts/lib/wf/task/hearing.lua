-- What a task's agent has been given of the person's messages, and of the task's own text as it is edited.
-- Something counts as heard once a call that was given it has ended well.

local inboxes = require("wf.agent.inbox")
local list = require("list")
local messages = require("wf.messages")
local scope = require("wf.scope")
local wording = require("wf.task.wording")

local hearing = {}

---Boxes and markers; bullets, spacing and emphasis; and a remark such as "(done today)".
local MARKINGS = [=[\[[ xX~/-]\]|\[[A-Z _]+\]]=]
  .. [[|^\s*(\d+[.)]|[-+])|([\s*✅✓✔])]]
  .. [[|(?i:\((done|completed?)\b[^)]*\)|[—–-]\s*(done|completed?)\W*$)]]

---@class task.Heard
---@field messages table<string, true> By their ids.
---@field text string? The task's text, as the agent last had it.

---@class task.News
---@field messages messages.Message[]
---@field text string? The task's text as it is now.
---@field added string? The lines of it that are new.

---One call's share of the news.
---@class task.Delivery
---@field news string? For its prompt.
---@field inbox agent.Inbox For what comes while it runs.
---@field recap string? The messages that earlier calls had, which go wherever the whole prompt does.
---@field confirm fun() The call has ended well.

---@param id string
---@return task.Heard
local function load(id)
  return scope.get("heard:" .. id) or { messages = {} }
end

---A line without its markings, none of which is news.
---@param line string
---@return string
local function wording_of(line)
  return (wf.re.replace(line, MARKINGS, ""))
end

---@param before string?
---@param now string?
---@return string?
local function added_lines(before, now)
  if not (before and now) or before == now then
    return nil
  end
  local is_known = { [""] = true }
  for line in before:gmatch("[^\r\n]+") do
    is_known[wording_of(line)] = true
  end
  local added = {}
  for line in now:gmatch("[^\r\n]+") do
    if not is_known[wording_of(line)] then
      table.insert(added, line)
    end
  end
  return added[1] and table.concat(added, "\n")
end

---@param job task.Job
---@param heard task.Heard
---@return messages.Message[]
local function unheard_messages(job, heard)
  return list.filter(messages.for_task(job.id), function(message)
    return not heard.messages[message.id]
  end)
end

---@param job task.Job
---@param heard task.Heard
---@return task.News
local function news_since(job, heard)
  local text = job.text and job.text()
  return { messages = unheard_messages(job, heard), text = text, added = added_lines(heard.text, text) }
end

---@param heard task.Heard
---@param news task.News
local function take_in(heard, news)
  for _, message in ipairs(news.messages) do
    heard.messages[message.id] = true
  end
  heard.text = news.text or heard.text
end

---@param news task.News
---@return string?
local function render(news)
  if not (news.messages[1] or news.added) then
    return nil
  end
  local shown = list.map(news.messages, function(message)
    return { text = message.text, is_passed_on = message.delivered_in ~= nil and not message.task }
  end)
  return wf.text.trim(wf.render(wording.messages, { messages = shown, added = news.added }))
end

---@param job task.Job
---@return boolean
function hearing.has_unheard_message(job)
  return unheard_messages(job, load(job.id))[1] ~= nil
end

---The lines that were added to the task's text after its agent last had it.
---@param job task.Job
---@return string?
function hearing.unseen_text(job)
  return job.text and added_lines(load(job.id).text, job.text())
end

---Whether the agent has had the task's text as it is now.
---@param job task.Job
---@return boolean
function hearing.knows_text(job)
  return load(job.id).text ~= nil and not hearing.unseen_text(job)
end

---@param job task.Job
---@param deliveries task.News[]
local function record(job, deliveries)
  local heard = load(job.id)
  local has_changed = false
  for _, news in ipairs(deliveries) do
    has_changed = has_changed or news.messages[1] ~= nil or news.text ~= heard.text
    take_in(heard, news)
    for _, message in ipairs(news.messages) do
      messages.note_delivered(message)
      local shown = ("  the agent of %s has had your message: %s"):format(
        job.name,
        wf.text.head(message.text:match("[^\n]*"), 40)
      )
      wf.emit("message_delivered", { message = shown, id = message.id, task = job.id })
    end
  end
  if has_changed then
    scope.save({ ["heard:" .. job.id] = heard })
  end
end

---Call it as the prompt is made, so that both have the same text of the task.
---@param job task.Job
---@param is_whole boolean The prompt has that text, so no part of it is news.
---@return task.Delivery
function hearing.begin(job, is_whole)
  local given = load(job.id)
  local earlier = list.map(messages.for_task(job.id), function(message)
    return given.messages[message.id] and { text = message.text }
  end)
  local opening = news_since(job, given)
  opening.added = not is_whole and opening.added or nil
  take_in(given, opening)

  local inbox, sent = inboxes.new(), {}
  function inbox.collect()
    if not inbox.deliver then
      messages.collect() -- They wait for the next call, but are shown now.
      return
    end
    local news = news_since(job, given)
    local text = render(news)
    if text then
      take_in(given, news)
      table.insert(sent, news)
      inbox:send(text)
    end
  end

  local delivery = { news = render(opening), recap = render({ messages = earlier }), inbox = inbox }
  function delivery.confirm()
    -- What the agent did not take is still in the inbox.
    record(job, { opening, table.unpack(sent, 1, #sent - #inbox.messages) })
  end
  return delivery
end

return hearing
