local support = require("support")
local test = require("test")

local does, plan, verify = support.does, support.plan, support.verify
local FREE = "dependencies: []"
local INSTALL = 'cp package-lock.json installed; echo run >> "$TMPDIR/setups"'

local function with_lock(t, setup)
  t.commit({ [".gitignore"] = "installed\n", ["package-lock.json"] = "a\n" })
  t.settings({ lanes = { setup = setup } })
end

-- Both phases start from one commit, and the second ends after the first has landed.
local function race(first, second)
  local await = "until git log main | grep -q 'Wf-Phase: 1$'; do sleep 0.02; done; "
  return function(call)
    return call.phase == "1" and does('until [ -e "$TMPDIR/begun" ]; do sleep 0.02; done; ' .. first)
      or does('touch "$TMPDIR/begun"; ' .. await .. second[tonumber(call.attempt)])
  end
end

test("lanes.copy takes files, folders, globs and links, and none is committed", function(t)
  t.commit({ [".gitignore"] = ".env*\ndata/\nnode_modules/\nmine\n" })
  t.write({ [".env.a b"] = "", ["data/a.csv"] = "", ["data/b.bin"] = "", ["web/node_modules/x/i.js"] = "", mine = "" })
  t.sh("ln -s x web/node_modules/y")
  t.settings({ lanes = { copy = { ".env*", "./data/*.csv", "**/node_modules/", "mine", "absent" } } })
  local check = "ls '.env.a b' data/a.csv mine web/node_modules/y/i.js && test -L web/node_modules/y -a ! -e data/b.bin"
  local run = support.build(t, plan(""), nil, "--check", check)
  t.equal({ run.status, support.committed(t) }, { "done", ".gitignore phase-1 plan.md" })
  t.lacks(run.output, "warning")
end)

test("lanes.copy stays inside the project", function(t)
  local run = support.build(t, plan(""), nil, "--set", "lanes.copy=../secret")
  t.like(run, { code = 2, calls = {} })
  t.contains(run.output, "not a path inside the project")
end)

test("a copy that fails pauses the run", function(t)
  t.commit({ [".gitignore"] = ".env\n" })
  t.write({ [".env"] = "", ["../bin/tar"] = "#!/bin/sh\necho no room >&2; exit 2" })
  t.env({ PATH = wf.fs.absolute("../bin") .. ":" .. wf.env("PATH") })
  local run = support.build(t, plan(""), nil, "--set", "lanes.copy=.env")
  t.like(run, { code = 3, calls = {} })
  t.contains(run.output, "no room")
end)

test("a set-up that fails pauses before any agent, and a mended one goes on", function(t)
  local run = support.build(t, plan(verify("test -e made")), nil, "--set", "lanes.setup=echo no network; exit 7")
  t.like(run, { code = 3, calls = {} })
  t.contains(run.output, "ended with exit code 7")
  t.contains(run.output, "no network")
  t.equal(t.resume("--set", 'lanes.setup=cp "$WF_CHECKOUT/plan.md" made').status, "done")
  t.equal(support.committed(t), "phase-1 plan.md")
end)

test("a set-up has a time limit", function(t)
  t.program("install it", { error = "timeout" })
  t.contains(support.build(t, plan(""), nil, "--set", "lanes.setup=install it").output, "`install it` timed out")
end)

test("the set-up is repeated for a new lock file, and for nothing else", function(t)
  with_lock(t, INSTALL)
  local agent = { does("touch one"), does("echo b > package-lock.json"), does("grep b installed > three") }
  t.equal(support.build(t, plan("", "", ""), agent).status, "done")
  t.equal(t.sh('cat "$TMPDIR/setups"'), "run\nrun")
end)

test("a lane gets a merged dependency before it is checked again", function(t)
  with_lock(t, INSTALL)
  local phases = plan(FREE, FREE .. "\n" .. verify("cmp installed package-lock.json"))
  local run = support.build(t, phases, race("echo b > package-lock.json", { "touch two" }))
  t.equal({ run.status, #run.calls }, { "done", 2 })
end)

test("a set-up that fails on merged dependencies goes to the agent that changed some", function(t)
  with_lock(t, "! ls package.json requirements.txt")
  local agent = race("touch package.json", { "touch requirements.txt", "mv requirements.txt two" })
  local run = support.build(t, plan(FREE, FREE), agent)
  t.contains(run.calls[3].prompt, "the lane's set-up")
  t.equal(run.status, "done")
end)

test("a set-up that fails on what has landed is no agent's fault", function(t)
  with_lock(t, "grep a package-lock.json")
  local run = support.build(t, plan("", ""), does("echo b > package-lock.json"))
  t.equal({ run.code, #run.calls }, { 3, 1 })
end)

test("hooks.setup_worktree is repeated too, and need not expect that", function(t)
  local hook = 'function(dir) assert(wf.exec({ "mkdir", "made" }, { cwd = dir }).ok, "it exists") end'
  t.commit({ [".wf/config.lua"] = ("return { hooks = { setup_worktree = %s } }"):format(hook) })
  local run = support.build(t, plan("", ""), { does("touch go.mod"), does("touch two") })
  t.equal(run.status, "done")
  t.contains(run.output, "failed when it was called again")
end)

test("what the set-up changes lands only once an agent has edited it", function(t)
  with_lock(t, "echo setup >> package-lock.json; touch made")
  local untouched = support.build(t, plan(""))
  t.equal({ untouched.status, wf.fs.read("package-lock.json") }, { "done", "a\n" })
  local run = support.build(t, plan("", ""), { does("touch one"), does("echo agent >> package-lock.json") })
  t.equal(run.status, "done")
  t.contains(t.sh("git show HEAD:package-lock.json"), "agent")
  t.lacks(support.committed(t), "made")
end)

test("parked work with a lock file comes back into a new lane, which is set up for it", function(t)
  with_lock(t, "echo setup >> package-lock.json; " .. INSTALL)
  local blocked = { text = "Which? <phase-status>blocked</phase-status>", sh = "echo agent >> package-lock.json" }
  t.equal(support.build(t, plan(verify("grep agent installed")), { blocked, does("touch one") }).code, 3)
  t.equal(t.answer("that").code, 0)
  t.contains(t.sh("git show HEAD:package-lock.json"), "agent")
end)

test("lanes that lack the checkout's dependencies are warned of, with only Verify lines too", function(t)
  t.commit({ [".gitignore"] = "node_modules/\n" })
  t.write({ [".venv/.gitignore"] = "*\n", [".venv/pyvenv.cfg"] = "", ["web/node_modules/a"] = "" })
  t.contains(support.build(t, plan(verify("true"))).output, "lanes lack the checkout's .venv, web/node_modules;")
  t.settings({ lanes = { setup = "mkdir -p .venv web/node_modules" } })
  t.lacks(support.build(t, plan(verify("true")), does("touch more")).output, "lanes lack")
end)

for name, command in pairs({ leaves = "true", commits = "git add -A; git commit -qm work" }) do
  test(("an agent that links dependencies into its lane and %s them lands only its work"):format(name), function(t)
    t.commit({ [".gitignore"] = ".venv/\nnode_modules/\n" })
    t.write({ [".venv/a"] = "", ["node_modules/a"] = "" })
    local link = ("ln -sf %s/.venv %s/node_modules .; "):format(wf.run.project, wf.run.project)
    local run = support.build(t, plan(verify("test -e .venv/a"), ""), does(link .. "touch p$WF_PHASE; " .. command))
    t.equal({ run.status, #run.calls, support.committed(t) }, { "done", 2, ".gitignore p1 p2 plan.md" })
    t.equal(t.sh("ls .venv node_modules | xargs"), ".venv: a node_modules: a")
  end)
end

for name, case in pairs({
  uncommitted = { committed = "notes/plan.md one two" },
  ignored = { files = { [".git/info/exclude"] = "notes\n" }, committed = "one two" },
  ["ignored by an uncommitted rule"] = { files = { ["notes/.gitignore"] = "*\n" }, committed = "one two" },
}) do
  test(("a plan that is %s is in the lane, after a merge too"):format(name), function(t)
    local lines = FREE .. "\n" .. verify("grep -q Part notes/plan.md")
    t.write(case.files or {})
    t.write({ ["notes/plan.md"] = plan(lines, lines) })
    t.agent(race("touch one", { "touch two" }))
    local run = t.run("build", "notes/plan.md", "--jobs", 2)
    t.equal({ run.status, #run.calls, support.committed(t) }, { "done", 2, case.committed })
    t.lacks(wf.fs.read("notes/plan.md"), "NOT STARTED")
    t.lacks(run.output, "edited its lane's copy")
  end)
end
