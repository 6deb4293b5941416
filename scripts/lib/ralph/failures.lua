-- Retry, Skip or Abort.

local list = require("list")
local people = require("build.people")
local records = require("build.records")
local settings = require("ralph.settings")

local failures = {}

---@class build.Record
---@field sent_back boolean? For `wf ralph`: the last failure has been decided on, and the plan is to be tried again.
---@field failures integer? For `wf ralph`: how many in a row.

local SKIPPED = "ralph.skipped"

---Ends the run in such a way that a resume tries the plan again.
---@param build build.Build
---@param phase plan.Phase
---@param reason string
---@param message string
local function stop(build, phase, reason, message)
  local record = records.of(build, phase.id)
  record.sent_back, record.failures = true, nil
  records.save(build, { phase = phase })
  wf.fail({ reason = reason, message = message, hint = "`wf resume` tries the plan again" })
end

---Decides what to do about a plan that has failed.
---@param build build.Build
---@param phase plan.Phase
---@return boolean retry
function failures.decide(build, phase)
  local record, choice = records.of(build, phase.id), settings.on_failure
  local problem = wf.text.head(record.problem or "", 1000)
  if record.sent_back then
    choice = "retry"
  elseif record.claim and record.claim.error_kind == "crash" then
    stop(
      build,
      phase,
      "error",
      ("aborted at plan %s, because the agent crashed: %s"):format(phase.id, record.claim.text)
    )
  elseif choice == "ask" then
    local question = ("Plan %s failed: %s"):format(phase.id, problem)
    choice = people.ask(build, phase, { question = question, choices = { "retry", "skip", "abort" } })
  elseif choice == "abort" then
    stop(build, phase, "user_abort", ("aborted at plan %s: %s"):format(phase.id, problem))
  elseif choice == "retry" then
    record.failures = (record.failures or 0) + 1
    if record.failures >= settings.attempts then
      stop(build, phase, "stuck", ("stuck: plan %s failed %d times: %s"):format(phase.id, record.failures, problem))
    end
  end
  record.outcome, record.sent_back = choice == "skip" and "skipped" or "pending", nil
  if choice == "skip" then
    wf.checkpoint.save({ [SKIPPED] = list.concat(wf.checkpoint.get(SKIPPED) or {}, { phase.id }) })
    records.announce(build, phase, { message = ("  plan %s is skipped"):format(phase.id) })
  end
  records.save(build, { phase = phase })
  return choice == "retry"
end

---A skipped plan stays skipped while the run pauses for other things, or two failures would take turns for ever.
---@param build build.Build
function failures.recall_skips(build)
  for _, id in ipairs(wf.checkpoint.get(SKIPPED) or {}) do
    local record = records.of(build, id)
    record.outcome = record.outcome == "pending" and "skipped" or record.outcome
  end
  records.publish(build)
end

---Pauses if a plan was skipped, which is never success. A resume from here takes it up again.
---@param build build.Build
function failures.report_skips(build)
  local skipped = list.filter(wf.checkpoint.get(SKIPPED) or {}, function(id)
    return build.plan.by_id[id] and not records.is_settled(build, build.plan.by_id[id])
  end)
  wf.checkpoint.save({ [SKIPPED] = wf.json.null })
  if skipped[1] then
    wf.pause({
      message = ("plan %s was skipped; it and the plans that wait for it are not done"):format(list.show(skipped)),
      hint = "wf resume, to take it up again",
    })
  end
  people.report_omissions(build)
end

return failures
