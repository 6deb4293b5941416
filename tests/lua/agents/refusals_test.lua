local list = require("list")
local support = require("support")
local test = require("test")

test("the errors of accounts, models and broken conversations get their kinds", function(t)
  local function claude(status, text, names)
    local assistant = { type = "assistant", error = names and names[1] or "unknown", api_error = names and names[2] }
    return { events = { assistant, { type = "result", is_error = true, api_error_status = status, result = text } } }
  end
  local function codex(message)
    return { events = { { type = "turn.failed", error = { message = message } } } }
  end
  local function gemini(status, message)
    return { events = { { type = "result", status = "error", error = { message = message } } }, code = status % 256 }
  end
  local function opencode(name, data)
    return { events = { { type = "error", error = { name = name, data = data } } } }
  end
  local function copilot(data)
    return { events = { { type = "session.error", data = data }, { type = "result", exitCode = 1 } } }
  end
  for index, case in ipairs({
    { "claude", "credentials", claude(nil, "Could not load", { "cloud_credential_error" }) },
    { "claude", "account", claude(402, "API Error: 402") },
    { "claude", "account", claude(400, "Credit balance is too low", { "billing_error" }) },
    { "claude", "account", claude(400, "No", { "invalid_request", "org_disabled_credential" }) },
    { "claude", "lost_conversation", claude(400, "Concurrency", { "invalid_request", "tool_history_mismatch" }) },
    { "claude", "overflow", claude(413, "Too large", { "invalid_request", "request_too_large" }) },
    { "claude", "failed", claude(nil, "The model wrote: out of credit, status 402") },
    { "codex", "account", codex("Your workspace is out of credits. Add credits to continue.") },
    { "codex", "account", codex("You hit your spend cap set in your workspace.") },
    { "codex", "account", codex("To use Codex with your ChatGPT plan, upgrade to Plus.") },
    { "codex", "account", codex("unexpected status 403 Forbidden: no") },
    { "codex", "account", codex("Quota exceeded. Check your plan and billing details.") },
    { "codex", "usage_limit", codex("You've hit your usage limit. Upgrade to Plus, or try again later.") },
    { "codex", "model", codex("The 'x' model is not supported when using Codex with a ChatGPT account.") },
    { "codex", "lost_conversation", codex("No tool output found for function call call_1.") },
    { "gemini", "account", gemini(429, "Your project has exceeded its monthly spending cap.") },
    { "gemini", "account", gemini(429, "Quota exceeded for metric: requests, limit: 0, model: pro") },
    { "gemini", "account", { stderr = "Attempt 1 failed: Quota exceeded, limit: 0. Retrying" } },
    { "gemini", "usage_limit", gemini(429, "Check your plan and billing details. Quota exceeded, limit: 50") },
    { "gemini", "model", gemini(1, "models/nope is not found for API version v1beta") },
    { "opencode", "account", opencode("APIError", { statusCode = 429, responseBody = '"insufficient_quota"' }) },
    { "opencode", "credentials", opencode("ProviderAuthError") },
    { "opencode", "model", { events = opencode("UnknownError").events, stderr = "error=ProviderModelNotFoundError" } },
    { "copilot", "account", copilot({ errorType = "quota", statusCode = 429, message = "No more requests" }) },
    { "copilot", "usage_limit", copilot({ errorType = "rate_limit", message = "Slow down" }) },
    { "copilot", "credentials", { events = "", stderr = "Error: No authentication information found.", code = 1 } },
  }) do
    t.equal({ index, support.replay(t, case[1], case[3]).error.kind }, { index, case[2] })
  end
  local text = "You have reached your specified API usage limits. You will regain access on 2031-01-01 at 00:00 UTC."
  t.like(support.replay(t, "claude", claude(400, text)).error, { kind = "usage_limit", reset_at = 1924992000 })
end)

test("an account without credit hands over to the fallback, and costs no attempt", function(t)
  support.add_plan(t, 2)
  t.settings({ agent = { fallback = { name = "codex" } } })
  t.program("claude", { error = "account" })
  t.program("codex", support.builds())
  local run = t.run("build", "plan.md")
  t.equal(list.pluck(run.calls, "program"), { "claude", "codex", "codex" })
  t.like(run.result.phases, { { attempts = 1 }, { attempts = 1 } })
  t.contains(run.output, "codex stands in, since claude was refused for its account: API Error: 402")
end)

test("with nobody to take over, a refusal stops the run, and a resume tries again", function(t)
  support.add_plan(t, 1)
  t.settings({ agent = { fallback = { name = "codex" } } })
  t.agent({ { error = "model" }, { error = "account" }, { error = "account" }, support.builds() })
  t.contains(t.run("build", "plan.md").error.hint, "--model")
  t.contains(t.resume().error.message, "codex was refused for its account")
  t.like(t.resume(), { code = 0, calls = { { program = "claude" } }, result = { phases = { { attempts = 1 } } } })
end)

test("an agent that keeps failing alike stops the run with its own words", function(t)
  support.add_plan(t, 6)
  t.agent(function(call)
    return { stderr = "the licence server said no (request r" .. call.number .. ")", code = 1 }
  end)
  local run = t.run("build", "plan.md", "--agent-cmd", "agent")
  t.like(run, { code = 1, reason = "stuck" })
  t.contains(run.error.message, "without doing anything: ended with exit code 1: the licence server said no")
  t.equal(#t.calls, 4)
end)

test("one phase that fails, or failures after work, do not stop the run", function(t)
  support.add_plan(t, 3)
  t.agent(function(call)
    local work = call.phase == "3" and { [call.number .. ".txt"] = "" } or nil
    return call.phase == "2" and support.builds()(call) or { stderr = "no", code = 1, files = work }
  end)
  local run = t.run("build", "plan.md", "--agent-cmd", "agent", "--max-iterations", 1, "--set", "build.attempts=3")
  t.equal(list.pluck(run.result.phases, "outcome"), { "failed", "unverified", "failed" })
  t.agent(function(call)
    return { stderr = "no", code = 1, files = { [call.number .. ".txt"] = "" } }
  end)
  t.equal(#t.resume().calls, 6)
end)

test("a command that reports a rate limit twice is waited for", function(t)
  support.add_plan(t, 1)
  local limited = { stderr = "HTTP 429: slow down", code = 1 }
  t.agent({ limited, limited, limited, limited, limited, support.builds() })
  local run = t.run("build", "plan.md", "--agent-cmd", "agent")
  t.contains(run.output, "command is at its usage limit; waiting")
  t.like(run.result.phases, { { outcome = "unverified", attempts = 2 } })
end)

test("a reminder to claim repeats the task only to an agent that has lost it", function(t)
  support.add_plan(t, 1)
  t.agent({ "Waiting.", { error = "lost_conversation" }, support.builds() })
  t.equal(t.run("build", "plan.md").code, 0)
  t.equal(t.calls[2].prompt, require("prompts").no_claim)
  t.contains(t.calls[3].prompt, "Implement phase 1")
end)
