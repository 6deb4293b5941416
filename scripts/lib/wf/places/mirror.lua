-- Keeping a work tree on another machine the same as one here, through git's packs.
--
-- A tree's state is three ids: its HEAD, the tree of its index, and the tree of its files. The side that has changed
-- prints its state and a pack of what is new since the last one, and the other side reads those.

local git = require("git")
local links = require("wf.places.link")
local list = require("list")
local surveys = require("wf.places.survey")

local mirrors = {}

---@class places.Mirror: places.Post
---@field state string? What both sides last agreed on.
---@field is_ahead boolean? A command may have changed the far side since then.

-- The arguments are a scratch index, which always holds the files of the last state, and that state.
local PRELUDE = [[
set -e
scratch=$1 was=$2
set -- $was
git="git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false -c core.quotePath=false"
on_scratch() { GIT_INDEX_FILE=$scratch $git "$@"; }
[ ! -e "$scratch.lock" ] || rm -f "$scratch.lock"
capture() {
  head=$($git rev-parse --verify HEAD) &&
    { staged=$($git write-tree 2>/dev/null) || staged=$($git rev-parse 'HEAD^{tree}'); } &&
    on_scratch read-tree --reset "$staged" && on_scratch add --all && files=$(on_scratch write-tree)
}
send() {
  echo "$head $staged $files"
  [ "$head $staged $files" = "$was" ] ||
    { printf '%s\n' "$head" "$staged" "$files"; for id in $was; do echo "^$id"; done; } | $git pack-objects -q --revs --stdout
}
]]

local SEND = PRELUDE .. "capture; send"

-- A repository that a command has made inside the tree would come back empty, so its files are taken as plain ones.
local SEND_BACK = PRELUDE
  .. [[
[ ! -e .git/index.lock ] || rm -f .git/index.lock
has_gitlink() { case $($git diff-tree -r "$1" "$files") in *" 160000 "*) ;; *) return 1 ;; esac; }
if ! capture 2>/dev/null || { [ "$files" != "$3" ] && has_gitlink "$3"; }; then
  $git ls-files --stage --others --exclude-standard | while IFS= read -r line; do
    case $line in 160000\ * | */) path=${line#*	} ;; *) continue ;; esac
    [ -e "$path/.git" ] || continue
    mv "$path/.git" "$(mktemp -d .git/nested.XXXXXX)/"
    $git update-index --force-remove -- "${path%/}"
  done
  capture
fi
send]]

local RECEIVE = PRELUDE
  .. [[
read -r head staged files
case $head$staged$files in *[!0-9a-f]*) echo "these are no ids: $head $staged $files" >&2; exit 1 ;; esac
if [ -z "$was" ]; then $git index-pack --stdin >/dev/null; else $git unpack-objects -q --strict; fi
[ -n "$was" ] && on_scratch read-tree -m -u "$3" "$files" 2>/dev/null || on_scratch read-tree --reset -u "$files"
[ "$head" = "$1" ] || $git update-ref --no-deref HEAD "$head"
[ "$staged" = "$2" ] || { $git read-tree --reset "$staged"; $git update-index -q --refresh >/dev/null || :; }]]

-- Its input is what the repository ignores besides .gitignore.
local CREATE = [[
set -e
rm -rf "$0" "$0.index"; mkdir -p "$0"; cd "$0"
git init --quiet --template= --object-format="$1" 2>/dev/null
mkdir -p .git/info; cat >.git/info/exclude
git config user.name "$2"; git config user.email "$3"; git config gc.auto 0
[ -z "$4" ] || echo "$4" >.git/shallow]]

local DESCRIBE = [[
git rev-parse --show-object-format; echo "$(git config user.name)"; echo "$(git config user.email)"
cat "$(git rev-parse --git-path shallow)"; echo .
cat "$(git config --path core.excludesFile || echo "${XDG_CONFIG_HOME:-$HOME/.config}/git/ignore")"; echo
cat "$(git rev-parse --git-path info/exclude)"]]

local FAR_TIMEOUT = "1h"

---Runs a script there, after whatever ran there before has ended.
---@param mirror places.Mirror
---@param argv string[] The script and its arguments.
---@param streams { cwd: string?, stdin: string?, input: string?, output: string? }
---@return string? problem
local function run_there(mirror, argv, streams)
  local route = links.route(mirror, streams.cwd or mirror.far_dir)
  route.ledger, route.input, route.output = mirrors.ledger(mirror), streams.input, streams.output
  local options = { through = route, stdin = streams.stdin, log = false, timeout = FAR_TIMEOUT }
  local ran = wf.exec(list.concat({ "sh", "-c" }, argv), options)
  return not ran.ok and surveys.complaint(ran) or nil
end

---@param mirror places.Mirror
---@param script string
---@param argv string[]
---@param stdin string?
---@return string output
local function run_here(mirror, script, argv, stdin)
  local ran = wf.exec(list.concat({ "sh", "-c", script }, argv), { cwd = mirror.dir, stdin = stdin, log = false })
  if not ran.ok then
    git.fail({ "pack-objects" }, ran)
  end
  return ran.stdout
end

---@param mirror places.Mirror
---@return string path There.
function mirrors.ledger(mirror)
  return mirror.far_dir .. ".ledger"
end

---@param mirror places.Mirror
---@return string? problem
function mirrors.create(mirror)
  local about = wf.exec({ "sh", "-c", DESCRIBE }, { cwd = mirror.dir, log = false }).stdout
  local format, name, email, shallow, excluded = about:match("^(.-)\n(.-)\n(.-)\n([%x\n]*)%.\n(.*)$")
  local argv = { CREATE, mirror.far_dir, format, name, email, wf.text.trim(shallow) }
  return run_there(mirror, argv, { cwd = "/", stdin = excluded })
end

---Makes the far side the same as this one.
---@param mirror places.Mirror
---@param scratch string Begins the names of files of this side's own.
---@return string? problem
function mirrors.push(mirror, scratch)
  local script, pack = ('{\n%s\n} >"$0"; echo "$head $staged $files"'):format(SEND), scratch .. ".pack"
  local state = wf.text.trim(run_here(mirror, script, { pack, scratch .. ".index", mirror.state or "" }))
  if state == mirror.state then
    return nil
  end
  local problem = run_there(mirror, { RECEIVE, "sh", mirror.far_dir .. ".index", mirror.state or "" }, { input = pack })
  mirror.state = not problem and state or mirror.state
  return problem
end

---Makes this side the same as the far one. Nothing changes here until all has arrived.
---@param mirror places.Mirror
---@param scratch string
---@return string? problem
function mirrors.pull(mirror, scratch)
  local pack = scratch .. ".pack"
  local problem = run_there(mirror, { SEND_BACK, "sh", mirror.far_dir .. ".index", mirror.state }, { output = pack })
  if problem then
    return problem
  end
  local script = ('read -r state <"$0"; echo "$state"; [ "$state" = "$2" ] || {\n%s\n} <"$0"'):format(RECEIVE)
  local ran = wf.exec(
    { "sh", "-c", script, pack, scratch .. ".index", mirror.state },
    { cwd = mirror.dir, log = false }
  )
  if not ran.ok then
    return "its files cannot be brought here: " .. surveys.complaint(ran)
  end
  mirror.state = wf.text.trim(ran.stdout)
end

---Sends those of the files that git ignores, and so does not carry.
---@param mirror places.Mirror
---@param scratch string
---@param paths string[]
---@return string? problem
function mirrors.send_ignored(mirror, scratch, paths)
  local asked = paths[1]
    and git.try(mirror.dir, { "check-ignore", "-z", "--stdin" }, { stdin = table.concat(paths, "\0") })
  local present = list.filter(asked and git.split(asked.stdout) or {}, function(path)
    return select(2, pcall(wf.fs.exists, mirror.dir .. "/" .. path)) ~= false
  end)
  if not present[1] then
    return nil
  end
  local archive = scratch .. ".pack"
  run_here(mirror, 'tar -cf "$0" --null -T -', { archive }, table.concat(present, "\0") .. "\0")
  return run_there(mirror, { "tar -xof -" }, { input = archive })
end

---@param mirror places.Mirror
---@return string? problem
function mirrors.remove(mirror)
  local script = 'rm -rf "$0" 2>/dev/null || { chmod -R u+rwx "$0"; rm -rf "$0"; } && rm -f "$0.index" "$0.ledger"'
  return run_there(mirror, { script, mirror.far_dir }, { cwd = "/" })
end

return mirrors
