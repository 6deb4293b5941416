-- A state that a user has added. It is not run again once it has finished, and what it changes lands as a task's work.

local choosing = require("wf.task.choosing")
local finally = require("wf.finally")
local gates = require("wf.build.gates")
local jobs = require("wf.task.job")
local oversight = require("wf.build.oversight")
local phases = require("wf.build.phase")
local scope = require("wf.scope")
local settings = require("wf.build.settings")
local sites = require("wf.task.site")
local tasks = require("wf.task.loop")
local workspaces = require("wf.workspace")

local own_state = {}

local MOST_VISITS = 20
local MEND = "The step `%s` of the build has changed files. Keep what it did, and mend what is wrong with it."

---@class build.Visit
---@field build build.Build
---@field name string
---@field key string
---@field id string Of the task that holds what the function changes.
---@field loan workspace.Loan? While the function has the workspace.

---@param visit build.Visit
---@param task task.Task
---@return task.Job
local function job_for(visit, task)
  local build = visit.build
  local job = jobs.new({
    id = visit.id,
    title = "Changes of the state " .. visit.name,
    prompt = MEND:format(visit.name),
    agent = choosing.for_role(build.agent, "fix", build.args),
    role = "fix",
    attempts = settings.attempts,
    checks = {},
    judges = {},
    after = {},
  }, task)
  job.needs_claim = false
  return job
end

---The workspace, with whatever the state has changed and not landed.
---@param visit build.Visit
---@return workspace.Workspace
---@return workspace.Survey
local function take(visit)
  local project = visit.build.project
  local lane = project.beside and project.lanes[1]
  local space = lane and lane.state.holder == visit.id and lane or gates.workspace(visit.build)
  return space, workspaces.take(space, visit.id)
end

---Checks and commits what the function has changed so far. An agent is called only if that is not accepted.
---@param visit build.Visit
local function settle(visit)
  if visit.loan then
    visit.loan.take_back()
    visit.loan = nil
  end
  local task, space, survey = tasks.load(visit.id), take(visit)
  local job = job_for(visit, task)
  if not tasks.is_in_hand(task) then
    if survey.head == space.state.base and not workspaces.change(space, survey).any then
      workspaces.park(space)
      return
    end
    tasks.transition(task, task.state == "accepted" and "reopen" or "renew", {}, job)
    -- With no model to mend it, the first rejection is the last.
    local claim = { status = "done", text = "", is_free = not job.agent.adapter.scripted }
    tasks.transition(task, "reweigh", { claim = claim }, job)
  end
  job.attempts = job.agent.adapter.scripted and 1 or job.attempts
  wf.emit("task", { id = visit.id, title = "Changes of the state " .. visit.name })
  sites.note_in_hand({ visit.id }, space.lane ~= nil)
  tasks.run(task, job, space)
  if task.state ~= "accepted" then
    phases.park(space)
    wf.fail({
      kind = "execution_error",
      message = ("what the state %s changed is not accepted: %s"):format(visit.name, wf.text.head(task.problem, 1500)),
      hint = "mend the cause, then run `wf resume`",
    })
  end
  sites.note_at_rest()
end

---@param visit build.Visit
---@return string dir
local function lend(visit)
  local space = take(visit)
  visit.loan = workspaces.open_loan(space)
  return space.dir
end

---A subject that a person has set is there to please a hook; the default one would call the task a phase.
---@param id string
---@param title string
---@return string
local function subject(id, title)
  return settings.commit_subject:find("^Phase ") and wf.text.head(title, 200) or phases.subject(id, title)
end

---@param visit build.Visit
---@return task.Host
local function host_for(visit)
  local build = visit.build
  return {
    project = build.project,
    agent = build.agent,
    visit = visit.key,
    subject = subject,
    has_id = function(id)
      return build.plan.by_id[id] ~= nil or id == visit.id
    end,
    env = function(space)
      return gates.env(build, space)
    end,
    checks = function(space)
      return gates.of_project(build, space)
    end,
    on_claim = function()
      oversight.review(build)
    end,
    on_accepted = function(passed)
      gates.note_accepted(build, passed)
    end,
    make_way = function()
      settle(visit)
      return finally(function(err)
        if not err then
          lend(visit)
        end
      end)
    end,
  }
end

---@param visit build.Visit
---@param state build.StateFunction
---@return string? next
local function call(visit, state)
  if tasks.is_in_hand(tasks.load(visit.id)) then
    settle(visit)
  end
  local _ <close> = finally(function(err)
    if err and visit.loan then
      visit.loan.take_back(true)
    end
  end)
  local chosen = state(visit.build, lend(visit))
  if chosen and type(chosen) ~= "string" then
    local message = ("the state %s returned a %s"):format(visit.name, type(chosen))
    wf.fail({ kind = "script", message = message, hint = "return the name of the next state, or nothing" })
  end
  return chosen or nil
end

---@param build build.Build
---@param name string
---@return string key Of this visit in the journal.
local function count_visit(build, name)
  local visits = build.visits[name] or { all = 0, new = 0 }
  build.visits[name] = visits
  visits.all = visits.all + 1
  local key = ("state:%s:%d"):format(name, visits.all)
  visits.new = visits.new + (scope.get(key) and 0 or 1)
  if visits.new > MOST_VISITS then
    wf.fail({
      kind = "state_error",
      message = ("the build has come to the state %s %d times"):format(name, MOST_VISITS),
      hint = "have its function return a state that leads on; `wf resume` allows as many visits again",
    })
  end
  return key
end

---@param build build.Build
---@param name string
---@param state build.StateFunction
---@return string? next
function own_state.visit(build, name, state)
  local key = count_visit(build, name)
  local visit = { build = build, name = name, key = key, id = ("(%s)"):format(name) }
  local record = scope.get(key)
  if record and record.is_settled then
    return record.next
  end
  sites.set_host(host_for(visit))
  local _ <close> = finally(function()
    sites.set_host(false)
  end)
  if not record then
    wf.log("State: " .. name)
    record = { next = call(visit, state) }
    scope.save({ [key] = record })
  end
  settle(visit)
  record.is_settled = true
  scope.save({ [key] = record }, { sync = true })
  return record.next
end

return own_state
