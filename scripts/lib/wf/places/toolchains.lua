-- What the sandbox shows of the folders that it hides, so that the usual tools work in it.

local list = require("list")

local toolchains = {}

---@param text string
---@return string[]
local function words(text)
  local found = {}
  for word in text:gmatch("%S+") do
    table.insert(found, word)
  end
  return found
end

-- From the home folder. None holds a login, as .npmrc, .pypirc, .m2/settings.xml and .cargo/credentials.toml do.
local READABLE = words([[
.gitconfig .gitignore .gitignore_global .config/git/config .config/git/ignore .config/git/attributes .config/husky
.tool-versions .config/mise .config/go/env .cargo/bin .cargo/env .cargo/config.toml .rustup .nvm .volta .fnm .bun/bin
.deno/bin .pyenv .rbenv .rvm .asdf .sdkman .jdks .ghcup .opam .elan .dotnet .nix-profile sdk .local/lib
.local/share/mise .local/share/fnm .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx
.local/share/virtualenvs .local/share/gem .local/state/mise .local/state/nix .virtualenvs]])

-- Likewise. Tools may write to these, but what they write is kept apart: the person's own builds would run it.
local CACHES = words([[
.cargo/registry .cargo/git .npm .yarn/berry .bun/install/cache .local/share/pnpm/store go/pkg .m2/repository .m2/wrapper
.gradle/caches .gradle/wrapper .nuget/packages .cache/pip .cache/uv .cache/pypoetry .cache/pre-commit .cache/go-build
.cache/yarn .cache/node .cache/deno .cache/ms-playwright]])

local MOVED_BY = {
  [".cargo"] = "CARGO_HOME",
  [".rustup"] = "RUSTUP_HOME",
  [".npm"] = "npm_config_cache",
  [".gradle"] = "GRADLE_USER_HOME",
  [".cache"] = "XDG_CACHE_HOME",
  [".config"] = "XDG_CONFIG_HOME",
  go = "GOPATH",
}

---@param name string From the home folder.
---@return string path The same, unless a variable has put it elsewhere.
local function locate(name)
  local first, rest = name:match("^([^/]+)(.*)$")
  local moved = MOVED_BY[first] and (wf.env(MOVED_BY[first]) or ""):match("^/[^:]*")
  return moved and wf.fs.absolute(moved .. rest) or name
end

-- Prints `KIND PATH` for what exists. A program on PATH is often a link into the folder where it is installed.
local LOOK = [[
search=$PATH PATH=$PATH:/usr/bin:/bin
echo "user $(id -u)"
echo "home $(realpath "$HOME")"
for path in /tmp /var/tmp /run "$2"; do [ ! -d "$path" ] || echo "hidden $(realpath "$path")"; done
echo "file $(realpath /etc/resolv.conf)"
cd -P "$HOME" || exit
IFS=:
for name in $0; do [ ! -e "$name" ] || echo "file $name"; done
for name in $1; do [ ! -d "$name" ] || echo "cache $name"; done
git config --global --includes --show-origin --name-only --list | while IFS="	" read -r origin _; do echo "file ${origin#file:}"; done
for folder in $search; do
  case $folder in /*) cd -P "$folder" 2>/dev/null || continue ;; *) continue ;; esac
  echo "folder $folder"; echo "folder $PWD"
  set --
  for entry in "$PWD"/*; do [ -L "$entry" ] && [ -e "$entry" ] && set -- "$@" "$entry"; done
  [ $# = 0 ] || { readlink "$@"; realpath "$@"; } | while read -r path; do echo "link $path"; done
done]]

local HAS_LIBRARY = 'for prefix do [ ! -d "$prefix/lib" ] || echo "$prefix"; done'

---@class places.Machine
---@field home string
---@field is_root boolean
---@field hidden string[] Folders that are replaced by empty ones.
---@field readable string[] What is shown of them.
---@field caches string[] Those that exist, and those that could be made in a hidden folder.
---@field has_cache table<string, true>

---@param path string
---@param folder string
---@return boolean
local function is_below(path, folder)
  return path:sub(1, #folder + 1) == folder .. "/"
end

---@param paths string[]
---@return string[] paths Without those that another one contains.
local function outermost(paths)
  return list.filter(list.keys(list.set(paths)), function(path)
    return not list.find(paths, function(other)
      return is_below(path, other)
    end)
  end)
end

---@param state string? The folder of wf's state.
---@return places.Machine
function toolchains.look(state)
  local caches = list.map(CACHES, locate)
  local lists = { table.concat(list.map(READABLE, locate), ":"), table.concat(caches, ":"), state or "" }
  local found = { user = {}, home = {}, hidden = {}, file = {}, cache = {}, folder = {}, link = {} }
  local said = wf.exec(list.concat({ "sh", "-c", LOOK }, lists), { log = false, keep = 8 << 20 }).stdout
  for kind, value in said:gmatch("(%a+) ([^\n]+)") do
    table.insert(found[kind] or {}, value)
  end
  local home = found.home[1] ~= "/" and found.home[1] or "/tmp"
  local hidden = list.keys(list.set(list.concat(found.hidden, { home })))
  local is_too_much = list.set(list.concat(hidden, { home .. "/.local" }))
  local function is_worth_showing(path)
    return not is_too_much[path]
      and list.find(hidden, function(folder)
        return is_below(path, folder)
      end) ~= nil
  end
  local function from_home(path)
    return path:sub(1, 1) == "/" and path or ("%s/%s"):format(home, path)
  end
  local has_cache = list.set(list.map(found.cache, from_home))

  local paths = list.filter(list.concat(found.folder, found.link), is_worth_showing)
  local packages = list.map(paths, function(path)
    return path:match("^(.-/node_modules)/") or path:match("^(.*/versions)/[^/]+$")
  end)
  local prefixes = list.map(paths, function(path)
    return (path .. "/"):match("^(.*)/bin/")
  end)
  local argv = list.concat({ "sh", "-c", HAS_LIBRARY, "sh" }, list.keys(list.set(prefixes)))
  for prefix in wf.exec(argv, { log = false }).stdout:gmatch("[^\n]+") do
    table.insert(packages, prefix)
  end
  local readable = list.filter(list.concat(list.map(found.file, from_home), paths, packages), function(path)
    return is_worth_showing(path) and not is_below(path, wf.run.project)
  end)
  return {
    home = home,
    is_root = found.user[1] == "0",
    hidden = hidden,
    readable = outermost(readable),
    caches = list.filter(list.map(caches, from_home), function(path)
      return has_cache[path] or is_below(path, home)
    end),
    has_cache = has_cache,
  }
end

return toolchains
