-- Git as people configure it, and git on a bad day.

local support = require("support")
local test = require("test")

local LANES, STEP, does = support.LANES, support.STEP, support.does

local SIGNER = [[#!/bin/sh
case "$*" in *--verify*) echo "gpg: Good signature" >&2; exit;; esac
if ! grep -q 'Try the signer'; then
echo try >> "$TMPDIR/tries"
[ "$(wc -l < "$TMPDIR/tries")" -gt "$FAILURES" ] || { echo "the card is not inserted" >&2; exit 1; }
fi
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\n\nstand-in\n-----END PGP SIGNATURE-----\n']]

-- Has git sign with a program whose first `failures` calls for real commits fail.
local function sign(t, failures)
  t.write({ ["../signer"] = SIGNER })
  t.env({ FAILURES = failures })
  t.sh("git config commit.gpgsign true; git config log.showSignature true; git config gpg.program $PWD/../signer")
end

local function is_signed(t, commit)
  return t.sh("git cat-file commit " .. commit):find("\ngpgsig ") ~= nil
end

test("an agent's commit that is replayed keeps its author and is signed again", function(t)
  support.start_independent(t, 2)
  sign(t, 0)
  local own = "touch own; git add own; git commit -qm Own --author 'Agent <agent@example.invalid>'"
  t.contains(support.build(t, { support.asks(own), STEP, STEP }).output, " Own\n")
  local run = t.answer("continue")
  t.equal({ run.status, support.history(t) }, { "done", "Phase 2, Own, Phase 1" })
  t.equal({ is_signed(t, "HEAD"), is_signed(t, "HEAD^"), is_signed(t, "HEAD~2") }, { true, true, true })
  t.equal(t.sh("git log --no-show-signature -1 --format=%an HEAD^"), "Agent")
end)

test("with log.showSignature, a resume still knows its own commit", function(t)
  support.start(t, 1)
  sign(t, 0)
  support.hook(
    t,
    "reference-transaction",
    '[ "$1" = committed ] && grep -q refs/heads/main || exit 0; rm "$0"; kill -9 "$WF_TEST_PID"'
  )
  t.equal(support.build(t, { STEP }).code, nil)
  local run = t.resume()
  t.equal({ run.status, support.history(t) }, { "done", "Phase 1" })
  t.equal(run.result.phases[1].commit, t.sh("git rev-parse HEAD"))
end)

test("a commit that fails twice is made at the third try", function(t)
  support.start(t, 1)
  sign(t, 2)
  t.equal({ support.build(t, { STEP }).status, is_signed(t, "HEAD") }, { "done", true })
end)

test("a commit that keeps failing pauses every lane, and the resume lands them all", function(t)
  support.start_independent(t, 3)
  sign(t, 3)
  local together =
    does('touch "step-$WF_PHASE" "$TMPDIR/at-$WF_PHASE"; cd "$TMPDIR"; until ls at-1 at-2 at-3; do sleep 0.02; done')
  local run = support.build(t, together, "--jobs", 3)
  t.contains(run.output, "git cannot commit")
  t.equal({ run.code, support.history(t), t.sh("git status --porcelain") }, { 3, "", "" })
  run = t.resume()
  t.like(run, { status = "done", calls = {} })
  t.equal(support.files(t), "step-1 step-2 step-3")
  for _, phase in ipairs(run.result.phases) do
    t.contains(t.sh("git rev-list main"), phase.commit)
  end
end)

test("a lock that is held for a moment is waited for", function(t)
  support.start(t, 1)
  -- The lock goes once it has stopped a command.
  support.wrap_git(
    t,
    [["$GIT" "$@" 2> "$TMPDIR/said"; code=$?; cat "$TMPDIR/said" >&2
    grep -q index.lock "$TMPDIR/said" && rm .git/index.lock; exit $code]]
  )
  t.equal(support.build(t, { does("touch one .git/index.lock") }).status, "done")
  t.equal({ support.files(t), t.sh("git status --porcelain") }, { "one", "" })
end)

for ending, reply in pairs({ ["timed out"] = { error = "timeout" }, ["died with wf"] = { interrupt = "KILL" } }) do
  test(("the lock of an agent that %s is cleared"):format(ending), function(t)
    support.start(t, 1)
    local locking = { sh = "touch .git/index.lock", error = reply.error, interrupt = reply.interrupt }
    local run = support.build(t, { locking, STEP })
    run = run.code and run or t.resume()
    t.contains(run.output, "removed .git/index.lock")
    t.equal({ run.status, support.files(t) }, { "done", "step-1" })
  end)
end

test("a lock from before the agent's call is never cleared", function(t)
  support.start(t, 1)
  t.sh("touch -t 200001010000 .git/index.lock")
  t.equal(support.build(t, { { error = "timeout" }, STEP }).code, 3)
  assert(wf.fs.exists(".git/index.lock"))
end)

test("hooks in an ignored folder judge a lane's commit too", function(t)
  support.start(t, 1, nil, { [".gitignore"] = ".hooks\n" })
  t.write({ [".hooks/pre-commit"] = "#!/bin/sh\ntest -e tidy || { echo untidy; exit 1; }" })
  t.sh("git config core.hooksPath .hooks")
  local run = support.build(t, { STEP, does("touch tidy") }, LANES)
  t.contains(run.calls[2].prompt, "untidy")
  t.equal(support.files(t), ".gitignore step-1 tidy")
end)

test("what a hook mends is checked again, and lands", function(t)
  support.start(t, 1, '\n**Verify**: `cat step-1 >> "$TMPDIR/seen"`')
  support.hook(t, "pre-commit", "grep -q tidy step-1 || { echo tidy > step-1; exit 1; }")
  support.hook(t, "commit-msg", 'echo "Reviewed: yes" >> "$1"')
  t.equal(support.build(t, { STEP }).status, "done")
  t.equal(t.sh('cat "$TMPDIR/seen"; git show HEAD:step-1; git status --porcelain'), "step\ntidy\ntidy")
  t.contains(t.sh("git log -1 --format=%B"), "Reviewed: yes")
end)

test("work that a hook breaks does not land", function(t)
  support.start(t, 1, "\n**Verify**: `grep -q step step-1`")
  support.hook(t, "pre-commit", 'rm "$0"; echo broken > step-1; git add step-1')
  local run = support.build(t, { STEP, STEP }, LANES)
  t.contains(run.calls[2].prompt, "after a git hook changed the files")
  t.equal({ support.history(t), t.sh("git show HEAD:step-1") }, { "Phase 1", "step" })
end)

for mode, args in pairs({ ["in the checkout"] = {}, ["in a lane"] = LANES }) do
  test("a new file outside a sparse checkout is committed, and none is deleted, " .. mode, function(t)
    support.start(t, 1, nil, { ["near/file"] = "", ["far/file"] = "" })
    t.sh("git sparse-checkout set near .wf")
    t.equal(support.build(t, { does("mkdir new; touch new/file") }, args).status, "done")
    t.equal({ support.files(t), wf.fs.exists("far") }, { "far/file near/file new/file", false })
  end)
end

test("a detached HEAD is built on, and no branch moves", function(t)
  support.start(t, 2)
  t.sh("git switch -q --detach")
  t.equal(support.build(t, STEP, LANES).status, "done")
  t.equal({ support.history(t), support.history(t, "main") }, { "Phase 1, Phase 2", "" })
end)

test("the lock of a check that was killed is cleared", function(t)
  support.start(t, 1, "\n**Verify**: `test -e second || { touch .git/index.lock; kill -9 $$; }`")
  local run = support.build(t, { STEP, does("touch second") })
  t.contains(run.output, "removed .git/index.lock")
  t.equal({ run.status, support.files(t) }, { "done", "second step-1" })
end)
