local support = require("support")
local test = require("test")

test("codex gets the network by a setting, which is named when its lack made a command fail", function(t)
  support.add_workflow(t)
  local function after(output)
    local record = '{"payload":{"type":"function_call_output","output":"' .. output .. '"}}'
    local path = "~/.codex/sessions/1/2/3/rollout-a.jsonl"
    return {
      sh = ("mkdir -p ~/.codex/sessions/1/2/3; %s > %s"):format(wf.text.quote({ "echo", record }), path),
      events = { { type = "thread.started", thread_id = "a" }, { type = "turn.completed" } },
    }
  end
  t.agent(after("Process exited with code 0 source.js: if (code === ENOTFOUND)"))
  t.lacks(t.run("ask", "--agent", "codex").output, "network")
  t.agent(after("Process exited with code 6 curl: Could not resolve host"))
  t.contains(t.run("ask", "--agent", "codex").output, "codex was denied the network; to allow it, set codex.network")
  t.lacks(t.run("ask", "--agent", "codex", "--set", "codex.network=true").output, "network")
  t.contains(support.argv(t), "sandbox_workspace_write.network_access=true")
end)

test("gemini is kept from taking a word for a file with a similar name", function(t)
  t.commit({ ["src/OverrideRules.java"] = "", ["docs/plan.md"] = "" })
  t.agent("Done.")
  support.call("gemini", { prompt = "Add @Override and @Test as @docs/plan.md says." })
  t.contains(t.calls[1].prompt, "Add \\@Override and @Test as @docs/plan.md says.")
end)

for _, name in ipairs({ "opencode", "copilot" }) do
  test(name .. " builds a plan in one conversation", function(t)
    support.add_plan(t, 2)
    t.agent(support.builds())
    t.equal(t.run("build", "plan.md", "--agent", name, "--model", "big").code, 0)
    t.like(t.calls[2], { resumed = true, conversation = t.calls[1].conversation, model = "big" })
  end)

  test(name .. " is read as it was recorded", function(t)
    local function recorded(case)
      return { events = t.fixture(("../../agents/fixtures/%s/%s.jsonl"):format(name, case)) }
    end
    t.like(support.replay(t, name, recorded("tool-shell")), { text = "Done.", acted = true, turns = 1 })
    t.equal(support.replay(t, name, recorded("auth")).error.kind, "credentials")
    t.equal(support.replay(t, name, recorded("unknown-model")).error.kind, "model")
  end)
end

test("opencode and copilot are told of read-only calls and tools", function(t)
  t.agent("Done.")
  support.call("copilot", { read_only = true, tools = support.TOOLS })
  t.contains(support.argv(t), "--available-tools=view,grep,rg,glob,wf-note")
  support.call("opencode", { read_only = true, tools = support.TOOLS })
  local config = t.calls[2].env.OPENCODE_CONFIG_CONTENT
  t.contains(config, '"permission":{"*":"deny",')
  t.contains(config, "__tools")
end)

test("opencode's steps add up, and its silent retry is seen", function(t)
  local steps = { events = t.fixture("../../agents/fixtures/opencode/tool-shell.jsonl") }
  t.like(support.replay(t, "opencode", steps), { tokens = 42280, context = 21200, cost = 0.06375 + 0.00735 })
  local logged = 'level=ERROR message="stream error" small=false agent=build error.error="AI_APICallError: Rate limit"'
  local reply = support.replay(t, "opencode", { events = "", stderr = logged }, { patient = false })
  t.like(reply.error, { kind = "usage_limit", message = "Rate limit" })
end)

test("copilot's usage is read from its file, and its 429 is a usage limit", function(t)
  local usage = { inputTokens = 900, cacheReadTokens = 500, outputTokens = 10 }
  local totals = wf.json.encode({ modelMetrics = { m = { usage = usage } }, lastCallInputTokens = 600 })
  local reply = support.replay(t, "copilot", function(call)
    return { text = "Done.", sh = wf.text.quote({ "echo", totals }) .. " > " .. wf.text.quote({ call.argv[6] }) }
  end)
  t.like(reply, { tokens = 910, context = 600 })
  local limited = { events = t.fixture("../../agents/fixtures/copilot/rate-limit.jsonl"), code = 1 }
  t.equal(support.replay(t, "copilot", limited).error.kind, "usage_limit")
end)
