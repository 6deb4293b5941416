local list = require("list")
local test = require("test")

local COMMAND = [[
Prose about `if ! x` is no finding.

```bash
# if ! commented
echo "if ! quoted"
if ! grep -q "a; b" file; then
  echo absent
elif ! true; then
  :
fi
if ! a && b; then :; fi
cat <<'END'
if ! inside; then
END
```

```python
if ! other:
```
]]

local function places(run)
  return list.map(run.result.findings, function(finding)
    return ("%s:%d %s"):format(finding.path:match("[^/]*$"), finding.line, finding.rule)
  end)
end

test("audit finds `if !` in shell blocks, and rewrites only a lone command", function(t)
  t.write({ [".claude/commands/a.md"] = COMMAND, [".claude/docs/b.md"] = COMMAND })
  local run = t.run("audit")
  t.equal(run.code, 1)
  t.equal(places(run), { "a.md:6 negated_if", "a.md:8 negated_if", "a.md:11 negated_if", "a.md:13 negated_if" })
  t.equal(wf.fs.read(".claude/commands/a.md"), COMMAND)
  t.equal(t.run("audit", ".claude/commands", "--fix").code, 1)
  t.equal(#places(t.run("audit")), 3)
  t.contains(wf.fs.read(".claude/commands/a.md"), "if ! inside; then")
end)

test("the rewritten test behaves as before, under set -e too", function(t)
  local block = "set -e\n  if ! test -f $1; then\n  echo absent\nelse\n  echo present\nfi\n"
  t.write({ ["commands/a.md"] = ("```sh\n" .. block .. "```\n"):gsub("\n", "\r\n"), here = "" })
  t.equal(t.run("audit", "--fix").code, 0)
  t.lacks(wf.fs.read("commands/a.md"):gsub("\r\n", ""), "\n")
  t.equal(t.sh([[tr -d '\r' < commands/a.md | grep -v '```' > s; sh s here; sh s gone]]), "present\nabsent")
end)

test("audit mends test scripts, once", function(t)
  t.write({
    ["tests/good.sh"] = "#!/bin/sh\nexport WF_TEST_MODE=1\n",
    ["tests/unit/a b.sh"] = "\u{feff}# About.\n# export CLAUDE_TEST_MODE=1\necho $CLAUDE_TEST_MODE",
    ["build.sh"] = "make",
  })
  t.sh("ln -s /nowhere tests/link.sh")
  t.equal(places(t.run("audit")), { "a b.sh:1 not_executable", "a b.sh:1 no_shebang", "a b.sh:1 no_test_mode" })
  t.equal(t.run("audit", "--fix").code, 0)
  t.equal(t.sh("'tests/unit/a b.sh'"), "1")
  t.like(t.run("audit"), { code = 0, result = { files = 2, findings = {} } })
  t.equal(t.run("audit", "absent").code, 2)
end)

test("a lone command is rewritten however the statement is laid out", function(t)
  local block = [[
if ! test -f "a; then b"; then echo one; fi
if ! test -f \
  gone; then # why
  echo two
fi
if ! test -f gone
then echo three; fi
]]
  t.write({ ["commands/a.md"] = "```sh\n" .. block .. "```\n" })
  t.equal(t.run("audit", "--fix").code, 0)
  t.lacks(wf.fs.read("commands/a.md"), "!")
  t.equal(t.sh("grep -v '```' commands/a.md | sh -e"), "one\ntwo\nthree")
end)

test("audit looks below tests/, claims no fix that would be undone, and says when it saw nothing", function(t)
  t.write({
    ["tests/unit/off.sh"] = "#!/bin/sh\nexport CLAUDE_TEST_MODE=0\n",
    ["lib/test_a.sh"] = "#!/bin/sh\n",
    ["docs/a.md"] = "",
  })
  t.like(t.run("audit", "tests/unit", "--fix"), { code = 1, result = { findings = { { fixed = false } } } })
  t.equal(places(t.run("audit", "lib")), { "test_a.sh:1 no_test_mode" })
  t.contains(t.run("audit", "docs").output, "nothing was audited")
  t.sh("mkdir ../dotfiles && ln -s ../dotfiles .claude")
  local run = t.run("audit")
  t.equal(run.code, 2)
  t.contains(run.output, "`wf audit .claude`")
end)

test("a command file that is not UTF-8 is mended, and keeps its bytes", function(t)
  t.sh([[mkdir commands; printf 'caf\351\n```sh\nif ! a; then :; fi\n```\n' > commands/a.md]])
  t.equal(t.run("audit", "--fix").code, 0)
  assert(wf.fs.read("commands/a.md"):find("^caf\233\n```sh\nWF_EXIT=0\n"))
end)

test("a line is not called fixed while an `if !` is left on it", function(t)
  t.write({ ["commands/a.md"] = "```sh\nif ! a; then :; elif ! b; then :; fi\n```\n" })
  t.like(t.run("audit", "--fix"), { code = 1, result = { findings = { { fixed = false } } } })
end)
