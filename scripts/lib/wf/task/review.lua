-- Whether a script's accepted tasks are still verified: their own checks again, on a later tree and in a clean copy.

local checks = require("checks")
local flakiness = require("wf.checks.flakiness")
local git = require("git")
local jobs = require("wf.task.job")
local list = require("list")
local reliance = require("wf.checks.reliance")
local scope = require("wf.scope")
local tasks = require("wf.task.loop")
local weighing = require("wf.task.weighing")
local workspaces = require("wf.workspace")

local review = {}

---The checks of those orders whose work is in `space`.
---@param orders task.Order[]
---@param space workspace.Workspace
---@return task.Check[]
local function checks_of(orders, space)
  local all = {}
  for _, order in ipairs(orders) do
    local task = tasks.load(order.id)
    local is_here = task.state == "accepted"
      and (not task.commit or order.checks[1] and git.descends(space.dir, task.commit, space.state.head or "HEAD"))
    for _, command in ipairs(is_here and order.checks or {}) do
      table.insert(all, not tasks.judges_change(command) and { command = command, phase = order.id } or nil)
    end
  end
  return all
end

---@param orders task.Order[]
---@return checks.Runner
local function runner(orders)
  local by_id = {}
  for _, order in ipairs(orders) do
    by_id[order.id] = order
  end
  return function(space, check)
    local task = tasks.load(check.phase)
    local result ---@type checks.Result
    local env = jobs.new(by_id[task.id], task).env(space)
    env.WF_BASE = task.base or env.WF_BASE
    workspaces.observe(space, nil, function()
      local run = space.trial_of and workspaces.check or flakiness.check
      result = run(space, check.command, { env = env, task = task.id })
    end)
    return result
  end
end

---@param id string
---@param doubt task.Doubt?
local function record(id, doubt)
  local task = tasks.load(id)
  if (doubt and doubt.note) ~= (task.doubt and task.doubt.note) then
    tasks.transition(task, "recheck", { doubt = doubt }, { name = "task " .. id, is_listed = true })
  end
  if doubt and doubt.status == "unverified" then
    scope.notice("task %s is not verified: %s", id, doubt.note)
  end
end

---@param all task.Check[]
---@param space workspace.Workspace
---@param run checks.Runner
---@param status "failed"|"unverified"
---@return table<string, task.Doubt> doubts By the task's id.
local function find_red(all, space, run, status)
  local results, doubts = {}, {}
  for _, check in ipairs(all) do
    local task, key = tasks.load(check.phase), weighing.key(check)
    if task.doubt or (task.commit or task.base) ~= space.state.head then
      results[key] = results[key] or run(space, check)
      local note = ("its check `%s` fails now that later tasks have landed"):format(checks.name(check.command))
      doubts[task.id] = doubts[task.id]
        or not results[key].ok and { status = status, note = note, command = check.command }
        or nil
    end
  end
  return doubts
end

---At the end of one call. A task that another of the call has broken has failed.
---@param orders task.Order[]
---@param space workspace.Workspace
function review.call(orders, space)
  local all, run = checks_of(orders, space), runner(orders)
  local doubts = find_red(all, space, run, "failed")
  local green = list.filter(all, function(check)
    return not doubts[check.phase]
  end)
  for _, found in ipairs(reliance.find(space, green, run)) do
    doubts[found.check.phase] =
      { status = "unverified", note = "its check " .. found.note, command = found.check.command }
  end
  for _, id in ipairs(list.keys(list.set(list.pluck(all, "phase")))) do
    record(id, doubts[id])
  end
end

---At the end of the workflow, which may have meant a later task to undo an earlier one, and has had their results.
---@param orders task.Order[]
---@param space workspace.Workspace
function review.earlier_calls(orders, space)
  local undoubted = list.filter(checks_of(orders, space), function(check)
    return not tasks.load(check.phase).doubt
  end)
  local doubts = find_red(undoubted, space, runner(orders), "unverified")
  for _, id in ipairs(list.keys(doubts)) do
    record(id, doubts[id])
  end
end

return review
