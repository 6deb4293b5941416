-- An agent that is careless with git.

local support = require("support")
local test = require("test")

local LANES, STEP, does = support.LANES, support.STEP, support.does

for mode, args in pairs({ ["in the checkout"] = {}, ["in a lane"] = LANES }) do
  test("a debugging agent's reset takes no phase with it, " .. mode, function(t)
    support.start(t, 2)
    t.agent("fix", { does("git reset -q --hard HEAD~2; touch fixed") })
    local run = support.build(t, STEP, args, "--check", "test -e fixed")
    t.equal({ run.status, support.files(t) }, { "done", "fixed step-1 step-2" })
    t.equal(run.result.phases[2].commit, t.sh("git rev-parse HEAD^"))
  end)

  test("a person's branch that an agent checks out is neither moved nor merged, " .. mode, function(t)
    support.start(t, 1)
    t.sh("git switch -qc mine; touch draft; git add draft; git commit -qm Draft; git switch -q main")
    local run = support.build(t, { does("git switch -q mine; touch step-1") }, args)
    t.equal({ run.status, t.sh("git branch --show-current"), support.files(t) }, { "done", "main", "step-1" })
    t.equal({ support.history(t, "main"), support.history(t, "mine") }, { "Phase 1", "Draft" })
  end)

  test("a rebase that is left unfinished is ended, and the agent is told, " .. mode, function(t)
    support.start(t, 1)
    local rebase = does("touch one; git add one; git commit -qm One; ! git rebase -q -x false HEAD^")
    local run = support.build(t, { rebase, does('test ! -e "$(git rev-parse --git-path rebase-merge)"') }, args)
    t.contains(run.calls[2].prompt, "`git rebase` was left unfinished")
    t.equal({ run.status, t.sh("git branch --show-current"), support.files(t) }, { "done", "main", "one" })
  end)

  test("a merge that is left with conflicts is ended, and no marker is committed, " .. mode, function(t)
    support.start(t, 1)
    t.sh("git switch -qc side; echo side > notes; git commit -qam Side; git switch -q main")
    local merge = does("echo own > notes; git commit -qam Own; ! git merge -q side")
    local run = support.build(t, { merge, does("! git rev-parse -q --verify MERGE_HEAD && echo both > notes") }, args)
    t.contains(run.calls[2].prompt, "markers remain in notes")
    t.equal({ support.history(t), t.sh("git show HEAD:notes") }, { "Own, Phase 1", "both" })
  end)

  test("an amend of the phase before costs no attempt, " .. mode, function(t)
    support.start(t, 2)
    local run = support.build(t, { STEP, does("echo better > step-1; git commit -qa --amend -m Amended") }, args)
    t.equal({ support.history(t), t.sh("git show HEAD^:step-1 HEAD:step-1") }, { "Phase 1, Phase 2", "step\nbetter" })
    t.equal(run.result.phases[2].attempts, 1)
  end)
end

test("an ignored file that an agent exposes and adds is not parked", function(t)
  support.start(t, 1, nil, { [".gitignore"] = ".env\n" })
  t.write({ [".env"] = "secret" })
  t.settings({ build = { attempts = 1, stuck_after = 1 } })
  t.equal(support.build(t, { error = "failed", sh = "echo out > .gitignore; git add -A" }).reason, "stuck")
  t.equal({ wf.fs.read(".env"), support.is_kept(t, "out"), support.is_kept(t, "secret") }, { "secret", true, false })
end)

test("a commit of an ignored file is undone, and the rest of it lands", function(t)
  support.start(t, 1, nil, { [".gitignore"] = ".env\n" })
  t.write({ [".env"] = "secret" })
  local run = support.build(t, { does("touch one; git add -f one .env; git commit -qm All") })
  t.contains(run.output, "an agent committed files that git was ignoring")
  t.equal({ support.history(t), support.files(t), wf.fs.read(".env") }, { "Phase 1", ".gitignore one", "secret" })
end)

test("a pull that rebases the accepted phases is followed", function(t)
  support.start(t, 2)
  t.sh("git clone -q . ../origin; cd ../origin; touch theirs; git add theirs; git commit -qm Theirs")
  local run = support.build(t, { STEP, does("git pull -q --rebase ../origin main; touch two") })
  t.equal({ run.status, support.history(t) }, { "done", "Theirs, Phase 1, Phase 2" })
  t.equal(run.result.phases[1].commit, t.sh("git rev-parse HEAD^"))
end)

test("commits that were pulled during a call stay when the phase is parked", function(t)
  support.start_independent(t, 2)
  t.sh("git clone -q . ../origin; git remote add origin ../origin; git fetch -q; git branch -qu origin/main")
  t.sh("git -C ../origin commit -qm Theirs --allow-empty")
  support.build(t, { support.asks("git pull -q; touch half"), STEP })
  t.equal({ support.history(t), support.files(t) }, { "Theirs, Phase 2", "step-2" })
end)

test("a lane that catches up with the branch by itself lands only its own work", function(t)
  support.start(t, 1)
  local commit = "touch mine; git add mine; git commit -qm Mine"
  local run = support.build(t, { support.meanwhile(t, commit, does("git merge -q main; touch one")) }, LANES)
  t.equal({ run.status, support.history(t), support.files(t) }, { "done", "Mine, Phase 1", "mine one" })
  t.contains(run.output, ", 1 file")
end)

test("without commits, an agent's new branch is left as it is", function(t)
  support.start(t, 1)
  t.equal(support.build(t, { does("git switch -qc idea; touch one") }, "--no-commit").status, "done")
  t.equal(t.sh("git branch --show-current; git status --porcelain"), "idea\n M plan.md\n?? one")
end)

test("odd names, and files that become folders, are parked and come back", function(t)
  support.start_independent(t, 2, { ["dir/file"] = "", file = "" })
  local odd = [[rm -r dir file; mkdir file; touch dir file/in 'a*"b' "$(printf 'tab\t\303\251')"; ln -s notes link]]
  support.build(t, { support.asks(odd), STEP, support.DONE })
  t.equal({ support.files(t), t.sh("git status --porcelain") }, { "dir/file file step-2", "" })
  t.equal(t.answer("continue").status, "done")
  t.equal(support.files(t), [["a*\"b" dir file/in link step-2 "tab\t\303\251"]])
  t.equal(t.sh("git status --porcelain"), "")
end)

test("a lane that has lost its .git has its files set aside", function(t)
  support.start(t, 1)
  support.build(t, { { sh = "echo precious > half; rm .git", interrupt = "KILL" }, STEP }, LANES)
  local run = t.resume()
  t.equal(
    { run.status, t.sh("cat " .. run.output:match("its files are kept in (%S+)") .. "/half") },
    { "done", "precious" }
  )
end)

test("verify's fixer cannot take commits or a person's edits with it, and commits nothing", function(t)
  support.start(t, 1, "\n**Verify**: `test -e fixed`")
  t.commit({ built = "" }, "Built")
  t.write({ notes = "precious\n" })
  t.agent("verify", "Verdict: APPROVED")
  t.agent("fix", { does("git reset -q --hard HEAD^; touch fixed") })
  local run = t.run("verify", "plan.md")
  t.equal(
    { run.status, support.history(t), support.files(t), t.sh("ls built fixed") },
    { "done", "Built", "built", "built\nfixed" }
  )
  t.equal(t.sh("cat " .. run.output:match("your version of notes is kept in (%S+)")), "precious")
end)

test("verify's fixer may edit uncommitted files, and is asked again if its call fails", function(t)
  support.start(t, 1, "\n**Verify**: `grep -q fixed notes`")
  t.write({ notes = "mine\n" })
  t.agent("verify", "Verdict: APPROVED")
  t.agent("fix", { { error = "failed" }, does("echo fixed >> notes") })
  t.like(t.run("verify", "plan.md"), { status = "done", result = { changed = { "notes" } } })
  t.equal({ support.history(t), wf.fs.read("notes") }, { "", "mine\nfixed\n" })
end)

test("a file called HEAD is not taken for the commit", function(t)
  support.start(t, 2, nil, { HEAD = "" })
  t.equal(support.build(t, { STEP, does("touch two; git add two; git commit -q --amend -m Amended") }).status, "done")
  t.equal(support.files(t), "HEAD step-1 two")
end)
