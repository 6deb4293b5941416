-- Moving the run's branch to a commit that was made in a lane, under a checkout that a person may be using.
--
-- The files move first and the branch second. The other way round, a commit that they made in between would quietly
-- revert the task; this way it only makes the branch refuse to move.

local git = require("git")
local history = require("wf.workspace.history")
local inner = require("wf.workspace.inner")
local list = require("list")
local ownership = require("wf.workspace.ownership")
local parking = require("wf.workspace.parking")
local personal = require("wf.workspace.personal")
local plumbing = require("wf.workspace.plumbing")
local rewriting = require("wf.workspace.rewriting")
local snapshots = require("wf.workspace.snapshot")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")

local advance = {}

---While it is journalled, the checkout's files may be ahead of its HEAD.
---@class workspace.Advance
---@field from string
---@field to string A tree.
---@field documents string[] Those with uncommitted changes, whose files are left to the caller.

---Makes the checkout agree with its HEAD again, whether or not the branch has moved.
---@param project workspace.Project
---@param is_in_step boolean? Its files are known to.
function advance.finish(project, is_in_step)
  local advancing, checkout = project.state.advancing, project.checkout
  if not advancing then
    return
  end
  if not is_in_step then
    rewriting.withdraw(checkout, advancing.from, advancing.to)
  end
  if advancing.documents[1] then
    plumbing.reset(checkout.dir, "HEAD", select(2, git.with_paths({}, advancing.documents)).stdin)
  end
  states.update_project(project, { advancing = false })
end

---Pauses for a person's file that `entries` would overwrite. What an earlier run left there gives way.
---@param checkout workspace.Workspace
---@param survey workspace.Survey
---@param entries plumbing.Entry[]
---@param name string
local function clear_the_way(checkout, survey, entries, name)
  if not rewriting.obstacles(checkout, survey, entries)[1] then
    return
  end
  survey = history.look(checkout)
  local obstacles = rewriting.obstacles(checkout, survey, entries)
  local is_obstacle, is_leftover = list.set(obstacles), list.set(ownership.untouched(checkout, survey))
  local theirs = list.filter(obstacles, function(path)
    return not is_leftover[path]
  end)
  if theirs[1] then
    personal.stop_for(name, theirs)
  elseif obstacles[1] then
    local staying = list.filter(list.keys(survey.hashes), function(path)
      return not is_obstacle[path]
    end)
    parking.discard(checkout, survey, staying)
  end
end

---@param lane workspace.Workspace
---@param commit string
---@param name string The task's.
---@param reason string For the reflog.
---@return boolean moved False if the branch or the checkout changed meanwhile.
function advance.to(lane, commit, name, reason)
  local project, checkout, from = lane.project, lane.project.checkout, lane.state.base --[[@as string]]
  local difference = plumbing.diff(lane.dir, from, commit)
  local paths = list.pluck(difference, "path")
  local survey = history.look(checkout, paths)
  if survey.head ~= from then
    return false
  end
  local is_document, entries, held_back = ownership.documents(lane), {}, {}
  for _, entry in ipairs(difference) do
    if is_document[entry.path] and survey.hashes[entry.path] then
      table.insert(held_back, { path = entry.path, mode = entry.was.mode, id = entry.was.id })
    else
      table.insert(entries, entry)
    end
  end
  clear_the_way(checkout, survey, entries, name)
  local to, documents = plumbing.overlay(lane, commit, held_back), list.pluck(held_back, "path")
  snapshots.keep_staged(checkout, survey, list.set(documents))
  inner.publish(lane, entries)

  states.update_project(project, { advancing = { from = from, to = to, documents = documents } }, { sync = true })
  local refusal = rewriting.try(checkout, from, to, entries)
  if refusal then
    states.update_project(project, { advancing = false })
    history.look(checkout) -- A conflict in any other file is a reason too, and this says so.
    local now = ownership.survey(checkout, paths)
    if now.status.output == survey.status.output and not surveys.changed(checkout.dir, survey, now)[1] then
      local message = ("%s cannot land, since git will not update the checkout: %s"):format(name, refusal)
      wf.pause({ message = message, hint = "wf resume, once that is mended; the finished work is kept" })
    end
    return false
  end
  local moved = plumbing.move(checkout.dir, project.state.branch, from, commit, reason)
  local after = ownership.survey(checkout, paths)
  local is_in_step = moved and after.head == commit
  local was_undone = list.find(entries, function(entry)
    return after.hashes[entry.path]
  end)
  if is_in_step and was_undone then
    -- A stash or a reset came between the two steps. An edit is not touched by this.
    rewriting.try(checkout, from, to, entries)
  end
  advance.finish(project, is_in_step)
  return moved
end

return advance
