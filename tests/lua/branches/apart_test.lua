-- Branches that are not checked out, as after `wf build --worktree`.

local support = require("support")
local test = require("test")

local does, head, published = support.does, support.head, support.published
local BRANCH = "wf/plan"
local APPROVE, REJECT = '<plan-feedback verdict="approve"/>', '<plan-feedback verdict="reject">Wrong.</plan-feedback>'
local FINDS =
  { value = { findings = { { title = "Mend", file = "", problem = "P", reason = "R", confirmed = true } } } }
local CHECKOUT = "git status -sb; git rev-parse HEAD; git worktree list | wc -l"

-- Returns the forge, and how the person has their checkout.
local function build_apart(t, ...)
  local forge = support.github(t)
  forge.branch = BRANCH
  support.prepare(t)
  t.agent("verify", FINDS)
  t.equal(t.run("build", "plan.md", "--worktree", ...).code, 0)
  t.sh("git switch -qc hotfix; git commit -q --allow-empty -m mine; echo mine > notes")
  return forge, t.sh(CHECKOUT)
end

test("the latest build's branch is published and mended, and the checkout is left alone", function(t)
  local forge, before = build_apart(t)
  t.contains(t.run("pr").output, "Publishing wf/plan")
  t.equal({ published(t, BRANCH), published(t, "hotfix") }, { head(t, BRANCH), "" })
  forge.ci = function(commit)
    return { support.run(t.sh(("git ls-tree %s ci-2.txt"):format(commit)) == "" and "FAILURE" or "SUCCESS") }
  end
  t.agent({ support.WORKER, { interrupt = "KILL", sh = "touch ci-2.txt" }, support.DONE })
  t.equal(t.run("pr", "--watch", "--recheck").code, nil)
  t.like(t.resume(), { code = 0, result = { branch = BRANCH, fixes = 2, commit = head(t, BRANCH) } })
  t.equal({ published(t, BRANCH), t.sh(CHECKOUT) }, { head(t, BRANCH), before })
end)

test("a watch that fails leaves the branch free, and holds no lock on the checkout", function(t)
  local forge, before = build_apart(t)
  t.write({ [".wf/workflows/other.lua"] = "return { run = function() end }" })
  forge.ci = function()
    t.sh("wf other")
    return { support.run("FAILURE") }
  end
  t.agent(does("rm -f 1.txt"))
  t.equal(t.run("pr", "--watch").reason, "stuck")
  t.sh("rm .wf/workflows/other.lua")
  t.equal(t.sh(CHECKOUT), before)
end)

test("a review mends a branch in a work tree, and leaves it free whatever it finds", function(t)
  local _, before = build_apart(t)
  t.agent("review", REJECT)
  local ran = t.run("review", "--max-iterations", 2)
  t.equal({ ran.code, t.sh("git log -1 --format=%s " .. BRANCH), t.sh(CHECKOUT) }, { 1, "Mend", before })
  t.contains(ran.calls[1].prompt, "GREET-EVERYONE")
  t.equal(t.run("pr").result.commit, head(t, BRANCH))
end)

test("a build in a work tree reviews and publishes there, into the branch that it started from", function(t)
  t.agent("review", { REJECT, APPROVE, APPROVE })
  local forge = support.github(t)
  support.prepare(t)
  t.sh("git push -q origin main:develop")
  t.agent("verify", FINDS)
  local ran = t.run("build", "plan.md", "--worktree", "--base", "origin/develop", "--review-branch", "--pr")
  t.like(ran, { code = 0, result = { pr = { base = "develop", commit = head(t, BRANCH) } } })
  t.equal(t.sh("git show origin/wf/plan:review-1-1.txt"), "work of review-1-1")
  t.contains(forge.requests[1].body, "| 1: Part | verified |")
  t.agent(does("echo again > 1.txt"))
  t.equal({ t.run("redo", 1).code, published(t, BRANCH) }, { 0, ran.result.pr.commit })
end)

test("the checkout's branch is published if its build is the later one", function(t)
  build_apart(t)
  t.sh("rm notes")
  t.equal(t.run("build", "plan.md").code, 0)
  t.equal(t.run("pr").result.branch, "hotfix")
end)

test("the work tree of a build that has stopped is not taken over", function(t)
  support.github(t)
  support.prepare(t, support.PLAN .. "\n### Phase 2: More\n\n- [ ] Do it\n")
  t.agent({ support.WORKER, { interrupt = "KILL" } })
  t.run("build", "plan.md", "--worktree")
  for _, ran in ipairs({ t.run("review", "--branch", BRANCH), t.run("pr", "--check", "true") }) do
    t.equal(
      { ran.code, ran.error.message },
      { 2, "the branch wf/plan is in use: the build of plan.md has not finished" }
    )
  end
end)

test("a run that has worked in the checkout waits for it to come back to the branch", function(t)
  local forge = support.github(t)
  support.build(t)
  forge.ci = function()
    t.sh("git switch -q main")
    return { support.run("FAILURE") }
  end
  local ran = t.run("pr", "--watch", "--recheck")
  t.equal({ ran.code, ran.error.hint }, { 3, "git switch topic && wf resume" })
end)

test("on the main branch, a review is of the build and not of what was committed beside it", function(t)
  support.prepare(t)
  t.equal(t.run("build", "plan.md", "--worktree").code, 0)
  t.commit({ ["mine.txt"] = "mine" })
  t.agent("review", APPROVE)
  t.equal(t.run("review").result.branch, BRANCH)
  t.equal(t.run("review", "origin/main").result.branch, "main")
  t.sh("git switch -qc feature")
  t.commit({ ["feature.txt"] = "mine" })
  t.equal(t.run("review").result.branch, "feature")
end)
