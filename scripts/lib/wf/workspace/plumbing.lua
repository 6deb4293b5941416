-- Git's objects, refs and index, a command at a time. Nothing here touches a work tree's files.

local git = require("git")
local list = require("list")
local scope = require("wf.scope")

local plumbing = {}

local LOCK_WAIT = 15
local LOCK_POLL = 0.1
local MOST_RETRIES = 20

---For the commits that only hold copies, which must be possible where git knows nobody.
local OWN_IDENTITY = {
  GIT_AUTHOR_NAME = "wf",
  GIT_AUTHOR_EMAIL = "wf@localhost",
  GIT_COMMITTER_NAME = "wf",
  GIT_COMMITTER_EMAIL = "wf@localhost",
}

---@param result wf.ExecResult
---@return string? path Of the lock that stopped the command. Git's words depend on the language; the path does not.
local function lock_in_the_way(result)
  return not result.ok and result.stderr:match("(/[^\n]*%.lock)%f[%W]") or nil
end

---`git.try`, again if it has met a work tree that another git has half made, whose `commondir` is still empty.
---@param dir string
---@param args string[]
---@param options git.Options?
---@return wf.ExecResult
local function try_beside_others(dir, args, options)
  local result = git.try(dir, args, options)
  for _ = 1, MOST_RETRIES do
    if result.ok or not result.stderr:find("/commondir", 1, true) then
      break
    end
    wf.sleep(LOCK_POLL)
    result = git.try(dir, args, options)
  end
  return result
end

---`git.try`, which also waits for a lock that someone holds. One that stays pauses the run.
---@param dir string
---@param args string[]
---@param options git.Options?
---@return wf.ExecResult
function plumbing.try(dir, args, options)
  local deadline, was_gone = wf.now() + LOCK_WAIT, false
  while true do
    local result = try_beside_others(dir, args, options)
    local lock = lock_in_the_way(result)
    local is_held = lock and select(2, pcall(wf.fs.exists, lock)) == true
    if not lock or was_gone and not is_held then
      return result
    elseif wf.now() > deadline then
      wf.pause({
        message = ("git is locked by %s"):format(lock),
        hint = "wf resume, once the git command that holds it has ended; if none is running, delete that file",
      })
    end
    was_gone = not is_held
    wf.sleep(LOCK_POLL)
  end
end

---`git.run`, likewise.
---@param dir string
---@param args string[]
---@param options git.Options?
---@return string
function plumbing.run(dir, args, options)
  local result = plumbing.try(dir, args, options)
  if not result.ok or result.truncated then
    git.fail(args, result)
  end
  return (result.stdout:gsub("\n$", ""))
end

---@param dir string
---@param args string[]
---@param options git.Options?
---@return string[]
function plumbing.lines(dir, args, options)
  return git.split((plumbing.run(dir, args, options):gsub("\n", "\0")))
end

---@param dir string
---@param name string
---@return string? id
function plumbing.resolve(dir, name)
  return git.try(dir, { "rev-parse", "--verify", "--quiet", name }).stdout:match("%x+")
end

---@param dir string
---@param repository string The git directory that all its work trees share.
---@return string? git_dir Absent unless `dir` is one of those work trees.
function plumbing.linked_git_dir(dir, repository)
  local found = wf.fs.exists(dir .. "/.git") and git.try(dir, { "rev-parse", "--absolute-git-dir" }).stdout or ""
  return found:find(repository .. "/worktrees/", 1, true) == 1 and wf.text.trim(found) or nil
end

---@param dir string
---@return table<string, true> paths Empty outside a repository.
function plumbing.tracked(dir)
  return list.set(git.split(git.try(dir, { "ls-files", "-z" }).stdout))
end

---@param dir string
---@param a string
---@param b string
---@return string? commit
function plumbing.merge_base(dir, a, b)
  return git.try(dir, { "merge-base", a, b }).stdout:match("%x+")
end

---Moves a branch by its name, and only from `from`.
---@param dir string
---@param branch string? Without one, a detached HEAD.
---@param from string
---@param to string
---@param reason string For the reflog.
---@return boolean moved False if it was somewhere else.
function plumbing.move(dir, branch, from, to, reason)
  local ref = branch and "refs/heads/" .. branch or "HEAD"
  local args = { "update-ref", "--no-deref", "-m", reason, ref, to, from }
  local result = plumbing.try(dir, args)
  if not result.ok and plumbing.resolve(dir, ref) == from then
    git.fail(args, result)
  end
  return result.ok
end

---A commit that only holds a copy: no hook sees it, and it is not signed.
---@param dir string
---@param tree string A tree, or a commit that has it.
---@param parents string[]
---@return string commit
function plumbing.hold(dir, tree, parents)
  local args = { "commit-tree", "--no-gpg-sign", "-m", "Work that wf has not accepted", tree .. "^{tree}" }
  for _, parent in ipairs(parents) do
    args = list.concat(args, { "-p", parent })
  end
  return plumbing.run(dir, args, { env = OWN_IDENTITY })
end

---One file as a tree or an index has it. The mode of one that is absent is all zeroes.
---@class plumbing.Entry
---@field path string Its bytes, which need not be UTF-8.
---@field mode string
---@field id string
---@field was { mode: string, id: string }? In a difference: what it replaces.

local ESCAPES = { a = "\a", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t", v = "\v" }

---Output is read as UTF-8, so only a quoted path comes through with all its bytes.
---@param text string
---@return string
local function unquote(text)
  local quoted = text:match('^"(.*)"$')
  return not quoted and text
    or quoted:gsub("\\(.)(%d?%d?)", function(first, digits)
      if first:find("%d") then
        return string.char(tonumber(first .. digits, 8))
      end
      return (ESCAPES[first] or first) .. digits
    end)
end

---@param dir string
---@param args string[] A `diff-` command.
---@param index git.Options?
---@return plumbing.Entry[]
function plumbing.differences(dir, args, index)
  return list.map(plumbing.lines(dir, list.concat({ "-c", "core.quotePath=true" }, args), index), function(line)
    local old_mode, mode, old_id, id, path = line:match("^:(%d+) (%d+) (%x+) (%x+) %u\t(.*)$")
    return { path = unquote(path), mode = mode, id = id, was = { mode = old_mode, id = old_id } }
  end)
end

---@param dir string
---@param from string
---@param to string
---@return plumbing.Entry[] entries As `to` has them.
function plumbing.diff(dir, from, to)
  return plumbing.differences(dir, { "diff-tree", "-r", "--no-renames", "--ignore-submodules=none", from, to, "--" })
end

---@param entry { mode: string }
---@return boolean
function plumbing.is_absent(entry)
  return tonumber(entry.mode) == 0
end

---A copy of the workspace's index, so that the real one is left alone. There is one at a time for each name.
---@param space { name: string, git_dir: string? }
---@return git.Options options For the commands that are to use it.
function plumbing.scratch_index(space)
  local real, copy = space.git_dir .. "/index", scope.path(space.name .. ".index")
  wf.fs.remove(copy .. ".lock")
  -- Replacing a file makes some file systems wait for the disk.
  wf.fs.remove(copy)
  if wf.fs.exists(real) then
    wf.fs.copy(real, copy)
  end
  return { env = { GIT_INDEX_FILE = copy } }
end

---Makes a scratch index a lane's own. Nobody else uses that, so it needs no lock.
---@param lane workspace.Workspace
---@param index git.Options
function plumbing.adopt_index(lane, index)
  wf.fs.copy(index.env.GIT_INDEX_FILE, lane.git_dir .. "/index")
end

---@param dir string
---@param entries plumbing.Entry[]
---@param index git.Options? The real one by default.
function plumbing.stage(dir, entries, index)
  local lines = list.map(entries, function(entry)
    return ("%s %s\t"):format(entry.mode, entry.id) .. entry.path .. "\0"
  end)
  if lines[1] then
    plumbing.run(
      dir,
      { "update-index", "-z", "--index-info" },
      { stdin = table.concat(lines), env = (index or {}).env }
    )
  end
end

---Makes an index agree with `tree` on some paths. No file changes.
---@param dir string
---@param tree string
---@param pathspecs string? Separated by NULs.
---@param index git.Options? The real one by default.
function plumbing.reset(dir, tree, pathspecs, index)
  local args = git.with_paths({ "reset", "--quiet", index and "--no-refresh" or "--refresh", tree }, {})
  -- Without the "--", a file named HEAD would make the command ambiguous.
  plumbing.run(dir, list.concat(args, { "--" }), { stdin = pathspecs, env = (index or {}).env })
end

---@param space workspace.Workspace
---@param tree string
---@param entries plumbing.Entry[]
---@return string tree With `entries` in place of what it had.
function plumbing.overlay(space, tree, entries)
  if not entries[1] then
    return tree
  end
  local index = plumbing.scratch_index({ name = space.name .. ".overlay", git_dir = space.git_dir })
  plumbing.run(space.dir, { "read-tree", "--no-recurse-submodules", tree }, index)
  plumbing.stage(space.dir, entries, index)
  return plumbing.run(space.dir, { "write-tree" }, index)
end

---Puts the difference between `base` and `work` on top of `onto`.
---@param space workspace.Workspace
---@param base string A commit, as are the others.
---@param work string It descends from `base`.
---@param onto string
---@param settled table<string, true> Paths that stay as `onto` has them if they conflict.
---@return string tree
---@return string[] conflicts The files that have markers in it.
function plumbing.merge(space, base, work, onto, settled)
  local dir = space.dir
  -- Before git 2.40 a merge cannot be told its base, so `onto` is made a child of that.
  local ours = plumbing.hold(dir, onto, { base })
  local args = { "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, work }
  local result = git.try(dir, args)
  local clashing = git.split(result.stdout)
  local tree = table.remove(clashing, 1) or git.fail(args, result)
  local clashes = list.set(clashing)
  local restored = list.filter(clashing[1] and plumbing.diff(dir, tree, onto) or {}, function(entry)
    return clashes[entry.path] and settled[entry.path]
  end)
  local conflicts = list.filter(clashing, function(path)
    return not settled[path]
  end)
  return plumbing.overlay(space, tree, restored), conflicts
end

return plumbing
