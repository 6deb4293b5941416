-- Lending a workspace to an agent, and taking it back in a state that the run can use, however the call ends.

local changes = require("wf.workspace.change")
local finally = require("wf.finally")
local history = require("wf.workspace.history")
local locks = require("wf.workspace.locks")
local ownership = require("wf.workspace.ownership")
local personal = require("wf.workspace.personal")
local states = require("wf.workspace.state")

local loans = {}

---@param space workspace.Workspace
---@return workspace.Survey
function loans.take_back(space)
  local survey = ownership.survey(space)
  local touched = personal.touched(space, survey)
  if touched[1] then
    states.update(space, { touched = touched })
  end
  survey = history.reclaim(space, survey)
  local files = ownership.own(space, survey)
  local moved_refs = space.state.moved_refs or not files[1] and changes.moved_refs(space, survey)
  states.update(space, { lent = false, head = survey.head, files = files, moved_refs = moved_refs })
  return survey
end

---@param space workspace.Workspace It has a holder.
---@param survey workspace.Survey? If one has just been taken.
---@param call fun(survey: workspace.Survey): boolean? Returns whether wf had to end the agent.
---@return workspace.Survey after
function loans.lend(space, survey, call)
  survey = survey or history.look(space)
  personal.protect(space, survey)
  if space.project.git then
    states.replace(space, "refs", history.other_refs(space))
  end
  local began = wf.now()
  -- Where nothing is committed a person may be in the middle of a merge, which is theirs to finish.
  local is_busy = not space.project.commits and (history.operation(space) or survey.unmerged[1])
  states.update(space, { lent = began, fault = false, head = not is_busy and survey.head }, { sync = true })
  local _ <close> = finally(function(err)
    if err and space.state.lent then
      locks.clear(space, began, wf.now())
      loans.take_back(space)
    end
  end)
  if call(survey) then
    locks.clear(space, began, wf.now())
  end
  return loans.take_back(space)
end

return loans
