-- The commits that an agent made itself, perhaps with `--no-verify`: they must meet what wf's own do.

local commits = require("wf.workspace.commit")
local git = require("git")
local hazards = require("wf.workspace.hazards")
local list = require("list")
local plumbing = require("wf.workspace.plumbing")
local scope = require("wf.scope")
local snapshots = require("wf.workspace.snapshot")

local own_commits = {}

---The commits are asked about when the agent's call ends, and again whenever its work is weighed.
---@type table<workspace.Workspace, { range: string, found: table<string, workspace.Hazard> }>
local searched = setmetatable({}, { __mode = "k" })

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

---@param space workspace.Workspace
---@param range string
---@return table<string, workspace.Hazard>
local function find_hazards(space, range)
  local made = plumbing.run(space.dir, { "rev-list", "--first-parent", range })
  local args = { "diff-tree", "--stdin", "--no-commit-id", "-r", "--no-renames", "--diff-filter=A" }
  local added = plumbing.differences(space.dir, args, { stdin = made .. "\n" })
  local ids = table.concat(list.pluck(added, "id"), "\n")
  local sizes = plumbing.lines(space.dir, { "cat-file", "--batch-check=%(objectsize)" }, { stdin = ids })
  local classify, found = hazards.classifier(space.dir, space.state.base), {}
  for index, file in ipairs(added) do
    local entry, kind = classify(file.path, tonumber(sizes[index]) or 0, function()
      return git.try(space.dir, { "cat-file", "blob", file.id }).stdout
    end)
    if entry and kind ~= "cache" then
      found[entry] = kind
    end
  end
  return found
end

---What the agent's own commits add that would have been withheld, even if a later one removes it.
---@param space workspace.Workspace
---@param head string
---@return table<string, workspace.Hazard>
function own_commits.hazards(space, head)
  local range = space.state.base .. ".." .. head
  if not (searched[space] and searched[space].range == range) then
    searched[space] = { range = range, found = find_hazards(space, range) }
  end
  return searched[space].found
end

---Undoes them if they hold such a file, unless a remote has one of them. The files stay, and wf commits the rest.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return boolean undone
function own_commits.undo_hazardous(space, survey)
  local base, head = space.state.base, survey.head
  if not (space.project.commits and base and head) or head == base or space.state.fault then
    return false
  end
  local found = own_commits.hazards(space, head)
  if not next(found) then
    return false
  end
  local all = { "rev-list", base .. ".." .. head }
  if git.run(space.dir, all) ~= git.run(space.dir, list.concat(all, { "--not", "--remotes" })) then
    return false
  end
  snapshots.keep(space, head)
  plumbing.move(space.dir, survey.branch, head, base, "reset: the agent's commits held files that are withheld")
  local message = "the agent's own commits held %s, so they are undone and their files kept; they were at %s"
  scope.notice(message, hazards.describe(found), head:sub(1, 12))
  return true
end

return own_commits
