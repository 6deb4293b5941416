local list = require("list")
local plans = require("plan")
local support = require("support")
local test = require("test")

local read, shape, warnings = support.read, support.shape, support.warnings

test("Kiro's sub-tasks need no indentation, and optional ones stay open", function(t)
  local text = "## Week 1\n- [x] 1. One\n  - [ ] 1.1 a\n\n- [-] 2. Two\n  - detail\n- [ ] 2.1 b\n  - _Requirements: 1_\n"
    .. "- [ ]* 2.2 c\n## Week 2\n- [ ] 3. Three\n  - [x] 3.1 d\n- [ ] 3. Again\n- [ ] Unnumbered\n"
  local plan = read(t, text)
  t.equal({ plan.dialect, shape(plan) }, { "kiro", "1:done:0/1 2:open:0/2 3:open:1/1 3-2:open:0/0" })
  t.equal(list.pluck(plan.warnings, "line"), { 2, 11, 13, 14 })
  t.equal(plan.phases[2].body, "- [-] 2. Two\n  - detail\n- [ ] 2.1 b\n  - _Requirements: 1_\n- [ ]* 2.2 c")
  t.contains(support.finish(plan), "- [x] 2. Two\n  - detail\n- [x] 2.1 b\n  - _Requirements: 1_\n- [ ]* 2.2 c")
end)

test("a checklist's phases are its outermost boxes, under any heading or bullet", function(t)
  local plan = read(
    t,
    "## High\n### Topic\n1. [ ] a\n  - [x] b\n\n## Low\n### Topic\n- Group\n  - [X] c\n  - [ ] d\n    - Depends on: 1\n"
      .. "\n> - [ ] quoted\n"
  )
  t.equal({ plan.dialect, shape(plan) }, { "checklist", "1:open:1/1 2:done:0/0 3:open:0/0<1" })
end)

test("a checklist's items keep their ids when an agent moves them and adds others", function(t)
  t.commit({ ["TODO.md"] = "- [ ] a\n- [ ] b\n- [x] c\n" })
  t.agent(function(call)
    local reordered = call.phase == "1" and "- [ ] new\n- [x] c\n- [x] b\n- [x] a (done today)\n" or nil
    return { text = "<phase-status>done</phase-status>", files = { [call.phase] = "", ["TODO.md"] = reordered } }
  end)
  local run = t.run("build", "TODO.md")
  t.equal({ run.code, list.pluck(run.calls, "phase") }, { 0, { "1", "4", "2" } })
  t.equal(wf.fs.read("TODO.md"), "- [x] new\n- [x] c\n- [x] b\n- [x] a (done today)\n")
end)

local PRD = [[
{ "userStories": [
    {"id": "A", "title": "Say \"passes\": false", "priority": 2, "passes": false, "more": {"passes": false}},
    {
      "id" : 7, "priority" : 1
    },
    {"id": "C", "status": "completed", "dependencies": []},
    {"id": "D", "status": "open", "depends_on": ["C"], "priority": "P3"}
] }]]

test("prd.json is built by priority and keeps its layout", function(t)
  local plan = read(t, PRD, "prd.json")
  t.equal(shape(plan), "A:open:0/0 7:open:0/0 C:done:0/0< D:open:0/0<C")
  t.equal({ list.pluck(plan.order, "id"), list.pluck(plan.phases, "line") }, { { "7", "A", "D", "C" }, { 2, 3, 6, 7 } })
  local expected = PRD:gsub('2, "passes": false', '2, "passes": true')
    :gsub('"priority" : 1', '"priority" : 1,\n      "passes" : true')
    :gsub('"open"', '"completed"')
  t.equal(support.finish(plan), expected)
  t.contains(wf.fs.read("progress.txt"), " - D: \n- Accepted by wf. Did it.\n---\n")
end)

test("restoring a prd.json takes back `passes` and the log entry", function(t)
  t.write({ ["progress.txt"] = "Patterns\r\n" })
  local text = '[{"id": "A", "title": "a", "passes": false}]'
  local plan = read(t, text, "prd.json")
  local snapshot = plans.snapshot(plan)
  support.finish(plan)
  t.equal(plans.restore(plans.read("prd.json"), snapshot), { "A" })
  t.equal({ wf.fs.read("prd.json"), wf.fs.read("progress.txt") }, { text, "Patterns\r\n" })
end)

test("doubtful values in a prd.json are warned of", function(t)
  local plan = read(t, '{"stories": [{"passes": "maybe"},\n{"passes": false, "status": "done"}]}', "prd.json")
  t.equal(shape(plan), "1:open:0/0 2:open:0/0")
  t.contains(warnings(plan), "1: `passes` of 1 is neither true nor false")
  t.contains(warnings(plan), "2: `status` and `passes` of 2 disagree")
end)

test("what cannot be read is refused with its cause", function(t)
  t.write({
    ["broken.json"] = '{"userStories": [\n{"id": 1},\n]}',
    ["other.json"] = '{"name": "x"}',
    ["strings.json"] = '{"stories": [\n"a"]}',
    ["latin1.md"] = "# Plan\n- [ ] caf\xE9\n",
    ["utf16.md"] = "-\0 \0[\0",
    ["huge.md"] = ("x"):rep((4 << 20) + 1),
    ["two/a.md"] = "",
    ["two/b.md"] = "",
  })
  for path, message in pairs({
    ["broken.json"] = "broken.json:3: invalid JSON",
    ["other.json"] = "found no `userStories`",
    ["strings.json"] = "strings.json:2: this is not a story",
    ["latin1.md"] = "latin1.md:2: the plan is not UTF-8",
    ["utf16.md"] = "utf16.md:1: the plan is not UTF-8",
    ["huge.md"] = "4 MiB at most",
    ["absent.md"] = "there is no such plan",
    ["two"] = "cannot tell which file",
  }) do
    t.equal(
      t.raises(function()
        plans.read(path)
      end, message).kind,
      "plan"
    )
  end
end)

test("outline prints a table, a graph and JSON", function(t)
  t.write({
    ["plan.md"] = '## Phase 1: Say "<b>" [COMPLETE]\n- [ ] a\n## Phase 2: B\ndependencies: []\n## Phase 3: C\n',
  })
  local run = t.run("outline", "plan.md")
  t.like(run.result, { dialect = "phases", waves = { { "1", "2" }, { "3" } }, warnings = { { line = 1 } } })
  t.like(run.result.phases[1], { id = "1", done = true, tasks_total = 1, tasks_done = 0 })
  t.contains(run.output, "3      open    -      2     all earlier  C")
  local graph = t.wf("outline", "plan.md", "--mermaid").stdout
  t.contains(graph, 'p1["1: Say #34;#60;b#62;#34;"]:::done')
  t.contains(graph, "p1 --> p3\n  p2 --> p3")
  t.contains(graph, "%% warning: plan.md:1:")
  t.equal(t.run("outline", "plan.md", "--dialect", "checklist").result.phases[1].title, "a")
  t.contains(t.run("outline", "plan.md", "--dialect", "nope").output, "the dialects are checklist, gsd")
end)

test("boxes that run on from a file's first line are read", function(t)
  for _, text in ipairs({ "Left to do:\n2. [ ] a\n3. [x] b\n", "Left to do:\n    - [ ] a\n    - [x] b\n" }) do
    local plan = read(t, text)
    t.equal({ plan.dialect, shape(plan) }, { "checklist", "1:open:0/0 2:done:0/0" })
  end
end)
