local support = require("support")
local test = require("test")

local function codex_total(input, cached, output)
  local usage = { input_tokens = input, cached_input_tokens = cached, output_tokens = output }
  return { events = { { type = "thread.started", thread_id = "a" }, { type = "turn.completed", usage = usage } } }
end

test("a price turns each call's own tokens into a cost", function(t)
  t.settings({ agent = { prices = { ["big-1.5"] = { input = 2, cached = 0.5, output = 10 }, codex = 1 } } })
  t.agent({ codex_total(3e6, 2e6, 1e5), codex_total(4e6, 3e6, 3e5), codex_total(1e6, 0, 1e6) })
  local agent, talk = require("agent"), {}
  local big = agent.choose("plan", { agent = "codex", model = "big-1.5" })
  t.equal(agent.call(big, { role = "plan", prompt = "", conversation = talk }).cost, 4)
  t.equal(agent.call(big, { role = "plan", prompt = "", conversation = talk }).cost, 2.5)
  t.equal(support.call("codex").cost, 2)
end)

test("the cost budget holds for a priced agent", function(t)
  support.add_workflow(t)
  t.agent({ text = "Done.", tokens = 4e5 })
  local run = t.run("ask", "--agent", "gemini", "--calls", 9, "--max-cost", 1, "--set", "agent.prices.gemini=2")
  t.like(run, { code = 3, reason = "budget" })
  t.equal(#run.calls, 2)
  t.lacks(run.output, "warning")
end)

test("a missing price is named before the first call, and a malformed one is refused", function(t)
  support.add_plan(t, 1)
  t.agent(support.builds())
  local refused = t.run("build", "plan.md", "--set", "agent.prices.codex.input=1")
  t.like(refused, { code = 2, calls = {} })
  t.contains(refused.error.message, "the price of `codex`")
  local output = t.run("build", "plan.md", "--agent", "codex", "--model", "big", "--max-cost", 1).output
  t.contains(output:match("^(.-)Phase 1"), "agent.prices has no price for `big`")
end)

test("a budget says when it could not count a call", function(t)
  support.add_workflow(t)
  t.agent("Done.")
  t.contains(t.run("ask", "--agent", "opencode", "--max-cost", 1).output, "opencode reported no cost")
  local output = t.run("ask", "--agent-cmd", "agent", "--max-cost", 1, "--max-tokens", 5).output
  t.contains(output, "no tokens to put a price on")
  t.contains(output, "--max-tokens cannot count that call")
end)

test("the token budget pauses the run, between calls or at a tool", function(t)
  support.add_workflow(t)
  local content = { { type = "tool_use", name = "Bash", input = {} } }
  local working = { type = "assistant", message = { usage = { input_tokens = 900 }, content = content } }
  t.agent({ { text = "Done.", tokens = 1200 }, { events = { working, { type = "result", result = "Too late." } } } })
  local run = t.run("ask", "--calls", 2, "--max-tokens", 1000)
  t.like(run, { code = 3, error = { message = "it has used 1200 tokens, and the budget is 1000" } })
  t.contains(t.resume("--max-tokens", 2000).error.message, "used 2100 tokens")
end)

test("a workflow's own --max-tokens is left to it", function(t)
  t.commit({
    [".wf/workflows/own.lua"] = [[return {
      args = { require("agent").args, { "--max-tokens" } }, run = function(args) return args.max_tokens end }]],
  })
  t.equal(t.run("own", "--max-tokens", "many").result, "many")
end)

test("past its share of a subscription, the run waits for that window's end", function(t)
  support.add_workflow(t)
  t.agent(function()
    local windows = {
      five_hour = { utilization = 0.85, resetsAt = wf.now() + 3600 },
      seven_day = { utilization = 0.61, resetsAt = wf.now() + 86400 },
    }
    local limits = { type = "rate_limit_event", rate_limit_info = { status = "allowed", unifiedWindows = windows } }
    return { events = { limits, { type = "result", result = "Done." } } }
  end)
  t.lacks(t.run("ask", "--calls", 2).output, "waiting")
  local run = t.run("ask", "--calls", 2, "--set", "claude.allowance.five_hour=80")
  t.contains(run.output, "claude is past 80% of its five-hour allowance (claude.allowance); waiting")
  assert(run.calls[2].time - run.calls[1].time >= 3600)
  local weekly = t.run("ask", "--calls", 2, "--set", "claude.allowance.weekly=0.6")
  t.like(weekly, { code = 3, reason = "budget" })
  t.equal(#weekly.calls, 1)
end)

for setting, iterations in pairs({ ["context.base=20000"] = 3, ["context.window=200000"] = 1 }) do
  test("the agent's window counts unless one is set: " .. setting, function(t)
    support.add_plan(t, 3)
    t.agent(support.builds({
      events = {
        { type = "system", subtype = "init", session_id = "a", model = "m" },
        {
          type = "result",
          result = "<phase-status>done</phase-status>",
          modelUsage = { m = { contextWindow = 50000 }, other = { contextWindow = 1000000 } },
        },
      },
    }))
    t.equal(t.run("build", "plan.md", "--set", setting).result.iterations, iterations)
  end)
end
