-- `task.best`: several tries at one thing, of which one lands.

local batches = require("wf.task.batch")
local list = require("list")
local results = require("wf.task.result")
local tasks = require("wf.task.loop")
local turns = require("wf.turns")

local contests = {}

---Has each job stop short of landing, with a score. Scores are taken one at a time, as a benchmark would want.
---@param score fun(change: task.Change): number?
---@return fun(job: task.Job, task: task.Task)
local function scoring(score)
  local turn = turns.new()
  return function(job, task)
    if results.extras(job.id).score then
      return -- It has won.
    end
    function job.hold(change)
      local _ <close> = turn()
      local value = score(change) or nil
      if value and not (type(value) == "number" and math.abs(value) < math.huge) then
        wf.fail({ kind = "script", message = ("task.best: `score` gave `%s`, which is no finite number"):format(value) })
      end
      wf.log(("  %s %s"):format(job.name, value and "scores " .. value or "is ruled out"))
      results.note_work(task, change.files)
      results.note(job.id, { is_parked = true, score = value })
    end
  end
end

---The order with the highest score, of those that have not failed to land; the first, of equals.
---@param orders task.Order[]
---@return task.Order?
local function leader(orders)
  local best, best_score = nil, -math.huge
  for _, order in ipairs(orders) do
    local score = results.extras(order.id).score
    if score and score > best_score and tasks.load(order.id).state ~= "failed" then
      best, best_score = order, score
    end
  end
  return best
end

---@param order task.Order?
---@return boolean
local function is_yet_to_land(order)
  return order ~= nil and tasks.load(order.id).state ~= "accepted" and not results.extras(order.id).is_given_up
end

---@param batch task.Batch
---@param orders task.Order[]
local function hold_contest(batch, orders)
  local has_winner = list.find(orders, function(order)
    local extras = results.extras(order.id)
    return extras.score and not extras.is_parked
  end)
  if not has_winner then
    -- Nobody is asked about a blocked try while another can win.
    repeat
      batches.work(batch)
    until leader(orders) or not batches.unblock(batch)
  end
  while is_yet_to_land(leader(orders)) do
    batch.orders = { leader(orders) }
    results.note(batch.orders[1].id, { is_parked = false })
    repeat
      batches.work(batch)
    until not batches.unblock(batch)
  end
end

---@param orders task.Order[]
local function announce_losers(orders)
  local has_winner = leader(orders) ~= nil
  for _, result in ipairs(batches.results(orders)) do
    local note = result.score and "it scored " .. result.score or "`score` ruled it out"
    if result.outcome == "parked" or result.outcome == "blocked" and has_winner then
      note = result.outcome == "blocked" and result.summary or note
      local message = ("  task %s does not land: %s%s"):format(
        result.id,
        note,
        result.parked and "; see " .. result.parked or ""
      )
      wf.emit("task", { id = result.id, status = "parked", note = note, message = message })
    end
  end
end

---@param orders task.Order[]
---@param options task.BestOptions
---@return task.Result winner
---@return task.Result[] all
function contests.run(orders, options)
  if list.concat(table.unpack(list.pluck(orders, "after")))[1] then
    wf.fail({ kind = "api", message = "task.best: its tasks start from one commit, so none can have `after`" })
  end
  local best = leader(orders)
  local has_winner = best and not is_yet_to_land(best)
  if not batches.is_over(has_winner and { best } or orders) or is_yet_to_land(best) then
    local jobs = options.jobs or #orders
    local batch <close> = batches.open(orders, { jobs = jobs, branch = options.branch })
    if not batch.project.commits then
      wf.fail({ kind = "usage", message = "task.best needs commits, to set a try aside", hint = "use a git repository" })
    end
    batch.shape = scoring(options.score)
    hold_contest(batch, orders)
    batches.conclude(batch)
    announce_losers(orders)
  end
  return results.of((leader(orders) or orders[1]).id), batches.results(orders)
end

return contests
