local support = require("support")
local test = require("test")

local build, outcomes, plan = support.build, support.outcomes, support.plan
local WORK = 'echo "$HOST" > "phase-$WF_PHASE"'

local function project(t, phases, lines, files)
  support.ssh(t)
  t.write(files or {})
  t.commit({ ["plan.md"] = plan(phases, lines) })
end

test("lanes are spread over the hosts, with only the variables that are named", function(t)
  project(t, 2, "dependencies: []")
  t.env({ NAMED = "sent", UNNAMED = "kept" })
  t.settings({ places = { env = { "NAMED", "GIVEN=a b" } } })
  local agent = 'test -f "$WF_PLAN" && echo "$HOST $NAMED $GIVEN $UNNAMED" > "phase-$WF_PHASE"'
  local run = build(t, agent, "--on", "ssh:one,two", "--jobs", 2, "--check", 'test -n "$HOST"')
  t.equal(outcomes(run), "1:verified:1 2:verified:1")
  t.equal(t.sh("sort phase-?"), "one sent a b \ntwo sent a b")
  t.contains(t.wf("report").output, "ssh:two")
  t.equal(support.far_trees(t), "")
end)

test("all that git can hold comes back: commits, deletions, modes, links and a repository inside", function(t)
  project(t, 1, "", { old = "x", [".gitignore"] = "*.log\n" })
  local agent = [[
    echo a > "é b"; git add .; git commit -qm own; rm old; printf '\0\377' > bin; chmod +x bin; ln -s bin link
    echo x > kept.log; git add -f kept.log; echo x > dropped.log; git init -q inner; echo x > inner/file]]
  t.equal(outcomes(build(t, agent, "--on", "ssh:one")), "1:unverified:1")
  t.equal(
    t.sh("git ls-files -z ':!.wf' | xargs -0; git log --format=%s -2; git status --porcelain --ignored ':!.wf'"),
    ".gitignore bin inner/file kept.log link plan.md é b\nPhase 1: Part 1\nown"
  )
  t.sh([[test -x bin -a -L link && printf '\0\377' | cmp - bin]])
end)

-- One link each makes the copy, fills it, runs the agent and removes it.
for bytes, links in pairs({ [1000] = "4", [2000000] = "5" }) do
  test(("a build whose agent writes %d bytes takes %s links"):format(bytes, links), function(t)
    project(t, 1)
    build(t, ("head -c %d /dev/urandom > noise"):format(bytes), "--on", "ssh:one")
    t.equal(t.sh([[git cat-file -s HEAD:noise; grep -c ' __far$' "$TMPDIR/ssh.calls"]]), bytes .. "\n" .. links)
  end)
end

test("a host's own Git LFS keeps no file from coming back", function(t)
  project(t, 1, "", { [".gitattributes"] = "*.bin filter=lfs\n", ["old.bin"] = "pointer" })
  t.sh(
    [[mkdir "$TMPDIR/one"; printf '[filter "lfs"]\nclean = echo pointer\nsmudge = false\nrequired\n' > "$TMPDIR/one/.gitconfig"]]
  )
  t.equal(outcomes(build(t, "echo content > new.bin", "--on", "ssh:one")), "1:unverified:1")
  t.equal(t.sh("cat new.bin"), "content")
end)

test("a lost host costs no attempt, and the next is given the work so far, the copies and the set-up", function(t)
  project(t, 1, "", { [".gitignore"] = ".env\ninstalled\n" })
  t.write({ [".env"] = "copied" })
  t.settings({ lanes = { copy = { ".env" }, setup = "cp .env installed" } })
  local agent = [[
    case $WF_ATTEMPT$HOST in
      1one) echo first > first ;;
      2one) echo lost > lost; touch "$FAR/one.down"; %s ;;
      2two) cat first installed > done ;;
    esac]]
  local run = build(t, agent:format(support.CUT), "--on", "ssh:one,two", "--check", "test ! -e first -o -e done")
  t.equal(outcomes(run), "1:verified:2")
  t.contains(run.output, "ssh:one is lost")
  t.equal(t.sh("cat done; echo; ls"), "first\ncopied\ndone\nfirst\nplan.md")

  t.contains(t.wf("gc", "--older-than", "0s").output, "Cannot reach ssh:one")
  t.sh('rm "$TMPDIR/one.down"')
  t.contains(t.wf("gc", "--dry-run").output, "Would remove what")
  t.contains(t.wf("gc").output, "Removed what")
  t.equal(support.far_trees(t), "")
end)

-- An agent that writes `first`, and loses its host once a snapshot has that. One may be on its way as it begins.
local LOSES_ITS_HOST = [[
  [ $HOST = one ] || { cp first seen; exit; }
  echo first > first
  for _ in 1 2; do
    rm -f "$WF_HOME"/projects/*/runs/*/places/*.snapshot
    until ls "$WF_HOME"/projects/*/runs/*/places/*.snapshot; do sleep 0.05; done
  done
  touch "$FAR/one.down"; %s; sleep 600]]

test("an agent whose host is lost in a long call goes on from a snapshot of that call", function(t)
  project(t, 1)
  t.settings({ places = { env = { "WF_HOME" }, snapshot_interval = 1 } })
  local run = build(t, LOSES_ITS_HOST:format(support.CUT), "--on", "ssh:one,two")
  t.equal({ outcomes(run), t.sh("git show HEAD:seen") }, { "1:unverified:1", "first" })
end)

test("a resume that cannot reach the host goes on from the snapshot too", function(t)
  project(t, 1)
  t.settings({ places = { env = { "WF_HOME", "WF_TEST_PID" }, snapshot_interval = 1 } })
  build(t, LOSES_ITS_HOST:format("kill -9 $WF_TEST_PID"), "--on", "ssh:one,two")
  t.equal({ outcomes(t.resume()), t.sh("git show HEAD:seen") }, { "1:unverified:1", "first" })
end)

test("the checkout's submodules go there, and what is done in them comes back", function(t)
  project(t, 2)
  support.submodules(t)
  local agent = [[
    if [ $WF_PHASE = 2 ]; then cat libs/a/file libs/a/b/file > seen
    elif [ $WF_ATTEMPT = 1 ]; then echo edited > libs/a/file
    else git -C libs/a commit -qam edited; fi]]
  local run = build(t, agent, "--on", "ssh:one", "--set", "lanes.setup=git submodule update --init --recursive")
  t.contains(run.output, "the changes inside the submodule libs/a would be in no commit")
  t.equal(outcomes(run), "1:unverified:2 2:unverified:1")
  t.equal(t.sh("cat seen; git -C libs/a log -1 --format=%s $(git rev-parse HEAD:libs/a)"), "edited\nb\nedited")
  t.equal(support.far_trees(t), "")
end)

test("a check whose host is lost has neither passed nor failed", function(t)
  project(t, 1)
  local check = ('test ! -e phase-1 || { [ $HOST = two ] || { touch "$FAR/one.down"; %s; }; exit 1; }'):format(
    support.CUT
  )
  local run =
    build(t, WORK, "--on", "ssh:one,two", "--check", check, "--max-iterations", 1, "--set", "build.attempts=1")
  t.equal(outcomes(run), "1:failed:1")
  t.contains(run.output, "ended with exit code 1")
end)

test("a link that fails and is back at once loses nothing", function(t)
  project(t, 1)
  local run = build(t, ("[ -e begun ] || { echo yes > begun; %s; }"):format(support.CUT), "--on", "ssh:one,two")
  t.contains(run.output, "the link to ssh:one failed")
  t.equal({ outcomes(run), t.sh("cat begun") }, { "1:unverified:1", "yes" })
end)

test("with no place left the run pauses, and a resume may go elsewhere", function(t)
  project(t, 1)
  local agent = ('[ $HOST = two ] || { touch "$FAR/one.down"; %s; }; %s'):format(support.CUT, WORK)
  t.like(build(t, agent, "--on", "ssh:one"), { code = 3 })
  t.contains(t.resume().output, "ssh:one does not work: no route to one")
  t.equal(outcomes(t.resume("--on", "ssh:one,two")), "1:unverified:1")
end)

test("a command that takes down every place it is given pauses the run", function(t)
  project(t, 1)
  t.contains(build(t, support.CUT, "--on", "ssh:one").output, "lane 1 has lost its place 3 times running")
end)

for _, signal in ipairs({ "TERM", "KILL" }) do
  test(("after SIG%s the agent goes on with its files"):format(signal), function(t)
    project(t, 1)
    t.settings({ places = { env = { "WF_TEST_PID" } } })
    local agent = ("[ -e begun ] || { echo yes > begun; kill -%s $WF_TEST_PID; sleep 600; }"):format(signal)
    build(t, agent, "--on", "ssh:one")
    t.equal(support.far_trees(t) == "", signal == "TERM")
    t.equal(outcomes(t.resume()), "1:unverified:1")
    t.equal({ t.sh("git show HEAD:begun"), support.far_trees(t) }, { "yes", "" })
  end)
end

test("a note that version 1 of the format left is still collected", function(t)
  project(t, 1)
  local run = build(t, WORK, "--on", "ssh:one")
  t.write({ note = (t.fixture("fixtures/note-v1.json"):gsub("/scratch", wf.env("TMPDIR"))) })
  t.sh(('mkdir "$TMPDIR/one/.cache/wf/2-left"; mv note "%s/places/wf-0123456789ab.json"'):format(run.dir))
  t.contains(t.wf("gc").output, "left on ssh:one")
  t.equal(support.far_trees(t), "")
end)

test("the lanes of --worktree go there too", function(t)
  project(t, 1, "", { [".gitignore"] = "installed\n" })
  t.settings({ lanes = { setup = 'test -n "$HOST" && touch installed' } })
  t.equal(outcomes(build(t, WORK, "--on", "ssh:one", "--worktree", "--check", "test -e installed")), "1:verified:1")
  t.equal({ t.sh("git show wf/plan:phase-1"), support.far_trees(t) }, { "one", "" })
end)

test("hooks run here in the sandbox, with a set-up of their own", function(t)
  project(t, 1, "", { [".gitignore"] = "installed\n" })
  support.bubblewrap(t)
  t.write({ [".git/hooks/pre-commit"] = '#!/bin/sh\ntest -z "$HOST" -a -e installed -a -n "$WF_SANDBOX_PATH"\n' })
  t.settings({ lanes = { setup = "touch installed" } })
  t.equal(outcomes(build(t, WORK, "--on", "ssh:one", "--check", "test -e installed")), "1:verified:1")
end)

test("with no sandbox, hooks run only if the person says that they may be unconfined", function(t)
  project(t, 1)
  support.program(t, "bwrap", "echo 'no user namespaces' >&2; exit 1")
  t.write({ [".git/hooks/pre-commit"] = '#!/bin/sh\ntouch "$TMPDIR/hook-ran"\n' })
  local refused = build(t, WORK, "--on", "ssh:one")
  t.contains(refused.output, "places.confine_hooks = false")
  t.equal({ refused.code, support.far_trees(t) }, { 2, "" })
  t.equal(outcomes(build(t, WORK, "--on", "ssh:one", "--set", "places.confine_hooks=false")), "1:unverified:1")
  t.sh('test -e "$TMPDIR/hook-ran"')
end)

test("a hook that an agent adds is not run for want of a sandbox", function(t)
  project(t, 1)
  support.program(t, "bwrap", "echo 'no user namespaces' >&2; exit 1")
  t.sh("git config core.hooksPath hooks")
  local agent = [[mkdir hooks; echo 'touch "$TMPDIR/hook-ran"' > hooks/pre-commit; chmod +x hooks/pre-commit]]
  t.contains(build(t, agent, "--on", "ssh:one").output, "places.confine_hooks = false")
  t.sh('test ! -e "$TMPDIR/hook-ran"')
  support.bubblewrap(t)
  t.equal(outcomes(t.resume()), "1:unverified:1")
end)

test("a script's tasks and checks go there too, and its checkout is only read", function(t)
  local flow = [[
    local agent = require("agent")
    return { args = { agent.args }, run = function(args)
      local result = require("wf.task").run({ id = "a", title = "A", prompt = "Do it", checks = { "grep one phase-a" } })
      local checked = require("checks").run("touch litter; echo $HOST; cat uncommitted")
      local _, refusal = pcall(agent.call, agent.choose("fix", args), { role = "fix", prompt = "Write" })
      return { result.outcome, checked.output, wf.fs.exists("litter"), refusal.message }
    end }]]
  project(t, 1, "", { ["flow.lua"] = flow })
  t.write({ uncommitted = "mine" })
  local run = t.run("flow.lua", "--on", "ssh:one", "--agent-cmd", WORK)
  t.equal(run.result, { "verified", "one\nmine", false, "with --on ssh:one, an agent can change files only in a lane" })
  t.equal(support.far_trees(t), "")
end)

-- Its first check is cancelled once `$FAR/cancel` exists.
local CANCELS_A_CHECK = [[
  return { args = { require("agent").args }, run = function()
    local seen
    require("wf.worktree").use({ id = "a", title = "A" }, function(tree)
      local function check(command)
        return require("checks").run(command, { cwd = tree.dir }).output
      end
      pcall(wf.parallel, {
        function() check(%q) end,
        function()
          wf.exec({ "sh", "-c", 'until [ -e "$TMPDIR/cancel" ]; do sleep 0.05; done' })
          error("enough")
        end,
      })
      seen = check("echo $HOST; ls")
      return false
    end)
    return seen
  end }]]

test("a check that is cancelled while its work is on its way keeps its host and its work", function(t)
  project(t, 1, "", { ["flow.lua"] = CANCELS_A_CHECK:format('touch made .git/index.lock "$FAR/slow"') })
  local stall = '[ ! -e "$TMPDIR/slow" ] || { mv "$TMPDIR/slow" "$TMPDIR/cancel"; sleep 600; }'
  t.sh(("sed -i '1a %s' ../bin/ssh"):format(stall))
  local run = t.run("flow.lua", "--on", "ssh:one,two")
  t.equal({ run.result, support.far_trees(t) }, { "one\nflow.lua\nmade\nplan.md", "" })
end)

test("the work of a cancelled check whose host is lost never arrives late", function(t)
  local flow = CANCELS_A_CHECK:format('touch made "$FAR/one.down" "$FAR/cancel"; sleep 600')
  project(t, 1, "", { ["flow.lua"] = flow })
  local run = t.run("flow.lua", "--on", "ssh:one,two")
  t.equal(run.result, "two\nflow.lua\nplan.md")
  t.lacks(t.sh(('cat "%s"/places/*.json'):format(run.dir)), "is_ahead")
end)

test("each lane has a Pod, with the spec of the settings", function(t)
  support.kubectl(t)
  local settings = "return { k8s = { spec = { hostNetwork = true, containers = { { imagePullPolicy = 'Never' } } } } }"
  t.commit({ ["plan.md"] = plan(1), [".wf/config.lua"] = settings })
  t.equal(outcomes(build(t, WORK, "--on", "k8s:registry/image:1")), "1:unverified:1")
  local container = { name = "lane", image = "registry/image:1", imagePullPolicy = "Never" }
  local spec = { hostNetwork = true, restartPolicy = "Never", containers = { container } }
  t.like(wf.json.decode(t.sh('cat "$TMPDIR/pod.json"')), { kind = "Pod", spec = spec })
  t.equal(t.sh('grep -c -e "--context=test create" -e "--context=test delete" "$TMPDIR/kubectl.calls"'), "4")
end)

test("what cannot work is refused before anything is done", function(t)
  project(t, 1)
  support.kubectl(
    t,
    { phase = "Pending", containerStatuses = { { state = { waiting = { reason = "ImagePullBackOff" } } } } }
  )
  t.sh('touch "$TMPDIR/two.down"')
  t.write({ [".wf/lib/places/empty.lua"] = "return {}" })
  local function refuses(words, ...)
    local run = build(t, WORK, ...)
    t.contains(run.output, words)
    t.equal(run.code, 2)
  end
  refuses("ssh:two does not work: no route to two", "--on", "ssh:one,two")
  refuses("its Pod does not start: ImagePullBackOff", "--on", "k8s:image")
  refuses("there is no place `shh`", "--on", "shh:one")
  refuses("must give a `program`", "--on", "empty:one")
  refuses("does not say where", "--on", "ssh:one,")
  refuses("names no host", "--on", "ssh:-v")
  refuses("takes one image", "--on", "podman:a,b")
  refuses("comes back as commits", "--on", "ssh:one", "--no-commit")
  refuses("`absent`, which is not on PATH in ssh:one", "--on", "ssh:one", "--check", "absent")
  refuses("a second or more", "--on", "ssh:one", "--set", "places.patience=0")
end)
