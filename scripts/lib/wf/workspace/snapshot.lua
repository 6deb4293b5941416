-- Taking a workspace's files into git, and keeping copies of what is about to be overwritten.

local git = require("git")
local list = require("list")
local ownership = require("wf.workspace.ownership")
local plumbing = require("wf.workspace.plumbing")
local scope = require("wf.scope")

local snapshots = {}

---@param space workspace.Workspace
---@param args string[]
---@param paths string[]
---@param except string[]?
---@param index git.Options
local function run_on_paths(space, args, paths, except, index)
  local words, options = git.with_paths(args, paths, except)
  plumbing.run(space.dir, words, { stdin = options.stdin, env = index.env })
end

---A tree of the files as they are. Ignored files, personal ones, nested repositories and `left_out` stay as `base` has them.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param base string?
---@param left_out string[]
---@return string tree
---@return git.Options index One that holds this tree.
function snapshots.take(space, survey, base, left_out)
  local unread, restored, is_whole = {}, {}, not base or base == survey.head
  local hidden = list.set(survey.hidden)
  local personal, nested = list.keys(space.state.personal), ownership.inner(survey)
  for _, path in ipairs(list.concat(survey.hidden, personal, nested, left_out)) do
    local is_new = survey.status.untracked[path]
    if is_new then
      unread[hidden[path] and ownership.ignored_entry(space, path) or path] = true
    end
    if path:sub(1, 1) ~= "/" and (not is_whole or not is_new and (survey.hashes[path] or hidden[path])) then
      table.insert(restored, path)
    end
  end
  local index = plumbing.scratch_index(space)
  run_on_paths(space, { "add", "--all", "--sparse" }, { "." }, list.keys(unread), index)
  if restored[1] then
    run_on_paths(space, { "reset", "--quiet", base or "HEAD" }, restored, nil, index)
  end
  return plumbing.run(space.dir, { "write-tree" }, index), index
end

---Keeps a commit for good. All copies hang from one ref, the newest first.
---@param space workspace.Workspace
---@param commit string
function snapshots.keep(space, commit)
  local ref = scope.ref("kept." .. space.name)
  local newest = plumbing.resolve(space.dir, ref)
  local chained = newest and newest ~= commit and plumbing.hold(space.dir, commit, { commit, newest })
  plumbing.run(space.dir, { "update-ref", "--create-reflog", ref, chained or commit })
  wf.log(("  a copy of what wf replaced is kept as %s, under %s"):format(commit:sub(1, 12), ref), "detail")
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
