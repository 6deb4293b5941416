-- Choosing the commit to publish, pushing it, and keeping one pull request for it.

local bodies = require("wf.pr.body")
local branches = require("wf.branch")
local forges = require("wf.pr.forge")
local git = require("git")
local records = require("wf.branch.record")
local remotes = require("wf.pr.remote")
local settings = require("wf.pr.settings")

local publishing = {}

---@class pr.Job
---@field branch string The branch to push.
---@field commit string What is to be published.
---@field request pr.Request? The open one, once there is one.
---@field remote pr.Remote
---@field forge pr.Forge
---@field base string
---@field title string?
---@field result pr.Result?
---@field args table
---@field watch pr.Watch

---@class pr.Result
---@field url string The pull request's web page.
---@field number integer Its number on the forge.
---@field branch string The branch that was pushed.
---@field base string The branch that it is to be merged into.
---@field commit string The commit that was pushed.
---@field verified boolean Whether that commit has passed the checks here.
---@field ci "passed"|"failed"|"pending"|"stalled"|"none"|nil How CI ended, with `--watch`.
---@field fixes integer? With `--watch`: how many have landed.

---The remote's branch that a build was told to start from. That may also have been a tag or a commit.
---@param remote pr.Remote
---@param typed string?
---@return string?
local function base_of_build(remote, typed)
  local name = typed and wf.re.replace(typed, ("^%s/"):format(wf.re.escape(remote.name)), "")
  return name and remotes.tip(remote, name) and name or nil
end

---Finds the remote and the forge, and refuses what could not be published. It changes nothing.
---@param branch string
---@param options { remote: string?, base: string?, title: string?, built_on: string? }
---@param remedy string What to do if the branch is the base itself.
---@return pr.Job job Without its commit.
function publishing.open(branch, options, remedy)
  local remote = remotes.choose(branch, options.remote or settings.remote)
  local forge = forges.open(remote)
  local base = options.base or base_of_build(remote, options.built_on) or settings.base or forge.default_branch or ""
  if branch == base or branch == forge.default_branch then
    local message = ("wf does not push to %s: a pull request needs a branch of its own"):format(branch)
    wf.fail({ kind = "usage", message = message, hint = remedy })
  end
  if not remotes.tip(remote, base) and not forge.is_fork then
    local message = ("the remote %s has no branch `%s` to merge into"):format(remote.name, base)
    wf.fail({ kind = "usage", message = message, hint = "push that branch first, or name another with --base" })
  end
  local job = { branch = branch, remote = remote, forge = forge, base = base, title = options.title }
  return job --[[@as pr.Job]]
end

---Why the record gives no commit to publish.
---@param record branch.Record
---@param tip string
---@return string? cause
---@return string? remedy Besides checking the branch anew.
local function objection(record, tip)
  if record.is_unfinished then
    return ("the build of %s has not finished"):format(record.plan), "`wf resume` continues it; "
  elseif not record.built then
    return "no build has checked it", ""
  elseif record.verified ~= record.built then
    return ("no check covered %s"):format(branches.short(record.built)), ""
  elseif not git.descends(wf.run.project, record.verified, tip) then
    return ("%s, which the checks passed, is no longer on it"):format(branches.short(record.verified)), ""
  end
end

---The branch's verified commit. Later ones stay unpublished, and the person is told.
---@param branch string
---@return string
function publishing.verified_commit(branch)
  local record, tip = branches.record(branch), branches.tip(branch)
  local cause, remedy = objection(record, tip)
  local command = "wf pr --branch " .. wf.text.quote({ branch })
  if cause then
    wf.fail({
      kind = "usage",
      message = ("%s has no verified commit to publish: %s"):format(branch, cause),
      hint = ("%s`%s --recheck` runs the checks on it now, and --allow-unverified publishes it as it is"):format(
        remedy,
        command
      ),
    })
  elseif tip ~= record.verified then
    local count = git.run(wf.run.project, { "rev-list", "--count", record.verified .. ".." .. tip })
    local message = "%s has %s later commit(s) that are not verified, and so are not pushed; `%s --recheck` checks them"
    wf.log(message:format(branch, count, command), "warn")
  end
  return record.verified
end

---@param job pr.Job
local function push(job)
  local base = not job.forge.is_fork and remotes.tip(job.remote, job.base)
  if base and git.descends(wf.run.project, job.commit, base) then
    local message = ("there is nothing to publish: %s has all the work of %s"):format(job.base, job.branch)
    wf.fail({ kind = "usage", message = message, hint = "name another branch with --branch" })
  end
  local pushed = branches.record(job.branch).pushed or {}
  if remotes.push(job.remote, job.branch, job.commit, pushed[job.remote.name]) then
    wf.log(("Pushed %s to %s on %s"):format(branches.short(job.commit), job.branch, job.remote.name))
  end
  -- Read again, since a push may take long and a build may have written meanwhile.
  local record = branches.record(job.branch)
  pushed[job.remote.name] = job.commit
  record.pushed = pushed
  records.write(record)
end

---@param url string Of a request that is being watched.
function publishing.stop_as_closed(url)
  local hint = "if there is more to publish, `wf pr` opens a new one"
  wf.fail({ kind = "ci", message = url .. " has been closed or merged", hint = hint })
end

---Doing this twice is harmless, so it needs no journal.
---@param job pr.Job
---@return pr.Result
function publishing.publish(job)
  local forge, record = job.forge, branches.record(job.branch)
  local request = forge.find(job.branch)
  if job.watch and job.watch.url and not request then
    publishing.stop_as_closed(job.watch.url)
  end
  local body = bodies.with_report(request and request.body or "", bodies.report(record, job.commit), forge.longest_body)
  push(job)
  if request then
    forge.update(request, body)
    print("Updated " .. request.url)
  else
    local title = job.title or bodies.title(record, job.commit)
    request = forge.create({ branch = job.branch, base = job.base, title = title, body = body })
    print(("Opened a draft into %s: %s"):format(job.base, request.url))
  end
  job.request = request
  job.result = {
    url = request.url,
    number = request.number,
    branch = job.branch,
    base = request.base or job.base,
    commit = job.commit,
    verified = record.verified == job.commit,
  }
  return job.result
end

return publishing
