local support = require("support")
local test = require("test")

-- Waits until phase 1 is committed, so that this work must be merged with it.
local function later(command)
  return { text = support.DONE, sh = support.await_commit(1) .. "; " .. command }
end

-- Phase 1 waits for phase 2 to begin, so that both start from the same commit.
local function first(command)
  return { text = support.DONE, sh = 'until [ -e "$TMPDIR/begun" ]; do sleep 0.02; done; ' .. command }
end

local function race(t, one, two, ...)
  return support.build(t, support.plan(2, support.FREE), function(call)
    if call.phase == "1" then
      return one
    end
    t.write({ ["../tmp/begun"] = "" })
    return table.remove(two, 1)
  end, "--jobs", 2, ...)
end

test("independent phases are built at once, in work trees that are then removed", function(t)
  t.commit({
    [".wf/config.lua"] = 'return { hooks = { setup_worktree = function(dir) wf.fs.write(dir .. "/.env", "") end } }',
  })
  local run = race(t, first("test -e .env; touch one"), { later("touch two") }, "--check", "true")
  t.equal(support.outcomes(run), "1:verified:1 2:verified:1")
  assert(run.calls[1].cwd ~= run.calls[2].cwd)
  t.equal(t.sh("git ls-files ':!.wf'; git status --porcelain"), "one\nplan.md\ntwo")
  t.lacks(t.sh("git worktree list"), "\n")
end)

test("a phase starts from the work of those it depends on", function(t)
  local plan = support.plan_of({ support.phase(1, support.FREE), support.phase(2, support.FREE), support.phase(3) })
  local run = support.build(
    t,
    plan,
    support.except({ ["3"] = { text = support.DONE, sh = "cat phase-1.txt phase-2.txt > both" } }),
    "--jobs",
    2
  )
  t.equal(support.outcomes(run), "1:unverified:1 2:unverified:1 3:unverified:1")
end)

test("a conflict between lanes goes back to the later one", function(t)
  local run = race(t, first("echo one > shared"), { later("echo two > shared"), later("echo both > shared") })
  t.contains(run.calls[3].prompt, "Resolve the conflicts in: shared")
  t.equal({ run.status, wf.fs.read("shared") }, { "done", "both\n" })
end)

test("work that passes alone is checked again once it is merged", function(t)
  local run = race(t, first("touch one"), { later("touch two"), later("mv two other") }, "--check", "! ls one two")
  t.contains(run.calls[3].prompt, "after merging with other phases, the check")
  t.equal(t.sh("ls"), "one\nother\nplan.md")
end)

test("a lane's work never overwrites what a person is editing", function(t)
  local run = support.build(t, support.plan(1), function()
    t.write({ shared = "mine" })
    return { text = support.DONE, files = { shared = "theirs" } }
  end, "--jobs", 2)
  t.equal({ run.code, wf.fs.read("shared") }, { 3, "mine" })
  t.contains(run.output, "phase 1 touched shared")
end)

test("a hook that refuses a lane's commit leaves the checkout as it was", function(t)
  t.commit({ ["plan.md"] = support.plan(1) })
  t.write({ [".git/hooks/pre-commit"] = '#!/bin/sh\nrm "$0"; exit 1' })
  t.agent(support.after(function()
    t.equal(t.sh("git status --porcelain"), "")
    t.equal(wf.fs.read("plan.md"), support.plan(1))
  end))
  t.equal(support.outcomes(t.run("build", "plan.md", "--jobs", 2)), "1:unverified:2")
end)

test("after a kill, a lane's work is taken up again, even without lanes", function(t)
  support.build(t, support.plan(1), { { files = { half = "" }, interrupt = "KILL" }, support.DONE }, "--jobs", 2)
  t.equal(t.resume("--jobs", 1).status, "done")
  t.equal(t.sh("git ls-files ':!.wf'"), "half\nplan.md")
end)

test("a restart keeps the work of the lanes that it removes", function(t)
  support.build(t, support.plan(1), { { files = { half = "kept" }, interrupt = "KILL" }, support.worker }, "--jobs", 2)
  local ref = t.run("build", "plan.md", "--restart").output:match("is kept at (%S+)")
  t.equal(t.sh("git show " .. ref .. ":half"), "kept")
  t.lacks(t.sh("git worktree list"), "\n")
end)

test("a check that needs ignored files pauses the run before any agent, until lanes get them", function(t)
  t.commit({ [".gitignore"] = "modules\n" })
  t.write({ modules = "" })
  local run = support.build(t, support.plan(1), nil, "--jobs", 2, "--check", "test -e modules")
  t.like(run, { code = 3, calls = {} })
  t.contains(run.output, "lanes.copy or lanes.setup")
  local hook = 'function(dir) wf.fs.write(dir .. "/modules", "") end'
  t.commit({ [".wf/config.lua"] = ("return { hooks = { setup_worktree = %s } }"):format(hook) })
  t.equal(support.outcomes(t.resume()), "1:verified:1")
end)

test("an agent's edit to its lane's plan is kept aside", function(t)
  local run =
    support.build(t, support.plan(1), { text = support.DONE, sh = "echo A note | tee -a plan.md one" }, "--jobs", 2)
  t.contains(t.sh("cat " .. run.output:match("it is kept in (%S+)")), "A note")
  t.lacks(wf.fs.read("plan.md"), "A note")
end)
