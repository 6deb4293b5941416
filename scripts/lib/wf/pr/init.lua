-- What `wf pr` is made of. The rest of this folder is internal.

local branches = require("wf.branch")
local mending = require("wf.branch.mending")
local publishing = require("wf.pr.publishing")
local records = require("wf.branch.record")
local settings = require("wf.pr.settings")
local watch = require("wf.pr.watch")

local prs = {}

---The options of `wf pr`, apart from the agent's.
---@type wf.Argument[]
prs.args = {
  { "--watch", type = "flag", help = "Wait for CI, have an agent mend what fails, and push again" },
  { "--branch", value = "NAME", help = "Publish this branch [default: the latest build's]" },
  { "--base", value = "NAME", help = "The branch to merge into [default: the forge's default branch]" },
  { "--remote", value = "NAME", help = "Where to push [default: where `git push` would]" },
  { "--title", value = "TEXT", help = "For a new pull request [default: the plan's]" },
  { "--recheck", type = "flag", help = "Run the checks on the branch as it is now, and publish that" },
  { "--check", many = true, value = "CMD", help = "Do so with this command (repeatable)" },
  { "--allow-unverified", type = "flag", conflicts = "--recheck", help = "Publish the branch's tip, checked or not" },
  { "--max-fixes", type = "integer", value = "N", help = "The most fixes for CI; 0 only watches [default: 3]" },
}

---The checkout's branch, unless a later build had a work tree of its own.
---@return string? branch
local function latest_built()
  local current = branches.current()
  local own = current and records.read(current)
  local apart = branches.latest_elsewhere(function(record)
    return record.is_apart and not (own and own.time > record.time)
  end)
  return apart and apart.branch or current
end

---@param branch string
---@return string
local function remedy_for_base(branch)
  local built = branches.latest_elsewhere(function(record)
    return record.branch ~= branch
  end)
  return built and ("for the latest build's branch, run `wf pr --branch %s`"):format(built.branch)
    or "give the work a branch with `git switch -c NAME`, then run `wf pr`"
end

---@param args table
local function require_sound(args)
  if (args.max_fixes or 0) < 0 then
    wf.fail({ kind = "usage", message = "--max-fixes must be 0 or more", hint = "0 only watches" })
  elseif args.title and not args.title:find("%S") then
    wf.fail({ kind = "usage", message = "--title is empty", hint = "leave it out for the plan's title" })
  end
end

---Makes the branch's tip its verified commit, or fails the run.
---@param job pr.Job
local function recheck(job)
  local problem = mending.verify_tip(job.branch, job.args.check, function()
    wf.checkpoint.save({ watch = job.watch })
  end)
  if problem then
    local hint = "mend that and commit it, then run `wf pr --recheck`"
    wf.fail({ kind = "execution_error", message = ("%s is not verified: %s"):format(job.branch, problem), hint = hint })
  end
end

---Whether the branch is not the checkout's, as a workflow's `beside`.
---@param args table
---@return boolean
function prs.is_beside(args)
  -- A branch that no build has verified is published only with one of these.
  return branches.is_elsewhere(args.branch, not (args.recheck or args.check[1] or args.allow_unverified))
end

---Finds the branch, the forge and the commit to publish, and refuses what cannot be. With `--recheck` it runs the
---checks, and on a resume it finishes a fix that was in hand. It pushes nothing.
---@param args table
---@return pr.Job
function prs.open(args)
  branches.require_git("wf pr")
  require_sound(args)
  local resumed = wf.checkpoint.get("watch") ---@type pr.Watch?
  local branch = branches.named(resumed and resumed.branch or args.branch or latest_built())
  local record = branches.record(branch)
  local options = { remote = args.remote, base = args.base, title = args.title, built_on = record.base }
  local job = publishing.open(branch, options, remedy_for_base(branch))
  job.args, job.watch = args, resumed or { branch = branch, tasks = 0, allowed_from = 0, accounts = wf.json.array() }
  local may_mend, rechecks = args.watch and (args.max_fixes or settings.max_fixes) > 0, args.recheck or args.check[1]
  if may_mend or rechecks then
    mending.require_place(record, args)
  end
  if may_mend then
    watch.try_fixer(job)
  end
  if job.watch.fix then
    watch.finish_fix(job)
  elseif rechecks then
    recheck(job)
  end
  job.commit = job.commit or args.allow_unverified and branches.tip(branch) or publishing.verified_commit(branch)
  local origin = record.plan and ", built from " .. record.plan or ""
  wf.log(("Publishing %s at %s%s"):format(branch, branches.short(job.commit), origin))
  return job
end

---Pushes the job's commit, and opens a draft or updates the one that is open. It never forces a push.
---@param job pr.Job
---@return pr.Result
function prs.publish(job)
  local result = publishing.publish(job)
  wf.result(result)
  return result
end

---Waits for all of CI on the job's commit, and returns the checks that failed: none if it is green. Any other end
---stops the run, as does a branch that someone else has moved.
---@param job pr.Job
---@return pr.Check[]
function prs.wait(job)
  return watch.wait(job)
end

---Gives the logs of the checks to an agent as a task, whose commit becomes the job's. It fails the run if there is
---none, or at the limit of fixes.
---@param job pr.Job
---@param failed pr.Check[]
function prs.mend(job, failed)
  watch.mend(job, failed)
end

return prs
