-- Clearing the locks that git leaves behind when it is killed.

local locks = {}

local OWN = { "index.lock", "HEAD.lock", "ORIG_HEAD.lock" }
local SHARED = { "packed-refs.lock", "config.lock" }
-- Files' times come from a coarser clock than ours.
local SLACK = 0.05

local GIT_IS_RUNNING = [[
for process in /proc/[0-9]*; do
  read -r name < "$process/comm" && [ "$name" = git ] && [ "$process/cwd" -ef . ] && exit 0
done 2>/dev/null
exit 1]]

---Call it after a program in the workspace was killed. A lock is taken for that program's if it was made while the
---program ran, and no git is at work there now.
---@param space workspace.Workspace
---@param began number
---@param ended number
function locks.clear(space, began, ended)
  if not space.git_dir then
    return
  end
  local project, paths = space.project, {}
  for _, name in ipairs(OWN) do
    table.insert(paths, space.git_dir .. "/" .. name)
  end
  for _, name in ipairs(SHARED) do
    table.insert(paths, project.git_dir .. "/" .. name)
  end
  if project.state.branch and not space.lane then
    table.insert(paths, ("%s/refs/heads/%s.lock"):format(project.git_dir, project.state.branch))
  end
  for _, path in ipairs(paths) do
    local reachable, stat = pcall(wf.fs.stat, path)
    local was_made_then = reachable and stat and stat.modified >= began - SLACK and stat.modified <= ended + SLACK
    if was_made_then and not wf.exec({ "sh", "-c", GIT_IS_RUNNING }, { cwd = space.dir, log = false }).ok then
      wf.fs.remove(path)
      wf.log(("  removed %s, which a program left when it was ended"):format(wf.fs.relative(path)))
    end
  end
end

return locks
