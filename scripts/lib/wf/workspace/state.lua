-- What is journalled of the workspaces, and the only functions that change it.

local scope = require("wf.scope")

local states = {}

---What the checkout and its lanes have in common.
---@class workspace.Project
---@field git boolean
---@field commits boolean
---@field beside boolean Tasks run in lanes, and the checkout is the person's alone.
---@field edits_personal boolean Agents are meant to work on the uncommitted files.
---@field tree workspace.Tree? The work tree of wf's own that stands in for the checkout.
---@field is_origin boolean? It is the person's checkout, looked at only to make such a tree.
---@field git_dir string? The repository's, which all work trees share.
---@field documents fun(): string[] Files that the caller looks after. They are no task's work, and are never parked.
---@field unseen string[] Files that are treated as ignored.
---@field set_up fun(dir: string)? Prepares a new lane, and one whose dependencies have changed.
---@field state workspace.ProjectState
---@field checkout workspace.Workspace
---@field lanes table<integer, workspace.Workspace>
---@field leased table<integer, true> The lanes that are in use.
---@field turn fun(): table For landing, and for whatever else must not meet a landing half way.
---@field queue workspace.Queue The order in which lanes land.
---@field adding_turn fun(): table Git can trip over a work tree that another git has half made.
---@field hook_options string[]? Kept by `hook_files`.
---@field halted wf.Error? What ended a landing. Nothing else lands in this session.

---@class workspace.ProjectState
---@field secret string Seals wf's commits, since an agent may imitate their trailers.
---@field branch string? The only one that wf moves. Absent if the run began on a detached HEAD.
---@field tree string? The branch of the work tree that the run began in, if it is one of wf's own.
---@field since string? Where it stood when the run began.
---@field session "shared"|"beside"|nil How the checkout was being used by a session that was cut off.
---@field lanes integer? How many may exist.
---@field advancing workspace.Advance?

---@class workspace.Workspace
---@field name string
---@field lane integer?
---@field dir string
---@field git_dir string?
---@field project workspace.Project
---@field state workspace.State
---@field ignored table<string, number> When each file or directory was first seen to be ignored.
---@field withheld table<string, workspace.Hazard> What was withheld when that was last brought up to date.
---@field unwatched table<string, true>? Files whose changes git has been told not to see.
---@field refs string[] The other refs before the latest agent call, as "ID NAME".
---@field recent { survey: workspace.Survey, time: number }? How wf has just left it. Kept by `ownership`.
---@field worked workspace.Fingerprints? The holder's own files. Kept by `safekeeping`, and not journalled.
---@field observed workspace.Survey? How it was before the checks or hooks that ran last.
---@field trial_of workspace.Workspace? For a trial: the workspace that it is a clean copy of.
---@field carried workspace.Fingerprints? The documents as a lane was given them. It is not journalled.

---@class workspace.State
---@field holder string? The task whose work is in it.
---@field base string? The commit which that work starts from.
---@field head string? HEAD as wf last left it. A move from there, outside an agent call, is a person's.
---@field leftovers workspace.Fingerprints Uncommitted files that no task made, such as what a check wrote.
---@field personal workspace.Fingerprints A person's uncommitted files; in a lane, what its set-up made.
---@field outside table<string, "ignored"|"withheld">? What agents have made in it that no commit takes.
---@field provision workspace.Provision? In a lane.
---@field lent number? Since when an agent has had it.
---@field copied string[]? The documents that had uncommitted changes then.
---@field kept workspace.Kept? The copy of the other uncommitted files.
---@field files string[]? What the holder's agent has changed, as of its last call.
---@field moved_refs boolean? That agent has changed refs or history.
---@field touched string[]? The personal files that it has changed.
---@field has_touched boolean? It has changed some, and the person has been told.
---@field fault string? What its last call left git in the middle of.
---@field staged string? The commit or tree whose files wf last put in the index.
---@field vacating workspace.Vacating?

---A task's work, wherever it is.
---@class workspace.Work
---@field ref string? Where it was last parked.
---@field commit string? Its files, on top of its agent's own commits.
---@field base string? What that commit starts from.
---@field parked boolean? It is in no workspace now.
---@field inner table<string, workspace.ParkedRepository>? By path.
---@field conflicts string[]? Files that a merge left markers in.
---@field carried string[]? Files that it had changed before its base moved, which may have taken the changes in.
---@field lane integer? The one that it was interrupted in, where its conversation is.

---@param values table
---@param changes table `false` removes a value.
local function assign(values, changes)
  for name, value in pairs(changes) do
    values[name] = value or nil
  end
end

---@return workspace.ProjectState
function states.load_project()
  return scope.get("project") or { secret = ("%016x"):format(math.random(0)) }
end

---Whether a session has taken the checkout, or a work tree, for the caller's scope.
---@return boolean
function states.has_begun()
  return scope.get("project") ~= nil
end

---@return string? branch That of the work tree of wf's own in which the caller's scope has begun.
function states.begun_tree()
  return states.has_begun() and states.load_project().tree or nil
end

---@param project workspace.Project
---@param changes table
---@param options { sync: boolean }?
function states.update_project(project, changes, options)
  assign(project.state, changes)
  scope.save({ project = project.state }, options)
end

---What messages call a lane.
---@param lane workspace.Workspace
---@return string
function states.title(lane)
  return lane.project.is_origin and "the work tree" or "lane " .. lane.lane
end

---How a person does without the lanes, as a hint.
---@param project workspace.Project
---@param command string What goes before `--jobs 1`.
---@return string
function states.way_out(project, command)
  return project.is_origin and "build without --worktree" or command .. " --jobs 1"
end

---@param name string
---@return boolean
function states.is_stored(name)
  return scope.get("workspace:" .. name) ~= nil
end

---@param project workspace.Project
---@param name string
---@param dir string
---@param git_dir string?
---@return workspace.Workspace
function states.load(project, name, dir, git_dir)
  return {
    project = project,
    name = name,
    dir = dir,
    git_dir = git_dir,
    state = scope.get("workspace:" .. name) or { leftovers = {}, personal = {} },
    ignored = scope.get("ignored:" .. name) or {},
    withheld = scope.get("withheld:" .. name) or {},
    refs = scope.get("refs:" .. name) or {},
  }
end

---@param name string
function states.forget(name)
  local removed = {}
  for _, kind in ipairs({ "workspace", "ignored", "withheld", "refs" }) do
    removed[("%s:%s"):format(kind, name)] = wf.json.null
  end
  scope.save(removed)
end

---@param space workspace.Workspace
---@param changes table
---@param options { sync: boolean }?
function states.update(space, changes, options)
  assign(space.state, changes)
  scope.save({ ["workspace:" .. space.name] = space.state }, options)
end

---Replaces one of the values that are large and seldom change, and so are journalled apart.
---@param space workspace.Workspace
---@param name "ignored"|"withheld"|"refs"
---@param value table
function states.replace(space, name, value)
  if (next(value) or next(space[name])) and wf.json.encode(value) ~= wf.json.encode(space[name]) then
    space[name] = value
    scope.save({ [("%s:%s"):format(name, space.name)] = value })
  end
end

---@param id string
---@return workspace.Work
function states.work(id)
  return scope.get("work:" .. id) or {}
end

---Changes a task's work and its workspace together. It waits for the disk, since files are about to be rewritten.
---@param space workspace.Workspace
---@param id string
---@param work_changes table
---@param changes table?
function states.update_work(space, id, work_changes, changes)
  local work = states.work(id)
  assign(work, work_changes)
  assign(space.state, changes or {})
  scope.save({ ["work:" .. id] = work, ["workspace:" .. space.name] = space.state }, { sync = true })
end

---@param id string
function states.forget_work(id)
  scope.save({ ["work:" .. id] = wf.json.null })
end

---Notes that the commits from `base` to `commit` came from a lane.
---@param commit string
---@param base string?
function states.note_landed(commit, base)
  scope.save({ ["landed:" .. commit] = base })
end

---@param commit string
---@return string? base
function states.landed_from(commit)
  return scope.get("landed:" .. commit)
end

---The changes that leave a workspace without a holder.
---@param head string?
---@return table
function states.vacant(head)
  return {
    holder = false,
    base = head,
    head = head,
    files = false,
    moved_refs = false,
    touched = false,
    has_touched = false,
    fault = false,
    vacating = false,
  }
end

return states
