local list = require("list")
local support = require("support")
local test = require("test")

local WORKER, build, configure, does = support.WORKER, support.build, support.configure, support.does
local IDLE = support.DONE

test("hooks.judge sees the agent's commits too, and verifies nothing", function(t)
  configure(
    t,
    '{ hooks = { judge = function(c) return c.added > 2 and ("%s: +%d -%d"):format(c.id, c.added, c.removed) end } }'
  )
  t.commit({ old = "x\n" })
  local large = does("seq 9 > a.txt; git rm -q old; git add a.txt; git commit -qm Mine")
  local ran = support.run(t, 'return task.run(spec("a", { checks = {} }))', { large, WORKER })
  t.contains(ran.calls[2].prompt, "a: +9 -1")
  t.equal(ran.result.outcome, "unverified")
end)

test("a judge that returns no text is a mistake", function(t)
  configure(t, "{ hooks = { judge = function() return true end } }")
  t.contains(build(t, 1).output, "a judge returned a boolean")
end)

test("a project's hooks add to the user's, unless it calls those itself", function(t)
  local hook = "{ hooks = { after_phase = function(phase) %s print('%s') end } }"
  t.write({ ["../home/.config/wf/config.lua"] = "return " .. hook:format("", "of the user") })
  configure(t, hook:format("", "of the project"))
  t.contains(build(t, 1).output, "of the user\nof the project\n")
  t.commit({
    [".wf/config.lua"] = "local old = require('hooks').after_phase return " .. hook:format("old(phase)", "own"),
  })
  t.equal(select(2, build(t, 1, does("echo again > 1.txt")).output:gsub("of the user", "")), 1)
end)

test("a stronger agent takes over after rejections, across iterations, and the report says who made what", function(t)
  t.settings({
    agent = { escalate = { after = 2, name = "codex", model = "large" } },
    build = { attempts = 1, stuck_after = 9 },
  })
  local ran = build(t, 2, { IDLE, IDLE, WORKER, WORKER }, "--model", "small")
  t.equal(list.pluck(ran.calls, "model"), { "small", "small", "large", "small" })
  local turns = t.wf("report", "--json").json.parts[1].tasks[1].turns
  t.like(turns[3], { attempt = 3, agent = "codex", model = "large", outcome = "verified" })
  t.contains(t.wf("report").output, "claude with small")
end)

test("hooks.choose_agent is given the task, and its answer is checked", function(t)
  configure(
    t,
    "{ hooks = { choose_agent = function(c) return { [c.id == '1' and 'model' or 'modle'] = c.role .. #c.text } end } }"
  )
  local ran = build(t, 2)
  t.contains(ran.calls[1].model, "implement")
  t.contains(ran.output, "did you mean `model`?")
end)

test("the report names the fallback that made an attempt", function(t)
  t.program("claude", { error = "account" })
  build(t, 1, nil, "--set", "agent.fallback.name=codex")
  t.equal(t.wf("report", "--json").json.parts[1].tasks[1].turns[1].agent, "codex")
end)

test("debugging has the fix role's model, with the builder's agent", function(t)
  t.settings({ agent = { roles = { implement = { name = "codex" }, fix = { model = "large" } } } })
  local ran = build(t, 1, { WORKER, does("touch ok") }, "--check", "test -f ok")
  t.like(ran.calls[2], { role = "fix", program = "codex", model = "large" })
end)

test("the stuck rule can be replaced, and a resume gets another iteration", function(t)
  configure(t, "{ build = { attempts = 1, is_stuck = function(p) return p.iteration >= 1 and p.remaining > 0 end } }")
  local ran = build(t, 1, IDLE)
  t.equal({ ran.reason, #ran.calls }, { "stuck", 1 })
  t.equal(#t.resume().calls, 1)
end)

test("checks get the commit that the change starts from, at the end too", function(t)
  local small = 'test "$(git diff --name-only "$WF_BASE" -- "*.txt" | wc -l)" -le 1'
  local ran = build(t, 3, does("touch $WF_PHASE.txt; git add .; git commit -qm Mine"), "--check", small)
  t.equal({ ran.code, #ran.calls }, { 0, 3 })
  t.equal(ran.calls[2].env.WF_BASE, ran.result.phases[1].commit)
end)

test("a misspelt role is refused, and one that a script uses is not", function(t)
  configure(t, "{ agent = { roles = { reveiw = { model = 'x' } } } }")
  t.contains(build(t, 1).output, "did you mean `agent.roles.review`?")
  t.commit({ [".wf/lib/mine.lua"] = 'return "reveiw"' })
  t.equal(t.run("build", "plan.md").code, 0)
end)

test("a script that misspells a role is told so, unless the role is declared", function(t)
  local script = 'return { run = function(args) require("agent").choose(args.role) end, args = { { "role" } } }'
  t.commit({ [".wf/workflows/mine.lua"] = script })
  t.agent("Hello")
  t.contains(
    t.run("mine", "reveiw").output,
    "there is no role `reveiw`, so it gets the general agent; did you mean `review`?"
  )
  t.lacks(t.run("mine", "translate").output, "no role")
  t.commit({ [".wf/lib/mine.lua"] = 'return "play"' })
  configure(t, "{ agent = { roles = { play = {} } } }")
  t.lacks(t.run("mine", "play").output, "no role")
end)

test("advice on the context is given only where it would help", function(t)
  local context = require("context")
  local function samples(...)
    return list.map({ ... }, function(measured, index)
      return { completed = (index - 1) % 3, continuing = index > 3, measured = measured }
    end)
  end
  t.equal(context.advise(samples(33000, 46000, 63000)), nil)
  t.equal(context.advise(samples(10000, 20000)), nil)
  t.equal(context.advise(samples(5000, 6000, 7000, 5500)), {
    settings = "--set context.base=0 --set context.per_completed=1000 --set context.continuation=500"
      .. " --set context.per_remaining=5000",
    mean_error = 0,
  })
  context.estimate = function()
    return 1
  end
  t.equal(context.advise(samples(5000, 6000, 7000)), nil)
end)
