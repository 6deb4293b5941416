local support = require("support")
local test = require("test")

local CHECKOUT = "git status --short --branch --ignored; git rev-parse HEAD; git stash list; cat plan.md"
local BLOCKED = { text = support.claim("blocked", "Which store?") }

local function files_on(t, branch)
  return t.sh(("git ls-tree -r --name-only %s | xargs"):format(branch))
end

local function tree_count(t)
  return tonumber(t.sh("git worktree list | wc -l")) - 1
end

local function tree_of(run)
  return (assert(run.output:match("in (%S+/work);"), run.output))
end

-- Leaves an uncommitted plan, and a run that is paused at its second phase.
local function pause_at_two(t)
  t.commit({ README = "hello" })
  t.write({ ["plan.md"] = support.plan(2) })
  local has_asked = false
  t.agent(support.except({
    ["2"] = function(call)
      local reply = has_asked and support.worker(call) or BLOCKED
      has_asked = true
      return reply
    end,
  }))
  local run = t.run("build", "plan.md", "--worktree")
  t.equal(run.status, "paused")
  return run
end

test("an uncommitted plan is built on its branch, and nothing else of the checkout's goes along", function(t)
  t.commit({ README = "hello" })
  t.write({ ["plan.md"] = support.plan(2), ["notes.txt"] = "mine", README = "edited" })
  local before = t.sh(CHECKOUT)
  t.agent(support.worker)
  local run = t.run("build", "plan.md", "--worktree", "--check", "test ! -e notes.txt")
  t.equal(support.outcomes(run), "1:verified:1 2:verified:1")
  t.equal(t.sh(CHECKOUT), before)
  t.equal(files_on(t, "wf/plan"), "README phase-1.txt phase-2.txt plan.md")
  t.equal(t.sh("git show wf/plan:README"), "hello")
  t.equal(tree_count(t), 0)

  t.sh(run.output:match("Next: take the result with `([^`]+)`"))
  t.contains(wf.fs.read("plan.md"), "[x] Write part 2")
  t.equal(wf.fs.read("notes.txt"), "mine")
end)

test("the same command goes on with the branch, and takes over the edits made to the plan since", function(t)
  t.commit({ ["plan.md"] = support.plan(1) })
  t.settings({ build = { worktree = true } })
  t.agent(support.worker)
  t.contains(t.run("build", "plan.md").output, "`git merge wf/plan`")
  support.edit_plan("- [ ] Write part 1\n", "- [ ] Write part 1\nA remark.\n\n" .. support.phase(2))
  local run = t.run("build", "plan.md")
  t.equal(support.called(run), "2")
  t.contains(run.output, "Your edits of plan.md are taken over to wf/plan")
  t.contains(t.sh("git show wf/plan:plan.md"), "- [x] Write part 1\nA remark.")
end)

test("an edit to a line that wf has marked is refused, and the branch stays", function(t)
  t.commit({ ["plan.md"] = support.plan(1) })
  t.agent(support.worker)
  t.run("build", "plan.md", "--worktree")
  local tip = t.sh("git rev-parse wf/plan")
  support.edit_plan("Write part 1", "Write something else")
  local run = t.run("build", "plan.md", "--worktree")
  t.like(run, { code = 2, calls = {} })
  t.contains(run.error.message, "changed in the same lines")
  t.equal(t.sh("git rev-parse wf/plan"), tip)
  t.equal(tree_count(t), 0)
end)

test("a branch that has been merged starts again from the checkout, with the plan that is there now", function(t)
  t.commit({ ["plan.md"] = support.plan(1) })
  t.agent(support.worker)
  t.run("build", "plan.md", "--worktree")
  t.sh("git merge --quiet wf/plan")
  t.commit({ later = "x" })
  t.write({ ["plan.md"] = support.plan_of({ support.phase(7) }) })
  t.equal(support.called(t.run("build", "plan.md", "--worktree")), "7")
  t.contains(files_on(t, "wf/plan"), "later")
end)

test("an ignored plan stays out of the commits, and keeps its marks until its branch is deleted", function(t)
  t.commit({ README = "hello" })
  t.write({ ["private/.gitignore"] = "*\n", ["private/plan.md"] = support.plan(1) })
  t.agent(support.worker)
  local function called()
    local run = t.run("build", "private/plan.md", "--worktree")
    t.lacks(run.output, "warning: private")
    return support.called(run)
  end
  t.equal(called(), "1")
  t.equal(files_on(t, "wf/plan"), "README phase-1.txt")
  t.equal(called(), "")
  t.sh("git branch -D wf/plan")
  t.equal(called(), "1")
end)

test("two plans of one name get two branches", function(t)
  t.commit({ ["a/tasks.md"] = support.plan(1), ["b/tasks.md"] = support.plan(2) })
  t.agent(support.worker)
  for _, folder in ipairs({ "a", "b", "a" }) do
    t.equal(t.run("build", folder .. "/tasks.md", "--worktree").code, 0)
  end
  t.equal(t.sh("git branch --list 'wf/*' | xargs"), "wf/b-tasks wf/tasks")
  t.equal(#t.calls, 3)
end)

test("a paused run keeps its work tree, and goes on there whatever the person has checked out", function(t)
  pause_at_two(t)
  t.equal(tree_count(t), 1)
  t.sh("git switch --quiet --create other")
  t.write({ ["plan.md"] = "Another branch's plan" })
  local run = t.wf("answer", "redis")
  t.equal(run.code, 0)
  t.contains(t.sh("git show wf/plan:plan.md"), "[x] Write part 2")
  t.equal(tree_count(t), 0)
end)

test("what a person leaves in the work tree is kept when the tree goes", function(t)
  t.commit({ [".gitignore"] = "secret\nbuild/\n" })
  local tree = tree_of(pause_at_two(t))
  t.sh(("cd %s && echo mine >>README && echo key >secret && mkdir build && touch build/out"):format(tree))
  local run = t.run("build", "plan.md", "--worktree", "--restart")
  t.equal(support.called(run), "2")
  t.contains(t.sh(("git show refs/wf/%s/kept.tree:README"):format(run.id)), "mine")
  t.equal(t.sh(("cat %s/kept/*/*"):format(run.dir)), "key")
  t.equal(t.sh("git show wf/plan:README"), "hello")
end)

test("another run gets the branch of a paused one only if that has no work in hand", function(t)
  local tree = tree_of(pause_at_two(t))
  t.sh(("touch %s/half"):format(tree))
  t.contains(t.run("queue", "plan.md").output, "has uncommitted work on it, in half")
  t.sh(("rm %s/half"):format(tree))
  t.equal(support.called(t.run("redo", "1")), "1 2")
end)

test("a work tree that has been deleted, or is no longer one, is made again", function(t)
  local tree = tree_of(pause_at_two(t))
  t.sh(("rm %s/.git"):format(tree))
  local run = t.wf("answer", "redis")
  t.equal(run.code, 0)
  t.contains(run.output, "is no longer a git work tree")
  t.contains(files_on(t, "wf/plan"), "phase-2.txt")
end)

test("the work tree is set up as a lane is, and none of that is committed", function(t)
  t.commit({ ["plan.md"] = support.plan(2, support.FREE), lock = "old" })
  t.write({ ["local.cfg"] = "x" })
  t.settings({ lanes = { copy = { "local.cfg" }, setup = "echo new >lock; touch installed" } })
  t.agent(support.worker)
  local run = t.run("build", "plan.md", "--worktree", "--jobs", "2", "--check", "test -e local.cfg -a -e installed")
  t.equal(support.outcomes(run), "1:verified:1 2:verified:1")
  t.equal(files_on(t, "wf/plan"), "lock phase-1.txt phase-2.txt plan.md")
  t.equal(t.sh("git show wf/plan:lock"), "old")
  t.equal(tree_count(t), 0)
end)

test("a set-up that fails pauses the run before any agent is called", function(t)
  t.commit({ ["plan.md"] = support.plan(1) })
  t.agent(support.worker)
  local run = t.run("build", "plan.md", "--worktree", "--set", "lanes.setup=false")
  t.like(run, { status = "paused", calls = {} })
  t.contains(run.error.hint, "build without --worktree")
  t.equal(t.resume("--set", "lanes.setup=true").code, 0)
end)

test("checks that would test the checkout's code are refused", function(t)
  t.commit({ ["plan.md"] = support.plan(1), ["src/app.py"] = "" })
  t.env({ PYTHONPATH = wf.fs.absolute("src") })
  t.agent(support.worker)
  local run = t.run("build", "plan.md", "--worktree", "--check", "env pytest")
  t.contains(run.error.message, "checks in a work tree would not test the work tree's code")
  t.equal(t.sh("git branch --list 'wf/*'"), "")
end)

test("the person's commits and stashes are no evidence of work, and are not reported", function(t)
  t.commit({ ["plan.md"] = support.plan(1) })
  t.settings({ build = { attempts = 1, stuck_after = 1 } })
  t.agent(function()
    t.sh("git tag mine; echo x >>plan.md; git stash --quiet")
    return { text = support.DONE }
  end)
  local run = t.run("build", "plan.md", "--worktree", "--check", "true")
  t.equal(support.outcomes(run), "1:failed:1")
  t.lacks(run.output, "stash")
end)

for name, case in pairs({
  ["the branch is checked out"] = { words = { "--branch", "main" }, says = "the branch main is in use" },
  ["a branch is in the way"] = { sh = "git branch wf", says = "beside your wf" },
  ["the name is invalid"] = { words = { "--branch", "a..b" }, says = "no valid name" },
  ["nothing is to be committed"] = { words = { "--no-commit" }, says = "--worktree needs commits" },
  ["the base is unknown"] = { words = { "--base", "nowhere" }, says = "no commit `nowhere`" },
  ["there is no commit"] = { sh = "git update-ref -d HEAD", says = "has no commit" },
  ["there is no repository"] = { sh = "rm -rf .git", says = "not a git repository" },
  ["there is no plan"] = { sh = "rm plan.md", says = "plan.md" },
}) do
  test("it is refused without a trace if " .. name, function(t)
    t.commit({ ["plan.md"] = support.plan(1) })
    t.sh(case.sh or "true")
    t.agent(support.worker)
    local run = t.run("build", "plan.md", "--worktree", table.unpack(case.words or {}))
    t.like(run, { code = 2, calls = {} })
    t.contains(run.error.message, case.says)
    t.equal(t.wf("runs", "--json").json, {})
    t.equal(t.sh("git branch --list 'wf/*' 2>/dev/null || true"), "")
  end)
end

test("a dry run makes no branch", function(t)
  t.commit({ ["plan.md"] = support.plan(1) })
  t.equal(t.run("build", "plan.md", "--worktree", "--dry-run").code, 0)
  t.equal(t.sh("git branch --list 'wf/*'"), "")
end)

test("a workflow that does not enter the work tree is told so", function(t)
  local source = 'local b = require("wf.build") return { args = { "plan", b.args }, run = b.open }'
  t.commit({ ["plan.md"] = support.plan(1), [".wf/workflows/mine.lua"] = source })
  t.contains(t.run("mine", "plan.md", "--worktree").error.hint, "builds.enter(args)")
end)

test("ralph works in a work tree too", function(t)
  t.commit({
    [".planning/ROADMAP.md"] = "# Roadmap\n\n### Phase 1: Core\n",
    [".planning/phases/01-core/01-01-PLAN.md"] = "---\nwave: 1\n---\n<objective>A page.</objective>\n",
  })
  t.agent({ text = support.DONE, files = { page = "x", [".planning/phases/01-core/01-01-SUMMARY.md"] = "Made it." } })
  t.equal(t.run("ralph", "--worktree").code, 0)
  t.contains(files_on(t, "wf/planning"), "01-01-SUMMARY.md page")
  t.equal(t.sh("git status --short"), "")
end)

local function script(t, fields, body)
  local source =
    'local task, worktree = require("wf.task"), require("wf.worktree") return { %s run = function() %s end }'
  t.commit({ [".wf/workflows/mine.lua"] = source:format(fields, body) })
  t.agent(support.worker)
  return t.run("mine")
end

local TASK = 'task.run({ id = "%s", title = "Do it", prompt = "Do it", checks = { "true" } }) '

test("a script's paths, commands and tasks move into the work tree that it enters, and back", function(t)
  local body = 'local home = wf.run.project do local _ <close> = worktree.enter("side") '
    .. TASK:format("a")
    .. TASK:format("b")
    .. 'assert(wf.fs.exists("phase-a.txt") and wf.run.project ~= home) '
    .. 'assert(wf.exec({ "git", "branch", "--show-current" }).stdout == "side\\n") end '
    .. 'assert(wf.run.project == home and not wf.fs.exists("phase-a.txt"))'
  t.like(script(t, "beside = true,", body), { status = "done" })
  t.contains(files_on(t, "side"), "phase-a.txt phase-b.txt")
  t.equal(tree_count(t), 0)
end)

test("one scope's tasks do not move between the checkout and a work tree", function(t)
  local run = script(t, "", TASK:format("a") .. 'worktree.enter("side")')
  t.contains(run.error.message, "cannot move to a work tree of side")
  run = script(t, "", 'do local _ <close> = worktree.enter("side") ' .. TASK:format("a") .. "end " .. TASK:format("b"))
  t.contains(run.error.message, "cannot move to the checkout")
end)

test("a workflow that is beside the checkout cannot run tasks in it", function(t)
  t.contains(script(t, "beside = true,", TASK:format("a")).error.message, "works beside the checkout")
end)

test("a plan's new companions go along for the agent to read, and stay out of the commits", function(t)
  t.commit({ ["README.md"] = "hello" })
  t.write({
    ["specs/auth/tasks.md"] = "See README.md.\n\n" .. support.plan(1),
    ["specs/auth/spec.md"] = "What it is for",
    ["specs/auth/diary.md"] = "mine",
    ["README.md"] = "edited",
  })
  t.agent({ text = support.DONE, sh = "ls specs/auth | cat - README.md | xargs >seen" })
  t.equal(t.run("build", "specs/auth/tasks.md", "--worktree").code, 0)
  t.equal(t.sh("git show wf/tasks:seen"), "spec.md tasks.md hello")
  t.equal(files_on(t, "wf/tasks"), "README.md seen specs/auth/tasks.md")
end)

for _, words in ipairs({ { "--worktree" }, { "--jobs", "2" } }) do
  test("hooks whose path goes through .git are run with " .. words[1], function(t)
    t.commit({ ["plan.md"] = support.plan(1) })
    t.sh([[git config core.hooksPath .git/own; mkdir .git/own; cd .git/own
      printf '#!/bin/sh\necho Seen >>"$1"\n' >commit-msg; chmod +x commit-msg]])
    t.agent(support.worker)
    local run = t.run("build", "plan.md", table.unpack(words))
    t.contains(t.sh("git log -1 " .. run.result.phases[1].commit), "Seen")
  end)
end

test("a run that began in the checkout stays there, and says so", function(t)
  support.build(t, support.plan(1), { BLOCKED, support.worker })
  t.wf("answer", "--no-resume", "redis")
  t.contains(t.resume("--worktree").output, "began in the checkout, so it goes on there")
  t.equal(wf.text.trim(support.committed(t)), "1")
end)

test("version 1 of a tree's record is read, and a later one is refused", function(t)
  local tree = tree_of(pause_at_two(t))
  local function store(text)
    t.sh(wf.text.quote({ "sh", "-c", 'printf %s "$0" >"$1/../tree.json"', text, tree }))
  end
  t.wf("answer", "--no-resume", "redis")
  store('{"version":2}')
  t.contains(t.resume().error.message, "stored by a later wf")
  store(
    ([[{"version":1,"owner":"%s/","started_on":"main","supplied":{},"given":["plan.md"]}]]):format(
      t.wf("runs", "--json").json[1].run_id
    )
  )
  t.sh(("touch %s/in-the-same-tree"):format(tree))
  t.equal(t.resume().code, 0)
  t.contains(files_on(t, "wf/plan"), "in-the-same-tree")
end)

test("a check that needs the checkout's dependencies pauses the run, and a resume installs them", function(t)
  t.commit({ ["plan.md"] = support.plan(1), [".gitignore"] = "node_modules/\n", lock = "old" })
  t.write({ ["node_modules/tool/run"] = "true" })
  t.agent(support.worker)
  local run = t.run("build", "plan.md", "--worktree", "--check", "cat node_modules/tool/run")
  t.like(run, { status = "paused", calls = {} })
  t.contains(run.error.message, "lacks the checkout's node_modules")
  run = t.resume("--set", 'lanes.setup=cp -r "$WF_CHECKOUT/node_modules" .; echo new >lock')
  t.equal(support.outcomes(run), "1:verified:1")
  t.equal(t.sh("git show wf/plan:lock"), "old")
end)

test("so does a check that misses an ignored file, until lanes.copy brings it", function(t)
  t.commit({ ["plan.md"] = support.plan(1), [".gitignore"] = ".env\nnotes\n" })
  t.write({ [".env"] = "KEY=1", notes = "" })
  t.agent(support.worker)
  local run = t.run("build", "plan.md", "--worktree", "--check", "cat .env")
  t.like(run, { status = "paused", calls = {} })
  t.equal(run.error.message:match("lacks the checkout's (.*)"), ".env")
  t.equal(support.outcomes(t.resume("--set", 'lanes.copy=[".env"]')), "1:verified:1")
end)
