-- What can be known, before any agent is paid, to make a build fail.

local beside = require("wf.build.beside")
local checkpoint = require("wf.build.checkpoint")
local checks = require("checks")
local environment = require("wf.checks.environment")
local gates = require("wf.build.gates")
local git = require("git")
local list = require("list")
local phases = require("wf.build.phase")
local places = require("wf.places")
local shell = require("wf.shell")
local workspaces = require("wf.workspace")

local preflight = {}

---Refuses a plan that only a checkpoint or a forgotten run names, and that is out of reach.
---@param path string
---@param args table
function preflight.require_reachable(path, args)
  local is_reachable = pcall(wf.fs.exists, path)
  if not is_reachable and args.rebuild then
    local hint = "open it to `wf redo` with " .. wf.text.quote({ "--plan", path })
    wf.fail({ kind = "usage", message = ("%s is outside the project"):format(path), hint = hint })
  elseif not is_reachable then
    local problem = checkpoint.exists(path) and "is outside this project" or "does not exist"
    wf.fail({
      kind = "plan",
      message = ("the checkpoint's plan, %s, %s"):format(path, problem),
      hint = "run wf in the plan's project, or name the plan: `wf build PLAN --resume CHECKPOINT`",
    })
  end
end

---Refuses `--worktree` in a workflow that would build in the checkout all the same.
---@param build build.Build
function preflight.require_entered(build)
  if beside.is_wanted() and not (build.project.tree or build.args.dry_run) then
    wf.fail({
      kind = "usage",
      message = "this workflow does not enter a work tree, as --worktree and build.worktree ask",
      hint = "add `local _ <close> = builds.enter(args)` before it opens the build, or pass --set build.worktree=false",
    })
  end
end

---Refuses a plan in a repository below a project that is none: the agent would work beside it, and nothing be committed.
---@param path string
local function refuse_repository_below(path)
  for position in path:gmatch("()/") do
    local directory = path:sub(1, position - 1)
    if path:sub(1, 1) ~= "/" and git.is_repository(directory) then
      wf.fail({
        kind = "usage",
        message = ("the plan is in the repository %s, but wf was started outside it"):format(directory),
        hint = ("run wf in %s; or pass --no-commit to work here"):format(directory),
      })
    end
  end
end

---The program that `command` begins with, if there is none of that name. A path is let through, since a phase may be
---about to create that script.
---@param command string
---@param installed table<string, boolean> What has been looked up.
---@return string?
local function missing_program(command, installed)
  local program = (command .. " "):match("^%s*([%w_][%w_.+-]*)%s+[^(%s]") or command:match("^%s*([%w_][%w_.+-]*)%s*$")
  if program and installed[program] == nil then
    installed[program] = places.has_program(program)
      or environment.provides(program)
      or wf.exec({ shell.program(), "-c", 'PATH=/dev/null; command -v "$0"', program }, { log = false }).ok
  end
  return not installed[program] and program or nil
end

---Warns of phases' own checks that could not pass now. An earlier phase may yet install the program.
---@param plan plan.Plan
function preflight.warn_of_missing_programs(plan)
  local installed = {}
  for _, phase in ipairs(plan.phases) do
    for _, command in ipairs(phase.status ~= "done" and phase.checks or {}) do
      local program = missing_program(command, installed)
      if program then
        local message = "%s:%d: the check of phase %s, `%s`, needs `%s`, which is not on PATH"
        wf.log(message:format(phase.path, phase.line, phase.id, checks.name(command), program), "warn")
      end
    end
  end
end

---@param what string
---@param command string
local function require_program(what, command)
  local program = missing_program(command, {})
  if program then
    wf.fail({
      kind = "needs",
      message = ("the %s `%s` needs `%s`, which is not %s"):format(
        what,
        checks.name(command),
        program,
        places.path_without(program)
      ),
      hint = ("install it; if a phase installs it, write the %s as `env %s`"):format(what, checks.name(command)),
    })
  end
end

---Refuses a `commit-msg` hook that objects to wf's messages, which no agent could do anything about.
---@param build build.Build
local function require_acceptable_subject(build)
  local first = build.plan.phases[1]
  local subject = phases.subject(first.id, first.title)
  local objection = workspaces.try_message(build.project, subject)
  if objection then
    wf.fail({
      kind = "settings",
      message = ("the commit-msg hook refuses the subject `%s`\n%s"):format(subject, wf.text.tail(objection, 1000)),
      hint = "choose one that it accepts, such as --set 'build.commit_subject=feat: phase {{ id }}, {{ title | lower }}'",
    })
  end
end

---Every check that the build may run.
---@param build build.Build
---@return string[]
local function commands_ahead(build)
  local commands = list.concat(gates.project(build))
  for _, phase in ipairs(build.plan.phases) do
    table.move(phase.checks, 1, #phase.checks, #commands + 1, commands)
  end
  return list.keys(list.set(commands))
end

---Sets the first lane up, so that what is wrong with it is known before any agent is paid.
---@param build build.Build
function preflight.try_lanes(build)
  if build.project.beside then
    workspaces.try_lane(build.project, commands_ahead(build))
  end
end

---@param build build.Build
function preflight.require_buildable(build)
  if not build.project.git and not build.args.no_commit then
    refuse_repository_below(build.plan.path)
  end
  local given = build.args.check or {}
  for _, command in
    ipairs(list.concat(given[1] and given or checks.configured, wf.run.resumed and {} or build.plan.checks))
  do
    require_program("check", command)
  end
  require_program("agent", build.agent.command or "")
  if build.project.commits then
    require_acceptable_subject(build)
  end
  local has_work = list.find(build.plan.phases, function(phase)
    return phase.status ~= "done" or build.again[phase.id]
  end)
  if build.project.commits and has_work then
    workspaces.require_committable(build.project, build.args.branch)
  end
  if build.project.tree and has_work then
    workspaces.try_tree(build.project.tree, commands_ahead(build))
  end
  if build.project.beside then
    workspaces.require_separable(build.project, commands_ahead(build))
  end
end

return preflight
