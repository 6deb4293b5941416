local support = require("support")
local test = require("test")

test("what cannot be built is refused before any call", function(t)
  t.commit({ ["plan.md"] = support.plan(1) })
  local function refused(message, ...)
    local run = t.run("build", "plan.md", ...)
    t.equal({ run.code, #run.calls }, { 2, 0 })
    t.contains(run.output, message)
  end
  refused("--jobs needs commits", "--jobs", 2, "--no-commit")
  refused("1 or more", "--jobs", 0)
  refused("cannot use the branch", "--branch", "a..b")
  t.write({ notes = "mine" })
  refused("there are uncommitted changes: notes")
  t.commit()
  t.sh("git switch -qc other HEAD^; echo theirs > notes; git add notes; git commit -qm theirs; ! git merge main")
  refused("in the middle of a rebase or a merge")
  t.write({ [".git/MERGE_HEAD"] = false })
  refused("in the middle of a merge with conflicts")
  t.sh("git reset -q --hard")
  refused("the check `no-such-tool test` needs `no-such-tool`", "--check", "no-such-tool test")
  t.sh("git config user.useConfigOnly true; git config --global --unset user.email")
  refused("git does not know who you are")
  t.write({ ["../old/git"] = "#!/bin/sh\necho git version 2.30.1" })
  t.env({ PATH = wf.fs.absolute("../old") .. ":" .. wf.env("PATH") })
  refused("2.30.1 is too old")
end)

test("--branch commits there, even in a repository with no commit", function(t)
  t.sh("rm -rf .git; git init -q")
  t.write({ ["plan.md"] = support.plan(1) })
  t.agent(support.worker)
  t.equal(t.run("build", "plan.md", "--branch", "night").status, "done")
  t.equal(t.sh("git log --format=%s night"), "Phase 1: Part 1\nStart the repository")
end)

test("a person's changes are never committed, and a phase that touches one pauses", function(t)
  t.commit({ ["plan.md"] = support.plan(2) })
  t.write({ notes = "mine" })
  t.agent({ support.worker, { text = support.DONE, files = { notes = "theirs", two = "" } } })
  local run = t.run("build", "plan.md", "--allow-dirty")
  t.equal(run.code, 3)
  t.contains(run.output, "phase 2 touched notes")
  t.equal(t.resume().status, "done")
  t.equal({ support.committed(t), t.sh("git status --porcelain") }, { "1 2", "?? notes" })
end)

test("files that a workflow wrote for the user are not refused", function(t)
  local workflow = 'wf.fs.write("report.md", "") require("wf.workspace.handover").note_written({ "report.md" })'
  t.commit({ ["plan.md"] = support.plan(1), ["note.lua"] = ("return { run = function() %s end }"):format(workflow) })
  t.run("note.lua")
  t.agent(support.worker)
  t.equal(t.run("build", "plan.md").status, "done")
end)

test("a hook's objection goes back to the agent, with the plan unmarked", function(t)
  t.commit({ ["plan.md"] = support.plan(1) })
  t.write({ [".git/hooks/pre-commit"] = "#!/bin/sh\ntest -e tidy || { echo untidy; exit 1; }" })
  t.agent({
    support.worker,
    function(call)
      t.contains(call.prompt, "a git hook refused the commit\nuntidy")
      t.equal(wf.fs.read("plan.md"), support.plan(1))
      t.equal(t.sh("git diff --cached --name-only plan.md"), "")
      return { text = support.DONE, files = { tidy = "" } }
    end,
  })
  t.equal(support.outcomes(t.run("build", "plan.md")), "1:unverified:2")
end)

for name, mischief in pairs({
  ["a soft reset"] = "git reset -q --soft HEAD^; echo two > two",
  ["a hard reset"] = "git reset -q --hard HEAD^; echo two > two",
  ["an amend"] = "echo two > two; git add two; git commit -q --amend -m mine",
}) do
  test(name .. " of an accepted phase costs no attempt, and loses nothing", function(t)
    local run = support.build(t, support.plan(2), { support.worker, { text = support.DONE, sh = mischief } })
    t.equal(support.outcomes(run), "1:unverified:1 2:unverified:1")
    t.equal(t.sh("git rev-parse HEAD^"), run.result.phases[1].commit)
    t.equal(t.sh("git show --format= --name-only; git status --porcelain"), "plan.md\ntwo")
  end)
end

test("an amend that rewrites an accepted phase's own lines is no conflict", function(t)
  local amend = { text = support.DONE, sh = "echo better > phase-1.txt; git commit -qa --amend -m mine" }
  local run = support.build(t, support.plan(2), { support.worker, amend })
  t.equal({ support.outcomes(run), t.sh("git show HEAD:phase-1.txt") }, { "1:unverified:1 2:unverified:1", "better" })
end)

test("a failed phase's commits are parked, and come back on top of other phases", function(t)
  t.settings({ build = { attempts = 1 } })
  local run = support.build(t, support.plan(2, support.FREE), {
    { error = "failed", sh = "echo own > own; git add own; git commit -qm 'Its own'; echo loose > loose" },
    support.after(function()
      t.equal(t.sh("ls; git log -1 --format=%s"), "plan.md\nAdd files")
    end),
    support.DONE,
  })
  t.contains(run.output, "the work on phase 1 is parked at refs/wf/")
  t.equal(t.sh("git log -3 --format=%s; cat own loose"), "Phase 1: Part 1\nIts own\nPhase 2: Part 2\nown\nloose")
end)

test("parked work that conflicts comes back with markers, which must be resolved", function(t)
  local run = support.build(t, support.plan(2, support.FREE), {
    { text = support.claim("blocked"), sh = "echo one > shared; git add shared; git commit -qm One" },
    { text = support.DONE, files = { shared = "two\n" } },
    support.DONE,
    { text = support.DONE, files = { shared = "one and two\n" } },
  })
  run = t.answer("continue")
  t.contains(run.calls[1].prompt, "Resolve the conflicts in: shared")
  t.contains(run.calls[2].prompt, "markers remain in shared")
  t.equal({ run.status, t.sh("git show HEAD:shared") }, { "done", "one and two" })
end)

test("outside git nothing is parked, so a failed phase ends the iteration", function(t)
  t.settings({ build = { attempts = 1 } })
  t.write({ [".git"] = false, ["plan.md"] = support.plan(2, support.FREE) })
  t.agent({ { error = "failed", files = { half = "" } }, support.DONE, support.worker })
  local run = t.run("build", "plan.md")
  t.equal({ support.called(run), run.result.iterations, run.status }, { "1 1 2", 2, "done" })
end)

test("a lock that stays pauses the run, which goes on once it is gone", function(t)
  local run = support.build(t, support.plan(1), { text = support.DONE, files = { one = "", [".git/index.lock"] = "" } })
  t.equal({ run.code, wf.fs.exists(".git/index.lock") }, { 3, true })
  t.contains(run.output, "git is locked by")
  t.write({ [".git/index.lock"] = false })
  t.like(t.resume(), { status = "done", calls = {} })
  t.equal(support.committed(t), "1")
end)
