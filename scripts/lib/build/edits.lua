-- What was changed in the plan's phases since wf last read it, and what to make of that.

local list = require("list")
local plans = require("plan")
local records = require("build.records")

local edits = {}

---@param build build.Build
---@param plan plan.Plan
function edits.report_deletions(build, plan)
  local now = plans.snapshot(plan)
  for _, id in ipairs(list.keys(build.known.marks)) do
    local tasks = list.map(list.keys(build.known.marks[id]), function(key)
      return now[id] and not now[id][key] and key:match("^task:(.*)#%d+$") or nil
    end)
    if not now[id] then
      records.notice(build, ("phase %s was deleted from the plan during the run"):format(id))
      if build.known.statuses[id] ~= "done" and not records.is_recorded(build, id) then
        build.state.dropped = list.concat(build.state.dropped or {}, { id })
      end
    elseif #tasks > 0 then
      records.notice(
        build,
        ("tasks of phase %s were deleted from the plan or reworded: %s"):format(id, list.show(tasks))
      )
    end
  end
end

---The open tasks that the phase did not have when the plan was last read, or when it was accepted.
---@param build build.Build
---@param phase plan.Phase
---@return string[]
function edits.added_tasks(build, phase)
  local known = build.known.marks[phase.id]
  return list.map(known and phase.marks or {}, function(mark)
    return mark.done and not known[mark.key] and mark.key:match("^task:(.*)#%d+$") or nil
  end)
end

---A task that no agent has been shown must not be ticked with the rest of its phase.
---@param build build.Build
---@param plan plan.Plan
function edits.note_additions(build, plan)
  for _, phase in ipairs(plan.phases) do
    local record, added = records.of(build, phase.id), edits.added_tasks(build, phase)
    if added[1] and records.is_recorded(build, phase.id) then
      local message = "tasks were added to phase %s after it was accepted, and are not done: %s"
      records.notice(build, message:format(phase.id, list.show(added)))
    elseif added[1] and record.stage then
      record.unseen = list.concat(record.unseen or {}, added)
      records.save(build, { phase = phase, lazily = true })
    end
  end
end

---The marks to put back. Skipping or blocking a phase that no agent has in hand claims no progress, and is obeyed.
---@param build build.Build
---@param plan plan.Plan
---@return plan.Snapshot
function edits.marks_to_restore(build, plan)
  local wanted = { [""] = not build.state.recent[1] and build.known.marks[""] or nil }
  for _, phase in ipairs(plan.phases) do
    local was, in_hand = build.known.statuses[phase.id], records.of(build, phase.id).stage
    local set_aside = was ~= phase.status and phase.status ~= "done" and (phase.status ~= "open" or was ~= "done")
    if not was and phase.status == "done" and build.known.marks[""] then
      records.notice(build, ("phase %s was added during the run, already marked as done"):format(phase.id))
    elseif set_aside and not in_hand and not records.is_recorded(build, phase.id) then
      if was and phase.status == "skipped" then
        records.notice(build, ("phase %s was marked as skipped during the run"):format(phase.id))
        build.state.dropped = list.concat(build.state.dropped or {}, { phase.id })
      end
    elseif not records.is_recorded(build, phase.id) then
      wanted[phase.id] = build.known.marks[phase.id]
    end
  end
  return wanted
end

return edits
