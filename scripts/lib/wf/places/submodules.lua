-- A lane's submodules. A set-up command could not fetch them from a place: in the sandbox the repository is read-only,
-- and another machine has none of the person's keys. So they are cloned here, from the checkout's own.

local git = require("git")

local submodules = {}

-- For `git submodule foreach`. An agent can edit .gitmodules, so the addresses in it are not used.
local CLONE = [[
from=$PWD
unset GIT_DIR
cd "$WF_LANE/${displaypath%"$sm_path"}" 2>/dev/null && [ -e .git ] && [ ! -e "$sm_path/.git" ] || exit 0
[ "$(git ls-files --format='%(objectmode)' -- ":(literal)$sm_path")" = 160000 ] || exit 0
git -c protocol.file.allow=always -c "submodule.$name.url=$from" submodule --quiet update --init --checkout -- "$sm_path"]]

---@param dir string
---@return boolean
local function has_any(dir)
  return select(2, pcall(wf.fs.exists, dir .. "/.gitmodules")) ~= false
end

---@param dir string A work tree.
---@return string[] paths From its root, outer ones first.
function submodules.checked_out(dir)
  local args = { "submodule", "foreach", "--quiet", "--recursive", [[printf '%s\0' "$displaypath"]] }
  return has_any(dir) and git.split(git.try(dir, args).stdout) or {}
end

---Gives a lane those that the checkout has and it lacks.
---@param lane string
---@param checkout string
function submodules.provide(lane, checkout)
  if not has_any(lane) then
    return
  end
  local ran = git.try(
    checkout,
    { "submodule", "foreach", "--quiet", "--recursive", CLONE },
    { env = { WF_LANE = lane } }
  )
  if not ran.ok then
    wf.pause({
      message = "a lane cannot be given the checkout's submodules: " .. wf.text.tail(wf.text.trim(ran.stderr), 1000),
      hint = "wf resume, once `git submodule update --init --recursive` has been run in the checkout",
    })
  end
end

return submodules
