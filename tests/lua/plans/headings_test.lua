local list = require("list")
local plans = require("plan")
local support = require("support")
local test = require("test")

local read, shape, warnings = support.read, support.shape, support.warnings

test("headings are read in the forms that people write", function(t)
  for heading, expected in pairs({
    ["Phase 2: Parser [COMPLETE]"] = "2|Parser|done",
    ["PHASE 2.5 - Parser [not started]"] = "2.5|Parser|open",
    ["**Phase 5a: Parser** [BLOCKED]"] = "5a|Parser|blocked",
    ["✅ Phase 2: Parser"] = "2|Parser|done",
    ["Phase 2: Parser ✅ **COMPLETE**"] = "2|Parser|done",
    ["Phase 2: Parser (✅ DONE)"] = "2|Parser|done",
    ["Phase 2: Parser - Done"] = "2|Parser|done",
    ["Phase 2: Parser COMPLETED"] = "2|Parser|done",
    ["Phase 2: [DONE] Parser"] = "2|Parser|done",
    ["Phase 2: Parser [x]"] = "2|Parser|done",
    ["Phase 2: Parser (80% complete)"] = "2|Parser|open",
    ["Phase 2: Parser [COMPLETED 2030-01-01] [15 min]"] = "2|Parser [15 min]|done",
    ["Phase 2: Parser [PARTIAL - 58% Complete] [IN PROGRESS]"] = "2|Parser|open",
    ["Phase 2: Parser (Deferred)"] = "2|Parser|skipped",
    ["Phase 2: Parser (complete rewrite)"] = "2|Parser (complete rewrite)|open",
    ["Phase 2: Mark as complete"] = "2|Mark as complete|open",
    ["Phase 2: 🚧 Build it"] = "2|Build it|open",
    ["Phase 2: Parser [COMPLETED] - May"] = "2|Parser - May|done",
    ["Phase 2: Add [DONE] markers"] = "2|Add [DONE] markers|open",
    ["Fase 0 — Fundação"] = "0|Fundação|open",
    ["阶段 3：修复"] = "3|修复|open",
    ["第二阶段：修复"] = "2|修复|open",
    ["Phase B: Parser"] = "B|Parser|open",
    ["Phase\u{a0}IV: Parser"] = "IV|Parser|open",
    ["Final Phase: Polish"] = "1|Polish|open",
    ["Milestone 1: Parser"] = "1|Parser|open",
  }) do
    local phase = read(t, "# Plan\n\n### " .. heading .. "\n\nText.\n").phases[1]
    t.equal(table.concat({ phase.id, phase.title, phase.status }, "|"), expected)
  end
end)

test("a heading that only mentions a phase is left out, with a warning", function(t)
  local plan = read(
    t,
    [[
# Phase 7: The whole job
## Overview
### Phase 1: In short
## Implementation Phases
### Phase 1: One
- [x] a
#### Phase 1.1: Within
- [x] b
### Phase 2: Two
- [ ] c
### Phase 2 Findings
### Phase Dependencies
## Criteria
### Phase 3 Success
- [x] d
## Later
### Phase 4: Some day
]]
  )
  t.equal(shape(plan), "1:done:2/2 2:open:0/1")
  t.equal(list.pluck(plan.warnings, "line"), { 3, 11, 14, 17 })
  t.contains(warnings(plan), '11: "Phase 2 Findings" is not read as a phase: it repeats the id of line 9')
end)

test("boxes count at any depth, but not in code or comments", function(t)
  local text = "## Phase 1: A\n**Tasks**:\n2. [X] a\n\n* [~] b\n\t+ [ ]* c\n- [P] no\n- [x](link)\n\n"
    .. "```\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n### More\n- [-] d\n## Criteria\n- [ ] no\n"
  t.equal(shape(read(t, text)), "1:open:1/4")
end)

test("no-break spaces are spaces, and what is nearly a heading or a box is warned of", function(t)
  local pasted = ("## Phase 1: A [IN PROGRESS]\n## Phase 2: B\n**Depends on**: Phase 1\n- [x] b\n"):gsub(" ", "\u{a0}")
  local plan = read(t, pasted .. "- [] c\n- [x ] d\n\n##Phase 3: C\n")
  t.equal(shape(plan), "1:open:0/0 2:done:1/1<1")
  t.equal(list.pluck(plan.warnings, "line"), { 5, 6, 8 })
end)

test("a marker wins over the boxes, with a warning", function(t)
  local plan = read(
    t,
    "## Phase 1: A [COMPLETED]\n- [ ] a\n## Phase 2: B [IN PROGRESS]\n- [x] b\n"
      .. "## Phase 3: C\n**Status**: ✅ Complete\n## Phase 4: D [NOT STARTED] [COMPLETE]\n"
  )
  t.equal(shape(plan), "1:done:0/1 2:open:1/1 3:done:0/0 4:done:0/0")
  t.equal(list.pluck(plan.warnings, "line"), { 1, 3, 7 })
end)

test("a phase that a broken fence swallows is recovered, and an example is not", function(t)
  local plan = read(t, "## Phase 1: A\n```sh\nrm -r x\n\n## Phase 2: B\n- [ ] b\n")
  t.equal(shape(plan), "1:open:0/0 2:open:0/1")
  t.contains(warnings(plan), "5: the code fence of line 2 swallows phase 2")
  t.equal(plan.phases[1].blocks, {})

  plan = read(t, "## Phase 1: A\n```md\n```sh\nx\n```\n```\n## Phase 2: B\n```\ny\n```\n## Phase 3: C\n")
  t.equal(shape(plan), "1:open:0/0 2:open:0/0 3:open:0/0")
  t.contains(warnings(plan), "2: this code fence holds another")

  plan = read(t, "## Phase 1: A\n````md\n## Phase 2: Example\n````\n")
  t.equal(shape(plan), "1:open:0/0")
  t.equal(warnings(plan), "3: phase 2 is inside the code fence of line 2, so it is not read as a phase")
end)

local function fourth(t, line)
  return read(t, "## Phase 1: A\n## Phase 2: B\n## Phase 2.5: C\n## Phase 3: D\n## Phase 4: E\n" .. line .. "\n")
end

test("dependencies are read in the forms that people write", function(t)
  for line, expected in pairs({
    ["dependencies: []"] = "",
    ["dependencies: [1, 3] # in either order"] = "1,3",
    ["depends_on: [phase_1, phase_2]"] = "1,2",
    ["**Depends on**: none"] = "",
    ["**Depends on**: —"] = "",
    ["- **Depends on:** 1, 2.5"] = "1,2.5",
    ["- [ ] a task\n**Depends on**: 2"] = "2",
    ["**Dependencies**: None (can run beside Phase 2)"] = "",
    ["**Dependencies**: Phases 1-3"] = "1,2,2.5,3",
    ["**Dependencies**: Phase 2 through Phase 3"] = "2,2.5,3",
    ["**Dependencies**: Phase 1 (its 2 tables) and Phase 3 must be complete."] = "1,3",
    ["**Dependencies**: Phase 1; can run in parallel with Phase 3"] = "1",
    ["**Dependencies**: The schema (Phase 2)"] = "2",
    ["**Dependencies**: All previous phases"] = "1,2,2.5,3",
    ["**Dependencies**: the previous phase"] = "3",
    ["**Dependencies**:\n- Phase 1\n- Phase 3"] = "1,3",
    ["### Dependencies\nPhase 2"] = "2",
    ["### Step 1\n### Step 2\n**Depends on**: 3"] = "3",
    ["**Dependencies**: Phases 2.5-4"] = "2.5,3",
    ["**Prerequisites**: Phase 2"] = "2",
  }) do
    local plan = fourth(t, line)
    t.equal({ line, table.concat(plan.phases[5].depends_on, ","), warnings(plan) }, { line, expected, "" })
  end
  t.equal(fourth(t, "### Step 1\nDepends on: 3").phases[5].depends_on, nil)
  t.equal(fourth(t, "- [ ] a\n  - Depends on: 3").phases[5].depends_on, nil)
end)

test("a phase whose dependency is not understood follows all earlier ones", function(t)
  for _, value in ipairs({ "libfoo 2", "Task 37", "Phase 1, the vendor's API", "Phase 1.7" }) do
    local plan = fourth(t, "**Dependencies**: " .. value)
    t.contains(warnings(plan), ('6: could not understand the dependency "%s"'):format(value))
    t.equal(plan.phases[5].follows_all, true)
  end
end)

test("a section on dependencies speaks for phases that state none", function(t)
  local plan = fourth(
    t,
    "dependencies: [1]\n## Dependencies\n- Phase 1 → Phase 2 (it depends on the schema)\n"
      .. "- **Phase 3** depends on **Phase 1** and Phase 2\n- Phase 4 depends on Phase 3\n- libfoo: 2 or later"
  )
  t.equal(shape(plan), "1:open:0/0 2:open:0/0<1 2.5:open:0/0 3:open:0/0<1,2 4:open:0/0<1")
end)

test("an unknown dependency and a cycle are refused, or with `lenient` warned of", function(t)
  local text = "## Phase 1: A\ndependencies: [2]\n## Phase 2: B\ndependencies: [1, 9]\n"
  t.contains(warnings(read(t, text)), "2: the dependencies form a cycle: 1 -> 2 -> 1, so the plan cannot be built")
  t.raises(function()
    plans.read("plan.md")
  end, "plan.md:4: phase 2 depends on phase 9, which is unknown")
end)

test("progress is written in the file's own spelling", function(t)
  for before, after in pairs({
    ["## Phase 1: A [COMPLETED]\n## Phase 2: B [IN PROGRESS]\n"] = "## Phase 1: A [COMPLETED]\n## Phase 2: B [COMPLETED]\n",
    ["## Phase 1: A [NOT STARTED]\n**Depends on**: none\n"] = "## Phase 1: A [COMPLETED]\n**Depends on**: none\n",
    ["## Phase 1: A (✅ DONE)\n## Phase 2: B\n- [ ] b\n"] = "## Phase 1: A (✅ DONE)\n## Phase 2: B (✅ DONE)\n- [x] b\n",
    ["## ⏳ Phase 1: A\n## Phase 2: B\n"] = "## ✅ Phase 1: A\n## Phase 2: B ✅\n",
    ["## Phase 1: A\n- [ ] a\n## Phase 2: B\n"] = "## Phase 1: A\n- [x] a\n## Phase 2: B [COMPLETED]\n",
    ["## Phase 1: 🚧 Build it\n"] = "## Phase 1: ✅ Build it\n",
    ["## Phase 1: A\n**Status**: Not started\n"] = "## Phase 1: A\n**Status**: Complete\n",
    ["Status: [IMPLEMENTING]\n## Phase 1: A [PARTIAL] ##\n"] = "Status: [COMPLETED]\n## Phase 1: A [COMPLETED] ##\n",
  }) do
    t.equal(support.finish(read(t, before)), after)
  end
end)

test("checks, examples and blocks are told apart", function(t)
  local plan = read(
    t,
    "## Validation Commands\n- `make test`\n```sh\nmake lint\n```\n## Phase 1: A\n```sh\nmake\n```\n"
      .. "**Verify**: ``test `a` = b``\n\n**Testing**:\n```bash\ntry\n```\n- Verify: `not this`\n"
  )
  t.equal(plan.checks, { "make test", "set -e\nmake lint" })
  t.like(plan.phases[1], { checks = { "test `a` = b" }, blocks = { "make\n" }, examples = { "try\n" } })
end)

test("an expanded plan is one plan, whether its main file is in the folder or beside it", function(t)
  local main = "## Phase 1: A [NOT STARTED]\n## Phase 2: B [NOT STARTED]\n- [ ] outline\n"
  for _, path in ipairs({ "001_job/001_job.md", "001_job.md" }) do
    t.write({ ["001_job/001_job.md"] = false })
    t.write({
      [path] = main,
      ["001_job/phase_1_a.md"] = "# Phase 1: A\n- **Status**: [PENDING]\n- [ ] one\n",
      ["001_job/phase_2_b/phase_2_b.md"] = "dependencies: []\n- [ ] two\n",
      ["001_job/phase_2_b/stage_1_c.md"] = "- [ ] deep\n",
    })
    local plan = plans.read("001_job")
    t.equal({ plan.path, shape(plan) }, { path, "1:open:0/1 2:open:0/3<" })
    t.contains(plan.phases[2].body, "- [ ] deep")
    support.finish(plan)
    t.equal(wf.fs.read("001_job/phase_1_a.md"), "# Phase 1: A\n- **Status**: [COMPLETE]\n- [x] one\n")
    t.equal(shape(plans.read(path)), "1:done:1/1 2:done:3/3<")
  end
end)

test("Spec Kit's dependencies name phases by title and by story, and its boxes take X", function(t)
  local plan = read(
    t,
    [[
## Phase 1: Setup
- [ ] T001 a
## Phase 2: Foundational
- [ ] T002 [P] b
## Phase 3: User Story 1 - Read
- [ ] T003 [US1] c
## Phase 4: User Story 2 - Write
- [ ] T004 [US2] d
## Phase 5: Extras
- [ ] T005 e
## Phase N: Polish
- [ ] T006 f
## Dependencies & Execution Order
### Phase Dependencies
- **Setup (Phase 1)**: No dependencies - can start immediately
- **Foundational (Phase 2)**: Depends on Setup completion - BLOCKS all user stories
- **User Stories (Phase 3+)**: All depend on Foundational phase completion
  - US2 (P2): Foundation + US1
- **Extras (Phase 5)**: Depends on T003
- **Polish (Final Phase)**: Depends on all user stories being complete
## Notes
- [ ] T007 stray
]]
  )
  t.equal(plan.dialect, "speckit")
  t.equal(shape(plan), "1:open:0/1< 2:open:0/1<1 3:open:0/1<2 4:open:0/1<2,3 5:open:0/1 N:open:0/1<3,4")
  t.equal(list.pluck(plan.warnings, "line"), { 19, 22 })
  t.contains(support.finish(plan), "## Phase 1: Setup\n- [X] T001 a")
end)

test("OpenSpec's sections are numbered", function(t)
  local plan = read(t, "## 0. Prepare\n- [x] 0.1 a\n## 1) Build\n- [ ] 1.1 b\n### 1.2 Part\n- [ ] 1.2.1 c\n")
  t.equal({ plan.dialect, shape(plan) }, { "openspec", "0:done:1/1 1:open:0/2" })
end)

test("tasks are the phases if they are numbered straight through", function(t)
  local plan = read(t, "## Phase 1: A\n### Task 1: a\n- [ ] x\n## Phase 2: B\n### Task 2: b\n**Depends on:** Task 1\n")
  t.equal({ plan.dialect, shape(plan) }, { "tasks", "1:open:0/1 2:open:0/0<1" })
  t.equal(read(t, "## Phase 1: A\n### Task 1: a\n### Task 2: b\n## Phase 2: B\n").dialect, "phases")
  t.equal(read(t, "## Phase 1: A\n### Task 1.1: a\n## Phase 2: B\n### Task 2.1: b\n").dialect, "phases")
end)

test("a task with no boxes is recorded in superpowers' ledger, for that plan alone", function(t)
  local text = "> Use superpowers:executing-plans\n\n### Task 1: One\n### Task 2: Two\n"
  t.write({ [".superpowers/sdd/plan/progress.md"] = "Task 1: complete (review clean)" })
  t.equal(shape(read(t, text)), "1:done:0/0 2:open:0/0")
  t.equal(support.finish(plans.read("plan.md")), text)
  t.equal(shape(plans.read("plan.md")), "1:done:0/0 2:done:0/0")
  t.equal(shape(read(t, (text:gsub("Two", "Another")))), "1:done:0/0 2:open:0/0")
end)
