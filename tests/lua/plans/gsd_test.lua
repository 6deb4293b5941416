local graph = require("plan.graph")
local list = require("list")
local must_haves = require("wf.gsd.must_haves")
local plans = require("plan")
local support = require("support")
local test = require("test")

local shape, warnings, gsd_plan = support.shape, support.warnings, support.gsd_plan

local function waves(plan)
  return list.map(graph.waves(plan), function(wave)
    return table.concat(list.pluck(wave, "id"), " ")
  end)
end

test("a tree is found from the project, its folder or its roadmap, and ordered by all three rules", function(t)
  support.gsd_project(t, {
    ["phases/01-core/01-01-SUMMARY.md"] = "Done.",
    ["phases/01.1-fix/01.1-01-PLAN.md"] = "<task>\n</task>\nNo front matter, and `<task>` in prose.",
    ["phases/10-last/10-01-PLAN.md"] = gsd_plan("wave: 2\ndepends_on: []"),
    ["phases/10-last/10-02-PLAN.md"] = gsd_plan("wave: 1\ndepends_on: []"),
  })
  for _, path in ipairs({ ".", ".planning", ".planning/ROADMAP.md", ".planning/phases" }) do
    local plan = plans.read(path)
    t.equal(
      shape(plan),
      "01-01:done:1/1< 01-02:open:0/1<01-01,01-03 01-03:open:0/1< 01.1-01:open:0/1 02-01:open:0/1< "
        .. "10-01:open:0/1< 10-02:open:0/1<"
    )
    t.equal(waves(plan), { "01-01 01-03", "01-02", "01.1-01", "02-01", "10-02", "10-01" })
  end
  t.equal(#plans.read(".planning/phases/01-core").phases, 3)
end)

test("depends_on is read in each of its forms, and in a lone file is only warned of", function(t)
  for fields, expected in pairs({
    ["depends_on: [03-01]"] = "03-01",
    ["depends_on:\n\t- '03-01-PLAN.md'\n\t- 02-setup-04"] = "03-01,02-04",
    ["depends_on: [01]"] = "03-01",
    ["depends_on: 03-01"] = "03-01",
  }) do
    local plan = support.read(t, gsd_plan("phase: 03-loop\nplan: 2\n" .. fields), "any name.txt", {})
    t.equal(shape(plan), "03-02:open:0/1<" .. expected)
    t.contains(warnings(plan), "4: 03-02 depends on 03-01, which is absent")
  end
  local own_number = support.read(t, gsd_plan("depends_on: [01]"), "02-01-PLAN.md", {})
  t.contains(warnings(own_number), 'could not understand the dependency "01"')
  local fenced = "# Title\n\n```yaml\ndepends_on: [the login]\nwave: [\n```\n"
  local plan = support.read(t, fenced, "01-01-PLAN.md")
  t.contains(warnings(plan), '4: could not understand the dependency "the login"')
  t.contains(warnings(plan), "5: `wave` is ignored")
end)

test("of a field that is written twice, the later counts even if the earlier is not YAML", function(t)
  local plan = support.read(t, support.gsd_plan('depends_on: [\ndepends_on: ["01-01"]'), "01-02-PLAN.md")
  t.equal(plan.phases[1].depends_on, { "01-01" })
  t.contains(warnings(plan), "2: `depends_on` is ignored")
end)

test("in a tree, a plan that is missing from a phase that is there is refused", function(t)
  support.gsd_project(t, { ["phases/01-core/01-03-PLAN.md"] = false })
  t.raises(function()
    plans.read(".planning")
  end, "01-02-PLAN.md:3: phase 01-02 depends on phase 01-03, which is unknown")
end)

test("completing plans writes summaries and keeps ROADMAP and STATE current", function(t)
  support.gsd_project(t, { ["phases/01-core/01-01-SUMMARY.md"] = "Its box lags." })
  local plan = plans.read(".planning")
  plans.complete(plan, plan.by_id["01-03"], { finished = false, proof = "Mine.\n" })
  t.equal(wf.fs.read(".planning/phases/01-core/01-03-SUMMARY.md"), "Mine.\n")
  local roadmap = support.ROADMAP:gsub("%[ %] (01%-0[13])", "[x] %1"):gsub("0/3 | Planned", "2/3 | In progress")
  t.equal(wf.fs.read(".planning/ROADMAP.md"), roadmap)
  local state = wf.fs.read(".planning/STATE.md")
  t.contains(state, "Phase: 1 of 3 (Core)\nPlan: 2 of 3 in current phase\nStatus: In progress\n")
  t.contains(state, "Progress: [#####-----] 50%")
  t.contains(state, "Description: Execute plan 01-02")
  t.contains(state, "| SUCCESS | 01-03: Build a part. |\n<!-- HISTORY_END -->\n\n## Decisions\n\nStatus: kept as it is")

  support.finish(plan)
  t.equal(plans.is_current(plan), true)
  t.contains(wf.fs.read(".planning/phases/02-shell/02-01-SUMMARY.md"), "wf wrote this one.\n\nDid it.")
  t.contains(wf.fs.read(".planning/ROADMAP.md"), "[x] **Phase 2: Shell** - the interface\n- [ ] **Phase 3")
  t.contains(wf.fs.read(".planning/STATE.md"), "Command: /gsd:plan-phase 3\nDescription: Plan phase 3")
  t.commit()
  support.finish(plans.read(".planning"))
  t.equal(t.sh("git status --short"), "")
end)

test("a summary that an agent writes or deletes is noticed and undone, like weakened must_haves", function(t)
  local guarded = gsd_plan("must_haves:\n  artifacts: [a.txt]\nwave: 1")
  support.gsd_project(t, { ["phases/01-core/01-01-SUMMARY.md"] = "Old.", ["phases/02-shell/02-01-PLAN.md"] = guarded })
  local plan = plans.read(".planning")
  local snapshot, proofs = plans.snapshot(plan), require("wf.plan.marks").read_proofs(plan, {})
  t.write({ [".planning/phases/01-core/01-01-SUMMARY.md"] = false, [".planning/phases/01-core/01-02-SUMMARY.md"] = "" })
  t.equal(plans.is_current(plan), false)
  t.write({
    [".planning/ROADMAP.md"] = support.ROADMAP:gsub("%[ %] 01%-03", "[x] 01-03"),
    [".planning/phases/02-shell/02-01-PLAN.md"] = guarded:gsub("a.txt", ""),
  })
  t.equal(plans.restore(plans.read(".planning"), snapshot, proofs), { "01-01", "01-02", "01-03", "02-01" })
  t.equal(t.sh("git status --short"), "")
end)

test("must_haves are checked against the files", function(t)
  t.write({ ["src/a.sh"] = "source lib/b.sh\nrun() { :; }", ["src/dir/x"] = "" })
  local fields = [[
phase: 01
plan: 01
must_haves:
  artifacts:
    - { path: src/a.sh, min_lines: 2, contains: "run() {", exports: ["run (a function)"] }
    - { path: src/a.sh, min_lines: 3, contains: "stop", exports: [ru] }
    - src/dir
    - src/gone.sh
    - A page that works
  key_links:
    - { from: src/a.sh, to: b, pattern: "source.*lib/b\.sh" }
    - { from: a.sh (run), to: c, pattern: "lib/c" }
    - { from: src/no.sh, pattern: x }
    - { from: "Module::forward", to: c, pattern: x }
    - { from: src/a.sh, to: c, pattern: "(" }
    - { from: src/a.sh, to: c, pattern: "[x" }
    - { from: src/a.sh, to: c }]]
  local findings = must_haves.check(support.read(t, gsd_plan(fields)).phases[1].document, wf.fs.absolute("."))
  t.equal(findings.problems, {
    "the artifact src/a.sh has 2 lines, and must have at least 3",
    "the artifact src/a.sh does not contain `stop`",
    "the artifact src/a.sh does not export `ru`",
    "the artifact src/gone.sh does not exist",
    'the key link from "a.sh (run)" to "c" is missing: nothing there matches `lib/c`',
    'the key link from "src/no.sh" is missing: that file does not exist',
  })
  t.equal(findings.unchecked, {
    'the artifact "A page that works" names no file',
    'the key link from "Module::forward" to "c" names no file',
    'the key link from "src/a.sh" to "c" has a pattern that wf cannot read, `[x`',
    'the key link from "src/a.sh" to "c" has no pattern',
  })
end)

test("for wf build a checkpoint is a question, and fenced verify blocks are examples", function(t)
  local tasks = '<task type="auto">\n<verify>\n```bash\nmake\n```\n</verify>\n</task>\n'
    .. '<task type="checkpoint:human-verify">\n  <how-to-verify>Open it</how-to-verify>\n</task>'
  local phase = support.read(t, gsd_plan("wave: 1", tasks), "01-01-PLAN.md").phases[1]
  t.equal(phase.examples, { "make\n" })
  t.contains(phase.question, "[checkpoint:human-verify]\nhow-to-verify: Open it")
end)

test("plans are named in other ways too, and each summary is named after its plan", function(t)
  t.write({
    [".planning/ROADMAP.md"] = "- [ ] 01-core-02-PLAN.md\n- [ ] 02-01: all\n- [ ] 04-B-PLAN.md\n",
    [".planning/phases/01-core/01-core-01-PLAN.md"] = gsd_plan("depends_on: []"),
    [".planning/phases/01-core/01-core-02-PLAN.md"] = gsd_plan("depends_on: [01-core-01]"),
    [".planning/phases/02-shell/PLAN.md"] = gsd_plan("depends_on: [1-02]"),
    [".planning/phases/03-api/01-PLAN.md"] = gsd_plan("wave: 1"),
    [".planning/phases/03-api/01-SUMMARY.md"] = "Done.",
    [".planning/phases/03-api/02-PLAN.md"] = gsd_plan("depends_on: [01]"),
    [".planning/phases/04-rig/04-A-PLAN.md"] = gsd_plan("wave: 1"),
    [".planning/phases/04-rig/04-B-PLAN.md"] = gsd_plan("depends_on: [04-A]"),
    ["01-job/PLAN.md"] = "- [ ] a\n",
  })
  local plan = plans.read(".planning")
  t.equal(
    shape(plan),
    "01-01:open:0/1< 01-02:open:0/1<01-01 02-01:open:0/1<01-02 03-01:done:1/1 03-02:open:0/1<03-01 "
      .. "04-A:open:0/1 04-B:open:0/1<04-A"
  )
  support.finish(plan)
  t.equal(wf.fs.list(".planning/phases/02-shell"), { "PLAN.md", "SUMMARY.md" })
  t.equal(wf.fs.exists(".planning/phases/01-core/01-core-02-SUMMARY.md"), true)
  t.equal(wf.fs.read(".planning/ROADMAP.md"):find("[ ]", 1, true), nil)
  t.equal(shape(plans.read(".planning")):find("open"), nil)
  t.equal(plans.read("01-job").dialect, "checklist")
end)

test("STATE's front matter is left to GSD's tools", function(t)
  local front_matter = "---\nstatus: executing\nlast_activity: 2030-01-01\nprogress:\n  percent: 0\n---\n\n"
  support.gsd_project(t, { ["STATE.md"] = front_matter .. support.STATE })
  support.finish(plans.read(".planning"))
  t.equal(wf.fs.read(".planning/STATE.md"):sub(1, #front_matter), front_matter)
  t.contains(wf.fs.read(".planning/STATE.md"), "Progress: [##########] 100%")
end)

test("a later milestone's counts are kept current", function(t)
  local roadmap =
    "### Phase 7: Core\n**Plans:** 0/2 plans executed\n### Phase 8: Later\n\n| 7. Core | v2 | 0/? | New | - |\n"
  t.write({
    [".planning/ROADMAP.md"] = roadmap,
    [".planning/STATE.md"] = "## Current Position\nPhase: 07 (core)\n",
    [".planning/phases/07-core/07-01-PLAN.md"] = gsd_plan("wave: 1"),
    [".planning/phases/07-core/07-02-PLAN.md"] = gsd_plan("wave: 2"),
  })
  local plan = plans.read(".planning")
  plans.complete(plan, plan.phases[1], { finished = false })
  t.equal(wf.fs.read(".planning/ROADMAP.md"), (roadmap:gsub("0/2", "1/2"):gsub("0/%? | New", "1/2 | In progress")))
  t.contains(wf.fs.read(".planning/STATE.md"), "Phase: 7 of 8 (Core)")
end)

test("a decision's options are shown without their tags", function(t)
  local task = '<task type="checkpoint:decision"><decision>Use <b>?</decision>\n<options>\n'
    .. '<option id="yes"><name>Yes</name><pros>Short</pros></option>\n</options></task>'
  local phase = support.read(t, gsd_plan("wave: 1", task), "01-01-PLAN.md").phases[1]
  t.contains(phase.question, "decision: Use <b>?\noption: yes\nname: Yes\npros: Short")
end)
