-- What an agent's program needs of the home folder in order to log in and to resume a conversation.
--
-- Its folder is writable, since a login renews its token there and would be lost with a copy. What in that folder
-- gives orders to the program is not: it would be obeyed the next time that the person starts it, unconfined.

local list = require("list")

local logins = {}

---@class places.Login
---@field folder string From the home folder.
---@field moved_by string? The variable that puts it elsewhere.
---@field guarded string[] Globs in it that are read-only.
---@field blanks table<string, string>? Guarded files that are made if absent, since nothing else can protect a name.
---@field beside string[]? More that it reads, from the home folder.
---@field variables string[] What it may log in with.

local SCRIPTS = { "*.sh", "*.py", "*.js", "*.md", ".env", "hooks", "commands", "agents", "skills", "plugins", "rules" }

---@type table<string, places.Login>
local KNOWN = {
  claude = {
    folder = ".claude",
    moved_by = "CLAUDE_CONFIG_DIR",
    guarded = list.concat(SCRIPTS, { "settings*.json", ".claude.json", "local", "output-styles" }),
    blanks = { ["settings.json"] = "{}" },
    beside = { ".claude.json" },
    variables = { "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN" },
  },
  codex = {
    folder = ".codex",
    moved_by = "CODEX_HOME",
    guarded = list.concat(SCRIPTS, { "*.toml", "hooks.json", "prompts", "packages" }),
    blanks = { ["config.toml"] = "" },
    beside = { ".agents" },
    variables = { "CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL" },
  },
  gemini = {
    folder = ".gemini",
    guarded = list.concat(SCRIPTS, { "settings.json", "trustedFolders.json", "extensions", "policies" }),
    blanks = { ["settings.json"] = "{}" },
    beside = { ".agents" },
    variables = { "GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_GEMINI_BASE_URL" },
  },
  opencode = { folder = ".local/share/opencode", guarded = { "bin" }, beside = { ".config/opencode" }, variables = {} },
  copilot = {
    folder = ".copilot",
    moved_by = "COPILOT_HOME",
    guarded = list.concat(SCRIPTS, { "mcp-config.json", "settings.json", "pkg" }),
    variables = { "COPILOT_GITHUB_TOKEN" },
  },
}

-- Prints the paths that exist, or where they lead if they are links, as dotfiles often are. `$1` and `$2` are lists of
-- globs, and the rest are pairs of a file and its text.
local PREPARE = [[
(umask 077; mkdir -p "$0") && cd "$0" || exit
guarded=$1 beside=$2; shift 2
while [ $# -gt 0 ]; do [ -e "$1" ] || echo "$2" >"$1"; shift 2; done
for name in $guarded; do
  [ -e "$name" ] || continue
  if [ -L "$name" ]; then echo "link $0/$name"; else echo "file $0/$name"; fi
done
for name in $beside; do [ ! -e "$HOME/$name" ] || echo "file $HOME/$name"; done]]

---The home folder, by a path with no link in it, since nothing can be mounted on one.
---@return string
function logins.home()
  return wf.fs.absolute(wf.env("HOME") or "/")
end

local prepared = {} ---@type table<places.Login, places.Mount[]>

---@param login places.Login
---@return places.Mount[]
local function prepare(login)
  local moved = login.moved_by and wf.env(login.moved_by) or ""
  local folder = moved ~= "" and wf.fs.absolute(moved) or ("%s/%s"):format(logins.home(), login.folder)
  local argv = { "sh", "-c", PREPARE, folder, table.concat(login.guarded, " "), table.concat(login.beside or {}, " ") }
  for name, text in pairs(login.blanks or {}) do
    argv = list.concat(argv, { name, text })
  end
  local ran = wf.exec(argv, { env = { HOME = logins.home() }, log = false })
  local mounts = { ran.ok and { path = folder, is_writable = true, follows_home = moved == "" } or nil }
  for kind, path in ran.stdout:gmatch("(%a+) ([^\n]+)") do
    local is_link = kind == "link"
    table.insert(
      mounts,
      { path = is_link and wf.fs.absolute(path) or path, follows_home = moved == "" and not is_link }
    )
  end
  return mounts
end

---@param agent string? Its name, or the command that it is.
---@return places.Mount[]
---@return string[] variables
function logins.of(agent)
  local mounts, variables = {}, {}
  for _, name in ipairs(agent and list.keys(KNOWN) or {}) do
    local login = KNOWN[name]
    if (agent or ""):find(("%%f[%%w_.]%s%%f[^%%w_./]"):format(name)) then
      prepared[login] = prepared[login] or prepare(login)
      mounts = list.concat(mounts, prepared[login])
      variables = list.concat(variables, login.variables, { login.moved_by })
    end
  end
  return mounts, variables
end

return logins
