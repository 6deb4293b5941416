-- Taking charge of the user's checkout at the start of a session.

local git = require("git")
local list = require("list")
local records = require("build.records")
local settings = require("build.settings")
local trees = require("build.tree")

local checkout = {}

local WRITTEN = "wf.written"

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

---@param args table
---@return build.Tree
function checkout.open(args)
  local is_git = list.set(wf.fs.list("."))[".git"] == true
  local tree = wf.checkpoint.get("checkout") or { key = "checkout", residue = {}, apart = {}, conversation = {} }
  tree.git, tree.commits = is_git, is_git and not args.no_commit
  if is_git then
    git.require(wf.run.project, tree.commits)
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
      hint = "commit or stash them, or pass --allow-dirty to leave them out of every commit",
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
  return switches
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
  if not tree.commits or record.parked or record.stage == "accepting" or status.head == (record.head or base.head) then
    return
  end
  local made_at = tonumber(git.run(wf.run.project, { "log", "-1", "--format=%ct", "--no-show-signature" }))
  -- A session that was killed never saw its agent's last commits, which are known only by their time.
  if not was_killed or made_at > (wf.run.stopped_at or 0) then
    -- Parking must never take back a person's commits, so the phase now starts from them.
    base.head, base.branch, record.head = status.head, status.branch, nil
    records.save(build, { phase = { id = tree.holder } })
  end
end

return checkout
