-- Taking charge of the user's checkout at the start of a session.

local git = require("git")
local list = require("list")
local records = require("build.records")
local settings = require("build.settings")
local strays = require("build.strays")
local trees = require("build.tree")

local checkout = {}

local WRITTEN = "wf.written"
local RESIDUE = "wf.residue"

---Notes files that a workflow wrote for the user, so that a build does not refuse them as uncommitted changes.
---@param paths string[]
function checkout.note_written(paths)
  local written = wf.memory.get(WRITTEN) or {}
  for _, path in ipairs(paths) do
    written[wf.fs.relative(path)] = wf.fs.hash(path)
  end
  wf.memory.set(WRITTEN, written)
end

---Those of them that are still as they were written. They are treated as part of the plan.
---@return string[]
function checkout.written()
  local written = wf.memory.get(WRITTEN) or {}
  return list.filter(list.keys(written), function(path)
    return select(2, pcall(wf.fs.hash, path)) == written[path]
  end)
end

---Notes changes that are neither a person's nor part of the plan, so that the next build commits them with its first
---phase instead of refusing them.
---@param paths string[]
function checkout.note_residue(paths)
  local residue = wf.memory.get(RESIDUE) or {}
  for path, hash in pairs(trees.hashes({}, paths)) do
    residue[path] = hash
  end
  wf.memory.set(RESIDUE, residue)
end

---Notes what the last checks and hooks left uncommitted.
---@param build build.Build
function checkout.note_litter(build)
  local is_plan = list.set(build.known.paths)
  local litter = list.filter(build.tree.commits and list.keys(build.tree.residue) or {}, function(path)
    return not is_plan[path]
  end)
  if wf.memory.get(RESIDUE) then
    wf.memory.set(RESIDUE, wf.json.null)
  end
  if litter[1] then
    checkout.note_residue(litter)
    wf.log("Left uncommitted by a check or a hook: " .. list.show(litter))
  end
end

---Refuses to commit into a rebase or a merge, which aborting it would undo.
local function refuse_unfinished_operation()
  local args = { "rev-parse", "--git-path", "rebase-merge", "--git-path", "rebase-apply", "--git-path", "MERGE_HEAD" }
  local script = 'while read -r path; do [ ! -e "$path" ] || exit 1; done'
  if not wf.exec({ "sh", "-c", script }, { stdin = git.run(wf.run.project, args) .. "\n", log = false }).ok then
    wf.fail({
      kind = "usage",
      message = "git is in the middle of a rebase or a merge",
      hint = "finish or abort it first",
    })
  end
end

---Refuses to resume on a branch that lacks the run's commits, where they would all be made again.
---@param tree build.Tree
local function refuse_other_branch(tree)
  local status = git.status(wf.run.project)
  if status.branch ~= tree.branch and not (status.head and git.descends(wf.run.project, tree.head, status.head)) then
    wf.fail({
      kind = "usage",
      message = ("the run was working on %s, but the checkout is now on %s"):format(
        tree.branch or tree.head,
        status.branch or "a detached HEAD"
      ),
      hint = ("go back with `git checkout %s`, or pass --branch NAME to carry on elsewhere"):format(
        tree.branch or tree.head
      ),
    })
  end
end

---Refuses a plan in a repository below a project that is none: the agent would work beside it, and nothing be committed.
---@param plan string
local function refuse_repository_below(plan)
  for position in plan:gmatch("()/") do
    local directory = plan:sub(1, position - 1)
    if plan:sub(1, 1) ~= "/" and git.is_repository(directory) then
      wf.fail({
        kind = "usage",
        message = ("the plan is in the repository %s, but wf was started outside it"):format(directory),
        hint = ("run wf in %s; or pass --no-commit to work here"):format(directory),
      })
    end
  end
end

---@param args table
---@param plan string? Its path, if there is one yet.
---@return build.Tree
function checkout.open(args, plan)
  local is_git = git.is_repository(".")
  local tree = wf.checkpoint.get("checkout")
    or { key = "checkout", residue = wf.memory.get(RESIDUE) or {}, apart = {}, conversation = {} }
  tree.git, tree.commits = is_git, is_git and not args.no_commit
  if is_git then
    git.require(wf.run.project, tree.commits)
  elseif plan and not args.no_commit and not args.dry_run then
    refuse_repository_below(plan)
  end
  if tree.commits and not args.dry_run then
    -- With a phase in hand it may be the agent's doing, which is for the verdict.
    if not tree.holder then
      refuse_unfinished_operation()
    end
    if tree.head and not args.branch then
      refuse_other_branch(tree)
    end
  end
  if settings.jobs > 1 and not tree.commits then
    wf.fail({
      kind = "usage",
      message = "--jobs needs commits, to merge the phases",
      hint = "use a git repository and leave out --no-commit, or use --jobs 1",
    })
  elseif
    args.branch and not (is_git and git.try(wf.run.project, { "check-ref-format", "--branch", args.branch }).ok)
  then
    wf.fail({
      kind = "usage",
      message = ("cannot use the branch `%s`"):format(args.branch),
      hint = "--branch needs a git repository and a valid name",
    })
  end
  return tree
end

---@param path string
---@return boolean
local function is_tooling(path)
  return path:find("^%.wf/") ~= nil or path == ".luarc.json"
end

---The uncommitted changes that are a person's, and those of them that need `--allow-dirty`.
---@param build build.Build
---@param status git.Status
---@return string[] all
---@return string[] unexpected
function checkout.uncommitted(build, status)
  local tree, ours = build.tree, list.set(build.known.paths)
  local now = trees.hashes(tree, status.paths)
  local all = list.filter(status.paths, function(path)
    return not ours[path] and tree.residue[path] ~= now[path] and not path:find("%.wf%-tmp%-%w+$")
  end)
  return all, list.filter(all, function(path)
    return not is_tooling(path)
  end)
end

---Sets a person's changes apart, or refuses them. It changes nothing on disk.
---@param build build.Build
function checkout.admit_changes(build)
  local tree = build.tree
  if not tree.git or not tree.commits and wf.run.resumed then
    return
  end
  local status = trees.status(tree)
  if tree.holder then
    -- All else is the phase's work. A file that the person has since committed is no longer theirs to guard.
    local still_dirty = list.set(status.paths)
    for path in pairs(build.state.closed and tree.apart or {}) do
      tree.apart[path] = still_dirty[path] and trees.hashes(tree, { path })[path] or nil
    end
    return
  end
  local all, unexpected = checkout.uncommitted(build, status)
  local left_by_run = build.previous.checkout and build.previous.checkout.holder
  if status.unmerged then
    wf.fail({
      kind = "usage",
      message = "git is in the middle of a merge with conflicts",
      hint = "finish or abort it first",
    })
  elseif #unexpected > 0 and not build.args.allow_dirty then
    wf.fail({
      kind = "usage",
      message = "there are uncommitted changes: " .. list.show(unexpected),
      hint = "commit or stash them, or pass --allow-dirty to leave them out of every commit"
        .. (left_by_run and "; they may be the work of the unfinished run, which `wf resume` continues" or ""),
    })
  end
  -- Git's output is read as UTF-8, so such a name could not be given back to it.
  local unreadable = list.find(all, function(path)
    return path:find("\u{fffd}", 1, true)
  end)
  if unreadable then
    wf.fail({
      kind = "usage",
      message = ("cannot keep %s out of the commits: its name is not UTF-8"):format(unreadable),
      hint = "rename, commit or ignore it",
    })
  end
  tree.apart = trees.hashes(tree, all)
end

---Goes to the branch that was asked for, and makes sure that there is a commit to build on.
---@param build build.Build
---@return boolean switched
function checkout.prepare(build)
  local tree, dir, wanted = build.tree, wf.run.project, build.args.branch
  if not tree.git then
    return false
  end
  local status = trees.status(tree)
  for _, path in ipairs(status.paths) do
    if path:find("%.wf%-tmp%-%w+$") then -- what a killed write leaves
      wf.fs.remove(path)
    end
  end
  local switches = wanted ~= nil and wanted ~= status.branch
  if switches then
    local exists = git.try(dir, { "show-ref", "--verify", "--quiet", "refs/heads/" .. wanted }).ok
    git.run(dir, exists and { "switch", "--quiet", wanted } or { "switch", "--quiet", "--create", wanted })
  end
  if tree.commits and not status.head and not git.try(dir, { "rev-parse", "--verify", "--quiet", "HEAD" }).ok then
    local empty = git.run(dir, { "mktree" })
    git.run(dir, { "update-ref", "HEAD", git.run(dir, { "commit-tree", "-m", "Start the repository", empty }) })
  end
  strays.note_ignored(tree.key, dir)
  return switches
end

---Says which files a person changed, during a stop, among the work of the phase in hand: they now count as its work.
---@param build build.Build
---@return boolean any
function checkout.report_edits(build)
  local tree, ours = build.tree, list.set(build.known.paths)
  local edited = list.filter(tree.holder and wf.run.stopped_at and trees.status(tree).paths or {}, function(path)
    local ok, stat = pcall(wf.fs.stat, path)
    return ok
      and stat
      and stat.modified > wf.run.stopped_at
      and not ours[path]
      and not tree.apart[path]
      and not is_tooling(path)
  end)
  if edited[1] then
    records.notice(
      build,
      ("changed while the run was stopped, and taken as part of phase %s: %s"):format(tree.holder, list.show(edited))
    )
  end
  return edited[1] ~= nil
end

---When HEAD last moved. The reflog has only whole seconds, but a linked work tree's file is out of reach.
---@return number
local function head_moved_at()
  local ok, stat = pcall(wf.fs.stat, ".git/logs/HEAD")
  if ok and stat then
    return stat.modified
  end
  local moved = git.try(wf.run.project, { "log", "--walk-reflogs", "-1", "--date=unix", "--format=%gd", "HEAD" })
  return tonumber(moved.stdout:match("{(%d+)}")) or math.huge
end

---Catches up with whatever a person did while the run was stopped or waiting for them.
---@param build build.Build
---@param was_killed boolean?
function checkout.catch_up(build, was_killed)
  local tree = build.tree
  if not tree.holder then
    return trees.settle(tree)
  end
  local record, status = records.of(build, tree.holder), trees.status(tree)
  local base = record.base --[[@as build.Base]]
  -- A session that was killed never saw its agent's last moves, which are known only by when HEAD moved.
  if not tree.commits or was_killed and head_moved_at() <= (wf.run.stopped_at or 0) then
    return
  end
  base.branch = status.branch or base.branch
  if not record.parked and record.stage ~= "accepting" and status.head ~= (record.head or base.head) then
    -- Parking must never take back a person's commits, so the phase now starts from them.
    base.head, record.head = status.head, nil
    wf.log(("HEAD moved while the run was stopped; phase %s goes on from there"):format(tree.holder))
  end
  records.save(build, { phase = { id = tree.holder }, lazily = true })
end

return checkout
