-- Telling a person when accepted work changed what judged it. Such a change may be right, so nothing is refused.

local configuration = require("wf.checks.configuration")
local folders = require("wf.checks.folders")
local git = require("git")
local list = require("list")
local reach = require("wf.checks.reach")
local scope = require("wf.scope")
local suites = require("wf.checks.suites")

local tampering = {}

---@class checks.Work
---@field dir string A work tree that holds it.
---@field base string? The commit before it; absent outside git.
---@field files string[] Those that it changed.
---@field commands string[] The checks that judged it.

local LARGEST_READ = 2 << 20
local SOURCE_FILE = [[ *(\\\n\s*)?[\w/.$()-]+\.(c|cc|cpp|h|hpp|o)\b]]

---The text of a file as it is now. One that is too large, or out of reach, reads as empty.
---@param path string
---@return string?
local function current(path)
  local is_reachable, stat = pcall(wf.fs.stat, path)
  if is_reachable and not stat then
    return nil
  end
  return is_reachable and stat and stat.size <= LARGEST_READ and folders.text(path) or ""
end

---Reads the files as they are and as they were, with one call of git.
---@param work checks.Work
---@param paths string[]
---@return checks.Revision[]? revisions Absent if there is no commit to look in, or too much to read.
local function read_revisions(work, paths)
  local requests = list.map(paths, function(path)
    return ("%s:%s\n"):format(work.base, (path:gsub("\n", " ")))
  end)
  local result = work.base and git.try(work.dir, { "cat-file", "--batch" }, { stdin = table.concat(requests) })
  if not result or not result.ok or result.truncated then
    return nil
  end
  local position = 1
  return list.map(paths, function(path)
    local header, from = result.stdout:match("([^\n]*)\n()", position)
    local size = tonumber(header:match("^%x+ %a+ (%d+)$"))
    position = size and from + size + 1 or from
    local old = size and folders.normalize(result.stdout:sub(from, from + size - 1))
    return { path = path, old = old, new = current(work.dir .. "/" .. path) }
  end)
end

---Whether all that happened to a Makefile is that its lists of sources grew.
---@param revision checks.Revision
---@return boolean
local function only_gained_sources(revision)
  local old, new = revision.old or "", revision.new or ""
  if
    not revision.path:find("[Mm]akefile$")
    or wf.re.replace(old, SOURCE_FILE, "") ~= wf.re.replace(new, SOURCE_FILE, "")
  then
    return false
  end
  return not list.find(wf.re.find_all(old, SOURCE_FILE), function(source)
    return not new:find(source.text:match("%S+$"), 1, true)
  end)
end

---@param revision checks.Revision
---@param extracts checks.Extract[]
---@return boolean
local function is_reconfigured(revision, extracts)
  -- A new package brings its own scripts, and weakens none.
  if not revision.old and revision.path:find("package%.json$") then
    return false
  end
  return list.find(extracts, function(extract)
    return (revision.old and extract(revision.old) or "") ~= (revision.new and extract(revision.new) or "")
  end) ~= nil
end

---With no earlier text to compare, all that can be named is what is gone and what the checks run.
---@param work checks.Work
---@param candidates string[]
---@param found checks.Reach
---@return checks.Harm
local function guess(work, candidates, found)
  local harm = { deleted = {}, skipped = {}, changed = {} }
  for _, path in ipairs(candidates) do
    if suites.is_test(path) and not current(work.dir .. "/" .. path) then
      table.insert(harm.deleted, path)
    elseif found.files[path] or not path:find("%.rs$") then
      table.insert(harm.changed, path)
    end
  end
  return harm
end

---@param work checks.Work
---@return checks.Harm
function tampering.find(work)
  local found = reach.of(work.commands, work.dir)
  local extracts_of = configuration.of(found)
  local function holds_tests(path)
    return suites.is_test(path) or found.words.cargo and path:find("%.rs$")
  end
  local candidates = list.filter(work.files, function(path)
    return found.files[path] or holds_tests(path) or extracts_of(path)[1]
  end)
  local revisions = candidates[1] and read_revisions(work, candidates)
  if not revisions then
    return guess(work, candidates, found)
  end
  local tests, judges = {}, {}
  for _, revision in ipairs(revisions) do
    local path = revision.path
    local extracts = extracts_of(path)
    local is_driver = found.files[path] and not (suites.is_test(path) and suites.has_tests(revision.old))
    -- A new script weakens nothing, but a new GNUmakefile takes the place of the Makefile.
    if is_driver and (revision.old or path:find("GNUmakefile$")) then
      if revision.old ~= revision.new and not only_gained_sources(revision) then
        table.insert(judges, path)
      end
    elseif extracts[1] then
      if is_reconfigured(revision, extracts) then
        table.insert(judges, path)
      end
    elseif holds_tests(path) then
      table.insert(tests, revision)
    end
  end
  local harm = suites.compare(tests)
  harm.changed = list.concat(judges, harm.changed)
  return harm
end

---@param who string Such as `phase 3`.
---@param work checks.Work
function tampering.report(who, work)
  local harm = tampering.find(work)
  if harm.deleted[1] then
    scope.notice("%s deleted tests: %s", who, list.show(harm.deleted))
  end
  if harm.skipped[1] then
    scope.notice("%s marked tests to be skipped: %s", who, list.show(harm.skipped))
  end
  if harm.changed[1] then
    scope.notice("%s changed tests or checks: %s", who, list.show(harm.changed, 12))
  end
end

return tampering
