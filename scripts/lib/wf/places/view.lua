-- Which of this machine's files a confined command sees, and which it may change.

local choice = require("wf.places.choice")
local list = require("list")
local logins = require("wf.places.logins")
local scope = require("wf.scope")

local views = {}

---@class places.Mount
---@field path string A file or a folder that exists.
---@field is_writable boolean? The command may write there.
---@field follows_home boolean? It belongs at the same spot in whichever folder is the home there.

---What a command may see of this machine.
---@class places.View
---@field mounts places.Mount[] The paths to mount, outer ones first.
---@field is_offline boolean? The command must have no network.
---@field disposable string[]? Internal. Folders in which it may write, if what it writes is thrown away.
---@field caches string? A folder of the work tree's own, for what its tools download.
---@field is_crowded boolean? Another command is using that folder.
---@field home string? The home folder there, once that is known.

-- Prints those of the paths that exist.
local EXISTING = 'for path do [ ! -e "$path" ] || printf "%s\\n" "$path"; done'

local found = {} ---@type table<string, table<string, true>>

---Which of the paths exist, as of the first time that it is asked.
---@param paths string[]
---@return table<string, true>
local function existing(paths)
  local key = table.concat(paths, "\n")
  if paths[1] and not found[key] then
    local present = {}
    for path in wf.exec(list.concat({ "sh", "-c", EXISTING, "sh" }, paths), { log = false }).stdout:gmatch("[^\n]+") do
      present[path] = true
    end
    found[key] = present
  end
  return found[key] or {}
end

---@param path string As a setting has it.
---@return string
local function expand(path)
  local in_home = (path .. "/"):match("^~(/.*)$")
  -- A link in the home folder is hidden with it, so what it leads to is shown in its place.
  return in_home and logins.home() .. in_home:gsub("/+$", "") or wf.fs.absolute(path)
end

---Refuses a path in the settings that leads nowhere, since what it was meant to allow would fail in the night.
function views.require_settings()
  for name, given in pairs({ read = choice.sandbox.read, write = choice.sandbox.write }) do
    local paths = list.map(given, expand)
    for index, path in ipairs(paths) do
      if not existing(paths)[path] then
        local message = ("sandbox.%s has `%s`, which does not exist"):format(name, given[index])
        wf.fail({ kind = "settings", message = message, hint = "create it, or take it out" })
      end
    end
  end
end

-- Prints the repository's folders and hooks, its submodules, and the folders of PATH that are in the work tree.
local OBEYED = [[
git rev-parse --path-format=absolute --git-common-dir
git count-objects -v | while read -r name path; do [ "$name" != alternate: ] || echo "$path"; done
hooks=$(git rev-parse --path-format=absolute --git-path hooks)
for hook in "$hooks" "$hooks"/*; do
  [ ! -L "$hook" ] || hook=$(realpath "$hook")
  case $hook in "$PWD"/* | "$hooks"/*) ;; /*) echo "$hook" ;; esac
done
submodules='git config --file .gitmodules --get-regexp "[.]path$" | while read -r _ path; do
  if [ -e "$path/.git" ]; then echo "$PWD/$path/.git"; else echo "$PWD/$path"; fi
done'
[ ! -e .gitmodules ] || { eval "$submodules"; git submodule foreach --quiet --recursive "$submodules"; }
IFS=:
for folder in $PATH; do case $folder in "$PWD"/*) echo "$folder" ;; esac; done]]

local obeyed = {} ---@type table<string, string[]>

---What wf and its git obey in and around a work tree. They are not confined, so no command may change it.
---@param dir string
---@return string[]
local function obeyed_in(dir)
  if not obeyed[dir] then
    local paths = { wf.fs.absolute(dir .. "/.git"), wf.fs.absolute(dir .. "/.wf") }
    for path in wf.exec({ "sh", "-c", OBEYED }, { cwd = dir, log = false }).stdout:gmatch("[^\n]+") do
      table.insert(paths, not path:find("/%.%./") and wf.fs.absolute(path) or nil)
    end
    obeyed[dir] = list.keys(existing(paths))
  end
  return obeyed[dir]
end

---Git LFS writes in the repository even for `git status`.
---@param dir string
---@return string[]
local function lfs_stores(dir)
  local stores = list.map(obeyed_in(dir), function(path)
    return path:find("%.git$") and path .. "/lfs"
  end)
  return list.keys(existing(stores))
end

---The folders between `dir` and the paths. Unless each is mounted, it could be renamed and another put in its place.
---@param dir string
---@param paths string[]
---@return string[]
local function folders_above(dir, paths)
  local folders = {}
  for _, path in ipairs(paths) do
    for slash in (path:find(dir .. "/", 1, true) == 1 and path or ""):gmatch("()/") do
      local folder = path:sub(1, slash - 1)
      table.insert(folders, #folder > #dir and not (folder .. "/"):find("/.git/", #dir, true) and folder or nil)
    end
  end
  return folders
end

---@param mounts places.Mount[] Of two for one path, the later counts.
---@return places.Mount[]
local function outer_first(mounts)
  local by_path = {}
  for _, mount in ipairs(mounts) do
    by_path[mount.path] = mount
  end
  return list.map(list.keys(by_path), function(path)
    return by_path[path]
  end)
end

---The summaries and the logbook in the scope's folder, to which prompts refer.
---@return string[]
local function notes_for_agents()
  local dir = wf.scope().dir
  return list.map(dir and wf.fs.exists(dir) and wf.fs.list(dir) or {}, function(name)
    return name:find("%.md$") and wf.fs.absolute(scope.path(name))
  end)
end

---@param tree places.Tree
---@param needs places.Needs
---@param checkouts string[]?
---@return places.View
---@return string[] variables The names of those that its agent may log in with.
function views.of(tree, needs, checkouts)
  local mounts, variables = logins.of(needs.agent)
  local function add(paths, is_writable)
    for _, path in ipairs(paths) do
      table.insert(mounts, { path = path, is_writable = is_writable })
    end
  end
  local outside = list.filter(tree.documents and tree.documents() or {}, function(path)
    return path:sub(1, 1) == "/"
  end)
  -- A lane may borrow the dependencies of the checkout, or of the lane that it is a trial of.
  local lanes = wf.scope().dir and scope.path("lanes")
  add({ wf.run.program, wf.run.project, lanes and wf.fs.exists(lanes) and wf.fs.absolute(lanes) or nil })
  add(list.concat(checkouts or {}, list.keys(existing(outside))))
  add(needs.role == "agent" and notes_for_agents() or {})
  add(list.map(choice.sandbox.read, expand))
  add(list.concat({ tree.dir }, folders_above(tree.dir, obeyed_in(tree.dir))), not needs.is_read_only)
  add(obeyed_in(tree.dir))
  add(list.concat(list.map(choice.sandbox.write, expand), needs.writes or {}), true)
  local is_offline = needs.role == "check" and not choice.sandbox.check_network
  return { mounts = outer_first(mounts), is_offline = is_offline, disposable = lfs_stores(tree.dir) }, variables
end

return views
