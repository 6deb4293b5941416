local support = require("support")
local test = require("test")

test("the last tag is the claim, however it is spelt", function(t)
  for text, status in pairs({
    [support.claim("partial") .. support.claim("done")] = "done",
    ["<PHASE-STATUS> No Change </PHASE-STATUS>"] = "no-change",
    [support.claim("blocked") .. support.claim("STATUS")] = "blocked",
    [support.claim("Complete")] = "done",
    [support.claim("finished")] = "none",
    ["It is done."] = "none",
  }) do
    t.equal(require("wf.task.claim").read({ text = text, agent = { adapter = {} } }).status, status)
  end
end)

test("each claim that the evidence does not bear out goes back with the reason", function(t)
  t.settings({ build = { attempts = 9 } })
  local run = support.build(t, support.plan(1), {
    support.claim("no-change"),
    support.claim("partial"),
    { error = "failed", text = "out of cheese" },
    "No tag.",
    "Still no tag.",
    support.worker,
  })
  t.equal(support.outcomes(run), "1:unverified:5")
  for number, reason in ipairs({ "gave no reason", "no file changed", "out of cheese", "had no phase-status", "twice" }) do
    t.contains(run.calls[number + 1].prompt, reason)
  end
end)

test("partial progress continues the attempt, and past its limit waits for the next iteration", function(t)
  t.settings({ build = { partials = 2 } })
  local function step(call)
    return { text = support.claim("partial"), files = { ["step-" .. call.number] = "" } }
  end
  local run = support.build(t, support.plan(1), { step, step, support.worker })
  t.equal({ support.outcomes(run), run.result.iterations }, { "1:unverified:1", 2 })
  t.contains(run.calls[2].prompt, "partly done")
  t.contains(t.sh("git ls-files ':!.wf'"), "step-1\nstep-2")
end)

test("no change is accepted on a check's word", function(t)
  local run = support.build(t, support.plan(1), support.claim("no-change", "It is there."), "--check", "true")
  t.equal(support.outcomes(run), "1:unchanged:1")
  t.contains(run.output, "phase 1 (unchanged): It is there.")
end)

test("with no check, no change is for a person to accept", function(t)
  local run = support.build(t, support.plan(1), support.claim("no-change", "It is there."))
  t.like(run, { code = 3, reason = "needs_input" })
  run = t.answer("accept")
  t.equal({ support.outcomes(run), #run.calls }, { "1:unchanged:1", 0 })
end)

local ASKS = { text = support.claim("blocked", "Which port?"), files = { draft = "half" } }

test("a blocked phase lets others go on, and gets its work back with the answer", function(t)
  local run = support.build(t, support.plan(2, support.FREE), support.except({ ["1"] = ASKS }))
  t.equal({ run.code, support.outcomes(run) }, { 3, "1:blocked:1 2:unverified:1" })
  t.contains(run.output, "Which port?")
  t.equal(wf.fs.exists("draft"), false)

  t.agent(support.worker)
  run = t.answer("8080")
  t.contains(run.calls[1].prompt, "Their answer: 8080")
  t.equal({ run.status, t.sh("git show HEAD:draft"), t.sh("git for-each-ref refs/wf") }, { "done", "half", "" })
end)

test("skipping a blocked phase is no success, and it is asked about again", function(t)
  support.build(t, support.plan(2), support.claim("blocked"))
  local run = t.answer("skip")
  t.equal({ run.code, support.outcomes(run) }, { 3, "1:skipped:1 2:pending:0" })
  t.contains(t.resume().output, "The agent gave no reason")
  t.like(t.answer("abort"), { code = 130, reason = "user_abort" })
end)

test("the plan's own marks are obeyed", function(t)
  local marked = { support.phase(1, "", "COMPLETE"), support.phase(2, "", "SKIPPED"), support.phase(3, "", "BLOCKED") }
  local run = support.build(t, support.plan_of(marked))
  t.equal({ run.code, #run.calls, support.outcomes(run) }, { 3, 0, "1:skipped:0 2:skipped:0 3:blocked:0" })
  t.equal(support.called(t.answer("continue")), "3")
end)

test("a judge's objection goes back to the agent", function(t)
  local script = t.fixture("../../../scripts/workflows/build.lua")
  local judge = 'JUDGES = { function(_, evidence) return evidence.files[2] and "one file is enough" or nil end }'
  t.commit({ [".wf/workflows/build.lua"] = script:gsub("JUDGES = {}", judge) })
  local run = support.build(t, support.plan(1), {
    { text = support.DONE, files = { a = "", b = "" } },
    { text = support.DONE, files = { b = false } },
  })
  t.contains(run.calls[2].prompt, "one file is enough")
  t.equal(support.outcomes(run), "1:unverified:2")
end)

test("the shell agent runs the plan's own blocks", function(t)
  local run = support.build(t, support.plan(1, "\n```sh\necho made > made\n```"), nil, "--agent", "shell")
  t.equal({ run.status, #run.calls, t.sh("git show HEAD:made") }, { "done", 0, "made" })
end)
