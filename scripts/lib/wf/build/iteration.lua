-- Iterations: stretches of phases that share a conversation, with a summary and a checkpoint between them.

local budget = require("wf.agent.budget")
local checkpoint = require("wf.build.checkpoint")
local context = require("context")
local conversations = require("wf.conversation")
local list = require("list")
local recap = require("wf.build.recap")
local schedule = require("wf.build.schedule")
local scope = require("wf.scope")
local settings = require("wf.build.settings")
local standing = require("wf.build.standing")

local iteration = {}

---How far the build has come. Only this module changes it.
---@class build.State
---@field iteration integer
---@field open boolean? Whether that iteration is under way.
---@field completed integer Phases accepted in it.
---@field progressed boolean?
---@field idle integer Iterations running without progress.
---@field is_reprieved boolean? A person has asked for another iteration, whatever the stuck rule says.
---@field samples integer? How many conversations have been measured.
---@field allowance integer The `max_iterations` from which `limit` was worked out.
---@field limit integer
---@field summary string? The last iteration's summary: a file in the scope's folder.
---@field recent string[] The ids of the phases accepted last.
---@field growth { tokens: integer, phases: integer }
---@field seconds number? How long it has been running, as of the last save.
---@field stopped string? Why the last session stopped, if it did so in order.

local RECENT = 12
local SAMPLES_FITTED = 100

---How long the build has been running, over all its sessions. In a `wf.call` that is less than the run has.
---@param build build.Build
---@return number
function iteration.seconds(build)
  return wf.run.elapsed() - (wf.scope().parent and build.clock_offset or 0)
end

---@param build build.Build
local function save(build)
  build.state.seconds = iteration.seconds(build)
  scope.save({ build = build.state })
end

---A run that stopped at its limit gets as many iterations again.
---@param state build.State
local function extend_limit(state)
  local was_at_limit = state.stopped == "max_iterations" or state.stopped == "stuck"
  while state.limit > 0 and (state.iteration > state.limit or was_at_limit and state.iteration == state.limit) do
    state.limit = state.limit + state.allowance
  end
end

---@param allowance integer
---@return build.State
function iteration.load(allowance)
  local state = scope.get("build")
    or { iteration = 0, completed = 0, idle = 0, recent = wf.json.array(), growth = { tokens = 0, phases = 0 } }
  if state.allowance ~= allowance then
    state.allowance, state.limit = allowance, allowance
  end
  extend_limit(state)
  return state
end

---Takes over the count and the summary from the checkpoint of another run or tool.
---@param build build.Build
---@param fields checkpoint.Fields
function iteration.import(build, fields)
  local state = build.state
  state.iteration, state.stopped = fields.iteration, "max_iterations"
  state.limit = state.allowance > 0 and math.max(fields.max_iterations or 0, state.allowance) or 0
  extend_limit(state)
  if fields.continuation_context then
    state.summary = "imported_summary.md"
    local text = wf.exec({ "cat", "--", fields.continuation_context }, { keep = 20000, log = false }).stdout
    wf.fs.write(scope.path(state.summary), text)
  end
  wf.log(
    ("Continuing after iteration %d of the checkpoint; the plan says which phases are done"):format(state.iteration)
  )
end

---Notes that a session has begun or, with `reason`, that it is ending in order.
---@param build build.Build
---@param reason string?
function iteration.note_session(build, reason)
  local state = build.state
  if state.summary and not wf.fs.exists(scope.path(state.summary)) then
    state.summary = nil
  end
  if state.stopped == "stuck" then
    state.idle, state.is_reprieved = 0, true
  end
  state.stopped = reason
  save(build)
end

---Notes that a phase is partly done, which keeps this iteration from counting as idle.
---@param build build.Build
function iteration.note_progress(build)
  build.state.progressed = true
  save(build)
end

---Notes that a person has answered, which gives a stuck run another chance.
---@param build build.Build
function iteration.note_answer(build)
  build.state.idle, build.state.is_reprieved = 0, true
  save(build)
end

---How many phases this iteration has accepted or has in hand.
---@param build build.Build
---@return integer
local function taken(build)
  local count = build.state.completed
  for _, round in pairs(build.running) do
    if round == build.state.iteration then
      count = count + 1
    end
  end
  return count
end

---@param build build.Build
---@return integer
local function estimate(build)
  return math.floor(context.estimate(taken(build), 1, build.state.summary ~= nil))
end

---Whether the formula leaves no room for another phase.
---@param build build.Build
---@return boolean
function iteration.is_full(build)
  return context.is_full(taken(build), build.state.summary ~= nil)
end

---@param build build.Build
---@return boolean
function iteration.is_stuck(build)
  local state = build.state
  if state.open or state.is_reprieved or state.iteration == 0 then
    return false
  elseif not settings.is_stuck then
    return state.idle >= settings.stuck_after
  end
  return settings.is_stuck({
    idle = state.idle,
    iteration = state.iteration,
    remaining = #schedule.remaining(build),
    cost_usd = budget.spent().cost,
    seconds = wf.run.elapsed(),
  })
end

---Fails the run as stuck.
---@param build build.Build
function iteration.give_up(build)
  local ids = list.filter(list.pluck(schedule.remaining(build), "id"), function(id)
    return standing.task(build, id).problem
  end)
  local first = ids[1] and standing.task(build, ids[1])
  local why = settings.is_stuck and "build.is_stuck says so"
    or ("no progress in %d iterations"):format(build.state.idle)
  local cause = first and (". Phase %s: %s"):format(first.id, wf.text.head(first.problem, 1000)) or ""
  local claim = first and first.claim
  wf.fail({
    reason = "stuck",
    message = "stuck: " .. why .. cause,
    hint = "mend the cause or reword the phase, then run `wf resume`",
    context = { iteration = build.state.iteration, phases = ids, last_output = claim and claim.text },
  })
end

---@param build build.Build
---@return boolean
local function is_last(build)
  return build.state.limit > 0 and build.state.iteration >= build.state.limit
end

---@param build build.Build
---@return string[]
local function work_remaining(build)
  return list.map(schedule.remaining(build), function(phase)
    return "phase_" .. phase.id
  end)
end

---@param build build.Build
---@param reason string? Why the run stops, if it does.
function iteration.export(build, reason)
  local state = build.state
  local path = checkpoint.export({
    plan_path = build.plan.path,
    iteration = state.iteration,
    max_iterations = state.limit,
    continuation_context = state.summary and scope.path(state.summary),
    work_remaining = work_remaining(build),
    last_work_remaining = scope.get("remaining"),
    context_estimate = estimate(build),
    halt_reason = reason,
  })
  wf.result(path, "checkpoint")
end

---Starts an iteration, unless one is under way. Fails at the limit.
---@param build build.Build
function iteration.begin(build)
  local state = build.state
  if state.open then
    return
  elseif is_last(build) then
    wf.fail({
      reason = "max_iterations",
      message = ("reached the limit of %d iteration(s) with %d phase(s) to do"):format(
        state.limit,
        #schedule.remaining(build)
      ),
      hint = ("`wf resume` allows %d more; --max-iterations 0 lifts the limit"):format(state.allowance),
    })
  end
  state.iteration = state.iteration + 1
  state.open = true
  state.completed = 0
  state.progressed = nil
  state.is_reprieved = nil
  scope.save({ build = state, remaining = work_remaining(build) })
  wf.result(state.iteration, "iterations")
  local message = ("Iteration %d%s"):format(state.iteration, state.limit > 0 and " of at most " .. state.limit or "")
  wf.emit("iteration", {
    message = message,
    number = state.iteration,
    limit = state.limit,
    threshold = context.limit(),
    window = context.window,
    formula = {
      base = context.base,
      per_completed = context.per_completed,
      per_remaining = context.per_remaining,
      continuation = context.continuation,
    },
  })
end

---Ends the iteration that is under way with a summary and a checkpoint.
---@param build build.Build
function iteration.finish(build)
  local state = build.state
  if not state.open then
    return
  end
  local name = ("iteration_%d_summary.md"):format(state.iteration)
  wf.fs.write(scope.path(name), recap.summary(build) .. "\n")
  state.idle = (state.progressed or next(build.running)) and 0 or state.idle + 1
  state.open, state.summary = nil, name
  save(build)
  iteration.export(build)
end

---@param message string
local function halt(message)
  wf.errors.record({ type = "execution_error", message = "Context threshold halt: " .. message, source = "context" })
  wf.pause({ reason = "context_threshold", message = message, expected = true })
end

---Ends a full iteration and starts the next, or halts if that was asked for.
---@param build build.Build
function iteration.roll_over(build)
  local message = ("the estimated context, %d tokens, has reached the threshold of %d"):format(
    estimate(build),
    context.limit()
  )
  iteration.finish(build)
  if settings.on_threshold == "halt" and not is_last(build) then
    halt(message)
  end
  iteration.begin(build)
end

---@param build build.Build
---@param space workspace.Workspace
---@return conversation.Conversation
local function conversation_of(build, space)
  build.conversations[space.name] = build.conversations[space.name] or conversations.load(space.name)
  return build.conversations[space.name]
end

---The conversation for the next call in `space`: the one it has, unless that is an earlier iteration's or too full.
---@param build build.Build
---@param space workspace.Workspace
---@param task task.Task
---@return conversation.Conversation
function iteration.conversation(build, space, task)
  local conversation, growth = conversation_of(build, space), build.state.growth
  local topic = ("%s %s"):format(task.round, settings.fresh and task.id or "")
  local live, phase_cost = conversation.thread.context or 0, growth.tokens / math.max(growth.phases, 1)
  if conversation.topic ~= topic then
    conversations.restart(conversation, topic)
  elseif context.is_crowded(live, phase_cost) then
    local message = ("the measured context, %d tokens, leaves no room for a phase of about %.0f"):format(
      live,
      phase_cost
    )
    conversations.restart(conversation, topic)
    if settings.on_threshold == "halt" then
      halt(message)
    end
    wf.log(("  %s, so a fresh conversation starts"):format(message))
  end
  return conversation
end

---Reports the formula's estimate beside the size of the conversation, and keeps the pair for `iteration.advise`.
---@param build build.Build
---@param conversation conversation.Conversation
---@param task task.Task That it has just finished.
local function compare_with_formula(build, conversation, task)
  local state = build.state
  local continuing, measured = state.summary ~= nil, conversation.thread.context
  if measured and measured > 0 then
    state.samples = (state.samples or 0) + 1
    local sample = { completed = conversation.finished, continuing = continuing, measured = measured }
    scope.save({ ["sample:" .. state.samples] = sample, build = state })
  end
  wf.emit("context", {
    task = task.id,
    iteration = task.round,
    completed = conversation.finished,
    continuing = continuing,
    estimated = math.floor(context.estimate(conversation.finished, 1, continuing)),
    measured = measured,
  })
end

---Counts an accepted phase, and what it has added to its conversation.
---@param build build.Build
---@param space workspace.Workspace
---@param task task.Task
function iteration.count(build, space, task)
  local state, conversation = build.state, conversation_of(build, space)
  if state.recent[#state.recent] == task.id and not task.generation then
    return -- A session that was then killed has counted it.
  end
  if task.round == state.iteration then
    state.completed = state.completed + 1
  end
  state.progressed = true
  table.insert(state.recent, task.id)
  if #state.recent > RECENT then
    table.remove(state.recent, 1)
  end
  if task.growth then
    state.growth = { tokens = state.growth.tokens + task.growth, phases = state.growth.phases + 1 }
  end
  save(build)
  compare_with_formula(build, conversation, task)
  conversations.count_finished(conversation)
end

---Tells the report of settings that would have estimated better. A copy of `context` from wf 0.1 gives no advice.
---@param build build.Build
function iteration.advise(build)
  local count, samples = build.state.samples or 0, {}
  for number = math.max(count - SAMPLES_FITTED + 1, 1), count do
    table.insert(samples, scope.get("sample:" .. number))
  end
  if samples[1] and context.advise then
    wf.emit("advice", context.advise(samples) or {})
  end
end

return iteration
