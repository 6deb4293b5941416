-- A branch as a whole, which is what `wf review` and `wf pr` work on.

local git = require("git")
local list = require("list")
local records = require("wf.branch.record")
local states = require("wf.workspace.state")

local branches = {}

---@param args string[]
---@return string? output Absent if git failed or printed nothing.
function branches.ask_git(args)
  local result = git.try(wf.run.project, args)
  local output = wf.text.trim(result.stdout)
  return result.ok and output ~= "" and output or nil
end

---@param commit string
---@return string
function branches.short(commit)
  return commit:sub(1, 7)
end

---@param command string Such as `wf pr`.
function branches.require_git(command)
  if not git.is_repository(".") then
    local message = ("%s works on a git branch, and %s is not a git repository"):format(command, wf.run.project)
    wf.fail({ kind = "usage", message = message, hint = "run it in a git checkout" })
  end
  git.require(wf.run.project, false)
end

---@return string? name Absent when HEAD is detached.
function branches.current()
  return branches.ask_git({ "branch", "--show-current" })
end

---@param branch string
---@return string? commit
local function find_tip(branch)
  return branches.ask_git({ "show-ref", "--verify", "--hash", "refs/heads/" .. branch })
end

---The branch that was given, or else the one that is checked out.
---@param given string?
---@return string
function branches.named(given)
  local hint = "switch to a branch, or name one with --branch"
  return given
    or branches.current()
    or wf.fail({ kind = "usage", message = "HEAD is detached, so there is no branch to work on", hint = hint })
end

---@param branch string
---@return string commit
function branches.tip(branch)
  return find_tip(branch)
    or wf.fail({
      kind = "usage",
      message = ("there is no branch `%s`, or it has no commit"):format(branch),
      hint = "`git branch` lists the branches",
    })
end

---Whether the branch still has the recorded work, if only rebased. A name may have been used again for other work.
---@param record branch.Record
---@param tip string
---@return boolean
local function is_about(record, tip)
  local known = record.verified or record.built or record.start
  if not known or git.descends(wf.run.project, known, tip) then
    return true
  end
  local trailer = record.runs[1] and "--grep=Wf-Run: " .. record.runs[1]
  return trailer ~= nil and branches.ask_git({ "rev-list", "--max-count=1", "--fixed-strings", trailer, tip }) ~= nil
end

---What is known of the branch. One that was made, or renamed, from a built branch takes over that one's record.
---@param branch string
---@return branch.Record
function branches.record(branch)
  local tip, own = branches.tip(branch), records.read(branch)
  if own and is_about(own, tip) then
    return own
  end
  local inherited = list.find(records.all(), function(record)
    return (record.verified or record.built) == tip
  end)
  local record = inherited or { time = 0, runs = wf.json.array(), checks = wf.json.array() }
  record.branch, record.is_apart, record.pushed = branch, nil, nil
  return record --[[@as branch.Record]]
end

---The branch of the latest build whose work is not in the checkout's branch already, and which is still there.
---@param is_wanted fun(record: branch.Record): boolean?
---@return branch.Record?
function branches.latest_elsewhere(is_wanted)
  return list.find(records.all(), function(record)
    local tip = is_wanted(record) and find_tip(record.branch)
    return tip and not git.descends(wf.run.project, tip, "HEAD")
  end)
end

---Has the caller work on `branch` until the result is closed, in a work tree of wf's own if it is not checked out.
---@param branch string
---@return table?
function branches.enter(branch)
  if branch == branches.current() then
    return nil
  end
  local record = records.read(branch)
  local place = branches.ask_git({ "for-each-ref", "--format=%(worktreepath)", "refs/heads/" .. branch })
  if states.has_begun() and not states.begun_tree() then
    local message = ("this run has worked on %s in the checkout, which is on another branch now"):format(branch)
    wf.pause({ message = message, hint = ("git switch %s && wf resume"):format(wf.text.quote({ branch })) })
  elseif place and record and record.is_unfinished and record.is_apart then
    local message = ("the branch %s is in use: the build of %s has not finished"):format(branch, record.plan)
    wf.fail({ kind = "usage", message = message, hint = ("finish it with `wf resume %s`"):format(record.runs[1]) })
  end
  return require("wf.worktree").enter(branch)
end

---Whether the files show that a command is about another branch than the checkout's, and so can leave the checkout to
---other runs. It is asked before git may be run; in doubt the answer is no.
---@param given string? The branch that was named.
---@param may_be_latest boolean? Without one, the command takes that of a later build in a work tree.
---@return boolean
function branches.is_elsewhere(given, may_be_latest)
  local is_plain = (wf.fs.stat(".git") or {}).kind == "directory" and not wf.fs.exists(".git/reftable")
  local current = is_plain and wf.fs.read(".git/HEAD"):match("^ref: refs/heads/(%S+)")
  if not current or given then
    return current and given ~= current or false
  end
  return may_be_latest and not records.read(current, ".git") or false
end

return branches
