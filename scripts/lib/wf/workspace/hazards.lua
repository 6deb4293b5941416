-- New files that must not land unless a person allows it: secrets, installed dependencies, very large files and,
-- if a setting says so, the papers that planning leaves.
-- They are withheld: treated as if git ignored them, so that they stay on disk and out of every commit.

local git = require("git")
local list = require("list")

local hazards = {}

---Which new files are kept out of commits. See docs/verified.md.
local settings = wf.settings("commit", {
  ---Patterns, as in `.gitignore`, of files that may be committed whatever they hold.
  allow = {},
  ---A new file above this many megabytes is kept out; 0 is no limit.
  max_file_mb = 50,
  ---Whether the research, feedback and backups that wf writes may be committed.
  working_papers = true,
})

---@alias workspace.Hazard "secret"|"dependencies"|"large"|"cache"|"paper"

local FOLDERS = {
  node_modules = "dependencies",
  bower_components = "dependencies",
  [".venv"] = "dependencies",
  [".tox"] = "dependencies",
  [".nox"] = "dependencies",
  [".terraform"] = "dependencies",
  [".gradle"] = "cache",
  [".mypy_cache"] = "cache",
  [".pytest_cache"] = "cache",
  [".ruff_cache"] = "cache",
  __pycache__ = "cache",
}
---Files by which a folder of any name declares itself: a Python environment, and Cargo's `target` among others.
local MARKERS = { "pyvenv.cfg", "CACHEDIR.TAG" }
local SECRET_NAMES = list.set({ ".env", ".netrc", ".pypirc", ".pgpass", ".git-credentials" })
local SECRET_ENDINGS = list.set({ "env", "p12", "pfx" })
local TEMPLATE_WORDS = list.set({ "example", "sample", "template", "tpl", "dist", "defaults", "schema", "test" })
---By their names, so that one is known in any work tree, and after a person has edited it.
local WORKING_PAPER = [[(^|/)(reports/(feedback_[^/]*|verification_\d+|imported_[^/]*|\d{3,}_(research|error_analysis))\.md$]]
  .. [[|debug/\d{3,}_root_cause\.md$|backups/[^/]*_\d{8}_\d{6})]]
local LARGEST_KEY = 32 << 10
---A key has a long body. Code and prose that only mention the header do not.
local PRIVATE_KEY = [[-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(\s|\\n)+([\w-]+: .*\s+)*[A-Za-z0-9+/]{40}]]

---@param pattern string
---@return string regex
local function to_regex(pattern)
  local glob = pattern:gsub("^%./", "/"):gsub("/$", "")
  local body = wf.re.escape((glob:gsub("^/", ""))):gsub("\\%*\\%*/", "(.*/)?"):gsub("\\%*\\%*", ".*")
  body = body:gsub("\\%*", "[^/]*"):gsub("\\%?", "[^/]")
  return (glob:find("/") and "^" or "(^|/)") .. body .. "(/|$)"
end

---Whether `commit.allow` names the file, or a folder above it.
---@param path string
---@return boolean
function hazards.is_allowed(path)
  return list.find(settings.allow, function(pattern)
    return wf.re.find(path, to_regex(pattern))
  end) ~= nil
end

---The folder of dependencies or caches that `path` is, or lies in, as far as names tell.
---@param path string
---@return string? entry
---@return workspace.Hazard?
function hazards.named_folder(path)
  for name, after in path:gmatch("([^/]+)/?()") do
    if FOLDERS[name] then
      return path:sub(1, after - 1), FOLDERS[name]
    end
  end
end

---@param path string
---@return boolean
local function has_secret_name(path)
  local name = path:match("[^/]*$")
  if not (SECRET_NAMES[name] or name:find("^%.env%.") or SECRET_ENDINGS[name:match("%.(%w+)$") or ""]) then
    return false
  end
  for word in name:gmatch("%a+") do
    if TEMPLATE_WORDS[word] then
      return false
    end
  end
  return true
end

---A key in a file of its own, or in a cloud's JSON. Source code that holds one, such as a test's, is ordinary work.
---@param path string
---@param size integer
---@param read fun(): string
---@return boolean
local function is_private_key(path, size, read)
  local ending = path:match("[^/]%.(%w+)$")
  local may_be_key = not ending or wf.re.find(ending, "^(pem|key|ppk|asc|p8|json)$")
  return may_be_key and size <= LARGEST_KEY and wf.re.find(read(), PRIVATE_KEY) ~= nil or false
end

---Tells what is hazardous about one new file. A folder is given with a "/" after it.
---@alias workspace.Classifier fun(path: string, size: integer?, read: (fun(): string)?): string?, workspace.Hazard?

---A classifier for one look at a workspace, during which no folder is asked about twice.
---@param dir string
---@param base string? What has landed so far.
---@return workspace.Classifier
function hazards.classifier(dir, base)
  local folders = {} ---@type table<string, workspace.Hazard|false>

  local function classify_folder(folder)
    local _, kind = hazards.named_folder(folder:match("[^/]+/?$"))
    local is_marked = list.find(MARKERS, function(name)
      return select(2, pcall(wf.fs.exists, ("%s/%s/%s"):format(dir, folder, name))) == true
    end)
    kind = kind or is_marked and "dependencies"
    -- A project that keeps its dependencies in git goes on doing so.
    local is_vendored = kind == "dependencies" and base and git.try(dir, { "cat-file", "-e", base .. ":" .. folder }).ok
    return not is_vendored and kind or false
  end

  local function classify_file(path, size, read)
    if has_secret_name(path) or is_private_key(path, size, read) then
      return "secret"
    elseif not settings.working_papers and wf.re.find(path, WORKING_PAPER) then
      return "paper"
    elseif settings.max_file_mb > 0 and size > settings.max_file_mb * (1 << 20) then
      local is_in_lfs = git.try(dir, { "check-attr", "filter", "--", path }).stdout:find(": lfs\n$")
      return not is_in_lfs and "large" or nil
    end
  end

  local function classify(path, size, read)
    for after in path:gmatch("/()") do
      local folder = path:sub(1, after - 1)
      if folders[folder] == nil then
        folders[folder] = classify_folder(folder)
      end
      if folders[folder] then
        return folder, folders[folder]
      end
    end
    local place = dir .. "/" .. path
    local reachable, stat = pcall(wf.fs.stat, place)
    if not size and reachable and stat and stat.kind == "file" then
      size = stat.size
    end
    if not size then -- A link, perhaps to a folder of dependencies elsewhere.
      return path, FOLDERS[path:match("[^/]*$")]
    end
    return path,
      classify_file(path, size, read or function()
        return tostring(select(2, pcall(wf.fs.read, place)))
      end)
  end

  return function(path, size, read)
    local entry, kind = classify(path, size, read)
    if kind and not hazards.is_allowed(path) then
      return entry, kind
    end
  end
end

---@param found table<string, workspace.Hazard>
---@return string
function hazards.describe(found)
  local words = {
    secret = "may hold secrets",
    dependencies = "installed or built, not written",
    large = ("over %g MB"):format(settings.max_file_mb),
    cache = "a cache",
    paper = "a working paper, which commit.working_papers keeps out",
  }
  return list.show(list.map(list.keys(found), function(entry)
    return ("%s (%s)"):format(entry, words[found[entry]])
  end))
end

return hazards
