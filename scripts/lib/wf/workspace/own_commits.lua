-- Showing a person's hooks the commits that an agent made itself, perhaps with `--no-verify`.

local commits = require("wf.workspace.commit")
local git = require("git")
local list = require("list")
local plumbing = require("wf.workspace.plumbing")
local scope = require("wf.scope")

local own_commits = {}

---The environment in which a hook sees the task's base as HEAD, and so the whole change as staged.
---It names a git directory that shares all else with the real one, so that no real HEAD has to move.
---@param space workspace.Workspace
---@param index git.Options
---@return git.Options
function own_commits.from_base(space, index)
  local dir = wf.fs.absolute(scope.path(space.name .. ".git"))
  wf.fs.remove(dir)
  wf.fs.write(dir .. "/commondir", space.project.git_dir .. "\n")
  wf.fs.write(dir .. "/HEAD", space.state.base .. "\n")
  wf.fs.write(dir .. "/reftable/tables.list", "")
  local options = { env = { GIT_DIR = dir, GIT_WORK_TREE = space.dir, GIT_INDEX_FILE = index.env.GIT_INDEX_FILE } }
  plumbing.run(space.dir, { "update-ref", "--no-deref", "HEAD", space.state.base }, options)
  return options
end

---Tells the person of the messages that their hook refuses. Rewording a commit is not worth an agent call.
---@param space workspace.Workspace
---@param head string
---@param name string The task's.
function own_commits.report_messages(space, head, name)
  local range, path = space.state.base .. ".." .. head, scope.path(space.name .. ".message")
  local log =
    git.run(space.dir, { "log", "--first-parent", "--no-merges", "--no-show-signature", "-z", "--format=%B", range })
  local refused = list.map(git.split(log), function(message)
    wf.fs.write(path, message)
    return commits.run_hook(space, { "commit-msg", path }) and wf.text.head(message:match("[^\n]*"), 60) or nil
  end)
  if refused[1] then
    scope.notice(
      "the agent of %s made commits whose messages the commit-msg hook refuses: %s",
      name,
      list.show(refused)
    )
  end
end

return own_commits
