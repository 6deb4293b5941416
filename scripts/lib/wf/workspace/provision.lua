-- Giving a lane what git does not carry there: the documents, the files of `lanes.copy`, and what `lanes.setup` installs.
-- What that adds to the lane or changes in it is the lane's `personal` state, and so is in no commit.

local checks = require("checks")
local commits = require("wf.workspace.commit")
local git = require("git")
local list = require("list")
local manifests = require("wf.workspace.manifests")
local ownership = require("wf.workspace.ownership")
local places = require("wf.places")
local scope = require("wf.scope")
local shell = require("wf.shell")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")

local provision = {}

---Setting up each new work tree of `--jobs` or `--worktree`. See docs/lane-setup.md.
local settings = wf.settings("lanes", {
  ---Untracked files and folders to copy into each, such as `".env*"`.
  copy = {},
  ---A shell command to run in each, such as `"npm ci"`. It runs again when the dependencies change.
  setup = nil,
  ---The time limit for `copy`, and for `setup`.
  setup_timeout = "30m",
}, { setup = "string", setup_timeout = "duration" })

-- tar keeps links as links, which a node_modules is full of.
local COPY = '(set -o pipefail) 2>/dev/null && set -o pipefail; tar -cf - --null -T - | tar -xf - -C "$0"'

---@class workspace.Provision
---@field at string? The commit whose dependencies the lane has. Absent when the set-up is due.
---@field tracked table<string, true> The tracked files that the set-up has changed.

---@param project workspace.Project
---@return boolean
function provision.has_set_up(project)
  return (settings.setup or "") ~= "" or project.set_up ~= nil
end

---The settings of the set-up, as text that changes when they do.
---@return string
function provision.recipe()
  return table.concat(list.concat({ settings.setup or "" }, settings.copy), "\n")
end

---The checkout's files that `lanes.copy` names.
---@param project workspace.Project
---@return string[]
function provision.files_to_copy(project)
  local args = { "ls-files", "-z", "--others", "--" }
  for _, pattern in ipairs(settings.copy) do
    if pattern == "" or pattern:find("^[/~]") or ("/%s/"):format(pattern):find("/../", 1, true) then
      wf.fail({
        kind = "settings",
        message = ("lanes.copy has `%s`, which is not a path inside the project"):format(pattern),
        hint = "write it from the project's root, as in `.env`; lanes.setup can fetch other files",
      })
    end
    local glob = ":(glob)" .. pattern:gsub("/+$", "")
    args = list.concat(args, { glob, glob .. "/**" })
  end
  return settings.copy[1] and git.split(git.run(project.checkout.dir, args)) or {}
end

---@param lane workspace.Workspace
local function copy_files(lane)
  local paths = provision.files_to_copy(lane.project)
  if not paths[1] then
    return
  end
  local options = { stdin = table.concat(paths, "\0") .. "\0", timeout = settings.setup_timeout, log = false }
  local copied = wf.exec({ shell.program(), "-c", COPY, lane.dir }, options)
  if not copied.ok then
    local _, how = shell.failure(copied)
    wf.pause({
      message = ("copying into %s %s\n%s"):format(states.title(lane), how, wf.text.tail(copied.stderr, 1000)),
      hint = "wf resume, once the files of lanes.copy can be copied; or " .. states.way_out(lane.project, "wf resume"),
    })
  end
end

---@param lane workspace.Workspace
---@param role "setup"|"hook" For whose sake, and so where, it runs.
---@return string? problem
local function run_for(lane, role)
  local command = settings.setup or ""
  if command == "" then
    return nil
  end
  wf.log(("  setting up %s: %s"):format(states.title(lane), checks.name(command)))
  local ran = places.exec({ shell.program(), "-c", command }, {
    cwd = lane.dir,
    -- `pip install` must reach the environment that the command makes here, and not one that a person has activated.
    env = {
      WF_CHECKOUT = lane.project.checkout.dir,
      PATH = ("%s/.venv/bin:%s"):format(lane.dir, wf.env("PATH") or ""),
      VIRTUAL_ENV = false,
    },
    timeout = settings.setup_timeout,
    merge_stderr = true,
    label = "setup",
  }, { role = role })
  if ran.ok then
    return nil
  end
  local _, how = shell.failure(ran)
  local output = wf.text.tail(wf.text.trim(wf.text.printable(ran.stdout)), 2000)
  if output:find("modules/.*Read%-only file system") then
    output = output .. "\nA confined lane has the checkout's submodules already, so leave `git submodule` out."
  end
  return wf.text.trim(
    ("the %s's set-up `%s` %s\n%s"):format(
      lane.project.is_origin and "work tree" or "lane",
      checks.name(command),
      how,
      output
    )
  )
end

---Git hooks run on this machine even if the lane is on another, so they need the dependencies here too.
---@param lane workspace.Workspace
---@return string? problem
local function run_command(lane)
  if not places.is_remote() then
    return run_for(lane, "setup")
  end
  -- The work tree of --worktree never leaves this machine.
  local problem = not lane.project.is_origin and run_for(lane, "setup")
  return problem or settings.setup and commits.has_hooks(commits.settings(lane)) and run_for(lane, "hook") or nil
end

---@param lane workspace.Workspace
---@param problem string
local function stop_for(lane, problem)
  wf.pause({
    message = problem,
    hint = "wf resume, once lanes.setup works in a fresh clone within lanes.setup_timeout; or "
      .. states.way_out(lane.project, "wf resume"),
  })
end

---The changes to a lane's state that keep `paths` out of its commits.
---@param survey workspace.Survey
---@param paths string[]
---@param personal workspace.Fingerprints
---@param record workspace.Provision
---@return table
local function set_apart(survey, paths, personal, record)
  for _, path in ipairs(paths) do
    if not personal[path] and not survey.status.untracked[path] then
      record.tracked[path] = true
    end
    personal[path] = survey.hashes[path]
  end
  return { personal = personal, provision = record }
end

---Tells `wf.places` of a lane, and of what it needs on another machine.
---@param lane workspace.Workspace
function provision.introduce(lane)
  local project = lane.project
  local tree = { dir = lane.dir, lane = lane.lane, documents = project.documents }
  function tree.ignored()
    return list.concat(provision.files_to_copy(project), project.documents())
  end
  function tree.set_up()
    local problem = run_for(lane, "setup")
    return problem and stop_for(lane, problem)
  end
  places.attach(tree)
end

---Copies files into a new work tree, and runs the set-up there.
---@param lane workspace.Workspace
function provision.supply(lane)
  places.provide_submodules(lane.dir, lane.project.checkout.dir)
  copy_files(lane)
  local problem = run_command(lane)
  if problem then
    stop_for(lane, problem)
  end
  if lane.project.set_up then
    lane.project.set_up(lane.dir)
  end
end

---Prepares a new lane.
---@param lane workspace.Workspace
function provision.fill(lane)
  provision.supply(lane)
  local survey = ownership.survey(lane)
  local changes = set_apart(survey, list.keys(survey.hashes), {}, { at = survey.head, tracked = {} })
  changes.base, changes.head = survey.head, survey.head
  states.update(lane, changes)
  if not next(survey.hashes) then
    ownership.remember(lane, survey)
  end
end

---@param lane workspace.Workspace
---@return workspace.Provision
local function record_of(lane)
  return lane.state.provision or { at = lane.state.base, tracked = {} }
end

---@param paths string[]
---@return boolean
local function has_manifest(paths)
  return manifests.any(paths, settings.setup or "")
end

---@param lane workspace.Workspace
---@return string? problem
local function repeat_set_up(lane)
  local problem = run_command(lane)
  if problem or not lane.project.set_up then
    return problem
  end
  -- The hook may have been written for new work trees alone, so its error here does not stop the run.
  local ok, err = pcall(lane.project.set_up, lane.dir)
  if not ok then
    local said = (type(err) == "table" and err.message or tostring(err)):match("[^\n]*")
    scope.notice("the dependencies changed, and hooks.setup_worktree failed when it was called again: %s", said)
  end
end

---Runs the set-up again if the dependencies have changed under a lane. It pauses if that fails through no task's fault.
---@param space workspace.Workspace
---@param is_guess boolean? The lane stands on work that may never land, so a failure is no reason to pause yet.
---@return string? problem For the holder, which has changed the dependencies too.
function provision.refresh(space, is_guess)
  local record, base = record_of(space), space.state.base --[[@as string]]
  if not space.lane or record.at == base or not provision.has_set_up(space.project) then
    return nil
  elseif record.at and not has_manifest(git.changed(space.dir, record.at, base)) then
    record.at = base
    return states.update(space, { provision = record })
  end
  local before = ownership.survey(space)
  local own = space.state.holder and ownership.own(space, before) or {}
  local problem = repeat_set_up(space)
  local after, is_own = ownership.survey(space), list.set(own)
  local made = list.filter(surveys.changed(space.dir, before, after), function(path)
    return not is_own[path]
  end)
  record.at = not problem and base or nil
  states.update(space, set_apart(after, made, space.state.personal, record))
  if problem and not (is_guess or has_manifest(own)) then
    stop_for(space, problem)
  end
  return problem
end

---Lets files that the set-up made or changed be a task's.
---@param lane workspace.Workspace
---@param paths string[]
local function release(lane, paths)
  local personal, record = lane.state.personal, record_of(lane)
  for _, path in ipairs(paths) do
    personal[path], record.tracked[path] = nil, nil
  end
  if paths[1] then
    states.update(lane, { personal = personal, provision = record })
  end
end

---After an agent's call: a tracked file that the set-up changed, and the agent again, is the agent's work.
---@param space workspace.Workspace
---@param survey workspace.Survey
function provision.yield_edited(space, survey)
  local edited = list.filter(list.keys(record_of(space).tracked), function(path)
    return space.state.personal[path] ~= (survey.hashes[path] or surveys.fingerprint(space.dir, path))
  end)
  release(space, edited)
end

---Before parked work comes into a lane: it replaces what the set-up wrote, and may bring dependencies of its own.
---@param space workspace.Workspace
---@param work workspace.Work
function provision.make_way(space, work)
  if not (space.lane and work.parked and provision.has_set_up(space.project)) then
    return
  end
  local paths = git.changed(space.dir, work.base, work.commit)
  release(space, paths)
  if has_manifest(paths) then
    states.update(space, { provision = { tracked = record_of(space).tracked } })
  end
end

---Writes the checkout's version of each document into a lane, since git carries only what is committed.
---@param lane workspace.Workspace
local function carry_documents(lane)
  local carried = {}
  for _, path in ipairs(lane.project.documents()) do
    local place = lane.dir .. "/" .. path
    if path:sub(1, 1) ~= "/" and wf.fs.exists(path) then
      local text = wf.fs.read(path)
      if not wf.fs.exists(place) or wf.fs.read(place) ~= text then
        wf.fs.write(place, text)
        ownership.forget(lane)
      end
      carried[path] = surveys.fingerprint(lane.dir, path)
    end
  end
  lane.carried = carried
end

---Call it when a lane has been made or moved to another commit.
---@param lane workspace.Workspace
function provision.follow_base(lane)
  if next(lane.state.personal) then
    local survey = ownership.survey(lane)
    local gone = list.filter(list.keys(lane.state.personal), function(path)
      return survey.hashes[path] ~= lane.state.personal[path] and not survey.status.untracked[path]
    end)
    release(lane, gone)
  end
  carry_documents(lane)
end

return provision
