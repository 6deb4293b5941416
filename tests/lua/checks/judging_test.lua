local checks = require("checks")
local pipelines = require("wf.checks.pipelines")
local support = require("support")
local test = require("test")

local PIPELINES = {
  ["sh red.sh 2>&1 | tail -5"] = false,
  ["sh red.sh | tee log | sed 's/a/b/' | sort | head -1 > shown # why"] = false,
  ["sh red.sh |\n  cat"] = false,
  ["(seq 1 200000; exit 1) | head -1"] = false,
  ["true && { sh red.sh; } | tail && true"] = false,
  ["for i in 1 2; do sh red.sh | tail; done"] = false,
  ["for i in 1 2; do sh red.sh; done | tail"] = false,
  ["set -e\nsh red.sh | tail\ntrue"] = false,
  ["echo a | grep b | head"] = false,
  ["echo b | sort -c | cat && exec true | tail"] = true,
  ["seq 1 200000 | head -1"] = true,
  ["yes | head -1"] = true,
  ["seq 1 200000 | grep -q 1"] = true,
  ["sh red.sh 2>&1 | grep -q usage"] = true,
  ["sh red.sh | tail -1 | grep -q usage"] = true,
  ["sh red.sh | awk '/usage/ { exit 0 }'"] = true,
  ["! sh red.sh | grep -q absent"] = true,
  ["! sh red.sh | tail"] = true,
  ["sh red.sh | tail || true"] = true,
  ["if sh red.sh | tail; then false; fi"] = true,
  ['test "$(sh red.sh | tail -1)" = usage'] = true,
  ["test 'a | tail' = \"a | ${unset:-tail}\""] = true,
  ["case tail in head|tail) true;; *) false;; esac"] = true,
  ["f() { true | tail; }; f"] = true,
  ["cat > text <<END\na | tail\nEND\ngrep -qx 'a . tail' text"] = true,
}

test("a pipeline that ends in a display filter is judged by the command before it, in bash and in sh", function(t)
  t.write({ ["red.sh"] = "echo usage; exit 2" })
  for command, passes in pairs(PIPELINES) do
    t.equal({ command, checks.run(command, {}).ok }, { command, passes })
    t.equal({ command, wf.exec({ "sh", "-c", pipelines.script(command) }).ok }, { command, passes })
  end
  t.like(checks.run("(seq 1 9; exit 3) | tail -1", {}), { output = "9", failure = "ended with exit code 3" })
end)

test("bars that bash does not take for pipes are left alone", function(t)
  for _, command in ipairs({ "[[ tail =~ ^(head|tail)$ ]]", "(( 1 | cat ))", "diff <(a | sort) <(b | sort)" }) do
    t.equal(pipelines.script(command), command)
  end
end)

local function count(run, program)
  return #require("list").filter(run.calls, function(call)
    return call.program == program
  end)
end

test("a detected check that times out at the start is not run again", function(t)
  t.commit({ Makefile = "test:\n" })
  t.program("make test", { error = "timeout" })
  local run = support.build(t, support.plan("", ""))
  t.equal({ run.status, support.outcomes(run), count(run, "make test") }, { "done", "unverified unverified", 1 })
  t.contains(run.output, "so it is not run again in this run")
end)

test("a named one runs once more at the end", function(t)
  t.program("suite", { { error = "timeout" }, "ok" })
  local run = support.build(t, support.plan("", ""), nil, "--check", "suite")
  t.equal({ run.status, count(run, "suite") }, { "done", 2 })
end)

test("a resume with another limit tries it again", function(t)
  t.program("suite", { { error = "timeout" }, "ok", "ok", "ok" })
  support.build(
    t,
    support.plan(""),
    { "Why? <phase-status>blocked</phase-status>", support.worker },
    "--check",
    "suite"
  )
  t.resume("--set", "check.timeout=2h")
  t.equal(support.outcomes(t.answer("Because")), "verified")
end)

test("a flaky first run is named, and the check counts all the same", function(t)
  local runs = 0
  t.program("suite", function()
    runs = runs + 1
    return { code = (runs == 1 or wf.fs.exists("broken")) and 1 or 0 }
  end)
  local replies = { support.done({ broken = "" }), support.done({ broken = false, work = "" }) }
  local run = support.build(t, support.plan(""), replies, "--check", "suite")
  t.like(run.result.phases, { { outcome = "verified", attempts = 2 } })
  t.contains(run.output, "the check `suite` is flaky")
  t.lacks(run.output, "red already")
end)

test("a flake after a phase costs no call of the agent", function(t)
  t.program("suite", { "ok", { code = 1, files = { log = "" } }, "ok", "ok" })
  local run = support.build(t, support.plan(""), nil, "--check", "suite")
  t.like(run.result.phases, { { outcome = "verified", attempts = 1 } })
  t.contains(run.events, { type = "check", data = { task = "1", flaky = true } })
end)

test("a check that mends the files and then passes is not flaky", function(t)
  local format = "! grep -qs ugly work || { echo neat > work; false; }"
  local run = support.build(t, support.plan(""), { support.done({ work = "ugly" }) }, "--check", format)
  t.equal({ support.outcomes(run), t.sh("git show HEAD:work") }, { "verified", "neat" })
  t.lacks(run.output, "flaky")
end)
