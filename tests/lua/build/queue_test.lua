local list = require("list")
local support = require("support")
local test = require("test")

local function plan_name(call)
  return call.env.WF_PLAN:match("(%w+)%.md$")
end

-- Three uncommitted plans, and the worker for those that `special` has no reply for.
local function prepare(t, special)
  t.commit({ README = "hello" })
  t.write({ ["a.md"] = support.plan(1), ["b.md"] = support.plan(1), ["c.md"] = support.plan(1) })
  t.settings({ build = { attempts = 1, stuck_after = 1 } })
  t.agent(function(call)
    local reply = special[plan_name(call)] or support.worker
    return type(reply) == "function" and reply(call) or reply
  end)
end

local function statuses(run)
  return table.concat(list.pluck(run.result.plans, "status"), " ")
end

local function called(run)
  return table.concat(list.map(run.calls, plan_name), " ")
end

test("each plan gets a branch from the commit that the queue began on", function(t)
  prepare(t, {
    a = support.after(function()
      t.sh("git switch -qc mine; touch later; git add later; git commit -qm Later")
    end),
  })
  local run = t.run("queue", "a.md", "b.md")
  t.equal(statuses(run), "done done")
  t.equal(t.sh("git ls-tree --name-only wf/b | xargs"), "README b.md phase-1.txt")
  t.contains(t.wf("report").stdout, "b.md")
end)

test("it goes on past a failure and a question, and pays again for neither until it is asked to", function(t)
  local special = { a = { text = support.claim("blocked", "Which store?") }, b = { error = "failed" } }
  prepare(t, special)
  local run = t.run("queue", "a.md", "b.md", "c.md")
  t.equal(run.status, "paused")
  t.equal(statuses(run), "paused failed done")

  special.a = nil
  t.wf("answer", "--no-resume", "redis")
  run = t.resume()
  t.equal(called(run), "a")
  t.equal(run.error.message, "1 of 3 plans failed: b.md")

  special.b = nil
  run = t.resume()
  t.equal(called(run), "b")
  t.equal(statuses(run), "done done done")
end)

test("each plan's summary and result have its own time and cost", function(t)
  local function costing(cost, seconds)
    return function(call)
      local reply = support.worker(call)
      reply.cost, reply.takes = cost, seconds
      return reply
    end
  end
  prepare(t, { a = costing(2, 600), b = costing(0.5, 120) })
  local run = t.run("queue", "a.md", "b.md")
  t.equal(list.pluck(list.pluck(run.result.plans, "result"), "cost_usd"), { 2, 0.5 })
  assert(run.output:find("a.md on wf/a %(1 iteration, 10m[^\n]*%$2%.00%)"), run.output)
  assert(run.output:find("b.md on wf/b %(1 iteration, 2m[^\n]*%$0%.50%)"), run.output)
end)

test("one budget covers all the plans", function(t)
  local function costly(call)
    return { text = support.DONE, files = { done = plan_name(call) }, cost = 3 }
  end
  prepare(t, { a = costly, b = costly, c = costly })
  local run = t.run("queue", "a.md", "b.md", "c.md", "--max-cost", "2")
  t.like(run, { status = "paused", reason = "budget" })
  t.equal(statuses(run), "done paused waiting")
  t.equal(called(t.resume("--max-cost", "20")), "b c")
end)

test("plans run at once, and one that ends does not take the options from the others", function(t)
  prepare(t, {
    b = function(call)
      local reply = support.worker(call)
      reply.cost = 3
      reply.sh = "until git log wf/a | grep -q Wf-Phase && ! git worktree list | grep -q wf/a; do sleep 0.02; done"
      return reply
    end,
  })
  t.write({ ["b.md"] = support.plan(2) })
  local run = t.run("queue", "b.md", "a.md", "--jobs", "2", "--max-cost", "2")
  t.equal(statuses(run), "paused done")
end)

for says, words in pairs({
  ["named twice"] = { "a.md" },
  ["missing.md"] = { "missing.md" },
  ["no --branch"] = { "--branch", "x" },
  ["1 or more"] = { "--jobs", "0" },
  ["no commit `nowhere`"] = { "--base", "nowhere" },
}) do
  test("nothing is built if the command is wrong: " .. says, function(t)
    prepare(t, {})
    local run = t.run("queue", "a.md", table.unpack(words))
    t.like(run, { code = 2, calls = {} })
    t.contains(run.error.message, says)
  end)
end
