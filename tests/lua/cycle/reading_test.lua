local standards = require("cycle.standards")
local test = require("test")
local topics = require("cycle.topic")
local verdicts = require("cycle.verdict")

test("verdicts are read in every form, and never guessed", function(t)
  for text, expected in pairs({
    ['<plan-feedback verdict="approve">ok</plan-feedback>'] = "approve",
    ["```\n<Plan-Feedback  verdict = 'REJECT' >\nno\n</plan-feedback>\n```"] = "reject",
    ['<plan-feedback verdict="reject">cut off'] = "reject",
    ["<plan-feedback>\n## Overall Assessment: APPROVED\n</plan-feedback>"] = "approve",
    ["<plan-feedback>\r\n**Overall Assessment:** ❌ needs revision</plan-feedback>"] = "reject",
    ["Overall Assessment: NOT APPROVED"] = "reject",
    ["Overall Assessment: APPROVED\nOverall Assessment: MAJOR ISSUES"] = "reject",
    ['<plan-feedback>{"verdict": "NEEDS_REVISION", "summary": "s"}</plan-feedback>'] = "reject",
    ["## Verdict\n\n**APPROVED**"] = "approve",
    ["Verdict: NEEDS REVISION\n<verification-feedback>Add a test.</verification-feedback>"] = "reject",
    ['<plan-feedback verdict="approve">a</plan-feedback> No: <plan-feedback verdict="reject">b</plan-feedback>'] = "reject",
    ['<plan-feedback verdict="reject">It says <plan-feedback verdict="approve">x</plan-feedback></plan-feedback>'] = "reject",
    ['<plan-feedback verdict="reject">No.</plan-feedback> Later, `<plan-feedback verdict="approve">`.'] = "reject",
    ['I use <plan-feedback> tags. <plan-feedback verdict="reject">No.</plan-feedback>'] = "reject",
    ['<plan-feedback verdict="approve|reject">x</plan-feedback>'] = false,
    ['<plan-feedback verdict="maybe">x</plan-feedback>'] = false,
    ["Overall Assessment: APPROVED or NEEDS REVISION"] = false,
    ["<plan-feedback>Looks approved.</plan-feedback>"] = false,
    ["I have not approved it."] = false,
    ["[1]"] = false,
  }) do
    t.equal({ text, (verdicts.read(text) or {}).verdict or false }, { text, expected })
  end
  t.equal(verdicts.read("Overall Assessment: APPROVED", true), nil)
end)

test("no part of the feedback is lost", function(t)
  t.equal(
    verdicts.read('Why é\n<plan-feedback verdict="reject">What</plan-feedback>\nAlso').feedback,
    "Why é\n\nWhat\n\nAlso"
  )
  t.contains(verdicts.read("Why.<plan-feedback>Overall Assessment: NEEDS REVISION</plan-feedback>").feedback, "Why.")
  local fields =
    { verdict = "APPROVED", summary = "S", critical_issues = {}, recommendations = "R", full_feedback = "F" }
  t.equal(verdicts.from_fields(fields).feedback, "S\n\n## Recommendations\n\n- R\n\nF")
end)

test("each aggregation counts rejections its own way", function(t)
  local yes, no = { verdict = "approve" }, { verdict = "reject" }
  for aggregation, expected in pairs({
    any_rejects = "approve reject reject reject",
    all_reject = "approve approve approve reject",
    majority = "approve approve reject reject",
  }) do
    local outcomes = {}
    for index, reviews in ipairs({ { yes, yes }, { yes, no }, { yes, no, no }, { no, no } }) do
      outcomes[index] = verdicts.combine(aggregation, reviews)
    end
    t.equal(table.concat(outcomes, " "), expected)
  end
end)

test("checks that cannot fail are told from those that can", function(t)
  for expected, commands in pairs({
    [false] = {
      "true",
      ":",
      "exit 0",
      "echo 'a && b'",
      "make || true",
      "make || echo FAIL",
      "make; echo done",
      "make | tail -n 5",
      "echo a && ls",
      "true # later",
      "make; exit 0",
    },
    [true] = {
      "make",
      "make && echo ok",
      "ls out.txt",
      "echo a | grep -q a",
      "a || b",
      "make || { echo no; exit 1; }",
      "grep -q '|| true' f",
      "set -o pipefail; make | tee log",
      '[ "$(a || true)" = b ]',
      "truename",
      "make 2>&1",
    },
  }) do
    for _, command in ipairs(commands) do
      t.equal({ command, standards.can_fail(command) }, { command, expected })
    end
  end
end)

test("timelines are told from what the product does with time", function(t)
  for expected, lines in pairs({
    [1] = {
      "Done in two weeks.",
      "### Phase 1: Week 1-2",
      "Q1 delivery",
      "Sprint 1",
      "Merge by end of day",
      "**Expected Duration**: 0.5 hours",
      "- **Estimated Hours**: 12",
      "## Timeline",
      "- [ ] Write it (2h)",
      "Day 1: setup",
      "This should take 3 days",
      "Due by 2030-01-05",
    },
    [0] = {
      "Tokens expire in 2 weeks.",
      "Retry after 5 minutes.",
      "- [ ] Set a timeout (30 minutes)",
      "Show `Week 1` in the header",
      "```\nSprint 1\n```",
      "### Phase 2: Add the timeline view",
      "Q1: which database?",
      "Run it on day 1 of each month",
    },
  }) do
    for _, line in ipairs(lines) do
      t.equal({ line, #standards.timelines(line) }, { line, expected })
    end
  end
end)

test("any text gives a safe folder name of 5 to 40 characters", function(t)
  t.equal(topics.slug("Fix"), "fix_topic")
  for _, text in ipairs({ "日本語", "../..", ("x"):rep(90), ("word "):rep(90) }) do
    assert(wf.re.find(topics.slug(text), "^[a-z0-9_]{5,40}$"), text)
  end
end)
