local support = require("planning_support")
local test = require("test")

local APPROVE, PATH, TOPIC = support.APPROVE, support.PATH, support.TOPIC
local agents, plan, reject, roles = support.agents, support.plan, support.reject, support.roles

test("a rejected plan is revised in the planner's conversation, and every round is kept", function(t)
  agents(t, { review = { reject("No tests."), APPROVE } })
  local run = t.run("plan", "Add a greeting", "--yes")
  t.like(run, { code = 0, result = { plan = PATH, rounds = 2, verdict = "approve", accepted = true } })
  t.equal(roles(run.calls), "name research plan review revise review")
  t.like(run.calls[5], { resumed = true, conversation = run.calls[3].conversation })
  t.contains(run.calls[3].prompt, "The project is empty.")
  t.contains(run.calls[5].prompt, "No tests.")
  t.contains(run.calls[6].prompt, "# Second")
  t.equal(wf.fs.read(PATH), plan("Second"))
  t.equal(wf.fs.list(TOPIC .. "/reports"), { "001_research.md", "feedback_1_claude.md", "feedback_2_claude.md" })
  for _, call in ipairs(run.calls) do
    t.contains(call.argv, "dontAsk")
  end
  t.like(t.run("build", PATH), { code = 0 })
  t.equal(t.sh("git status --porcelain"), "")
end)

test("topics are numbered on from the highest, and take their text from a file as it was saved", function(t)
  agents(t)
  t.commit({ ["specs/041_old/notes.md"] = "", ["idea.md"] = "\u{feff}Greet\r\npeople {{ x }}\r\n" })
  local run = t.run("plan", "--file", "idea.md", "--name", "../Say Hello", "--no-research", "--yes")
  t.equal(run.result.plan, "specs/042_say_hello/plans/001_say_hello_plan.md")
  t.equal(roles(run.calls), "plan review")
  t.contains(run.calls[1].prompt, "<objective>\nGreet\npeople {{ x }}\n</objective>")
end)

test("bad input is refused before any agent is called", function(t)
  t.commit({ ["empty.md"] = " \n", taken = "" })
  t.sh([[printf '\377\376h\0' > wide.md]])
  for said, words in pairs({
    ["say what you want"] = {},
    ["empty.md is empty"] = { "--file", "empty.md" },
    ["absent.md is not a file"] = { "--file", "absent.md" },
    ["wide.md is not UTF-8"] = { "--file", "wide.md" },
    ["there is no agent `nobody`"] = { "x", "--reviewer", "nobody" },
    ["has no model"] = { "x", "--agent", "shell" },
    ["must be 1 or more"] = { "x", "--max-iterations", "0" },
    ["it is a file"] = { "x", "--set", "planning.directory=taken" },
    ["the build would refuse these uncommitted changes: wide.md"] = { "x", "--build" },
  }) do
    local run = t.run("plan", words)
    t.contains(run.output, said)
    t.equal(run.code, 2)
  end
  t.equal(#t.calls, 0)
end)

for reason, reply in pairs({
  invalid_name = { text = "Here is a name: ../x", stderr = "a warning" },
  no_output = { text = "", stderr = "a warning" },
  agent_error = { code = 1, stderr = "a warning" },
  timeout = { hang = true },
}) do
  test("naming falls back to the objective, and logs why: " .. reason, function(t)
    agents(t, { name = reply })
    t.settings({ planning = { naming_timeout = reason == "timeout" and 0.3 or 30 } })
    local run = t.run("plan", "Add a rate limit to the API!", "--yes", "--agent-cmd", "agent")
    t.equal(run.result.plan, "specs/001_add_rate_limit_api/plans/001_add_rate_limit_api_plan.md")
    local logged = run.errors[#run.errors].context
    t.like(logged, { fallback_reason = reason, stderr = reply.stderr })
    t.contains(logged.expected_output, "5 to 40")
    t.equal(#logged.prompt_hash, 64)
  end)
end

test("a plan that wf cannot build goes back to the planner, and is never written", function(t)
  local vacuous = plan("A"):gsub("test %-f part%-1.txt", "true")
  agents(t, { plan = { "I wrote it to a file.", vacuous, plan("A") .. "\nShip it in two weeks.\n", plan("Good") } })
  local run = t.run("plan", "Greet", "--yes")
  t.equal(run.code, 1)
  t.contains(run.calls[4].prompt, "does not parse")
  t.contains(run.calls[5].prompt, "the check `true` cannot fail")
  t.contains(run.output, "in two weeks")
  t.equal(wf.fs.exists(PATH), false)
  t.equal(wf.fs.read(run.dir .. "/diagnostics/plan/attempt_2.md"), vacuous)
  run = t.resume()
  t.equal(roles(run.calls), "plan review")
  t.equal(wf.fs.read(PATH), plan("Good"))
end)

test("an agent with no memory is told everything again", function(t)
  agents(t, { plan = { "Nonsense.", plan("First") }, review = { reject("More."), APPROVE } })
  local run = t.run("plan", "Greet the world", "--yes", "--agent-cmd", "agent")
  t.equal(roles(run.calls), "name research plan plan review revise review")
  t.contains(run.calls[4].prompt, "Nonsense.")
  t.contains(run.calls[4].prompt, "Greet the world")
  t.contains(run.calls[6].prompt, "Greet the world")
  t.contains(run.calls[6].prompt, "# First")
end)

test("a fence and chatter around the plan are left out", function(t)
  local text = plan("First") .. "\n```sh\nmake\n```\n"
  agents(t, { plan = { "Here it is:\n\n```markdown\n" .. text .. "```\nEnjoy.", "Here it is:\n\n" .. text } })
  for _ = 1, 2 do
    t.equal(wf.fs.read(t.run("plan", "Greet", "--yes").result.plan), text)
  end
end)

test("reaching the limit is never approval, and a resume allows as many rounds again", function(t)
  agents(t, { review = reject("No.") })
  local run = t.run("plan", "Greet", "--yes", "--build")
  t.like(run, { code = 1, reason = "max_iterations", result = { plan = PATH, verdict = "reject", accepted = false } })
  t.equal(roles(run.calls), "name research plan review revise review revise review")
  run = t.resume("--max-iterations", 2)
  t.like(run, { code = 1, reason = "max_iterations", result = { rounds = 5 } })
  t.equal(roles(run.calls), "revise review revise review")
end)

test("at the limit a person may ask for more, or overrule the reviewers", function(t)
  agents(t, { review = reject("No.") })
  local run = t.run("plan", "Greet", "--max-iterations", 1)
  t.like(run, { code = 3, reason = "needs_input" })
  t.contains(run.output, "still rejected")
  t.equal(roles(t.answer("review").calls), "revise review")
  t.like(t.answer("Yes."), { code = 0, result = { verdict = "reject", accepted = true } })
end)

test("declining sends a person's feedback to the planner, with their edits", function(t)
  agents(t)
  t.equal(t.run("plan", "Greet").code, 3)
  t.write({ [PATH] = plan("Edited") })
  t.contains(t.answer("decline").output, "What should change")
  local run = t.answer("Use French.")
  t.equal(roles(run.calls), "revise review")
  t.contains(run.calls[1].prompt, "Use French.")
  t.contains(run.calls[1].prompt, "# Edited")
  t.contains(wf.fs.read(TOPIC .. "/reports/feedback_1_user.md"), "Use French.")
  t.contains(t.answer("And German.").calls[1].prompt, "And German.")
  t.write({ [PATH] = plan("Final") })
  t.like(t.resume("--yes"), { code = 0, calls = {}, result = { rounds = 3 } })
  t.equal(wf.fs.read(PATH), plan("Final"))
end)

test("abort keeps the plan, a resume asks again, and build builds it", function(t)
  agents(t)
  t.run("plan", "Greet")
  t.like(t.answer("abort"), { code = 130, reason = "user_abort" })
  t.equal(t.resume().code, 3)
  local run = t.answer("build")
  t.like(run, { code = 0, result = { plan = PATH, build = { phases = { { outcome = "verified" } } } } })
  t.equal(t.sh("git status --porcelain"), "")
end)

test("reviewers have their own focus and lanes, and the aggregation decides", function(t)
  agents(t, {
    review = function(call)
      return call.prompt:find("security") and "<plan-feedback>Overall Assessment: MAJOR ISSUES</plan-feedback>"
        or APPROVE
    end,
  })
  local panel =
    { "--reviewer", "codex:security", "--reviewer", "codex", "--reviewer", "gemini", "--max-iterations=1", "--yes" }
  local run = t.run("plan", "Greet", panel)
  t.like(run.result.reviews, {
    { reviewer = "codex", verdict = "reject" },
    { reviewer = "codex-2", verdict = "approve" },
    { reviewer = "gemini", verdict = "approve" },
  })
  t.equal(run.code, 1)
  t.equal(t.run("plan", "Greet", panel, "--aggregation", "majority").code, 0)
end)

test("a role's own agent and model are used beside the planner's", function(t)
  agents(t)
  t.settings({ agent = { roles = { review = { name = "gemini" }, name = { model = "small" } } } })
  local calls = t.run("plan", "Greet", "--yes", "--agent", "codex", "--model", "large").calls
  t.like(calls, { { program = "codex" }, { program = "codex" }, { program = "codex" }, { program = "gemini" } })
  t.contains(calls[1].argv, "small")
  t.contains(calls[2].argv, "large")
  t.lacks(calls[4].argv, "large")
end)

test("an unreadable review gets one more try, then a bundle, and approves nothing", function(t)
  agents(t, { review = { "Hmm.", "Fine, I suppose.", APPROVE } })
  local run = t.run("plan", "Greet", "--yes")
  t.like(run, { code = 1, result = { accepted = false } })
  t.equal(roles(run.calls), "name research plan review review")
  local bundle = run.dir .. "/diagnostics/review-1-claude"
  t.equal(wf.fs.list(bundle), { "attempt_1.md", "attempt_2.md", "plan.md", "prompt.md", "state.json" })
  t.contains(run.errors, { error_type = "parse_error", context = { diagnostics = bundle } })
  t.like(t.resume(), { code = 0, calls = { { role = "review" } } })
end)

test("an agent that echoes its prompt has given no verdict", function(t)
  agents(t, {
    plan = plan("First") .. "\nReviewers answer " .. APPROVE .. "\n",
    review = function(call)
      return call.prompt
    end,
  })
  t.contains(t.run("plan", "Greet", "--yes", "--agent-cmd", "agent").output, "every reviewer failed")
end)

for policy, expected in pairs({ abort = 1, save_state = 3, continue_without_review = 0 }) do
  test("failing reviewers are retried with a growing wait, and then: " .. policy, function(t)
    agents(t, { review = { { error = "crash" }, "", { error = "failed" } } })
    t.settings({ review = { on_all_failed = policy } })
    local run = t.run("plan", "Greet", "--yes")
    t.equal(run.code, expected)
    t.equal(run.result.verdict, expected == 0 and "unreviewed" or nil)
    assert(run.calls[5].time - run.calls[4].time >= 5 and run.calls[6].time - run.calls[5].time >= 10)
  end)
end

test("a person is told of a reviewer that failed, and may have it tried again", function(t)
  agents(t)
  t.program("codex", { "?", "?", APPROVE })
  t.contains(t.run("plan", "Greet", "--reviewer", "claude", "--reviewer", "codex").output, "no review from codex")
  local run = t.answer("retry")
  t.equal(roles(run.calls), "review review")
  t.contains(run.output, "approved by its reviewers")
end)

test("a review that changes files is noticed, and the plan is put back even if git ignores it", function(t)
  t.commit({ [".gitignore"] = "specs\n" })
  agents(t, { review = { text = APPROVE, files = { ["stray.txt"] = "", [PATH] = "Gone." } } })
  local run = t.run("plan", "Greet", "--yes", "--agent-cmd", "agent", "--reviewer", "command")
  t.contains(run.output, "only to read: stray.txt")
  t.equal(wf.fs.read(PATH), plan("First"))
  t.equal(wf.fs.read(run.output:match("the changed text is in (%S+)")), "Gone.")
end)

test("a kill in any call repeats that call and no other", function(t)
  local kill = { interrupt = "KILL" }
  agents(t, {
    name = { kill, "greeting_file" },
    research = { kill, "Empty." },
    plan = { "Nonsense.", kill, plan("First") },
    review = { "Hmm.", kill, reject("No."), APPROVE },
    revise = { kill, plan("Second") },
    implement = { kill, { text = "<phase-status>done</phase-status>", files = { ["part-1.txt"] = "" } } },
  })
  local run = t.run("plan", "Greet", "--yes", "--build")
  for _ = 1, 6 do
    t.equal(run.code, nil)
    run = t.run("plan", "Greet", "--yes", "--build")
  end
  t.like(run, { code = 0, result = { plan = PATH } })
  t.equal(
    roles(t.calls),
    "name name research research plan plan plan review review review revise revise review implement implement"
  )
  t.like(t.calls[12], { resumed = true, conversation = t.calls[5].conversation })
  t.equal(wf.fs.list("specs"), { "001_greeting_file" })
end)

test("a planner that echoes its prompt has not written the sample plan in it", function(t)
  local function echoing(answer)
    return function(call)
      return call.prompt .. answer
    end
  end
  agents(t, { name = echoing("greeting_file"), research = echoing(""), plan = { echoing(""), echoing(plan("Real")) } })
  local run = t.run("plan", "Greet", "--yes", "--agent-cmd", "agent")
  t.equal(roles(run.calls), "name research plan plan review")
  t.contains(run.output, "goes on without a report")
  t.equal(wf.fs.list(TOPIC .. "/reports"), { "feedback_1_command.md" })
  t.equal(wf.fs.read(PATH), plan("Real"))
end)

test("a planner that writes the file itself leaves no unjudged plan, and the faults are counted", function(t)
  local unchecked = plan("A", support.phase(1), support.phase(2)):gsub("%*%*Verify[^\n]*", "")
  agents(t, { plan = { text = unchecked, files = { [PATH] = unchecked } } })
  local run = t.run("plan", "Greet", "--yes", "--agent-cmd", "agent")
  t.contains(run.output, "failed: the plan agent gave no usable answer: it has 2 faults")
  t.equal(wf.fs.exists(PATH), false)
end)

test("a name is found in a chatty answer, and a person's own is kept", function(t)
  agents(t, { name = { "Sure! The name is: `say_hello`.", "```\nsay-more\n```" } })
  t.contains(t.run("plan", "Greet", "--yes").result.plan, "specs/001_say_hello/")
  t.contains(t.run("plan", "Greet", "--yes").result.plan, "specs/002_say_more/")
  t.contains(t.run("plan", "Greet", "--yes", "--name", "add-to-cart").result.plan, "specs/003_add_to_cart/")
end)

test("`a` does not overrule the reviewers", function(t)
  agents(t, { review = reject("No.") })
  t.run("plan", "Greet", "--max-iterations", 1)
  t.like(t.answer("a"), { code = 130, result = { accepted = false } })
end)

test("a changed objective is pointed out, and --allow-dirty reaches the build", function(t)
  agents(t)
  t.write({ ["idea.md"] = "Greet" })
  t.equal(t.run("plan", "--file", "idea.md").code, 3)
  t.write({ ["idea.md"] = "Wave" })
  t.contains(t.run("plan", "--file", "idea.md").output, "idea.md has changed")
  t.contains(t.answer("build").output, "pass --allow-dirty")
  t.like(t.resume("--allow-dirty"), { code = 0, result = { build = { phases = { { outcome = "verified" } } } } })
  t.equal(t.sh("git status --porcelain"), "?? idea.md")
end)
