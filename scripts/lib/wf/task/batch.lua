-- Running a script's tasks until each has landed, failed or been given up.

local choosing = require("wf.task.choosing")
local jobs = require("wf.task.job")
local list = require("list")
local pool = require("wf.task.pool")
local results = require("wf.task.result")
local review = require("wf.task.review")
local scope = require("wf.scope")
local settings = require("wf.build.settings")
local sites = require("wf.task.site")
local tasks = require("wf.task.loop")
local workspaces = require("wf.workspace")

local batches = {}

---@class task.Batch
---@field orders task.Order[]
---@field project workspace.Project
---@field width integer? How many lanes it uses; absent in the checkout.
---@field shape fun(job: task.Job, task: task.Task)? Adapts each job.

---@param id string
---@return task.View
local function view(id)
  return { name = "task " .. id, is_listed = true }
end

---@param id string
---@return boolean
local function has_landed(id)
  return tasks.load(id).state == "accepted"
end

---Whether it could be worked on now.
---@param order task.Order
---@return boolean
local function is_ready(order)
  local state = tasks.load(order.id).state
  if state == "accepted" or state == "failed" or state == "blocked" or results.extras(order.id).is_parked then
    return false
  end
  return not list.find(order.after, function(id)
    return not has_landed(id)
  end)
end

---@param order task.Order
---@return boolean
local function is_asking(order)
  return tasks.load(order.id).state == "blocked" and not results.extras(order.id).is_given_up
end

---Whether a resume can give the results without touching the work tree. It first renews what is to be tried again.
---@param orders task.Order[]
---@return boolean
function batches.is_over(orders)
  local is_doubted, host = false, sites.host()
  for _, order in ipairs(orders) do
    local task, extras, is_retried = tasks.load(order.id), results.extras(order.id), sites.take_retry(order.id)
    local is_wanted_anew = host and (extras.visit or host.visit) ~= host.visit
    if is_wanted_anew and task.state == "accepted" then
      tasks.transition(task, "reopen", {}, view(order.id))
    elseif (is_retried or is_wanted_anew) and task.state ~= "accepted" then
      tasks.transition(task, "renew", {}, view(order.id))
      results.note(order.id, { is_given_up = false, is_parked = extras.score ~= nil and extras.is_parked or false })
    end
    if host then
      results.note(order.id, { visit = host.visit })
    end
    is_doubted = is_doubted or is_retried and task.doubt ~= nil
  end
  sites.note_orders(orders)
  local has_work = list.find(orders, is_ready) or list.find(orders, is_asking)
  return not (has_work or is_doubted or sites.was_cut_off(list.pluck(orders, "id")))
end

---Refuses now what would make every attempt fail.
---@param batch task.Batch
local function require_workable(batch)
  local project, first = batch.project, list.find(batch.orders, is_ready)
  if not first then
    return
  end
  choosing.check()
  local subject = jobs.subject(first)
  local objection = project.commits and workspaces.try_message(project, subject)
  if objection then
    local message = ("the commit-msg hook refuses the subject `%s`\n%s"):format(subject, wf.text.tail(objection, 1000))
    wf.fail({ kind = "script", message = message, hint = "give the task a `title` that it accepts" })
  end
  if batch.width then
    local commands = {}
    for _, order in ipairs(batch.orders) do
      table.move(order.checks, 1, #order.checks, #commands + 1, commands)
    end
    local lease <close> = workspaces.lease(project, first.id)
    workspaces.require_separable(project, commands)
    workspaces.try_lane(project, commands, lease.number)
  end
end

---Takes the workspaces, and tells displays of the tasks. Hold the result in a `<close>` variable.
---@param orders task.Order[]
---@param options task.Options
---@return task.Batch
function batches.open(orders, options)
  local width = math.tointeger(options.jobs or settings.jobs) or 0
  if width < 1 then
    wf.fail({ kind = "api", message = "`jobs` must be a whole number, 1 or more" })
  end
  local needs_lane = orders[1].work ~= nil and not orders[1].in_checkout
  local in_lanes = needs_lane or (options.jobs or #orders > 1) and width > 1
  local visit = sites.enter(list.pluck(orders, "id"), { in_lanes = in_lanes == true, branch = options.branch })
  for _, order in ipairs(orders) do
    wf.emit("task", { id = order.id, title = order.title, depends_on = order.after })
  end
  local batch = { orders = orders, project = visit.project, width = visit.in_lanes and math.min(width, #orders) or nil }
  return setmetatable(batch, getmetatable(visit))
end

---@param batch task.Batch
---@param order task.Order
---@param space workspace.Workspace
local function work(batch, order, space)
  local task = tasks.load(order.id)
  local job = jobs.new(order, task)
  job.lane = space.lane
  if batch.shape then
    batch.shape(job, task)
  end
  tasks.run(task, job, space)
  if task.state == "ready" and tasks.is_spent(task, job.partials) then
    tasks.transition(task, "fail", { problem = "the agent is still only partly done" }, job)
  end
  local left = workspaces.park(space)
  local where = left and left.parked and left.ref or nil
  if task.state ~= "accepted" then
    -- A try that is held may yet win.
    local is_held = job.hold and task.state == "claimed"
    local message = where and not is_held and ("  the work on %s is parked at %s"):format(job.name, where) or nil
    local status = not is_held and results.extras(order.id).is_parked and "parked" or nil
    wf.emit("task", { id = order.id, status = status, parked = where, message = message })
  end
end

---Works on every task that is ready, and on those that become so.
---@param batch task.Batch
function batches.work(batch)
  require_workable(batch)
  local waiting = list.concat(batch.orders)
  local function take_up()
    if wf.pause_requested() then
      wf.pause({ reason = "user_abort", message = "someone asked it to wait" })
    end
    for index, order in ipairs(waiting) do
      if is_ready(order) then
        return table.remove(waiting, index)
      end
    end
  end
  if batch.width then
    return pool.run(batch.project, batch.width, {
      next = take_up,
      work = function(order, lane)
        work(batch, order, lane)
      end,
    })
  end
  for order in take_up do
    work(batch, order, batch.project.checkout)
  end
end

---Puts the first blocked task to a person. With nobody there, the run pauses until `wf answer`.
---@param batch task.Batch
---@return boolean asked
function batches.unblock(batch)
  local order = list.find(batch.orders, is_asking)
  if not order then
    return false
  end
  local task = tasks.load(order.id)
  local question, is_approvable = task.question, task.approvable
  local answer = scope.ask("task/" .. order.id, {
    question = ("Task %s (%s) is blocked. %s"):format(order.id, order.title, question),
    choices = { is_approvable and "accept" or "continue", "skip", "abort" },
    free_text = true,
  })
  if answer == "abort" then
    wf.fail({ reason = "user_abort", message = "aborted at task " .. order.id })
  elseif answer == "skip" then
    results.note(order.id, { is_given_up = true })
  else
    tasks.transition(task, "answer", { question = question, answer = answer }, view(order.id))
  end
  if is_approvable and answer == "accept" then
    tasks.transition(task, "approve", {}, view(order.id))
  end
  workspaces.admit(batch.project, true)
  return true
end

---Calls `look` with a workspace at the tip of the branch, if there are commits.
---@param visit { project: workspace.Project, in_lanes: boolean }
---@param orders task.Order[]
---@param look fun(orders: task.Order[], space: workspace.Workspace)
local function look_back(visit, orders, look)
  local project = visit.project
  if project.commits then
    local lease <close> = visit.in_lanes and workspaces.lease(project) or nil
    local space = lease and workspaces.lane(project, lease.number) or project.checkout
    workspaces.look(space)
    look(orders, space)
  end
end

---Checks again what has landed, and says what is still waiting.
---@param batch task.Batch
function batches.conclude(batch)
  look_back({ project = batch.project, in_lanes = batch.width ~= nil }, batch.orders, review.call)
  for _, order in ipairs(batch.orders) do
    local awaited = list.find(order.after, function(id)
      return not has_landed(id)
    end)
    if awaited then
      local note = ("it waits for task %s, which has not landed"):format(awaited)
      results.note(order.id, { summary = note })
      wf.emit(
        "task",
        { id = order.id, status = "skipped", note = note, message = ("  task %s: %s"):format(order.id, note) }
      )
    end
  end
end

---@param orders task.Order[]
---@return task.Result[]
function batches.results(orders)
  return list.map(list.pluck(orders, "id"), results.of)
end

---@param orders task.Order[]
---@param options task.Options
---@return task.Result[]
function batches.run(orders, options)
  local is_new = orders[1] and not results.is_known(orders[1].id)
  if not batches.is_over(orders) or is_new then
    local batch <close> = batches.open(orders, options)
    repeat
      batches.work(batch)
    until not batches.unblock(batch)
    batches.conclude(batch)
  end
  return batches.results(orders)
end

---When a workflow has returned: parks the work of a task that it has not taken up again, and checks again the tasks of
---all its calls but the last.
function batches.finish()
  local calls, unfinished = sites.calls(), sites.unfinished()
  local earlier = list.concat(table.unpack(calls, 1, #calls - 1))
  local has_checks = list.find(earlier, function(order)
    return order.checks[1] and has_landed(order.id)
  end)
  if sites.has_had_host() or not (unfinished[1] or has_checks) or not sites.conclude() then
    return
  end
  local in_lanes = sites.used_lanes()
  local visit <close> = sites.enter({}, { in_lanes = in_lanes })
  workspaces.park(visit.project.checkout)
  for _, id in ipairs(unfinished) do
    local ref = results.of(id).parked
    if ref and tasks.is_in_hand(tasks.load(id)) then
      scope.notice("task %s was interrupted and not taken up again; its work is at %s", id, ref)
    end
  end
  look_back(visit, earlier, review.earlier_calls)
end

wf.on_return(batches.finish)

return batches
