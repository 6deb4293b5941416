-- What `wf test` itself promises to a test.

local test = require("test")

local function run_lua(t, body, ...)
  t.write({ ["flow.lua"] = ("return { run = function() %s end }"):format(body) })
  return t.run("flow.lua", ...)
end

test("sleeps in branches end in order, and the test's clock follows", function(t)
  local began = wf.now()
  local run = run_lua(
    t,
    [[
    local woke = {}
    local function after(hours)
      return function() wf.sleep(hours * 3600) table.insert(woke, hours) end
    end
    wf.parallel({ after(30), after(10), after(20) })
    return woke]]
  )
  t.equal(run.result, { 10, 20, 30 })
  t.equal((wf.now() - began) // 3600, 30)
end)

test("a sleep does not overtake a program in another branch", function(t)
  local run = run_lua(
    t,
    [[
    return wf.parallel({
      function() wf.sleep("1h") return wf.fs.exists("made") end,
      function() return wf.exec({ "sh", "-c", "sleep 0.1; touch made" }).ok end,
    })]]
  )
  t.equal(run.result, { true, true })
end)

test("a program's replies come before a role's, and those before the general ones", function(t)
  t.agent("general")
  t.agent("review", "role")
  t.program("codex", "program")
  local agent = require("agent")
  local function ask(name, role)
    return agent.call(agent.choose(role, { agent = name, model = "large" }), { role = role, prompt = "Well?" }).text
  end
  t.equal({ ask("gemini", "plan"), ask("claude", "review"), ask("codex", "review") }, { "general", "role", "program" })
  t.like(t.calls[3], { number = 3, program = "codex", role = "review", model = "large", prompt = "Well?" })
end)

for _, name in ipairs({ "claude", "codex", "gemini", "opencode", "copilot" }) do
  test(("the %s adapter reads each scripted error as what it is"):format(name), function(t)
    local adapter = require("agents." .. name)
    for _, kind in ipairs({
      "usage_limit",
      "unavailable",
      "credentials",
      "account",
      "model",
      "overflow",
      "lost_conversation",
      "crash",
      "failed",
    }) do
      t.agent({ error = kind })
      local conversation = { id = "00000000-0000-4000-8000-000000000000" }
      local reply = require("wf.agent.process").run(
        { name = name, adapter = adapter },
        { role = "plan", prompt = "" },
        conversation
      )
      t.equal(reply.error.kind, kind)
    end
  end)
end

test("any program can be scripted, and the environment changed", function(t)
  t.program("gh", function(call)
    return { text = call.argv[2] .. " " .. call.env.COLOUR, stderr = "no login", code = 4 }
  end)
  t.env({ COLOUR = "red" })
  t.like(run_lua(t, 'return wf.exec({ "gh", "pr" })').result, { stdout = "pr red", stderr = "no login", code = 4 })
end)

test("settings reach libraries, whether they are required before or after", function(t)
  local context = require("context")
  t.settings({ context = { window = 5 }, check = { timeout = "1m" }, checks = { "a b" }, build = {} })
  t.equal({ context.window, require("checks").settings.timeout, require("checks").configured }, { 5, 60, { "a b" } })
  t.equal(run_lua(t, 'return require("checks").configured').result, { "a b" })
end)

test("a recording of version 1 replays", function(t)
  t.replay("fixtures/recording-v1")
  local run = run_lua(t, 'return { wf.fs.read("note"), wf.exec({ "sh", "-c", "deploy" }), wf.time.format("%Y") }')
  t.like(run.result, { "kept\n", { stdout = "deployed\n", code = 3 }, "2001" })
  t.equal(t.sh("git log -1 --format=%s; git ls-files ':!.wf'; test -x tool; test ! -e note"), "Add a tool\ntool")
end)
