local support = require("support")
local test = require("test")

local function recording(t, name, case)
  local ending = wf.json.decode(t.fixture(("../../agents/fixtures/%s/index.json"):format(name)))[case]
  local events = t.fixture(("../../agents/fixtures/%s/%s.jsonl"):format(name, case))
  return { events = events, stderr = ending.stderr, code = ending.exit }
end

local function activity(t, name, case)
  t.agent(recording(t, name, case))
  local lines = {}
  for _, event in ipairs(t.run("ask", "--agent", name).events) do
    lines[#lines + 1] = event.type == "activity" and wf.text.trim(event.message) or nil
  end
  return lines
end

test("what each CLI says and does is shown as it happens", function(t)
  support.add_workflow(t)
  t.equal(activity(t, "claude", "tool-shell"), { "Running it.", "Bash echo hello > out.txt  (context 21k)", "Done." })
  t.equal(activity(t, "codex", "tool-shell"), { "Running it.", "shell echo hello > out.txt", "Done." })
  t.equal(activity(t, "codex", "tool-edit"), { "edit /repo/out.txt", "Done." })
  t.equal(activity(t, "codex", "mcp"), { "echo", "Done." })
  t.equal(activity(t, "gemini", "tool-shell"), { "Running it.", "run_shell_command echo hello > out.txt", "Done." })
end)

for _, name in ipairs({ "claude", "codex", "gemini" }) do
  test(name .. " may retry by itself, unless the call is impatient", function(t)
    local retried = recording(t, name, "rate-limit-once")
    t.equal(support.replay(t, name, retried).text, "Recovered.")
    local cut_short = { events = retried.events:gsub("[^\n]*Recovered.*", ""), stderr = retried.stderr }
    t.equal(support.replay(t, name, cut_short, { patient = false }).error.kind, "usage_limit")
  end)

  test(name .. " is not left to retry bad credentials", function(t)
    t.equal(support.replay(t, name, recording(t, name, "auth")).error.kind, "credentials")
    t.equal(support.replay(t, name, recording(t, name, "no-key")).error.kind, "credentials")
  end)
end

test("turns are counted for the CLIs that have no limit of their own", function(t)
  for name, case in pairs({ codex = "compaction", gemini = "max-turns" }) do
    local reply = support.replay(t, name, recording(t, name, case), { max_turns = 1 })
    t.equal(reply.error, { kind = "failed", message = "used more turns than its limit, 1" })
  end
end)

test("codex is not left to wait for a network, nor to start afresh unasked", function(t)
  local waiting = { type = "error", message = "Reconnecting... waiting for network (Connection failed)" }
  t.equal(support.replay(t, "codex", { events = { waiting, waiting } }).error.kind, "unavailable")
  t.equal(support.replay(t, "codex", { events = { waiting, { type = "turn.completed" } } }).error, nil)
  local afresh = recording(t, "codex", "resume-unknown-name")
  t.equal(support.replay(t, "codex", afresh, { conversation = { id = "name" } }).error.kind, "lost_conversation")
end)

test("reset times are read in each form", function(t)
  local failed = { type = "turn.failed", error = { message = "You hit your usage limit. Try again at 3:05 PM." } }
  local today = support.replay(t, "codex", { events = { failed } }).error.reset_at
  t.equal(wf.time.format("%F %T", today), wf.time.format("%F 15:05:59"))

  for message, seconds in pairs({ ["quota will reset after 2h3m4s."] = 7384, ["Quota: retry in 41.5s."] = 41.5 }) do
    local result = { type = "result", status = "error", error = { message = message } }
    local wait = support.replay(t, "gemini", { events = { result }, code = 1 }).error.reset_at - wf.now()
    assert(wait <= seconds and wait > seconds - 30, wait)
  end
end)

test("the model's words are never taken for an error", function(t)
  for _, name in ipairs({ "claude", "codex", "gemini" }) do
    t.equal(support.replay(t, name, "Reconnecting... status 401, usage limit, quota exceeded").error, nil)
  end
end)

test("an odd event, a dead tool server and a bad exit are warnings when a result follows", function(t)
  support.add_workflow(t)
  t.agent({
    code = 1,
    events = {
      { type = "system", subtype = "init", session_id = "a", mcp_servers = { { name = "wf", status = "failed" } } },
      { type = "assistant", message = { usage = { input_tokens = "many" } } },
      { type = "result", result = "Done." },
    },
  })
  local run = t.run("ask")
  t.equal(run.result, "Done.")
  for _, warning in ipairs({ "could not connect to this call's tools", "could not read an event", "result is kept" }) do
    t.contains(run.output, warning)
  end
end)
