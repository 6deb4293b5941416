-- Where a check runs. That is the project's root, unless wf was started in a package and the check can only be meant
-- for it: the check names something that the package has and the root lacks, and nothing that only the root has.

local folders = require("wf.checks.folders")
local list = require("list")
local recipes = require("wf.checks.recipes")
local syntax = require("wf.checks.syntax")

local placement = {}

local MANIFEST = [[^(Cargo\.toml|go\.mod|package\.json|deno\.jsonc?|pyproject\.toml|setup\.(py|cfg)|tox\.ini|pytest\.ini]]
  .. [[|noxfile\.py|pom\.xml|build\.gradle(\.kts)?|.*\.(slnx?|[cf]sproj))$]]

---The file without which a program has nothing to work on.
local WORKS_ON = {
  cargo = [[^Cargo\.toml$]],
  go = [[^go\.(mod|work)$]],
  mvn = [[^pom\.xml$]],
  gradle = [[^(build|settings)\.gradle]],
  dotnet = [[\.(slnx?|[cf]sproj)$]],
  deno = [[^deno\.jsonc?$]],
  tox = [[^(tox\.(ini|toml)|pyproject\.toml|setup\.cfg)$]],
  nox = [[^noxfile\.py$]],
  uv = [[^pyproject\.toml$]],
  poetry = [[^pyproject\.toml$]],
  npx = [[^package\.json$]],
}

---To other programs, a word with no slash or dot may be a subcommand that happens to be a folder's name.
local TAKES_PATHS = list.set({ "[", "bash", "cat", "cd", "grep", "ls", "mypy", "pytest", "sh", "test" })

---@param dir string
---@return boolean
local function is_package(dir)
  return folders.matching(dir, MANIFEST)[1] ~= nil
    or (recipes.read(dir, "make").test or recipes.read(dir, "just").test) ~= nil
end

---The packages around the folder that wf was started in, from the innermost to the root, which is `.`.
---@param root string
---@return string[]
function placement.packages(root)
  return list.filter(folders.upwards(wf.run.started_in or "."), function(dir)
    return dir == "." or is_package(root .. "/" .. dir)
  end)
end

---How many leading parts of `path` exist in `dir`. A file that a phase is yet to write is known by its folder.
---@param dir string
---@param path string
---@return integer
local function depth(dir, path)
  local found = 0
  for part in folders.join(".", path):gmatch("[^/]+") do
    if not folders.first(dir, { part }) then
      break
    end
    dir = dir .. "/" .. part
    found = found + 1
  end
  return found
end

---How much of what the program needs `dir` has: 1 for its file, and 2 if that may have the recipe too.
---@param dir string
---@param words string[]
---@return integer
local function fitness(dir, words)
  local program = words[1]
  local name = (words[2] == "run" and words[3] or words[2]) or ""
  local has_options = list.find(words, function(word)
    return word:find("^%-") and word ~= "--"
  end)
  if recipes.FILES[program] then
    local file = folders.first(dir, recipes.FILES[program])
    if not file then
      return 0
    end
    -- An included file or a pattern rule may give it any recipe.
    local is_open = wf.re.find(folders.text(dir .. "/" .. file), [[(?m)^(-?include|import|mod|\S*[%$].*:)]])
    return (is_open or has_options or recipes.read(dir, program)[name]) and 2 or 1
  elseif recipes.NODE_RUNNERS[program] then
    if not folders.first(dir, { "package.json" }) then
      return 0
    end
    return (has_options or recipes.scripts(dir)[name]) and 2 or 1
  end
  return WORKS_ON[program] and folders.matching(dir, WORKS_ON[program])[1] and 1 or 0
end

---@param command string
---@param root string
---@param package string
---@return boolean
local function is_meant_for(command, root, package)
  local inside = root .. "/" .. package
  local needs_package = false
  for _, words in ipairs(syntax.invocations(command)) do
    local gain = fitness(inside, words) - fitness(root, words)
    if gain < 0 or words[1] == "cd" and depth(root, words[2] or "") > 0 then
      return false
    end
    needs_package = needs_package or gain > 0
    for index, word in ipairs(words) do
      local path = word:gsub("^%-[%w-]+=", ""):gsub("::.*", "")
      local is_path = path:find(index == 1 and "/" or "[/.]") ~= nil or index > 1 and TAKES_PATHS[words[1]] == true
      gain = (index > 1 or is_path) and not path:find("^/") and depth(inside, path) - depth(root, path) or 0
      -- `cargo test` does not mean the root's folder `test`, but `make -C api` does mean `api`.
      local is_subcommand = index == 2 and not is_path
      if gain < 0 and not is_subcommand or folders.join(".", path) == package then
        return false
      end
      needs_package = needs_package or gain > 0 and is_path
    end
  end
  return needs_package
end

---@param command string
---@param root string The workspace's.
---@return string? package The folder to run it in, from the root; nil for the root itself.
function placement.of(command, root)
  local package = placement.packages(root)[1]
  return package ~= "." and is_meant_for(command, root, package) and package or nil
end

---A command that does from the root what `command` does in `dir`.
---@param command string
---@param dir string?
---@return string
function placement.from_root(command, dir)
  return dir and dir ~= "." and ("cd %s && %s"):format(wf.text.quote({ dir }), command) or command
end

return placement
