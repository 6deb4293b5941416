local list = require("list")
local support = require("support")
local test = require("test")

local claim, worker = support.claim, support.worker
local CODEX = { "--agent", "codex" }

-- The worker, during whose call a person types `command`.
local function during(command)
  return function(call)
    return { text = support.DONE, files = worker(call).files, sh = command }
  end
end

local function count(text, part)
  return #wf.re.find_all(text, wf.re.escape(part))
end

test("a message calls the agent back before its phase is accepted, and costs no attempt", function(t)
  t.settings({ build = { attempts = 1, max_iterations = 1 } })
  local run =
    support.build(t, support.plan(2), { during("wf tell Use tabs"), claim("no-change", "I do."), worker }, CODEX)
  t.equal({ support.called(run), support.outcomes(run) }, { "1 1 2", "1:unverified:1 2:unverified:1" })
  t.contains(run.calls[2].prompt, "has sent you a message")
  t.contains(run.calls[2].prompt, "<message>\nUse tabs\n</message>")
  t.lacks(run.calls[2].prompt, "Write part 1")
  t.contains(run.calls[3].prompt, "another has had it already")
  t.equal(count(run.output, "Your message: Use tabs"), 1)
  t.contains(t.sh("git log -1 --format=%b HEAD^"), "Did it.")
  local report = t.wf("report").stdout
  t.contains(report, "Attempt 1, called back")
  t.lacks(report, "partial")
end)

test("so does one that comes during the checks, or during a git hook", function(t)
  local once = 'test -e "$HOME/%s" || { touch "$HOME/%s"; wf tell %s; }'
  t.commit({ ["plan.md"] = support.plan(1, "**Verify**: `" .. once:format("a", "a", "FIRST") .. "`") })
  t.write({ [".git/hooks/pre-commit"] = "#!/bin/sh\n" .. once:format("b", "b", "SECOND") })
  t.agent(worker)
  local run = t.run("build", "plan.md", CODEX)
  t.contains(run.calls[2].prompt, "FIRST")
  t.contains(run.calls[3].prompt, "SECOND")
  t.equal({ support.outcomes(run), support.committed(t) }, { "1:verified:1", "1" })
  t.equal(t.sh("git show HEAD:phase-1.txt; git status --short"), "call 3")
end)

test("a message for one phase waits for it, and is repeated with its prompt", function(t)
  local replies = { during("wf tell --phase 2 ONLY-TWO"), claim("done"), worker, worker }
  local run = support.build(t, support.plan(3), replies, CODEX)
  t.equal(support.called(run), "1 2 2 3")
  t.equal(
    list.map(run.calls, function(call)
      return count(call.prompt, "ONLY-TWO")
    end),
    { 0, 1, 1, 0 }
  )
end)

test("a message outlasts a kill and a failed call", function(t)
  support.build(t, support.plan(1), { { interrupt = "KILL" }, { error = "failed" }, worker }, CODEX)
  t.contains(t.wf("tell", "Use {{ tabs }}").output, "Next: wf resume")
  local run = t.resume()
  t.equal({ count(run.calls[1].prompt, "Use {{ tabs }}"), count(run.calls[2].prompt, "Use {{ tabs }}") }, { 1, 1 })
  t.equal(run.code, 0)
end)

test("every lane in hand gets a message", function(t)
  local first = {
    ["1"] = during(
      'until test -e "$HOME/begun"; do sleep 0.02; done; cd "$HOME/../project"; wf tell BOTH; touch "$HOME/told"'
    ),
    ["2"] = during('touch "$HOME/begun"; until test -e "$HOME/told"; do sleep 0.02; done'),
  }
  local run = support.build(t, support.plan(2, support.FREE), function(call)
    return call.prompt:find("BOTH") and worker(call) or first[call.phase](call)
  end, CODEX, "--jobs", "2")
  t.equal({ #run.calls, support.outcomes(run) }, { 4, "1:unverified:1 2:unverified:1" })
end)

test("a message that nobody could get is refused", function(t)
  local function refusal(...)
    local told = t.wf("tell", ...)
    t.equal(told.code, 2)
    return told.output
  end
  t.contains(refusal("Hello"), "there are no runs")
  local run = support.build(t, support.plan(2), { worker, claim("blocked", "Which?"), worker })
  t.contains(refusal(" "), "the message is empty")
  t.contains(refusal(("x"):rep(8001)), "8000 is the most")
  t.contains(refusal("--phase", "9", "Hello"), "has no phase `9`")
  t.contains(refusal("--phase", "1", "Hello"), "phase 1 is finished")
  t.contains(t.wf("tell", run.id:sub(-4), "Hello").output, "still waiting for an answer")
  t.contains(t.answer("That").calls[1].prompt, "<message>\nHello\n")
  t.contains(refusal(run.id, "Hello"), "is over")
end)

test("a message that comes too late is reported", function(t)
  t.write({ [".git/hooks/post-commit"] = "#!/bin/sh\ngrep -q 'x] Write' plan.md && wf tell Late" })
  t.contains(support.build(t, support.plan(1)).output, "no agent was given your message: Late")
end)

test("a workflow of the user's keeps the name", function(t)
  t.commit({ [".wf/workflows/tell.lua"] = 'return { run = function() print("A story") end }' })
  t.contains(t.wf("tell").output, "A story")
  t.equal(t.wf("check").code, 0)
end)

test("prose that is added to the phase in hand is delivered, and ticks are not", function(t)
  local editing = support.after(function()
    support.edit_plan("- [ ] Write part 1\n", "- [x] Write part 1\n\nMind the leap years.\n")
  end)
  local run = support.build(t, support.plan(1), { editing, worker }, CODEX)
  t.contains(run.calls[2].prompt, "<added>\nMind the leap years.\n</added>")
  t.equal(support.outcomes(run), "1:unverified:1")
end)

test("an agent that keeps adding to its own phase is not called for ever", function(t)
  local diarist = support.after(function(call)
    support.edit_plan("Write part 1\n", ("Write part 1\n\nEntry %d\n"):format(call.number))
  end)
  local run = support.build(t, support.plan(1), diarist, CODEX)
  t.equal({ #run.calls, support.outcomes(run) }, { 3, "1:unverified:1" })
  t.contains(run.output, "text was added to phase 1 that its agent was not shown: Entry 3")
end)

-- Claude Code, which runs `command` and then says nothing more until it has been sent another line.
local function listening(t, command)
  local result = { type = "result", result = support.DONE }
  t.program("claude", {
    sh = "touch work; " .. command .. '; IFS= read -r line; printf %s "$line" > "$HOME/heard"',
    events = { result },
  })
end

test("claude gets a message within its turn", function(t)
  listening(t, "wf tell Use tabs")
  local run = support.build(t, support.plan(1))
  t.equal({ #run.calls, support.outcomes(run) }, { 1, "1:unverified:1" })
  t.contains(t.sh('cat "$HOME/heard"'), "Use tabs")
end)

test("and added prose too", function(t)
  listening(t, "echo 'Mind the leap years.' >> plan.md")
  t.equal(#support.build(t, support.plan(1)).calls, 1)
  t.contains(t.sh('cat "$HOME/heard"'), "Mind the leap years.")
end)

test("a wrapper that waits for the end of its input gets it, and from then on at once", function(t)
  local events = { { type = "result", result = support.DONE } }
  t.program(
    "claude",
    { { takes = 11, sh = "cat; touch one", events = events }, { sh = "cat; touch two", events = events } }
  )
  local run = support.build(t, support.plan(2))
  t.equal(support.outcomes(run), "1:unverified:1 2:unverified:1")
  assert(wf.now() - run.calls[2].time < 10, "the second call waited too")
end)

test("what claude said before a late message made it take another turn is kept", function(t)
  local events = {
    { type = "result", result = claim("done", "<for-you>Migrate.</for-you>") },
    { type = "system", subtype = "init" },
    { type = "result", result = support.DONE },
  }
  t.program("claude", { files = { work = "" }, events = events })
  t.contains(support.build(t, support.plan(1)).output, "for you, from phase 1: Migrate.")
end)
