local support = require("support")
local test = require("test")

-- Commits a workflow `night` that runs `body`, and the plans `a.md` and `b.md`.
local function night(t, body)
  t.commit({
    [".wf/workflows/night.lua"] = ("return { run = function() %s end }"):format(body),
    ["a.md"] = support.plan(1),
    ["b.md"] = support.plan(1),
  })
end

local function plan_name(call)
  return call.env.WF_PLAN:match("(%w+)%.md$")
end

test("each called build has its own parked work, iterations and checkpoint", function(t)
  night(t, 'for _, name in ipairs({ "a", "b" }) do pcall(wf.call, "build", { name .. ".md" }, { key = name }) end')
  t.settings({ build = { attempts = 1, stuck_after = 1 } })
  t.agent(function(call)
    return { error = "failed", files = { half = plan_name(call) } }
  end)
  local run = t.run("night")
  t.equal(support.called(run), "1 1")
  for _, name in ipairs({ "a", "b" }) do
    t.equal(t.sh(("git show refs/wf/%s/call.%s/1:half"):format(run.id, name)), name)
    t.contains(t.sh(("cat %s/calls/%s/checkpoint.json"):format(run.dir, name)), name .. ".md")
    t.contains(t.wf("report").stdout, name .. ".md")
  end
end)

test("two builds at once in one checkout are refused", function(t)
  night(
    t,
    [[local function build(name) return function() wf.call("build", { name .. ".md" }, { key = name }) end end
    wf.parallel({ build("a"), build("b") })]]
  )
  t.agent(support.worker)
  local run = t.run("night")
  t.contains(run.error.message, "would work in the checkout at once")
  assert(#run.calls <= 1)
end)

test("a dry run of ralph leaves a later build its limit and its question", function(t)
  night(t, 'wf.call("ralph", { "--dry-run" }) wf.call("build", { ".planning" })')
  local check = '<task type="checkpoint:human-verify">\n<what-built>The page</what-built>\n</task>'
  t.commit({
    [".planning/ROADMAP.md"] = "# Roadmap\n\n### Phase 1: Core\n",
    [".planning/phases/01-core/01-01-PLAN.md"] = ("---\nwave: 1\n---\n<objective>A page.</objective>\n<tasks>\n%s\n</tasks>\n"):format(
      check
    ),
  })
  local run = t.run("night")
  t.like(run, { code = 3, calls = {} })
  t.contains(run.output, "The page")
  t.contains(t.sh(("cat %s/calls/build/checkpoint.json"):format(run.dir)), '"max_iterations": 5')
end)

test("a user's checkpoint keys and libraries are theirs, whatever they are called", function(t)
  local save = 'function() wf.checkpoint.save({ state = "mine", known = 1, project = 2, ["task:1"] = 3 }) end'
  local tell = 'function() print("state is " .. wf.checkpoint.get("state")) end'
  t.commit({ [".wf/config.lua"] = ("return { hooks = { after_phase = %s, on_finish = %s } }"):format(save, tell) })
  for _, name in ipairs({ "shell", "task", "turns", "scope", "workspace" }) do
    t.write({ [(".wf/lib/%s.lua"):format(name)] = "return {}" })
  end
  support.build(t, support.plan(2), { support.worker, { interrupt = "KILL" }, support.worker })
  local run = t.resume()
  t.equal(support.outcomes(run), "1:unverified:1 2:unverified:1")
  t.contains(run.output, "state is mine")
end)

test("an old answer is not given to a new question of the same phase", function(t)
  local function asks(question)
    return support.claim("blocked", question)
  end
  local replies = { asks("Add an index?"), support.worker, asks("Which host?"), asks("Drop the table?") }
  support.build(t, support.plan(2), replies)
  t.contains(t.answer("yes, go ahead").calls[1].prompt, "yes, go ahead")
  t.sh("git checkout -q HEAD^ -- plan.md")
  local run = t.resume()
  t.equal({ run.code, support.called(run) }, { 3, "1" })
  t.lacks(run.calls[1].prompt, "go ahead")
  t.contains(run.output, "Drop the table?")
end)

test("a run that a later wf stored is refused, and can be replaced", function(t)
  local run = support.build(t, support.plan(1), { { interrupt = "INT" }, support.worker })
  local journal = run.dir .. "/journal.jsonl"
  t.sh(([[sed 's/"version":2/"version":99/' %s > ../later; cp ../later %s]]):format(journal, journal))
  run = t.resume()
  t.like(run, { calls = {}, error = { hint = "upgrade wf" } })
  t.contains(run.error.message, "version 99")
  t.equal(t.run("build", "plan.md", "--restart").status, "done")
end)
