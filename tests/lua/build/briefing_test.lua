local support = require("support")
local test = require("test")

local claim, phase = support.claim, support.phase

-- The worker, which also says `words`.
local function saying(words)
  return function(call)
    return { text = claim("done", words), files = support.worker(call).files }
  end
end

local function read(text)
  return require("wf.task.claim").read({ text = text, agent = { adapter = {} } })
end

local function for_you(run)
  return require("list").map(run.events, function(event)
    return event.type == "for_you" and event.data
  end)
end

test("asides are taken out of the account, and mentions and placeholders are not taken for them", function(t)
  t.like(read("A.\n<NOTES>one</NOTES><for_you>two</for_you>\n<notes>\nthree\n</notes>" .. claim("done")), {
    status = "done",
    text = "A.",
    notes = { "one", "three" },
    for_you = { "two" },
  })
  t.like(read("I parse <notes> and `<notes>x</notes>`. <notes>Use `a<b`.</notes>"), {
    text = "I parse <notes> and `<notes>x</notes>`.",
    notes = { "Use `a<b`." },
  })
  t.like(read("Done.\n<notes>never closed\n" .. claim("done")), { text = "Done.", notes = { "never closed" } })
  t.like(read("<notes>日本語</notes>"), { notes = { "日本語" } })
  t.equal(read("<for-you>Which?</for-you>" .. claim("blocked")).text, "Which?")
  local echo = read(require("prompts").claim .. "<for-you>None.</for-you>")
  t.equal({ echo.status, echo.notes or "no notes", echo.for_you or "nothing" }, { "none", "no notes", "nothing" })
end)

test("a word that is no status is named to the agent, and its first message still counts", function(t)
  local first = { text = claim("ready", "Wrote it.<notes>N1</notes><for-you>Migrate.</for-you>"), files = { a = "" } }
  local again = claim("done", "Sorry.<for-you>Migrate.</for-you>")
  local run = support.build(t, support.plan(2), { first, again, support.worker }, "--fresh")
  t.contains(run.calls[2].prompt, "tag said `ready`")
  t.contains(run.calls[3].prompt, "N1")
  t.equal(for_you(run), { { task = "1", text = "Migrate." } })
  t.contains(t.sh("git log -1 --format=%b HEAD^"), "Wrote it.")
end)

test("a fresh conversation gets the plan's own text and the rules, and a continued one does not", function(t)
  local plan = "\u{feff}# Ledger\n\nKeep the books.\n\n## Phases\n\n"
    .. phase(1)
    .. phase(2)
    .. "## Constraints\n\nNo new dependencies.\n"
  local run = support.build(t, (plan:gsub("\n", "\r\n")))
  local background = "# Ledger\n\nKeep the books.\n\n## Constraints\n\nNo new dependencies.\n</plan-background>"
  t.contains(run.calls[1].prompt, "<plan-background>\n" .. background)
  t.contains(run.calls[1].prompt, "even where the project's own instructions")
  t.contains(run.calls[1].prompt, "background ends with this call")
  t.lacks(run.calls[1].prompt, "one of several")
  t.lacks(run.calls[2].prompt, "Keep the books")
end)

test("of a long plan the goal and constraints are kept, and the rest is named", function(t)
  t.settings({ briefing = { max_bytes = 2000 } })
  local long = ("A sentence of some length. "):rep(200)
  local plan = ("# P\n\n## Appendix\n\n%s\n\n## Goal\n\n%s\n\n%s## Constraints\n\n### Speed\n\nStay fast.\n"):format(
    long,
    long,
    phase(1)
  )
  local prompt = support.build(t, plan).calls[1].prompt
  local background = prompt:match("<plan%-background>\n(.*)\n</plan%-background>")
  t.equal(#background <= 1000, true)
  t.contains(background, "Stay fast.")
  t.contains(background, "## Goal\n\nA sentence")
  t.contains(background, "length.\n[wf left out the remaining")
  t.contains(prompt, "no room here for these parts of plan.md: Appendix, Goal.")
end)

test("a list of tasks and a JSON plan have backgrounds too", function(t)
  local function background(path, text)
    t.write({ [path] = text })
    return (require("wf.build.background").excerpt(require("plan").read(path), "", 1000))
  end
  t.equal(background("todo.md", "---\nowner: me\n---\nBe brief.\n\n- [ ] One\n  more\n- [ ] Two\n"), "Be brief.")
  local prd = '{"description":"A shop","userStories":[{"id":"US-1","title":"Cart","passes":false}]}'
  t.equal(background("prd.json", prd), "description: A shop")
end)

test("the plan's companions are named, and another plan's are not", function(t)
  t.commit({
    ["docs/plans/export-plan.md"] = "# Export\n\nSee [the API](../api.md) and gone.md.\n\n" .. phase(1),
    ["docs/plans/export-design.md"] = "",
    ["docs/plans/import-design.md"] = "",
    ["docs/reports/001_research.md"] = "",
    ["docs/reports/feedback_1_claude.md"] = "",
    ["docs/api.md"] = "",
    ["AGENTS.md"] = "",
  })
  t.agent(support.worker)
  t.contains(
    t.run("build", "docs/plans/export-plan.md").calls[1].prompt,
    "work:\n- docs/plans/export-design.md\n- docs/reports/001_research.md\n- docs/api.md\n- AGENTS.md\n\n"
  )
end)

test("lanes are told that they are, and hear each other's notes in conversations that go on", function(t)
  local plan = support.plan_of({ phase(1, support.FREE), phase(2, support.FREE), phase(3, "dependencies: [1, 2]") })
  local agent = support.except({ ["1"] = saying("<notes>N1</notes>"), ["2"] = saying("<notes>N2</notes>") })
  local run = support.build(t, plan, agent, "--jobs", "2")
  t.contains(run.calls[1].prompt, "one of several agents")
  t.equal(run.calls[3].resumed, true)
  t.contains(run.calls[3].prompt, "From phase 1 (Part 1):\nN1")
  t.contains(run.calls[3].prompt, "From phase 2 (Part 2):\nN2")
end)

test("notes and answers reach later runs of the plan, but not another plan at its path", function(t)
  local replies = { claim("blocked", "Which store?"), saying("<notes>Catch ValueError.</notes>"), support.worker }
  support.build(t, support.plan(2), replies, "--fresh")
  t.contains(t.answer("Redis").calls[2].prompt, "Asked in phase 1 (Part 1): Which store?\nAnswer: Redis")
  local later = support.build(t, wf.fs.read("plan.md") .. phase(3)).calls[1].prompt
  t.contains(later, "Answer: Redis")
  t.contains(later, "Catch ValueError.")
  local other = support.build(t, (support.plan(2):gsub("Part", "Piece"))).calls[1].prompt
  t.lacks(other, "Redis")
  t.lacks(other, "ValueError")
end)

test("a phase that is built again loses its old notes", function(t)
  support.build(t, support.plan(1), saying("<notes>Stale.</notes>"))
  local run = support.build(t, support.plan(2), nil, "--fresh")
  t.lacks(run.calls[1].prompt .. run.calls[2].prompt, "Stale.")
end)

test("notes beyond the size are left out in so many words, and kept in a file", function(t)
  t.settings({ briefing = { max_bytes = 1200 } })
  local run = support.build(t, support.plan(5), function(call)
    return saying(("<notes>%s</notes>"):format(("Note %s goes on. "):format(call.phase):rep(20)))(call)
  end, "--fresh")
  local prompt = run.calls[5].prompt
  t.contains(prompt, "Note 4 goes on.\n[wf left out the remaining")
  t.lacks(prompt, "Note 1")
  t.contains(t.sh("cat " .. prompt:match("They are in (%S+)%.\n")), ("Note 1 goes on. "):rep(19))
end)

test("the end of a long account reaches the next phase, though it is in no tag", function(t)
  local account = ("I did a thing. "):rep(40) .. "For the next phase: catch ValueError."
  local run = support.build(t, support.plan(3), support.except({ ["1"] = saying(account) }), "--fresh")
  t.contains(run.calls[2].prompt, account)
  t.contains(run.calls[3].prompt, "(the rest is in commit " .. run.result.phases[1].commit:sub(1, 7))
end)
