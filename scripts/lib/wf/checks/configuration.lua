-- The files that configure the tools which checks run, and the part of each that bears on a verdict.

local folders = require("wf.checks.folders")
local list = require("list")

local configuration = {}

---Takes from a file's text what must stay the same.
---@alias checks.Extract fun(text: string): string

---@class checks.Setting
---@field tools string The words of a check that bring it into play.
---@field file string A regular expression for the end of its path.
---@field extract checks.Extract? The whole file by default.

---The sections of an INI or TOML file whose names begin with `names`.
---@param names string A regular expression.
---@return checks.Extract
local function sections(names)
  return function(text)
    local kept = {}
    local is_inside = false
    for line in text:gmatch("[^\n]+") do
      if line:find("^%[") then
        is_inside = wf.re.find(line, ([[^\[+(%s)\b]]):format(names)) ~= nil
      end
      if is_inside and line:find("^%s*[^%s#]") then
        table.insert(kept, line)
      end
    end
    return table.concat(kept, "\n")
  end
end

---@param pattern string
---@return checks.Extract
local function lines(pattern)
  return function(text)
    return table.concat(list.pluck(wf.re.find_all(text, ("(?m)^.*(%s).*$"):format(pattern)), "text"), "\n")
  end
end

---@param names string[]
---@param within string? The field that holds them.
---@return checks.Extract
local function fields(names, within)
  return function(text)
    local values = folders.json(text, within)
    return table.concat(list.map(names, function(name)
      return values[name] ~= nil and name .. wf.json.encode(values[name]) or nil
    end))
  end
end

local PYTEST = "pytest py.test tox nox"
-- A workspace's members have scripts of their own, so any package manager may be running these.
local NODE = "npm pnpm yarn bun npx jest vitest mocha ava karma playwright turbo"

---@type checks.Setting[]
local SETTINGS = {
  { tools = PYTEST, file = [[conftest\.py|\.?pytest\.(ini|toml)|\.coveragerc]] },
  {
    tools = PYTEST,
    file = [[pyproject\.toml|setup\.cfg|tox\.ini]],
    extract = sections("(tool[.:])?(pytest|coverage)"),
  },
  { tools = "tox", file = [[tox\.(ini|toml)]] },
  { tools = "tox", file = [[pyproject\.toml|setup\.cfg]], extract = sections([[tool\.tox|tox|testenv]]) },
  { tools = "nox", file = [[noxfile\.py]] },
  { tools = "ruff", file = [[\.?ruff\.toml]] },
  { tools = "ruff", file = [[pyproject\.toml]], extract = sections([[tool\.ruff]]) },
  { tools = "mypy", file = [[\.?mypy\.ini|pyproject\.toml|setup\.cfg]], extract = sections([[(tool\.)?mypy]]) },
  { tools = "flake8", file = [[\.flake8|setup\.cfg|tox\.ini]], extract = sections("flake8") },
  { tools = "pre-commit", file = [[\.pre-commit-config\.yaml]] },
  { tools = NODE, file = [[(jest|vitest|ava|karma|playwright)\.(conf|config|setup|workspace)\.\w+|\.mocharc(\.\w+)?]] },
  { tools = NODE, file = [[package\.json]], extract = fields({ "jest", "mocha", "ava", "c8", "nyc" }) },
  { tools = NODE, file = [[\.npmrc]], extract = lines("script-shell|ignore-scripts") },
  { tools = "eslint", file = [[eslint\.config\.\w+|\.eslint(rc.*|ignore)]] },
  { tools = "tsc", file = [[tsconfig[\w.-]*\.json]] },
  { tools = "bun", file = [[bunfig\.toml]], extract = sections("test") },
  { tools = "deno", file = [[deno\.jsonc?]], extract = lines([["(test|exclude)"]]) },
  { tools = "cargo", file = [[\.cargo/config(\.toml)?|\.config/nextest\.toml]] },
  {
    tools = "cargo",
    file = [[Cargo\.toml]],
    extract = lines([[\b(test|doctest|autotests|harness) *= *false|default-members]]),
  },
  { tools = "clippy", file = [[\.?clippy\.toml]] },
  { tools = "golangci-lint", file = [[\.golangci\.\w+]] },
  {
    tools = "gradle gradlew",
    file = [[build\.gradle(\.kts)?]],
    extract = lines([[ignoreFailures|enabled *= *false|onlyIf|excludeTests|exclude.*Test]]),
  },
  { tools = "mvn mvnw", file = [[pom\.xml]], extract = lines([[skipTests|test\.skip|<skip>|FailureIgnore|<exclude>]]) },
  { tools = "dotnet", file = [[[^/]*\.runsettings]] },
  { tools = "make", file = [[[^/]*(test|check)[^/]*\.mk]] },
}

---@param text string
---@return string
local function whole(text)
  -- An empty file is still a file.
  return text .. "\n"
end

---The ways in which a file configures the checks. Most files have none.
---@param found checks.Reach
---@return fun(path: string): checks.Extract[]
function configuration.of(found)
  local in_play = list.filter(SETTINGS, function(setting)
    for tool in setting.tools:gmatch("%S+") do
      if found.words[tool] then
        return true
      end
    end
  end)
  if next(found.scripts) then
    table.insert(in_play, { file = [[package\.json]], extract = fields(list.keys(found.scripts), "scripts") })
  end
  return function(path)
    return list.map(in_play, function(setting)
      return wf.re.find(path, ("(^|/)(%s)$"):format(setting.file)) and (setting.extract or whole) or nil
    end)
  end
end

return configuration
