local test = require("test")

local PLAN = "# Plan\n\n### Phase 1: Part 1 [NOT STARTED]\n\n- [ ] Write part 1\n"
local WORK = { text = "Did it. <phase-status>done</phase-status>", sh = "echo $$ >> work" }
local GUARD = '[ "$(git rev-parse --abbrev-ref HEAD)" != main ] || { echo "%s"; exit 1; }\n'

local function prepare(t, files, uncommitted)
  files["plan.md"] = PLAN
  t.commit(files)
  t.write(uncommitted or {})
  t.agent(WORK)
end

local function with_hook(t, body, files)
  prepare(t, files or {}, { [".git/hooks/pre-commit"] = "#!/bin/sh\n" .. body })
end

local function refused(t, words, ...)
  local run = t.run("build", "plan.md", ...)
  t.like(run, { code = 2, calls = {} })
  t.contains(run.output, words)
end

local function builds(t, ...)
  local run = t.run("build", "plan.md", ...)
  t.equal({ run.status, #run.calls }, { "done", 1 })
end

test("a signer that cannot work is refused, unless nothing is committed", function(t)
  prepare(t, {})
  t.sh("git config commit.gpgsign true; git config gpg.program false")
  refused(t, "commit.gpgsign is on")
  builds(t, "--no-commit")
end)

test("a signer that fails once is let through", function(t)
  local signer = '#!/bin/sh\ncat > /dev/null; mkdir "$TMPDIR/tried" && exit 1\n'
    .. "printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature"
  prepare(t, {}, { [".git/signer"] = signer })
  t.sh('git config commit.gpgsign true; git config gpg.program "$PWD/.git/signer"')
  builds(t)
end)

test("a committer without an author is refused", function(t)
  prepare(t, {})
  t.sh("git config user.useConfigOnly true; git config --global --unset user.email")
  t.env({ GIT_COMMITTER_EMAIL = "a@example.com" })
  refused(t, "the author")
end)

test("a hook that forbids the branch is refused, with lanes too, and --branch is the remedy", function(t)
  with_hook(t, GUARD:format("no"))
  refused(t, "forbids commits on the branch main: no")
  refused(t, "--branch", "--jobs", 2)
  t.equal(t.sh("git branch --format='%(refname)'; git status --porcelain"), "refs/heads/main")
  builds(t, "--branch", "night")
end)

test("a guard is found behind husky and a script", function(t)
  local files = { [".husky/pre-commit"] = "sh tools/guard.sh", ["tools/guard.sh"] = GUARD:format("no") }
  files[".husky/_/pre-commit"] = '#!/bin/sh\nsh -e "$(dirname "$0")/../$(basename "$0")"'
  prepare(t, files)
  t.sh("git config core.hooksPath .husky/_")
  refused(t, "forbids")
end)

test("a rule for the names of branches is refused by its words, and one that lanes cannot meet", function(t)
  with_hook(t, 'git branch --show-current | grep -q ^T- || { echo "Invalid branch name"; exit 1; }')
  refused(t, "Invalid branch name", "--branch", "night")
  refused(t, "detached HEAD", "--branch", "T-1", "--jobs", 2)
  builds(t, "--branch", "T-1")
end)

test("a hook that names the branch, but objects to something else, is not refused", function(t)
  with_hook(t, 'echo "On branch $(git branch --show-current)"; git diff --cached --name-only | grep work')
  builds(t)
end)

test("a hook that never looks at the branch is not run at the start", function(t)
  with_hook(t, 'echo run >> "$TMPDIR/runs"')
  builds(t)
  t.equal(t.sh('cat "$TMPDIR/runs"'), "run")
end)

test("pre-commit's no-commit-to-branch is read from its configuration", function(t)
  local function configure(more)
    local config = "repos:\n- repo: x\n  hooks:\n  - id: no-commit-to-branch\n    " .. more
    t.commit({ [".pre-commit-config.yaml"] = config, ["plan.md"] = PLAN })
  end
  with_hook(t, ": --config=.pre-commit-config.yaml")
  configure("")
  refused(t, "no-commit-to-branch")
  configure("args: [--branch, dev, '--pattern=release/.*']")
  refused(t, "branch dev", "--branch", "dev")
  refused(t, "branch release/1", "--branch", "release/1")
  builds(t)
  configure("stages: [pre-push]")
  builds(t)
  configure("")
  t.env({ SKIP = "lint,no-commit-to-branch" })
  builds(t)
end)

test("a hook without its interpreter is refused, wherever it is kept", function(t)
  prepare(t, {}, { [".git/hooks/pre-commit"] = "#!/usr/bin/env no-such-shell\n" })
  refused(t, '"no-such-shell"')
  t.write({ ["../hooks/pre-commit"] = "#!/bin/sh\r\n" })
  t.sh('git config core.hooksPath "$PWD/../hooks"')
  refused(t, "cannot run")
end)

for name, body in pairs({
  ["a missing tool"] = "no-such-tool",
  ["a file that cannot be run"] = "./plan.md",
  ["pre-commit's missing tool"] = "echo 'Executable `ruff` not found'; exit 1",
}) do
  test(("a hook with %s pauses the run, and the work is not paid for again"):format(name), function(t)
    with_hook(t, body)
    local run = t.run("build", "plan.md")
    t.equal({ run.code, #run.calls }, { 3, 1 })
    t.contains(run.output, "the pre-commit hook cannot run")
    t.write({ [".git/hooks/pre-commit"] = "#!/bin/sh\n" })
    t.like(t.resume(), { status = "done", calls = {} })
  end)
end

test("a commit-msg hook that cannot run is not blamed on the subject, and a post-commit one stops nothing", function(t)
  prepare(t, {}, { [".git/hooks/commit-msg"] = "#!/no/such\n", [".git/hooks/post-commit"] = "#!/no/such\n" })
  local run = t.run("build", "plan.md")
  t.like(run, { code = 3, calls = {} })
  t.contains(run.output, "the commit-msg hook cannot run")
  t.write({ [".git/hooks/commit-msg"] = false })
  builds(t)
end)
