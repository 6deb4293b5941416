-- Lending a workspace to an agent, and taking it back in a state that the run can use, however the call ends.

local changes = require("wf.workspace.change")
local finally = require("wf.finally")
local history = require("wf.workspace.history")
local inner = require("wf.workspace.inner")
local locks = require("wf.workspace.locks")
local outside = require("wf.workspace.outside")
local own_commits = require("wf.workspace.own_commits")
local ownership = require("wf.workspace.ownership")
local personal = require("wf.workspace.personal")
local provision = require("wf.workspace.provision")
local safekeeping = require("wf.workspace.safekeeping")
local states = require("wf.workspace.state")

local loans = {}

---Passes the surveys around a call on to the recorder of `wf test --from-run`. Nothing comes back from it.
---@class workspace.SharedStatus
---@field status string?
---@field defer fun(finish: fun(status: string?))

---@param space workspace.Workspace
---@param survey workspace.Survey Of what the agent left.
---@return workspace.Survey
function loans.take_back(space, survey)
  safekeeping.review(space, survey)
  local touched = personal.touched(space, survey)
  if touched[1] then
    states.update(space, { touched = touched })
  end
  survey = history.reclaim(space, survey)
  survey = own_commits.undo_hazardous(space, survey) and ownership.survey(space) or survey
  survey = personal.restore_documents(space, survey) and ownership.survey(space) or survey
  provision.yield_edited(space, survey)
  outside.note(space, survey)
  local files = ownership.own(space, survey)
  local moved_refs = space.state.moved_refs or not files[1] and changes.moved_refs(space, survey)
  states.update(space, { lent = false, head = survey.head, files = files, moved_refs = moved_refs })
  return survey
end

---@class workspace.Loan
---@field shared workspace.SharedStatus
---@field take_back fun(was_ended: boolean?): workspace.Survey If wf had to end a program, it clears that one's locks.

---@param space workspace.Workspace It has a holder.
---@param survey workspace.Survey? If one has just been taken.
---@return workspace.Loan
function loans.open(space, survey)
  survey = survey or history.look_with_refs(space)
  personal.protect(space, survey)
  local kept = safekeeping.keep(space, survey)
  if space.project.git then
    states.replace(space, "refs", survey.refs or history.other_refs(space))
  end
  local began = wf.now()
  -- Where nothing is committed a person may be in the middle of a merge, which is theirs to finish.
  local is_busy = not space.project.commits and (history.operation(space) or survey.unmerged[1])
  local copied = personal.copy_documents(space, survey)
  local loan = {
    lent = began,
    fault = false,
    head = not is_busy and survey.head,
    copied = copied[1] and copied or false,
    kept = kept or false,
  }
  states.update(space, loan, { sync = true })
  local finish_record = nil ---@type fun(status: string?)?
  local shared = { status = survey.status.output }
  function shared.defer(finish)
    finish_record = finish
  end
  local function take_back(was_ended)
    if was_ended then
      locks.clear(space, began, wf.now())
    end
    inner.relink(space)
    local after = ownership.survey(space)
    if finish_record then
      finish_record(after.status.output)
      finish_record = nil
    end
    after = loans.take_back(space, after)
    safekeeping.note_work(space, after)
    return after
  end
  return { shared = shared, take_back = take_back }
end

---@param space workspace.Workspace It has a holder.
---@param survey workspace.Survey? If one has just been taken.
---@param call fun(shared: workspace.SharedStatus): boolean? Returns whether wf had to end the agent.
---@return workspace.Survey after
function loans.lend(space, survey, call)
  local loan = loans.open(space, survey)
  local _ <close> = finally(function(err)
    if err and space.state.lent then
      loan.take_back(true)
    end
  end)
  return loan.take_back(call(loan.shared))
end

return loans
