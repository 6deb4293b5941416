-- Moving a phase's unaccepted work out of a tree and back, so that none is lost and none is mistaken for another's.
--
-- Parked work is a commit of the files on top of the agent's own commits. Each move can be repeated after a crash.

local git = require("git")
local list = require("list")
local records = require("build.records")
local strays = require("build.strays")
local trees = require("build.tree")

local parking = {}

---@class build.Parked
---@field ref string
---@field commit string
---@field base string The commit that the work started from.

---`tree_id` with `paths` as they are in `source`.
---@param tree build.Tree
---@param tree_id string
---@param source string
---@param paths string[]
---@return string
local function with_paths_from(tree, tree_id, source, paths)
  local inside = list.filter(paths, function(path)
    return path:sub(1, 1) ~= "/"
  end)
  if #inside == 0 then
    return tree_id
  end
  local dir, env = trees.dir(tree), { GIT_INDEX_FILE = ("%s/%s.index"):format(wf.run.dir, tree.key) }
  local args, options = git.with_paths({ "reset", "--quiet", source }, inside)
  wf.fs.remove(env.GIT_INDEX_FILE .. ".lock")
  git.run(dir, { "read-tree", tree_id }, { env = env })
  git.run(dir, args, { env = env, stdin = options.stdin })
  return git.run(dir, { "write-tree" }, { env = env })
end

---@param dir string
---@param tree_id string
---@param parent string
---@return string
function parking.commit_files(dir, tree_id, parent)
  return git.run(dir, { "commit-tree", "--no-gpg-sign", "-p", parent, "-m", "Work that wf has not accepted", tree_id })
end

---A commit of the work in the tree. In it the plan and the person's own files are as they were at `base`.
---@param build build.Build
---@param tree build.Tree
---@param base string
---@return string commit
function parking.snapshot(build, tree, base)
  local dir = trees.dir(tree)
  trees.status(tree)
  trees.stage(tree)
  local kept = list.concat(build.known.paths, list.keys(tree.apart))
  return parking.commit_files(dir, with_paths_from(tree, git.run(dir, { "write-tree" }), base, kept), "HEAD")
end

---Changes just the files that differ between two commits, then moves HEAD.
---@param tree build.Tree
---@param from string
---@param to string
---@param head string
function parking.place(tree, from, to, head)
  git.run(trees.dir(tree), { "read-tree", "--reset", "-u", from, to })
  git.run(trees.dir(tree), { "update-ref", "-m", "wf", "HEAD", head })
end

---@param id string
---@return string
local function ref_for(id)
  local safe = id:gsub("[^%w-]", function(character)
    return ("_%02x"):format(character:byte())
  end)
  return ("refs/wf/%s/%s"):format(wf.run.id, safe)
end

---What is still there after parking was hidden by the phase's own ignore rules.
---@param build build.Build
---@param tree build.Tree
local function note_leftovers(build, tree)
  local status = trees.status(tree)
  local expected = list.concat(build.known.paths, list.keys(tree.apart), list.keys(tree.residue))
  local is_expected = list.set(expected)
  local left = list.filter(status.paths, function(path)
    return status.untracked[path] and not is_expected[path] and not git.is_nested(path)
  end)
  if left[1] then
    strays.note(tree.key, trees.dir(tree), left, expected)
  end
end

---Parks the work of the phase that holds the tree, and returns the tree to that phase's base.
---@param build build.Build
---@param tree build.Tree
---@param quietly boolean?
function parking.park(build, tree, quietly)
  local id, dir = tree.holder, trees.dir(tree)
  if not id then
    return
  end
  local record = records.of(build, id)
  local base = record.base --[[@as build.Base]]
  if tree.commits then
    if not record.parked then
      local commit = parking.snapshot(build, tree, base.head)
      record.parked = { ref = ref_for(id), commit = commit, base = base.head }
      record.empty = #git.changed(dir, base.head, commit) == 0 and git.run(dir, { "rev-parse", "HEAD" }) == base.head
        or nil
      if not record.empty then
        git.run(dir, { "update-ref", "--create-reflog", record.parked.ref, commit })
      end
      records.save(build, { phase = { id = id } })
    end
    -- The agent may have gone to a branch of its own, which stays as it left it.
    git.run(
      dir,
      base.branch and { "symbolic-ref", "HEAD", "refs/heads/" .. base.branch }
        or { "update-ref", "--no-deref", "HEAD", base.head }
    )
    parking.place(tree, record.parked.commit, base.head, base.head)
    note_leftovers(build, tree)
    if record.empty then
      record.parked, record.empty = nil, nil
    elseif not quietly then
      local commits = git.run(dir, {
        "log",
        "--format=%n    with the commit %h %s",
        "--no-show-signature",
        base.head .. ".." .. record.parked.commit .. "^",
      })
      wf.log(("  the work on phase %s is parked at %s%s"):format(id, record.parked.ref, commits:gsub("\n\n", "\n")))
    end
  end
  tree.holder = nil
  trees.settle(tree)
  records.save(build, { phase = { id = id }, tree = tree })
end

---@param dir string
---@param onto string
---@param commit string
---@return string tree_id
---@return string[] conflicts
local function merge(dir, onto, commit)
  local args =
    { "merge-tree", "--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z", onto, commit }
  local result = git.try(dir, args)
  local fields = git.split(result.stdout)
  if not fields[1] then
    git.fail(args, result)
  end
  return table.remove(fields, 1), fields
end

---The agent's own commits again, on top of `onto`. If one conflicts, none is kept: their changes are in the files.
---@param build build.Build
---@param tree build.Tree
---@param parked build.Parked
---@param onto string
---@return string head
local function replay(build, tree, parked, onto)
  local dir, head, is_plan = trees.dir(tree), onto, list.set(build.known.paths)
  local log = git.run(dir, {
    "log",
    "--reverse",
    "--first-parent",
    "-z",
    "--format=%H%n%an%n%ae%n%aI%n%B",
    parked.commit .. "^",
    "^" .. parked.base,
    "^" .. onto,
  })
  for _, entry in ipairs(git.split(log)) do
    local commit, name, email, date, message = entry:match("^(.-)\n(.-)\n(.-)\n(.-)\n(.*)$")
    local tree_id, conflicts = merge(dir, onto, commit)
    for _, path in ipairs(conflicts) do
      if not is_plan[path] then
        return onto
      end
    end
    local author = { GIT_AUTHOR_NAME = name, GIT_AUTHOR_EMAIL = email, GIT_AUTHOR_DATE = date }
    head = git.run(
      dir,
      { "commit-tree", "-p", head, with_paths_from(tree, tree_id, onto, conflicts) },
      { stdin = message, env = author }
    )
  end
  return head
end

---Gives the tree to phase `id`, with whatever work it had parked merged on top of the tree's HEAD.
---@param build build.Build
---@param tree build.Tree
---@param id string
---@param own string[]? The files that the agent changed. A conflict elsewhere is between two runs of a check; HEAD wins it.
---@return string[] conflicts Files that this left markers in.
function parking.take(build, tree, id, own)
  local record, dir, conflicts = records.of(build, id), trees.dir(tree), {}
  if tree.holder ~= id or record.parked and not record.returning then
    parking.park(build, tree)
    local parked = record.parked
    local rewritten = parked and not git.descends(dir, parked.base, parked.commit)
    if parked and (rewritten or parked.base ~= tree.head) then
      local tree_id, clashing = merge(dir, tree.head, parked.commit)
      local is_own, kept = list.set(own or clashing), list.concat(build.known.paths, list.keys(tree.apart))
      local is_kept = list.set(kept)
      for _, path in ipairs(clashing) do
        table.insert(is_own[path] and not is_kept[path] and conflicts or kept, path)
      end
      tree_id = with_paths_from(tree, tree_id, tree.head, kept)
      parked.commit, parked.base =
        parking.commit_files(dir, tree_id, rewritten and tree.head or replay(build, tree, parked, tree.head)), tree.head
      record.conflicts, record.progress = conflicts[1] and conflicts or record.conflicts, nil
    end
    tree.holder, record.base, record.returning = id, trees.base(tree), parked and true or nil
    if parked then
      records.save(build, { phase = { id = id }, tree = tree })
    end
  end
  parking.finish_return(build, tree)
  return conflicts
end

---Puts in place the work that `take` had decided to bring back.
---@param build build.Build
---@param tree build.Tree
function parking.finish_return(build, tree)
  local record = tree.holder and records.of(build, tree.holder)
  if record and record.returning then
    local parked = record.parked --[[@as build.Parked]]
    parking.place(tree, parked.base, parked.commit, parked.commit .. "^")
    record.parked, record.returning, record.had_ref = nil, nil, true
    records.save(build, { phase = { id = tree.holder }, tree = tree })
  end
end

---Removes the ref of a phase whose work is now committed.
---@param id string
function parking.forget(id)
  git.run(wf.run.project, { "update-ref", "-d", ref_for(id) })
end

return parking
