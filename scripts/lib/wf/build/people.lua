-- What a build needs a person for.

local iteration = require("wf.build.iteration")
local list = require("list")
local logbook = require("wf.build.logbook")
local oversight = require("wf.build.oversight")
local schedule = require("wf.build.schedule")
local scope = require("wf.scope")
local standing = require("wf.build.standing")
local workspaces = require("wf.workspace")

local people = {}

---Takes the plan and the checkout as a person has left them, after a wait in which no agent was at work.
---@param build build.Build
function people.catch_up(build)
  if not next(build.running) then
    workspaces.admit(build.project, build.args.allow_dirty)
    oversight.accept(build)
  end
end

---Asks about a phase, and ends the run if the answer is to abort.
---@param phase plan.Phase
---@param question wf.Question
---@return string
function people.ask(phase, question)
  local answer = scope.ask("phase/" .. phase.id, question)
  if answer == "abort" then
    wf.fail({ reason = "user_abort", message = "aborted at phase " .. phase.id })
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
  local task = standing.task(build, phase.id)
  local is_approvable = task.state == "blocked" and task.approvable
  local question = task.question
    or phase.obstacle
    or standing.question(build, phase)
    or "The plan marks it as blocked. What should the agent know?"
  local answer = people.ask(phase, {
    question = ("Phase %s (%s) is blocked. %s"):format(phase.id, phase.title, question),
    choices = { is_approvable and "accept" or "continue", "skip", "abort" },
    free_text = true,
  })
  if answer == "skip" then
    standing.skip(build, phase.id, ("  phase %s is skipped"):format(phase.id))
  else
    -- The usual choices decide nothing that a later phase could use.
    if answer ~= "continue" and answer ~= "accept" then
      logbook.add_answer(build, phase, question, answer)
    end
    standing.transition(build, phase.id, "answer", { question = question, answer = answer })
  end
  if is_approvable and answer == "accept" then
    standing.transition(build, phase.id, "approve")
  end
  iteration.note_answer(build)
  people.catch_up(build)
  return true
end

---Pauses if a phase was left out during the run, which must never look like success.
---@param build build.Build
function people.report_omissions(build)
  local remaining, dropped = schedule.remaining(build), oversight.take_dropped(build)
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
