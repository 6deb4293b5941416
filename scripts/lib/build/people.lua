-- What a build needs a person for.

local checkout = require("build.checkout")
local list = require("list")
local oversight = require("build.oversight")
local records = require("build.records")
local schedule = require("build.schedule")

local people = {}

---Asks about a phase. While it waits, the plan and the checkout are the person's to change.
---@param build build.Build
---@param phase plan.Phase
---@param question wf.Question
---@return string
function people.ask(build, phase, question)
  local record = records.of(build, phase.id)
  question.key = { "phase", phase.id, (record.questions or 0) + 1 }
  local answer = wf.ask(question)
  record.questions = (record.questions or 0) + 1
  if answer == "abort" then
    records.save(build, { phase = phase })
    wf.fail({ reason = "user_abort", message = "aborted at phase " .. phase.id })
  elseif not next(build.running) then
    oversight.accept(build)
    checkout.admit_changes(build)
    checkout.catch_up(build)
  end
  return answer
end

---Puts the first blocked phase to a person. With nobody there, the run pauses until `wf answer`.
---@param build build.Build
---@return boolean asked
function people.unblock(build)
  local phase = schedule.blocked(build)[1]
  if not phase then
    return false
  end
  local record = records.of(build, phase.id)
  record.question = record.question or phase.question or "The plan marks it as blocked. What should the agent know?"
  local answer = people.ask(build, phase, {
    question = ("Phase %s (%s) is blocked. %s"):format(phase.id, phase.title, record.question),
    choices = { record.acceptable and "accept" or "continue", "skip", "abort" },
    free_text = true,
  })
  if answer == "skip" then
    record.outcome = "skipped"
  else
    record.outcome, record.answer, record.rejections = "pending", answer, nil
    record.approved = record.acceptable and answer == "accept" or nil
    record.stage = record.approved and "claimed" or nil
  end
  build.state.idle = 0
  records.save(build, { phase = phase })
  records.announce(build, phase, { message = answer == "skip" and ("  phase %s is skipped"):format(phase.id) or nil })
  return true
end

---Pauses if a phase was left out during the run, which must never look like success.
---@param build build.Build
function people.report_omissions(build)
  local remaining, dropped = schedule.remaining(build), build.state.dropped
  build.state.dropped = nil
  if remaining[1] then
    wf.pause({
      message = ("phase %s was skipped, or waits for one that was"):format(list.show(list.pluck(remaining, "id"))),
      hint = "wf resume, to take it up again; mark a phase [SKIPPED] in the plan to go on without it",
    })
  elseif dropped then
    wf.pause({
      message = ("phase %s was skipped or deleted in the plan during the run"):format(list.show(dropped)),
      hint = "wf resume, if that was you; otherwise restore the plan first",
    })
  end
end

return people
