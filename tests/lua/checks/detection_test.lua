local checks = require("checks")
local support = require("support")
local test = require("test")

local JEST = '{ "scripts": { "test": "jest" } }'
local UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
local PYTEST = "def test_a(): pass\n"

local function assert_detected(t, cases)
  for _, case in ipairs(cases) do
    local dir = support.folder(t, case[1]) .. "/" .. (case.below or ".")
    t.equal({ case[1], checks.detect(dir) or "none" }, { case[1], case[2] })
  end
end

test("compiled languages, make and just", function(t)
  assert_detected(t, {
    { { ["Cargo.toml"] = "[workspace]\nmembers = []\n" }, "cargo test" },
    { { ["Cargo.toml"] = "[package]\n[workspace]\nmembers = []\n" }, "cargo test --workspace" },
    { { ["go.mod"] = "" }, "go test ./..." },
    { { Makefile = "all:\ntest: all\n" }, "make test" },
    { { GNUmakefile = "lint test:\r\n\ttrue\r\n" }, "make test" },
    { { Makefile = "check:\n" }, "make check" },
    { { Makefile = "test := yes\n.PHONY: all\n" }, "none" },
    { { justfile = 'test *args="":\n  true\n' }, "just test" },
    { { ["build.gradle.kts"] = "", gradlew = "" }, "./gradlew test" },
    { { ["app/build.gradle"] = "", gradlew = "" }, "../gradlew test", below = "app" },
    { { ["pom.xml"] = "" }, "mvn test" },
    { { ["A.sln"] = "" }, "dotnet test" },
    { { ["A.sln"] = "", ["A.csproj"] = "" }, "dotnet test A.sln" },
    { { ["A.csproj"] = "Microsoft.NET.Test.Sdk" }, "dotnet test" },
    { { ["A.csproj"] = "<Project/>" }, "none" },
  })
end)

test("JavaScript, alone and in workspaces", function(t)
  local root = '{ "workspaces": ["packages/*"] }'
  local function workspace(name, text)
    return { ["package.json"] = root, ["packages/a/package.json"] = JEST, [name] = text or "" }
  end
  assert_detected(t, {
    { { ["package.json"] = "\239\187\191" .. JEST }, "npm test" },
    { { ["package.json"] = '{ "scripts": { "test": "echo \\"go\\" && jest" } }' }, "npm test" },
    { { ["package.json"] = '{ "scripts": { "test": "echo \\"Error: no test specified\\" && exit 1" } }' }, "none" },
    { { ["package.json"] = "{ not json" }, "none" },
    { { ["package.json"] = JEST, ["pnpm-lock.yaml"] = "" }, "pnpm test" },
    { { ["package.json"] = JEST, ["bun.lock"] = "" }, "bun run test" },
    { { ["package.json"] = "{}", ["bun.lockb"] = "" }, "bun test" },
    { { ["deno.json"] = "{}" }, "deno test" },
    { { ["deno.jsonc"] = '// x\n{ "tasks": { "test": "deno test -A" } }' }, "deno task test" },
    { workspace("package-lock.json"), "npm test --workspaces --if-present" },
    { workspace("pnpm-workspace.yaml", "packages:\n  - packages/**\n"), "pnpm -r test" },
    { workspace(".yarnrc.yml"), "yarn workspaces foreach --all run test" },
    { workspace("bun.lock"), "bun run --filter '*' test" },
    { workspace("yarn.lock"), "yarn test", below = "packages/a" },
    { workspace("packages/a/package.json", "{}"), "none" },
  })
end)

test("Python, with the runner that its environment has", function(t)
  local function with_venv(program, files)
    files[".venv/pyvenv.cfg"], files[".venv/bin/" .. program] = "", ""
    return files
  end
  local tox = "[testenv]\ncommands = pytest\n"
  assert_detected(t, {
    { { ["pyproject.toml"] = "[tool.pytest]", ["uv.lock"] = "" }, "uv run pytest" },
    { { ["tests/test_a.py"] = PYTEST, ["poetry.lock"] = "" }, "poetry run pytest" },
    { { ["setup.cfg"] = "[tool:pytest]\n" }, "python3 -m pytest" },
    { { ["test/unit/test_a.py"] = UNITTEST }, "python3 -m pytest" },
    { { ["test/test_a.py"] = UNITTEST }, "python3 -m unittest discover -s test" },
    { { ["tests/test_a.py"] = UNITTEST, ["tests/__init__.py"] = "" }, "python3 -m unittest discover -s tests -t ." },
    { { ["tests/test_a.py"] = UNITTEST, ["tests/test_b.py"] = PYTEST }, "python3 -m pytest" },
    { { ["tests/test_a.py"] = PYTEST, Makefile = "test:\n" }, "make test" },
    { { ["tox.ini"] = tox }, "tox -e py" },
    { { ["tox.ini"] = "[flake8]\n" }, "none" },
    { with_venv("tox", { ["tox.ini"] = tox, ["test/test_a.py"] = PYTEST }), "tox -e py" },
    { with_venv("pytest", { ["tox.ini"] = tox, ["test/test_a.py"] = UNITTEST }), "python3 -m pytest" },
    { { ["noxfile.py"] = "@nox.session\ndef tests(session):\n" }, "nox -s tests" },
  })
end)

test("with no project check the start warns, and with one it names it", function(t)
  local run = support.build(t, support.plan("true"))
  t.contains(run.events, { type = "unchecked", level = "warn" })
  t.contains(run.output, "--check")
  t.contains(run.output, "Phases' own checks, in the project's root: true")
  run = support.build(t, support.plan(""), nil, "--check", "true")
  t.lacks(run.events, { level = "warn" })
  t.contains(run.output, "Project checks: true (in the project's root)")
end)

test("a runbook is not warned of having no project check", function(t)
  t.commit({ ["plan.md"] = support.plan("") .. "```sh\ntrue\n```\n" })
  local run = t.run("build", "plan.md", "--agent", "shell")
  t.equal(run.status, "done")
  t.lacks(run.events, { type = "unchecked" })
end)
