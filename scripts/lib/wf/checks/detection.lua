-- Finding a project's usual test command from its files.

local folders = require("wf.checks.folders")
local list = require("list")
local python = require("wf.checks.python")
local recipes = require("wf.checks.recipes")

local detection = {}

---A folder that may have tests.
---@class checks.Site
---@field root string
---@field folder string From the root.
---@field dir string The two together.
---@field nearest fun(names: string[]): string?, string? The first of these in it or above it, and the way there.

---@alias checks.Detector fun(site: checks.Site): string?

local NODE_LOCKS = {
  ["pnpm-lock.yaml"] = "pnpm",
  ["pnpm-workspace.yaml"] = "pnpm",
  ["yarn.lock"] = "yarn",
  ["bun.lock"] = "bun",
  ["bun.lockb"] = "bun",
  ["package-lock.json"] = "npm",
}
local NODE_LOCK_ORDER =
  { "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json" }

---The package manager whose lock file is nearest.
---@param site checks.Site
---@return string?
local function node_manager(site)
  return NODE_LOCKS[site.nearest(NODE_LOCK_ORDER)]
end

---`npm init` writes a script that only says that there are no tests.
---@param dir string
---@return boolean
local function has_test_script(dir)
  local script = recipes.scripts(dir).test
  return type(script) == "string"
    and not wf.re.find(script, [[^\s*(true|exit \d|echo\b[^&;|]*((&&|;)\s*exit \d)?)?\s*$]])
end

---Whether a member of the workspace has tests. If none had, a command for them all could not fail.
---@param dir string
---@return boolean
local function has_tested_member(dir)
  local ok, pnpm = pcall(wf.yaml.decode, folders.text(dir .. "/pnpm-workspace.yaml"))
  local declared = ok and type(pnpm) == "table" and pnpm
    or folders.json(folders.text(dir .. "/package.json"), "workspaces")
  for _, pattern in ipairs(type(declared.packages) == "table" and declared.packages or declared) do
    local parent = dir .. "/" .. tostring(pattern):gsub("[^/]*%*.*", "")
    for _, name in ipairs(tostring(pattern):find("*", 1, true) and folders.names(parent) or { "." }) do
      if has_test_script(parent .. "/" .. name) then
        return true
      end
    end
  end
  return false
end

---@type checks.Detector
local function cargo(site)
  local manifest = "\n" .. folders.text(site.dir .. "/Cargo.toml")
  -- Where the root is a package too, `cargo test` leaves the other members out.
  local is_both = manifest:find("\n%[package%]")
    and manifest:find("\nmembers")
    and not manifest:find("\ndefault%-members")
  return folders.first(site.dir, { "Cargo.toml" }) and (is_both and "cargo test --workspace" or "cargo test")
end

---@type checks.Detector
local function go(site)
  return folders.first(site.dir, { "go.mod" }) and "go test ./..."
end

---@type checks.Detector
local function node(site)
  if not has_test_script(site.dir) then
    return nil
  end
  local manager = node_manager(site) or "npm"
  return manager == "bun" and "bun run test" or manager .. " test"
end

---@type checks.Detector
local function configured_pytest(site)
  return python.is_set_up_for_pytest(site.dir) and python.command(site) or nil
end

---@param runner "make"|"just"
---@param name string
---@return checks.Detector
local function recipe(runner, name)
  return function(site)
    return recipes.read(site.dir, runner)[name] and ("%s %s"):format(runner, name)
  end
end

---@type checks.Detector
local function node_workspace(site)
  local manager = node_manager(site)
  if not has_tested_member(site.dir) then
    return nil
  elseif manager == "pnpm" then
    return "pnpm -r test"
  elseif manager == "bun" then
    return "bun run --filter '*' test"
  elseif folders.first(site.dir, { ".yarnrc.yml" }) then
    return "yarn workspaces foreach --all run test"
  end
  -- Yarn 1 cannot pass over a member that has no tests.
  return "npm test --workspaces --if-present"
end

---@type checks.Detector
local function bun(site)
  local is_bun = node_manager(site) == "bun" or folders.first(site.dir, { "bunfig.toml" })
  return is_bun and "bun test" or nil
end

---@type checks.Detector
local function deno(site)
  local file = folders.first(site.dir, { "deno.json", "deno.jsonc" })
  local has_task = file
    and wf.re.find(folders.text(site.dir .. "/" .. file), [["tasks"\s*:\s*\{(\{[^{}]*\}|[^{}])*"test"\s*:]])
  return file and (has_task and "deno task test" or "deno test")
end

---@param program string
---@param wrapper string The script with which a project pins its version.
---@param manifests string[]
---@return checks.Detector
local function jvm(program, wrapper, manifests)
  return function(site)
    local _, way = site.nearest({ wrapper })
    return folders.first(site.dir, manifests) and (way and way .. wrapper or program) .. " test"
  end
end

---@type checks.Detector
local function dotnet(site)
  local files = folders.matching(site.dir, [[\.(slnx?|[cf]sproj)$]])
  -- `dotnet test` passes on a project that has no tests.
  local file = list.find(files, function(name)
    return name:find("%.slnx?$")
  end) or list.find(files, function(name)
    return wf.re.find(name .. folders.text(site.dir .. "/" .. name), "(?i)test|xunit|nunit")
  end)
  return file and (files[2] and "dotnet test " .. wf.text.quote({ file }) or "dotnet test")
end

---The first that finds a command wins, so what a project states comes before what its layout suggests.
---@type checks.Detector[]
local DETECTORS = {
  cargo,
  go,
  node,
  configured_pytest,
  recipe("make", "test"),
  recipe("just", "test"),
  node_workspace,
  deno,
  jvm("gradle", "gradlew", { "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts" }),
  jvm("mvn", "mvnw", { "pom.xml" }),
  dotnet,
  python.command,
  bun,
  recipe("make", "check"),
}

---A folder with none of these names is passed over at one look, since a build that has no check asks after every phase.
local TELLTALES = [[(?i)\.(toml|jsonc?|mod|ini|cfg|py|xml|gradle|kts|slnx?|[cf]sproj|ya?ml|lockb?)$|^tests?$|file$]]

---The usual test command of one folder, to be run there.
---@param root string
---@param package string From the root.
---@return string?
function detection.command(root, package)
  local site = { root = root, folder = package, dir = root .. "/" .. package }
  if not wf.re.find(table.concat(folders.names(site.dir), "\n"), "(?m)" .. TELLTALES) then
    return nil
  end
  function site.nearest(names)
    for level, dir in ipairs(folders.upwards(package)) do
      local name = folders.first(root .. "/" .. dir, names)
      if name then
        return name, level == 1 and "./" or ("../"):rep(level - 1)
      end
    end
  end
  for _, detector in ipairs(DETECTORS) do
    local command = detector(site)
    if command then
      return command
    end
  end
end

return detection
