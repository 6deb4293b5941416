local support = require("support")
local test = require("test")

local FORKED = support.plan_of({
  support.phase(1, support.FREE),
  support.phase(2, "dependencies: [1]"),
  support.phase(3, support.FREE),
  support.phase(4, "dependencies: [2, 3]"),
})

test("a phase and its dependants are built again as new commits, with the last build's options", function(t)
  support.build(t, FORKED, nil, "--check", "test -e plan.md", "--set", "build.commit_subject=Mine {{ id }}")
  local old = t.sh("git rev-parse HEAD")
  local run = t.run("redo", "1", "use", "a {{ stream }}")
  t.equal(support.outcomes(run), "1:verified:1 2:verified:1 3:skipped:0 4:verified:1")
  t.equal(t.sh(("git log --reverse --format=%%s %s.. | xargs"):format(old)), "Mine 1 Mine 2 Mine 4")
  t.contains(run.calls[1].prompt, "use a {{ stream }}")
  t.contains(run.calls[1].prompt, t.sh(("git rev-parse --short %s~3"):format(old)))
  t.contains(run.calls[1].prompt, "phase-1.txt")
  t.contains(run.calls[2].prompt, "It depends on phase 1")
  t.equal(t.sh("git status --short"), "")
end)

test("in a plan without dependencies every later phase is a dependant, and one may need no change", function(t)
  support.build(t, support.plan(3), nil, "--check", "true")
  t.agent(support.except({ ["3"] = { text = support.claim("no-change", "It still fits.") } }))
  t.equal(support.outcomes(t.run("redo", "2")), "1:skipped:0 2:verified:1 3:unchanged:1")
  t.equal(t.sh("git log -1 --format='%s, %(trailers:key=Wf-Redo,valueonly)'"), "Phase 2: Part 2, no reason was given")
  t.contains(t.wf("report").stdout, "All 3 phases are verified")
end)

test("open phases that were not asked for are left, and so are those that wait for them", function(t)
  support.build(t, FORKED, support.except({ ["3"] = { text = support.claim("blocked", "Which?") } }))
  local run = t.run("redo", "2")
  t.like(run, { status = "done" })
  t.equal(support.called(run), "2")
end)

test("an interrupted redo goes on with its work, and does not pay again for what it has built", function(t)
  support.build(t, support.plan(2))
  t.agent(support.except({ ["2"] = { files = { half = "x" }, interrupt = "INT" } }))
  t.equal(t.run("redo", "1", "wrong").code, 130)
  t.agent(support.worker)
  t.equal(support.called(t.resume()), "2")
  t.equal(t.sh("git show --format= --name-only | xargs"), "half phase-2.txt")
end)

test("a build that had a work tree is redone in one, or in the checkout once that has its branch", function(t)
  support.build(t, support.plan(1), nil, "--worktree", "--branch", "night")
  t.equal(t.run("redo", "1").code, 0)
  t.equal(support.committed(t), "")
  t.sh("git switch --quiet night")
  t.equal(t.run("redo", "1").code, 0)
  t.equal(wf.text.trim(support.committed(t)), "1 1 1")
end)

test("a plan of a queue is redone with the queue's options", function(t)
  t.commit({ ["a.md"] = support.plan(1), ["b.md"] = support.plan(1) })
  t.agent(support.worker)
  t.run("queue", "a.md", "b.md", "--check", "true")
  t.equal(support.outcomes(t.run("redo", "1", "--plan", "a.md")), "1:verified:1")
  t.equal(t.sh("git rev-list --count main..wf/a; git rev-list --count main..wf/b"), "2\n1")
end)

test("an unknown phase, or no build, is refused and leaves no run", function(t)
  t.contains(t.run("redo", "1").error.message, "no build is remembered")
  support.build(t, support.plan(2))
  local run = t.run("redo", "7")
  t.like(run, { code = 2, error = { message = "plan.md has no phase 7", hint = "its phases are 1, 2" } })
  t.equal(#t.wf("runs", "--json").json, 1)
end)

test("version 1 of the remembered builds is read", function(t)
  local stored = [[{"version":1,"builds":[
    {"plan":"plan.md","workflow":"build","options":["--check=true"],"sets":["build.commit_subject=Again"]}]}]]
  local source = ("return { run = function() wf.memory.set('wf.builds', wf.json.decode(%q)) end }"):format(stored)
  t.commit({ [".wf/workflows/store.lua"] = source, ["plan.md"] = support.plan(1) })
  t.agent(support.worker)
  t.run("store")
  t.equal(support.outcomes(t.run("redo", "1")), "1:verified:1")
  t.equal(t.sh("git log -1 --format=%s"), "Again")
end)

test("a redo that breaks another phase's check has it mended", function(t)
  local first = support.phase(1, support.FREE .. "\n\n**Verify**: `test -e phase-1.txt`")
  support.build(t, support.plan_of({ first, support.phase(2, support.FREE) }))
  t.agent(function(call)
    return { text = support.DONE, files = { ["phase-1.txt"] = call.role == "fix" and "back", new = call.role } }
  end)
  local run = t.run("redo", "2")
  t.like(run, { status = "done" })
  t.contains(run.calls[2].prompt, "test -e phase-1.txt")
  t.equal(t.sh("git show HEAD:phase-1.txt"), "back")
end)
