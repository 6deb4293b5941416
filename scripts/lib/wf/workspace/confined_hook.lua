-- Running a git hook where it cannot change the repository, since an agent can edit a hook or the scripts that it runs.
--
-- Hooks stage files and stash them, so each gets a repository of its own that borrows the real one's objects. Only the
-- index's tree and the message come back from it, and no unconfined git ever reads its configuration.

local git = require("git")
local list = require("list")
local places = require("wf.places")

local confined_hooks = {}

-- It runs with the hook's own variables. `$0` is the scratch folder.
local PREPARE = [[
set -e
real() { git rev-parse --path-format=absolute --git-path "$1"; }
own=$0/.git format=$(git rev-parse --show-object-format)
(unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; git init --quiet --template= --object-format="$format" --ref-format=files "$0" 2>/dev/null ||
  git init --quiet --template= --object-format="$format" "$0")
real objects >"$own/objects/info/alternates"
git config --file "$own/config" include.path "$(real config)"
git config --file "$own/config" core.hooksPath "$(real hooks)"
git for-each-ref --format='%(objectname) %(refname)' refs/heads refs/tags refs/remotes >"$own/packed-refs"
if branch=$(git symbolic-ref --quiet HEAD); then echo "ref: $branch"; else git rev-parse HEAD; fi >"$own/HEAD"
common=$(git rev-parse --path-format=absolute --git-common-dir)
for name in info shallow; do [ ! -e "$common/$name" ] || ln -s "$common/$name" "$own/$name"; done
index=${GIT_INDEX_FILE:-$(real index)}
[ ! -e "$index" ] || cp -p "$index" "$own/index"]]

local RUN = [[
git="git -c core.hooksPath=/dev/null -c core.fsmonitor=false"
before=$($git write-tree 2>/dev/null)
git -c maintenance.auto=false -c gc.auto=0 -c core.fsmonitor=false "$@"; code=$?
after=$($git write-tree 2>/dev/null) || exit $code
[ "$after" = "$before" ] || { echo "$after"; echo "$after" | $git pack-objects -q --revs --local --stdout; } >"$0/staged"
exit $code]]

local TAKE_STAGED = [[
git="git -c core.hooksPath=/dev/null -c core.fsmonitor=false"
{ read -r tree && $git unpack-objects -q --strict; } <"$0" && $git read-tree --reset --end-of-options "$tree"]]

---@param script string
---@param argument string
---@param options wf.ExecOptions
local function run_unconfined(script, argument, options)
  local ran = wf.exec({ "sh", "-c", script, argument }, options)
  if not ran.ok then
    git.fail({ "hook" }, ran)
  end
end

---@param path string In a folder that the hook could write, so it may be a link or a pipe.
---@return boolean
local function is_plain_file(path)
  return wf.exec({ "sh", "-c", '[ -f "$0" ] && [ ! -L "$0" ]', path }, { log = false }).ok
end

---Does what `git hook run` would do with these variables.
---@param dir string
---@param words string[] The hook's name, and its arguments. The first of those is the message's file.
---@param env table<string, string>
---@return wf.ExecResult
function confined_hooks.run(dir, words, env)
  local scratch <close> = wf.fs.temporary()
  local own, message = wf.fs.absolute(scratch.path), words[2]
  local git_env = { GIT_DIR = env.GIT_DIR, GIT_WORK_TREE = env.GIT_WORK_TREE, GIT_INDEX_FILE = env.GIT_INDEX_FILE }
  local unconfined = { cwd = dir, env = git_env, log = false }
  run_unconfined(PREPARE, own, unconfined)
  if message then
    wf.fs.copy(message, own .. "/message")
  end

  local hook_env = { GIT_DIR = own .. "/.git", GIT_WORK_TREE = dir, GIT_INDEX_FILE = own .. "/.git/index" }
  for name, value in pairs(env) do
    hook_env[name] = hook_env[name] or value
  end
  local argv = { "sh", "-c", RUN, own, "hook", "run", "--ignore-missing", words[1], "--" }
  argv = list.concat(argv, { message and own .. "/message", words[3] })
  local options = { cwd = dir, env = hook_env, timeout = git.settings.timeout, log = false }
  local result = places.exec(argv, options, { role = "hook", writes = { own } })

  if message and is_plain_file(own .. "/message") then
    wf.fs.copy(own .. "/message", message)
  end
  if env.GIT_INDEX_FILE and is_plain_file(own .. "/staged") then
    run_unconfined(TAKE_STAGED, own .. "/staged", unconfined)
  end
  return result
end

return confined_hooks
