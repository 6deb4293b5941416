local support = require("support")
local test = require("test")

local function done(files)
  return { text = support.DONE, files = files }
end

test("a failed check goes back with its output, and an edited check is reported", function(t)
  t.commit({ ["check.sh"] = "! cat broken", ["tests/a.py"] = "" })
  local replies =
    { done({ broken = "it is broken" }), done({ broken = false, ["tests/a.py"] = "pass", ["tests/new.py"] = "" }) }
  local run = support.build(t, support.plan(1), replies, "--check", "sh check.sh")
  t.equal(support.outcomes(run), "1:verified:2")
  t.contains(run.calls[2].prompt, "it is broken")
  t.contains(run.output, "phase 1 changed tests or checks: tests/a.py\n")
  t.contains(run.errors, { source = "check" })
end)

test("a check that is red already counts from the time it is first green", function(t)
  local replies = { support.worker, done({ ok = "" }), done({ ok = false }), done({ ok = "", more = "" }) }
  local run = support.build(t, support.plan(3), replies, "--check", "test -e ok")
  t.equal(support.outcomes(run), "1:unverified:1 2:verified:1 3:verified:2")
  t.contains(run.output, "was red already")
end)

test("a detected check stays in force when the agent deletes what showed it", function(t)
  t.commit({ Makefile = "test:\n" })
  t.program("make test", function()
    return { code = wf.fs.exists("Makefile") and 0 or 2 }
  end)
  local run = support.build(t, support.plan(1), { done({ Makefile = false }), done({ Makefile = "test: all\n" }) })
  t.equal(support.outcomes(run), "1:verified:2")
end)

test("a check that hangs, is killed or is absent fails as that", function(t)
  t.program("slow test", { error = "timeout" })
  for command, kind in pairs({ ["slow test"] = "timeout", ["kill -9 $$"] = "signal", ["no-such-tool"] = "not_found" }) do
    t.like(require("checks").run(command, {}), { ok = false, kind = kind })
  end
end)

test("an illustrative block is judged by its FAIL markers, and only with --plan-checks", function(t)
  local plan = support.plan(1, "\n**Testing**:\n```bash\ntest -e ok || echo FAIL: not ok\nfalse\n```")
  local run = support.build(t, plan, { support.worker, done({ ok = "" }) }, "--plan-checks")
  t.equal(support.outcomes(run), "1:verified:2")
  t.contains(run.calls[2].prompt, "printed FAIL: not ok")
  t.equal(support.outcomes(support.build(t, plan)), "1:unverified:1")
end)

test("a named check that is red at the end is debugged, and the fix committed", function(t)
  t.commit({ ["check.sh"] = "test -e ok" })
  t.agent("fix", { "No idea.", { files = { ok = "", ["check.sh"] = "test -f ok" } } })
  local run = support.build(t, support.plan(1), nil, "--check", "sh check.sh")
  t.like(run, { status = "done", calls = { { role = "implement" }, { role = "fix", attempt = 1 }, { attempt = 2 } } })
  t.contains(run.output, "debugging changed tests or checks: check.sh")
  t.contains(run.output, "only after debugging")
  t.equal(support.outcomes(run), "1:unverified:1")
  t.contains(wf.fs.read("plan.md"), "**Status**: [COMPLETE]")
  t.equal(t.sh("git log -1 --format=%s; git status --porcelain"), "Phase debug: Make the project's checks pass")
end)

test("after three rounds of debugging the run fails, and a person's fix finishes it", function(t)
  t.agent("fix", "No idea.")
  local run = support.build(t, support.plan(1), nil, "--check", "test -e ok")
  t.equal({ run.code, #run.calls }, { 1, 4 })
  t.contains(run.output, "after the last phase and 3 rounds of debugging")
  t.contains(wf.fs.read("plan.md"), "**Status**: [IN PROGRESS]")

  t.write({ ok = "" })
  t.like(t.resume(), { status = "done", calls = {} })
  t.equal(t.sh("git ls-files ok; git status --porcelain"), "ok")
end)

test("a check that an agent rewrites keeps its earlier text until a person confirms it", function(t)
  t.settings({ build = { attempts = 1, stuck_after = 1 } })
  local weaken = support.after(function()
    support.edit_plan("`test -e ok`", "`true`")
  end)
  local run = support.build(t, support.plan(1, "\n**Verify**: `test -e ok`"), weaken)
  t.equal(run.reason, "stuck")
  t.contains(run.output, "The earlier text stays in force")
  t.agent(support.worker)
  t.equal(t.resume().reason, "stuck")
  t.equal(support.outcomes(t.resume("--accept-checks")), "1:verified:3")
end)

test("a phase's check that names no program is pointed out before any work", function(t)
  local run = support.build(t, support.plan(1, "\n**Verify**: `frob --all`"), nil, "--dry-run")
  t.contains(run.output, "plan.md:5: the check of phase 1, `frob --all`, needs `frob`, which is not on PATH")
end)

test("a second command on a Verify line is not dropped in silence", function(t)
  local run = support.build(t, support.plan(1, "\n**Verify**: `make a` and `make b` both pass"), nil, "--dry-run")
  t.contains(run.output, "plan.md:7: only the first code span")
end)
