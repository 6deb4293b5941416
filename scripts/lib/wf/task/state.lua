-- A task's record, and the one function that changes it.
--
--   ready -> working -> claimed -> landing -> accepted
--     ^                    |          |
--     +--------------------+----------+--> blocked, failed

local list = require("list")
local places = require("wf.places")
local remarks = require("wf.task.remarks")
local scope = require("wf.scope")

local states = {}

---@alias task.State "ready"|"working"|"claimed"|"landing"|"accepted"|"blocked"|"failed"
---@alias task.Outcome "verified"|"unverified"|"unchanged"

---@class task.Acceptance
---@field outcome task.Outcome
---@field files string[]
---@field passed string[] The checks that passed.

---Why an accepted task can no longer be called what it was.
---@class task.Doubt
---@field status "failed"|"unverified"
---@field note string
---@field command string

---@class task.Task
---@field id string
---@field state task.State
---@field attempts integer
---@field round any The caller's name for the stretch within which the next two count.
---@field rejections integer
---@field partials integer
---@field setbacks integer? Its rejections in all rounds.
---@field maker { agent: string, model: string? }? Who made the latest attempt.
---@field base string? The commit that the accepted work starts from.
---@field generation integer? How often it has been reopened.
---@field continues boolean? The next call belongs to the same attempt.
---@field is_recalled boolean? That call is for something that the agent has not had yet.
---@field text_recalls integer? How often that was an addition to the task's text.
---@field remarks task.Remarks?
---@field claim task.Claim?
---@field problem string? Why the last attempt was rejected.
---@field progress string? The fingerprint of the work at the last `partial`.
---@field question string?
---@field answer string?
---@field approvable boolean? The question is whether to accept it unchanged.
---@field approved boolean? A person has said so.
---@field acceptance task.Acceptance? While it is landing.
---@field outcome task.Outcome?
---@field doubt task.Doubt?
---@field commit string?
---@field account string? The start of what the agent said that it did.
---@field whole_account string? All of it, if there is more.
---@field cost number?
---@field tokens integer?
---@field growth integer? Tokens that it added to conversations.

---What displays are told of a task.
---@class task.View
---@field name string Such as "phase 2".
---@field lane integer?
---@field is_listed boolean? It has a row of its own among the run's tasks.
---@field on_change fun(task: task.Task)?

---@class task.Event
---@field from task.State[]
---@field to task.State? By default it stays as it is.
---@field apply fun(task: task.Task, facts: table)? The other changes to the record.
---@field tell (fun(task: task.Task, facts: table, name: string): table)? The fields of the event for displays.

local UNACCEPTED = { "ready", "working", "claimed", "landing", "blocked", "failed" }
local FILES_SHOWN = 200
local ACCOUNT_SHOWN = 300

---@param task task.Task
---@param reply agent.Reply
local function charge(task, reply)
  for _, name in ipairs({ "cost", "tokens", "growth" }) do
    local amount = reply[name]
    if amount and (amount > 0 or name ~= "tokens") then
      task[name] = amount + (task[name] or 0)
    end
  end
end

---@param task task.Task
---@param facts { problem: string, is_free: boolean? }
local function note_problem(task, facts)
  task.problem = facts.problem
  if not facts.is_free then
    task.rejections = task.rejections + 1
    task.setbacks = (task.setbacks or 0) + 1
  end
  task.approved = nil
  task.acceptance = nil
end

---@param result string
---@return fun(task: task.Task, facts: table, name: string): table
local function tell_problem(result)
  return function(_, facts, name)
    local headline, detail = facts.problem:match("^([^\n]*)\n?(.*)$")
    local last_lines = detail ~= "" and ("\n" .. wf.text.tail(detail, 400)):gsub("\n", "\n    | ") or ""
    return { message = ("  %s %s: %s%s"):format(name, result, headline, last_lines), note = facts.problem }
  end
end

---@param task task.Task
---@param kept string[]
local function forget_all_but(task, kept)
  local is_kept = list.set(kept)
  for name in pairs(task) do
    if not is_kept[name] then
      task[name] = nil
    end
  end
  task.rejections = 0
  task.partials = 0
end

---@type table<string, task.Event>
local EVENTS = {
  -- A new round, with all its attempts.
  renew = {
    from = UNACCEPTED,
    apply = function(task, facts)
      task.state = task.state == "failed" and "ready" or task.state
      task.round = facts.round
      task.rejections = 0
      task.partials = 0
    end,
  },
  start = {
    from = { "ready", "working" },
    to = "working",
    apply = function(task, facts)
      task.maker = facts.agent and { agent = facts.agent.name, model = facts.agent.model }
      if task.state == "ready" and not task.continues then
        task.attempts = task.attempts + 1
      end
    end,
    tell = function(_, facts)
      return { status = "running", message = facts.heading }
    end,
  },
  -- The agent has answered without a claim, and is asked once more.
  remind = {
    from = { "working" },
    apply = function(task, facts)
      charge(task, facts.reply)
      task.remarks = remarks.add(task.remarks, facts.claim)
    end,
  },
  claim = {
    from = { "working" },
    to = "claimed",
    apply = function(task, facts)
      local used = facts.reply.agent
      charge(task, facts.reply)
      task.maker = used and { agent = used.name, model = used.model or facts.reply.model }
      task.claim = facts.claim
      task.remarks = remarks.add(task.remarks, facts.claim, facts.is_afterthought)
      task.continues = nil
      task.is_recalled = nil
    end,
  },
  recall = {
    from = { "claimed", "landing" },
    to = "ready",
    apply = function(task, facts)
      task.continues = true
      task.is_recalled = true
      task.text_recalls = facts.is_for_text and (task.text_recalls or 0) + 1 or task.text_recalls
      task.approved = nil
      task.acceptance = nil
    end,
    tell = function(_, facts, name)
      return { message = ("  %s goes back to the agent with %s"):format(name, facts.cause), recalled = true }
    end,
  },
  continue = {
    from = { "claimed" },
    to = "ready",
    apply = function(task, facts)
      task.partials = task.partials + 1
      task.continues = true
      task.progress = facts.fingerprint
    end,
    tell = function(_, _, name)
      return { message = ("  %s is partly done"):format(name) }
    end,
  },
  reject = {
    from = { "claimed", "landing" },
    to = "ready",
    apply = note_problem,
    tell = tell_problem("goes back to the agent"),
  },
  fail = {
    from = { "ready", "claimed", "landing" },
    to = "failed",
    apply = note_problem,
    tell = tell_problem("has failed"),
  },
  block = {
    from = { "claimed" },
    to = "blocked",
    apply = function(task, facts)
      task.question = facts.question
      task.approvable = facts.approvable
      task.answer = nil
      task.problem = nil
    end,
    tell = function(task, _, name)
      return { message = ("  %s is blocked: %s"):format(name, task.question), note = task.question }
    end,
  },
  answer = {
    from = UNACCEPTED,
    to = "ready",
    apply = function(task, facts)
      task.question = facts.question
      task.answer = facts.answer
      task.rejections = 0
    end,
    tell = function()
      return {}
    end,
  },
  approve = {
    from = { "ready" },
    to = "claimed",
    apply = function(task)
      task.approved = true
    end,
  },
  -- Whoever wanted it no longer does.
  withdraw = { from = { "claimed" }, to = "ready" },
  pass = {
    from = { "claimed" },
    to = "landing",
    apply = function(task, acceptance)
      task.acceptance = acceptance
    end,
  },
  -- After a stop the work is weighed again, against the branch as it is by then.
  reweigh = {
    from = { "ready", "landing" },
    to = "claimed",
    apply = function(task, facts)
      task.claim = facts.claim or task.claim
      task.acceptance = nil
    end,
  },
  -- From any state, since git may know of a commit that the journal has lost.
  accept = {
    from = UNACCEPTED,
    to = "accepted",
    apply = function(task, facts)
      local whole = task.remarks and task.remarks.account or task.claim and task.claim.text
      local account = whole and wf.text.head(whole:gsub("%s+", " "), ACCOUNT_SHOWN)
      local for_you = task.remarks and task.remarks.for_you
      forget_all_but(task, { "id", "attempts", "generation", "cost", "tokens", "maker" })
      task.remarks = for_you and { for_you = for_you }
      task.attempts = math.max(task.attempts, 1)
      task.outcome = facts.outcome
      task.commit = facts.commit
      task.base = facts.base
      task.account = account
      task.whole_account = whole and #whole > ACCOUNT_SHOWN and whole or nil
    end,
    tell = function(task, facts, name)
      local count = #facts.files
      local details = { task.commit and task.commit:sub(1, 7) }
      local changed = ("%d file%s"):format(count, count == 1 and "" or "s")
      table.insert(details, task.outcome == "unchanged" and task.account or changed)
      table.insert(details, task.cost and ("$%.2f"):format(task.cost))
      return {
        message = ("  %s is %s: %s"):format(name, task.outcome, table.concat(details, ", ")),
        commit = task.commit,
        base = facts.onto,
        note = task.account,
        files = wf.json.array(table.move(facts.files, 1, FILES_SHOWN, 1, {})),
        file_count = count,
      }
    end,
  },
  -- Its checks have been run again, on a later tree. It stays accepted, so it is never paid for twice.
  recheck = {
    from = { "accepted" },
    apply = function(task, facts)
      task.doubt = facts.doubt
    end,
    tell = function(task, _, name)
      local news = task.doubt and "is no longer verified: " .. task.doubt.note or "passes its checks again"
      return { message = ("  %s %s"):format(name, news), note = task.doubt and task.doubt.note or task.account }
    end,
  },
  -- A person has rebased its commit.
  relocate = {
    from = { "accepted" },
    apply = function(task, facts)
      task.commit = facts.commit
    end,
    tell = function(task)
      return { commit = task.commit }
    end,
  },
  reopen = {
    from = { "accepted" },
    to = "ready",
    apply = function(task)
      forget_all_but(task, { "id", "generation" })
      task.attempts = 0
      task.generation = (task.generation or 0) + 1
    end,
  },
}

---@param id string
---@return task.Task
function states.load(id)
  return scope.get("task:" .. id) or { id = id, state = "ready", attempts = 0, rejections = 0, partials = 0 }
end

---The word for how it stands, as results and displays have it.
---@param task task.Task
---@return task.Outcome|"blocked"|"failed"|"pending"
function states.status(task)
  if task.state == "blocked" or task.state == "failed" then
    return task.state --[[@as "blocked"|"failed"]]
  end
  return task.doubt and task.doubt.status or task.outcome or "pending"
end

---Changes the task, journals it, and tells displays.
---@param task task.Task
---@param event_name string
---@param facts table
---@param view task.View
function states.transition(task, event_name, facts, view)
  local event = EVENTS[event_name]
  if not list.set(event.from)[task.state] then
    local message = ("%s is %s, so `%s` cannot happen to it"):format(view.name, task.state, event_name)
    wf.fail({ kind = "state_error", message = message })
  end
  if event.apply then
    event.apply(task, facts)
  end
  task.state = event.to or task.state
  -- Git keeps a commit; without one, nothing but the journal says that the work was accepted.
  scope.save({ ["task:" .. task.id] = task }, { sync = event_name == "accept" and not task.commit })
  local fields = event.tell and event.tell(task, facts, view.name)
  if fields and view.on_change then
    view.on_change(task)
  end
  if fields and view.is_listed then
    fields.id, fields.lane, fields.status = task.id, view.lane, fields.status or states.status(task)
    fields.attempt, fields.cost, fields.tokens = task.attempts, task.cost, task.tokens
    fields.place = places.describe(view.lane)
    if task.maker then
      fields.agent, fields.model = task.maker.agent, task.maker.model
    end
    wf.emit("task", fields)
  elseif fields and fields.message and event_name ~= "accept" then
    wf.log(fields.message)
  end
end

return states
