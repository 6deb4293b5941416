-- Moving a task's work out of a workspace and back, so that none is lost and none is mistaken for another's.
--
-- Parked work is a commit of the files on top of the agent's own commits. It is journalled before a file moves in
-- either direction, and a move that is cut short is always finished by taking the work out.

local commits = require("wf.workspace.commit")
local git = require("git")
local inner = require("wf.workspace.inner")
local list = require("list")
local outside = require("wf.workspace.outside")
local ownership = require("wf.workspace.ownership")
local plumbing = require("wf.workspace.plumbing")
local rewriting = require("wf.workspace.rewriting")
local scope = require("wf.scope")
local snapshots = require("wf.workspace.snapshot")
local states = require("wf.workspace.state")

local parking = {}

---The way from where HEAD is to where it belongs.
---@class workspace.Way
---@field head string?
---@field branch string?
---@field tip string? Where the run's branch is.
---@field home string Where both are to be.

---@class workspace.Vacating: workspace.Way
---@field commit string The work that the files may hold.

---@param space workspace.Workspace
---@return string? branch The one that HEAD belongs on.
function parking.home_branch(space)
  return not space.lane and space.project.state.branch or nil
end

---Moves HEAD, and no file. A branch that the agent went to stays as it left it.
---@param space workspace.Workspace
---@param way workspace.Way
function parking.go_home(space, way)
  local branch = parking.home_branch(space)
  if not branch then
    plumbing.run(space.dir, { "update-ref", "--no-deref", "-m", "wf", "HEAD", way.home })
    return
  end
  if way.tip ~= way.home then
    plumbing.move(space.dir, branch, way.tip or "", way.home, "wf")
  end
  if way.branch ~= branch then
    plumbing.run(space.dir, { "symbolic-ref", "-m", "wf", "HEAD", "refs/heads/" .. branch })
  end
end

---Takes work that is safely parked out of the workspace.
---@param space workspace.Workspace
function parking.vacate(space)
  local vacating, survey = space.state.vacating, ownership.survey(space)
  if not vacating then
    return
  end
  if survey.head == vacating.head and survey.branch == vacating.branch then
    parking.go_home(space, vacating)
  end
  inner.clean(space, states.work(space.state.holder).inner)
  rewriting.reset_index(space, survey, "HEAD", git.changed(space.dir, vacating.home, vacating.head or vacating.home))
  rewriting.withdraw(space, vacating.home, vacating.commit)
  states.update(space, states.vacant(plumbing.resolve(space.dir, "HEAD")))
end

---Work as a commit of its files, on top of its agent's own commits.
---@class workspace.Merged
---@field base string
---@field head string The last of the agent's commits, or else `base`.
---@field commit string
---@field tree string
---@field conflicts string[] The files that a merge has left markers in.

---@class workspace.Saved: workspace.Merged
---@field files string[]
---@field record workspace.Work What to journal, for it to count as parked. Empty if there is no work.

---Takes the holder's work into git. The files stay.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param stray_base string? What the work stands on, if not its base. Its agent's commits are then left out.
---@return workspace.Saved
function parking.save(space, survey, stray_base)
  local base = stray_base or space.state.base --[[@as string]]
  local head = stray_base or survey.head --[[@as string]]
  ownership.note_ignored(space, survey)
  local left_out = list.concat(space.project.documents(), ownership.untouched(space, survey))
  local take = space.lane and snapshots.stage or snapshots.take
  local tree = take(space, survey, base, left_out)
  local commit = plumbing.hold(space.dir, tree, { head })
  local entries = plumbing.diff(space.dir, base, commit)
  local kept =
    inner.keep(space, survey, base, list.set(list.concat(left_out, list.keys(space.state.personal))), entries)
  local record = {}
  if next(kept) or head ~= base or entries[1] then
    local ref = scope.ref(scope.escape(space.state.holder))
    record = { ref = ref, commit = commit, base = base, parked = true, inner = kept }
    plumbing.run(space.dir, { "update-ref", "--create-reflog", ref, commit })
  end
  local files = list.pluck(entries, "path")
  return { base = base, head = head, commit = commit, tree = tree, conflicts = {}, files = files, record = record }
end

---Parks the holder's work and leaves the workspace as that task found it.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param stray { base: string, tip: string?, home: string }? If the work does not stand on its base: what it stands on.
---@return workspace.Work
function parking.park(space, survey, stray)
  local id = space.state.holder --[[@as string]]
  local saved = parking.save(space, survey, stray and stray.base)
  local vacating =
    { commit = saved.commit, head = survey.head, branch = survey.branch, tip = survey.head, home = saved.base }
  if stray then
    vacating.tip, vacating.home = stray.tip, stray.home
  end
  states.update_work(space, id, saved.record, { vacating = vacating })
  parking.vacate(space)
  return states.work(id)
end

---Takes uncommitted files that are no task's out of the workspace, and keeps a copy.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param staying string[]
function parking.discard(space, survey, staying)
  local head = survey.head --[[@as string]]
  local documents = ownership.documents(space)
  local commit = plumbing.hold(space.dir, (snapshots.take(space, survey, head, staying)), { head })
  local is_worth_keeping = list.find(git.changed(space.dir, head, commit), function(path)
    return not documents[path]
  end)
  if is_worth_keeping then
    snapshots.keep(space, commit)
  end
  snapshots.keep_staged(space, survey, survey.hashes)
  rewriting.withdraw(space, head, commit)
end

---Leaves nothing in a lane that would be lost with it. It has no holder.
---@param lane workspace.Workspace
---@return workspace.Survey survey From before.
function parking.empty(lane)
  local survey = ownership.recall(lane) or ownership.survey(lane)
  local is_dirty = list.find(list.keys(survey.hashes), function(path)
    return survey.hashes[path] ~= lane.state.personal[path]
  end)
  if is_dirty or wf.fs.exists(lane.dir .. "/.gitmodules") then
    inner.clean(lane, inner.keep(lane, survey, survey.head --[[@as string]], lane.state.personal))
  end
  if is_dirty then
    parking.discard(lane, survey, {})
  end
  if survey.head ~= lane.state.head and not survey.branch then
    snapshots.keep(lane, survey.head --[[@as string]])
  end
  return survey
end

---Moves a lane that has no holder to `commit`.
---@param lane workspace.Workspace
---@param commit string
function parking.move_lane(lane, commit)
  local survey = parking.empty(lane)
  if survey.head ~= commit or survey.branch then
    ownership.forget(lane)
    states.update(lane, states.vacant(commit))
    if lane.state.outside then
      outside.make_way(lane, plumbing.diff(lane.dir, survey.head --[[@as string]], commit))
    end
    plumbing.run(lane.dir, { "checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit })
    if wf.fs.exists(lane.dir .. "/.gitmodules") then
      inner.follow(lane, plumbing.diff(lane.dir, survey.head --[[@as string]], commit))
    end
  end
end

---The agent's own commits again, on top of `onto`. If one conflicts, none is kept: their changes are in the files.
---@param space workspace.Workspace
---@param work { base: string, head: string }
---@param onto string
---@return string head
local function replay(space, work, onto)
  local format = "--format=%H%n%an%n%ae%n%aI%n%B"
  local range = { work.head, "^" .. work.base, "^" .. onto }
  local log = git.run(
    space.dir,
    list.concat({ "log", "--reverse", "--first-parent", "--no-show-signature", "-z", format }, range)
  )
  local head = onto
  for _, entry in ipairs(git.split(log)) do
    local commit, name, email, date, message = entry:match("^(.-)\n(.-)\n(.-)\n(.-)\n(.*)$")
    local so_far = plumbing.hold(space.dir, commit, { work.base })
    local tree, conflicts = plumbing.merge(space, work.base, so_far, onto, ownership.documents(space))
    if conflicts[1] then
      return onto
    end
    local author = { GIT_AUTHOR_NAME = name, GIT_AUTHOR_EMAIL = email, GIT_AUTHOR_DATE = date }
    head =
      commits.create(space, commits.settings(space), { tree = tree, parent = head, message = message, author = author })
  end
  return head
end

---Work as it would be on top of `onto`. No file changes.
---@param space workspace.Workspace
---@param work { base: string, head: string, commit: string }
---@param onto string
---@return workspace.Merged
function parking.rebase(space, work, onto)
  local tree, conflicts = plumbing.merge(space, work.base, work.commit, onto, ownership.documents(space))
  local head = work.head == work.base and onto or replay(space, work, onto)
  local commit = plumbing.hold(space.dir, tree, { head })
  return { base = onto, head = head, commit = commit, tree = tree, conflicts = conflicts }
end

---Moves parked work on top of `onto`.
---@param space workspace.Workspace
---@param work workspace.Work
---@param onto string
---@return workspace.Work changes
local function rebase_parked(space, work, onto)
  local commit = work.commit --[[@as string]]
  -- Work that wf 0.1 parked may stand on an earlier commit than its base.
  local base = plumbing.merge_base(space.dir, work.base, commit) or work.base --[[@as string]]
  if base == onto then
    return { commit = commit }
  end
  local head = base == work.base and commit .. "^" or base
  local merged = parking.rebase(space, { base = base, head = head, commit = commit }, onto)
  plumbing.run(space.dir, { "update-ref", "--create-reflog", work.ref, merged.commit })
  return {
    commit = merged.commit,
    base = onto,
    conflicts = merged.conflicts[1] and merged.conflicts or nil,
    carried = git.changed(space.dir, base, commit),
  }
end

---Brings the parked work of task `id` into a workspace that has no holder, on top of its HEAD.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param id string
---@return string[] conflicts The files that this left markers in.
function parking.bring_back(space, survey, id)
  local onto = survey.head --[[@as string]]
  local work = rebase_parked(space, states.work(id), onto)
  local commit = work.commit --[[@as string]]
  local entries = plumbing.diff(space.dir, onto, commit)
  local obstacles = rewriting.obstacles(space, survey, entries)
  local foreign = list.filter(obstacles, function(path)
    return not space.lane and not space.state.leftovers[path]
  end)
  if foreign[1] then
    wf.pause({
      message = ("the work at %s would overwrite %s"):format(states.work(id).ref, list.show(foreign)),
      hint = "wf resume, once you have committed or moved that",
    })
  elseif obstacles[1] then
    parking.discard(space, survey, space.project.documents())
    states.update(space, { leftovers = {} })
  end
  local head = plumbing.resolve(space.dir, commit .. "^") --[[@as string]]
  local branch = survey.branch
  local way_out = { commit = commit, head = head, branch = branch, tip = head, home = onto }
  states.update_work(space, id, work, { holder = id, vacating = way_out, staged = commit })
  rewriting.apply(space, onto, commit, entries)
  inner.bring_back(space, states.work(id).inner)
  if head ~= onto and not plumbing.move(space.dir, branch, onto, head, "wf") then
    parking.vacate(space)
    return parking.bring_back(space, ownership.survey(space), id)
  end
  states.update_work(space, id, { parked = false, inner = false, lane = false }, { vacating = false, head = head })
  return work.conflicts or {}
end

return parking
