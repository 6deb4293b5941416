-- A work tree: what has changed in it, and committing that.

local git = require("git")
local list = require("list")
local strays = require("build.strays")

local trees = {}

---@alias build.Hashes table<string, string> By path; "" for a file that is absent.

---@class build.Tree
---@field key string Its name in the journal.
---@field lane integer? Absent for the checkout.
---@field git boolean
---@field commits boolean
---@field head string?
---@field branch string?
---@field refs string? A fingerprint of the other refs.
---@field residue build.Hashes Differences that no phase made, such as what a check left. They are no evidence.
---@field apart build.Hashes A person's uncommitted changes, which are never committed or reverted.
---@field exposed string[]? The strays that git saw at the last look.
---@field nested string[]? The untracked repositories that it saw then.
---@field holder string? The phase whose work is in it.
---@field conversation agent.Conversation
---@field conversation_owner string? The iteration, and with `--fresh` the phase, that it belongs to.
---@field conversation_phases integer? How many phases it has finished.

---@class build.Base
---@field head string?
---@field branch string?
---@field refs string?

---@class build.Changes
---@field files string[] Other than the plan and the person's own.
---@field touched string[] The person's own that changed.
---@field any boolean Whether files or refs changed.
---@field head string?
---@field branch string?
---@field submodules string[] Those among `files` whose changes are not committed inside them.
---@field left_inside string[] Repositories inside the tree with changes from before, which no commit will hold.
---@field ignored string[] The paths that were not to count, and that differ.
---@field unmerged boolean

local HEAVY = { "node_modules", "target", ".venv", "__pycache__" }

---@param tree { lane: integer? }
---@return string
function trees.dir(tree)
  return tree.lane and ("%s/lanes/%d"):format(wf.run.dir, tree.lane) or wf.run.project
end

local shared = {} ---@type table<string, git.Shared>

---For an agent's call in `tree`, to share the statuses around it.
---@param tree build.Tree
---@param untouched boolean Whether nothing has happened in the tree since it was settled.
---@return git.Shared
function trees.share_statuses(tree, untouched)
  shared[tree.key] = { before = untouched and shared[tree.key] and shared[tree.key].before or nil }
  return shared[tree.key]
end

---@param tree build.Tree
---@param output string? What git has just said, if it has been asked already.
---@return git.Status
function trees.status(tree, output)
  shared[tree.key] = nil
  if not tree.git then
    return { paths = wf.fs.walk(".", { skip = HEAVY }), untracked = {}, submodules = {}, unmerged = false }
  end
  local status = git.status(trees.dir(tree), output)
  local exposed = strays.remove(tree.key, status)
  local nested = list.filter(status.paths, git.is_nested)
  tree.exposed, tree.nested = exposed[1] and exposed or nil, nested[1] and nested or nil
  return status
end

---Of a file; of a repository inside the tree, its state.
---@param tree { lane: integer? }
---@param path string
---@return string
local function hash(tree, path)
  local place = trees.dir(tree) .. "/" .. path
  -- A directory on the way may have become a link out of the project.
  local ok, stat = pcall(wf.fs.stat, place)
  if ok and stat and stat.kind == "directory" and git.is_repository(place) then
    local status, diff = git.try(place, { "status", "--porcelain=v2", "--branch", "-uall" }), git.try(place, { "diff" })
    return wf.text.hash(status.stdout .. diff.stdout)
  end
  local readable, value = pcall(wf.fs.hash, place)
  return readable and value or ""
end

---@param tree { lane: integer? }
---@param paths string[]
---@return build.Hashes
function trees.hashes(tree, paths)
  local hashes = {}
  for _, path in ipairs(paths) do
    hashes[path] = hash(tree, path)
  end
  return hashes
end

---Leaves out what moves by itself: a branch that is checked out, here or in another work tree,
---remotes, the stash and wf's own refs.
---@param tree build.Tree
---@return string?
local function refs(tree)
  if not tree.git or tree.lane then
    return nil
  end
  local format = "--format=%(if)%(worktreepath)%(then)%(else)%(objectname) %(refname)%(end)"
  return wf.text
    .hash(git.run(trees.dir(tree), { "for-each-ref", format, "refs/heads", "refs/tags", "refs/notes" }))
    :sub(1, 16)
end

---Takes the tree as it is now as the starting point for whatever comes next.
---@param tree build.Tree
---@param known { refs: string?, status: string? }? What need not be asked of git again.
function trees.settle(tree, known)
  local status = trees.status(tree, known and known.status)
  shared[tree.key] = { before = status.output }
  tree.head, tree.branch, tree.refs = status.head, status.branch, known and known.refs or refs(tree)
  tree.residue = trees.hashes(
    tree,
    list.filter(status.paths, function(path)
      return not tree.apart[path]
    end)
  )
end

---@param tree build.Tree
---@return build.Base
function trees.base(tree)
  return { head = tree.head, branch = tree.branch, refs = tree.refs }
end

---What has changed since `base`.
---@param tree build.Tree
---@param base build.Base
---@param ignored string[] Paths that do not count.
---@return build.Changes
function trees.changes(tree, base, ignored)
  local status, is_ignored = trees.status(tree, shared[tree.key] and shared[tree.key].after), list.set(ignored)
  local moved = base.head and status.head and status.head ~= base.head
  local committed = moved and git.changed(trees.dir(tree), base.head, status.head) or {}
  local changes = { files = {}, touched = {}, ignored = {} }
  changes.head, changes.branch, changes.unmerged = status.head, status.branch, status.unmerged
  local was_committed = list.set(committed)
  for _, path in
    ipairs(list.keys(list.set(list.concat(status.paths, committed, list.keys(tree.residue), list.keys(tree.apart)))))
  do
    local before = tree.apart[path] or tree.residue[path]
    local differs = not before or before ~= hash(tree, path) or tree.apart[path] and was_committed[path]
    if differs then
      table.insert(is_ignored[path] and changes.ignored or tree.apart[path] and changes.touched or changes.files, path)
    end
  end
  local is_changed = list.set(changes.files)
  changes.submodules = list.filter(status.submodules, function(path)
    return is_changed[path]
  end)
  changes.left_inside = list.filter(list.concat(status.submodules, tree.nested or {}), function(path)
    return not is_changed[path] and not tree.apart[path]
  end)
  -- A commit that only ticks the plan is no more evidence than the ticks.
  local history_changed = status.head ~= base.head and #committed == 0
  changes.any = #changes.files > 0 or history_changed or refs(tree) ~= base.refs
  return changes
end

---Puts HEAD back on the branch of `base`, or detaches it if there was none, keeping the commit and the files.
---@param tree build.Tree
---@param base build.Base
---@param head string
---@return boolean done False if that would lose commits of the branch.
function trees.reattach(tree, base, head)
  local dir, ref = trees.dir(tree), base.branch and "refs/heads/" .. base.branch
  if
    not git.descends(dir, ref or base.head --[[@as string]], head)
  then
    return false
  end
  git.run(dir, { "update-ref", "--no-deref", "-m", "wf", ref or "HEAD", head })
  if ref then
    git.run(dir, { "symbolic-ref", "HEAD", ref })
  end
  return true
end

---A fingerprint of the work, to tell one stage of it from the next.
---@param tree build.Tree
---@param changes build.Changes
---@return string
function trees.fingerprint(tree, changes)
  return wf.text.hash(wf.json.encode(trees.hashes(tree, changes.files)))
end

---Stages everything but the person's own changes.
---@param tree build.Tree
function trees.stage(tree)
  local apart = list.concat(list.keys(tree.apart), tree.exposed or {}, tree.nested or {})
  if #apart == 0 then
    git.run(trees.dir(tree), { "add", "--all" })
  else
    git.run(trees.dir(tree), git.with_paths({ "add", "--all" }, { "." }, apart))
  end
end

---Whether a commit is sure to leave nothing uncommitted, so that `git status` need not go over the tree again.
---@param tree build.Tree
---@return boolean
local function commit_leaves_nothing(tree)
  local holds_more = next(tree.apart) or next(tree.residue) or tree.exposed or tree.nested
  return not (holds_more or wf.fs.exists(".gitmodules") or git.may_have_hooks())
end

---Commits everything in the checkout but the person's own changes, and settles it.
---@param tree build.Tree
---@param message string
---@return string? objection What a hook said, if one refused.
function trees.commit(tree, message)
  trees.stage(tree)
  local is_plain = commit_leaves_nothing(tree)
  local args, options = { "commit", "--allow-empty", "--cleanup=whitespace", "--message", message }, nil
  if next(tree.apart) then
    args, options = git.with_paths(list.concat(args, { "--only" }), { "." }, list.keys(tree.apart))
  end
  local words = is_plain and list.concat({ "-c", "core.abbrev=no" }, args) or list.concat(args, { "--quiet" })
  -- The commit moves only the current branch, so the other refs can be read meanwhile.
  local result, other_refs = table.unpack(wf.parallel({
    function()
      return git.try(trees.dir(tree), words, options)
    end,
    function()
      return refs(tree)
    end,
  }))
  if result.code == 1 and not result.stderr:find("No space left") then
    return wf.text.tail(wf.text.trim(result.stdout .. result.stderr), 4000)
  elseif not result.ok then
    git.fail(args, result)
  end
  local branch, head = result.stdout:match("^%[(%S+) (%x+)%] ")
  local status = is_plain and head and branch == tree.branch and git.clean_status(head, branch) or nil
  trees.settle(tree, { refs = other_refs, status = status })
end

return trees
