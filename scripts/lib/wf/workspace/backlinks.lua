-- Finding what would make a command in a lane run the checkout's code, so that it judges the wrong files.

local borrowed = require("wf.workspace.borrowed")
local git = require("git")
local current = require("wf.workspace.tree.current")
local list = require("list")
local places = require("wf.places")
local scope = require("wf.scope")

local backlinks = {}

---@class workspace.Backlink
---@field problem string
---@field remedy string

---Programs that load no code from a Python environment or a node_modules.
local INERT = "test [ [[ true false : cd echo printf exit grep rg cat ls diff cmp wc head tail sort find git cargo go"
local NO_PYTHON = INERT .. " uv uvx tox nox hatch node npm npx pnpm yarn bun deno"
local NO_NODE = INERT .. " uv uvx tox nox hatch python python3 pytest"
local PROBE_TIMEOUT = 30

local NEW_VENV = "give each lane its own: --set 'lanes.setup=python3 -m venv .venv && pip install -e . pytest'"
  .. " (or `uv sync`), with no copy of the checkout's and no link to it"
local NEW_MODULES = "give each lane its own: --set 'lanes.setup=npm ci', with no link to the checkout's"

---Prints each directory that a Python imports from, and the source of each editable install.
local PROBE = [[
import sys
sys.path = [entry for entry in sys.path if entry]
import glob, json, os
from urllib.parse import unquote, urlparse
for entry in sys.path:
    print("path", entry)
    for name in glob.glob(os.path.join(glob.escape(entry), "*.egg-link")):
        print("install", open(name).readline().strip())
    for name in glob.glob(os.path.join(glob.escape(entry), "*.dist-info", "direct_url.json")):
        origin = json.load(open(name))
        if origin.get("dir_info", {}).get("editable"):
            print("install", unquote(urlparse(origin["url"]).path))
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        for source in getattr(module, "MAPPING", {}).values():
            print("finder", source if os.path.exists(source) else os.path.dirname(source))
]]

---@param command string
---@return string[] programs The first word of each simple command in it.
local function programs_of(command)
  local bare = wf.re.replace(command, [['[^']*'|"[^"$`]*"|\d*>&\d|&>]], "_")
  return list.map(wf.re.find_all(bare, [[(?:^|[;&|(`\n])[\s!]*(?:\w+=\S*\s+)*([^\s;&|()`]+)]]), function(match)
    return match[1] --[[@as string]]
  end)
end

---@param commands string[]
---@param harmless string Names, with spaces between.
---@return string[] commands Those that run some other program.
local function beyond(commands, harmless)
  return list.filter(commands, function(command)
    return list.find(programs_of(command), function(program)
      return not (" %s "):format(harmless):find(" " .. program .. " ", 1, true)
    end)
  end)
end

---@param path string
---@param dir string
---@return string? relative The way from `dir` to where `path` leads, if that is inside it.
local function inside(path, dir)
  local resolved, real = pcall(wf.fs.absolute, path)
  if not resolved or path:sub(1, 1) ~= "/" then
    return nil
  end
  return real == dir and "." or real:sub(1, #dir + 1) == dir .. "/" and real:sub(#dir + 2) or nil
end

---The first of `paths` that leads to the checkout's own code. What is installed there is not tracked.
---@param project workspace.Project
---@param paths string[]
---@return string?
local function find_source(project, paths)
  local dir, relative = project.checkout.dir, {}
  local candidates = list.filter(paths, function(path)
    relative[path] = inside(path, dir)
    return relative[path] and not ("/" .. relative[path]):find("/node_modules/", 1, true)
  end)
  return list.find(candidates, function(path)
    return git.try(dir, { "--literal-pathspecs", "ls-files", "--", relative[path] }).stdout ~= ""
  end)
end

---@param text string?
---@return string[]
local function split_path(text)
  return git.split(((text or ""):gsub(":", "\0")))
end

---@param path string
---@return string[]
local function names_in(path)
  local readable, names = pcall(wf.fs.list, path)
  return readable and names or {}
end

---Whether each command puts a folder of its own work tree first, as `PYTHONPATH=src pytest` does.
---@param commands string[]
---@return boolean
local function all_set_pythonpath(commands)
  local is_exported = (wf.env("PYTHONPATH") or ""):find("^[^/:]")
  return not list.find(commands, function(command)
    return not is_exported and not command:find("PYTHONPATH=[\"']?[%w.$]")
  end)
end

---@param python string
---@return string[] paths
local function import_paths(python)
  local options = { env = { PYTHONPATH = false }, timeout = PROBE_TIMEOUT, log = false }
  local started, ran = pcall(
    places.exec,
    { python, "-B", "-c", PROBE },
    options,
    { role = "hook", is_read_only = true }
  )
  return list.map(wf.re.find_all(started and ran.stdout or "", [[(?m)^(?:path|install|finder) (.+)$]]), function(match)
    return match[1] --[[@as string]]
  end)
end

---The Python of a virtual environment, and any other that its `pytest` starts, as in one that was copied.
---@param venv string
---@return string[]
local function pythons_in(venv)
  local readable, script = pcall(wf.fs.read, venv .. "/bin/pytest")
  local named = readable and wf.re.find(script, [[\A#!(/.*/python[\d.]*)\n|'''exec' ["']?(/.*/python[\d.]*)]])
  return { venv .. "/bin/python", named and (named[1] or named[2]) or nil }
end

---Where a lane's commands find their dependencies.
---@class workspace.Environment
---@field venvs string[]? Absent while that is not known.
---@field modules string[] Each node_modules.
---@field is_copied boolean? Those are the checkout's, and the lane is to get copies.
---@field dir string? The lane, if it exists.

---@param environment workspace.Environment
---@param commands string[]
---@return string[]
local function pythons_for(environment, commands)
  local pythons = list.concat(table.unpack(list.map(environment.venvs, pythons_in)))
  if not pythons[1] then
    pythons = list.map({ "python3", "python" }, wf.which)
  end
  for _, command in ipairs(commands) do
    for _, program in ipairs(programs_of(command)) do
      local bin = program:match("^(/.*/bin)/[^/]+$")
      table.insert(pythons, bin and bin .. "/python" or nil)
    end
  end
  return list.keys(list.set(pythons))
end

---@param project workspace.Project
---@param environment workspace.Environment
---@param commands string[]
---@return workspace.Backlink?
local function find_in_python(project, environment, commands)
  if not commands[1] or not environment.venvs or all_set_pythonpath(commands) then
    return nil
  end
  local lanes = wf.fs.absolute(scope.path("lanes"))
  for _, python in ipairs(pythons_for(environment, commands)) do
    local paths = import_paths(python)
    local source = find_source(project, paths)
    if source then
      local which = environment.is_copied and environment.venvs[1] and "a copy of " .. python or python
      return { problem = ("%s imports from %s, in the checkout"):format(which, source), remedy = NEW_VENV }
    end
    local is_shared = not (environment.dir and inside(python:match("^(.*)/"), environment.dir))
    local in_lane = is_shared and list.find(paths, function(path)
      return inside(path, lanes)
    end)
    if in_lane then
      local problem = "%s is shared by all lanes, but now imports from %s; install the project in it again"
      return { problem = problem:format(python, in_lane), remedy = NEW_VENV }
    end
  end
end

---@param modules string
---@return string[] paths Of the packages in it.
local function packages_in(modules)
  local paths = {}
  for _, name in ipairs(names_in(modules)) do
    local path = modules .. "/" .. name
    table.insert(paths, path)
    for _, scoped in ipairs(name:sub(1, 1) == "@" and names_in(path) or {}) do
      table.insert(paths, path .. "/" .. scoped)
    end
  end
  return paths
end

---A relative link leads to the lane's own code once it is copied, so only the others count.
---@param modules string
---@return string[]
local function absolute_links_in(modules)
  local argv = { "find", modules, "-maxdepth", "2", "-type", "l", "-lname", "/*", "-print0" }
  return git.split(wf.exec(argv, { log = false }).stdout)
end

---@param project workspace.Project
---@param environment workspace.Environment
---@param commands string[]
---@return workspace.Backlink?
local function find_in_node(project, environment, commands)
  for _, modules in ipairs(commands[1] and environment.modules or {}) do
    local link = find_source(project, (environment.is_copied and absolute_links_in or packages_in)(modules))
    if link then
      return { problem = ("%s leads to %s, in the checkout"):format(link, wf.fs.absolute(link)), remedy = NEW_MODULES }
    end
  end
end

---@param project workspace.Project
---@param variable string
---@param commands string[] Those that may heed it.
---@return workspace.Backlink?
local function find_in_variable(project, variable, commands)
  local source = commands[1] and find_source(project, split_path(wf.env(variable)))
  if source then
    local remedy = ("make that a path from the project's root, as in %s=%s"):format(variable, wf.fs.relative(source))
    return { problem = ("%s has %s, in the checkout"):format(variable, source), remedy = remedy }
  end
end

---@param project workspace.Project
---@param commands string[]
---@return workspace.Backlink?
local function find_in_programs(project, commands)
  local names = list.filter(programs_of(table.concat(commands, "\n")), function(program)
    return not program:find("/")
  end)
  local program = find_source(project, list.map(list.keys(list.set(names)), wf.which))
  if program then
    local remedy = ("write it as ./%s in the check"):format(wf.fs.relative(program))
    return { problem = ("PATH leads to %s, in the checkout"):format(program), remedy = remedy }
  end
end

---@param project workspace.Project
---@param environment workspace.Environment
---@param commands string[]
---@return workspace.Backlink?
function backlinks.find(project, environment, commands)
  local python, node = beyond(commands, NO_PYTHON), beyond(commands, NO_NODE)
  return find_in_variable(project, "PYTHONPATH", all_set_pythonpath(python) and {} or python)
    or find_in_variable(project, "NODE_PATH", node)
    or find_in_programs(project, commands)
    or find_in_python(project, environment, python)
    or find_in_node(project, environment, node)
end

---@param dir string
---@param folders string[] From `borrowed.folders`.
---@return workspace.Environment
local function environment_of(dir, folders)
  local environment = { venvs = {}, modules = {} }
  for _, folder in ipairs(folders) do
    table.insert(folder:find("node_modules$") and environment.modules or environment.venvs, dir .. "/" .. folder)
  end
  return environment
end

---The environment that a lane will have if `paths` are copied into it and nothing else is done.
---@param project workspace.Project
---@param paths string[]
---@return workspace.Environment
function backlinks.of_copies(project, paths)
  local environment = environment_of(project.checkout.dir, borrowed.folders(paths))
  environment.is_copied = true
  return environment
end

---The environment that a lane has: at its top, and where the checkout has one.
---@param lane workspace.Workspace
---@return workspace.Environment
function backlinks.of_lane(lane)
  local entries = list.concat(wf.fs.list(lane.dir), list.keys(lane.project.checkout.ignored))
  local environment = environment_of(lane.dir, borrowed.present(lane, borrowed.folders(entries)))
  environment.dir = lane.dir
  return environment
end

---Why a check would not judge this workspace, for an agent that may have linked or copied the checkout's dependencies.
---@param space workspace.Workspace
---@param command string
---@return string? problem
function backlinks.objection(space, command)
  local tree = space.project.tree
  if not space.lane then
    return tree and current.from_outside(tree, function()
      return backlinks.objection(tree.lane, command)
    end)
  end
  local project, environment = space.project, backlinks.of_lane(space)
  local found = environment.venvs[1] and find_in_python(project, environment, beyond({ command }, NO_PYTHON))
    or find_in_node(project, environment, beyond({ command }, NO_NODE))
  local advice = "Remove the link or the copy, and install the dependencies in this work tree."
  return found and ("it would test another copy of the code: %s. %s"):format(found.problem, advice) or nil
end

return backlinks
