-- Rewriting a workspace's files and its index. A file is replaced only while it is exactly as some commit has it,
-- which git itself makes sure of; so no edit can be lost here, whenever it is saved.

local git = require("git")
local inner = require("wf.workspace.inner")
local list = require("list")
local plumbing = require("wf.workspace.plumbing")
local snapshots = require("wf.workspace.snapshot")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")

local rewriting = {}

-- Git compares every pathspec with every file.
local MOST_PATHSPECS = 1000

---@param place string
---@return boolean
local function is_directory(place)
  local reachable, stat = pcall(wf.fs.stat, place)
  return reachable and stat ~= nil and stat.kind == "directory" and wf.fs.absolute(place) == place
end

---What stands where a new file is to go. Git would replace it without a word if it is ignored.
---@param space workspace.Workspace
---@param entry plumbing.Entry
---@return string[]
local function occupants(space, entry)
  local place = space.dir
  for part in entry.path:gmatch("[^/]+") do
    place = place .. "/" .. part
    if not is_directory(place) then
      local path = place:sub(#space.dir + 2)
      return { surveys.fingerprint(space.dir, path) ~= "" and path or nil }
    end
  end
  return list.map(inner.is_link(entry) and {} or wf.fs.walk(place), function(path)
    return entry.path .. path:sub(#wf.fs.relative(place) + 1)
  end)
end

---The uncommitted and ignored files that are in the way of `entries`.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param entries plumbing.Entry[]
---@return string[]
function rewriting.obstacles(space, survey, entries)
  local is_replaced, found = {}, {}
  for _, entry in ipairs(entries) do
    is_replaced[entry.path] = not plumbing.is_absent(entry.was)
    found[entry.path] = survey.hashes[entry.path]
  end
  for _, entry in ipairs(entries) do
    for _, path in ipairs(plumbing.is_absent(entry.was) and occupants(space, entry) or {}) do
      found[path] = found[path] or not is_replaced[path] or nil
    end
  end
  return list.keys(found)
end

---@param space workspace.Workspace
---@param index git.Options?
local function refresh(space, index)
  plumbing.try(space.dir, { "update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh" }, index)
end

---Changes the files and index entries that differ between two trees: all of them, or none if one has been edited.
---@param space workspace.Workspace
---@param from string
---@param to string
---@param entries plumbing.Entry[] That difference.
---@return string? refusal What git said.
function rewriting.try(space, from, to, entries)
  if not entries[1] then
    return nil
  end
  local args = { "read-tree", "-m", "-u", "--no-recurse-submodules", from, to }
  local result = plumbing.try(space.dir, args)
  if not result.ok then
    -- Git takes a file with a new date for edited, until it has had a look at every file.
    refresh(space)
    result = plumbing.try(space.dir, args)
  end
  if not result.ok then
    return wf.text.tail(wf.text.trim(result.stderr), 1000)
  end
  inner.follow(space, entries)
end

---`rewriting.try`, which pauses the run if git refuses.
---@param space workspace.Workspace
---@param from string
---@param to string
---@param entries plumbing.Entry[]
function rewriting.apply(space, from, to, entries)
  local refusal = rewriting.try(space, from, to, entries)
  if refusal then
    wf.pause({ message = ("cannot update %s: %s"):format(space.dir, refusal), hint = "wf resume, once that is mended" })
  end
end

---Those of `entries` that the files match.
---@param space workspace.Workspace
---@param entries plumbing.Entry[]
---@return plumbing.Entry[]
local function in_place(space, entries)
  local index = plumbing.scratch_index(space)
  plumbing.stage(space.dir, entries, index)
  refresh(space, index)
  local edited = plumbing.differences(space.dir, { "diff-files", "--diff-filter=MT", "--ignore-submodules" }, index)
  local is_edited = list.set(list.pluck(edited, "path"))
  return list.filter(entries, function(entry)
    if plumbing.is_absent(entry) and not inner.is_link(entry.was) then
      return is_directory(space.dir .. "/" .. entry.path) or surveys.fingerprint(space.dir, entry.path) == ""
    end
    return not is_edited[entry.path]
  end)
end

---Takes the difference between two commits out of the files, back to what HEAD has. A file that is no longer as `to`
---has it stays, so this can be done again after a crash, and after a person's edits.
---@param space workspace.Workspace
---@param from string
---@param to string
function rewriting.withdraw(space, from, to)
  local entries = plumbing.diff(space.dir, from, to)
  entries = entries[1] and in_place(space, entries) or entries
  local present = plumbing.overlay(space, "HEAD", entries)
  plumbing.stage(space.dir, entries)
  rewriting.apply(space, present, "HEAD", plumbing.diff(space.dir, present, "HEAD"))
end

---A pathspec for one file. A name that is not UTF-8 has lost bytes on its way from git.
---@param path string
---@return string
local function pathspec(path)
  return ":(top)" .. path:gsub("[*?[\\]", "\\%0"):gsub("\u{fffd}", "*")
end

---Makes the index match `commit` for the files that `survey` saw and for `more`, so that what a person has staged,
---before or since, stays. No file changes.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param commit string Or a tree.
---@param more string[]
function rewriting.reset_index(space, survey, commit, more)
  local is_personal = space.lane and {} or space.state.personal
  local paths = list.filter(list.concat(survey.status.paths, more), function(path)
    return not is_personal[path]
  end)
  snapshots.keep_staged(space, survey, list.set(paths))
  if commit ~= "HEAD" then
    states.update(space, { staged = commit })
  end
  if #paths > MOST_PATHSPECS then
    plumbing.reset(space.dir, commit, select(2, git.with_paths({}, { "." }, list.keys(is_personal))).stdin)
  elseif paths[1] then
    plumbing.reset(space.dir, commit, table.concat(list.map(paths, pathspec), "\0"))
  end
end

return rewriting
