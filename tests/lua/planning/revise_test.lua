local support = require("planning_support")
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

test("an agent that edits the plan in place does not cost the original", function(t)
  t.commit({ ["plan.md"] = BEFORE })
  agents(
    t,
    { revise = { { text = "Edited.", files = { ["plan.md"] = "Gone." } }, { text = AFTER, sh = "rm plan.md" } } }
  )
  local run = t.run("revise", "plan.md", "Add a part", "--no-research", "--agent-cmd", "agent")
  t.equal(wf.fs.read(run.result.backup), BEFORE)
  t.equal(wf.fs.read("plan.md"), AFTER)
end)

local function file(path, text)
  return ('<file path="%s">\n%s</file>\n'):format(path, text)
end

test("a plan in several files is revised and backed up as a whole", function(t)
  local original = {
    ["big/big.md"] = BEFORE,
    ["big/phase_1_part.md"] = "\u{feff}- [x] Detail\r\n",
    ["big/phase_2_part.md"] = "- [ ] Old detail\n",
  }
  t.commit(original)
  local added = file("big/big.md", AFTER) .. file("big/phase_3_part.md", "- [ ] New detail\n")
  agents(t, { revise = "Here:\n" .. added .. file("big/phase_2_part.md", "") })
  local run = t.run("revise", "big", "Add a part", "--no-research")
  t.like(run, { code = 0, result = { changed = { "big/big.md", "big/phase_2_part.md", "big/phase_3_part.md" } } })
  t.contains(run.calls[1].prompt, file("big/phase_2_part.md", "- [ ] Old detail\n"))
  t.equal(wf.fs.list("big"), { "backups", "big.md", "phase_1_part.md", "phase_3_part.md" })
  t.equal(wf.fs.read("big/phase_3_part.md"), "- [ ] New detail\n")
  for path, text in pairs(original) do
    t.equal(wf.fs.read(run.result.backup .. path:sub(#"big/")), text)
  end
  t.like(t.run("build", "big"), { code = 0, calls = { { phase = "2" }, { phase = "3" } } })
  t.equal(t.sh("git status --porcelain"), "")
end)

test("a revision may touch neither a completed phase's file nor one that is not the plan's", function(t)
  t.commit({ ["big/big.md"] = BEFORE, ["big/phase_1_part.md"] = "- [x] Detail\n", ["big/notes.md"] = "Mine." })
  local answers = {
    { "big/phase_1_part.md", "phase 1 (Part 1) is complete" },
    { "big/notes.md", "neither one of the plan's files" },
    { "big/../phase_2_part.md", "neither one of the plan's files" },
    { "/phase_2_part.md", "neither one of the plan's files" },
    { "big/run.sh", "would not be read as part of the plan" },
  }
  t.settings({ planning = { attempts = #answers } })
  agents(t, {
    revise = function(call)
      return file(answers[call.number][1], "- [x] Other\n")
    end,
  })
  local run = t.run("revise", "big/big.md", "Shorten it", "--no-research")
  for _, answer in ipairs(answers) do
    t.contains(run.output, answer[2])
  end
  t.equal({ run.code, t.sh("git status --porcelain") }, { 1, "" })
end)

test("a GSD plan is revised alone, in its folder or in its project", function(t)
  local folder = ".planning/phases/01-start/"
  local function gsd(number, name)
    local form =
      '---\nphase: 01-start\nplan: 0%d\ndepends_on: [%s]\n---\n\n<tasks>\n<task type="auto">\n<name>%s</name>\n</task>\n</tasks>\n'
    return form:format(number, number > 1 and '"01-01"' or "", name)
  end
  t.commit({
    [".planning/ROADMAP.md"] = "# Roadmap\n\n### Phase 1: Start\n",
    [folder .. "01-01-PLAN.md"] = gsd(1, "First"),
    [folder .. "01-01-SUMMARY.md"] = "Done.",
    [folder .. "01-02-PLAN.md"] = gsd(2, "Second"),
  })
  local second = folder .. "01-02-PLAN.md"
  agents(t, {
    revise = function(call)
      local text = gsd(2, "Take " .. call.number)
      return call.number == 1 and text or file(second, text)
    end,
  })
  for number, path in ipairs({ second, folder, ".planning", "." }) do
    t.like(t.run("revise", path, "Reword", "--no-research"), { code = 0, result = { changed = { second } } })
    t.equal(wf.fs.read(second), gsd(2, "Take " .. number))
  end
  t.equal(#t.run("outline", ".planning").result.phases, 2)
end)

test("a phase added to a finished plan reopens it, and the change is shown", function(t)
  local title = "Plan\n\n- **Status**: [COMPLETE]"
  t.commit({ ["plan.md"] = "\u{feff}" .. plan(title, DONE):gsub("\n", "\r\n") })
  agents(t, { revise = plan(title, DONE, phase(2)) })
  local run = t.run("revise", "plan.md", "Add a part", "--no-research")
  local reopened = plan("Plan\n\n- **Status**: [IN PROGRESS]", DONE, phase(2))
  t.equal(wf.fs.read("plan.md"), "\u{feff}" .. reopened:gsub("\n", "\r\n"))
  t.contains(run.output, "\n-- **Status**: [COMPLETE]\n+- **Status**: [IN PROGRESS]\n")
  t.contains(run.output, "\n+### Phase 2: Part 2")
  t.equal(t.run("build", "plan.md").code, 0)
  t.contains(wf.fs.read("plan.md"), "**Status**: [COMPLETE]")
end)

test("a plan that has not begun keeps its status, and a long diff is cut", function(t)
  local title = "Plan\n\n- **Status**: [NOT STARTED]"
  t.commit({ ["plan.md"] = plan(title) })
  agents(t, { revise = plan(title) .. ("\nMore.\n"):rep(200) })
  local run = t.run("revise", "plan.md", "Say more", "--no-research")
  t.contains(wf.fs.read("plan.md"), "**Status**: [NOT STARTED]")
  t.contains(run.output, "more lines, in " .. run.dir .. "/revision.diff")
end)
