-- How each phase stands, by the plan and its task together; and the run's result.

local budget = require("wf.agent.budget")
local for_person = require("wf.plan.for_person")
local list = require("list")
local scope = require("wf.scope")
local tasks = require("wf.task.loop")
local workspaces = require("wf.workspace")

local standing = {}

---@alias build.Outcome task.Outcome|"pending"|"blocked"|"failed"|"skipped"

---@param build build.Build
---@param id string
---@return task.Task
function standing.task(build, id)
  build.tasks[id] = build.tasks[id] or tasks.load(id)
  return build.tasks[id]
end

---@param build build.Build
---@param id string
---@return boolean
function standing.is_accepted(build, id)
  return standing.task(build, id).state == "accepted"
end

---Whether the plan says that it is done, and this run is not to build it again.
---@param build build.Build
---@param phase plan.Phase
---@return boolean
function standing.is_done(build, phase)
  return phase.status == "done" and not build.again[phase.id]
end

---Whether the phases that depend on it may start.
---@param build build.Build
---@param phase plan.Phase
---@return boolean
function standing.is_settled(build, phase)
  return standing.is_done(build, phase)
    or phase.status == "skipped" and not build.again[phase.id]
    or build.before_start[phase.id]
    or standing.is_accepted(build, phase.id)
end

---What a person must be asked before its agent starts.
---@param build build.Build
---@param phase plan.Phase
---@return string?
function standing.question(build, phase)
  if build.options.question then
    return build.options.question(phase)
  end
  return phase.question
end

---@param build build.Build
---@param phase plan.Phase
---@return build.Outcome outcome
---@return string? note Why this run left it out.
function standing.outcome(build, phase)
  local task = standing.task(build, phase.id)
  local status = tasks.status(task)
  if task.state == "accepted" then
    return status
  elseif standing.is_done(build, phase) then
    return "skipped", "already done"
  elseif standing.is_settled(build, phase) then
    local left_out = next(build.again) and "not asked for" or "before the start phase"
    return "skipped", phase.status == "skipped" and "skipped in the plan" or left_out
  elseif build.skipped[phase.id] then
    return "skipped"
  elseif status == "pending" and not task.answer and (phase.status == "blocked" or standing.question(build, phase)) then
    return "blocked"
  end
  return status
end

---@param id string
---@return string? ref Where its unfinished work is parked.
function standing.parked(id)
  local work = workspaces.work(id)
  return work.parked and work.ref or nil
end

---@param build build.Build
---@param phase plan.Phase
---@return table
local function result_of(build, phase)
  local task, outcome, note = standing.task(build, phase.id), standing.outcome(build, phase)
  return {
    id = phase.id,
    outcome = outcome,
    attempts = task.attempts,
    commit = task.commit or wf.json.null,
    cost_usd = task.cost,
    tokens = task.tokens,
    note = note,
  }
end

---What this build has spent. A copy of `budget` from wf 0.1 knows only what the whole run has.
---@return agent.Spent
function standing.spent()
  return budget.spent_here and budget.spent_here() or budget.spent()
end

---@return number
local function cost()
  return math.floor(standing.spent().cost * 1e6 + 0.5) / 1e6
end

---The run's result, as `--json` prints it.
---@param build build.Build
---@return table
function standing.result(build)
  local exported = wf.run.dir and scope.path("checkpoint.json")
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
function standing.publish(build)
  wf.result(standing.result(build))
  local rows = list.map(build.plan.phases, function(phase)
    local outcome, note = standing.outcome(build, phase)
    local question = outcome == "blocked"
      and (standing.task(build, phase.id).question or standing.question(build, phase))
    return {
      id = phase.id,
      title = phase.title,
      status = note == "already done" and "done" or outcome,
      note = note or question or nil,
      parked = standing.parked(phase.id),
      depends_on = list.pluck(phase.after, "id"),
    }
  end)
  local left = for_person.read(build.plan)
  wf.emit("tasks", {
    path = build.plan.path,
    noun = "phase",
    tasks = rows,
    head = build.project.checkout.state.head,
    criteria = left.criteria[1] and left.criteria,
    questions = left.questions[1] and list.pluck(left.questions, "text"),
  })
end

---How a phase's task is shown, and keeps its part of the result current.
---@param build build.Build
---@param id string
---@return task.View
function standing.view(build, id)
  return {
    name = "phase " .. id,
    is_listed = true,
    on_change = function(task)
      local phase = build.plan.by_id[id]
      if phase then
        wf.result(result_of(build, phase), "phases", phase.index)
      end
      if task.cost then
        wf.result(cost(), "cost_usd")
      end
    end,
  }
end

---@param build build.Build
---@param id string
---@param event string
---@param facts table?
function standing.transition(build, id, event, facts)
  tasks.transition(standing.task(build, id), event, facts or {}, standing.view(build, id))
end

---Leaves a phase out for the rest of this session.
---@param build build.Build
---@param id string
---@param message string?
function standing.skip(build, id, message)
  build.skipped[id] = true
  standing.view(build, id).on_change(standing.task(build, id))
  wf.emit("task", { id = id, status = "skipped", message = message })
end

return standing
