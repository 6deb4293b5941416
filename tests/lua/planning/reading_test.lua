local messages = require("wf.consult.message")
local standards = require("wf.planning.standards")
local test = require("test")
local topics = require("wf.planning.topic")
local verdicts = require("wf.review.verdict")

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

test("a verdict that is only quoted does not count", function(t)
  local tags = {
    YES = '<plan-feedback verdict="approve">',
    NO = '<plan-feedback verdict="reject">',
    END = "</plan-feedback>",
  }
  for text, expected in pairs({
    ["I could say YES but:\nNO Bad. END"] = "reject",
    ["YES is what I hoped for, but\nNO Bad. END"] = "reject",
    ["NO Bad. END\nOnce it is mended I will answer YES Fine. END"] = "reject",
    ["NO Bad. END\n\n```\nYES Fine. END\n```"] = "reject",
    ["NO It says\nYES Fine. END\nEND"] = "reject",
    ["Sorry. NO It says YES Fine. END END"] = "reject",
    ["The choices are NO and YES.\nYES Fine. END"] = "approve",
    ["Last time I said NO Bad. END\n\nYES Fine. END"] = "approve",
    ["YES I would have used NO for less. END"] = "approve",
    ["All is well. YES Fine. END"] = "approve",
    ["I cannot give YES yet."] = false,
    ["YES\n## Overall Assessment: NEEDS REVISION\nEND"] = "reject",
    ["YES It parses `Overall Assessment: NEEDS REVISION`. END"] = "approve",
    ["I cannot write `Overall Assessment: APPROVED` yet."] = false,
    ["Verdict: APPROVED would be wrong. Verdict: NEEDS REVISION"] = "reject",
    ["Verdict: approve or reject"] = false,
  }) do
    t.equal({ text, (verdicts.read((text:gsub("%u+", tags))) or {}).verdict or false }, { text, expected })
  end
end)

test("a document is found whatever is around it", function(t)
  local document = "# Plan\n\n```sh\nmake\n```\n\nThe end."
  for _, form in ipairs({
    "I ran:\n\n```\nls\n```\n\n%s",
    "Here:\n<plan>\n%s\n</plan>\nDone.",
    "%s\n\n---\n\nLet me know if you want changes!",
    "<think>\n# A first idea\n</think>\n%s",
    "\27[32mLogged in\27[0m\r\n\r\n````md\n%s\n````",
  }) do
    t.equal(
      messages.document(messages.own_words(form:format(document), { role = "plan", prompt = "Plan it." })),
      document
    )
  end
  t.equal(messages.document("# Plan\n\nLet me know.", "# Old\n\nLet me know."), "# Plan\n\nLet me know.")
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
      "/bin/true",
      "[ 1 ]",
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
      "**Deadline**: March 3",
      "Complete this phase in 2 days",
      "| Phase 1 | Parser | 2 days |",
    },
    [0] = {
      "Tokens expire in 2 weeks.",
      "Retry after 5 minutes.",
      "- deadline: a nullable column",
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
  t.equal(topics.slug("Añadir LÍMITE größe"), "anadir_limite_grosse")
  for _, text in ipairs({ "日本語", "../..", ("x"):rep(90), ("word "):rep(90) }) do
    assert(wf.re.find(topics.slug(text), "^[a-z0-9_]{5,40}$"), text)
  end
end)
