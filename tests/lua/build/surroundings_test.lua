local support = require("support")
local test = require("test")

local function working(sh)
  return { text = support.DONE, files = { work = "" }, sh = sh }
end

local function notes(run)
  return run.output:match("\nSummary of [^\n]*\n(.-)%s+%d+ u?n?verified")
end

test("changes to the stash, branches, configuration and hooks open the summary", function(t)
  t.commit({ ["plan.md"] = support.plan(1), tracked = "" })
  t.sh("echo mine >tracked; git stash -qm mine; git branch idea stash; git branch merged")
  t.write({ [".git/hooks/pre-commit"] = "#!/bin/sh\nfalse" })
  t.agent(working([[git stash drop -q; echo half >tracked; git stash -qm half; git branch -qD idea merged
    git config url.https://me:token@example.invalid/.insteadOf x; rm .git/hooks/pre-commit]]))
  local said = notes(t.run("build", "plan.md"))
  t.contains(said:match("put in git's stash[^\n]*"), "half")
  t.contains(said:match("taken out of git's stash[^\n]*"), "mine")
  t.contains(said, "that no other has: idea (it was at ")
  t.contains(said, "configuration was changed during the run: url.*.insteadof\n")
  t.contains(said, "hooks were changed during the run: .git/hooks/pre-commit")
  t.lacks(said, "merged")
end)

test("deleted ignored files and many deleted tracked ones are named", function(t)
  t.sh("mkdir old; for n in $(seq 30); do echo $n >old/$n; done")
  t.commit({ [".gitignore"] = ".env\ndata/\nmedia/\ndist/\n" })
  t.write({ [".env"] = "", ["data/a"] = "", ["media/a"] = "", ["media/b"] = "", ["dist/a"] = "" })
  local said = notes(support.build(t, support.plan(1), working("rm -r .env data media/a dist old")))
  t.contains(said, "git has no copy: .env, data/, media/a")
  t.contains(said, "phase 1 deleted 30 files")
  t.lacks(said, "dist")
end)

test("ordinary work raises none of it", function(t)
  t.sh("mkdir old; for n in $(seq 30); do seq $n 99 >old/$n; done")
  t.commit({ [".gitignore"] = "target/\n" })
  t.write({ ["target/a"] = "" })
  local agent = working("git mv old new; rm -r target; git stash -q; git stash pop -q; git config branch.main.remote x")
  t.lacks(support.build(t, support.plan(1), agent).output, "note:")
end)

test("what changed in the checkout while lanes worked is named, and the lanes' own commits are not", function(t)
  local checkout = wf.text.quote({ wf.fs.absolute(".") })
  local run = support.build(t, support.plan(2), {
    working(("git add -A; git commit -qm own; cd %s; touch a b; git add a; git commit -qm astray"):format(checkout)),
    support.worker,
  }, "--jobs", 2)
  t.contains(notes(run), "while lanes worked, and in no commit: b;")
  t.equal(notes(run):match("committed in the checkout while lanes worked: %x+ (.*)"), "astray")
end)

test("a file that git was told not to watch is the person's", function(t)
  t.commit({ ["plan.md"] = support.plan(1), config = "shared" })
  t.sh("git update-index --skip-worktree config; echo mine >config")
  t.agent(working("echo theirs >config"))
  local run = t.run("build", "plan.md")
  t.contains(run.error.message, "phase 1 touched config")
  t.equal(t.sh("cat " .. run.output:match("your version of config is kept in (%S+)")), "mine")
end)

test("beside lanes, such a file pauses the run at once, with git's words", function(t)
  t.commit({ ["plan.md"] = support.plan(1), config = "shared" })
  t.sh("git update-index --assume-unchanged config; echo my own >config")
  t.agent(working("echo theirs >config"))
  t.contains(t.run("build", "plan.md", "--jobs", 2).error.message, "git will not update the checkout")
  t.equal(t.sh("cat config"), "my own")
end)

test("uncommitted changes to the plan outlive an agent's reset", function(t)
  t.commit({ ["plan.md"] = support.plan(1), HEAD = "a file of that name confuses git" })
  support.edit_plan("# Plan", "# Plan, as I left it")
  t.agent(working("git reset -q --hard; git add -A; git commit -q --amend -m mine"))
  t.equal(t.run("build", "plan.md").code, 0)
  t.contains(t.sh("git show HEAD:plan.md"), "as I left it")
end)

test("a lane survives the loss of its .git", function(t)
  local run =
    support.build(t, support.plan(2), { working("rm .git; git init -q"), working("rm .git; touch more") }, "--jobs", 2)
  t.equal({ run.code, t.sh("git ls-files work more") }, { 0, "more\nwork" })
end)

test("lanes are refused where the environment points git at the checkout", function(t)
  t.commit({ ["plan.md"] = support.plan(1) })
  t.agent(support.worker)
  t.env({ GIT_DIR = wf.fs.absolute(".git") })
  t.like(t.run("build", "plan.md", "--jobs", 2), { code = 2, calls = {} })
end)

test("what an agent writes in a lane's empty submodule is kept, and named", function(t)
  t.sh("git init -q lib; git -C lib commit -q --allow-empty -m first; git submodule -q add ./lib lib")
  local run = support.build(t, support.plan(1), working("echo mine >lib/new"), "--jobs", 2)
  t.contains(notes(run), "in no commit of either repository: lib/new")
  t.equal(t.sh("cat " .. run.output:match("it is kept in (%S+)")), "mine")
end)

test("without commits, accepted work is kept under a ref", function(t)
  local run =
    support.build(t, support.plan(2), { support.worker, working("git clean -qf; touch other") }, "--no-commit")
  t.contains(t.sh(("git log --format= --name-only refs/wf/%s/kept.checkout"):format(run.id)), "phase-1.txt")
end)
