-- Iterations: stretches of phases that share a conversation, with a summary and a checkpoint between them.

local agent = require("agent")
local checkpoint = require("wf.build.checkpoint")
local context = require("context")
local list = require("list")
local prompts = require("prompts")
local records = require("build.records")
local schedule = require("build.schedule")
local settings = require("build.settings")

local iteration = {}

local RECENT = 12

---@param build build.Build
---@return integer
local function taken(build)
  local count = build.state.completed
  for id in pairs(build.running) do
    count = count + (records.of(build, id).iteration == build.state.iteration and 1 or 0)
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
  return not build.state.open and build.state.idle >= settings.stuck_after
end

---Fails the run as stuck.
---@param build build.Build
function iteration.give_up(build)
  local failed = list.filter(schedule.remaining(build), function(phase)
    return records.of(build, phase.id).problem
  end)
  local ids, problem = list.pluck(failed, "id"), failed[1] and records.of(build, failed[1].id).problem
  wf.fail({
    reason = "stuck",
    message = ("stuck: no progress in %d iterations. Phase %s: %s"):format(
      build.state.idle,
      ids[1],
      wf.text.head(problem or "", 1000)
    ),
    hint = "mend the cause or reword the phase, then run `wf resume`",
    context = { iteration = build.state.iteration, phases = ids },
  })
end

---Sets the iteration limit. A run that stopped there gets as many again.
---@param state build.State
function iteration.set_limit(state)
  if state.allowance ~= settings.max_iterations then
    state.allowance, state.limit = settings.max_iterations, settings.max_iterations
  end
  local was_at_limit = state.reason == "max_iterations" or state.reason == "stuck"
  while state.limit > 0 and (state.iteration > state.limit or was_at_limit and state.iteration == state.limit) do
    state.limit = state.limit + state.allowance
  end
end

---@param build build.Build
---@return boolean
function iteration.is_last(build)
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
    continuation_context = state.summary and wf.run.dir .. "/" .. state.summary,
    work_remaining = work_remaining(build),
    last_work_remaining = wf.checkpoint.get("remaining"),
    context_estimate = estimate(build),
    halt_reason = reason,
  })
  wf.result(path, "checkpoint")
end

---Where the build stands, for a conversation that has not seen it.
---@param build build.Build
---@return string
local function summarize(build)
  local remaining = schedule.remaining(build)
  local lines = {
    ("%d of the %d phases of %s are done."):format(
      #build.plan.phases - #remaining,
      #build.plan.phases,
      build.plan.path
    ),
  }
  for _, id in ipairs(build.state.recent) do
    local phase, record = build.plan.by_id[id], records.of(build, id)
    lines[#lines + 1] = ("- Phase %s, %s: %s. %s"):format(
      id,
      phase and phase.title or "",
      record.outcome,
      record.account or ""
    )
  end
  for _, phase in ipairs(remaining) do
    local problem = records.of(build, phase.id).problem
    lines[#lines + 1] = problem
      and ("- Phase %s, %s: not accepted: %s"):format(phase.id, phase.title, problem:match("[^\n]*"))
  end
  lines[#lines + 1] = remaining[1] and ("Still to do: phase %s."):format(list.show(list.pluck(remaining, "id"), 20))
  return table.concat(lines, "\n")
end

---What a fresh conversation is told beside its first prompt.
---@param build build.Build
---@return string?
function iteration.briefing(build)
  local state = build.state
  local path = state.summary and wf.run.dir .. "/" .. state.summary
  if not (path or state.recent[1]) then
    return nil
  end
  local handed_on = path and state.completed == 0 and wf.fs.exists(path) and wf.fs.read(path)
  return wf.render(prompts.briefing, { summary = handed_on or summarize(build), path = path })
end

---Starts an iteration, unless one is under way. Fails at the limit.
---@param build build.Build
function iteration.begin(build)
  local state = build.state
  if state.open then
    return
  elseif iteration.is_last(build) then
    wf.fail({
      reason = "max_iterations",
      message = ("reached the limit of %d iteration(s) with %d phase(s) to do"):format(
        state.limit,
        #schedule.remaining(build)
      ),
      hint = ("`wf resume` allows %d more; --max-iterations 0 lifts the limit"):format(state.allowance),
    })
  end
  state.iteration, state.open, state.completed, state.progressed = state.iteration + 1, true, 0, nil
  wf.checkpoint.save({ state = state, remaining = work_remaining(build) })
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
  wf.fs.write(wf.run.dir .. "/" .. name, summarize(build) .. "\n")
  state.idle = (state.progressed or next(build.running)) and 0 or state.idle + 1
  state.open, state.summary = nil, name
  records.save(build)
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
  if settings.on_threshold == "halt" and not iteration.is_last(build) then
    halt(message)
  end
  iteration.begin(build)
end

---The conversation for the next call in `tree`: the one it has, unless that is an earlier iteration's or too full.
---@param build build.Build
---@param tree build.Tree
---@param id string
---@return agent.Conversation
function iteration.conversation(build, tree, id)
  local conversation, growth = tree.conversation, build.state.growth
  local owner = ("%s %s"):format(records.of(build, id).iteration, settings.fresh and id or "")
  local live, phase_cost = conversation.context or 0, growth.tokens / math.max(growth.phases, 1)
  if tree.conversation_owner ~= owner then
    agent.forget(conversation)
  elseif context.is_crowded(live, phase_cost) then
    local message = ("the measured context, %d tokens, leaves no room for a phase of about %.0f"):format(
      live,
      phase_cost
    )
    agent.forget(conversation)
    if settings.on_threshold == "halt" then
      records.save(build, { tree = tree })
      halt(message)
    end
    wf.log(("  %s, so a fresh conversation starts"):format(message))
  end
  if not conversation.id then
    tree.conversation_phases = 0
  end
  tree.conversation_owner = owner
  return conversation
end

---Counts an accepted phase, and reports how the formula compares with the conversation that built it.
---@param build build.Build
---@param tree build.Tree
---@param id string
function iteration.count(build, tree, id)
  local state, record = build.state, records.of(build, id)
  state.completed = state.completed + (record.iteration == state.iteration and 1 or 0)
  state.progressed, state.recent[#state.recent + 1] = true, id
  if #state.recent > RECENT then
    table.remove(state.recent, 1)
  end
  if record.growth then
    state.growth = { tokens = state.growth.tokens + record.growth, phases = state.growth.phases + 1 }
  end
  local completed, continuing = tree.conversation_phases or 0, state.summary ~= nil
  tree.conversation_phases = completed + 1
  wf.emit("context", {
    task = id,
    iteration = record.iteration,
    completed = completed,
    continuing = continuing,
    estimated = math.floor(context.estimate(completed, 1, continuing)),
    measured = tree.conversation.context,
  })
end

return iteration
