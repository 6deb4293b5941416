local support = require("support")
local test = require("test")

local function done(command)
  return { text = support.DONE, sh = command }
end

test("a person's ignored file stays out of the commits when an agent drops the rule", function(t)
  t.commit({ [".gitignore"] = ".env\n" })
  t.write({ [".env"] = "private" })
  local run = support.build(t, support.plan(1), done("echo target > .gitignore"))
  t.contains(run.output, "no longer ignored by git, and left out of the commits: .env")
  t.equal({ t.sh("git ls-files ':!.wf'"), wf.fs.read(".env") }, { ".gitignore\nplan.md", "private" })
end)

test("what a parked phase ignored is not committed by the next", function(t)
  t.settings({ build = { attempts = 1 } })
  local scaffold = { error = "failed", files = { [".gitignore"] = "modules/\n", ["modules/x"] = "" } }
  local run = support.build(t, support.plan(2, support.FREE), { scaffold, support.worker, support.worker })
  t.equal(run.status, "done")
  t.lacks(t.sh("git log --format= --name-only"), "modules")
  assert(wf.fs.exists("modules/x"))
end)

test("work stays on the branch when the agent leaves it, even for an older commit", function(t)
  local run = support.build(t, support.plan(2), {
    done("git switch -qc other; touch one"),
    done("git switch -qc older HEAD^; touch two"),
  })
  t.contains(run.output, "the agent went to other; its work stays on main")
  t.equal({ t.sh("git branch --show-current"), support.committed(t) }, { "main", "1 2" })
  t.equal(t.sh("git ls-files ':!.wf'; git status --porcelain"), "one\nplan.md\ntwo")
end)

test("a resume on a branch that lacks the run's commits is refused", function(t)
  support.build(t, support.plan(2), { support.worker, { interrupt = "INT" } })
  t.sh("git switch -qc older HEAD^")
  local run = t.resume()
  t.equal(run.code, 2)
  t.contains(run.output, "git checkout main")
end)

test("changes inside a submodule must be committed there", function(t)
  t.sh("git init -q lib; touch lib/a; git -C lib add a; git -C lib commit -qm a")
  local run = support.build(t, support.plan(1), { done("echo b > lib/a"), done("git -C lib commit -qam b") })
  t.contains(run.calls[2].prompt, "inside the submodule lib")
  t.equal({ support.outcomes(run), t.sh("git status --porcelain") }, { "1:unverified:2", "" })
end)

test("a commit-msg hook is tried before any agent", function(t)
  t.commit({ ["plan.md"] = support.plan(1) })
  t.write({ [".git/hooks/commit-msg"] = "#!/bin/sh\ngrep -q '^feat: ' \"$1\"" })
  local refused = t.run("build", "plan.md")
  t.like(refused, { code = 2, calls = {} })
  t.contains(refused.output, "build.commit_subject")
  t.settings({ build = { commit_subject = "feat: {{ title | lower }}" } })
  t.agent(support.worker)
  t.equal({ t.run("build", "plan.md").status, t.sh("git log -1 --format=%s") }, { "done", "feat: part 1" })
end)

test("an edit after a kill inside the commit is checked before it is committed", function(t)
  t.commit({ ["plan.md"] = support.plan(1, "\n**Verify**: `grep -q good work`") })
  t.write({ [".git/hooks/pre-commit"] = '#!/bin/sh\nrm "$0"; kill -9 "$WF_TEST_PID"; exit 1' })
  t.agent(done("echo good > work"))
  t.run("build", "plan.md")
  t.sh("echo broken > work; touch -t 209001010000 work")
  local run = t.resume()
  t.contains(run.output, "taken as part of phase 1: work")
  t.equal({ support.outcomes(run), t.sh("git show HEAD:work") }, { "1:verified:2", "good" })
end)

test("a lane's directory never replaces a person's file", function(t)
  local run = support.build(t, support.plan(1), function()
    t.write({ docs = "mine" })
    return { text = support.DONE, files = { ["docs/page"] = "" } }
  end, "--jobs", 2)
  t.equal({ run.code, wf.fs.read("docs") }, { 3, "mine" })
end)

test("a repository that an agent starts inside the project goes back to it", function(t)
  t.settings({ build = { attempts = 1 } })
  local run = support.build(t, support.plan(2, support.FREE), {
    done("git init -q app; touch app/main"),
    support.worker,
    done("rm -rf app/.git"),
  })
  t.contains(run.calls[3].prompt, "app/ is a git repository of its own")
  t.contains(run.output, "changes inside these repositories are in no commit: app/")
  t.equal({ support.committed(t), t.sh("git show --format= --name-only HEAD") }, { "2 1", "app/main\nplan.md" })
end)

test("what the last check leaves does not stop the next build", function(t)
  local run = support.build(t, support.plan(1), nil, "--check", "echo run >> coverage")
  t.contains(run.output, "Left uncommitted by a check or a hook: coverage")
  t.sh("echo '### Phase 2: More' >> plan.md")
  t.equal(t.run("build", "plan.md").status, "done")
end)

test("a commit in another work tree is no evidence", function(t)
  t.sh("git worktree add -q ../other -b other")
  local run = support.build(t, support.plan(1), { done("git -C ../other commit -qm x --allow-empty"), support.worker })
  t.contains(run.calls[2].prompt, "nothing changed")
end)

test("what a failed phase did in a submodule is parked with it, and comes back", function(t)
  t.sh("git init -q lib; touch lib/a; git -C lib add a; git -C lib commit -qm a")
  t.settings({ build = { attempts = 1 } })
  local before = t.sh("git -C lib rev-parse HEAD")
  local run = support.build(t, support.plan(2, support.FREE), {
    { error = "failed", sh = "echo b >> lib/a; git -C lib commit -qam b; echo c >> lib/a; echo d > lib/new" },
    done("test ! -s lib/a && test ! -e lib/new && touch two"),
    done("git -C lib add -A; git -C lib commit -qm c"),
  })
  t.equal(support.outcomes(run), "1:unverified:2 2:unverified:1")
  t.equal(t.sh("git rev-parse HEAD^:lib"), before)
  t.equal(t.sh("cat lib/a lib/new; git status --porcelain"), "b\nc\nd")
end)

test("what a hook leaves is no evidence of the next phase, even if an agent has just installed it", function(t)
  local install =
    "mkdir h; printf '#!/bin/sh\\necho x >> litter' > h/post-commit; chmod +x h/*; git config core.hooksPath h"
  local run = support.build(t, support.plan(3), { support.worker, done(install), support.DONE, support.worker })
  t.equal(support.outcomes(run), "1:unverified:1 2:unverified:1 3:unverified:2")
  t.equal(run.result.phases[1].commit, t.sh("git rev-parse HEAD~2"))
end)
