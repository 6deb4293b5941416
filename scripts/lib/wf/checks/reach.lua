-- What a set of checks runs, followed through Makefiles, justfiles, package.json scripts and shell scripts.

local folders = require("wf.checks.folders")
local list = require("list")
local pipelines = require("wf.checks.pipelines")
local placement = require("wf.checks.placement")
local recipes = require("wf.checks.recipes")
local syntax = require("wf.checks.syntax")

local reach = {}

---@class checks.Reach
---@field root string
---@field words table<string, true> Every word of every command, without its folder: the tools are among them.
---@field files table<string, true> The scripts, Makefiles and configuration files that are named, from the root.
---@field scripts table<string, true> The names of the package.json scripts that are run.
---@field followed table<string, true>

local INTERPRETER = [[^(\.|source|(ba|z|da)?sh|python[\d.]*|node|tsx|ts-node|deno|bun|ruby|perl|php|lua|bats)$]]
local RUNS_THE_REST = list.set({ "uv", "poetry", "pdm", "pipenv", "npx" })
local DIRECTORY_OPTIONS = list.set({ "-C", "--directory", "--prefix", "--dir", "--cwd" })
local FILE_OPTIONS = list.set({ "-c", "--config", "--config-file", "--rcfile" })
local MAKEFILE_OPTIONS = list.set({ "-f", "--file", "--justfile" })

---A test script also runs the program that it tests. Only a path like these is taken for a part of the test.
local HELPER = [[(?i)(^|/)(scripts?|\.?ci|tools|hack)/|test|check|lint|verify|(^|/)ci\b]]

---The value of the first of `options` among the words.
---@param words string[]
---@param options table<string, true>
---@return string?
local function option(words, options)
  for index, word in ipairs(words) do
    local name, value = word:match("^(%-%-[%w-]+)=(.*)")
    if not name then
      name, value = word:match("^(%-%a)(.+)")
    end
    if options[word] or options[name] then
      return options[word] and words[index + 1] or value
    end
  end
end

---The file that the command runs as a program, if it names one.
---@param words string[]
---@return string?
local function script_of(words)
  if RUNS_THE_REST[words[1]] then
    local rest = syntax.invocation(table.move(words, words[2] == "run" and 3 or 2, #words, 1, {}))
    return rest[1] and script_of(rest)
  elseif not wf.re.find(words[1]:match("[^/]*$"), INTERPRETER) then
    return words[1]:find("/") and words[1] or nil
  end
  for index = 2, #words do
    local word = words[index]
    -- With these, what follows is a module, a program's text or a file whose syntax alone is checked.
    if word == "-m" or word == "-c" or word == "-n" or word == "--check" then
      return nil
    elseif not word:find("^%-") and word ~= "run" then
      return word
    end
  end
end

---@param found checks.Reach
---@param key string
---@return boolean
local function is_new(found, key)
  local was_followed = found.followed[key]
  found.followed[key] = true
  return not was_followed
end

local follow ---@type fun(found: checks.Reach, text: string, dir: string, is_indirect: boolean?)

---@param found checks.Reach
---@param words string[] Beginning with `make` or `just`.
---@param dir string
local function follow_recipes(found, words, dir)
  local runner = words[1]
  local named = option(words, MAKEFILE_OPTIONS)
  for _, name in ipairs(named and { named } or recipes.FILES[runner]) do
    found.files[folders.join(dir, name)] = true
  end
  local all = recipes.read(found.root .. "/" .. dir, runner)
  local wanted = table.move(words, 2, #words, 1, {}) -- It grows by what they need.
  for _, name in ipairs(wanted) do
    if all[name] and is_new(found, ("%s %s %s"):format(runner, dir, name)) then
      table.move(all[name].needs, 1, #all[name].needs, #wanted + 1, wanted)
      for _, line in ipairs(all[name].lines) do
        follow(found, line, dir, true)
      end
    end
  end
end

---@param found checks.Reach
---@param words string[] Any of them may be a script's name.
---@param dir string
local function follow_scripts(found, words, dir)
  local scripts = recipes.scripts(found.root .. "/" .. dir)
  for index = 2, #words do
    for _, prefix in ipairs({ "pre", "", "post" }) do
      local name = prefix .. words[index]
      found.scripts[name] = true
      if type(scripts[name]) == "string" and is_new(found, ("script %s %s"):format(dir, name)) then
        follow(found, scripts[name], dir)
      end
    end
  end
end

---@param found checks.Reach
---@param path string
---@param dir string
local function follow_file(found, path, dir)
  found.files[path] = true
  local text = is_new(found, "file " .. path) and folders.text(found.root .. "/" .. path) or ""
  if path:find("%.sh$") or text:find("^#![^\n]*sh%f[%s]") then
    follow(found, text, dir, true)
  end
end

---@param found checks.Reach
---@param words string[]
---@param dir string
---@param is_indirect boolean? It may be running the product rather than a test of it.
local function follow_command(found, words, dir, is_indirect)
  for _, word in ipairs(words) do
    found.words[word:match("[^/]*$")] = true
  end
  local program = words[1]
  local script = script_of(words)
  local works_in = folders.join(dir, option(words, DIRECTORY_OPTIONS) or ".")
  if recipes.FILES[program] then
    follow_recipes(found, words, works_in)
  elseif recipes.NODE_RUNNERS[program] or program == "run-s" or program == "run-p" or program == "npm-run-all" then
    follow_scripts(found, words, works_in)
  end
  if script and (not is_indirect or wf.re.find(script, HELPER)) then
    follow_file(found, folders.join(dir, script), dir)
  end
  local configuration = option(words, FILE_OPTIONS)
  if configuration and wf.re.find(configuration, [[\.(ini|cfg|toml)$|config|rc\b]]) and program ~= "grep" then
    found.files[folders.join(dir, configuration)] = true
  end
end

function follow(found, text, dir, is_indirect)
  for _, pipeline in ipairs((syntax.pipelines(text))) do
    local judge = pipelines.judge(pipeline)
    for position, stage in ipairs(pipeline) do
      local words = syntax.invocation(stage.words)
      if words[1] == "cd" and not (words[2] or "$"):find("[$`]") then
        dir = folders.join(dir, words[2])
      elseif words[1] then
        follow_command(found, words, dir, is_indirect or position ~= judge)
      end
    end
  end
end

---It reads files, and starts no process.
---@param commands string[]
---@param root string
---@return checks.Reach
function reach.of(commands, root)
  local found = { root = root, words = {}, files = {}, scripts = {}, followed = {} }
  for _, command in ipairs(commands) do
    follow(found, command, placement.of(command, root) or ".")
  end
  return found
end

return reach
