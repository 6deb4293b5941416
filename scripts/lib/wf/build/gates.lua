-- Which checks judge a build, and when each of them counts.

local checks = require("checks")
local environment = require("wf.checks.environment")
local flakiness = require("wf.checks.flakiness")
local list = require("list")
local oversight = require("wf.build.oversight")
local placement = require("wf.checks.placement")
local scope = require("wf.scope")
local settings = require("wf.build.settings")
local standing = require("wf.build.standing")
local weighing = require("wf.task.weighing")
local workspaces = require("wf.workspace")

local gates = {}

local SOMETHING_MISSING = [[(?i)not found|no such file|cannot find|no module named]]
local VARIABLE_MISSING = [[(?i)\benv\b|environ|KeyError|\bnot set\b]]

---What the build has learnt of the project's checks. Only this module changes it.
---@class build.Gates
---@field green table<string, boolean> Whether each has ever passed.
---@field detected string? The project's usual test command, as it is run from the root.
---@field timed_out table<string, number|string>? Those that did at the start, with the limit that they had.
---@field lanes_fit boolean? They have been tried in a lane.
---@field has_named_lack boolean? The run has paused for what its work tree lacks.

---@return build.Gates
function gates.load()
  return scope.get("gates") or { green = {} }
end

---The checks that a person named for the whole project.
---@param build build.Build
---@return string[]
function gates.named(build)
  local given, seen = build.args.check or {}, {}
  local commands = list.concat(given[1] and given or checks.configured, build.known.checks[oversight.PROJECT] or {})
  return list.filter(commands, function(command)
    local is_first = not seen[command]
    seen[command] = true
    return is_first
  end)
end

---The test command of the package that wf was started in, or else of the project. A person may have ejected `checks`
---to change how it is found.
---@param root string
---@return string?
function gates.detect(root)
  for _, dir in ipairs(placement.packages(root)) do
    local command = checks.detect(root .. "/" .. dir)
    if command then
      return placement.from_root(command, dir)
    end
  end
end

---The named checks, or else the usual test command: once detected, it stays, whatever an agent deletes.
---@param build build.Build
---@param space workspace.Workspace? Where to look again, if none was found before: its task may have added tests.
---@return string[]
function gates.project(build, space)
  local named = gates.named(build)
  if named[1] or not checks.settings.detect then
    return named
  end
  if space or not build.has_looked_for_tests then
    build.has_looked_for_tests = true
    build.gates.detected = build.gates.detected or gates.detect(space and space.dir or wf.run.project)
  end
  return { build.gates.detected }
end

---Whether a check timed out at the start, under the limit that is still in force.
---@param build build.Build
---@param command string
---@return boolean
function gates.never_ends(build, command)
  return (build.gates.timed_out or {})[command] == checks.settings.timeout
end

---@param build build.Build
---@param id string
---@return string[] checks
---@return string[] illustrative
function gates.own(build, id)
  local runs_examples = settings.plan_checks and not list.set(checks.settings.waive)[id]
  local known = build.known.checks
  return known[oversight.place("Verify", id)] or {}, runs_examples and known[oversight.place("Testing", id)] or {}
end

---The project's checks, for any task. One that has never been green cannot be the task's fault.
---@param build build.Build
---@param space workspace.Workspace
---@return task.Check[]
function gates.of_project(build, space)
  local green = build.gates.green
  return list.map(gates.project(build, space), function(command)
    if not gates.never_ends(build, command) then
      return { command = command, advisory = not green[command], may_flake = green[command] }
    end
  end)
end

---A phase's checks, and then the project's.
---@param build build.Build
---@param space workspace.Workspace
---@param id string
---@return task.Check[]
function gates.of_phase(build, space, id)
  local own, illustrative = gates.own(build, id)
  local all, green = {}, build.gates.green
  for _, command in ipairs(own) do
    table.insert(all, { command = command, may_flake = green[command] or nil })
  end
  for _, command in ipairs(illustrative) do
    table.insert(all, { command = command, illustrative = true })
  end
  return list.concat(all, gates.of_project(build, space))
end

---The project's checks at the end. One that was only detected, and was never green, does not count; if it
---timed out, it is left out.
---@param build build.Build
---@return task.Check[]
function gates.final(build)
  local is_named = list.set(gates.named(build))
  return list.map(gates.project(build), function(command)
    local counts = is_named[command] or build.gates.green[command]
    if counts or not gates.never_ends(build, command) then
      return { command = command, advisory = not counts, may_flake = build.gates.green[command] }
    end
  end)
end

---Where the change starts that a check is about: outside a phase, the last one's.
---@param build build.Build
---@param space workspace.Workspace
---@param id string?
---@return string
local function base_for(build, space, id)
  local recent = build.state.recent
  local accepted = (id or recent[1]) and standing.task(build, id or recent[#recent])
  return accepted and accepted.base or space.state.base or ""
end

---The variables that agents and checks get.
---@param build build.Build
---@param space workspace.Workspace
---@param id string?
---@param role string?
---@return table<string, string|integer>
function gates.env(build, space, id, role)
  local path = build.plan.path
  local own_copy = space.lane and path:sub(1, 1) ~= "/" and space.dir .. "/" .. path
  local activation = environment.variables(space)
  return {
    PATH = activation.PATH,
    VIRTUAL_ENV = activation.VIRTUAL_ENV,
    PYTHONPATH = activation.PYTHONPATH,
    WF_RUN = wf.run.id,
    WF_PLAN = own_copy and wf.fs.exists(own_copy) and own_copy or wf.fs.absolute(path),
    WF_PHASE = id or "",
    WF_BASE = base_for(build, space, id),
    WF_ATTEMPT = id and standing.task(build, id).attempts or 0,
    WF_ROLE = role or "implement",
  }
end

---Where the build works outside a phase. Beside lanes the checkout is the person's, so it is one of those.
---@param build build.Build
---@return workspace.Workspace
function gates.workspace(build)
  return build.project.beside and workspaces.lane(build.project, 1) or build.project.checkout
end

---Runs a check outside a task: one of the project's, or an accepted phase's own. Call it within `workspaces.observe`.
---@param build build.Build
---@param space workspace.Workspace
---@param check task.Check
---@return checks.Result
function gates.run_observed(build, space, check)
  -- A project's check that has never been green is no surprise when it is red again.
  local is_known_red = not check.phase and build.gates.green[check.command] == false
  local run = (is_known_red or space.trial_of) and workspaces.check or flakiness.check
  local env = gates.env(build, space, check.phase, "verify")
  return run(space, check.command, { env = env, task = check.phase, illustrative = check.illustrative })
end

---`gates.run_observed`, for a check by itself.
---@param build build.Build
---@param space workspace.Workspace
---@param check task.Check
---@return checks.Result
function gates.run(build, space, check)
  local result
  workspaces.observe(space, nil, function()
    result = gates.run_observed(build, space, check)
  end)
  return result
end

---Pauses if a check that failed in a lane passes in the checkout, for want of files that git does not carry there:
---every attempt of every phase would fail the same way.
---@param build build.Build
---@param failure checks.Result
local function require_fit_lanes(build, failure)
  local checkout, absent = build.project.checkout, workspaces.uncarried_files(build.project)
  if
    absent[1] and workspaces.check(checkout, failure.command, { env = gates.env(build, checkout, nil, "verify") }).ok
  then
    wf.pause({
      message = ("a lane lacks what is not committed (%s), and there %s"):format(
        list.show(absent, 4),
        checks.explain(failure)
      ),
      hint = "wf resume, once the setting lanes.copy or lanes.setup provides that; or wf resume --jobs 1",
    })
  end
end

---The checkout's ignored files that the work tree lacks, and that a failure seems to be about.
---@param tree workspace.Tree
---@param failure checks.Result
---@return string[]
local function missed_files(tree, failure)
  local said = failure.command .. "\n" .. failure.output
  return list.filter(workspaces.ignored_outside(tree), function(entry)
    local name = entry:match("([^/]*)/?$")
    return wf.re.find(said, ([[(^|[^\w.-])%s($|[^\w.-])]]):format(wf.re.escape(name)))
      or name:find("^%.env") and wf.re.find(failure.output, VARIABLE_MISSING)
  end)
end

---Pauses, once, for a check that seems to be red only because the work tree lacks what the checkout has. It cannot be
---tried there to make sure, since the checkout is not to be touched.
---@param build build.Build
---@param failure checks.Result
local function require_fit_tree(build, failure)
  local tree = build.project.tree --[[@as workspace.Tree]]
  local is_missing = wf.re.find(failure.output, SOMETHING_MISSING)
  local folders = is_missing and workspaces.lacking_in(tree, { failure.command }) or {}
  local lacking = folders[1] and folders or missed_files(tree, failure)
  if lacking[1] and not build.gates.has_named_lack then
    build.gates.has_named_lack = true
    scope.save({ gates = build.gates })
    local message = "the check `%s` fails in the work tree, which lacks the checkout's %s"
    local remedy = folders[1] and "wf resume --set 'lanes.setup=COMMAND', with a command that installs it"
      or "wf resume, once the setting lanes.copy names that"
    wf.pause({
      message = message:format(checks.name(failure.command), list.show(lacking, 4)),
      hint = remedy .. "; or wf resume, to go on as it is",
    })
  end
end

---@param build build.Build
---@param failure checks.Result Of a project check's first run.
local function note_red_start(build, failure)
  local state, name = build.gates, checks.name(failure.command)
  weighing.log_failure(failure)
  if failure.kind == "timeout" and not state.green[failure.command] then
    state.timed_out[failure.command] = checks.settings.timeout
    local until_when = list.set(gates.named(build))[failure.command] and "before the end" or "in this run"
    local message = "the check `%s` %s at the start, so it is not run again %s; raise check.timeout, or give --check %s"
    scope.notice(message, name, failure.failure, until_when, "a command that ends")
    return
  end
  if build.project.tree then
    require_fit_tree(build, failure)
  end
  if build.project.beside then
    require_fit_lanes(build, failure)
  end
  scope.notice(
    "the check `%s` was red already (it %s); it counts from the time it is first green",
    name,
    failure.failure
  )
end

---Runs the project's checks that have not been seen yet, or not in the kind of workspace that phases will have, or
---not under this time limit.
---@param build build.Build
function gates.baseline(build)
  local state, beside = build.gates, build.project.beside
  state.timed_out = state.timed_out or {}
  for _, command in ipairs(gates.project(build)) do
    if state.timed_out[command] and not gates.never_ends(build, command) then
      state.timed_out[command], state.green[command] = nil, nil
    end
    if state.green[command] == nil or beside and state.green[command] and not state.lanes_fit then
      local result = gates.run(build, gates.workspace(build), { command = command })
      if not result.ok then
        note_red_start(build, result)
      end
      state.green[command] = state.green[command] or result.ok
      scope.save({ gates = state })
    end
  end
  state.lanes_fit = state.lanes_fit or beside
  scope.save({ gates = state })
end

---Notes that all the checks have passed on the files as they are.
---@param build build.Build
function gates.note_tested(build)
  local project = build.project
  build.is_tested, build.tested_commit = true, (project.beside and project.lanes[1] or project.checkout).state.head
end

---Notes that work has been accepted: the project's checks among `passed` count from now on, and a test is due.
---@param build build.Build
---@param passed string[]
function gates.note_accepted(build, passed)
  build.is_tested = false
  local is_project = list.set(list.concat(gates.named(build), { build.gates.detected }))
  for _, command in ipairs(passed) do
    if is_project[command] and not build.gates.green[command] then
      build.gates.green[command] = true
      scope.save({ gates = build.gates })
    end
  end
end

return gates
