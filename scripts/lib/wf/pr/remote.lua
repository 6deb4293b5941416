-- The git remote: which it is, where its branch stands, and the one push that wf makes.

local branches = require("wf.branch")
local confined_hooks = require("wf.workspace.confined_hook")
local git = require("git")
local list = require("list")
local places = require("wf.places")

local remotes = {}

---@class pr.Remote
---@field name string
---@field url string Which says what forge it is on.
---@field push_url string
---@field is_alone boolean The repository has no other.

---The remote that `git push` would use for the branch, unless one is named.
---@param branch string
---@param named string?
---@return pr.Remote
function remotes.choose(branch, named)
  local names = list.pluck(wf.re.find_all(git.run(wf.run.project, { "remote" }), [[\S+]]), "text")
  if not names[1] then
    local hint = "add one with `git remote add origin URL`"
    wf.fail({ kind = "needs", message = "the repository has no remote to push to", hint = hint })
  end
  local keys = { ("branch.%s.pushRemote"):format(branch), "remote.pushDefault", ("branch.%s.remote"):format(branch) }
  local configured = list.map(keys, function(key)
    return branches.ask_git({ "config", "--get", key })
  end)
  local is_remote = list.set(names)
  local candidates = named and { named } or list.concat(configured, { "origin" }, #names == 1 and names or {})
  local name = list.find(candidates, function(candidate)
    return is_remote[candidate]
  end) or wf.fail({
    kind = "usage",
    message = named and ("there is no remote `%s`"):format(named) or "which remote?",
    hint = "pass --remote with one of " .. list.show(names),
  })
  return {
    name = name,
    url = git.run(wf.run.project, { "remote", "get-url", "--", name }),
    push_url = git.run(wf.run.project, { "remote", "get-url", "--push", "--", name }),
    is_alone = #names == 1,
  }
end

---A remote's address may hold a token, and programs repeat it in their errors.
---@param text string
---@return string
function remotes.redact(text)
  return wf.re.replace(wf.text.trim(wf.text.printable(text)), [[(https?://)[^/@\s]+@]], "${1}")
end

---@param result wf.ExecResult
---@return string
local function complaint(result)
  return result.timed_out and "it timed out" or wf.text.tail(remotes.redact(result.stdout .. result.stderr), 2000)
end

---Where a branch stands on the remote.
---@param remote pr.Remote
---@param branch string
---@return string? commit Absent if it has no such branch.
function remotes.tip(remote, branch)
  local ref = "refs/heads/" .. branch
  local listed = git.try(wf.run.project, { "ls-remote", "--", remote.push_url, ref })
  if not listed.ok then
    wf.fail({
      kind = "needs",
      message = ("cannot reach the remote %s: %s"):format(remote.name, complaint(listed)),
      hint = ("see that `git ls-remote %s` works without asking for a password"):format(remote.name),
    })
  end
  local found = wf.re.find(listed.stdout, ("(?m)^(\\w+)\t%s$"):format(wf.re.escape(ref)))
  return found and found[1] or nil
end

---@param remote pr.Remote
---@param branch string
---@param tip string? Where it is now.
function remotes.stop_as_moved(remote, branch, tip)
  local where = tip and "moved it to " .. branches.short(tip) or "deleted it"
  wf.fail({
    kind = "git",
    message = ("%s on %s is not where wf expects it: someone else has %s"):format(branch, remote.name, where),
    hint = tip
        and ("nothing is overwritten. On %s, take their work with `git pull --no-rebase %s %s`, then run `wf pr --recheck`"):format(
          branch,
          remote.name,
          branch
        )
      or "your branch is as it was; `wf pr` pushes it anew",
  })
end

---@param dir string
---@return boolean
local function has_lfs_objects(dir)
  local objects = git.run(dir, { "rev-parse", "--git-common-dir" }) .. "/lfs/objects"
  return wf.exec({ "test", "-d", objects }, { cwd = dir, log = false }).ok
end

---`git push`. In a confined run that calls no hook, so what `pre-push` would do is done first.
---@param remote pr.Remote
---@param ref string
---@param commit string
---@param tip string? Where the ref is there.
---@return wf.ExecResult
local function send(remote, ref, commit, tip)
  local dir = wf.run.project
  if places.confine_hooks() then
    local update = ("%s %s %s %s\n"):format(commit, commit, ref, tip or ("0"):rep(#commit))
    local result = confined_hooks.run_pre_push(dir, { remote.name, remote.push_url }, update)
    -- Git LFS uploads from that hook, where it has none of the person's logins.
    if result.ok and has_lfs_objects(dir) then
      result = git.try(dir, { "lfs", "push", remote.name, commit })
    end
    if not result.ok then
      return result
    end
  end
  return git.try(dir, { "push", "--porcelain", "--no-follow-tags", "--", remote.name, ("%s:%s"):format(commit, ref) })
end

---Brings the remote's branch forward to `commit`, and moves nothing else.
---@param remote pr.Remote
---@param branch string
---@param commit string
---@param pushed string? What wf pushed there last.
---@return boolean has_pushed False if it was there already.
function remotes.push(remote, branch, commit, pushed)
  local dir, tip = wf.run.project, remotes.tip(remote, branch)
  if tip == commit then
    return false
  elseif tip and tip == pushed and not git.descends(dir, tip, commit) then
    wf.fail({
      kind = "git",
      message = ("%s has been rewritten since it was pushed, and wf never forces a push"):format(branch),
      hint = ("run `git push --force-with-lease %s %s` yourself, then `wf pr`"):format(remote.name, branch),
    })
  elseif tip and not git.descends(dir, tip, commit) and git.descends(dir, tip, "refs/heads/" .. branch) then
    wf.fail({
      kind = "git",
      message = ("%s on %s is past the verified commit already, at %s"):format(
        branch,
        remote.name,
        branches.short(tip)
      ),
      hint = "`wf pr --recheck` checks the branch as it is now",
    })
  elseif tip and not git.descends(dir, tip, commit) then
    remotes.stop_as_moved(remote, branch, tip)
  elseif tip and pushed and git.descends(dir, pushed, commit) and not git.descends(dir, pushed, tip) then
    wf.fail({
      kind = "git",
      message = ("someone else has moved %s on %s back to %s"):format(branch, remote.name, branches.short(tip)),
      hint = ("if those commits should be there, run `git push %s %s` yourself"):format(remote.name, branch),
    })
  end
  local result = send(remote, "refs/heads/" .. branch, commit, tip)
  if not result.ok then
    local message = ("the push to %s failed: %s"):format(remote.name, complaint(result))
    wf.fail({ kind = "git", message = message, hint = "your commits are as they were; mend that, then run `wf pr`" })
  end
  return true
end

return remotes
