local support = require("support")
local test = require("test")

local INIT = { type = "system", subtype = "init", session_id = "a" }
local NONE_LEFT = { type = "system", subtype = "background_tasks_changed", tasks = {} }

local function result(text)
  return { type = "result", result = text }
end

local function backgrounded(input)
  local use = { type = "tool_use", id = "use", name = "Bash", input = input }
  return {
    INIT,
    { type = "assistant", message = { content = { use } } },
    { type = "system", subtype = "background_tasks_changed", tasks = { { task_id = "b", description = "make" } } },
    { type = "system", subtype = "task_started", task_id = "b", tool_use_id = "use" },
  }
end

-- For how many seconds the program may go on after each event.
local function patience(events)
  local reply, seconds = { text = "", facts = {} }, {}
  for index, event in ipairs(events) do
    require("agents.claude").read(event, reply, function() end)
    seconds[index] = reply.wait_until and math.floor(reply.wait_until - wf.now() + 3) // 5 * 5
      or reply.complete and "exit"
      or "any"
  end
  return { table.unpack(seconds, 5) }
end

test("a result is not the last while a command runs in the background", function(t)
  local list, claim = require("list"), result("<phase-status>done</phase-status>")
  local slow, server = backgrounded({}), backgrounded({ run_in_background = true })
  t.equal(patience(list.concat(slow, { claim, NONE_LEFT, INIT, claim })), { 1200, "exit", "any", "exit" })
  t.equal(patience(list.concat(server, { result("I will wait.") })), { 1200 })
  t.equal(patience(list.concat(server, { claim })), { 15 })
  t.equal(patience(list.concat(slow, { { type = "result", is_error = true } })), { "exit" })
end)

test("background work is ended at its limit, and the result is kept", function(t)
  support.add_workflow(t)
  for said, input in pairs({ ["at claude.background_timeout"] = {}, ["left `make`"] = { run_in_background = true } }) do
    local lines = require("list").map(require("list").concat(backgrounded(input), { result("Kept.") }), function(event)
      return wf.json.encode(event)
    end)
    t.write({ ["never-ends"] = ("#!/bin/sh\ncat <<'END'\n%s\nEND\nsleep 600"):format(table.concat(lines, "\n")) })
    local run = t.run("ask", "--set", "claude.background_timeout=0.1", "--set", "claude.program=./never-ends")
    t.equal(run.result, "Kept.")
    t.contains(run.output, said)
  end
end)

test("a call that may write has the web and skills, and no work tree of its own", function(t)
  t.agent("Done.")
  t.settings({ claude = { permission_mode = "bypassPermissions" } })
  support.call("claude")
  t.contains(support.argv(t), "Bash,WebFetch,WebSearch,Skill --disallowedTools EnterWorktree --permission-mode bypass")
  support.call("claude", { read_only = true })
  t.lacks(support.argv(t), "bypass")
end)

test("each denied tool is in the log and the report, with the setting that allows it", function(t)
  support.add_plan(t, 2)
  local ending = result("<phase-status>done</phase-status>")
  ending.permission_denials = {
    { tool_name = "Write", tool_use_id = "1", tool_input = { file_path = ".claude/a.md" } },
    { tool_name = "mcp__db__query", tool_use_id = "2" },
  }
  local protected = { type = "system", subtype = "permission_denied", tool_use_id = "1" }
  protected.decision_reason_type = "safetyCheck"
  t.agent(support.builds({ events = { protected, ending } }))
  for _, text in ipairs({ t.run("build", "plan.md").output, (t.wf("report").stdout:gsub("\\", "")) }) do
    t.contains(text, "claude was denied Write (.claude/a.md); to allow it, set claude.permission_mode")
    t.contains(text, 'add "mcp__db__query" to claude.allowed_tools')
  end
end)

test("the tokens of subagents count", function(t)
  local ending = result("Done.")
  ending.usage = { input_tokens = 100 }
  ending.model_usage_since_last_result = { a = { inputTokens = 100 }, b = { inputTokens = 50, outputTokens = 5 } }
  t.equal(support.replay(t, "claude", { events = { ending, INIT, ending } }).tokens, 310)
end)

test("a message waits for the next prompt, and is kept until a call has answered it", function(t)
  for _, name in ipairs({ "claude", "codex", "acp:agent" }) do
    local inbox = require("agent").inbox()
    t.equal(inbox:send("Use tabs."), false)
    t.agent({ { error = "failed" }, "Done.", "Done." })
    local prompts = {}
    for index = 1, 3 do
      support.call(name, { inbox = inbox })
      prompts[index] = t.calls[#t.calls].prompt
    end
    t.equal(prompts, { "Go.\n\nUse tabs.", "Go.\n\nUse tabs.", "Go." })
  end
end)
