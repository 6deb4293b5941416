-- Whether a run may use the checkout as a person has left it. Nothing here changes anything.

local current = require("wf.workspace.tree.current")
local git = require("git")
local handover = require("wf.workspace.handover")
local history = require("wf.workspace.history")
local list = require("list")
local ownership = require("wf.workspace.ownership")
local places = require("wf.places")

local admission = {}

---@param message string
---@param hint string
local function refuse(message, hint)
  wf.fail({ kind = "usage", message = message, hint = hint })
end

---@param path string
---@return number seconds When it was last changed; 0 if it is absent.
local function modified(path)
  local reachable, stat = pcall(wf.fs.stat, path)
  return reachable and stat and stat.modified or 0
end

---Whether the file has been changed since the session before ended.
---@param path string
---@return boolean
function admission.is_newer_than_stop(path)
  return modified(path) > (wf.run.stopped_at or 0)
end

---Whether HEAD may have gone to another branch since the run was recorded.
---@param checkout workspace.Workspace
---@return boolean
function admission.may_have_switched(checkout)
  local changed = math.max(modified(checkout.git_dir .. "/HEAD"), modified(checkout.git_dir .. "/reftable/tables.list"))
  return changed > wf.run.started_at
end

---Whether git is still as the agent left it, in a session that was killed during a call. Nobody saw that agent's last
---moves, so they are told from a person's only by when they were made.
---@param checkout workspace.Workspace
---@param survey workspace.Survey
---@return boolean
function admission.is_as_agent_left_it(checkout, survey)
  if not (checkout.state.lent and checkout.git_dir) then
    return checkout.state.lent ~= nil
  end
  local operation = history.operation(checkout)
  local traces = list.map({ "logs/HEAD", "HEAD", "reftable/tables.list", operation and operation.file }, function(name)
    return checkout.git_dir .. "/" .. name
  end)
  return not list.find(list.concat(traces, survey.unmerged), admission.is_newer_than_stop)
end

---Refuses the variables with which git would take any other work tree for the checkout.
---@param trees string Those work trees, for the message.
---@param other_way string? A second remedy.
function admission.require_undirected(trees, other_way)
  local variable = list.find({ "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE" }, wf.env)
  if variable then
    local remedies = { "run wf under `env -u GIT_DIR -u GIT_WORK_TREE -u GIT_INDEX_FILE`", other_way }
    refuse(("%s is set, which would point %s at the checkout"):format(variable, trees), table.concat(remedies, ", or "))
  end
end

---Refuses options that the project cannot meet.
---@param project workspace.Project
---@param branch string?
function admission.require_options(project, branch)
  if project.git then
    git.require(wf.run.project, project.commits)
  end
  if project.commits and project.beside then
    admission.require_undirected("every lane", "use --jobs 1")
  end
  if places.is_remote() and not project.commits then
    refuse(
      "work on another machine comes back as commits, and this run makes none",
      "use a git repository and leave out --no-commit, or use --sandbox in place of --on"
    )
  elseif project.beside and not project.commits then
    refuse(
      "--jobs needs commits, to merge the phases",
      "use a git repository and leave out --no-commit, or use --jobs 1"
    )
  elseif branch and not (project.git and git.try(wf.run.project, { "check-ref-format", "--branch", branch }).ok) then
    refuse(("cannot use the branch `%s`"):format(branch), "--branch needs a git repository and a valid name")
  end
end

---Refuses to go on in the checkout with what was begun in a work tree of wf's own.
---@param project workspace.Project
function admission.require_same_place(project)
  local began_in = project.state.tree
  if began_in and not project.tree and wf.run.dir then
    local hint = "give each branch a `wf.call` of its own; for a stopped run, use --restart"
    refuse(("this work has begun in a work tree of %s, and cannot move to the checkout"):format(began_in), hint)
  end
end

---Refuses a checkout that is in the middle of something, or on another branch than the run's.
---@param checkout workspace.Workspace
---@param survey workspace.Survey
---@param wanted string? A branch that was asked for.
function admission.require_history(checkout, survey, wanted)
  local obstacle = history.obstacle(checkout, survey)
  if not obstacle or checkout.state.vacating or admission.is_as_agent_left_it(checkout, survey) then
    return
  end
  -- Going back to the run's branch would take the person's changes along.
  local may_switch = wanted and (wanted ~= checkout.project.state.branch or not next(survey.hashes))
  if not may_switch or history.operation(checkout) or survey.unmerged[1] then
    refuse(obstacle.message, obstacle.hint)
  end
end

---The uncommitted files that are a person's, in a checkout that holds no task's work.
---@param checkout workspace.Workspace
---@param survey workspace.Survey
---@return workspace.Fingerprints
function admission.personal_files(checkout, survey)
  local state, documents, personal = checkout.state, ownership.documents(checkout), {}
  local handed_over, was_cut_off = handover.leftovers(), checkout.project.state.session == "shared"
  for path, hash in pairs(survey.hashes) do
    local is_leftover = hash == state.leftovers[path] or hash == handed_over[path]
    local is_from_run = was_cut_off
      and not state.personal[path]
      and hash ~= ""
      and not admission.is_newer_than_stop(path)
    if not (documents[path] or is_leftover or is_from_run or path:find("%.wf%-tmp%-%w+$")) then
      personal[path] = hash
    end
  end
  return personal
end

---The files that git has been told not to look at, usually since a person keeps changes of their own in them.
---@param checkout workspace.Workspace
---@return table<string, true>
function admission.unwatched(checkout)
  local unwatched = {}
  for path in ("\0" .. git.try(checkout.dir, { "ls-files", "-v", "-z" }).stdout):gmatch("\0[%lS] ([^\0]+)") do
    unwatched[path] = select(2, pcall(wf.fs.exists, path)) == true or nil
  end
  return unwatched
end

---Those of them that need `--allow-dirty`.
---@param personal workspace.Fingerprints
---@return string[]
function admission.unexpected(personal)
  local tree = current.tree()
  return list.filter(list.keys(personal), function(path)
    return not ownership.is_tooling(path) and not (tree and tree.record.supplied[path])
  end)
end

---@param personal workspace.Fingerprints
---@param allow_dirty boolean?
---@param remark string? For the hint.
function admission.require_clean(personal, allow_dirty, remark)
  local unexpected = admission.unexpected(personal)
  if unexpected[1] and not allow_dirty then
    local hint = "commit or stash them, or pass --allow-dirty to leave them out of every commit"
    local place = current.tree() and " in " .. wf.run.project or ""
    refuse(("there are uncommitted changes%s: %s"):format(place, list.show(unexpected)), hint .. (remark or ""))
  end
  -- Git's output is read as UTF-8, so such a name could not be given back to it.
  for path in pairs(personal) do
    if path:find("\u{fffd}", 1, true) then
      refuse(("cannot keep %s out of the commits: its name is not UTF-8"):format(path), "rename, commit or ignore it")
    end
  end
end

return admission
