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
