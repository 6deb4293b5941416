-- The shell scripts with which the two sides of a mirror exchange a repository. They need only `sh` and `git`.
--
-- A repository's state is three ids: its HEAD, the tree of its index, and the tree of its files. The side that has
-- changed prints its state and a pack of what is new since the last one. The other side reads those.

local exchange = {}

-- All but the last two scripts start in the work tree's root, and take these arguments:
--   $1  the repository: `.`, or `./PATH` for a submodule
--   $2  a scratch index, which holds the files of the last state
--   $3  the last state, which is empty at first
local PRELUDE = [[
set -e
repository=$1 scratch=$2 was=$3 submodules=$4
set -- $was
old_head=$1 old_staged=$2 old_files=$3
git="git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.quotePath=false -c submodule.recurse=false"
git="$git -c gc.auto=0 -c maintenance.auto=false"
on_scratch() { GIT_INDEX_FILE=$scratch $git "$@"; }
[ ! -e "$scratch.lock" ] || rm -f "$scratch.lock"
# A command may have removed a submodule, and git would then take the repository around it.
[ "$repository" = . ] || [ -e "$repository/.git" ] || { echo "$was"; exit; }
cd "$repository"

capture() {
  head=$($git rev-parse --verify HEAD) &&
    { staged=$($git write-tree 2>/dev/null) || staged=$($git rev-parse 'HEAD^{tree}'); } &&
    on_scratch read-tree --reset "$staged" && on_scratch add --all && files=$(on_scratch write-tree)
}
has_new_gitlink() {
  [ "$files" != "$old_files" ] && case $($git diff-tree -r "$old_files" "$files") in *" 160000 "*) ;; *) false ;; esac
}
send() {
  echo "$head $staged $files"
  [ "$head $staged $files" = "$was" ] ||
    { printf '%s\n' "$head" "$staged" "$files"; for id in $was; do echo "^$id"; done; } | $git pack-objects -q --revs --stdout
}
receive() {
  read -r head staged files
  case $head$staged$files in "" | *[!0-9a-f]*) echo "these are no ids: $head $staged $files" >&2; exit 1 ;; esac
  [ "$head $staged $files" != "$was" ] || return 0
  if [ -z "$was" ]; then $git index-pack --stdin >/dev/null; else $git unpack-objects -q --strict; fi
  [ "$files" = "$old_files" ] || { [ -n "$was" ] && on_scratch read-tree -m -u "$old_files" "$files" 2>/dev/null; } ||
    on_scratch read-tree --reset -u "$files"
  [ "$head" = "$old_head" ] || $git update-ref --no-deref HEAD "$head"
  [ "$staged" = "$old_staged" ] || { $git read-tree --reset "$staged"; $git update-index -q --refresh >/dev/null || :; }
}
]]

-- The store of Git LFS is here alone, so the far side must neither fetch from one nor put new files into its own.
local FAR_PRELUDE = PRELUDE
  .. [[
git="$git -c filter.lfs.process= -c filter.lfs.clean= -c filter.lfs.smudge= -c filter.lfs.required=false"
]]

---Here. Writes what has changed to the file `$0`, and prints the state.
exchange.PACK = PRELUDE .. 'capture; send >"$0"; echo "$head $staged $files"'

---There. Reads what `PACK` wrote.
exchange.RECEIVE = FAR_PRELUDE .. "receive"

---There, after a command. Prints what has changed. `$4` has a line for each submodule that is mirrored.
---Any other repository inside the tree would come back empty, so its files are taken as plain ones.
exchange.SEND_BACK = FAR_PRELUDE
  .. [[
[ ! -e .git/index.lock ] || rm -f .git/index.lock
is_mirrored() { case $submodules in *"
$repository/$1
"*) ;; *) false ;; esac; }
if ! capture 2>/dev/null || has_new_gitlink; then
  $git ls-files --stage --others --exclude-standard | while IFS= read -r line; do
    case $line in 160000\ * | */) path=${line#*	} ;; *) continue ;; esac
    [ -e "$path/.git" ] && ! is_mirrored "${path%/}" || continue
    mv "$path/.git" "$(mktemp -d .git/nested.XXXXXX)/"
    $git update-index --force-remove -- "${path%/}"
  done
  capture
fi
send]]

---The same, but it fails wherever that would first have to tidy up, since another command may have begun. `$0` is the root.
exchange.SEND_BACK_IF_TIDY = 'cd "$0" || exit\n'
  .. FAR_PRELUDE
  .. "[ ! -e .git/index.lock ] && capture && ! has_new_gitlink && send"

---There, while a command is running. It works on a copy of the index, so that the command's own git meets no lock.
exchange.SEND_SNAPSHOT = FAR_PRELUDE
  .. [[
cp -p "$($git rev-parse --git-path index)" "$scratch"
export GIT_INDEX_FILE="$scratch"
capture; send]]

---Here. Takes in the file `$0`, which one of the last three has printed, and prints the state.
exchange.UNPACK = PRELUDE .. 'receive <"$0"; echo "$head $staged $files"'

---Here. Prints the arguments of `CREATE`, a line each, then a line with a dot, and then its input.
exchange.DESCRIBE = [[
git rev-parse --show-object-format; echo "$(git config user.name)"; echo "$(git config user.email)"
cat "$(git rev-parse --git-path shallow)"; echo .
cat "$(git config --path core.excludesFile || echo "${XDG_CONFIG_HOME:-$HOME/.config}/git/ignore")"; echo
cat "$(git rev-parse --git-path info/exclude)"]]

---There. Makes an empty repository at `$0`, whose scratch index is `$1`. Its input is what to ignore besides .gitignore.
exchange.CREATE = [[
set -e
scratch=$1 format=$2 name=$3 email=$4 shallow=$5
rm -rf "$0" "$scratch"; mkdir -p "$0"; cd "$0"
git init --quiet --template= --object-format="$format" 2>/dev/null
mkdir -p .git/info; cat >.git/info/exclude
git config user.name "$name"; git config user.email "$email"; git config gc.auto 0
[ -z "$shallow" ] || echo "$shallow" >.git/shallow]]

return exchange
