local list = require("list")
local support = require("support")
local test = require("test")

local DONE = "Did it. <phase-status>done</phase-status>"
local FIRST = "phases/01-core/01-01-PLAN.md"

local function summary_of(id)
  return (".planning/phases/%s/%s-SUMMARY.md"):format(id:find("^01") and "01-core" or "02-shell", id)
end

local function good(call)
  return { text = DONE, files = { [call.phase] = tostring(call.number), [summary_of(call.phase)] = "By the agent.\n" } }
end

-- An agent that writes no summary for these plans.
local function failing(...)
  local ids = list.set({ ... })
  return function(call)
    return ids[call.phase] and { text = DONE, files = { [call.phase] = tostring(call.number) } } or good(call)
  end
end

local function called(run)
  return table.concat(list.pluck(run.calls, "phase"), " ")
end

local function outcomes(run)
  return table.concat(list.pluck(run.result.phases, "outcome"), " ")
end

test("each plan gets a fresh agent, in dependency order, and one commit", function(t)
  support.gsd_project(t)
  t.agent(good)
  t.equal(t.run("ralph", "--dry-run").result.order, { "01-01", "01-03", "01-02", "02-01" })
  local run = t.run("ralph")
  t.equal({ run.code, called(run), run.result.iterations }, { 0, "01-01 01-03 01-02 02-01", 4 })
  t.equal(list.pluck(run.calls, "resumed"), {})
  t.contains(run.calls[1].prompt, "write its summary to " .. summary_of("01-01"))
  t.equal(wf.fs.read(summary_of("02-01")), "By the agent.\n")
  t.contains(wf.fs.read(".planning/ROADMAP.md"), "| 1. Core | 3/3 | Complete |")
  t.equal(t.sh("git status --short; git log --oneline --grep Wf-Phase | wc -l"), "4")
  t.like(t.run("ralph", "."), { code = 0, calls = {} })
end)

test("--start-from leaves out only what comes before", function(t)
  support.gsd_project(t)
  t.agent(good)
  t.equal(t.run("ralph", "--start-from", "09-09").code, 2)
  t.equal(called(t.run("ralph", "--start-from", "01-03")), "01-03 01-02 02-01")
end)

test("a failure pauses by default, and Retry tells a fresh agent what was wrong", function(t)
  support.gsd_project(t, { [FIRST] = support.gsd_plan("must_haves:\n  artifacts: [wanted]\n  key_links: [the API]") })
  t.agent(function(call)
    local reply = good(call)
    reply.files.wanted = call.number > 1 and "" or nil
    return reply
  end)
  local run = t.run("ralph", ".planning/" .. FIRST)
  t.like(run, { code = 3, reason = "needs_input" })
  t.contains(run.output, "Plan 01-01 failed: must_haves: the artifact wanted does not exist")
  t.contains(run.output, 'not checked: the key link from "the API" names no file')
  t.equal(wf.fs.exists(summary_of("01-01")), false)
  run = t.answer("retry")
  t.equal({ run.code, called(run), list.pluck(run.calls, "resumed") }, { 0, "01-01", {} })
  t.contains(run.calls[1].prompt, "the artifact wanted does not exist")
end)

test("Skip moves on to what can run, and is never success", function(t)
  support.gsd_project(t)
  t.agent(failing("01-01"))
  local run = t.run("ralph", "--on-failure", "skip")
  t.equal({ run.code, called(run), outcomes(run) }, { 3, "01-01 01-03", "skipped pending unverified pending" })
  t.contains(run.output, "was not written")
  t.equal({ wf.fs.exists("01-01"), t.sh("git status --short") }, { false, "" })
  t.agent(good)
  run = t.resume()
  t.equal({ run.code, called(run) }, { 0, "01-01 01-02 02-01" })
end)

test("a skipped plan stays skipped while another failure is decided", function(t)
  support.gsd_project(t)
  t.agent(failing("01-01", "01-03"))
  t.run("ralph")
  t.equal(called(t.answer("skip")), "01-03")
  local run = t.answer("skip")
  t.equal({ run.code, called(run) }, { 3, "" })
  t.contains(run.output, "plan 01-01, 01-03 was skipped")
end)

test("unattended, Retry gives up and Abort stops; a resume tries again", function(t)
  support.gsd_project(t)
  t.agent(failing("01-01"))
  local run = t.run("ralph", "--on-failure", "retry")
  t.equal({ run.code, run.reason, called(run) }, { 1, "stuck", "01-01 01-01 01-01" })
  run = t.run("ralph", "--on-failure", "abort")
  t.equal({ run.code, run.reason, called(run) }, { 130, "user_abort", "01-01" })
end)

test("a crash of the agent aborts, whatever --on-failure says", function(t)
  support.gsd_project(t)
  t.agent({ error = "crash" })
  local run = t.run("ralph", "--on-failure", "skip")
  t.equal({ run.code, called(run), outcomes(run) }, { 1, "01-01", "failed pending pending pending" })
  t.contains(run.output, "the agent crashed")
end)

test("a decision is asked for before the work, and verification after it", function(t)
  local tasks = '<task type="checkpoint:decision">\n<decision>Which store?</decision>\n</task>\n'
    .. '<task type="checkpoint:human-verify">\n<how-to-verify>Open the page</how-to-verify>\n</task>'
  support.gsd_project(t, { [FIRST] = support.gsd_plan("wave: 1", tasks) })
  t.agent(good)
  local run = t.run("ralph", ".planning/" .. FIRST)
  t.equal({ run.code, called(run) }, { 3, "" })
  t.contains(run.output, "Which store?")
  t.lacks(run.output, "Open the page")
  run = t.answer("SQLite")
  t.contains(run.calls[1].prompt, "Their answer: SQLite")
  t.contains(run.output, "Open the page")
  t.equal({ run.code, wf.fs.exists("01-01"), wf.fs.exists(summary_of("01-01")) }, { 3, true, false })
  run = t.answer("The button is missing")
  t.contains(run.calls[1].prompt, "The button is missing")
  run = t.answer("approved")
  t.equal({ run.code, called(run), wf.fs.read(summary_of("01-01")) }, { 0, "", "By the agent.\n" })
end)

test("--jobs builds a wave at once", function(t)
  support.gsd_project(t)
  t.agent(good)
  local run = t.run("ralph", "--jobs", 2)
  t.equal({ run.code, outcomes(run) }, { 0, "unverified unverified unverified unverified" })
  t.equal({ wf.fs.read(summary_of("01-03")), t.sh("git status --short") }, { "By the agent.\n", "" })
end)

test("outside a GSD project it is refused", function(t)
  local run = t.run("ralph")
  t.equal(run.code, 2)
  t.contains(run.output, "there is no .planning here")
end)

test("the pause file holds up the next plan, and is not committed", function(t)
  support.gsd_project(t)
  -- Stands in for the person, who removes the file while the run sleeps.
  t.commit({ [".wf/config.lua"] = 'function wf.sleep() wf.fs.remove(".planning/.pause") end return {}' })
  t.agent(function(call)
    local reply = good(call)
    reply.files[".planning/.pause"] = call.number == 1 and "" or nil
    return reply
  end)
  local run = t.run("ralph", ".planning/phases/01-core")
  t.equal({ run.code, called(run) }, { 0, "01-01 01-03 01-02" })
  t.contains(run.output, "Paused while .planning/.pause exists")
  t.equal(t.sh("git log --oneline -- .planning/.pause"), "")
end)

local function history()
  local rows = {}
  for number, outcome, id in wf.fs.read(".planning/STATE.md"):gmatch("| (%d+) | [^|]+ | (%u+) | ([%d-]+):") do
    table.insert(rows, ("%s %s %s"):format(number, outcome, id))
  end
  return rows
end

test("Retry, Skip and Abort each have a row in the history, and Skip moves Next Action on", function(t)
  support.gsd_project(t)
  t.agent(failing("01-01", "01-03"))
  t.run("ralph")
  t.answer("retry")
  t.answer("skip")
  t.contains(wf.fs.read(".planning/STATE.md"), "Description: Execute plan 01-03 (skipped 01-01)")
  t.equal(t.answer("abort").code, 130)
  local rows = { "1 RETRY 01-01", "2 SKIPPED 01-01", "3 ABORTED 01-03" }
  t.equal(history(), rows)
  t.agent(good)
  t.resume()
  t.equal(history(), list.concat(rows, { "4 RETRY 01-03", "5 SUCCESS 01-03" }))
  t.equal(t.sh("git status --short"), "")
end)

test("the rows of failures outlast the undoing of an agent's marks, in lanes too", function(t)
  for jobs = 1, 2 do
    t.sh("rm -rf .planning 01-01")
    support.gsd_project(t)
    local replies = { failing("01-01"), good }
    t.agent(function(call)
      return table.remove(replies, 1)(call)
    end)
    t.equal(t.run("ralph", ".planning/" .. FIRST, "--on-failure", "retry", "--jobs", jobs).code, 0)
    t.equal({ history(), t.sh("git status --short") }, { { "1 RETRY 01-01", "2 SUCCESS 01-01" }, "" })
  end
end)

local HALTED = "---\nstatus: halted\n---\nThe spike failed.\n"

test("a halted plan holds up those that need it until a person has it run again", function(t)
  support.gsd_project(t, { ["phases/01-core/01-01-SUMMARY.md"] = HALTED })
  t.agent(good)
  local run = t.run("ralph")
  t.equal({ run.code, called(run) }, { 3, "01-03" })
  t.contains(run.output, "It halted: see " .. summary_of("01-01"))
  t.agent(failing("01-01"))
  t.contains(t.answer("Use the other library").output, "says that the plan halted")
  t.equal(wf.fs.read(summary_of("01-01")), HALTED)
  t.agent(good)
  run = t.answer("retry")
  t.equal({ run.code, called(run) }, { 0, "01-01 01-02 02-01" })
  t.equal({ wf.fs.read(summary_of("01-01")), t.sh("git status --short") }, { "By the agent.\n", "" })
end)

test("a plan whose agent says that it halted is not accepted", function(t)
  support.gsd_project(t)
  t.agent({ text = DONE, files = { work = "", [summary_of("01-01")] = HALTED } })
  local run = t.run("ralph", "--on-failure", "abort")
  t.equal({ run.code, wf.fs.exists(summary_of("01-01")) }, { 130, false })
  t.contains(run.output, "The spike failed.")
end)

test("superseded and backlog plans are left out, and out of the counts", function(t)
  support.gsd_project(t, {
    [FIRST] = support.gsd_plan("status: superseded"),
    ["phases/999.1-idea/999.1-01-PLAN.md"] = support.gsd_plan("wave: 1"),
  })
  t.agent(good)
  local run = t.run("ralph")
  t.equal({ run.code, called(run) }, { 0, "01-03 01-02 02-01" })
  t.contains(wf.fs.read(".planning/ROADMAP.md"), "| 1. Core | 2/2 | Complete |")
  t.contains(wf.fs.read(".planning/STATE.md"), "Command: /gsd:plan-phase 3")
  t.equal(t.run("ralph", ".planning/phases/999.1-idea", "--dry-run").result.order, { "999.1-01" })
end)

test("a human check is put to a person, and a test that is MISSING is not run", function(t)
  local task = '<task type="auto"><verify><automated>MISSING - Wave 0 writes it</automated>\n'
    .. "<automated>test -f 01-01</automated><human-check>Open the page</human-check></verify></task>"
  support.gsd_project(t, { [FIRST] = support.gsd_plan("wave: 1", task) })
  t.agent(good)
  local run = t.run("ralph", ".planning/" .. FIRST, "--plan-checks")
  t.equal({ run.code, called(run) }, { 3, "01-01" })
  t.contains(run.output, "[human-check]\nOpen the page")
  t.equal(outcomes(t.answer("approved")), "verified")
end)

test("with commit_docs off, the planning is kept up but never committed", function(t)
  for jobs, config in ipairs({ '{"commit_docs": false}', '{"planning": {"commit_docs": false}}' }) do
    t.sh("rm -rf .planning 0*")
    support.gsd_project(t, { ["config.json"] = config })
    t.sh("git rm -qr --cached .planning; git commit -qam private")
    t.agent(good)
    local run = t.run("ralph", "--jobs", jobs)
    t.equal({ run.code, wf.fs.exists(summary_of("02-01")), #history() }, { 0, true, 4 })
    t.equal(t.sh("git ls-files .planning; git status --short"), "?? .planning/")
  end
end)

test("a message does not use up a plan's one try, and the project's documents are named", function(t)
  support.gsd_project(t)
  t.commit({ [".planning/PROJECT.md"] = "", [".planning/phases/01-core/01-RESEARCH.md"] = "" })
  t.agent(function(call)
    return { text = DONE, files = good(call).files, sh = call.number == 1 and "wf tell Use tabs" or nil }
  end)
  local run = t.run("ralph", "--agent", "codex")
  t.equal({ run.code, called(run) }, { 0, "01-01 01-01 01-03 01-02 02-01" })
  t.contains(run.calls[1].prompt, "- .planning/phases/01-core/01-RESEARCH.md\n- .planning/PROJECT.md")
  t.contains(run.calls[2].prompt, "Use tabs")
end)
