-- The files that say what a project depends on.

local list = require("list")

local manifests = {}

local MANIFEST = [[(?xm-u) (^|/) (
  [^/\n]* [.-] lock (b | file | \.json | \.ya?ml | \.toml)?
  | package\.json | npm-shrinkwrap\.json | pnpm-workspace\.yaml | deno\.jsonc? | \.npmrc | \.yarnrc(\.yml)? | \.nvmrc
  | pyproject\.toml | setup\.(py|cfg) | Pipfile | environment\.ya?ml | pixi\.toml | \.python-version
  | [^/\n]* (requirements|constraints) ([^/\n]* | /[^/\n]*) \.(txt|in)
  | Cargo\.toml | go\.(mod|sum|work) | Gemfile | [^/\n]*\.gemspec | composer\.json | mix\.exs | pubspec\.yaml
  | pom\.xml | [^/\n]*\.gradle(\.kts)? | libs\.versions\.toml | [^/\n]*\.[cf]sproj | Directory\.Packages\.props
  | Package\.(swift|resolved) | Podfile | conanfile\.(txt|py) | vcpkg\.json | \.gitmodules | \.tool-versions
) $]]

---Whether one of `paths` is a manifest, a lock file, or a file that the set-up `command` names.
---@param paths string[]
---@param command string
---@return boolean
function manifests.any(paths, command)
  local is_named = {}
  for word in command:gmatch("[%w_./-]+") do
    is_named[word:gsub("^%./", "")] = true
  end
  local named = list.find(paths, function(path)
    return is_named[path]
  end)
  return named ~= nil or wf.re.find(table.concat(paths, "\n"), MANIFEST) ~= nil
end

return manifests
