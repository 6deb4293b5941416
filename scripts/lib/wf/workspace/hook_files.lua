-- Reading the person's git hooks, to learn what they will do without running them.

local git = require("git")
local list = require("list")

local hook_files = {}

local MOST_BYTES = 65536
local MOST_FILES = 20

---The files in which a runner of hooks keeps their commands, by a word that its hook has.
local RUNNERS = {
  ["pre-commit-config"] = { ".pre-commit-config.yaml" },
  lefthook = { "lefthook.yml", ".lefthook.yml", "lefthook.yaml" },
  npm = { "package.json" },
  yarn = { "package.json" },
  make = { "Makefile" },
}

---A hook may be anywhere, and so out of the reach of `wf.fs`.
---@param path string
---@return string text Empty if it is no file.
local function read(path)
  local reachable, stat = pcall(wf.fs.stat, path)
  if not reachable then
    return wf.exec({ "head", "-c", MOST_BYTES, path }, { log = false }).stdout
  end
  return stat and stat.kind == "file" and stat.size <= MOST_BYTES and wf.fs.read(path) or ""
end

---@class workspace.HookFile
---@field folder string
---@field path string
---@field text string

---The options with which git finds the hooks from `space`. A linked work tree's `.git` is a file, so a `core.hooksPath`
---that goes through it would lead nowhere.
---@param space workspace.Workspace
---@return string[]
function hook_files.git_options(space)
  local project = space.project
  if not (space.lane or project.tree) then
    return {}
  elseif not project.hook_options then
    local below = git.try(space.dir, { "config", "core.hooksPath" }).stdout:match("^%.?/?%.git(/[^\n]*)")
    project.hook_options = below and { "-c", "core.hooksPath=" .. project.git_dir .. below } or {}
  end
  return project.hook_options
end

---The checkout's hook of that name, if git would run one.
---@param checkout workspace.Workspace
---@param name string
---@return workspace.HookFile?
function hook_files.find(checkout, name)
  local args = { "rev-parse", "--path-format=absolute", "--git-path", "hooks" }
  local folder = git.run(checkout.dir, list.concat(hook_files.git_options(checkout), args))
  local path = folder .. "/" .. name
  local is_run = wf.exec({ "test", "-x", path }, { log = false }).ok
  return is_run and { folder = folder, path = path, text = read(path) } or nil
end

---The hook's text, with that of the files which it hands the work to.
---@param hook workspace.HookFile
---@return string
function hook_files.whole_text(hook)
  -- husky keeps the real hook one folder up, and pre-commit renames the one that it finds.
  local above = hook.path:gsub("/_/([^/]*)$", "/%1")
  local texts, seen = { hook.text, read(above), read(hook.path .. ".legacy") }, {}
  local function add(path)
    local text = not seen[path] and #texts < MOST_FILES and read(path) or ""
    seen[path] = true
    table.insert(texts, text ~= "" and text or nil)
  end
  for _, text in ipairs(texts) do
    for word, paths in pairs(RUNNERS) do
      for _, path in ipairs(text:find(word, 1, true) and paths or {}) do
        add(path)
      end
    end
    for _, match in ipairs(wf.re.find_all(text, [[(?-u)[\w.-]+(/[\w.-]+)+|[\w-]+\.(sh|py|[cm]?js|rb)\b]])) do
      add(match.text)
      add(hook.folder .. "/" .. match.text)
    end
  end
  return table.concat(texts, "\n")
end

---The interpreter that the hook's first line names, if there is none such.
---@param hook workspace.HookFile
---@return string?
function hook_files.missing_interpreter(hook)
  local program, argument = hook.text:match("^#! *([^ \t\n]+)[ \t]*([^ \t\n]*)")
  if not program then
    return nil
  elseif not wf.exec({ "test", "-x", program }, { log = false }).ok then
    return program
  end
  local is_looked_up = program:find("/env$") and argument:find("^%w[^=]*$")
  return is_looked_up and not wf.which(argument) and argument or nil
end

return hook_files
