local support = require("support")
local test = require("test")

local edit = support.edit_plan

local function editing(old, new)
  return support.after(function()
    edit(old, new)
  end)
end

test("progress that an agent marks is undone", function(t)
  local run = support.build(t, support.plan(2), {
    editing("Part 2 [NOT STARTED]", "Part 2 [COMPLETE]"),
    editing("[ ] Write part 2", "[x] Write part 2"),
  })
  t.equal(support.committed(t), "1 2")
  t.contains(run.output, "undid progress marks on phase 2")
  t.contains(run.output, "undid the agent's progress marks")
end)

test("an accepted phase that an agent opens stays done; one that a person opens is built again", function(t)
  local reopen = editing("Part 1 [COMPLETE]\n\n\n- [x]", "Part 1 [NOT STARTED]\n\n\n- [ ]")
  local run = support.build(t, support.plan(3), { support.worker, reopen, support.claim("blocked") })
  t.equal(support.called(run), "1 2 3")
  edit("Part 1 [COMPLETE]\n\n\n- [x]", "Part 1 [NOT STARTED]\n\n\n- [ ]")
  t.agent(support.worker)
  t.equal(support.called(t.resume()), "1")
end)

test("a phase that is added is built, and a task that is deleted is reported", function(t)
  local run = support.build(t, support.plan(1), {
    editing("- [ ] Write part 1\n", support.phase(2)),
    support.worker,
  })
  t.equal(support.committed(t), "1 2")
  t.contains(run.output, "tasks of phase 1 were deleted from the plan or reworded: Write part 1")
end)

test("phases that are skipped or deleted during the run pause it", function(t)
  local run = support.build(t, support.plan(3), {
    editing("Part 3 [NOT STARTED]", "Part 3 [SKIPPED]"),
    editing(support.phase(2), ""),
  })
  t.equal({ run.code, support.committed(t) }, { 3, "1" })
  t.contains(run.output, "phase 3, 2 was skipped or deleted in the plan during the run")
  t.equal(t.resume().status, "done")
end)

test("a plan that is deleted is put back, and one that is moved is followed", function(t)
  local run = support.build(t, support.plan(2), {
    { text = support.DONE, files = { ["plan.md"] = false, one = "" } },
    { text = support.DONE, sh = "mkdir done; mv plan.md done/; touch two" },
  })
  t.contains(run.output, "plan.md was deleted, and has been put back")
  t.contains(run.output, "the plan moved from plan.md to done/plan.md")
  t.contains(wf.fs.read("done/plan.md"), "Part 2 [COMPLETE]")
end)

test("a plan that an agent ruins pauses the run until it is mended", function(t)
  local run = support.build(t, support.plan(1), { text = support.DONE, files = { ["plan.md"] = "Gone.", one = "" } })
  t.equal(run.code, 3)
  t.contains(run.output, "the plan can no longer be built")
  t.sh("git checkout plan.md")
  t.like(t.resume(), { status = "done", calls = {} })
end)

test("a task that is added to the phase in hand is shown to the agent before it is ticked", function(t)
  local run = support.build(t, support.plan(1), { editing("part 1\n", "part 1\n- [ ] And more\n"), support.worker })
  t.contains(run.calls[2].prompt, "- [ ] And more")
  t.equal(support.outcomes(run), "1:unverified:1")
end)

test("a task that is added to an accepted phase stays open", function(t)
  local plan = "### Phase 1: One\n- [ ] a\n### Phase 2: Two\n- [ ] b\n"
  local run = support.build(t, plan, { support.worker, editing("- [x] a\n", "- [x] a\n- [ ] late\n") })
  t.contains(run.output, "tasks were added to phase 1 after it was accepted, and are not done: late")
  t.contains(wf.fs.read("plan.md"), "- [ ] late")
end)

local function insert_first()
  local text = wf.fs.read("plan.md"):gsub("Phase (%d)", function(id)
    return "Phase " .. id + 1
  end)
  wf.fs.write("plan.md", text)
  edit("### Phase 2", "### Phase 1: Inserted [NOT STARTED]\n- [ ] Fit in\n\n**Verify**: `true`\n\n### Phase 2")
end

test("phases keep their ids when one is inserted and the rest are renumbered", function(t)
  local run = support.build(t, support.plan(3), support.except({ ["2"] = support.after(insert_first) }))
  t.equal({ run.status, support.called(run) }, { "done", "1 2 1-new 3" })
  t.contains(run.calls[3].prompt, "Fit in")
  t.contains(run.output, "1 is called 1-new, 2 is called 1")
  t.equal(support.outcomes(run), "1-new:verified:1 1:unverified:1 2:unverified:1 3:unverified:1")
  t.lacks(wf.fs.read("plan.md"), "[ ]")
  t.lacks(run.output, "deleted")
end)

test("so they do when that is done while the run is stopped", function(t)
  support.build(t, support.plan(2), { text = support.DONE, sh = "touch one; wf pause" })
  insert_first()
  t.agent(support.worker)
  t.equal(support.called(t.resume()), "1-new 2")
end)
