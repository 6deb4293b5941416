-- Whether the commits of accepted phases are still on the branch, which a person may rebase or reset at any time.

local git = require("git")
local list = require("list")
local standing = require("wf.build.standing")
local tasks = require("wf.task.loop")
local workspaces = require("wf.workspace")

local branch = {}

---The accepted phases whose commits have left the branch. One that was only rebased is followed.
---@param build build.Build
---@return string[] ids
function branch.lost(build)
  local project, sealed = build.project, nil
  return list.map(project.commits and build.plan.phases or {}, function(phase)
    local task = standing.task(build, phase.id)
    if not task.commit then
      return nil
    end
    sealed = sealed or workspaces.sealed(project)
    local found = sealed[tasks.seal(project, task)]
    if found and found.commit ~= task.commit then
      standing.transition(build, phase.id, "relocate", found)
    end
    return not found and not git.descends(wf.run.project, task.commit, "HEAD") and phase.id or nil
  end)
end

---Why the checkout's plan cannot be trusted now, or the run called finished.
---@param build build.Build
---@return workspace.Obstacle?
function branch.obstacle(build)
  local obstacle = workspaces.obstacle(build.project)
  local lost = not obstacle and branch.lost(build) or {}
  if not lost[1] then
    return obstacle
  end
  local commit = standing.task(build, lost[#lost]).commit --[[@as string]]
  return {
    message = ("the commit of phase %s is no longer on the branch"):format(list.show(lost)),
    hint = ("wf resume, which goes by what the plan then says; `git merge %s` brings it back"):format(
      commit:sub(1, 12)
    ),
  }
end

---@param build build.Build
function branch.require_intact(build)
  local obstacle = branch.obstacle(build)
  if obstacle then
    wf.pause(obstacle)
  end
end

return branch
