-- What was changed in the plan's phases since wf last read it, and what to make of that.

local list = require("list")
local marks = require("wf.plan.marks")
local scope = require("wf.scope")
local standing = require("wf.build.standing")
local tasks = require("wf.task.loop")

local edits = {}

---Says what has been deleted from the plan.
---@param build build.Build
---@param plan plan.Plan
---@return string[] dropped The phases among it that were still to do.
function edits.report_deletions(build, plan)
  local now = marks.snapshot(plan)
  return list.filter(list.keys(build.known.marks), function(id)
    if not now[id] then
      scope.notice("phase %s was deleted from the plan during the run", id)
      return build.known.statuses[id] ~= "done" and not standing.is_accepted(build, id)
    end
    local deleted = list.map(list.keys(build.known.marks[id]), function(key)
      return not now[id][key] and key:match("^task:(.*)#%d+$") or nil
    end)
    if deleted[1] then
      scope.notice("tasks of phase %s were deleted from the plan or reworded: %s", id, list.show(deleted))
    end
  end)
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
---@return table<string, string[]> unseen Those that were added to phases in hand.
function edits.report_additions(build, plan)
  local unseen = {}
  for _, phase in ipairs(plan.phases) do
    local added = edits.added_tasks(build, phase)
    if added[1] and standing.is_accepted(build, phase.id) then
      scope.notice(
        "tasks were added to phase %s after it was accepted, and are not done: %s",
        phase.id,
        list.show(added)
      )
    elseif added[1] and tasks.is_in_hand(standing.task(build, phase.id)) then
      unseen[phase.id] = added
    end
  end
  return unseen
end

---The marks to put back. Skipping or blocking a phase that no agent has in hand claims no progress, and is obeyed.
---@param build build.Build
---@param plan plan.Plan
---@param is_in_hand fun(id: string): boolean
---@return plan.Snapshot
---@return string[] skipped
function edits.marks_to_restore(build, plan, is_in_hand)
  local wanted, skipped = { [""] = not build.state.recent[1] and build.known.marks[""] or nil }, {}
  for _, phase in ipairs(plan.phases) do
    local was = build.known.statuses[phase.id]
    local is_set_aside = was ~= phase.status and phase.status ~= "done" and (phase.status ~= "open" or was ~= "done")
    local is_obeyed = standing.is_accepted(build, phase.id) or is_set_aside and not is_in_hand(phase.id)
    if not was and phase.status == "done" and build.known.marks[""] then
      scope.notice("phase %s was added during the run, already marked as done", phase.id)
    elseif not is_obeyed then
      wanted[phase.id] = build.known.marks[phase.id]
    elseif was and is_set_aside and phase.status == "skipped" and not standing.is_accepted(build, phase.id) then
      scope.notice("phase %s was marked as skipped during the run", phase.id)
      table.insert(skipped, phase.id)
    end
  end
  return wanted, skipped
end

return edits
