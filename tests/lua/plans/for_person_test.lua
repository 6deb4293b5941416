local for_person = require("wf.plan.for_person")
local list = require("list")
local plans = require("plan")
local test = require("test")

local PHASES = "### Phase 1: One\n\n- [ ] Do it\n\n### Phase 2: Two\n\n- [ ] Do more\n\n"

local function read(t, text, dialect)
  t.write({ ["plan.md"] = text })
  local found = for_person.read(plans.read("plan.md", { dialect = dialect }))
  return list.pluck(found.criteria, "text"), list.pluck(found.questions, "text")
end

for name, section in pairs({
  boxes = "## Success Criteria\n\n- [ ] Fast\n- [x] **Small**\n\n## Success Metrics\n\n- Uptime\n",
  numbers = "## 5. ACCEPTANCE CRITERIA\n\n1. Fast\n2. Small\n\n## Risks\n\n- None of these\n",
  groups = "## Definition of Done\n\n### Speed\n\n- Fast\n\n### Size\n\n- **On disk**:\n  - Small\n",
  label = "## Overview\n\n- Not this\n\n**Done when:**\n\n- Fast\n- Small\n\nAnd also:\n\n- Nor this\n",
  prose = "## Success metrics\n\nFast\n\nSmall\n\n```\n- code\n```\n",
  windows = "## Erfolgskriterien\r\n\r\n- Fast\r\n- Small\r\n",
}) do
  test("criteria are found as " .. name, function(t)
    t.equal(read(t, "# Plan\n\n" .. section .. "\n## Work\n\n" .. PHASES), { "Fast", "Small" })
  end)
end

test("a phase's own criteria, a title's words and boxes that are built are no criteria of the plan", function(t)
  t.equal(
    read(t, "# Edit acceptance criteria\n\n- A remark\n\n" .. PHASES .. "#### Success Criteria\n\n- Its own\n"),
    {}
  )
  t.equal(read(t, "# Plan\n\n## Acceptance Criteria\n\n- [ ] Fast\n- [ ] Small\n", "checklist"), {})
end)

test("only questions that are still open count", function(t)
  local section =
    "## Open Questions\n\n- Which\n  port?\n- [x] Host?\n- ~~Name?~~ Bob\n- RESOLVED: Size?\n- UNRESOLVED: Age?\n"
  t.equal(select(2, read(t, PHASES .. section)), { "Which port?", "UNRESOLVED: Age?" })
  t.equal(select(2, read(t, PHASES .. "## Open questions\n\nNone.\n")), {})
end)

test("Spec Kit's criteria are in its specification", function(t)
  t.write({ ["spec.md"] = "# Spec\n\n## Success Criteria *(mandatory)*\n\n### Outcomes\n\n- **SC-001**: Fast\n" })
  t.equal(read(t, "# Tasks\n\n## Phase 1: Setup\n\n- [ ] T001 Do it\n- [ ] T002 More\n", "speckit"), { "SC-001: Fast" })
end)
