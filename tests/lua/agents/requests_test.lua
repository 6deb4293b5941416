local support = require("support")
local test = require("test")

for _, name in ipairs({ "claude", "codex", "gemini" }) do
  test(name .. " resumes by id, and is briefed only once", function(t)
    t.agent({ { text = "One.", tokens = 1000 }, { text = "Two.", tokens = 500 } })
    local talk = {}
    t.like(support.call(name, { conversation = talk, briefing = "So far." }), { text = "One.", tokens = 1000 })
    t.like(support.call(name, { conversation = talk, briefing = "So far." }), { text = "Two.", tokens = 500 })
    t.like(t.calls, { { prompt = "Go.\n\nSo far." }, { prompt = "Go.", conversation = talk.id, resumed = true } })
    t.contains(require("agents." .. name).interactive(talk.id), talk.id)
  end)

  test(name .. " starts afresh when its conversation is lost, corrupt or too long", function(t)
    for _, trouble in ipairs({ "lost_conversation", "overflow" }) do
      t.agent({ "One.", { error = trouble }, "Two." })
      local talk = {}
      support.call(name, { conversation = talk })
      t.equal(support.call(name, { conversation = talk, briefing = "So far." }).text, "Two.")
      t.equal(t.calls[#t.calls].prompt, "Go.\n\nSo far.")
    end
    t.agent("Three.")
    support.call(name, { conversation = { agent = name, id = "--help" } })
    t.lacks(support.argv(t), "--help")
  end)
end

test("each CLI is told of read-only calls, tools and extra words", function(t)
  t.agent("Done.")
  for name, expected in pairs({
    claude = { "--tools Read,Grep,Glob --strict-mcp-config", "--allowedTools mcp__wf", "--max-turns 3", "__tools" },
    codex = { "--sandbox read-only --ignore-rules", "mcp_servers.wf.required=true", "__tools" },
    gemini = { "read-only.toml --allowed-mcp-server-names wf" },
  }) do
    support.call(name, { read_only = true, tools = support.TOOLS, max_turns = 3, args = { "--extra" } })
    for _, words in ipairs({ "--extra", table.unpack(expected) }) do
      t.contains(support.argv(t), words)
    end
  end
end)

test("gemini's home for a call has the tools and links to the user's own", function(t)
  t.sh("mkdir -p ~/.gemini/extensions/theirs && echo mine > ~/.gemini/settings.json")
  local directory <close> = wf.fs.temporary()
  local request = { directory = directory.path, server = { command = "wf", args = { "x" } }, args = {} }
  local argv = require("agents.gemini").command(request).argv
  local look = 'cd "$GEMINI_CLI_HOME/.gemini"; cat settings.json; ls extensions; touch tmp/kept'
  t.equal(wf.exec({ argv[1], argv[2], argv[3], argv[4], "sh", "-c", look }).stdout, "mine\ntheirs\nwf\n")
  t.equal(t.sh("cd ~/.gemini; find . -type f | sort"), "./settings.json\n./tmp/kept")
end)

test("a system prompt goes by flag only where that has an effect", function(t)
  t.agent("Done.")
  local talk, merged = {}, "<system-context>\nBe kind.\n</system-context>\n\nGo."
  for _, system in ipairs({ "Be brief.", "Be brief.", "Be kind." }) do
    support.call("claude", { system = system, conversation = talk })
  end
  support.call("codex", { system = 'Say "hi".\127' })
  support.call("gemini", { system = "Be kind." })
  local prompts = require("list").pluck(t.calls, "prompt")
  t.equal(prompts, { "Go.", "Go.", merged, "Go.", merged })
  t.contains(t.calls[1].argv, "--append-system-prompt=Be brief.")
  t.contains(t.calls[4].argv, [[developer_instructions="Say \"hi\".\u007f"]])
end)

test("a prompt does not start with a slash for a CLI that would run it", function(t)
  t.agent("Done.")
  for _, name in ipairs({ "claude", "gemini", "codex" }) do
    support.call(name, { prompt = "\n/clear" })
  end
  t.equal(
    require("list").pluck(t.calls, "prompt"),
    { "The request:\n\n\n/clear", "The request:\n\n\n/clear", "\n/clear" }
  )
end)

test("a command gets extra words as its arguments, and the shell runs a phase's blocks", function(t)
  local agent = require("agent")
  local call = { role = "fix", prompt = "", args = { "a b" }, blocks = { "echo 1", "false; echo 2", "echo 3" } }
  t.equal(agent.call(agent.choose("fix", { agent_cmd = 'echo "$1"' }), call).text, "a b\n")
  t.like(agent.call(agent.choose("fix", { agent = "shell" }), call), { text = "1\n", error = { kind = "failed" } })
end)
