-- The test command of a Python project.

local environment = require("wf.checks.environment")
local folders = require("wf.checks.folders")
local list = require("list")

local python = {}

local TEST_MODULE = [[^(test.*|.*_test)\.py$]]
local MANAGERS = { ["uv.lock"] = "uv", ["poetry.lock"] = "poetry", ["pdm.lock"] = "pdm" }

---@param dir string
---@param names string[]
---@param pattern string
---@return boolean
local function mentions(dir, names, pattern)
  return list.find(names, function(name)
    return wf.re.find(folders.text(dir .. "/" .. name), pattern)
  end) ~= nil
end

---The folder that holds the test modules, and those of them that are in it or one level below.
---@param dir string
---@return string? folder
---@return string[] modules From `dir`.
local function find_tests(dir)
  for _, folder in ipairs({ "tests", "test", "." }) do
    local modules = {}
    for _, below in ipairs(list.concat({ "." }, folder ~= "." and folders.names(dir .. "/" .. folder) or {})) do
      local path = folders.join(folder, below)
      for _, name in ipairs(folders.matching(dir .. "/" .. path, folder == "." and [[^test_.*\.py$]] or TEST_MODULE)) do
        table.insert(modules, path .. "/" .. name)
      end
    end
    if modules[1] then
      return folder, modules
    end
  end
  return nil, {}
end

---@param dir string
---@return string? program
---@return string? command For one interpreter, since few machines have all that a project supports.
local function find_automation(dir)
  if
    mentions(dir, { "tox.ini", "setup.cfg", "pyproject.toml" }, [[(?m)^\[(testenv|tox|tool\.tox)\b]])
    or folders.first(dir, { "tox.toml" })
  then
    return "tox", "tox -e py"
  elseif folders.first(dir, { "noxfile.py" }) then
    local session = wf.re.find(folders.text(dir .. "/noxfile.py"), [[(?m)^def (tests?)\(]])
    return "nox", session and "nox -s " .. session[1] or "nox"
  end
end

---@param dir string
---@return boolean
function python.is_set_up_for_pytest(dir)
  return folders.first(dir, { "pytest.ini", "conftest.py" }) ~= nil or mentions(dir, { "pyproject.toml" }, "pytest")
end

---The arguments of `python3 -m` that run the tests, if there are any.
---@param dir string
---@param has_pytest boolean
---@return string?
local function find_runner(dir, has_pytest)
  local folder, modules = find_tests(dir)
  if python.is_set_up_for_pytest(dir) or mentions(dir, { "tox.ini", "setup.cfg" }, [[(?m)^\[(tool:)?pytest\] *$]]) then
    return "pytest"
  elseif not folder then
    return nil
  end
  -- unittest would pass over a module of plain functions, or one in a folder that is no package, in silence.
  local needs_pytest = list.find(modules, function(module)
    local text = folders.text(dir .. "/" .. module)
    local parent = module:match("^(.*)/")
    local is_hidden = parent ~= folder and not folders.first(dir .. "/" .. parent, { "__init__.py" })
    return is_hidden or module:find("_test%.py$") or wf.re.find(text, [[(?m)^(def test|(import|from) pytest)]])
  end)
  if has_pytest or needs_pytest or not mentions(dir, modules, "unittest|TestCase") then
    return "pytest"
  end
  local is_package = folders.first(dir .. "/" .. folder, { "__init__.py" })
  return ("unittest discover -s %s%s"):format(folder, is_package and " -t ." or "")
end

---@param site checks.Site
---@return string?
function python.command(site)
  local venv = environment.find(site.root, site.folder)
  local has_pytest = venv ~= nil and folders.first(venv .. "/bin", { "pytest" }) ~= nil
  local runner = find_runner(site.dir, has_pytest)
  local manager = MANAGERS[site.nearest(list.keys(MANAGERS))]
  local program, automated = find_automation(site.dir)
  if runner and manager and (not venv or wf.which(manager)) then
    return ("%s run %s"):format(manager, runner == "pytest" and runner or "python -m " .. runner)
  elseif program and (not runner or not has_pytest and environment.has_program(program, venv)) then
    return automated
  end
  return runner and "python3 -m " .. runner
end

return python
