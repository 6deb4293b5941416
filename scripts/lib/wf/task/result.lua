-- What a script is told of its task. What the task's own record lacks for that is kept here.

local scope = require("wf.scope")
local states = require("wf.task.state")
local workspaces = require("wf.workspace")

local results = {}

---@class task.Extras
---@field files string[]?
---@field summary string?
---@field notes string[]? For the tasks that come after it.
---@field score number?
---@field is_parked boolean? It has passed, or was declined, and is not to land for now.
---@field visit string? The visit to a build's state that it was last run in.
---@field is_given_up boolean? A person has chosen to go on without it.

local ACCEPTED = { verified = true, unverified = true, unchanged = true }

---@param id string
---@return task.Extras
function results.extras(id)
  return scope.get("result:" .. id) or {}
end

---@param id string
---@param changes task.Extras
function results.note(id, changes)
  local extras = results.extras(id)
  for name, value in pairs(changes) do
    extras[name] = value or nil
  end
  scope.save({ ["result:" .. id] = extras })
end

---@param task task.Task
---@param files string[]
function results.note_work(task, files)
  local remarks = task.remarks or {}
  results.note(
    task.id,
    { files = files, summary = remarks.account or task.claim and task.claim.text, notes = remarks.notes }
  )
end

---@param id string
---@return boolean
function results.is_known(id)
  return states.load(id).attempts > 0 or results.extras(id).summary ~= nil
end

---@param id string
---@return task.Result
function results.of(id)
  local task, extras, work = states.load(id), results.extras(id), workspaces.work(id)
  local status = states.status(task)
  local outcome = status ~= "pending" and status or extras.is_parked and "parked" or "skipped"
  local objection = task.doubt and task.doubt.note
    or task.state == "blocked" and "its agent asked: " .. task.question
    or task.problem
  return {
    id = id,
    outcome = outcome,
    ok = ACCEPTED[outcome] == true,
    commit = task.commit,
    files = extras.files or wf.json.array(),
    attempts = task.attempts,
    cost_usd = task.cost,
    summary = outcome ~= "parked" and objection or extras.summary or "",
    parked = work.parked and work.ref or nil,
    score = extras.score,
  }
end

return results
