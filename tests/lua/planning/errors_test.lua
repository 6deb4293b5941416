local list = require("list")
local support = require("planning_support")
local test = require("test")

local agents, roles = support.agents, support.roles

local function entry(day, command, kind, message, more)
  local fields = more or {}
  fields.timestamp, fields.command = ("2020-01-%02dT10:00:00Z"):format(day), command
  fields.workflow_id, fields.error_type, fields.error_message = "run_" .. day, kind, message
  return wf.json.encode(fields)
end

local LOG = table.concat({
  "\u{feff}" .. entry(1, "/build", "execution_error", "Error at line 12: exit code 127", { ticket = { 7 } }),
  "not JSON",
  entry(2, "/plan", "execution_error", "Error at line 340: exit code 127"),
  "",
  entry(3, "/plan", "execution_error", "Error at line 9: exit code 1", { status = "RESOLVED" }),
  entry(4, "/plan", "agent_error", "\27[31mno\nfile", { repair_plan_path = wf.json.null }),
  '{"error_message": {"odd": 1}, "command": null}',
}, "\r\n")

local function statuses(t, ...)
  return table.concat(list.pluck(t.run("errors", ...).result.entries, "status"), " ")
end

test("errors filters a log as another tool left it", function(t)
  t.write({ log = LOG })
  for expected, words in pairs({
    ["run_1 run_2 run_3 run_4"] = {},
    ["run_2 run_3 run_4"] = { "--command", "plan" },
    ["run_1"] = { "--command", "/build" },
    ["run_3 run_4"] = { "--since", "2020-01-03" },
    ["run_2 run_3"] = { "--type", "execution_error", "--limit", "2" },
    ["run_2"] = { "--workflow-id", "run_2" },
    ["run_3"] = { "--status", "RESOLVED" },
    [""] = { "--since", "2h" },
  }) do
    local run = t.run("errors", "--log-file", "log", words)
    t.equal(table.concat(list.pluck(run.result.entries, "workflow_id"), " "), expected)
    t.equal(run.result.unreadable, 1)
  end
  t.contains(t.wf("errors", "--log-file", "log").stdout, "    no file\n")
  for _, words in ipairs({
    { "--since", "soon" },
    { "--since", "2020" },
    { "--limit", "-1" },
    { "--log-file", "absent" },
  }) do
    t.equal(t.run("errors", words).code, 2)
  end
end)

test("the summary groups by message, whatever the line number, but not across exit codes", function(t)
  t.write({ log = LOG })
  local run = t.run("errors", "--log-file", "log", "--summary", "--limit", 2)
  t.like(run.result, { total = 5, counts = { type = { execution_error = 3 }, day = { ["2020-01-02"] = 1 } } })
  t.like(
    run.result.groups[1],
    { count = 2, pattern = "Error at line N: exit code 127", commands = { "/build", "/plan" } }
  )
  t.contains(run.output, "2 (40%) execution_error")
  t.contains(run.output, "And 2 smaller")
end)

test("repair plans the open errors, and only building that plan resolves them", function(t)
  t.commit({ ["other.md"] = support.plan("Other", support.phase(7)) })
  agents(t, { plan = { { interrupt = "KILL" }, support.plan("Repair", support.phase(1), support.phase(2)) } })
  t.like(t.run("repair"), { code = 0, calls = {}, result = { errors = 0 } })
  t.run("build", "other.md", "--agent-cmd", "exit 1", "--max-iterations", 1, "--set", "build.attempts=1")
  t.equal(statuses(t), "ERROR ERROR")
  t.run("repair", "--type", "agent_error")
  local run = t.resume()
  t.equal(roles(t.calls), "analyse plan plan")
  t.contains(t.calls[1].prompt, "1 (100%) agent_error")
  t.contains(wf.fs.read(run.result.report), "The cause is a typo.")
  t.equal(statuses(t), "FIX_PLANNED ERROR")
  t.equal(t.run("build", "other.md").code, 0)
  t.equal(t.run("build", run.result.plan, "2").code, 0)
  t.equal(statuses(t), "FIX_PLANNED ERROR")
  t.equal(t.run("build", run.result.plan).code, 0)
  t.equal(statuses(t), "RESOLVED ERROR")
end)

test("repair marks another tool's log, keeping what it does not understand", function(t)
  t.commit({ log = LOG })
  agents(t)
  local run = t.run("repair", "--log-file", "log", "--type", "execution_error")
  t.equal(statuses(t, "--log-file", "log"), "FIX_PLANNED FIX_PLANNED RESOLVED ERROR ERROR")
  t.equal(t.run("build", run.result.plan).code, 0)
  local first = t.run("errors", "--log-file", "log").result.entries[1]
  t.like(first, { status = "RESOLVED", ticket = { 7 }, repair_plan_path = wf.fs.absolute(run.result.plan) })
  t.contains(wf.fs.read("log"), "}\r\nnot JSON\r\n{")
  t.contains(wf.fs.read("log"), LOG:match("\r\n\r\n.*"))
end)

test("debug writes a root-cause report and a plan, and resumes after a kill", function(t)
  agents(t, { plan = { { interrupt = "KILL" }, support.plan("Fix") } })
  t.run("debug", "The greeting is misspelt")
  local run = t.resume()
  t.equal(roles(t.calls), "name research analyse plan plan")
  t.equal(
    run.result,
    { plan = support.TOPIC .. "/plans/001_debug_strategy.md", report = support.TOPIC .. "/debug/001_root_cause.md" }
  )
  t.contains(t.calls[5].prompt, "The cause is a typo.")
  t.contains(t.calls[5].prompt, "The greeting is misspelt")
  t.equal(t.run("build", run.result.plan).code, 0)
end)
