-- Running a git hook where it cannot change the repository, since an agent can edit a hook or the scripts that it runs.
--
-- Hooks stage files and stash them, so each gets a repository of its own that borrows the real one's objects. Only the
-- index's tree and the message come back from it, and no unconfined git ever reads its configuration.

local git = require("git")
local hook_files = require("wf.workspace.hook_files")
local list = require("list")
local merged = require("wf.merged")
local places = require("wf.places")

local confined_hooks = {}

-- Makes the repository in `$0` and prints the path of the hook `$1`, unless there is no such hook. The other arguments
-- are options for git. It runs with the hook's own variables.
local PREPARE = [[
set -e
name=$1; shift
hooks=$(git "$@" rev-parse --path-format=absolute --git-path hooks)
[ -x "$hooks/$name" ] || git config --get-regexp '^hook[.]' >/dev/null || exit 0
echo "$hooks/$name"
real() { git rev-parse --path-format=absolute --git-path "$1"; }
own=$0/.git format=$(git rev-parse --show-object-format)
(unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; git init --quiet --template= --object-format="$format" --ref-format=files "$0" 2>/dev/null ||
  git init --quiet --template= --object-format="$format" "$0")
real objects >"$own/objects/info/alternates"
git config --file "$own/config" include.path "$(real config)"
echo "[core]" >>"$own/config" # The next line then comes after the include, and so overrides it.
git config --file "$own/config" core.hooksPath "$hooks"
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

---@param argv string[] The script and its arguments.
---@param options wf.ExecOptions
---@return wf.ExecResult
local function run_unconfined(argv, options)
  local ran = wf.exec(list.concat({ "sh", "-c" }, argv), options)
  if not ran.ok then
    git.fail({ "hook" }, ran)
  end
  return ran
end

---@param argv string[]
---@param own string The folder that `PREPARE` has filled.
---@param given { cwd: string, env: table<string, string>, stdin: string? }
---@return wf.ExecResult
local function run_confined(argv, own, given)
  local repository = { GIT_DIR = own .. "/.git", GIT_WORK_TREE = given.cwd, GIT_INDEX_FILE = own .. "/.git/index" }
  local options = merged(given, { env = merged(given.env, repository), timeout = git.settings.timeout, log = false })
  return places.exec(argv, options, { role = "hook", writes = { own } })
end

---@param path string In a folder that the hook could write, so it may be a link or a pipe.
---@return boolean
local function is_plain_file(path)
  return wf.exec({ "sh", "-c", '[ -f "$0" ] && [ ! -L "$0" ]', path }, { log = false }).ok
end

---Does what `git hook run` would do with these variables.
---@param space workspace.Workspace
---@param words string[] The hook's name, and its arguments. The first of those is the message's file.
---@param env table<string, string>
---@return wf.ExecResult
function confined_hooks.run(space, words, env)
  local scratch <close> = wf.fs.temporary()
  local own, name, message = wf.fs.absolute(scratch.path), words[1], words[2]
  local git_env = { GIT_DIR = env.GIT_DIR, GIT_WORK_TREE = env.GIT_WORK_TREE, GIT_INDEX_FILE = env.GIT_INDEX_FILE }
  local unconfined = { cwd = space.dir, env = git_env, log = false }
  local prepared = run_unconfined(list.concat({ PREPARE, own, name }, hook_files.git_options(space)), unconfined)
  if prepared.stdout == "" then
    return prepared
  elseif message then
    wf.fs.copy(message, own .. "/message")
  end

  local argv = { "sh", "-c", RUN, own, "hook", "run", "--ignore-missing", name, "--" }
  argv = list.concat(argv, { message and own .. "/message", words[3] })
  local result = run_confined(argv, own, { cwd = space.dir, env = env })

  if message and is_plain_file(own .. "/message") then
    wf.fs.copy(own .. "/message", message)
  end
  if env.GIT_INDEX_FILE and is_plain_file(own .. "/staged") then
    run_unconfined({ TAKE_STAGED, own .. "/staged" }, unconfined)
  end
  return result
end

---Runs the `pre-push` hook, if there is one, and has Git LFS upload nothing from it.
---@param dir string
---@param args string[] The remote's name and address.
---@param updates string The hook's input, which `git hook run` cannot pass before git 2.40.
---@return wf.ExecResult
function confined_hooks.run_pre_push(dir, args, updates)
  local scratch <close> = wf.fs.temporary()
  local own = wf.fs.absolute(scratch.path)
  local prepared = run_unconfined({ PREPARE, own, "pre-push" }, { cwd = dir, log = false })
  if prepared.stdout == "" then
    return prepared
  end
  local argv = list.concat({ "sh", "-c", '[ ! -x "$0" ] || "$0" "$@"', wf.text.trim(prepared.stdout) }, args)
  return run_confined(argv, own, { cwd = dir, env = { GIT_LFS_SKIP_PUSH = "1" }, stdin = updates })
end

return confined_hooks
