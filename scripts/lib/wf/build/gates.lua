-- Which checks judge a build, and when each of them counts.

local checks = require("checks")
local git = require("git")
local list = require("list")
local oversight = require("wf.build.oversight")
local scope = require("wf.scope")
local settings = require("wf.build.settings")
local standing = require("wf.build.standing")
local weighing = require("wf.task.weighing")
local workspaces = require("wf.workspace")

local gates = {}

---What the build has learnt of the project's checks. Only this module changes it.
---@class build.Gates
---@field green table<string, boolean> Whether each has ever passed.
---@field detected string? The project's usual test command.
---@field lanes_fit boolean? They have been tried in a lane.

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

---The named checks, or else the usual test command: once detected, it stays, whatever an agent deletes.
---@param build build.Build
---@param space workspace.Workspace?
---@return string[]
function gates.project(build, space)
  local named = gates.named(build)
  if named[1] or not checks.settings.detect then
    return named
  end
  build.gates.detected = build.gates.detected or checks.detect(space and space.dir or wf.run.project)
  return { build.gates.detected }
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

---A phase's checks, and then the project's. One of those that has never been green cannot be the phase's fault.
---@param build build.Build
---@param space workspace.Workspace
---@param id string
---@return task.Check[]
function gates.of_phase(build, space, id)
  local own, illustrative = gates.own(build, id)
  local all = {}
  for _, command in ipairs(own) do
    table.insert(all, { command = command })
  end
  for _, command in ipairs(illustrative) do
    table.insert(all, { command = command, illustrative = true })
  end
  for _, command in ipairs(gates.project(build, space)) do
    table.insert(all, { command = command, advisory = not build.gates.green[command] })
  end
  return all
end

---The project's checks at the end. One that was only detected, and was never green, does not count.
---@param build build.Build
---@return task.Check[]
function gates.final(build)
  local is_named = list.set(gates.named(build))
  return list.map(gates.project(build), function(command)
    return { command = command, advisory = not (is_named[command] or build.gates.green[command]) }
  end)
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
  return {
    WF_RUN = wf.run.id,
    WF_PLAN = own_copy and wf.fs.exists(own_copy) and own_copy or wf.fs.absolute(path),
    WF_PHASE = id or "",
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

---Runs one of the project's checks outside a phase.
---@param build build.Build
---@param space workspace.Workspace
---@param check task.Check
---@return checks.Result
function gates.run(build, space, check)
  local result
  workspaces.observe(space, nil, function()
    result = workspaces.check(
      space,
      check.command,
      { env = gates.env(build, space, check.phase, "verify"), illustrative = check.illustrative }
    )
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
      hint = "wf resume, once the setting hooks.setup_worktree provides that; or wf resume --jobs 1",
    })
  end
end

---Runs the project's checks that have not been seen yet, or not in the kind of workspace that phases will have.
---@param build build.Build
function gates.baseline(build)
  local state, beside = build.gates, build.project.beside
  for _, command in ipairs(gates.project(build)) do
    if state.green[command] == nil or beside and state.green[command] and not state.lanes_fit then
      local result = gates.run(build, gates.workspace(build), { command = command })
      if not result.ok then
        weighing.log_failure(result)
        if beside then
          require_fit_lanes(build, result)
        end
        local message = "the check `%s` was red already (it %s); it counts from the time it is first green"
        scope.notice(message, checks.name(command), result.failure)
      end
      state.green[command] = state.green[command] or result.ok
      scope.save({ gates = state })
    end
  end
  state.lanes_fit = state.lanes_fit or beside
  scope.save({ gates = state })
end

---Makes the project's checks among `passed` count from now on. Call it only for work that is accepted.
---@param build build.Build
---@param passed string[]
function gates.note_green(build, passed)
  local is_project = list.set(list.concat(gates.named(build), { build.gates.detected }))
  for _, command in ipairs(passed) do
    if is_project[command] and not build.gates.green[command] then
      build.gates.green[command] = true
      scope.save({ gates = build.gates })
    end
  end
end

local TEST_FILE =
  [[(?i-u)(^|/)(tests?|specs?|__tests__|e2e)/.*\.\w+$|(^|/)(test[_-][^/]*|conftest\.py|[^/]*[._-](test|spec)s?\.\w+)$]]

---The files among `files` that took part in judging at `base`: tests, and the scripts that a check runs.
---@param base string? Without a commit to look in, new files are listed too.
---@param files string[]
---@param commands string[]
---@return string[]
function gates.judging_files(base, files, commands)
  local text = " " .. table.concat(commands, " ; ")
  local runners = { ["package.json"] = "[np]pm ", Makefile = "make " }
  local judging = list.filter(files, function(path)
    local is_run = (path:find("%.sh$") or path:find("%.py$")) and text:find(path, 1, true)
      or runners[path] and text:find(runners[path])
    local lower = path:lower()
    local may_be_test = (lower:find("test") or lower:find("spec") or lower:find("e2e")) and not lower:find("%.md$")
    return is_run or may_be_test and wf.re.find(path, TEST_FILE)
  end)
  if not (base and judging[1]) then
    return judging
  end
  local existed = list.set(git.split(git.run(wf.run.project, { "ls-tree", "-r", "-z", "--name-only", base })))
  return list.filter(judging, function(path)
    return existed[path]
  end)
end

return gates
