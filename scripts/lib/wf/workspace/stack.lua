-- Putting a lane's finished work on top of other commits, in place, so that only the files which differ are written.
--
-- Each merge starts from the work as its agent left it. Until the lane stands on the branch itself, the journal says
-- that this work is parked and that the lane holds a mere copy, so a stop never mixes in work that has not landed.

local git = require("git")
local inner = require("wf.workspace.inner")
local list = require("list")
local outside = require("wf.workspace.outside")
local ownership = require("wf.workspace.ownership")
local parking = require("wf.workspace.parking")
local plumbing = require("wf.workspace.plumbing")
local provision = require("wf.workspace.provision")
local snapshots = require("wf.workspace.snapshot")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")

local stacks = {}

-- Git compares every pathspec with every file.
local MOST_NAMED = 100

---@class workspace.Stack
---@field lane workspace.Workspace
---@field work workspace.Saved As its agent left it.
---@field placed workspace.Merged What the lane was last given.
---@field stamp string That of the footing which it was put on.
---@field pristine workspace.Survey? Of the files while they were just `placed`. Absent if checks had written to them.

---@param lane workspace.Workspace
---@param survey workspace.Survey
---@param stamp string That of the lane's base.
---@return workspace.Stack
function stacks.open(lane, survey, stamp)
  local work = parking.save(lane, survey)
  local pristine = not ownership.untouched(lane, survey)[1] and survey or nil
  return { lane = lane, work = work, placed = work, stamp = stamp, pristine = pristine }
end

---@param stack workspace.Stack
---@param footing workspace.Footing
---@return workspace.Merged
function stacks.merge(stack, footing)
  if footing.commit == stack.placed.base then
    return stack.placed
  end
  return parking.rebase(stack.lane, stack.work, footing.commit)
end

---Writes `entries` over whatever the files and the index have. Naming them spares git a walk through the whole tree,
---but it refuses a name that a sparse checkout leaves out.
---@param stack workspace.Stack
---@param survey workspace.Survey
---@param from string
---@param to string
---@param entries plumbing.Entry[] The difference between those trees.
local function rewrite(stack, survey, from, to, entries)
  local lane = stack.lane
  outside.make_way(lane, entries)
  local restore = { "-c", "core.hooksPath=/dev/null", "restore", "--no-recurse-submodules", "-SW", "--source=" .. to }
  if #entries > MOST_NAMED or not plumbing.try(lane.dir, git.with_paths(restore, list.pluck(entries, "path"))).ok then
    snapshots.stage(lane, survey, stack.placed.base, lane.project.documents())
    plumbing.run(lane.dir, { "read-tree", "--reset", "-u", "--no-recurse-submodules", from, to })
  end
  inner.follow(lane, entries)
end

---Makes the files and HEAD those of `merged`. What checks have written stays only if it is still about these files.
---@param stack workspace.Stack
---@param survey workspace.Survey
---@param merged workspace.Merged
---@param stamp string That of its base.
---@return workspace.Survey
---@return boolean has_dropped Whether something that checks wrote was taken out.
function stacks.place(stack, survey, merged, stamp)
  local lane, was = stack.lane, stack.placed
  local id = lane.state.holder --[[@as string]]
  local is_pristine = stack.pristine and not surveys.changed(lane.dir, stack.pristine, survey)[1]
  local drops = not is_pristine and stamp ~= stack.stamp
  -- What a check wrote under an ignore rule of work that goes back must not pass for this task's.
  ownership.note_ignored(lane, survey)
  local from = was.tree
  if drops then
    from = snapshots.stage(lane, survey, was.base, lane.project.documents())
    snapshots.keep(lane, plumbing.hold(lane.dir, from, { survey.head }))
  end
  local entries = from == merged.tree and {} or plumbing.diff(lane.dir, from, merged.tree)
  states.update_work(lane, id, stack.work.record, {
    base = merged.base,
    head = merged.head,
    staged = merged.commit,
    leftovers = drops and {} or nil,
    vacating = { commit = merged.commit, head = merged.head, tip = merged.head, home = merged.base },
  })
  if entries[1] then
    rewrite(stack, survey, from, merged.tree, entries)
  end
  if survey.head ~= merged.head then
    parking.go_home(lane, { home = merged.head })
  end
  provision.follow_base(lane)
  stack.placed, stack.stamp = merged, stamp
  local rewritten = list.concat(list.pluck(entries, "path"), stack.work.files, lane.project.documents())
  local after = ownership.survey_again(lane, survey, rewritten)
  stack.pristine = (is_pristine or drops) and after or nil
  return after, drops
end

---Makes what the lane holds the task's work again. Call it once that stands on the branch.
---@param stack workspace.Stack
---@param files string[] Those that the task has changed.
function stacks.close(stack, files)
  local lane, conflicts = stack.lane, stack.placed.conflicts
  local work = { parked = false, inner = false, conflicts = conflicts[1] and conflicts or false }
  work.carried = files[1] and files
  states.update_work(lane, lane.state.holder, work, { vacating = false })
end

return stacks
