local support = require("support")
local test = require("test")

local KEY = ("-----BEGIN %s KEY-----\n%s\n"):format("OPENSSH PRIVATE", ("made+up/"):rep(8))
local CONFLICT = ("%s ours\na\n=======\nb\n%s theirs\n"):format(("<"):rep(7), (">"):rep(7))

local function done(files, sh)
  return { text = support.DONE, files = files, sh = sh }
end

local function tracked(t)
  return (t.sh("git ls-tree -r --name-only HEAD | grep -v -e plan.md -e README -e ^.wf/"):gsub("\n", " "))
end

test("new secrets, dependencies and large files stay on disk, out of this run's commits and the next's", function(t)
  t.settings({ commit = { max_file_mb = 1 } })
  local files = { [".env"] = "A=1", ["app/.env.local"] = "", deploy = KEY, ["node_modules/a/b.js"] = "", work = "" }
  files["env/pyvenv.cfg"], files["a/__pycache__/a.pyc"] = "", ""
  local run =
    support.build(t, support.plan(2), { done(files, "head -c 2000000 /dev/zero >big; git add -A"), support.worker })
  t.equal(tracked(t), "phase-2.txt work")
  t.equal(select(2, run.output:gsub("note: kept out of the commits", "")), 1)
  for _, part in ipairs({ ".env (may hold secrets)", "big (over 1 MB)", "deploy (may", "env/ (installed" }) do
    t.contains(run.output, part)
  end
  t.lacks(run.output, "__pycache__")
  t.equal(t.sh("cat .env; git diff --cached --name-only"), "A=1")

  wf.fs.write("plan.md", wf.fs.read("plan.md") .. support.phase(3))
  t.agent(support.worker)
  run = t.run("build", "plan.md")
  t.equal({ run.code, tracked(t) }, { 0, "phase-2.txt phase-3.txt work" })
  t.lacks(run.output, "note:")
end)

test("templates, vendored folders, tracked secrets and allowed files land", function(t)
  t.commit({ ["node_modules/old.js"] = "", [".env"] = "A=1" })
  t.settings({ commit = { allow = { "tests/**/*.pem", ".env.ci" } } })
  local files = { [".env.example"] = "", [".env"] = "A=2", ["node_modules/new.js"] = "", ["web/.env.ci"] = "" }
  files["tests/a/key.pem"], files["key_test.py"] = KEY, KEY
  local run = support.build(t, support.plan(1), done(files))
  t.equal(t.sh("git status --short"), "")
  t.lacks(run.output, "kept out")
end)

test("a phase whose only work is withheld is not sent back, and a lane's is kept", function(t)
  local run = support.build(t, support.plan(1), done({ [".env"] = "A=1" }), "--jobs", 2)
  t.equal(support.outcomes(run), "1:unverified:1")
  t.equal(wf.fs.exists(".env"), false)
  t.equal(t.sh("cat " .. run.output:match("is in no commit; it is kept in (%S+)")), "A=1")
end)

for _, jobs in ipairs({ "1", "2" }) do
  test("an agent's own commits that hold a secret are undone without a call, with --jobs " .. jobs, function(t)
    local commit = "git add -A; git commit -qm one; git rm -q --cached .env; git commit -qm two"
    local run = support.build(t, support.plan(1), done({ [".env"] = "A=1", work = "" }, commit), "--jobs", jobs)
    t.equal(support.outcomes(run), "1:unverified:1")
    t.equal(t.sh("git log --format= --name-only -- .env work"), "work")
    t.equal(t.sh("git log -1 --format=%s " .. run.output:match("they were at (%x+)")), "two")
  end)
end

test("a secret in a commit that a remote has goes back to the agent", function(t)
  local run = support.build(t, support.plan(1), {
    done({ [".env"] = "A=1", work = "" }, "git add -A; git commit -qm one; git update-ref refs/remotes/origin/x HEAD"),
    function(call)
      return done({}, call.prompt:match("`(git reset %x+)`"))
    end,
  })
  t.equal(support.outcomes(run), "1:unverified:2")
  t.contains(run.calls[2].prompt, "own commits hold .env (may hold secrets)")
  t.equal(t.sh("git log --format= --name-only -- .env work; cat .env"), "work\nA=1")
end)

test("conflict markers go back, unless they were there before or are an example", function(t)
  t.commit({ fixture = CONFLICT })
  local files =
    { code = CONFLICT, fixture = CONFLICT .. "more\n", ["how.md"] = "Title\n=======\n\n```\n" .. CONFLICT .. "```\n" }
  local run = support.build(t, support.plan(1), { done(files), done({ code = "a" }) })
  t.equal(support.outcomes(run), "1:unverified:2")
  t.contains(run.calls[2].prompt, "markers remain in code\n")
end)

for jobs = 1, 2 do
  test("hooks see what the agent committed with --no-verify, with --jobs " .. jobs, function(t)
    t.commit({ ["plan.md"] = support.plan(1) })
    t.write({ [".git/hooks/pre-commit"] = "#!/bin/sh\n! git diff --cached | grep '^+.*FORBIDDEN'" })
    t.write({ [".git/hooks/commit-msg"] = '#!/bin/sh\n! grep -q sloppy "$1"' })
    t.agent({ done({ work = "FORBIDDEN" }, "git add -A; git commit -qnm sloppy"), done({ work = "fine" }) })
    local run = t.run("build", "plan.md", "--jobs", jobs)
    t.equal(support.outcomes(run), "1:unverified:2")
    t.contains(run.calls[2].prompt, "+FORBIDDEN")
    t.contains(run.output, "note: a git hook refused the work of phase 1, part of which its agent had committed")
    t.contains(run.output, "messages the commit-msg hook refuses: sloppy")
  end)
end
