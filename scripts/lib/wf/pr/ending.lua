-- `wf build --pr`.

local branches = require("wf.branch")
local publishing = require("wf.pr.publishing")

local ending = {}

---@param build build.Build
---@return pr.Job
local function open(build)
  local branch = branches.named(build.args.branch or build.project.state.branch)
  return publishing.open(branch, { built_on = build.args.base }, "pass --worktree, or --branch NAME")
end

---Refuses now what would stop the push at the end of the night.
---@param build build.Build
function ending.check(build)
  open(build)
end

---@param build build.Build
---@return pr.Result
function ending.publish(build)
  local job = open(build)
  job.commit = publishing.verified_commit(job.branch)
  return publishing.publish(job)
end

return ending
