local support = require("support")
local test = require("test")

local HOUR = 3600

for _, agent in ipairs({ "claude", "codex", "gemini" }) do
  test(("%s's usage limit is waited out, and costs no attempt"):format(agent), function(t)
    local run = support.build(
      t,
      support.plan(1),
      { { error = "usage_limit", resets_in = "2h" }, support.worker },
      "--agent",
      agent
    )
    t.equal(support.outcomes(run), "1:unverified:1")
    t.equal((run.calls[2].time - run.calls[1].time) // HOUR, 2)
  end)
end

test("a limit that lasts past the longest wait pauses the run", function(t)
  local run = support.build(t, support.plan(1), { { error = "usage_limit", resets_in = "3d" }, support.worker })
  t.like(run, { code = 3, reason = "budget" })
  t.contains(run.output, "agent.max_wait")
  wf.sleep("3d")
  t.equal(support.outcomes(t.resume()), "1:unverified:1")
end)

test("a fallback stands in while the agent is at its limit", function(t)
  t.settings({ agent = { fallback = { name = "codex" } } })
  t.program("claude", { { error = "usage_limit", resets_in = "1h" }, support.worker })
  t.program("codex", { text = support.DONE, files = { one = "" }, takes = "2h" })
  t.like(
    support.build(t, support.plan(2)).calls,
    { { program = "claude" }, { program = "codex" }, { program = "claude" } }
  )
end)

local function costly(call)
  local reply = support.worker(call)
  reply.cost, reply.tokens, reply.takes = 1.5, 2000, "1h"
  return reply
end

test("a cost budget pauses the run, and counts across a resume", function(t)
  local run = support.build(t, support.plan(3), costly, "--max-cost", 2)
  t.like(run, { code = 3, reason = "budget", result = { cost_usd = 3 } })
  t.contains(run.output, "--max-cost")
  t.contains(table.concat(run.calls[2].argv, " "), "--max-budget-usd 0.5")
  t.like(t.resume(), { code = 3, calls = {} })
  run = t.resume("--max-cost", 5)
  t.like(run, { status = "done", result = { cost_usd = 4.5 } })
  t.like(run.result.phases[3], { cost_usd = 1.5, tokens = 2000 })
end)

test("a time budget counts the time that the run was running", function(t)
  local run = support.build(t, support.plan(3), costly, "--max-time", "90m")
  t.equal({ run.reason, support.called(run) }, { "budget", "1 2" })
  t.contains(run.output, "--max-time")
  t.like(t.resume(), { code = 3, calls = {} })
  wf.sleep("1d")
  t.equal(t.resume("--max-time", "4h").status, "done")
end)

test("an agent that falls silent or crashes loses the attempt", function(t)
  local run = support.build(t, support.plan(1), { { error = "timeout" }, { error = "crash" }, support.worker })
  t.equal(support.outcomes(run), "1:unverified:3")
  t.contains(run.calls[2].prompt, "silent for too long, after 20m")
  t.contains(run.errors, { error_type = "timeout_error" })
end)

test("bad credentials fail the run at once", function(t)
  local run = support.build(t, support.plan(1), { error = "credentials" })
  t.equal({ run.code, #run.calls }, { 1, 1 })
  t.contains(run.output, "/login")
end)

local function cut_short(tokens)
  local block = { type = "assistant", message = { id = "m", usage = { input_tokens = tokens } } }
  return { events = { { type = "system", subtype = "init", session_id = "one" }, block, block }, code = 1 }
end

test("calls that end without a cost still use up the budget", function(t)
  local run = support.build(t, support.plan(1), cut_short(100000), "--max-cost", 1)
  t.equal({ run.reason, #run.calls, run.result.cost_usd }, { "budget", 2, 0 })
  t.contains(run.output, "about $1.00 in calls that were cut short")
end)

test("the estimate gives way to the conversation's own total", function(t)
  local function priced(call)
    return { text = support.DONE, files = { [call.phase] = "" }, cost = 0.6 }
  end
  local run = support.build(t, support.plan(2), { cut_short(100000), priced, priced }, "--max-cost", 1)
  t.equal(run.status, "done")
end)

test("lanes share the budget, and one that has used its share goes on", function(t)
  local function first_overspends(call)
    return call.number == 1 and { error = "budget", cost = 1 } or support.worker(call)
  end
  local plan = support.plan(4, "dependencies: []")
  local run = support.build(t, plan, first_overspends, "--max-cost", 4, "--jobs", 4)
  t.contains(table.concat(run.calls[1].argv, " "), "--max-budget-usd 1.0000")
  t.contains(run.output, "has used its share of the budget, and goes on")
  t.equal(support.outcomes(run), "1:unverified:1 2:unverified:1 3:unverified:1 4:unverified:1")
end)

test("a phase that runs alone may spend the whole budget, whatever --jobs allows", function(t)
  local run = support.build(t, support.plan(1), nil, "--max-cost", 4, "--jobs", 4)
  t.contains(table.concat(run.calls[1].argv, " "), "--max-budget-usd 4.0000")
end)
