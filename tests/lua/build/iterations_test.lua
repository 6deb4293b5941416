local support = require("support")
local test = require("test")

test("fourteen phases take two iterations, each with one conversation", function(t)
  local run = support.build(t, support.plan(14))
  t.like(run, { code = 0, reason = "completion", result = { iterations = 2 } })
  for number, call in ipairs(run.calls) do
    t.equal({ call.phase, call.resumed }, { tostring(number), number ~= 1 and number ~= 11 })
  end
  t.contains(run.calls[11].prompt, "10 of the 14 phases of plan.md are done.")
  t.contains(run.calls[11].prompt, "Did it.")
  t.lacks(run.calls[12].prompt, "<summary>")
  t.equal(support.committed(t), support.called(run))
  t.lacks(wf.fs.read("plan.md"), "NOT STARTED")
  t.equal(t.sh("git status --porcelain"), "")
end)

test("the iteration limit is foretold, and a resume allows as many again", function(t)
  t.settings({ context = { window = 40000 } })
  local run = support.build(t, support.plan(2), nil, "--max-iterations", 1)
  t.like(run, { code = 1, reason = "max_iterations" })
  t.contains(run.output, "2 phases need about 2 iterations")
  t.equal(support.outcomes(run), "1:unverified:1 2:pending:0")
  t.like(t.resume(), { status = "done", result = { iterations = 2 } })
end)

test("two iterations without progress are stuck, and a resume tries again", function(t)
  t.settings({ build = { attempts = 2 } })
  local run = support.build(t, support.plan(2), support.DONE)
  t.like(run, { code = 1, reason = "stuck" })
  t.equal(support.outcomes(run), "1:failed:4 2:pending:0")
  t.contains(run.calls[3].prompt, "not accepted: the agent claimed to be done, but nothing changed")
  t.agent(support.worker)
  t.equal(support.outcomes(t.resume()), "1:unverified:5 2:unverified:1")
end)

local function crowding(call)
  local reply = support.worker(call)
  reply.context = 100000
  return reply
end

test("a crowded conversation is replaced without using an iteration", function(t)
  local run = support.build(t, support.plan(2), crowding)
  t.like(run, { result = { iterations = 1 }, calls = { { resumed = false }, { resumed = false } } })
  t.contains(run.calls[2].prompt, "1 of the 2 phases of plan.md are done.")
  t.contains(run.events, { type = "context", data = { estimated = 32000, measured = 100000 } })
end)

test("a crowded conversation halts the run if that was asked for", function(t)
  local run = support.build(t, support.plan(2), crowding, "--on-threshold", "halt")
  t.like(run, { code = 0, reason = "context_threshold" })
  t.contains(run.output, "the measured context, 100000 tokens")
  t.like(t.resume(), { status = "done", calls = { { phase = "2", resumed = false } } })
end)

test("--fresh gives each phase a conversation, and a start phase leaves out those before it", function(t)
  local run = support.build(t, support.plan(3), nil, "2", "--fresh")
  t.like(run.calls, { { phase = "2", resumed = false }, { phase = "3", resumed = false } })
  t.like(run.result.phases[1], { outcome = "skipped", note = "before the start phase" })
  t.contains(t.run("build", "plan.md", "9").output, "has no phase 9")
end)

test("a dry run gives the order, the checks and the forecast, and does nothing", function(t)
  t.settings({ context = { window = 60000 } })
  local plan = support.plan_of({
    support.phase(1, support.FREE, "BLOCKED"),
    support.phase(2, support.FREE .. "\n\n**Verify**: `make two`"),
    support.phase(3, "dependencies: [2]"),
    support.phase(4, "dependencies: [3]"),
  })
  local run = support.build(t, plan, nil, "--dry-run", "--jobs", 2, "--check", "make all")
  t.like(run, { code = 0, calls = {} })
  t.like(run.result, { iterations = 2, order = { "2", "1", "3", "4" }, critical_path = { "2", "3", "4" } })
  for _, line in ipairs({ "Project checks: make all", "(check: make two)", "(needs a person)", "round 3  Phase 4" }) do
    t.contains(run.output, line)
  end
  t.equal(t.sh("git status --porcelain"), "")
end)

test("a transition that the machine does not allow fails, and names a way", function(t)
  local machine = require("machine")
  local err = t.raises(function()
    machine.go(machine.start(), "document")
  end, "the valid next states are: research, implement")
  t.contains(err.hint, "initialize -> implement -> test -> document")
end)

test("the log's entry for a stuck run has what the agent last said", function(t)
  t.commit({ ["plan.md"] = "### Phase 1: One\n\n- [ ] Do it\n" })
  t.agent("I cannot find the module. <phase-status>done</phase-status>")
  local run = t.run("build", "plan.md")
  t.equal(run.reason, "stuck")
  t.equal(run.errors[#run.errors].context.last_output, "I cannot find the module.")
end)
