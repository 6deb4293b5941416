-- Seeing what has changed in a directory: where HEAD is, and a fingerprint of each file that differs from it.

local git = require("git")
local list = require("list")

local surveys = {}

---@alias workspace.Fingerprints table<string, string> By path; "" for a file that is absent.

---@class workspace.Survey
---@field head string?
---@field branch string?
---@field hashes workspace.Fingerprints Of all that is uncommitted and not ignored. Outside git, of every file.
---@field status git.Status
---@field hidden table<string, string> Files that git shows but wf passes over, each with the entry that covers it.
---@field withheld table<string, workspace.Hazard> Those entries that are hazards. The others were ignored before.
---@field added table<string, true> Files that only the index knows of.
---@field ignored string[] What git ignores now, with a "/" after a whole directory.
---@field unmerged string[]
---@field unstaged string[] The files that differ from the index, or that it lacks.
---@field refs string[]? As `history.other_refs` gave them at the same time.
---@field only_staged plumbing.Entry[] Versions that are in the index, but in neither HEAD nor a file.

local HEAVY = { "node_modules", "target", ".venv", "__pycache__" }
local LARGEST_HASHED = 32 << 20
local MOST_NAMED = 100
local STATUS = {
  "status",
  "--porcelain=v2",
  "--branch",
  "--no-ahead-behind",
  "-z",
  "-uall",
  "--no-renames",
  "--ignored=matching",
  "--ignore-submodules=untracked",
}

---Changes whenever the file does; for a repository inside the directory, whenever its state does.
---@param dir string
---@param path string
---@return string
function surveys.fingerprint(dir, path)
  local place = dir .. "/" .. path
  -- A directory on the way may have become a link out of the project.
  local reachable, stat = pcall(wf.fs.stat, place)
  if reachable and stat and stat.kind == "directory" and git.is_repository(place) then
    local status = git.try(place, { "status", "--porcelain=v2", "--branch", "-uall" })
    return wf.text.hash(status.stdout .. git.try(place, { "diff" }).stdout)
  elseif reachable and stat and stat.size > LARGEST_HASHED then
    return ("%d-%.3f"):format(stat.size, stat.modified)
  end
  local readable, hash = pcall(wf.fs.hash, place)
  return readable and hash or ""
end

---Reads what `git.status` passes over.
---@param survey workspace.Survey
local function read_details(survey)
  for _, line in ipairs(git.split(survey.status.output or "")) do
    local added = line:match("^1 [A.][A.MT] N%.%.%. 000000 %d+ %d+ %x+ %x+ (.*)$")
    if added then
      survey.added[added] = true
    end
    local unstaged = line:match("^1 .[^.] " .. ("%S+ "):rep(6) .. "(.*)$") or line:match("^%? (.*)$")
    table.insert(survey.unstaged, unstaged)
    local mode, id, path = line:match("^1 [MAT][MTD] N%.%.%. %d+ (%d+) %d+ %x+ (%x+) (.*)$")
    if path then
      table.insert(survey.only_staged, { path = path, mode = mode, id = id })
    elseif line:find("^! ") then
      table.insert(survey.ignored, line:sub(3))
    elseif line:find("^u ") then
      local unmerged = line:match("^" .. ("%S+ "):rep(10) .. "(.*)$")
      table.insert(survey.unmerged, unmerged)
      table.insert(survey.unstaged, unmerged)
    end
  end
end

---@param status git.Status
---@return workspace.Survey
local function from_status(status)
  local survey = {
    head = status.head,
    branch = status.branch,
    status = status,
    hashes = {},
    hidden = {},
    withheld = {},
    added = {},
    ignored = {},
    unmerged = {},
    unstaged = {},
    only_staged = {},
  }
  read_details(survey)
  return survey
end

---The status command for `paths` alone, which spares git a look at every file; or for all, if it cannot be told them.
---@param paths string[]?
---@return string[]
local function status_command(paths)
  local inside = list.filter(paths or {}, function(path)
    return path:sub(1, 1) ~= "/"
  end)
  local is_any_garbled = list.find(inside, function(path)
    return not utf8.len(path) or path:find("\u{fffd}", 1, true)
  end)
  if not paths or #inside > MOST_NAMED or is_any_garbled then
    return STATUS
  end
  -- With no path at all git would look at every one.
  local pathspecs = list.map(list.concat(inside, { ".gitmodules" }), function(path)
    return ":(literal)" .. path
  end)
  return list.concat(STATUS, { "--" }, pathspecs)
end

---@param dir string
---@param is_git boolean
---@param hides (fun(path: string, survey: workspace.Survey): string?, workspace.Hazard?)? The entry that covers a file.
---@param only string[]? It need say nothing of other paths than these.
---@return workspace.Survey
function surveys.take(dir, is_git, hides, only)
  local status = is_git and git.status(dir, git.run(dir, status_command(only)))
    or { paths = wf.fs.walk(dir, { skip = HEAVY }), untracked = {}, submodules = {}, unmerged = false }
  local survey = from_status(status)
  for _, path in ipairs(status.paths) do
    local entry, hazard
    if hides then
      entry, hazard = hides(path, survey)
    end
    if entry then
      survey.hidden[path] = entry
      survey.withheld[entry] = hazard
    else
      survey.hashes[path] = surveys.fingerprint(dir, path)
    end
  end
  return survey
end

---`survey`, for a snapshot that is also to take `paths`, which have been written since.
---@param survey workspace.Survey
---@param paths string[]
---@return workspace.Survey
function surveys.with_written(survey, paths)
  return setmetatable({ unstaged = list.concat(survey.unstaged, paths) }, { __index = survey })
end

---How the directory stands once all that `before` saw has been committed, if that is sure to leave nothing uncommitted.
---@param dir string
---@param before workspace.Survey
---@param commit string
---@return workspace.Survey?
function surveys.after_commit(dir, before, commit)
  if next(before.hidden) or before.status.submodules[1] or list.find(before.status.paths, git.is_nested) then
    return nil
  end
  local lines = { "# branch.oid " .. commit, "# branch.head " .. (before.branch or "(detached)") }
  for _, entry in ipairs(before.ignored) do
    table.insert(lines, "! " .. entry)
  end
  return from_status(git.status(dir, table.concat(lines, "\0") .. "\0"))
end

---@param dir string
---@param before { head: string? }
---@param after workspace.Survey
---@return string[] paths Those that differ between the two HEADs.
function surveys.committed(dir, before, after)
  local has_moved = before.head and after.head and before.head ~= after.head
  return has_moved and git.changed(dir, before.head, after.head) or {}
end

---The files whose content has changed since `before`, whether or not the change has been committed.
---@param dir string
---@param before { head: string?, hashes: workspace.Fingerprints }
---@param after workspace.Survey
---@return string[]
function surveys.changed(dir, before, after)
  local candidates =
    list.concat(list.keys(before.hashes), list.keys(after.hashes), surveys.committed(dir, before, after))
  return list.filter(list.keys(list.set(candidates)), function(path)
    local was = before.hashes[path]
    return not was or was ~= (after.hashes[path] or surveys.fingerprint(dir, path))
  end)
end

return surveys
