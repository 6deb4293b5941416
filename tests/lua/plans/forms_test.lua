-- The rarer ways in which people write a status, a dependency, an id or a story.

local graph = require("plan.graph")
local list = require("list")
local plans = require("plan")
local support = require("support")
local test = require("test")

local read, shape, warnings = support.read, support.shape, support.warnings

-- Completes the plan, and checks that a second reading knows it and has nothing more to write.
local function finished(t, text, path)
  local after = support.finish(read(t, text, path))
  local again = plans.read(path or "plan.md")
  local open = list.filter(again.phases, function(phase)
    return phase.status == "open"
  end)
  t.equal({ after, #open }, { support.finish(again), 0 })
  return after
end

test("a marker may have a date, a remark or another script's brackets, and the next is spelled like it", function(t)
  for marker, spelling in pairs({
    ["- COMPLETE!"] = "COMPLETE",
    ["- Completed 2030-01-02"] = "COMPLETED",
    ["| Done"] = "DONE",
    ["🟢 Complete"] = "COMPLETE",
    ["(DONE in v2)"] = "✅",
    ["(Completed on May 3)"] = "✅",
    ["(already done)"] = "(already done)",
    ["[Completed with changes]"] = "[Completed]",
    ["[STATUS: COMPLETE]"] = "[COMPLETED]",
    ["`[DONE]`"] = "[DONE]",
    ["(SHIPPED)"] = "(SHIPPED)",
    ["（已完成）"] = "（已完成）",
    ["【完了】"] = "【完了】",
  }) do
    local text = ("## Phase 1: Parser %s\n## Phase 2: Store"):format(marker)
    t.equal({ marker, shape(read(t, text)) }, { marker, "1:done:0/0 2:open:0/0" })
    t.equal(finished(t, text), text .. " " .. spelling)
  end
end)

test("a word for done that is hedged, or part of the title, does not make a phase done", function(t)
  for title, after in pairs({
    ["Parser ✅ MOSTLY COMPLETE"] = "Parser ✅",
    ["Parser - NOT YET IMPLEMENTED"] = "Parser - [COMPLETED]",
    ["Parser NOT DONE"] = "Parser [COMPLETED]",
    ["Parser - 60% COMPLETE"] = "Parser - [COMPLETED]",
    ["Parser ✅ (3/5 complete)"] = "Parser ✅ [COMPLETED]",
    ["Tests MUST BE DONE"] = "Tests MUST BE DONE [COMPLETED]",
    ["Definition of DONE"] = "Definition of DONE [COMPLETED]",
    ["Set the state to DONE"] = "Set the state to DONE [COMPLETED]",
    ["Mark orders as SHIPPED"] = "Mark orders as SHIPPED [COMPLETED]",
    ["Stop at `[DONE]`"] = "Stop at `[DONE]` [COMPLETED]",
    ["Store `[DONE]`"] = "Store `[DONE]` [COMPLETED]",
    ["Flush and send `[DONE]`"] = "Flush and send `[DONE]` [COMPLETED]",
    ["Close the stream on `[DONE]`"] = "Close the stream on `[DONE]` [COMPLETED]",
    ["Say where it comes from"] = "Say where it comes from [COMPLETED]",
    ["Add [COMPLETE] Markers"] = "Add [COMPLETE] Markers [COMPLETED]",
  }) do
    t.equal({ title, shape(read(t, "## Phase 1: " .. title)) }, { title, "1:open:0/0" })
    t.equal(finished(t, "## Phase 1: " .. title), "## Phase 1: " .. after)
  end
  t.equal(shape(read(t, "## Phase 1: Data store `[DONE]`\n## Phase 2: Part A `[DONE]`")), "1:done:0/0 2:done:0/0")
  t.equal(read(t, "## Phase 1: Parser `[TODO]`").phases[1].title, "Parser")
  t.contains(finished(t, "## Phase 1: A DONE\n## Phase 2: Cover 80%\n"), "Cover 80% DONE [COMPLETE]\n")
end)

test("a status line is read however it is labelled, and only its value is written", function(t)
  for before, after in pairs({
    ["**Size**: M | **Status**: Pending | **Risk**: low"] = "**Size**: M | **Status**: Complete | **Risk**: low",
    ["**Status** — TODO"] = "**Status** — COMPLETE",
    ["🚦 **Phase status**: TODO"] = "🚦 **Phase status**: COMPLETE",
    ["**状态**：进行中"] = "**状态**：COMPLETE",
    ["**Status:** ⏳"] = "**Status:** ✅ COMPLETE",
    ["**Status**: [ ] Not started"] = "**Status**: [x] Complete",
    ["**Status**: ✅ Mostly complete"] = "**Status**: ✅ Complete",
    ["**Status**: Ready when the API is"] = "**Status**: Complete. when the API is",
  }) do
    t.equal({ before, shape(read(t, "## Phase 1: A\n" .. before)) }, { before, "1:open:0/0" })
    t.equal(finished(t, "## Phase 1: A\n" .. before), "## Phase 1: A\n" .. after)
  end
  local bracketed = "## Phase 1: A\n**Status**: [COMPLETED]\n## Phase 2: B\n**Status**: [%s]\n"
  t.equal(finished(t, bracketed:format("NOT STARTED")), bracketed:format("COMPLETED"))
end)

test("what may be a status is warned of, and a phase that is struck out is left out", function(t)
  local plan = read(
    t,
    "## Phase 1: A [CLEARED]\n## Phase 2: B\n**Status**: Done when it passes\n## ~~Phase 3: C~~\n"
      .. "## Phase 4: D [API] (complete rewrite)\n- `status: done`\n"
  )
  t.equal(shape(plan), "1:open:0/0 2:open:0/0 3:skipped:0/0 4:open:0/0")
  t.equal(list.pluck(plan.warnings, "line"), { 1, 2, 4 })
  t.contains(warnings(plan), '1: "[CLEARED]" is not read as a status, so phase 1 is open')
end)

test("a dependency is found mid-line, on the next line, in a list of boxes or in the title", function(t)
  for text, expected in pairs({
    ["\n**Size**: M · **Depends on**: 1, 2 · **Blocks**: 5"] = "1,2",
    ["\n**Depends on**: Phase 1 (the parser),\nPhase 2 (the store)"] = "1,2",
    ["\n**Depends on**: 1 (it has the\nflag that Phase 2 reads)\nSee Phase 3."] = "1",
    ["\n**Dependencies**:\nPhase 1"] = "1",
    ["\n**Dependencies**:\n- [x] Phase 1 complete\n- [ ] Phase 2 complete"] = "1,2",
    ["\n**Dependencies**\n- Phase 1"] = "1",
    ["\n**Dependencies** (hard): Phase 1✅, Phase-2 ✅"] = "1,2",
    ["\n**Dependencies**: Phase 1~3"] = "1,2,3",
    ["\n**Dependencies**: Can start immediately"] = "",
    ["\n**Dependencies**: —"] = "",
    ["\n### 🔗 Dependencies\n- Phase 2"] = "2",
    ["\n**Prerequisites**:\n- Completion of Phase 2"] = "2",
    ["\nDepends on Phase 1."] = "1",
    ["\n**依赖**：Phase 1完成"] = "1",
    [" (depends on Phase 2)"] = "2",
    ["\n**Dependencies**:\n\nSee the design."] = false,
    ["\n**Prerequisites**: Node 20"] = false,
  }) do
    local plan = read(t, "## Phase 1: A\n## Phase 2: B\n## Phase 3: C\n## Phase 4: D" .. text)
    local stated = plan.phases[4].depends_on
    t.equal({ text, stated ~= nil and table.concat(stated, ","), warnings(plan) }, { text, expected, "" })
  end
  t.equal(shape(read(t, "## TASK-01: A\n## TASK-02: B\n**Depends on:** T1\n")), "01:open:0/0 02:open:0/0<01")
end)

test("phases are numbered in other ways too", function(t)
  for _, form in ipairs({ "Implementation Phase %d: A", "Phase-%d: A", "%d단계: A", "%d A", "%d. Phase 1 rollout" }) do
    local text = ("## %s\n- [x] 1.1 a\n## %s\n- [ ] 2.1 b\n- [ ] 2.2 c\n"):format(form:format(1), form:format(2))
    t.equal({ form, shape(read(t, text)) }, { form, "1:done:1/1 2:open:0/2" })
    t.equal(finished(t, text), (text:gsub("%[ %]", "[x]")))
  end
  t.equal(shape(read(t, "## Phase One: A\n## Phase Two: B\n")), "1:open:0/0 2:open:0/0")
  t.equal(read(t, "## 3 bugs\n- [ ] a\n- [ ] b\n").dialect, "checklist")
end)

test("work that is passed over is warned of", function(t)
  for text, expected in pairs({
    ["- [✓] b"] = "3: this is not read as a box",
    ["- **[ ] b**"] = "3: this is not read as a box",
    ["\n[ ] b"] = "4: this is not read as a box",
    ["### Part\n\n    - [ ] b"] = "5: these boxes are indented so far that they are code",
    ["\n<details>\n- [ ] b\n</details>"] = "4: the boxes in this HTML do not count",
    ["## Extras\n- [ ] b\n## Phase 2: B"] = "4: 1 open task(s) from here on are in no phase",
    ["### Phase 2: B\n## Phase 3: C"] = '3: "Phase 2: B" is not read as a phase: its heading is not of the same level',
  }) do
    t.contains(warnings(read(t, "## Phase 1: A\n- [x] a\n" .. text)), expected)
  end
  t.contains(warnings(read(t, "**Phase 1: A**\n- [ ] a\n")), "1: this is not a heading, so each box is a phase")
end)

test("Kiro's waves free a phase from those that it runs beside, but not from a checkpoint", function(t)
  local tasks = "- [ ] 1. A\n  - [ ] 1.1 a\n- [ ] 2. B\n  - [ ] 2.1 b\n- [ ] 3. Checkpoint\n- [ ] 4. C\n- [ ] 5. D\n"
  local function waves(json)
    local plan = read(t, ("%s\n```json\n%s\n```\n"):format(tasks, json))
    t.equal(list.pluck(plan.phases, "depends_on"), {})
    return list.map(graph.waves(plan), function(wave)
      return table.concat(list.pluck(wave, "id"), " ")
    end)
  end
  t.equal(waves('{"waves": [{"tasks": ["1.1", "2.1"]}, {"tasks": [4, 5]}]}'), { "1 2", "3", "4 5" })
  t.equal(waves('{"waves": [1, {"tasks": 2}]}'), { "1", "2", "3", "4", "5" })
  t.equal(waves('{"waves": '), { "1", "2", "3", "4", "5" })
end)

test("stories may be grouped, and have another name for `passes`", function(t)
  local text = '{"features": ["fast"], "epics": [{"stories": [{"id": "A", "completed": true, "deps": "none"}]},\n'
    .. '{"stories": [{"id": "B", "done": false}, {"id": "C", "status": "parked", "deps": "A, B"}]}]}'
  local plan = read(t, text, "prd.json")
  t.equal(shape(plan), "A:done:0/0< B:open:0/0 C:open:0/0<A,B")
  t.equal(warnings(plan), '2: the status "parked" of C is read as not done')
  t.equal(finished(t, text, "prd.json"), (text:gsub("false", "true"):gsub("parked", "done")))
end)
