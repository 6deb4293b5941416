-- Repositories inside a work tree. A confined command can write their configuration, which can name programs for git to
-- run, and wf's own git is not confined.

local nested = {}

-- What `git init` and `git clone` write.
local HARMLESS = [[(?x)^(?:
  core\.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|hookspath)
  | extensions\.(?:objectformat|refstorage) | user\.(?:name|email) | remote\..*\.(?:url|fetch|tagopt) | branch\..*
)$]]

-- Reading a configuration or an index runs nothing. A submodule's are in the work tree's own repository, out of reach.
local DESCRIBE = [[
common="rev-parse --path-format=absolute --git-common-dir"
own=$(git $common) || exit
outer=$(git -C "$0" $common) && case $own/ in "$outer"/*) exit ;; esac
git config --local --name-only --list
git -c core.fsmonitor=false ls-files --format='%(objectmode)' | while read -r mode; do
  [ "$mode" != 160000 ] || { echo "a submodule"; break; }
done]]

---Pauses the run rather than let git obey a repository that a confined command may have prepared.
---@param dir string A repository's work tree.
---@param tree string The one that it is inside.
function nested.require_harmless(dir, tree)
  for name in wf.exec({ "sh", "-c", DESCRIBE, tree }, { cwd = dir, log = false }).stdout:gmatch("[^\n]+") do
    if not wf.re.find(name, HARMLESS) then
      wf.pause({
        message = ("the repository %s has %s, which git would obey outside the sandbox"):format(
          wf.fs.relative(dir),
          name
        ),
        hint = "wf resume, once you have looked at it and removed that, or had git ignore the folder",
      })
    end
  end
end

return nested
