local support = require("support")
local test = require("test")

local function response(id, result)
  return { id = id, result = result }
end

local function update(fields)
  return { method = "session/update", params = { update = fields } }
end

local function says(text)
  return update({ sessionUpdate = "agent_message_chunk", content = { type = "text", text = text } })
end

local function greeting(name, abilities)
  return response(1, { protocolVersion = 1, agentInfo = { name = name }, agentCapabilities = abilities })
end

-- Calls an agent that says `messages`, and reads what it is sent until its input ends. Returns the reply and that.
local function converse(t, messages, fields, model)
  local lines = require("list").map(messages, function(message)
    return wf.json.encode(message) .. "\n"
  end)
  t.write({ said = table.concat(lines) })
  fields = fields or {}
  fields.role, fields.prompt = "fix", "Go."
  local chosen = require("agent").choose("fix", { agent = "acp:cat said; cat > heard", model = model })
  local reply = require("wf.agent.process").run(chosen, fields, fields.conversation or {})
  local heard = {}
  for line in wf.fs.read("heard"):gmatch("[^\n]+") do
    table.insert(heard, wf.json.decode(line))
  end
  return reply, heard
end

local SESSION, END = response(2, { sessionId = "a/b:c" }), response(3, { stopReason = "end_turn" })

test("a plan is built in one session, with its cost", function(t)
  support.add_plan(t, 2)
  t.agent(support.builds({ cost = 0.25, tokens = 100 }))
  local run = t.run("build", "plan.md", "--agent", "acp:agent")
  t.like(run, { code = 0, result = { cost_usd = 0.5 } })
  t.like(t.calls[2], { resumed = true, conversation = t.calls[1].conversation })
end)

test("errors get their kinds, and a usage limit is waited out", function(t)
  support.add_workflow(t)
  t.agent({ { error = "usage_limit", resets_in = "1h" }, { error = "credentials" } })
  local run = t.run("ask", "--agent", "acp:agent", "--model", "big")
  t.contains(run.error.message, "refused for its credentials")
  assert(run.calls[2].time - run.calls[1].time >= 3600)
end)

test("tools are allowed and shown, other requests refused, and the answer follows the last tool", function(t)
  local options = { { optionId = "no", kind = "reject_once" }, { optionId = "yes", kind = "allow_once" } }
  local reply, heard = converse(t, {
    greeting("Any"),
    SESSION,
    says("Looking."),
    update({ sessionUpdate = "tool_call", toolCallId = "t", kind = "execute", rawInput = {} }),
    { id = 3, method = "session/request_permission", params = { options = options } },
    { id = "x", method = "fs/write_text_file" },
    update({ sessionUpdate = "tool_call_update", toolCallId = "t", rawInput = { command = "ls" } }),
    says("Error: 429 is "),
    says("handled now."),
    update({ sessionUpdate = "usage_update", used = 900, size = 8000 }),
    END,
  }, { tools = support.TOOLS })
  t.like(reply, { text = "Error: 429 is handled now.", context = 900, window = 8000, turns = 1 })
  t.equal({ reply.error, reply.conversation_id }, {})
  t.like(heard[2].params.mcpServers, { { name = "wf" } })
  t.like(heard[4], { id = 3, result = { outcome = { optionId = "yes" } } })
  t.like(heard[5], { id = "x", error = { code = -32601 } })
end)

test("a loaded session's history is no answer, and an unknown session is lost", function(t)
  local loads, talk = greeting("Any", { loadSession = true }), { id = "a/b:c" }
  local reply, heard = converse(t, { loads, says("Old."), response(2, {}), says("New."), END }, { conversation = talk })
  t.equal(reply.text, "New.")
  t.like(heard[2], { method = "session/load", params = { sessionId = "a/b:c" } })
  for _, messages in ipairs({ { loads, { id = 2, error = { code = -32002 } } }, { greeting("Any") } }) do
    t.equal(converse(t, messages, { conversation = talk }).error.kind, "lost_conversation")
  end
end)

test("a turn that did not end well is a failure, though Copilot calls it normal", function(t)
  local limited = { greeting("Copilot"), SESSION, says("Info: Retrying..."), says("Error: 429 Rate limit"), END }
  t.like(converse(t, limited).error, { kind = "usage_limit", message = "Error: 429 Rate limit" })
  t.equal(converse(t, { greeting("Any"), SESSION, response(3, { stopReason = "refusal" }) }).error.kind, "failed")
  t.equal(converse(t, { greeting("Any"), { id = 2, error = { code = -32000 } } }).error.kind, "credentials")
  t.contains(converse(t, { response(1, { protocolVersion = 2 }) }).error.message, "version 2")
end)

test("a model is chosen in the session, or the call fails", function(t)
  local offers = response(2, { sessionId = "s", configOptions = { { id = "m", category = "model" } } })
  local reply, heard = converse(t, { greeting("Any"), offers, { id = 3, error = { code = -32602 } } }, {}, "big")
  t.like(heard[3].params, { configId = "m", value = "big" })
  t.equal(reply.error.kind, "model")
  t.equal(converse(t, { greeting("Any"), SESSION }, {}, "big").error.kind, "model")
end)

test("a turn that is given up is cancelled", function(t)
  local function tool(id)
    return update({ sessionUpdate = "tool_call", toolCallId = id })
  end
  local reply, heard = converse(t, { greeting("Any"), SESSION, tool("a"), tool("b") }, { max_turns = 1 })
  t.contains(reply.error.message, "turns")
  t.like(heard[4], { method = "session/cancel", params = { sessionId = "a/b:c" } })
end)

test("a read-only call, a missing program and a missing command are refused", function(t)
  for message, name in pairs({ ["cannot be held"] = "acp:agent", PATH = "acp:absent -x", ["no command"] = "acp:" }) do
    t.raises(function()
      support.call(name, { read_only = true })
    end, message)
  end
  t.equal(#t.calls, 0)
end)
