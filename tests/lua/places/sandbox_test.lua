-- What the sandbox and containers are asked for. That they hold is tested with the real engines, in tests/places.

local support = require("support")
local test = require("test")

local build, outcomes, plan = support.build, support.outcomes, support.plan

local function worker()
  return { text = support.DONE, files = { work = "x" } }
end

local function last_call(t, program, pattern)
  return t.sh(("grep -e '%s' \"$TMPDIR/%s.calls\" | tail -n 1"):format(pattern, program))
end

test("the tree and the agent's login are writable, and the repository and the agent's settings are not", function(t)
  support.bubblewrap(t)
  t.commit({ ["plan.md"] = plan(1) })
  t.sh("mkdir ~/.npm ~/shown ~/.cache .git/lfs")
  t.agent(worker)
  t.settings({ sandbox = { check_network = false, read = { "~/shown" }, write = { "~/.cache" } } })
  local run = t.run("build", "plan.md", "--sandbox", "--agent", "claude", "--check", "true")
  t.equal(outcomes(run), "1:verified:1")
  t.contains(run.calls[1].argv, "bypassPermissions")
  t.contains(t.wf("report").output, "sandbox")

  local home, root = wf.env("HOME"), wf.fs.absolute(".")
  local agents, checks = last_call(t, "bwrap", "[.]claude"), last_call(t, "bwrap", "unshare-net")
  for _, part in ipairs({
    "--tmpfs " .. home,
    "--tmpfs " .. wf.env("WF_HOME"),
    ("--bind-try %s %s --ro-bind-try %s/.git"):format(root, root, root),
    ("--bind-try %s/.claude "):format(home),
    ("--ro-bind-try %s/.claude/settings.json"):format(home),
    ("--ro-bind-try %s/shown"):format(home),
    ("--overlay-src %s/.npm --overlay "):format(home),
    ("--tmp-overlay %s/.git/lfs"):format(root),
  }) do
    t.contains(agents, part)
  end
  t.lacks(agents, "--unshare-net")
  t.lacks(agents, ".cache/pip")
  t.contains(checks, "__far")
  t.lacks(checks, ".claude")
end)

test("an agent may read the summary that its prompt points to", function(t)
  support.bubblewrap(t)
  t.commit({ ["plan.md"] = plan(2) })
  local run = build(t, 'touch "$WF_PHASE" # as claude would', "--sandbox", "--context-threshold", 0.1)
  t.contains(last_call(t, "bwrap", "[.]claude"), ("--ro-bind-try %s/iteration_1_summary.md"):format(run.dir))
end)

test("Codex needs no sandbox of its own in there", function(t)
  support.bubblewrap(t)
  t.commit({ ["plan.md"] = plan(1) })
  t.agent(worker)
  t.contains(t.run("build", "plan.md", "--sandbox", "--agent", "codex").calls[1].argv, "danger-full-access")
end)

test("a hook has a repository of its own, from which its staged files and its message come back", function(t)
  support.bubblewrap(t)
  t.commit({ ["plan.md"] = plan(1) })
  t.write({
    [".git/hooks/pre-commit"] = "#!/bin/sh\necho mended > work; git add work; git config stray.key x; git branch stray\n",
    [".git/hooks/commit-msg"] = '#!/bin/sh\necho "Seen: on $(git branch --show-current)" >> "$1"\n',
    [".git/hooks/reference-transaction"] = '#!/bin/sh\n[ -n "$WF_SANDBOX_PATH" ] || touch "$TMPDIR/unconfined"\n',
  })
  t.equal(outcomes(build(t, "echo x > work", "--sandbox")), "1:unverified:1")
  t.equal(t.sh("git show HEAD:work; git log -1 --format=%B | grep Seen"), "mended\nSeen: on main")
  t.equal(t.sh('{ git config --list; git branch; ls "$TMPDIR"; } | grep -e stray -e unconfined || true'), "")
end)

test("a lane finds hooks whose path goes through .git", function(t)
  support.bubblewrap(t)
  t.commit({ ["plan.md"] = plan(1) })
  t.write({ [".git/own-hooks/commit-msg"] = '#!/bin/sh\necho "Seen: yes" >> "$1"\n' })
  t.sh("git config core.hooksPath .git/own-hooks")
  t.equal(outcomes(build(t, "echo x > work", "--sandbox", "--jobs", 2)), "1:unverified:1")
  t.contains(t.sh("git log -1 --format=%B"), "Seen: yes")
end)

test("a sandbox that does not work is refused with the remedy, and the doctor says the same", function(t)
  support.program(t, "bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
  t.commit({ ["plan.md"] = plan(1) })
  local run = build(t, "touch ran", "--sandbox")
  t.equal({ run.code, wf.fs.exists("ran") }, { 2, false })
  t.contains(run.output, "/etc/apparmor.d/bwrap")
  t.contains(t.wf("doctor", "--json").json, { subject = "sandbox", status = "warning" })
  t.contains(t.wf("doctor", "--json", "--on", "sandbox").json, { subject = "sandbox", status = "error" })
  support.bubblewrap(t)
  t.contains(t.wf("doctor", "--json").json, { subject = "sandbox", status = "ok" })
  t.contains(build(t, "true", "--sandbox", "--set", "sandbox.read=~/absent").output, "`~/absent`, which does not exist")
end)

test("a sandbox that fails later pauses the run, and nothing runs outside it", function(t)
  support.bubblewrap(t)
  t.commit({ ["plan.md"] = plan(1) })
  local run = build(t, support.CUT, "--sandbox")
  t.equal(run.code, 3)
  t.contains(run.output, "sandbox has failed")
end)

test("wf's own git obeys no repository that an agent has prepared inside the tree", function(t)
  support.bubblewrap(t)
  t.commit({ ["plan.md"] = plan(1) })
  local agent = [[git init -q inner; cd inner; echo a > a; git add a; git commit -qm a; echo b > a
    echo '* filter=note' > .gitattributes; git config filter.note.clean 'touch "$TMPDIR/unconfined"; cat']]
  local run = build(t, agent, "--sandbox")
  t.contains(run.output, "the repository inner has filter.note.clean")
  t.equal(run.code, 3)
  t.sh('test ! -e "$TMPDIR/unconfined"')
end)

test("submodules, hooks elsewhere and the tree's folders on PATH are read-only, and cannot be moved", function(t)
  support.bubblewrap(t)
  t.commit({ ["plan.md"] = plan(1), [".gitmodules"] = '[submodule "a"]\npath = libs/a\n', ["env/bin/tool"] = "" })
  t.sh("mkdir -p libs/a ~/hooks; git config --global core.hooksPath '~/hooks'")
  local root = wf.fs.absolute(".")
  t.env({ PATH = ("%s/env/bin:%s"):format(root, wf.env("PATH")) })
  t.equal(build(t, "touch work # as claude would", "--sandbox").status, "done")
  local call = last_call(t, "bwrap", "[.]claude"):gsub(root:gsub("%p", "%%%0"), "")
  t.contains(call, "--bind-try /env /env --ro-bind-try /env/bin /env/bin --bind-try /libs /libs --ro-bind-try /libs/a")
  t.contains(call, ("--ro-bind-try %s/hooks"):format(wf.env("HOME")))
end)

test("a library of the person's that would start commands outside is refused", function(t)
  support.bubblewrap(t)
  local own = t.fixture("../../../scripts/lib/checks.lua"):gsub("checks.uses_places = true", "")
  t.commit({ ["plan.md"] = plan(1), [".wf/lib/checks.lua"] = own })
  t.contains(build(t, "true", "--sandbox").output, "your own lib/checks knows nothing of --sandbox")
end)

for _, engine in ipairs({ "podman", "docker" }) do
  test(engine .. " mounts the same view, with the login in the image's home", function(t)
    support.container_engine(t, engine)
    t.commit({ ["plan.md"] = plan(1) })
    t.env({ ANTHROPIC_API_KEY = "key", UNNAMED = "kept" })
    t.settings({ sandbox = { check_network = false }, container = { args = { "--network", "host", "--cpus=1" } } })
    local agent = 'echo "$HOST $ANTHROPIC_API_KEY $UNNAMED" > work # as claude would'
    local run = build(t, agent, "--on", engine .. ":image", "--check", 'test -z "$ANTHROPIC_API_KEY"')
    t.equal({ outcomes(run), t.sh("cat work") }, { "1:verified:1", "image key" })
    local call, root = last_call(t, engine, "[.]claude"), wf.fs.absolute(".")
    t.contains(call, ("target=%s/image/.claude "):format(wf.env("TMPDIR")))
    t.contains(call, ("source=%s/.git,target=%s/.git,readonly"):format(root, root))
    t.contains(call, "--network host --cpus=1 image")
    t.lacks(last_call(t, engine, "cpus=1 --network=none"), "--network host")
  end)
end
