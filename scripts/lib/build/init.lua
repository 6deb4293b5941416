-- Opening and closing a build: the preflight, and the last words.
--
-- The modules under `build.` are the bundled workflows' own parts. They may change between releases; the settings,
-- hooks and prompts that they read do not.

local acceptance = require("build.acceptance")
local agent = require("agent")
local checkout = require("build.checkout")
local checkpoint = require("wf.build.checkpoint")
local checks = require("checks")
local gates = require("build.gates")
local hooks = require("hooks")
local iteration = require("build.iteration")
local lanes = require("build.lanes")
local list = require("list")
local machine = require("machine")
local oversight = require("build.oversight")
local parking = require("build.parking")
local plans = require("plan")
local records = require("build.records")
local recovery = require("build.recovery")
local schedule = require("build.schedule")
local summary = require("build.summary")
local trees = require("build.tree")

local builds = {}

---The options of every workflow that builds a plan.
---@type (wf.Argument|wf.Argument[])[]
builds.args = {
  plans.args,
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
  { "--branch", value = "NAME", help = "Commit on this branch, creating it if need be" },
  { "--no-commit", type = "flag", help = "Leave the work uncommitted" },
  { "--allow-dirty", type = "flag", help = "Start despite uncommitted changes; they are never committed or reverted" },
  { "--dry-run", type = "flag", once = true, help = "Show the order, the checks and the forecast; change nothing" },
}

---The plan that the arguments name, directly or through a checkpoint.
---@param args table
---@return string
function builds.subject(args)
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
---@param state build.State?
---@return plan.Plan
local function read_plan(args, state)
  local path = state and state.plan or builds.subject(args)
  local reachable, exists = pcall(wf.fs.exists, path)
  if not reachable then
    wf.fail({
      kind = "plan",
      message = ("the checkpoint's plan, %s, %s"):format(
        path,
        checkpoint.exists(path) and "is outside this project" or "does not exist"
      ),
      hint = "run wf in the plan's project, or name the plan: `wf build PLAN --resume CHECKPOINT`",
    })
  end
  local known = wf.checkpoint.get("known")
  local plan = state and not exists and oversight.follow(path, known, args) or oversight.read(path, known, args)
  for _, warning in ipairs(plan.warnings) do
    wf.log(("%s:%s: %s"):format(warning.path or plan.path, warning.line or 1, warning.message), "warn")
  end
  return plan
end

---@param plan plan.Plan
---@param id string?
---@return table<string, boolean>
local function phases_before(plan, id)
  local first = id and plan.by_id[id]
  if id and not first and not wf.run.resumed then
    wf.fail({
      kind = "usage",
      message = ("%s has no phase %s"):format(plan.path, id),
      hint = "its phases are " .. list.show(list.pluck(plan.phases, "id"), 20),
    })
  end
  return list.set(table.move(list.pluck(plan.phases, "id"), 1, first and first.index - 1 or 0, 1, {}))
end

---Reads the plan and the journal and makes every check that can refuse a build. It changes nothing.
---@param args table
---@return build.Build
function builds.open(args)
  local state = wf.checkpoint.get("state")
  local plan = read_plan(args, state)
  local previous = state and {} or wf.checkpoint.previous()
  state = state
    or {
      run = wf.run.id,
      secret = ("%016x"):format(math.random(0)),
      iteration = 0,
      completed = 0,
      idle = 0,
      recent = wf.json.array(),
      growth = { tokens = 0, phases = 0 },
      green = {},
    }
  state.plan = plan.path
  iteration.set_limit(state)
  local build = {
    args = args,
    plan = plan,
    state = state,
    records = {},
    before_start = phases_before(plan, args.start_phase),
    known = oversight.recall(previous.known, plan),
    previous = previous,
    notices = records.stored_notices(),
    running = {},
    judges = {},
    machine = machine.start(),
    tree = checkout.open(args, plan.path),
  }
  gates.warn_of_missing_programs(build)
  if args.dry_run then
    oversight.preview(build)
    return build
  end
  build.agent = agent.choose("implement", args)
  gates.require_programs(build)
  if build.tree.commits then
    acceptance.require_acceptable_message(build)
  end
  local held = build.tree.holder and plan.by_id[build.tree.holder]
  if held and state.closed and held.status == "done" and records.of(build, held.id).stage ~= "accepting" then
    build.tree.holder = nil -- A person has finished that phase, so what is in the tree is theirs.
  end
  if not recovery.was_cut_off(build, "accepting") then
    checkout.admit_changes(build)
  end
  return build
end

---@param build build.Build
---@param err wf.Error?
local function close(build, err)
  local state = build.state
  local reason = err and (err.reason or err.kind == "paused" and "needs_input" or "error") or "completion"
  local cancelled = err and err.kind == "cancelled"
  oversight.review(build)
  build.running = {}
  if reason == "stuck" or reason == "max_iterations" then
    parking.park(build, build.tree, true)
  end
  if cancelled then
    lanes.save(build)
  elseif not recovery.was_cut_off(build, "accepting") then
    lanes.close(build)
  end
  local held = build.tree.holder and records.of(build, build.tree.holder)
  if held and build.tree.commits then
    held.head = trees.status(build.tree).head
  end
  if reason == "completion" then
    checkout.note_litter(build)
  end
  state.closed, state.reason = true, reason
  records.save(build, { tree = build.tree, phase = held and { id = build.tree.holder } or nil })
  iteration.export(build, reason)
  records.publish(build)
  if err then
    summary.write(build)
  end
  local brief = summary.brief(build)
  wf.emit("summary", { level = "output", message = "\n" .. brief })
  if hooks.on_finish and not cancelled then
    hooks.on_finish({ reason = reason, summary = brief })
  end
end

---Recovers from the session before. Hold the result in a `<close>` variable:
---however the build then stops, it leaves a checkpoint, a result and a summary.
---@param build build.Build
---@return table
function builds.begin(build)
  recovery.load_checkpoint(build)
  recovery.recover(build)
  return setmetatable({}, {
    __close = function(_, err)
      local ok, failure = pcall(close, build, err)
      if not ok then
        -- The error that stopped the build says more than one met while closing it.
        wf.fail(err or failure)
      end
    end,
  })
end

---Says what is to be done, and runs the project's checks for the first time.
---@param build build.Build
function builds.introduce(build)
  local remaining = #schedule.remaining(build)
  local with = build.agent.command and checks.name(build.agent.command) or build.agent.name
  wf.log(
    ("Building %s with %s: %d of %d phases to do (run %s)"):format(
      build.plan.path,
      with,
      remaining,
      #build.plan.phases,
      wf.run.id
    )
  )
  if not build.tree.git and not build.args.no_commit then
    wf.log(("%s is not a git repository, so nothing is committed"):format(wf.run.project), "warn")
  end
  for _, phase in ipairs(schedule.remaining(build)) do
    local parked = (build.previous["phase:" .. phase.id] or {}).parked
    if parked then
      records.notice(
        build,
        ("phase %s starts anew; an earlier run's work on it stays at %s"):format(phase.id, parked.ref)
      )
    end
  end
  machine.go(build.machine, "implement")
  if remaining > 0 then
    gates.baseline(build)
  end
end

return builds
