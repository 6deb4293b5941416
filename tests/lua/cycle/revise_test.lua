local support = require("cycle_support")
local test = require("test")

local agents, phase, plan, roles = support.agents, support.phase, support.plan, support.roles
local PATH = support.PATH
local DONE = phase(1, "COMPLETE")
local BEFORE, AFTER = plan("Plan", DONE, phase(2)), plan("Plan", DONE, phase(2), phase(3))

test("revise keeps a backup, the file's line endings, and a completed phase that the agent reopened", function(t)
  local original = "\u{feff}" .. BEFORE:gsub("\n", "\r\n") .. "\r\n**Expected Duration**: 2 hours"
  t.commit({ [PATH] = original })
  agents(t, { revise = plan("Plan", phase(1), phase(2), phase(3)) .. "\n**Expected Duration**: 2 hours" })
  local run = t.run("revise", PATH, "Add", "a third part")
  t.like(run, { code = 0, result = { plan = PATH } })
  t.equal(roles(run.calls), "research revise")
  t.contains(run.calls[2].prompt, "Add a third part")
  t.contains(run.result.backup, support.TOPIC .. "/plans/backups/001_greeting_file_plan_2")
  t.equal(wf.fs.read(run.result.backup), original)
  t.equal(wf.fs.read(PATH), "\u{feff}" .. AFTER:gsub("\n", "\r\n") .. "\r\n**Expected Duration**: 2 hours\r\n")
  t.equal(t.run("build", PATH).code, 0)
end)

test("a revision that drops finished work, claims more, or changes nothing leaves the plan alone", function(t)
  t.commit({ ["plan.md"] = BEFORE })
  agents(t, { revise = { plan("Plan", phase(2)), plan("Plan", DONE, phase(2, "COMPLETE")), BEFORE } })
  local run = t.run("revise", "plan.md", "Shorten it", "--no-research")
  t.equal(run.code, 1)
  t.contains(run.calls[2].prompt, "phase 1 (Part 1) is complete")
  t.contains(run.calls[3].prompt, "phase 2 is marked as done")
  t.contains(run.output, "the same as the plan")
  t.equal(t.sh("git status --porcelain"), "")
end)

test("revise finds the plan in a sentence, and resumes after a kill", function(t)
  t.commit({ ["plan.md"] = BEFORE })
  agents(t, { revise = { { interrupt = "KILL" }, AFTER } })
  t.run("revise", "add a part to plan.md, please")
  t.like(t.resume(), { code = 0, calls = { { role = "revise" } } })
  t.equal(wf.fs.read("plan.md"), AFTER)
  t.equal(t.run("revise", "plan.md").code, 2)
  t.equal(t.run("revise", "absent.md", "x").code, 2)
end)

test("revise takes other dialects and a plan's folder, and no backup replaces another", function(t)
  local function stories(count)
    local all = {}
    for id = 1, count do
      all[id] = { id = "US-" .. id, title = "Story " .. id, priority = id, passes = id == 1 }
    end
    return wf.json.encode({ userStories = all }, { pretty = true }) .. "\n"
  end
  t.commit({ ["work/prd.json"] = stories(2) })
  local taken = {}
  for second = 0, 60 do
    taken[wf.time.format("work/backups/prd_%Y%m%d_%H%M%S.json", wf.now() + second)] = "Older."
  end
  t.write(taken)
  agents(t, { revise = "```json\n" .. stories(3) .. "```" })
  local run = t.run("revise", "work", "Add a story", "--no-research")
  t.like(run, { code = 0, result = { plan = "work/prd.json" } })
  t.equal(wf.fs.read("work/prd.json"), stories(3))
  t.equal(taken[run.result.backup], nil)
  t.equal(wf.fs.read(run.result.backup), stories(2))
end)

test("a plan in several files is refused", function(t)
  t.commit({ ["big/big.md"] = plan("Plan", phase(1)), ["big/phase_1_part.md"] = phase(1) })
  local run = t.run("revise", "big/big.md", "Shorten it")
  t.contains(run.output, "several files")
  t.equal(run.code, 2)
end)
