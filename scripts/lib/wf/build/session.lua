-- Opening and closing a build. A build owns the plan, its marks, the schedule and the iterations; each phase is a task.

local again = require("wf.build.again")
local agent = require("agent")
local checkpoint = require("wf.build.checkpoint")
local checks = require("checks")
local choosing = require("wf.task.choosing")
local delivery = require("wf.build.delivery")
local finally = require("wf.finally")
local forecast = require("wf.build.forecast")
local gates = require("wf.build.gates")
local hooks = require("hooks")
local iteration = require("wf.build.iteration")
local latest = require("wf.build.latest")
local list = require("list")
local machine = require("machine")
local marks = require("wf.plan.marks")
local oversight = require("wf.build.oversight")
local plans = require("plan")
local preflight = require("wf.build.preflight")
local reading = require("wf.build.reading")
local recheck = require("wf.build.recheck")
local recovery = require("wf.build.recovery")
local schedule = require("wf.build.schedule")
local scope = require("wf.scope")
local settings = require("wf.build.settings")
local sites = require("wf.task.site")
local standing = require("wf.build.standing")
local summary = require("wf.build.summary")
local workspaces = require("wf.workspace")

local sessions = {}

---How a workflow's build differs from `wf build`.
---@class build.Options
---@field max_iterations integer?
---@field timeout number? For an agent call.
---@field tries_once boolean? A phase fails at its first rejection, and the workflow decides what follows.
---@field question (fun(phase: plan.Phase): string?)? What to ask before a phase starts.

---@class build.Build
---@field args table The workflow's arguments.
---@field options build.Options
---@field jobs integer
---@field agent agent.Agent The agent that builds the phases.
---@field judges build.Judge[] Further conditions on each phase.
---@field before_start table<string, boolean> The phases before the start phase, or beside those that are built again.
---@field again table<string, true> The phases to build even if the plan says that they are done.
---@field previous table<string, any> What the run that this one replaces stored.
---@field project workspace.Project
---@field machine machine.Position
---@field plan plan.Plan As it was last read.
---@field known build.Known Kept by `oversight`, as are the one before and the next.
---@field proofs table<string, string>
---@field state build.State Kept by `iteration`, as is the next.
---@field conversations table<string, conversation.Conversation> By workspace.
---@field clock_offset number The part of the run's time so far that was not this build's.
---@field gates build.Gates Kept by `gates`.
---@field tasks table<string, task.Task> Kept by `standing`, as is the next.
---@field skipped table<string, true> The phases that a person has left out of this session.
---@field running table<string, integer> Kept by `dispatch`: the iteration in which each phase in hand was taken up.
---@field chains { plan: plan.Plan, lengths: table<plan.Phase, integer> }? Kept by `schedule`.
---@field is_tested boolean? Kept by `gates`: nothing has landed since all the checks passed.
---@field has_looked_for_tests boolean? Likewise.
---@field tested_commit string? Likewise: the one that they passed on.
---@field is_concluded boolean? Kept by `finish`, as is the next.
---@field concluding_commit string? The one that marks the plan as finished, if no phase's did.
---@field problem string? What the last test found wrong.
---@field visits table<string, { all: integer, new: integer }> Kept by `own_state`.

---The options of every workflow that builds a plan.
---@type (wf.Argument|wf.Argument[])[]
sessions.args = {
  plans.args,
  again.args,
  { "--check", many = true, value = "CMD", help = "A command that must pass after every phase (repeatable)" },
  {
    "--plan-checks",
    type = "flag",
    setting = "build.plan_checks",
    help = "Also run the plan's illustrative test blocks as checks",
  },
  {
    "--accept-checks",
    type = "flag",
    once = true,
    help = "Confirm checks whose text changed while an agent was working",
  },
  {
    "--jobs",
    type = "integer",
    value = "N",
    setting = "build.jobs",
    help = "Build this many independent phases at once",
  },
  {
    "--worktree",
    type = "flag",
    setting = "build.worktree",
    yields = true,
    help = "Build on a branch in a work tree of its own, and leave this checkout alone",
  },
  { "--branch", value = "NAME", help = "Commit on this branch, creating it if need be" },
  { "--base", value = "COMMIT", yields = true, help = "With --worktree: where a new branch starts, instead of here" },
  { "--no-commit", type = "flag", help = "Leave the work uncommitted" },
  { "--allow-dirty", type = "flag", help = "Start despite uncommitted changes; they are never committed or reverted" },
  { "--dry-run", type = "flag", once = true, help = "Show the order, the checks and the forecast; change nothing" },
}

---The plan that the arguments name, directly or through a checkpoint.
---@param args table
---@return string
function sessions.subject(args)
  local fields, problem = {}, nil
  if args.resume and not args.plan then
    fields, problem = checkpoint.read(args.resume)
  end
  return args.plan
    or fields.plan_path and wf.fs.relative(fields.plan_path)
    or wf.fail({
      kind = "usage",
      message = args.resume
          and ("the checkpoint %s is of no use: %s"):format(args.resume, problem or "it names no plan")
        or "which plan?",
      hint = "name the plan, which says what is done: `wf build plan.md`",
    })
end

---@param args table
---@return plan.Plan
local function read_plan(args)
  local known = scope.get("known")
  local path = known and known.path or sessions.subject(args)
  preflight.require_reachable(path, args)
  args.dialect = reading.recall(args.dialect)
  local plan = known and not wf.fs.exists(path) and oversight.follow(path, known, args)
    or oversight.read(path, known, args)
  for _, warning in ipairs(plan.warnings) do
    wf.log(("%s:%s: %s"):format(warning.path or plan.path, warning.line or 1, warning.message), "warn")
  end
  return plan
end

---@param plan plan.Plan
---@param id string?
---@return table<string, boolean>
local function phases_before(plan, id)
  if id and not wf.run.resumed then
    again.require_phase(plan, id)
  end
  local first = id and plan.by_id[id]
  return list.set(table.move(list.pluck(plan.phases, "id"), 1, first and first.index - 1 or 0, 1, {}))
end

---GSD's `.pause` is listed among a plan's files, but is never committed.
---@param path string
---@return boolean
local function is_signal(path)
  return ("/" .. path):find("/%.pause$") ~= nil
end

---Reads the plan and the journal and makes every check that can refuse a build. It changes nothing.
---@param args table
---@param options build.Options?
---@return build.Build
function sessions.open(args, options)
  options = options or {}
  local plan, previous = read_plan(args), scope.get("build") and {} or scope.previous()
  local build = {
    args = args,
    options = options,
    jobs = settings.jobs,
    judges = {},
    before_start = phases_before(plan, args.start_phase),
    again = {},
    previous = previous,
    machine = machine.start(),
    plan = plan,
    known = oversight.recall(previous, plan),
    proofs = marks.read_proofs(plan, {}),
    state = iteration.load(options.max_iterations or settings.max_iterations),
    conversations = {},
    gates = gates.load(),
    tasks = {},
    skipped = {},
    running = {},
    visits = {},
  }
  build.clock_offset = wf.run.elapsed() - (build.state.seconds or 0)
  if args.rebuild then
    build.again, build.before_start = again.choose(plan, args.rebuild)
  end
  build.project = workspaces.open({
    commits = not args.no_commit,
    beside = build.jobs > 1,
    branch = args.branch,
    documents = function()
      return build.known.paths
    end,
    unseen = list.concat(list.filter(plan.paths, is_signal), plan.uncommitted or {}),
    set_up = hooks.setup_worktree,
  })
  preflight.require_entered(build)
  preflight.warn_of_missing_programs(plan)
  if args.dry_run then
    oversight.preview(build)
    return build
  end
  build.agent = agent.choose("implement", args)
  choosing.for_role(build.agent, "fix", args)
  choosing.check()
  preflight.require_buildable(build)
  workspaces.require_ready(build.project, recovery.start(build))
  return build
end

---@param build build.Build
---@param err wf.Error?
local function close(build, err)
  local reason = err and (err.reason or err.kind == "paused" and "needs_input" or "error") or "completion"
  local is_cancelled = err and err.kind == "cancelled"
  recovery.settle(build)
  if reason == "completion" then
    delivery.note_end(build)
  end
  if reason == "stuck" or reason == "max_iterations" then
    workspaces.park(build.project.checkout)
    -- Where nothing is committed, the failed work is still among the files.
    if build.project.commits and recheck.all(build)[1] then
      local space = gates.workspace(build)
      workspaces.observe(space, nil, function()
        recheck.run(build, space, {})
      end)
    end
  end
  if not is_cancelled then
    workspaces.close(build.project, reason == "completion")
  end
  build.running = {}
  iteration.note_session(build, reason)
  iteration.export(build, reason)
  iteration.advise(build)
  standing.publish(build)
  if err then
    summary.write(build)
  end
  local brief = summary.brief(build)
  wf.emit("summary", { level = "output", message = "\n" .. brief })
  if hooks.on_finish and not is_cancelled then
    hooks.on_finish({ reason = reason, summary = brief })
  end
end

---Takes the checkout, and recovers from the session before. Hold the result in a `<close>` variable:
---however the build then stops, it leaves a checkpoint, a result and a summary.
---@param build build.Build
---@return table
function sessions.begin(build)
  local occupation, is_begun = workspaces.occupy(), false
  local _ <close> = finally(function()
    if not is_begun then
      local _ <close> = occupation
    end
  end)
  reading.keep(build)
  latest.note(build)
  recovery.recover(build)
  delivery.note_start(build)
  is_begun = true
  sites.set_host(false)
  return finally(function(err)
    local _ <close> = occupation
    sites.set_host(nil)
    local ok, failure = pcall(close, build, err)
    if not ok then
      -- The error that stopped the build says more than one met while closing it.
      wf.fail(err or failure)
    end
  end)
end

---Says what is to be done, and runs the project's checks for the first time.
---@param build build.Build
function sessions.introduce(build)
  local remaining, project = schedule.remaining(build), build.project
  local with = build.agent.command and checks.name(build.agent.command) or build.agent.name
  local count = ("%d of %d phases to do"):format(#remaining, #build.plan.phases)
  wf.log(("Building %s with %s: %s (run %s)"):format(build.plan.path, with, count, wf.run.id))
  if not project.git and not build.args.no_commit then
    wf.log(("%s is not a git repository, so nothing is committed"):format(wf.run.project), "warn")
  elseif project.commits and not (project.beside or project.tree) and remaining[1] then
    wf.log(
      "The agent works in this checkout, so what you change here meanwhile counts as its work; --worktree keeps it apart"
    )
  end
  for _, phase in ipairs(remaining) do
    local work = build.previous["work:" .. phase.id]
    if work and work.parked then
      scope.notice("phase %s starts anew; an earlier run's work on it stays at %s", phase.id, work.ref)
    end
  end
  if remaining[1] then
    forecast.name_checks(build)
    preflight.try_lanes(build)
    gates.baseline(build)
  end
end

return sessions
