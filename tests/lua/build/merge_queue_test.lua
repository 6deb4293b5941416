local list = require("list")
local support = require("support")
local test = require("test")

local WAIT = 'await() { until [ -e "$TMPDIR/$1" ]; do sleep 0.02; done; }; mark() { touch "$TMPDIR/$1"; }\n'

-- A check that notes the numbered files which it sees, as `$tree`, and then does `rest`.
local function check(rest)
  return WAIT
    .. 'tree=$(ls | grep "^[0-9]$" | tr -d "\\n"); echo "$WF_ROLE $tree" >> "$TMPDIR/trees"; mark "$tree"\n'
    .. rest
end

local function checked_trees(t)
  return t.sh([[sed -n 's/^implement //p' "$TMPDIR/trees" | sort | xargs]])
end

-- Four phases start from one commit. The first lands, and each other is done once the one before is being checked there.
local IN_TURN = {
  "await began2; await began3; await began4; touch 1",
  "mark began2; " .. support.await_commit(1) .. "; touch 2",
  "mark began3; await 12; touch 3",
  "mark began4; await 123; touch 4",
}

-- Holds the checks of those ahead until the last phase is being checked on top of them.
local HOLD = "case $tree in 12 | 123) await 1234 ;; esac; "

local function build(t, scripts, ...)
  local counts = {}
  return support.build(t, support.plan(#scripts, support.FREE), function(call)
    counts[call.phase] = (counts[call.phase] or 0) + 1
    local script = scripts[tonumber(call.phase)]
    script = type(script) == "table" and script[counts[call.phase]] or script
    return { text = support.DONE, sh = WAIT .. script }
  end, "--jobs", #scripts, ...)
end

local function with(changes)
  return list.map(IN_TURN, function(script, index)
    return changes[index] or script
  end)
end

test("waiting results are checked at once on top of those ahead, and each tree only once", function(t)
  local run = build(t, IN_TURN, "--check", check(HOLD))
  t.equal(support.outcomes(run), "1:verified:1 2:verified:1 3:verified:1 4:verified:1")
  t.equal(checked_trees(t), "1 12 123 1234 2 3 4")
  t.equal(support.committed(t), "1 2 3 4")
  t.equal(t.sh("git status --porcelain; git for-each-ref refs/wf"), "")
end)

test("a failure sends back only its owner, and only that is logged", function(t)
  local scripts = with({ [2] = { IN_TURN[2] .. " bad", support.await_commit(4) .. "; rm bad" } })
  local run = build(t, scripts, "--check", check(HOLD .. "! ls 1 bad"))
  t.equal(support.outcomes(run), "1:verified:1 2:verified:2 3:verified:1 4:verified:1")
  t.equal(support.committed(t), "1 3 4 2")
  t.contains(checked_trees(t), "13 134")
  local logged = t.run("errors").output
  t.contains(logged, "phase 2: the check")
  t.lacks(logged, "phase 3")
end)

test("a change that work ahead also made survives when that work goes back", function(t)
  local scripts = with({
    [2] = { IN_TURN[2] .. " bad same", support.await_commit(4) .. "; rm bad" },
    [3] = IN_TURN[3] .. " same",
  })
  build(t, scripts, "--check", check(HOLD .. "! ls 1 bad"))
  t.equal(t.sh("git show --format= --name-only HEAD~2 | xargs"), "3 plan.md same")
end)

test("what a check wrote on top of work that went back does not land", function(t)
  local scripts = with({ [2] = { IN_TURN[2], support.await_commit(4) .. "; mv 2 two" } })
  build(t, scripts, "--check", check(HOLD .. "[ ! -e 2 ] || touch from-2; ! ls 1 2"))
  t.equal(t.sh("git ls-tree --name-only HEAD~ | grep -v .wf | xargs"), "1 3 4 plan.md")
end)

test("work whose own check holds again is not checked twice, and is reported as passing", function(t)
  -- Phase 4 starts from phase 1. It fails on top of phase 2, which a hook then refuses.
  local phases =
    { support.phase(1, support.FREE), support.phase(2, support.FREE), support.phase(4, "dependencies: [1]") }
  local scripts = {
    ["1"] = { "await began; touch 1" },
    ["2"] = { "mark began; " .. support.await_commit(1) .. "; touch 2", support.await_commit(4) .. "; mv 2 two" },
    ["4"] = { "await 12; touch 4" },
  }
  t.commit({ ["plan.md"] = support.plan_of(phases) })
  t.write({ [".git/hooks/pre-commit"] = "#!/bin/sh\n" .. WAIT .. "[ ! -e 2 ] || { await 124; exit 1; }" })
  t.agent(function(call)
    return { text = support.DONE, sh = WAIT .. scripts[call.phase][call.attempt] }
  end)
  local run = t.run("build", "plan.md", "--jobs", 2, "--check", check("! ls 2 4"))
  t.equal(support.outcomes(run), "1:verified:1 2:verified:2 4:verified:1")
  local verdicts = list.map(run.events, function(event)
    return event.type == "check" and event.data.task == "4" and tostring(event.data.ok)
  end)
  t.equal(verdicts, { "true", "false", "false", "true" })
  -- Once in phase 4's lane, and once in phase 2's, whose file has no number by then.
  t.equal(t.sh([[grep -c 'implement 14' "$TMPDIR/trees"]]), "2")
end)

test("what a check wrote under an ignore rule of work that went back does not land", function(t)
  local second = IN_TURN[2] .. " bad; echo out/ > .gitignore"
  local scripts = with({ [2] = { second, support.await_commit(4) .. "; rm bad" } })
  build(t, scripts, "--check", check("[ ! -e 2 ] || { mkdir -p out; touch out/built; }; " .. HOLD .. "! ls 1 bad"))
  t.equal(support.committed(t), "1 3 4 2")
  t.equal(t.sh("git ls-files | xargs"), ".gitignore 1 2 3 4 plan.md")
end)

test("an agent's ignored files are kept when another phase's commit puts files there", function(t)
  t.commit({ [".gitignore"] = "*.cfg\nprivate/\n" })
  local function write(text)
    return ("mkdir private; echo %s | tee a.cfg private/b"):format(text)
  end
  local run = build(t, {
    "await began2; await began3; touch 1; " .. write("first"),
    "mark began2; " .. support.await_commit(1) .. "; " .. write("second") .. "; git add -f a.cfg private",
    "mark began3; " .. support.await_commit(2) .. "; " .. write("third") .. "; touch 3",
  }, "--check", "true")
  t.equal(support.outcomes(run), "1:verified:1 2:verified:1 3:verified:1")
  local kept = t.sh(("cd %s/kept; cat */a.cfg */b | sort | xargs"):format(wf.text.quote({ run.dir })))
  t.contains(kept, "first first")
  t.contains(kept, "third third")
end)

test("a merged tree that a check changes is checked again", function(t)
  t.commit({ generated = "" })
  local generate = '[ "$tree" != 12 ] || echo both > generated'
  build(t, { "await began2; touch 1", IN_TURN[2] }, "--check", check(generate))
  t.equal(t.sh("git show HEAD:generated"), "both")
  t.equal(checked_trees(t), "1 12 12 2")
end)

test("a set-up that fails on top of work that goes back does not pause the run", function(t)
  t.commit({ ["package.json"] = "" })
  -- Phase 2 breaks it only together with phase 1, and learns that after phase 3 has tried it.
  local setup = WAIT
    .. "[ -e 1 ] && [ -s package.json ] || exit 0; if [ -e 3 ]; then mark tried; else mark 12; await tried; fi; exit 1"
  t.write({ ["../tmp/setup"] = setup })
  local run = build(t, {
    "await began2; await began3; touch 1 package-lock.json",
    { IN_TURN[2] .. "; echo broken > package.json", support.await_commit(3) .. "; : > package.json" },
    IN_TURN[3],
  }, "--check", check(""), "--set", 'lanes.setup=sh "$TMPDIR/setup"')
  t.equal(support.outcomes(run), "1:verified:1 2:verified:2 3:verified:1")
end)

test("a file whose name is not UTF-8 goes through the queue", function(t)
  local odd = [["$(printf 'caf\351')"]]
  local run = build(t, with({ [3] = IN_TURN[3] .. " " .. odd }), "--check", check(HOLD))
  t.equal(support.outcomes(run), "1:verified:1 2:verified:1 3:verified:1 4:verified:1")
  t.contains(t.sh("git show --format= --name-only HEAD~"), [[caf\351]])
end)

test("those behind are checked again if a hook changes what lands", function(t)
  t.commit({ ["plan.md"] = "" })
  t.write({ [".git/hooks/pre-commit"] = "#!/bin/sh\n[ ! -e 2 ] || [ -s 2 ] || echo formatted > 2" })
  local note = '[ ! -s 2 ] || echo $tree >> "$TMPDIR/formatted"'
  build(t, IN_TURN, "--check", check(HOLD .. note))
  t.equal(t.sh('sort -u "$TMPDIR/formatted" | xargs'), "12 123 1234")
end)

test("a failure on top of work that lands is its owner's, and is not run again", function(t)
  local scripts = with({ [4] = { IN_TURN[4], "mv 4 four" } })
  local run = build(t, scripts, "--check", check(HOLD .. "! ls 3 4"))
  t.equal(support.outcomes(run), "1:verified:1 2:verified:1 3:verified:1 4:verified:2")
  t.contains(run.calls[5].prompt, "after merging with other phases, the check")
  -- The second run is the one that every red check gets, in case it is flaky.
  t.equal(t.sh([[grep -c 'implement 1234' "$TMPDIR/trees"]]), "2")
end)

test("a stop leaves each phase's own work, without what it was being checked on", function(t)
  local scripts = list.concat(IN_TURN, { "await 1234" })
  t.commit({ ["plan.md"] = support.plan(5, support.FREE) })
  t.agent(function(call)
    return {
      text = support.DONE,
      sh = WAIT .. scripts[tonumber(call.phase)],
      interrupt = call.phase == "5" and "KILL" or nil,
    }
  end)
  t.run("build", "plan.md", "--jobs", 5, "--check", check("[ ${#tree} -lt 2 ] || await resumed"))
  t.write({ ["../tmp/resumed"] = "" })
  t.agent(support.worker)
  local run = t.resume("--jobs", 1)
  t.equal({ run.status, support.called(run) }, { "done", "5" })
  t.equal(t.sh("git log --reverse --format= --name-only -- ':!.wf' ':!plan.md' | xargs"), "1 2 3 4 phase-5.txt")
end)

test("a phase with a conflict keeps its place, and only those with other files pass it", function(t)
  local run = build(t, {
    "await began2; await began3; await began4; echo 1 > shared",
    {
      "mark began2; " .. support.await_commit(1) .. "; echo 2 > shared",
      "mark resolving; " .. support.await_commit(4) .. "; echo 1 2 > shared",
    },
    { "mark began3; await resolving; echo 3 > shared; touch 3", "echo 1 2 3 > shared" },
    "mark began4; await 3; touch 4",
  }, "--check", check(""))
  t.equal(support.outcomes(run), "1:verified:1 2:verified:2 3:verified:2 4:verified:1")
  t.equal(support.committed(t), "1 4 2 3")
  t.contains(run.output, "phase 3 waits for phase 2")
end)

test("a phase that gives up its conflict holds up no other", function(t)
  local run = support.build(t, support.plan(3, support.FREE), function(call)
    local scripts = {
      "await began2; await began3; echo 1 > shared",
      "mark began2; " .. support.await_commit(1) .. "; echo 2 > shared",
      "mark began3; await resolving; echo 1 > shared; touch 3",
    }
    if call.prompt:find("Resolve the conflicts") then
      return { text = support.claim("blocked", "Which?"), sh = WAIT .. "mark resolving; await 3" }
    end
    return { text = support.DONE, sh = WAIT .. scripts[tonumber(call.phase)] }
  end, "--jobs", 3, "--check", check(""))
  t.equal(support.outcomes(run), "1:verified:1 2:blocked:2 3:verified:1")
end)

test("check.at_once keeps checks apart", function(t)
  local together = "mark began$WF_PHASE; await began1; await began2; await began3; touch $WF_PHASE"
  local exclusive = 'mkdir "$TMPDIR/port" || { touch "$TMPDIR/clash"; exit 1; }; sleep 0.1; rm -r "$TMPDIR/port"'
  local run = build(t, { together, together, together }, "--check", exclusive, "--set", "check.at_once=1")
  t.equal(support.outcomes(run), "1:verified:1 2:verified:1 3:verified:1")
  t.lacks(t.sh('ls "$TMPDIR"'), "clash")
end)

test("phases that name different files start together", function(t)
  local phases = list.map({ "`src/a.py`, e.g. its end", "./src/a.py", "src/b.py, e.g. its start" }, function(file, id)
    return support.phase(id, support.FREE .. "\n\nChange " .. file)
  end)
  local plan = support.plan_of(phases)
  t.equal(support.build(t, plan, nil, "--jobs", 2, "--dry-run").result.order, { "1", "3", "2" })
  t.agent(function(call)
    return { text = support.DONE, sh = WAIT .. "mark began$WF_PHASE; await began3; touch " .. call.phase }
  end)
  t.equal(support.called(t.run("build", "plan.md", "--jobs", 2)):sub(-1), "2")
end)

test("the longest chain does not give way for a shared file while it bounds the build", function(t)
  local plan = support.plan_of({
    support.phase(1, support.FREE .. "\n\nChange a.py"),
    support.phase(2, support.FREE .. "\n\nChange a.py"),
    support.phase(3, support.FREE),
    support.phase(4, "dependencies: [1, 2]"),
    support.phase(5, "dependencies: [4]"),
  })
  t.equal(support.build(t, plan, nil, "--jobs", 2, "--dry-run").result.order, { "1", "2", "4", "3", "5" })
end)
