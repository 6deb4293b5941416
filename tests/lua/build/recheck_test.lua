local support = require("support")
local test = require("test")

local function done(files)
  return { text = support.DONE, files = files }
end

-- Phase 1 writes `one.txt`, and its check needs it. Phase 2 has `lines`, and removes it.
local function breaking(t, lines, ...)
  local plan = support.plan_of({ support.phase(1, "**Verify**: `grep -q first one.txt`"), support.phase(2, lines) })
  t.agent("implement", { done({ ["one.txt"] = "first" }), done({ ["one.txt"] = false, two = "" }) })
  t.commit({ ["plan.md"] = plan })
  return t.run("build", "plan.md", ...)
end

test("a check that a later phase broke goes to debugging", function(t)
  t.agent("fix", { done({ ["one.txt"] = "first" }) })
  local run = breaking(t, "**Verify**: `test -e two`")
  t.equal({ run.code, support.outcomes(run) }, { 0, "1:verified:1 2:verified:1" })
  t.contains(run.calls[3].prompt, "phase 1 had passed, but now the check `grep -q first one.txt`")
  t.equal(t.sh("git show HEAD:one.txt"), "first")
end)

test("one that stays red fails the run, and a person's mend costs no call", function(t)
  t.agent("fix", "I could not.")
  local run = breaking(t, "**Verify**: `test -e two`")
  t.equal({ run.code, support.outcomes(run) }, { 1, "1:failed:1 2:verified:1" })
  t.contains(run.output, "phase 1 (failed): its check `grep -q first one.txt` fails on the final tree")
  t.commit({ ["one.txt"] = "first" })
  run = t.resume()
  t.equal({ run.code, support.outcomes(run), #run.calls }, { 0, "1:verified:1 2:verified:1", 0 })
end)

for _, case in ipairs({
  { "**Retires**: Phase 1", "phase 2 retires it" },
  { "Delete `one.txt`, which nothing reads.", "phase 2 does away with `one.txt`" },
  { "Replace first with second.", "phase 2 does away with `first`" },
  { "**Verify**: `test ! -e one.txt`", "phase 2 checks for the opposite" },
}) do
  test("a check that the plan retires costs no call, and is not verified: " .. case[1], function(t)
    local run = breaking(t, case[1])
    t.equal({ run.code, run.result.phases[1].outcome, #run.calls }, { 0, "unverified", 2 })
    t.contains(run.output, "note: phase 1 is not verified: its check `grep -q first one.txt` fails on the final tree; ")
    t.contains(run.output, case[2])
  end)
end

for _, line in ipairs({ "Do not remove one.txt.", "Remove someone.txt.", "Read one.txt.", "**Retires**: 1.1, 11" }) do
  test("nothing is retired by: " .. line, function(t)
    local run = breaking(t, line, "--set", "build.debug_rounds=0")
    t.equal({ run.code, run.result.phases[1].outcome }, { 1, "failed" })
  end)
end

test("a retired check does not count against debugging", function(t)
  t.agent("fix", { done({ green = "" }) })
  local run = breaking(t, "**Retires**: 1", "--check", "test -e green")
  t.equal({ run.code, run.result.phases[1].outcome, #run.calls }, { 0, "unverified", 3 })
end)

test("each phase's check is run as that phase, in lanes too", function(t)
  local plan = support.plan(3, support.FREE .. "\n**Verify**: `test -e phase-$WF_PHASE.txt`")
  t.equal(support.outcomes(support.build(t, plan, nil, "--jobs", 2)), "1:verified:1 2:verified:1 3:verified:1")
end)

test("a run that is stuck does not go on calling a broken phase verified", function(t)
  local plan =
    support.plan_of({ support.phase(1, "**Verify**: `test -e phase-1.txt`"), support.phase(2), support.phase(3) })
  local agent = support.except({ ["2"] = done({ ["phase-1.txt"] = false }), ["3"] = { error = "failed" } })
  local run = support.build(t, plan, agent, "--max-iterations", 1, "--set", "build.attempts=1")
  t.equal(support.outcomes(run), "1:failed:1 2:unverified:1 3:failed:1")
end)

test("with the shell agent a broken check is only reported", function(t)
  local block = "\n```bash\n%s\n```"
  local first = support.phase(1, block:format("touch one") .. "\n\n**Verify**: `test -e one`")
  t.commit({ ["plan.md"] = support.plan_of({ first, support.phase(2, block:format("mv one two")) }) })
  local run = t.run("build", "plan.md", "--agent", "shell")
  t.equal({ run.code, run.result.phases[1].outcome }, { 0, "unverified" })
  t.contains(run.output, "no agent is there to mend it")
end)

for jobs = 1, 2 do
  test("a check that passes thanks to an ignored source file is found out, with --jobs " .. jobs, function(t)
    t.commit({ [".gitignore"] = "lib/\n" })
    local agent = done({ ["src/lib/a.sh"] = "true", ["main.sh"] = ". src/lib/a.sh" })
    local run = support.build(t, support.plan(1, "**Verify**: `sh main.sh`"), agent, "--jobs", jobs)
    t.equal(support.outcomes(run), "1:unverified:1")
    t.contains(run.output, "`sh main.sh` passes only with files that are in no commit, so a clone fails it: src/lib/")
    t.equal(t.sh("git worktree list | wc -l"), "1")
  end)
end

test("so is one that needs a person's uncommitted file, given the installed dependencies", function(t)
  t.commit({ [".gitignore"] = "node_modules/\n", ["plan.md"] = support.plan(1) })
  t.write({ mine = "", ["node_modules/tool"] = "" })
  t.agent(support.worker)
  local run = t.run("build", "plan.md", "--allow-dirty", "--check", "cat node_modules/tool mine")
  t.contains(run.output, "note: the check `cat node_modules/tool mine` passes only with files that are in no commit")
  t.equal(support.outcomes(run), "1:unverified:1")
  t.equal(t.sh("ls node_modules; git status --short"), "tool\n?? mine")
end)

test("an editable install does not hide that the code needs an ignored file", function(t)
  t.commit({ [".gitignore"] = ".venv\nlocal\n__pycache__\n", ["src/app/__init__.py"] = "" })
  t.sh('python3 -m venv --without-pip .venv; echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/app.pth"')
  local agent = done({ ["src/app/__init__.py"] = "import app.local.rates", ["src/app/local/rates.py"] = "" })
  local run = support.build(t, support.plan(1, "**Verify**: `python -c 'import app'`"), agent)
  t.equal(support.outcomes(run), "1:unverified:1")
  t.contains(run.output, "a clone fails it: src/app/local/")
end)

test("neither the phases' final checks nor a trial pass for the project's in the report", function(t)
  t.commit({ [".gitignore"] = "local/\n" })
  local agent = function(call)
    return done({ ["local/a.txt"] = "", [call.phase] = "" })
  end
  support.build(t, support.plan(2, "**Verify**: `test -d .git`"), agent)
  t.equal(t.wf("report", "--json").json.headline, "All 2 phases are verified. No project check ran.")
end)

test("nor does the link to a member of a workspace", function(t)
  t.commit({ [".gitignore"] = "node_modules\n*.local\n", ["packages/a/index"] = "" })
  t.sh("mkdir -p node_modules/@s node_modules/b; ln -s ../../packages/a node_modules/@s/a; touch node_modules/b/index")
  local agent = done({ ["packages/a/index"] = "new", ["packages/a/data.local"] = "" })
  local check = "**Verify**: `cat node_modules/b/index node_modules/@s/a/*.local`"
  t.equal(support.outcomes(support.build(t, support.plan(1, check), agent)), "1:unverified:1")
end)

test("a program that a check built is named when it lands, and a lock file is not", function(t)
  local run = support.build(t, support.plan(1), nil, "--check", "touch a.lock suite; chmod +x suite")
  t.contains(run.output, "note: phase 1 committed programs that a check built: suite;")
end)

test("the agent is shown an error that the end of a long output hides", function(t)
  local check = "**Verify**: `test -e mended || { echo 'a.js:3 error: no'; seq 9000; exit 1; }`"
  local run = support.build(t, support.plan(1, check), { support.worker, done({ mended = "" }) })
  t.contains(run.calls[2].prompt, "speak of errors:\na.js:3 error: no\n")
end)

test("build output and unrelated files raise no alarm", function(t)
  t.commit({ [".gitignore"] = "dist/\n*.o\nnotes\n" })
  local agent = done({ ["dist/a.js"] = "", ["a.o"] = "", notes = "", a = "" })
  local run = support.build(t, support.plan(1, "**Verify**: `test -e a`"), agent)
  t.equal(support.outcomes(run), "1:verified:1")
  t.lacks(run.output, "note:")
end)

test("tasks for a person are named, and others that use the word are not", function(t)
  local theirs =
    { "(manual, human only) Try a phone", "Manually verify the page", "**HUMAN**: sign it", "Check the logo [manual]" }
  local ours =
    { "Write the manual", "Parse it with a library, not manually", "Make errors human-readable (see the manual)" }
  local tasks = "- [ ] " .. table.concat(require("list").concat(ours, theirs), "\n- [ ] ")
  local run =
    support.build(t, support.plan_of({ support.phase(1, tasks) .. "#### Manual Verification:\n- [ ] It feels fast\n" }))
  local note = run.output:match("note: phase 1 has tasks for a person, which nobody has done: ([^\n]*)")
  t.equal(select(2, note:gsub("; ", "")), #theirs)
  t.contains(note, "Try a phone")
  t.contains(note, "It feels fast")
end)
