-- Retry, Skip or Abort.

local history = require("wf.gsd.history")
local list = require("list")
local marks = require("wf.plan.marks")
local oversight = require("wf.build.oversight")
local people = require("wf.build.people")
local scope = require("wf.scope")
local settings = require("wf.ralph.settings")
local standing = require("wf.build.standing")

local failures = {}

local SKIPPED = "ralph:skipped"

---@class ralph.Failures
---@field count integer? How many in a row.
---@field is_decided boolean? The last has been dealt with, and the plan is to be tried again.

---@param id string
---@param its ralph.Failures
local function save(id, its)
  scope.save({ ["ralph:failures:" .. id] = its })
end

---Notes that the plan's next failure needs no decision.
---@param id string
function failures.send_back(id)
  save(id, { is_decided = true })
end

---Adds a row to the history in STATE.md, and brings the rest of that file up to date.
---@param build build.Build
---@param id string
---@param outcome "RETRY"|"SKIPPED"|"ABORTED"
local function record(build, id, outcome)
  local _ <close> = build.project.turn()
  oversight.refresh(build)
  local problem = standing.task(build, id).problem or "it failed"
  history.note(build.plan, outcome, ("%s: %s"):format(id, problem:match("[^\n]*")))
  marks.complete(build.plan, nil, { finished = false })
end

---Ends the run in such a way that a resume tries the plan again.
---@param build build.Build
---@param id string
---@param reason string
---@param message string
local function stop(build, id, reason, message)
  failures.send_back(id)
  record(build, id, "ABORTED")
  wf.fail({ reason = reason, message = message, hint = "`wf resume` tries the plan again" })
end

---Decides what to do about a plan that has failed.
---@param build build.Build
---@param plan plan.Phase
---@return boolean retry
function failures.decide(build, plan)
  local id = plan.id
  local task = standing.task(build, id)
  local earlier = scope.get("ralph:failures:" .. id) or {} ---@type ralph.Failures
  local problem = wf.text.head(task.problem or "", 1000)
  local count = earlier.count or 0
  local choice = settings.on_failure
  if earlier.is_decided then
    choice = "retry"
  elseif task.claim and task.claim.error_kind == "crash" then
    stop(build, id, "error", ("aborted at plan %s, because the agent crashed: %s"):format(id, task.claim.text))
  elseif choice == "ask" then
    local question = ("Plan %s failed: %s"):format(id, problem)
    choice = scope.ask("phase/" .. id, { question = question, choices = { "retry", "skip", "abort" } })
  elseif choice == "retry" then
    count = count + 1
    if count >= settings.attempts then
      stop(build, id, "stuck", ("stuck: plan %s failed %d times: %s"):format(id, count, problem))
    end
  end
  if choice == "abort" then
    stop(build, id, "user_abort", ("aborted at plan %s: %s"):format(id, problem))
  elseif choice == "skip" then
    scope.save({ [SKIPPED] = list.concat(scope.get(SKIPPED) or {}, { id }) })
  end
  record(build, id, choice == "skip" and "SKIPPED" or "RETRY")
  standing.transition(build, id, "renew")
  save(id, { count = count })
  if choice == "skip" then
    standing.skip(build, id, ("  plan %s is skipped"):format(id))
  end
  return choice == "retry"
end

---A skipped plan stays skipped while the run pauses for other things, or two failures would take turns for ever.
---@param build build.Build
function failures.recall_skips(build)
  for _, id in ipairs(scope.get(SKIPPED) or {}) do
    if build.plan.by_id[id] and not standing.is_settled(build, build.plan.by_id[id]) then
      standing.skip(build, id)
    end
  end
end

---Pauses if a plan was skipped, which is never success. A resume from here takes it up again.
---@param build build.Build
function failures.report_skips(build)
  local skipped = list.filter(scope.get(SKIPPED) or {}, function(id)
    return build.plan.by_id[id] and not standing.is_settled(build, build.plan.by_id[id])
  end)
  scope.save({ [SKIPPED] = wf.json.null })
  if skipped[1] then
    wf.pause({
      message = ("plan %s was skipped; it and the plans that wait for it are not done"):format(list.show(skipped)),
      hint = "wf resume, to take it up again",
    })
  end
  people.report_omissions(build)
end

return failures
