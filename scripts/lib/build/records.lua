-- What a build has tried, as the journal keeps it, and how each phase stands.

local budget = require("wf.agent.budget")
local list = require("list")

local records = {}

---@alias build.Outcome "pending"|"verified"|"unverified"|"unchanged"|"blocked"|"failed"|"skipped"

---@class build.Record
---@field outcome build.Outcome
---@field attempts integer
---@field stage "working"|"claimed"|"accepting"|nil How far the attempt in hand has got.
---@field iteration integer? The one in which it was last taken up; the next three count within it.
---@field rejections integer?
---@field partials integer?
---@field set_aside boolean?
---@field base build.Base? The tree as the phase found it.
---@field head string? HEAD after the last call.
---@field claim build.Claim?
---@field continues boolean? The next call belongs to the same attempt.
---@field feedback string? For the next call.
---@field unseen string[]? Tasks that were added to it after the last call began.
---@field problem string? Why the last attempt was rejected.
---@field progress string? A fingerprint of the work at the last `partial`.
---@field conflicts string[]? Files that a merge left markers in.
---@field lane integer? The one that it was interrupted in.
---@field parked build.Parked?
---@field returning boolean? The parked work is being put back.
---@field empty boolean? There turned out to be nothing to park.
---@field had_ref boolean?
---@field verdict build.Verdict? While it is being accepted.
---@field question string?
---@field questions integer?
---@field answer string?
---@field acceptable boolean? The question is whether to accept it unchanged.
---@field approved boolean? A person has said so.
---@field proof string?
---@field account string? What the agent said that it did.
---@field commit string?
---@field cost number?
---@field tokens integer?
---@field growth integer? Tokens that it added to conversations.

---@class build.State
---@field run string
---@field plan string The plan's path, which an agent may change.
---@field secret string Seals the commits that wf makes, since an agent may imitate their trailers.
---@field head string? HEAD when the latest session began.
---@field closed boolean? That session ended in order, having looked over the plan.
---@field reason string? Why it stopped.
---@field iteration integer
---@field open boolean? Whether that iteration is under way.
---@field completed integer Phases accepted in it.
---@field progressed boolean?
---@field idle integer Iterations running without progress.
---@field allowance integer The `max_iterations` from which `limit` was worked out.
---@field limit integer
---@field summary string? The last iteration's summary: a file in the run's directory.
---@field recent string[] The ids of the phases accepted last.
---@field growth { tokens: integer, phases: integer }
---@field green table<string, boolean> Whether each project check has ever passed.
---@field detected string? The project's usual test command.
---@field debug_rounds integer?
---@field lanes integer? How many work trees may exist.
---@field lanes_fit boolean? The project's checks have passed in one.
---@field dropped string[]? Phases that were skipped or deleted in the plan while the run was going.

---@class build.Build
---@field args table
---@field plan plan.Plan
---@field agent agent.Agent
---@field state build.State
---@field records table<string, build.Record>
---@field tree build.Tree The checkout.
---@field known build.Known
---@field previous table<string, any> The journal of the run that this one replaces.
---@field notices string[] For the summary.
---@field running table<string, boolean> The phases that are in a lane now.
---@field judges build.Judge[] Further conditions on accepting a phase.
---@field machine machine.Position
---@field before_start table<string, boolean> The phases before the start phase.
---@field timeout number? Overrides the limit on an agent call.
---@field gives_up (fun(record: build.Record): boolean)? Whether a rejected phase fails at once, with attempts to spare.

local ACCEPTED = list.set({ "verified", "unverified", "unchanged" })

---@param build build.Build
---@param id string
---@return build.Record
function records.of(build, id)
  local record = build.records[id]
  if not record then
    record = wf.checkpoint.get("phase:" .. id) or { outcome = "pending", attempts = 0 }
    build.records[id] = record
  end
  return record
end

---@param record build.Record
---@return boolean
function records.is_accepted(record)
  return ACCEPTED[record.outcome] == true
end

---Whether the phase's marks in the plan are wf's own.
---@param build build.Build
---@param id string
---@return boolean
function records.is_recorded(build, id)
  local record = records.of(build, id)
  return records.is_accepted(record) or record.stage == "accepting"
end

---Whether the phases that depend on it may start.
---@param build build.Build
---@param phase plan.Phase
---@return boolean
function records.is_settled(build, phase)
  local record = records.of(build, phase.id)
  return ACCEPTED[record.outcome]
    or record.stage ~= "accepting" and (phase.status == "done" or phase.status == "skipped" or build.before_start[phase.id])
    or false
end

---@param build build.Build
---@param phase plan.Phase
---@return build.Outcome outcome
---@return string? note Why this run left it out.
function records.outcome(build, phase)
  local record = records.of(build, phase.id)
  if ACCEPTED[record.outcome] or record.stage == "accepting" then
    return record.outcome
  elseif records.is_settled(build, phase) then
    return "skipped",
      phase.status == "done" and "already done"
        or phase.status == "skipped" and "skipped in the plan"
        or "before the start phase"
  elseif record.outcome == "pending" and not record.answer and (phase.status == "blocked" or phase.question) then
    return "blocked"
  end
  return record.outcome
end

---@param build build.Build
---@param phase plan.Phase
---@return table
local function result_of(build, phase)
  local record, outcome, note = records.of(build, phase.id), records.outcome(build, phase)
  return {
    id = phase.id,
    outcome = outcome,
    attempts = record.attempts,
    commit = record.commit or wf.json.null,
    cost_usd = record.cost,
    tokens = record.tokens,
    note = note,
  }
end

---@return number
local function cost()
  return math.floor(budget.spent().cost * 1e6 + 0.5) / 1e6
end

---The run's result, as `--json` prints it.
---@param build build.Build
---@return table
function records.result(build)
  local exported = wf.run.dir and wf.run.dir .. "/checkpoint.json"
  return {
    iterations = build.state.iteration,
    cost_usd = cost(),
    checkpoint = exported and wf.fs.exists(exported) and exported or wf.json.null,
    phases = list.map(build.plan.phases, function(phase)
      return result_of(build, phase)
    end),
  }
end

---Tells displays and `wf status` of all the phases.
---@param build build.Build
function records.publish(build)
  wf.result(records.result(build))
  wf.emit("tasks", {
    path = build.plan.path,
    noun = "phase",
    tasks = list.map(build.plan.phases, function(phase)
      local outcome, note = records.outcome(build, phase)
      local record = records.of(build, phase.id)
      local status = note == "already done" and "done" or outcome
      return {
        id = phase.id,
        title = phase.title,
        status = status,
        note = note or outcome == "blocked" and (record.question or phase.question) or nil,
        parked = record.parked and record.parked.ref,
        depends_on = list.pluck(phase.after, "id"),
      }
    end),
  })
end

---@class build.Saving
---@field phase { id: string }?
---@field tree build.Tree?
---@field lazily boolean? For what git can tell again, or what costs little to redo, after a power cut.

---Journals the counters, and with them, all or nothing, a phase's record and a tree.
---@param build build.Build
---@param saving build.Saving?
function records.save(build, saving)
  saving = saving or {}
  local phase = saving.phase
  local values = { state = build.state } ---@type table<string, table>
  if phase then
    values["phase:" .. phase.id] = records.of(build, phase.id)
  end
  if saving.tree then
    values[saving.tree.key] = saving.tree
  end
  wf.checkpoint.save(values, { sync = not saving.lazily })
end

---Tells displays and `wf status` of a change in one phase.
---@param build build.Build
---@param phase plan.Phase
---@param fields table For the `task` event.
function records.announce(build, phase, fields)
  local record, current = records.of(build, phase.id), build.plan.by_id[phase.id]
  if current then
    wf.result(result_of(build, current), "phases", current.index)
  end
  if record.cost then
    wf.result(cost(), "cost_usd")
  end
  fields.id, fields.attempt, fields.cost, fields.tokens = phase.id, record.attempts, record.cost, record.tokens
  fields.status = fields.status or record.outcome
  wf.emit("task", fields)
end

---Warns of something now, and again in the summary.
---@param build build.Build
---@param message string
function records.notice(build, message)
  wf.emit("notice", { level = "warn", message = message })
  if not list.set(build.notices)[message] then
    table.insert(build.notices, message)
    wf.checkpoint.save({ [("notice:%d"):format(#build.notices)] = message }, { sync = false })
  end
end

---@return string[]
function records.stored_notices()
  local notices = {}
  repeat
    local notice = wf.checkpoint.get(("notice:%d"):format(#notices + 1))
    notices[#notices + 1] = notice
  until not notice
  return notices
end

return records
