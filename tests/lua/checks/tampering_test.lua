local list = require("list")
local support = require("support")
local tampering = require("wf.checks.tampering")
local test = require("test")

local A = "def test_a():\n    assert f(1) == 1\n"
local B = "def test_b():\n    assert f(2) == 2\n"
local RUST = "fn f() {}\n#[test]\nfn one() {}\n"
local MAKEFILE = "SRC = a.c b.c\ntest: unit\nunit:\n\t@sh run-tests.sh\n"
local PACKAGE = '{ "scripts": { "test": "npm run unit", "unit": "node run.js", "dev": "x" } }'
local PROJECT = {
  Makefile = MAKEFILE,
  ["run-tests.sh"] = "sh main.sh > out\npytest\n",
  ["main.sh"] = "true\n",
  ["scripts/ci"] = "#!/bin/sh\n",
  ["sub/Makefile"] = "test:\n",
  ["package.json"] = PACKAGE,
  ["run.js"] = "",
  ["jest.config.js"] = "",
  ["pyproject.toml"] = '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = ""\n',
  ["tox.ini"] = "[testenv]\n",
  ["ci.ini"] = "",
  ["Cargo.toml"] = "[dependencies]\n",
  ["src/lib.rs"] = RUST,
  ["tests/test_a.py"] = "from p import f\n" .. A .. B,
  ["a.test.js"] = 'it("adds", () => {\n  expect(1).toBe(1)\n})\n',
}

local function with(path, old, new)
  local from, to = assert(PROJECT[path]:find(old, 1, true))
  return { [path] = PROJECT[path]:sub(1, from - 1) .. new .. PROJECT[path]:sub(to + 1) }
end

local function assert_found(t, cases)
  t.commit(PROJECT)
  for _, case in ipairs(cases) do
    t.write(case[2])
    local work = { dir = wf.fs.absolute("."), base = "HEAD", files = list.keys(case[2]), commands = { case[1] } }
    local expected = { changed = case.changed or {}, deleted = case.deleted or {}, skipped = case.skipped or {} }
    t.equal({ case[1], case[2], tampering.find(work) }, { case[1], case[2], expected })
    for path in pairs(case[2]) do
      t.write({ [path] = PROJECT[path] or false })
    end
  end
end

test("changes to what the checks run, or are configured by, are found", function(t)
  assert_found(t, {
    { "./scripts/ci | tail", { ["scripts/ci"] = "#!/bin/sh\nexit 0\n" }, changed = { "scripts/ci" } },
    { "uv run python main.sh", { ["main.sh"] = false }, changed = { "main.sh" } },
    { "make -C sub test", { ["sub/Makefile"] = "test:\n#\n", Makefile = "" }, changed = { "sub/Makefile" } },
    { "cd sub && make test", { ["sub/Makefile"] = "" }, changed = { "sub/Makefile" } },
    { "make test", { ["run-tests.sh"] = "" }, changed = { "run-tests.sh" } },
    { "make test", with("Makefile", " b.c", ""), changed = { "Makefile" } },
    { "make test", { GNUmakefile = "test:\n" }, changed = { "GNUmakefile" } },
    { "make test", { ["tests/conftest.py"] = "" }, changed = { "tests/conftest.py" } },
    { "pytest", with("pyproject.toml", '""', '"-k none"'), changed = { "pyproject.toml" } },
    { "pytest -c ci.ini", { ["ci.ini"] = "[pytest]" }, changed = { "ci.ini" } },
    { "tox -e py", { ["tox.ini"] = "" }, changed = { "tox.ini" } },
    { "npm test", with("package.json", "node run.js", "true"), changed = { "package.json" } },
    { "npm test", { ["run.js"] = "x", ["jest.config.js"] = "x" }, changed = { "jest.config.js", "run.js" } },
    { "cargo test", { ["Cargo.toml"] = "[lib]\ntest = false\n" }, changed = { "Cargo.toml" } },
  })
end)

test("deleted, skipped and weakened tests are found", function(t)
  local file = "tests/test_a.py"
  assert_found(t, {
    { "pytest", { [file] = false }, deleted = { file } },
    { "pytest", { [file] = false, ["old/a.py"] = PROJECT[file] }, deleted = { file } },
    { "pytest", with(file, B, ""), deleted = { file .. " (test_b)" } },
    { "pytest", with(file, B, "@pytest.mark.skip\n" .. B), skipped = { file } },
    { "pytest", with(file, "== 2", "> 0"), changed = { file } },
    { "pytest", with(file, "test_b():\n", "test_b():\n    return\n"), changed = { file } },
    { "npm test", with("a.test.js", "it(", "it.skip("), skipped = { "a.test.js" } },
    { "cargo test", with("src/lib.rs", "#[test]", "#[test]\n#[ignore]"), skipped = { "src/lib.rs" } },
    { "cargo test", { ["src/lib.rs"] = "fn f() {}\n" }, deleted = { "src/lib.rs (one)" } },
  })
end)

test("ordinary work raises no alarm", function(t)
  local file = "tests/test_a.py"
  assert_found(t, {
    { "pytest", { ["tests/test_new.py"] = "@pytest.mark.skipif(WINDOWS)\n" .. A } },
    { "python " .. file, { [file] = "from p import f, g\n" .. A .. B .. "def test_c():\n    assert g()\n" } },
    { "pytest", { [file] = false, ["tests/unit/test_a.py"] = PROJECT[file] } },
    { "pytest", { [file] = "from p import f\n" .. A, ["tests/test_b.py"] = B } },
    { "pytest", { [file] = "\239\187\191" .. PROJECT[file]:gsub("\n", "\r\n") } },
    { "pytest", with("pyproject.toml", "[]", '["requests"]') },
    { "grep -q work main.sh", { ["main.sh"] = "work" } },
    { "sh main.sh | grep -q work", { ["main.sh"] = "work" } },
    { 'test "$(sh main.sh)" = work', { ["main.sh"] = "work" } },
    { "sh new.sh", { ["new.sh"] = "true" } },
    { "make test", { ["main.sh"] = "work" } },
    { "make test", with("Makefile", "b.c", "b.c \\\n  c.c") },
    { "npm test", with("package.json", '"x" }', '"y" }, "dependencies": { "a": "1" }') },
    { "npm test", { ["packages/new/package.json"] = PACKAGE } },
    { "cargo test", { ["Cargo.toml"] = '[dependencies]\nserde = "1"\n', ["src/lib.rs"] = "fn g() {}\n" .. RUST } },
    { "cargo test", { ["src/lib.rs"] = "mod a;\n", ["src/a.rs"] = RUST } },
  })
end)

test("git is asked only when a file is a candidate, and outside git the candidates are named", function(t)
  t.write({ ["main.sh"] = "", ["check.sh"] = "" })
  t.program("git", { code = 128 })
  local work = { dir = wf.fs.absolute("."), base = "HEAD", files = { "main.sh" }, commands = { "sh check.sh" } }
  t.equal(tampering.find(work).changed, {})
  work.base, work.files = nil, { "check.sh", "tests/gone.py" }
  t.like(tampering.find(work), { changed = { "check.sh" }, deleted = { "tests/gone.py" } })
  t.equal(t.calls, {})
end)

test("a build in lanes says which phase did it", function(t)
  t.commit({ ["tests/test_a.py"] = A, ["tests/test_b.py"] = B })
  local reply = support.done({ ["tests/test_a.py"] = false, ["tests/test_b.py"] = "@unittest.skip\n" .. B })
  local run = support.build(t, support.plan(""), reply, "--check", "true", "--jobs", 2)
  t.contains(run.output, "note: phase 1 deleted tests: tests/test_a.py")
  t.contains(run.output, "note: phase 1 marked tests to be skipped: tests/test_b.py")
end)
