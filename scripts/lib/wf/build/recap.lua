-- Where a build stands, in words for a conversation that has not seen it.

local list = require("list")
local prompts = require("prompts")
local schedule = require("wf.build.schedule")
local scope = require("wf.scope")
local standing = require("wf.build.standing")

local recap = {}

local REMAINING_SHOWN = 20

---The latest account is given whole, since its end may be meant for the next phase. Others point to their commits.
---@param task task.Task
---@param is_latest boolean
---@return string
local function account_of(task, is_latest)
  if task.whole_account and is_latest then
    return (task.whole_account:gsub("\n", "\n  "))
  elseif task.whole_account and task.commit then
    return ("%s (the rest is in commit %s)"):format(task.account, task.commit:sub(1, 7))
  end
  return task.account or ""
end

---The phases that were accepted last, those that were rejected, and those that are left.
---@param build build.Build
---@return string
function recap.summary(build)
  local plan, recent, remaining = build.plan, build.state.recent, schedule.remaining(build)
  local lines = { ("%d of the %d phases of %s are done."):format(#plan.phases - #remaining, #plan.phases, plan.path) }
  for index, id in ipairs(recent) do
    local task, title = standing.task(build, id), plan.by_id[id] and plan.by_id[id].title or ""
    local account = account_of(task, index == #recent)
    table.insert(lines, ("- Phase %s, %s: %s. %s"):format(id, title, task.outcome or "pending", account))
  end
  for _, phase in ipairs(remaining) do
    local problem = standing.task(build, phase.id).problem
    if problem then
      table.insert(lines, ("- Phase %s, %s: not accepted: %s"):format(phase.id, phase.title, problem:match("[^\n]*")))
    end
  end
  if remaining[1] then
    table.insert(lines, ("Still to do: phase %s."):format(list.show(list.pluck(remaining, "id"), REMAINING_SHOWN)))
  end
  return table.concat(lines, "\n")
end

---What a fresh conversation is told beside its first prompt.
---@param build build.Build
---@return string?
function recap.briefing(build)
  local state = build.state
  local path = state.summary and scope.path(state.summary)
  if not (path or state.recent[1]) then
    return nil
  end
  local handed_on = path and state.completed == 0 and wf.fs.exists(path) and wf.fs.read(path)
  return wf.render(prompts.briefing, { summary = handed_on or recap.summary(build), path = path })
end

return recap
