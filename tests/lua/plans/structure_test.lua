-- Plans in no tool's dialect: their units are found by their structure.

local list = require("list")
local plans = require("plan")
local support = require("support")
local test = require("test")

local read, shape, warnings = support.read, support.shape, support.warnings

local CRITERIA = "\n## Verification\n- [ ] It opens\n- [ ] It closes\n- [ ] It is fast\n"

local function titles(plan)
  return table.concat(list.pluck(plan.phases, "title"), "|")
end

local function worker(call)
  return { text = "<phase-status>done</phase-status>", files = { ["work-" .. call.number] = "" } }
end

-- Completing `before` gives `after` and no other byte, however it is saved. That reads as done, and can be undone.
local function writes_back(t, before, after, dialect)
  for _, form in ipairs({ { "", "\n" }, { "\u{feff}", "\r\n" } }) do
    local function saved(text)
      return form[1] .. text:gsub("\n", form[2])
    end
    local plan = read(t, saved(before), nil, { dialect = dialect })
    local snapshot = plans.snapshot(plan)
    t.equal(support.finish(plan), saved(after))
    local again = plans.read("plan.md")
    t.equal({ again.reading, titles(again) }, { plan.reading, titles(plan) })
    t.lacks(shape(again), "open")
    plans.restore(again, snapshot)
    t.equal(wf.fs.read("plan.md"), saved(before))
  end
end

test("headings that count are the units, by any noun, and a closing checklist never is", function(t)
  for _, form in ipairs({
    "Step %d: %s",
    "Story %d - %s",
    "Session %d \u{2014} %s",
    "User Story %d: %s",
    "Bloque %d: %s",
    "Шаг %d. %s",
    "ステップ%d：%s",
    "第%d步：%s",
    "%d. %s",
    "**%d) %s**",
  }) do
    local text = ("# Notes\n## Context\nWhy.\n## %s\nA table.\n## %s\nA page.\n"):format(
      form:format(1, "Store"),
      form:format(2, "Show")
    )
    local plan = read(t, text .. CRITERIA)
    t.equal({ form, shape(plan), titles(plan), warnings(plan) }, { form, "1:open:0/0 2:open:0/0", "Store|Show", "" })
    t.contains(plan.phases[2].body, "A page.")
  end
end)

test("the work is told from the chapters, the decisions and the tests around it", function(t)
  for text, expected in pairs({
    ["## 1. Goal\n## 2. Design\n## 3. Steps\n1. A\n2. B\n## 4. Risks\n1. x\n2. y\n3. z\n"] = "A|B",
    ["## Design\n### 1. x\n### 2. y\n### 3. z\n## Changes\n### A\n### B\n### Notes\n"] = "A|B",
    ["## Option 1: x\n## Option 2: y\n## Option 3: z\n## Tasks\n- A\n- B\n"] = "A|B",
    ["## Changes\n### 1. A\n1. x\n2. y\n### 2. B\n### 3. Verification\n"] = "A|B",
    ["## Backend changes\n### 1. A\n### 2. B\n## Frontend changes\n### 1. C\n"] = "A|B|C",
    ["## High\n### 1. A\n- [ ] x\n- [ ] y\n## Low\n### 2. B\n- [ ] z\n"] = "A|B",
    ["## Part A: A\n### Step 1: x\n### Step 2: y\n## Part B: B\n### Step 1: z\n"] = "A|B",
    ["## Changes\n### A. A\n### B. B\n## Verification\n### Step 1: x\n### Step 2: y\n### Step 3: z\n"] = "A|B",
    ["## Tasks\n- [ ] A\n- [ ] B\n\n**Acceptance criteria:**\n- [ ] x\n" .. CRITERIA] = "A|B",
    ["## Changes\n### A\n### B\n- [ ] x\n- [ ] y\n"] = "A|B",
    ["## Changes\n### 1. A\n### 2. B\n## Checklist\n- [ ] x\n"] = "A|B",
    ["## Proposal\n\n**Steps:**\n1. A\n1. B\n"] = "A|B",
    ["## May\n1. Story 1.1: A\n2. Story 1.2: B\n"] = "Story 1.1: A|Story 1.2: B",
    ["## How\n**Step 1: A**\n\nx\n\n**Step 2: B**\n\ny\n"] = "Step 1: A|Step 2: B",
  }) do
    local plan = read(t, "# Notes\n" .. text)
    t.equal({ text, titles(plan), warnings(plan) }, { text, expected, "" })
  end
end)

test("an item has all that stands under it, indented or not", function(t)
  local plan =
    read(t, "## Steps\n1. A\n   - one\n\n```sh\nmake\n```\n2. B\n   Depends on: 1\n\n```\nlast\n```\n\nGood luck.\n")
  t.equal(
    list.pluck(plan.phases, "body"),
    { "1. A\n   - one\n\n```sh\nmake\n```", "2. B\n   Depends on: 1\n\n```\nlast\n```" }
  )
  t.equal({ shape(plan), plan.phases[1].blocks }, { "1:open:0/0 2:open:0/0<1", { "make\n" } })
end)

test("progress is written in the plan's own way", function(t)
  writes_back(t, "## Changes\n### a.py\n### b.py\n", "## Changes\n### a.py [COMPLETE]\n### b.py [COMPLETE]\n")
  writes_back(
    t,
    "## Steps\n1. Show a ✅ icon\n2. ⏳ B\n3. **C c** (TODO): more\n4. D\n   - [ ] d\n5. E - done\n",
    "## Steps\n1. ✅ Show a ✅ icon\n2. ✅ B\n3. ✅ **C c** (TODO): more\n4. D\n   - [x] d\n5. E - done\n"
  )
  writes_back(t, "## Steps\n- A (pending)\n- B\n", "## Steps\n- A ✅\n- ✅ B\n")
  writes_back(t, "**Step 1: A**\n\n**Step 2: B**\n", "✅ **Step 1: A**\n\n✅ **Step 2: B**\n")
  local head = "| Step | Work | Status |\n|---|---|---|\n"
  writes_back(
    t,
    head .. "| 1 | a \\| b | Shipped |\n| 2 | B | todo   |\n| 3 | C | |\n",
    head .. "| 1 | a \\| b | Shipped |\n| 2 | B | Shipped   |\n| 3 | C | Shipped |\n"
  )
  writes_back(t, head .. "|1|A|Open|\n|2|B|[ ]|\n|3|C|⬜|", head .. "|1|A|Done|\n|2|B|[x]|\n|3|C|✅|")
  writes_back(t, "Step | Work\n-|-\n1 | A\n2 | B\n", "Step | Work\n-|-\n1 | ✅ A\n2 | ✅ B\n")
end)

test("a marker in brackets may end the last line of a wrapped item", function(t)
  for ending, status in pairs({
    ["its index (done)"] = "done",
    ["索引（已完成）"] = "done",
    ["its index [SKIPPED]"] = "skipped",
    ["its index (complete rewrite)"] = "open",
    ["call back(done)"] = "open",
    ["send `[DONE]`"] = "open",
    ["Expected: ✅"] = "open",
    ["- its index (done)"] = "open",
  }) do
    local plan = read(t, ("## Steps\n1. Add the table and\n   %s\n2. B\n"):format(ending))
    t.equal({ ending, plan.phases[1].status }, { ending, status })
  end
  local steps = "## Steps\n1. A and\n   more (done)\n2. B and\n   more %s\n3. C\n   %s\n"
  writes_back(t, steps:format("(pending)", "[TODO]"), steps:format("(done)", "(done)"))
end)

test("a marker that an agent adds to a wrapped item is undone", function(t)
  local steps = "## Steps\n1. A and\n   more%s\n2. B\n"
  local snapshot = plans.snapshot(read(t, steps:format("")))
  plans.restore(read(t, steps:format(" (done)")), snapshot)
  t.equal(wf.fs.read("plan.md"), steps:format(""))
end)

test("a status word that is an item's object is neither believed nor overwritten", function(t)
  local steps = "## Steps\n1. %sReset the job to PENDING\n2. %sMove it to DONE\n"
  writes_back(t, steps:format("", ""), steps:format("✅ ", "✅ "))
end)

test("a remark may stand between a heading's number and its colon", function(t)
  t.equal(shape(read(t, "## Changes\n### 1: A\n### 2 (large): B\n### 3: C\n")), "1:open:0/0 2:open:0/0 3:open:0/0")
end)

test("a row is shown with its headings, and may name the rows that it needs", function(t)
  local plan =
    read(t, "| ID | Task | Depends on |\n|-|-|-|\n| T-01 | A | - |\n| T-02 | B | none |\n| T-03 | C | T-01 |\n")
  t.equal(shape(plan), "T-01:open:0/0< T-02:open:0/0< T-03:open:0/0<T-01")
  t.equal(plan.phases[3].body, "ID: T-03\nTask: C\nDepends on: T-01")
end)

test("a phase's progress may be kept in its table of tasks, or in a list of the phases", function(t)
  local rows = "## Phase 1: A\n| Task | Completed | Date |\n|-|-|-|\n| TASK-1 | ✅ | May |\n| TASK-2 |%s| |\n"
  t.equal(shape(read(t, rows:format(" "))), "1:open:1/2")
  writes_back(t, rows:format(" "), rows:format(" ✅ "))
  t.equal(shape(read(t, "## Phase 1: A\n| # | Status |\n|-|-|\n| 1 | 404 |\n")), "1:open:0/0")

  local milestones = "## Plan of Work\n### Milestone 1: A\n### Milestone 2: B\n"
  local progress = "## Progress\n- [x] (2030-01-01) Milestone 1: A\n- [x] Milestone 2 approved\n- [%s] Milestone 2: B\n"
  t.equal(shape(read(t, progress:format(" ") .. milestones)), "1:done:0/0 2:open:0/0")
  writes_back(t, progress:format(" ") .. milestones, progress:format("x") .. milestones)
  local overview = "| Milestone | Status |\n|-|-|\n| 1 | DONE |\n| 2 | %s |\n\n" .. milestones
  writes_back(t, overview:format("TODO"), overview:format("DONE"))
  t.contains(warnings(read(t, progress:format("x") .. milestones .. "- [ ] b\n")), "phase 2 is ticked in line 4")

  local diary = read(t, "## Progress\n- [x] Read the code\n- [x] Wrote it\n- [ ] Ship\n" .. milestones)
  t.equal(titles(diary), "Read the code|Wrote it|Ship")
  t.contains(warnings(diary), "--dialect headings:milestone")
end)

local TODOS = [[
---
name: Notes: not valid YAML
overview: Keep notes.
todos:
    - id: store
      content: "Store: notes"
      status: %s
    - id: old
      content: Port it
      status: completed
    - content: >-
        Show
        notes
      dependencies:
        - store%s
isProject: false
---

### Step 1: All of it
Newest first.
]]

test("Cursor's todos are the units, and each is shown the plan's text", function(t)
  local before = TODOS:format("'in_progress' # soon", "")
  local plan = read(t, before)
  t.equal(
    { shape(plan), titles(plan) },
    { "store:open:0/0 old:done:0/0 3:open:0/0<store", "Store: notes|Port it|Show notes" }
  )
  t.contains(plan.phases[1].body, "Keep notes.\n\n### Step 1: All of it\nNewest first.")
  t.equal(support.finish(plan), TODOS:format("'completed' # soon", "\n      status: completed"))
  writes_back(
    t,
    TODOS:format("pending", "\n      status: pending"),
    TODOS:format("completed", "\n      status: completed")
  )
  t.equal(read(t, TODOS:format("cancelled", "")).phases[1].status, "skipped")
  t.contains(warnings(read(t, TODOS:format("parked", ""))), '5: the status "parked" of store is read as not done')
  t.equal(read(t, "---\ntodos: []\n---\n## Steps\n1. A\n2. B\n").dialect, "list")
end)

test("a ticket is one unit", function(t)
  local ticket = "---\nid: task-7\ntitle: 'No: empty names'\nstatus: %s\n---\n## Implementation Plan\n1. A\n2. B\n"
    .. "## Acceptance Criteria\n- [%s] #1 It fails\n"
  local plan = read(t, ticket:format("To Do", " "))
  t.equal({ shape(plan), titles(plan), warnings(plan) }, { "task-7:open:0/1", "No: empty names", "" })
  writes_back(t, ticket:format("To Do", " "), ticket:format("Done", "x"))
end)

test("a document with no units is refused with both remedies, and built once as one task", function(t)
  local text = "# Faster start\n\nCache the index.\n" .. CRITERIA
  t.commit({
    ["my plan.md"] = text,
    ["zh.md"] = "加快启动\n",
    ["steps.md"] = "## Verification\n### Step 1: x\n### Step 2: y\n",
  })
  for _, path in ipairs({ "zh.md", "steps.md" }) do
    t.contains(t.run("outline", path).output, "--dialect single")
  end
  t.agent(worker)
  local run = t.run("build", "my plan.md")
  t.like(run, { code = 2, calls = {} })
  t.contains(run.output, "--dialect single builds it as one task, and `wf import 'my plan.md'`")
  run = t.run("build", "my plan.md", "--dialect", "single")
  t.equal({ run.code, #run.calls }, { 0, 1 })
  t.contains(run.calls[1].prompt, "Faster start\n\nCache the index.")
  t.like(t.run("build", "my plan.md"), { code = 0, calls = {} })
  writes_back(t, "Do it.\n", "Do it.\n\n<!-- Built by wf. Delete this line to build it again. -->\n", "single")
end)

local TWO_WAYS = "# Notes\n## Changes\n### a.py\n### b.py\n## Steps\n1. A\n2. B\n3. C\n"

test("a second plausible reading is named by the outline, the dry run and the build", function(t)
  t.commit({ ["plan.md"] = TWO_WAYS })
  t.agent(worker)
  local warning = "plan.md:3: the 2 headings from here on could be the phases instead of the 3 from line 6; "
    .. "to build those, use --dialect headings:changes"
  t.contains(t.run("outline", "plan.md").output, warning)
  t.contains(t.run("build", "plan.md", "--dry-run").output, warning)
  t.like(t.run("outline", "plan.md", "--dialect", "headings:changes").result, { phases = { {}, {} }, warnings = {} })
  t.contains(t.run("outline", "plan.md", "--dialect", "headings:x").output, "with --dialect headings:changes")
  t.contains(t.run("build", "plan.md").output, warning)
end)

test("work outside the units, a weak reading and a plan that says it is finished are warned of", function(t)
  local phases = "## Phase 1: A\n## Phase 2: B\n"
  for text, expected in pairs({
    [phases .. "## More\n- [ ] a\n- [ ] b\n- [ ] c\n"] = "4: most boxes are in no phase",
    [phases .. "## Implementation\n" .. ("Words. "):rep(20)] = '3: "Implementation" says more than all the phases',
    ["## Files\n1. a.py\n2. b.py\n"] = "2: these are read as the phases, though nothing says that they are",
    [("Words. "):rep(200) .. "\n## Kontroll\n- [ ] a\n"] = "3: these boxes are read as the phases, but they are a small part",
    ["**Status**: Implemented\n" .. phases] = "1: the plan says that it is finished",
  }) do
    t.contains(warnings(read(t, text, nil, {})), expected)
  end
end)

test("the dry run has every warning of the outline", function(t)
  t.commit({ ["plan.md"] = "## Phase 1: A [CLEARED]\n" })
  t.contains(t.run("build", "plan.md", "--dry-run").output, 'plan.md:1: "[CLEARED]" is not read as a status')
end)

test("a run keeps its reading when an agent adds a likelier one", function(t)
  t.commit({ ["plan.md"] = "## Steps\n1. A\n2. B\n" })
  t.agent(function(call)
    local reply = worker(call)
    reply.files["plan.md"] = call.number == 1 and wf.fs.read("plan.md") .. "## Phase 7: Later\n## Phase 8: Never\n"
      or nil
    reply.text = call.number == 2 and "Which? <phase-status>blocked</phase-status>" or reply.text
    return reply
  end)
  t.equal(t.run("build", "plan.md").code, 3)
  t.agent(worker)
  local run = t.answer("This one")
  t.equal({ run.code, list.pluck(run.result.phases, "id") }, { 0, { "1", "2" } })
end)

test("a run that wf 0.1 began goes on with the phases that it had", function(t)
  local as_released = 'local reading = require("wf.build.reading")\nfunction reading.recall() return "checklist" end\n'
    .. "function reading.keep() end\nreturn {}"
  t.commit({ ["plan.md"] = "## Step 1: A\n## Step 2: B\n" .. CRITERIA, [".wf/config.lua"] = as_released })
  t.agent({ text = "Which? <phase-status>blocked</phase-status>" })
  t.equal(t.run("build", "plan.md").code, 3)
  t.commit({ [".wf/config.lua"] = "return {}" })
  t.agent(worker)
  local run = t.answer("This one")
  t.equal({ run.code, list.pluck(run.calls, "phase") }, { 0, { "1", "2", "3" } })
  t.contains(run.calls[3].prompt, "It is fast")
end)

test("an optional Kiro task is left out, and Task Master's subtasks are done with their task", function(t)
  t.equal(shape(read(t, "- [ ] 1. A\n- [ ]* 2. B\n")), "1:open:0/0 2:skipped:0/0")
  local tasks =
    '{"tasks": [{"id": 1, "status": "S", "subtasks": [{"id": 1, "status": "S"}, {"status": "deferred"}, 3]}]}'
  t.equal(support.finish(read(t, (tasks:gsub("S", "pending")), "tasks.json")), (tasks:gsub("S", "done")))
end)

test("a ledger that names another plan is neither believed nor added to", function(t)
  local text, ledger = "### Task 1: One\n### Task 2: Two\n", ".superpowers/sdd/plan/progress.md"
  for _, name in ipairs({ "docs/plan.md", "./docs/plan.md", "D:\\clone\\docs\\plan.md" }) do
    t.write({ [ledger] = ("# SDD ledger - plan: %s\nTask 1: complete\n"):format(name) })
    t.equal(shape(read(t, text, "docs/plan.md")), "1:done:0/0 2:open:0/0")
  end
  local theirs = "# SDD ledger - plan: old/docs/plan.md\nTask 1: complete\n"
  t.write({ [ledger] = theirs })
  local plan = read(t, text, "docs/plan.md")
  t.equal(shape(plan), "1:open:0/0 2:open:0/0")
  t.contains(warnings(plan), "this ledger is of another plan, old/docs/plan.md")
  support.finish(plan)
  t.equal({ shape(plans.read("docs/plan.md")), wf.fs.read(ledger) }, { "1:done:0/0 2:done:0/0", theirs })
end)
