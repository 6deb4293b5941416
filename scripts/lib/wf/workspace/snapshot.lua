-- Taking a workspace's files into git, and keeping copies of what is about to be overwritten.

local git = require("git")
local list = require("list")
local ownership = require("wf.workspace.ownership")
local plumbing = require("wf.workspace.plumbing")
local scope = require("wf.scope")

local snapshots = {}

-- Git compares every pathspec with every file.
local MOST_NAMED = 100

---Adds files to an index. Naming them spares git a look at all the others, but it refuses a name that it ignores or
---cannot find.
---@param space workspace.Workspace
---@param paths string[] All that differ from the index.
---@param unread table<string, true> Files and folders to leave out.
---@param index git.Options
local function add(space, paths, unread, index)
  local function run(runner, named)
    local args, options = git.with_paths({ "add", "--all", "--sparse" }, named, list.keys(unread))
    return runner(space.dir, args, { stdin = options.stdin, env = index.env })
  end
  if paths[1] and (#paths > MOST_NAMED or not run(plumbing.try, paths).ok) then
    run(plumbing.run, { "." })
  end
end

---@param space workspace.Workspace
---@param survey workspace.Survey
---@param base string?
---@param left_out string[]
---@param index git.Options
---@return string tree
local function write_tree(space, survey, base, left_out, index)
  local unread, restored, is_whole = {}, {}, not base or base == survey.head
  local personal, nested = list.keys(space.state.personal), ownership.inner(survey)
  local wanted = list.set(survey.unstaged)
  for _, path in ipairs(list.concat(list.keys(survey.hidden), personal, nested, left_out)) do
    local is_new, entry = survey.status.untracked[path], survey.hidden[path]
    wanted[path] = nil
    if is_new then
      unread[entry or path] = true
    end
    if path:sub(1, 1) ~= "/" and (not is_whole or not is_new and (survey.hashes[path] or entry)) then
      restored[survey.withheld[entry or ""] and entry or path] = true
    end
  end
  add(space, list.keys(wanted), unread, index)
  if next(restored) then
    plumbing.reset(space.dir, base or "HEAD", select(2, git.with_paths({}, list.keys(restored))).stdin, index)
  end
  return plumbing.run(space.dir, { "write-tree" }, index)
end

---A tree of the files that `survey` saw. Ignored files, personal ones, nested repositories and `left_out` stay as `base`
---has them.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param base string?
---@param left_out string[]
---@return string tree
---@return git.Options index One that holds this tree.
function snapshots.take(space, survey, base, left_out)
  local index = plumbing.scratch_index(space)
  return write_tree(space, survey, base, left_out, index), index
end

---`snapshots.take`, into a lane's own index.
---@param lane workspace.Workspace
---@param survey workspace.Survey
---@param base string
---@param left_out string[]
---@return string tree
function snapshots.stage(lane, survey, base, left_out)
  snapshots.keep_staged(lane, survey, survey.hashes)
  return write_tree(lane, survey, base, left_out, {})
end

---Keeps a commit for good. All copies hang from one ref, the newest first.
---@param space workspace.Workspace
---@param commit string
function snapshots.keep(space, commit)
  local ref = scope.ref("kept." .. space.name)
  local newest = plumbing.resolve(space.dir, ref)
  local chained = newest and newest ~= commit and plumbing.hold(space.dir, commit, { commit, newest })
  plumbing.run(space.dir, { "update-ref", "--create-reflog", ref, chained or commit })
  wf.log(("  a copy of the files is kept as %s, under %s"):format(commit:sub(1, 12), ref), "detail")
end

---Keeps the versions of `paths` that only the index has.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param paths table<string, any>
function snapshots.keep_staged(space, survey, paths)
  local entries = list.filter(survey.only_staged, function(entry)
    return paths[entry.path]
  end)
  if not (entries[1] and survey.head) then
    return
  end
  local staged_by_wf = space.state.staged and plumbing.diff(space.dir, survey.head, space.state.staged) or {}
  local is_known = list.set(list.pluck(staged_by_wf, "id"))
  entries = list.filter(entries, function(entry)
    return not is_known[entry.id]
  end)
  if entries[1] then
    snapshots.keep(space, plumbing.hold(space.dir, plumbing.overlay(space, survey.head, entries), { survey.head }))
  end
end

return snapshots
