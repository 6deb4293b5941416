local support = require("support")
local test = require("test")

local function choose(role, choice)
  local chosen = require("agent").choose(role, choice)
  return { chosen.name, chosen.model or chosen.command }
end

test("a flag comes before a role's setting, and that before the general one", function(t)
  t.settings({ agent = { name = "gemini", model = "pro", roles = { review = { name = "codex" } } } })
  t.equal(choose("plan"), { "gemini", "pro" })
  t.equal(choose("review"), { "codex" })
  t.equal(choose("review", { agent = "claude", model = "opus" }), { "claude", "opus" })
  t.equal(choose("review", { agent_cmd = "cat" }), { "command", "cat" })
end)

test("a model that was set beside one agent is not passed to another", function(t)
  t.settings({ agent = { name = "claude", roles = { name = { model = "haiku" } } } })
  t.equal(choose("name"), { "claude", "haiku" })
  t.equal(choose("name", { agent = "codex" }), { "codex" })
end)

test("an agent that cannot be used is refused before any work", function(t)
  t.commit({
    [".wf/lib/agents/empty.lua"] = "return {}",
    [".wf/lib/agents/absent.lua"] = "return { program = 'absent', install = 'get absent', command = print }",
  })
  support.add_workflow(t)
  for name, message in pairs({
    clod = "there is no agent `clod`",
    command = "use --agent-cmd",
    empty = "has no function `command`",
    absent = "install it with `get absent`",
  }) do
    local run = t.run("ask", "--agent", name)
    t.equal(run.code, 2)
    t.contains(run.output, message)
  end
end)

test("a wrong field is refused", function(t)
  for message, fields in pairs({
    ["unknown field `readonly`"] = { readonly = true },
    ["`system` must be a string, not table"] = { system = {} },
    ["`max_turns` must be a whole number"] = { max_turns = 1.5 },
  }) do
    t.raises(function()
      support.call("claude", fields)
    end, message)
  end
  t.equal(#t.calls, 0)
end)
