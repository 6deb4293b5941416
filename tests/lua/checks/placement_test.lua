local placement = require("wf.checks.placement")
local support = require("support")
local test = require("test")

local MONOREPO = {
  Makefile = "test:\n\ttrue\n",
  ["package.json"] = '{ "scripts": { "lint": "true" } }',
  ["README.md"] = "",
  ["root.sh"] = "",
  ["test/a"] = "",
  ["my pkg/Makefile"] = "test unit:\n\ttest ! -e broken\n",
  ["my pkg/package.json"] = '{ "scripts": { "lint": "true", "types": "true" } }',
  ["my pkg/README.md"] = "",
  ["my pkg/t.sh"] = "",
  ["my pkg/spec/a"] = "",
  ["my pkg/my pkg/a"] = "",
}

test("a check moves to the package only if it could not work from the root", function(t)
  t.write(MONOREPO)
  t.write({ ["my pkg/Cargo.toml"] = "" })
  wf.run.started_in = "my pkg/spec"
  for command, place in pairs({
    ["true"] = "root",
    ["make test"] = "root",
    ["make -C 'my pkg' unit"] = "root",
    ["cd 'my pkg' && sh t.sh"] = "root",
    ["sh 'my pkg/t.sh'"] = "root",
    ["sh root.sh t.sh"] = "root",
    ["npm run lint"] = "root",
    ["npm run types --workspaces"] = "root",
    ["grep -q x README.md"] = "root",
    ["test -f unwritten.txt"] = "root",
    ["tool spec"] = "root",
    ["true > t.sh"] = "root",
    ["make unit"] = "my pkg",
    ["npm run types"] = "my pkg",
    ["cargo test"] = "my pkg",
    ["A=1 ./t.sh README.md"] = "my pkg",
    ['test "$(sh t.sh)" = x'] = "my pkg",
    ["pytest spec"] = "my pkg",
    ["pytest spec/unwritten.py::test_a"] = "my pkg",
  }) do
    t.equal({ command, placement.of(command, wf.fs.absolute(".")) or "root" }, { command, place })
  end
end)

test("a dry run in a package names each check with its directory", function(t)
  t.commit(MONOREPO)
  t.commit({ ["my pkg/plan.md"] = support.plan("sh t.sh", "sh root.sh") })
  local output = t.sh("cd 'my pkg' && wf build plan.md --dry-run 2>&1")
  t.contains(output, "Project checks: make test (in my pkg)")
  t.contains(output, "check: sh t.sh, in my pkg")
  t.contains(output, "(check: sh root.sh)")
  t.contains(output, "A phase's own check runs in the project's root, unless")
end)

test("the package's tests judge its plan in a lane, and after a resume from elsewhere", function(t)
  t.commit(MONOREPO)
  t.commit({ ["my pkg/plan.md"] = support.plan("sh t.sh") })
  t.agent({
    "Which port? <phase-status>blocked</phase-status>",
    support.done({ ["my pkg/broken"] = "" }),
    support.done({ ["my pkg/broken"] = false, ["my pkg/work"] = "" }),
  })
  t.sh("cd 'my pkg'; wf build plan.md --jobs 2 || test $? = 3")
  local run = t.answer("80")
  t.like(run.result.phases, { { outcome = "verified", attempts = 3 } })
  t.contains(run.events, { type = "check", data = { command = "sh t.sh", dir = "my pkg", ok = true } })
  t.contains(run.events, { type = "check", data = { command = "cd 'my pkg' && make test", ok = false } })
end)

test("a folder that is no package has the root's check", function(t)
  t.commit({ Makefile = "test:\n", ["docs/Makefile"] = "html:\n", ["docs/plan.md"] = support.plan("") })
  t.contains(t.sh("cd docs && wf build plan.md --dry-run 2>&1"), "make test (in the project's root)")
end)
