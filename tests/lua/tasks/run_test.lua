local support = require("support")
local test = require("test")

local WORKER, does, run = support.WORKER, support.does, support.run

test("a task goes back until its checks and judges accept it, and commits only its own work", function(t)
  local body = [[wf.fs.write("unrelated", "mine")
    return task.run(spec("a", { judges = { function(change) return change.added > 1 and "Shorter." or nil end } }))]]
  local ran = run(t, body, { does("touch other"), does("rm other; seq 3 > a.txt"), does("seq 1 > a.txt") })
  t.like(ran.result, { outcome = "verified", ok = true, attempts = 3, files = { "a.txt" }, summary = "Did it." })
  t.contains(ran.calls[2].prompt, "the check `test -f a.txt`")
  t.contains(ran.calls[3].prompt, "Shorter.")
  t.equal(ran.result.commit, t.sh("git rev-parse HEAD"))
  t.equal(t.sh("git show --format=%s --name-only; git status --short"), "Part a\n\na.txt\n?? unrelated")
end)

test("a failed task is a result, with its work parked; only a resume after a failure tries it again", function(t)
  local body = [[local first = task.run(spec("a", { attempts = 1 }))
    if not wf.run.resumed then wf.pause() end
    local second = task.run(spec("b", { attempts = 1 }))
    return second.ok and { first, second } or wf.fail(second.summary)]]
  t.equal(run(t, body, does("touch wrong-$WF_PHASE")).status, "paused")
  support.is_tidy(t)
  t.like(t.resume(), { status = "failed", calls = { { phase = "b" } } })
  t.agent(WORKER)
  local ran = t.resume()
  t.like(ran, { calls = { { phase = "b" } }, result = { { outcome = "failed" }, { files = { "b.txt", "wrong-b" } } } })
  t.equal(t.sh("git ls-tree --name-only " .. ran.result[1].parked), ".wf\nwrong-a")
end)

test("a blocked task asks, once the others are done", function(t)
  local ran = run(t, 'return task.each({ spec("a"), spec("b"), spec("c", { after = { "a" } }) })', function(call)
    local asks = call.phase == "a" and not call.prompt:find("Port 80")
    return asks and "Which port? <phase-status>blocked</phase-status>" or WORKER
  end)
  t.equal({ ran.status, support.history(t) }, { "paused", "Part b" })
  t.equal(support.outcomes(t.answer("Port 80").result), "verified verified verified")
end)

test("a person may skip it, accept it unchanged, or abort", function(t)
  local body = 'return task.each({ spec("a"), spec("b", { checks = {} }), spec("c", { after = { "a" } }) })'
  run(t, body, function(call)
    return ("Why. <phase-status>%s</phase-status>"):format(call.phase == "a" and "blocked" or "no-change")
  end)
  t.equal(t.answer("abort").code, 130)
  t.resume()
  t.answer("skip")
  local ran = t.answer("accept")
  t.equal(support.outcomes(ran.result), "blocked unchanged skipped")
  t.contains(ran.result[3].summary, "waits for task a")
end)

test("one that stays partly done fails", function(t)
  local partial = { text = "<phase-status>partial</phase-status>", sh = "echo more >> a.txt" }
  t.like(run(t, 'return task.run(spec("a"))', partial, "--set", "build.partials=2").result, { outcome = "failed" })
end)

test("tasks in lanes wait for those that they come after, and mend their conflicts", function(t)
  local body = 'return task.each({ spec(1), spec(2), spec(3, { after = { 1, 2 } }) }, { jobs = 2, branch = "topic" })'
  local ran = run(t, body, function(call)
    local meet = 'touch "$TMPDIR/$WF_PHASE"; until [ -e "$TMPDIR/1" -a -e "$TMPDIR/2" ]; do sleep 0.02; done; '
    return does((call.phase == "3" and "cat 1.txt 2.txt; " or meet) .. "echo $WF_PHASE > all; touch $WF_PHASE.txt")
  end)
  t.equal({ support.outcomes(ran.result), #ran.calls }, { "verified verified verified", 4 })
  t.equal(t.sh("git branch --show-current"), "topic")
  support.is_tidy(t)
end)

for jobs = 1, 2 do
  test("a task that a later one breaks is not verified, with jobs = " .. jobs, function(t)
    local body = ('return task.each({ spec("a"), spec("b", { after = { "a" } }) }, { jobs = %d })'):format(jobs)
    local ran = run(t, body, { WORKER, does("mv a.txt b.txt") })
    t.equal(support.outcomes(ran.result), "failed verified")
    t.contains(ran.result[1].summary, "fails now that later tasks have landed")
  end)

  test("the best try lands after a kill, and no finished try is paid for again, with jobs = " .. jobs, function(t)
    local body = [[local function score(change) return tonumber(wf.fs.read(change.dir .. "/score")) end
      local all = {}
      for id = 1, 4 do all[id] = spec(id, { checks = { "test -f score" }, attempts = 1 }) end
      return { task.best(all, { score = score, jobs = %d }) }]]
    local replies = { does("echo 2 > score"), does("echo 5 > score"), does("touch no"), { interrupt = "KILL" } }
    local function agent(call)
      return replies[tonumber(call.phase)]
    end
    t.equal(run(t, body:format(jobs), agent).code, nil)
    replies[4] = does("echo none > score")
    local ran = t.resume()
    t.like(ran.result[1], { id = "2", outcome = "verified", score = 5 })
    t.equal(support.outcomes(ran.result[2]), "parked verified failed parked")
    t.equal({ support.history(t), t.sh("git show " .. ran.result[2][1].parked .. ":score") }, { "Part 2", "2" })
    t.equal(#ran.calls <= jobs, true)
    support.is_tidy(t)
  end)
end

test("a task that a later call breaks is not verified in the report", function(t)
  local ran = run(t, 'task.run(spec("a")) task.run(spec("b"))', { WORKER, does("mv a.txt b.txt") })
  t.contains(ran.output, "task a is not verified")
  t.equal(t.wf("report", "--json").json.headline, "1 of 2 tasks is verified, with 1 notice to read.")
end)

test("a fix to a file that the person has edited is paid for once, and is not verified", function(t)
  t.commit({ a = "bad\n" })
  local body =
    'if not wf.run.resumed then wf.fs.write("a", "bad, mine") end return task.run(spec("a", { checks = { "grep good a" } }))'
  t.equal(run(t, body, does("sed -i s/bad/good/ a")).status, "paused")
  local ran = t.resume()
  t.like(ran, { calls = {}, result = { outcome = "unverified" } })
  t.contains(ran.result.summary, "passes only with files that are in no commit")
  t.equal({ wf.fs.read("a"), support.history(t) }, { "good, mine", "" })
end)

test("the work of an interrupted task that the script passes over is parked, and named", function(t)
  run(t, 'if not wf.run.resumed then task.run(spec("a")) end', { sh = "touch half", interrupt = "KILL" })
  t.contains(t.resume().output, "task a was interrupted and not taken up again; its work is at refs/wf/")
  support.is_tidy(t)
end)

test("a resume does not take the lanes' commits for a person's", function(t)
  local body = 'task.each({ spec("a"), spec("b", { after = { "a" } }) }, { jobs = 2 })'
  run(t, body, { WORKER, { interrupt = "KILL" }, WORKER })
  t.lacks(t.resume().output, "warning")
end)

test("with no try that can win, nothing lands", function(t)
  local ran = run(t, 'return task.best({ spec("a") }, { score = function() end })')
  t.equal({ ran.result.outcome, support.history(t) }, { "parked", "" })
  support.is_tidy(t)
end)

test("tasks in branches of wf.parallel get lanes", function(t)
  local body =
    'return wf.parallel({ function() return task.run(spec("a")) end, function() return task.run(spec("b")) end })'
  t.equal(support.outcomes(run(t, body).result), "verified verified")
  support.is_tidy(t)
end)

test("a spent budget pauses with the checkout tidy, and the resume has the work", function(t)
  local ran =
    run(t, 'return task.run(spec("a"))', { text = support.DONE, sh = "touch half", cost = 2 }, "--max-cost", 1)
  t.equal(ran.reason, "budget")
  support.is_tidy(t)
  t.agent(WORKER)
  t.equal(t.resume("--max-cost", 9).result.files, { "a.txt", "half" })
end)

test("outside git a task is checked, and its files stay", function(t)
  t.equal(run(t, 'wf.exec({ "rm", "-rf", ".git" }) return task.run(spec("a"))').result.outcome, "verified")
  t.equal(wf.fs.read("a.txt"), "1\n")
end)

test("a script's own work is checked and committed in a work tree, or parked", function(t)
  local body = [[local function writes(name, answer)
      return function(tree) wf.fs.write(tree.dir .. "/" .. name, tree.problem or "new") return answer end
    end
    return {
      worktree.use({ id = "a", title = "Add a", checks = { "grep -q check a" }, attempts = 2 }, writes("a")),
      worktree.use({ id = "b", title = "Add b", checks = { "false" } }, writes("b")),
      worktree.use({ id = "c", title = "Add c" }, writes("c", false)),
    }]]
  local ran = run(t, body)
  t.equal({ support.outcomes(ran.result), support.history(t), #ran.calls }, { "verified failed parked", "Add a", 0 })
  t.equal(t.sh("git show " .. ran.result[3].parked .. ":c"), "new")
  support.is_tidy(t)
end)

test("a plan's phases can be picked and marked by a script", function(t)
  local plans = require("plan")
  t.commit({ ["plan.md"] = "### Phase 1: A\ndependencies: [2]\n- [ ] a\n\n### Phase 2: B\ndependencies: []\n- [ ] b\n" })
  local plan = plans.read("plan.md")
  t.equal(plans.next(plan).id, "2")
  wf.fs.write("plan.md", "# Edited meanwhile\n\n" .. wf.fs.read("plan.md"))
  t.equal(plans.mark(plan, 2), { "plan.md" })
  t.contains(wf.fs.read("plan.md"), "- [x] b")
  t.equal(plans.next(plan).id, "1")
  t.raises(function()
    plans.mark(plan, 3)
  end, "has no phase 3")
end)

test("what is wrong with a call is said before any work", function(t)
  t.write({ [".git/hooks/commit-msg"] = '#!/bin/sh\n! grep -q WIP "$1"' })
  for body, said in pairs({
    ['task.run(spec("a", { check = {} }))'] = "did you mean `checks`?",
    ['task.each({ spec("a") }, { job = 2 })'] = "did you mean `jobs`?",
    ['task.each({ spec("a") }, { jobs = 0 })'] = "`jobs` must be a whole number",
    ['task.run({ id = "a", title = "A" })'] = "needs its `prompt`",
    ['task.run(spec("a", { checks = { true } }))'] = "`checks` must be a list of strings",
    ['task.run(spec("a", { checks = { " " } }))'] = "one of the `checks` is empty",
    ['task.run(spec("a", { agent = "shell" }))'] = "has no model",
    ['task.run(spec("a", { attempts = 0 }))'] = "`attempts` must be",
    ['task.run(spec("a\\n"))'] = "one line",
    ['task.run(spec("a", { agent = {} }))'] = "what agent.choose returns",
    ['task.run(spec("a", { agent = "clade" }))'] = "there is no agent `clade`",
    ['task.run(spec("a", { title = "WIP" }))'] = "the commit-msg hook refuses",
    ['task.each(spec("a"))'] = "each task must be a table",
    ['task.each({ spec("a"), spec("a") })'] = "the id `a` has been used already",
    ['task.each({ spec("a", { after = { "z" } }) })'] = "`z`, which is no task",
    ['task.each({ spec("a", { after = { "b" } }), spec("b", { after = { "a" } }) })'] = "a cycle among a, b",
    ['task.best({ spec("a") }, {})'] = "the option `score`",
    ['task.best({ spec("a"), spec("b", { after = { "a" } }) }, { score = print })'] = "none can have `after`",
    ['worktree.use({ id = "a", title = "A" })'] = "must be a function",
  }) do
    local ran = run(t, body)
    t.contains(ran.output, said)
    t.equal(#ran.calls, 0)
  end
end)
