-- Files that git was ignoring and that a change to the ignore rules has exposed, such as `.env` or `node_modules`.
-- They are no phase's work: they are never evidence, never committed and never parked.

local git = require("git")
local list = require("list")

local strays = {}

---Paths, and directories ending in "/", by the key of their tree.
local known = {} ---@type table<string, table<string, true>>

---@param key string
---@return table<string, true>
local function of(key)
  known[key] = known[key] or list.set(wf.checkpoint.get("strays:" .. key) or {})
  return known[key]
end

---@param key string
---@param entries string[]
local function add(key, entries)
  local set, count = of(key), #list.keys(of(key))
  for _, entry in ipairs(entries) do
    set[entry] = true
  end
  if #list.keys(set) > count then
    wf.checkpoint.save({ ["strays:" .. key] = list.keys(set) }, { sync = false })
  end
end

---@param set table<string, true>
---@param path string
---@return string? entry The member of `set` that is `path` or a directory above it.
local function covering(set, path)
  for position in path:gmatch("()/") do
    local directory = path:sub(1, tonumber(position))
    if set[directory] then
      return directory
    end
  end
  return set[path] and path or nil
end

local UNTRACKED = { "ls-files", "-z", "--others", "--exclude-standard", "--directory" }

---@param key string
---@return string[]
function strays.all(key)
  return list.keys(of(key))
end

---Notes what git ignores now.
---@param key string
---@param dir string
function strays.note_ignored(key, dir)
  local listing = git.run(dir, { "status", "--porcelain", "-z", "--ignored=matching", "-unormal", "--no-renames" })
  add(
    key,
    list.map(git.split(listing), function(entry)
      return entry:match("^!! (.*)$")
    end)
  )
end

---Notes `paths`, by whole directories where those hold none of `others`.
---@param key string
---@param dir string
---@param paths string[]
---@param others string[]
function strays.note(key, dir, paths, others)
  local directories = list.set(git.split(git.run(dir, UNTRACKED)))
  for _, path in ipairs(others) do
    directories[covering(directories, path) or ""] = nil
  end
  add(
    key,
    list.map(paths, function(path)
      return covering(directories, path) or path
    end)
  )
end

---Takes the strays out of `status.paths`, and returns the entries that cover them.
---@param key string
---@param status git.Status
---@return string[]
function strays.remove(key, status)
  local set, exposed = of(key), {}
  status.paths = list.filter(status.paths, function(path)
    local entry = status.untracked[path] and covering(set, path)
    exposed[entry or ""] = entry and true or nil
    return not entry
  end)
  return list.keys(exposed)
end

return strays
