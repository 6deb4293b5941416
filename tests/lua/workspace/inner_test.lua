-- Submodules and nested repositories, whose contents no commit of the project holds.

local support = require("support")
local test = require("test")

local LANES, STEP, does = support.LANES, support.STEP, support.does

local IN_SUBMODULE =
  "git submodule -q update --init; echo precious > lib/new; git -C lib add new; git -C lib commit -qm New"
local NESTED = "git init -q app; echo precious > app/main; git -C app add main; git -C app commit -qm Main"

test("a commit in a lane's submodule outlives the lane, and the next phase has it", function(t)
  support.start(t, 2)
  support.add_submodule(t)
  t.equal(support.build(t, { does(IN_SUBMODULE), does("cp lib/new copy") }, LANES).status, "done")
  t.equal(t.sh("cat lib/new copy; git status --porcelain"), "precious\nprecious")
  t.equal(t.sh("git rev-parse HEAD:lib"), t.sh("git -C lib rev-parse HEAD"))
end)

test("it is kept even if the checkout does not have the submodule", function(t)
  support.start(t, 1)
  support.add_submodule(t)
  t.sh("git submodule -q deinit lib")
  local store = support.build(t, { does(IN_SUBMODULE) }, LANES).output:match("submodule lib are kept in (%S+),")
  t.equal(t.sh(("git -C %s show $(git rev-parse HEAD:lib):new"):format(store)), "precious")
end)

test("a blocked lane's work in a submodule comes back in a new lane", function(t)
  support.start(t, 1)
  support.add_submodule(t)
  local asks = support.asks(IN_SUBMODULE .. "; echo loose > lib/a")
  t.equal(support.build(t, { asks, does("git -C lib commit -qam Loose") }, LANES).code, 3)
  t.equal(t.sh("ls lib; git worktree list | wc -l"), "a\n1")
  t.equal({ t.answer("continue").status, t.sh("cat lib/new lib/a") }, { "done", "precious\nloose" })
end)

test("a repository that an agent starts in a lane outlives it, and comes back", function(t)
  support.start(t, 1)
  local run = support.build(t, { support.asks(NESTED), does("rm -rf app/.git") }, LANES)
  t.equal(t.sh(("git -C %s show HEAD:main"):format(run.output:match("has been moved to (%S+)"))), "precious")
  t.equal({ t.answer("continue").status, support.files(t) }, { "done", "app/main" })
end)

test("a restart leaves an old lane that holds a repository", function(t)
  support.start(t, 1)
  support.build(t, { { sh = NESTED, interrupt = "KILL" }, STEP }, LANES)
  local lane = t.run("build", "plan.md", "--restart").output:match("the work tree (%S+) of an earlier run holds")
  t.equal(t.sh(("git -C %s/app show HEAD:main"):format(lane)), "precious")
end)

test("submodule.recurse does not stop lanes", function(t)
  support.start_independent(t, 3)
  support.add_submodule(t)
  t.sh("git config submodule.recurse true")
  t.equal(support.build(t, STEP, LANES).status, "done")
  t.equal({ support.files(t), t.sh("git status --porcelain") }, { ".gitmodules lib step-1 step-2 step-3", "" })
end)

test("a person's edit inside a submodule survives a phase that is parked", function(t)
  support.start_independent(t, 2)
  support.add_submodule(t)
  t.write({ ["lib/a"] = "mine" })
  support.build(t, { support.asks("touch half"), STEP }, "--allow-dirty")
  t.equal({ support.files(t), wf.fs.read("lib/a") }, { ".gitmodules lib step-2", "mine" })
end)

test("a new file that a submodule does not track is named", function(t)
  support.start(t, 1)
  support.add_submodule(t)
  local run = support.build(t, { does("touch lib/new one") })
  t.contains(run.output, "in no commit of either repository: lib/new")
end)
