-- Who moved HEAD, and what to do about it. A move during an agent call is the agent's: its work is put back on top of
-- the run's branch, whatever it did. Any other is a person's: it is followed, or the run waits.

local git = require("git")
local list = require("list")
local ownership = require("wf.workspace.ownership")
local parking = require("wf.workspace.parking")
local plumbing = require("wf.workspace.plumbing")
local rewriting = require("wf.workspace.rewriting")
local scope = require("wf.scope")
local snapshots = require("wf.workspace.snapshot")
local states = require("wf.workspace.state")
local together = require("wf.together")

local history = {}

---What git can be in the middle of: the file that says so, and the command that it belongs to.
local OPERATIONS = {
  { file = "rebase-apply/applying", command = "am" },
  { file = "rebase-apply", command = "rebase" },
  { file = "rebase-merge", command = "rebase" },
  { file = "MERGE_HEAD", command = "merge" },
  { file = "CHERRY_PICK_HEAD", command = "cherry-pick" },
  { file = "REVERT_HEAD", command = "revert" },
  { file = "sequencer", command = "cherry-pick" },
}

---@param space workspace.Workspace
---@return { file: string, command: string }?
function history.operation(space)
  local names = list.set(space.git_dir and wf.fs.list(space.git_dir) or {})
  return list.find(OPERATIONS, function(operation)
    return names[operation.file:match("[^/]*")] and wf.fs.exists(space.git_dir .. "/" .. operation.file)
  end)
end

---@alias workspace.Obstacle { message: string, hint: string?, reason: string?, expected: boolean? }

---Why the run cannot use the checkout now, if a person is in its way.
---@param checkout workspace.Workspace
---@param survey workspace.Survey
---@return workspace.Obstacle?
function history.obstacle(checkout, survey)
  local branch, head = checkout.project.state.branch, checkout.state.head
  if not checkout.project.commits then
    return nil
  elseif history.operation(checkout) then
    return { message = "git is in the middle of a rebase or a merge", hint = "finish or abort it first" }
  elseif survey.unmerged[1] then
    return { message = "git is in the middle of a merge with conflicts", hint = "finish or abort it first" }
  elseif (head or branch) and survey.branch ~= branch then
    local now = survey.branch or "a detached HEAD"
    return {
      message = ("the run was working on %s, but the checkout is now on %s"):format(branch or head, now),
      hint = ("go back with `git checkout %s`, or pass --branch NAME to carry on elsewhere"):format(branch or head),
    }
  end
end

---Takes HEAD as a person left it. Their commits are never parked, so a task in hand now starts from them.
---@param checkout workspace.Workspace
---@param survey workspace.Survey
local function follow(checkout, survey)
  local state = checkout.state
  if survey.branch ~= checkout.project.state.branch then
    states.update_project(checkout.project, { branch = survey.branch or false })
  end
  if survey.head == state.head then
    return
  elseif state.holder then
    wf.log("HEAD was moved from outside the run; the work in hand goes on from there")
    states.update_work(checkout, state.holder, { carried = state.files })
  end
  states.update(checkout, { base = survey.head or false, head = survey.head or false })
end

---Makes the commits that the branch's upstream has no part of the holder's work, so that they are not parked with it.
---Someone has pulled or pushed them during an agent call.
---@param space workspace.Workspace
---@param survey workspace.Survey
function history.leave_published(space, survey)
  local base = space.state.base --[[@as string]]
  local published = not space.lane and survey.head ~= base and plumbing.merge_base(space.dir, "HEAD", "@{upstream}")
  if published and published ~= base and git.descends(space.dir, base, published) then
    states.update_work(space, space.state.holder, { carried = space.state.files }, { base = published })
  end
end

---The refs that the run does not move, as "ID NAME". A branch that is checked out somewhere has a "*" after that.
---@param space workspace.Workspace
---@return string[]
function history.other_refs(space)
  local format = "--format=%(objectname) %(refname)%(if)%(worktreepath)%(then) *%(end)"
  local own = ("refs/heads/%s"):format(space.project.state.branch)
  local lines =
    plumbing.lines(space.dir, { "for-each-ref", format, "refs/heads", "refs/tags", "refs/notes", "refs/remotes" })
  return list.filter(lines, function(line)
    return line:match(" (%S+)") ~= own
  end)
end

---Ends what the agent left git in the middle of. The files stay as they are.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return boolean any
local function end_operation(space, survey)
  local operation = history.operation(space)
  if not operation and not survey.unmerged[1] then
    return false
  end
  local fault = "a merge conflict is not resolved"
  if operation and operation.command ~= "merge" then
    fault = ("`git %s` was left unfinished, so wf ended it; see that the files hold all your work"):format(
      operation.command
    )
  end
  if survey.unmerged[1] or operation and operation.command ~= "merge" then
    states.update_work(space, space.state.holder, { conflicts = survey.unmerged }, { fault = fault })
  end
  rewriting.reset_index(space, survey, "HEAD", {})
  if operation then
    plumbing.run(space.dir, { operation.command, "--quit" })
  end
  return true
end

---Whether HEAD has only been committed to and amended, which takes nothing out of the files.
---@param space workspace.Workspace
---@return boolean
local function was_only_amended(space)
  local args = { "log", "--walk-reflogs", "--no-show-signature", "-100", "--format=%H %gs", "HEAD", "--" }
  for id, action in git.try(space.dir, args).stdout:gmatch("(%x+) ([^\n]*)") do
    if not action:find("^commit") then
      return id == space.state.head and not action:find("^reset")
    elseif id == space.state.head then
      return true
    end
  end
  return false
end

---The newest commit below `head` that the agent did not make.
---@param space workspace.Workspace
---@param head string
---@param others string[] More commits that are not its own.
---@return string? fork Absent if it began a history of its own.
local function find_fork(space, head, others)
  local known = list.map(list.concat(space.refs, others, { space.state.head }), function(line)
    return "^" .. line:match("%x+")
  end)
  local args = { "rev-list", "--first-parent", "--ignore-missing", "--stdin", head }
  local own = plumbing.lines(space.dir, args, { stdin = table.concat(known, "\n") .. "\n" })
  return own[1] and plumbing.resolve(space.dir, own[#own] .. "^") or not own[1] and head or nil
end

---What has become of the task's base, if the branch was rebased with every commit intact, as a pull does.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return string? commit
local function find_rebased_base(space, survey)
  ---Each line is "=" if the other side has the same change, then the commit and what a rebase keeps of it.
  local function side(which)
    local range = ("%s...%s"):format(space.state.base, survey.head)
    local args = { "rev-list", "--no-commit-header", "--format=%m%H %at %s", "--cherry-mark", which, range }
    return plumbing.lines(space.dir, args)
  end
  local old = survey.head and side("--left-only") or {}
  local has_lost_one = list.find(old, function(line)
    return line:sub(1, 1) ~= "="
  end)
  for _, line in ipairs(old[1] and not has_lost_one and side("--right-only") or {}) do
    if line:match(" .*") == old[1]:match(" .*") then
      return line:match("^=(%x+)")
    end
  end
end

---What the files stand on, and where they belong, if that is not simply on top of the task's base.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param tip string? Where the run's branch is.
---@return { base: string, tip: string?, home: string }?
local function find_stray(space, survey, tip)
  local dir, head = space.dir, survey.head
  local base = space.state.base --[[@as string]]
  local was = space.state.head --[[@as string]]
  local caught_up = space.lane and tip and head and plumbing.merge_base(dir, head, tip)
  if caught_up and caught_up ~= base and git.descends(dir, base, caught_up) then
    return { base = caught_up, home = caught_up }
  end
  local home = not space.lane and tip and git.descends(dir, base, tip) and tip or was
  if not head or not git.descends(dir, base, head) then
    local fetched = plumbing.lines(dir, { "for-each-ref", "--format=%(objectname)", "refs/remotes" })
    local fork = head and not was_only_amended(space) and find_fork(space, head, fetched)
    return { base = fork or was, tip = tip, home = home }
  elseif survey.branch and survey.branch == parking.home_branch(space) then
    return nil
  end
  local fork = find_fork(space, head, {}) or was
  local drops_commits = home ~= was and not git.descends(dir, home, head)
  if drops_commits or not git.descends(dir, fork, was) then
    return { base = fork, tip = tip, home = home }
  end
end

---@param space workspace.Workspace
---@param survey workspace.Survey
---@return boolean
local function has_committed_ignored(space, survey)
  local committed = survey.head and git.changed(space.dir, space.state.head, survey.head) or {}
  return list.find(committed, function(path)
    return ownership.was_ignored(space, path, true) and wf.fs.exists(space.dir .. "/" .. path)
  end) ~= nil
end

---Puts the work back on top of the run's branch, as uncommitted changes.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param stray { base: string, tip: string?, home: string }
local function transplant(space, survey, stray)
  local id = space.state.holder --[[@as string]]
  local base = space.state.base
  for _, commit in ipairs(has_committed_ignored(space, survey) and {} or { survey.head or stray.home, stray.tip }) do
    if commit ~= stray.base and not git.descends(space.dir, commit, stray.home) then
      snapshots.keep(space, commit)
    end
  end
  local fault = space.state.fault
  local work = parking.park(space, survey, stray)
  if work.parked then
    parking.bring_back(space, ownership.survey(space), id)
  end
  local has_own_commits = stray.home ~= stray.base and git.descends(space.dir, base --[[@as string]], stray.home)
  states.update(space, { holder = id, base = has_own_commits and base or stray.home, fault = fault })
end

---Undoes whatever the agent did to git that the run cannot live with. None of its work is lost by that.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return workspace.Survey
function history.reclaim(space, survey)
  local state, project, branch = space.state, space.project, parking.home_branch(space)
  if not state.head then
    return survey
  end
  survey = end_operation(space, survey) and ownership.survey(space) or survey
  if survey.head == state.head and survey.branch == branch then
    return survey
  end
  local tip = project.state.branch and plumbing.resolve(space.dir, "refs/heads/" .. project.state.branch)
  if not project.commits and survey.branch ~= branch and (not tip or git.descends(space.dir, state.base, tip)) then
    states.update_project(project, { branch = survey.branch or false })
    states.update(space, { head = survey.head or false })
    return survey
  end
  local rebased = branch and survey.branch == branch and find_rebased_base(space, survey)
  if rebased then
    wf.log(("  %s was rebased; the work goes on from there"):format(branch))
    states.update(space, { base = rebased, head = survey.head })
    return survey
  end
  local stray, home = find_stray(space, survey, tip), space.lane and "its lane" or branch or "a detached HEAD"
  if survey.branch ~= branch then
    wf.log(("  the agent went to %s; its work stays on %s"):format(survey.branch or "a detached HEAD", home))
  elseif stray then
    wf.log(("  the agent rewrote the history of %s; its work is put on top of what was there"):format(home))
  end
  if stray then
    transplant(space, survey, stray)
    return ownership.survey(space)
  end
  local way = { head = survey.head, branch = survey.branch, tip = tip, home = survey.head }
  if has_committed_ignored(space, survey) then
    scope.notice("an agent committed files that git was ignoring, so its commits were undone; its changes stay")
    way.home = state.head
  end
  parking.go_home(space, way)
  states.update(space, { head = way.home })
  return ownership.survey(space)
end

---A survey, once HEAD is known to be where the run can use it. Call it when no agent has the workspace.
---@param space workspace.Workspace
---@param only string[]? It need say nothing of other paths than these.
---@return workspace.Survey
function history.look(space, only)
  local survey = ownership.survey(space, only)
  if space.lane then
    return space.state.holder and history.reclaim(space, survey) or survey
  end
  local obstacle = history.obstacle(space, survey)
  if obstacle then
    wf.pause({ message = obstacle.message, hint = "wf resume; but " .. obstacle.hint })
  end
  follow(space, survey)
  return survey
end

---`history.look` before an agent call, which needs the other refs too. Git is asked for both at once.
---@param space workspace.Workspace
---@return workspace.Survey
function history.look_with_refs(space)
  local known = ownership.recall(space)
  ownership.forget(space)
  if known then
    return known
  end
  local survey, refs = together(function()
    return history.look(space)
  end, function()
    return space.project.git and history.other_refs(space) or {}
  end)
  survey.refs = refs
  return survey
end

return history
