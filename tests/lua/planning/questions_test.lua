local support = require("planning_support")
local test = require("test")

local APPROVE, TOPIC = support.APPROVE, support.TOPIC
local agents, plan, reject, roles = support.agents, support.plan, support.reject, support.roles
local QUESTIONS = "One thing first.\n<questions>\n1. Which language? I would choose English.\n</questions>"

test("the planner is told a phase's size, and its questions pause the run until they are answered", function(t)
  agents(t, { plan = { QUESTIONS, { interrupt = "KILL" }, plan("First") } })
  local run = t.run("plan", "Greet", "--no-research")
  t.equal(run.code, 3)
  t.contains(run.calls[2].prompt, "400 changed lines")
  t.contains(run.output, "1. Which language?")
  t.like(t.resume(), { code = 3 })
  t.answer("Welsh")
  t.equal(t.resume("--yes").code, 0)
  t.equal(roles(t.calls), "name plan plan plan review")
  t.like(t.calls[4], { resumed = true, conversation = t.calls[2].conversation })
  t.contains(t.calls[4].prompt, "<answer>\nWelsh\n</answer>")
  t.contains(t.calls[4].prompt, "Nobody can answer")
  t.contains(t.calls[5].prompt, "Welsh")
  t.contains(wf.fs.read(TOPIC .. "/prompts/answers_1.md"), "Which language?")
end)

test("the answers go with the plan into a work tree, and its agents are pointed to them", function(t)
  agents(t, { plan = { QUESTIONS, plan("First") } })
  t.run("plan", "Greet", "--no-research")
  t.answer("Welsh")
  t.answer("accept")
  local run = t.run("build", t.sh("ls " .. TOPIC .. "/plans/*.md"), "--worktree")
  t.equal(run.code, 0)
  t.contains(run.calls[1].prompt, TOPIC .. "/prompts/answers_1.md")
end)

test("an agent with no memory gets the objective again, with its questions and the answer", function(t)
  agents(t, { plan = { QUESTIONS, plan("First") } })
  t.run("plan", "Greet people", "--no-research", "--agent-cmd", "agent")
  local prompt = t.answer("Welsh").calls[1].prompt
  for _, words in ipairs({ "Greet people", "Which language?", "Welsh", "**Verify**" }) do
    t.contains(prompt, words)
  end
end)

for name, words in pairs({ ["--yes"] = { "--yes" }, ["the setting"] = { "--set", "planning.questions=0" } }) do
  test("a planner that asks despite " .. name .. " is told to decide", function(t)
    agents(t, { plan = { QUESTIONS, plan("First") } })
    local run = t.run("plan", "Greet", "--no-research", words)
    t.equal(roles(run.calls), "name plan plan review")
    t.lacks(run.calls[2].prompt, "<questions>")
    t.contains(run.calls[3].prompt, "nobody can answer")
  end)
end

test("skip, or a resume with --yes, leaves the choice to the planner", function(t)
  agents(t, { plan = { QUESTIONS, plan("First"), QUESTIONS, plan("First") } })
  t.run("plan", "Greet", "--no-research")
  t.contains(t.answer("skip").calls[1].prompt, "leaves those choices to you")
  t.run("plan", "Greet again", "--no-research")
  local run = t.resume("--yes")
  t.equal(run.code, 0)
  t.contains(run.calls[1].prompt, "leaves those choices to you")
end)

test("the planner asks twice at most, and a plan that mentions the tag is a plan", function(t)
  agents(t, { plan = { QUESTIONS, QUESTIONS, plan("First") .. "\nParse <questions>these</questions>.\n" } })
  t.run("plan", "Greet", "--no-research")
  local again = t.answer("Welsh").calls[1].prompt
  t.contains(again, "<questions>")
  t.contains(again, "Only if the answer opens a new choice")
  local run = t.answer("Northern")
  t.contains(run.calls[1].prompt, "Nobody can answer")
  t.equal(roles(run.calls), "plan review")
end)

test("a later round of review sees what the reviewers and the person said, across resumes", function(t)
  agents(t, { review = { reject("No tests."), APPROVE, APPROVE } })
  local run = t.run("plan", "Greet", "--no-research")
  t.lacks(run.calls[3].prompt, "earlier-feedback")
  t.contains(run.calls[5].prompt, "No tests.")
  local prompt = t.answer("Use Welsh").calls[2].prompt
  t.contains(prompt, "No tests.")
  t.contains(prompt, "Use Welsh")
end)

test("earlier feedback is bounded, and the latest is kept", function(t)
  agents(t, { review = { reject(("old "):rep(9000)), reject("Newer."), APPROVE } })
  local calls = t.run("plan", "Greet", "--no-research", "--yes").calls
  t.contains(calls[7].prompt, "Newer.")
  t.equal(#calls[7].prompt < 27000, true)
end)

test("the review of a phase sees its own earlier rejections, once each, and no other phase's", function(t)
  t.commit({ ["plan.md"] = plan("Plan", support.phase(1), support.phase(2)) })
  agents(t, { review = { reject("Wrong number."), { interrupt = "KILL" }, APPROVE, APPROVE } })
  t.run("build", "plan.md", "--review", "codex")
  local run = t.resume()
  t.equal(roles(run.calls), "review implement review")
  t.equal(#wf.re.find_all(run.calls[1].prompt, "Wrong number"), 1)
  t.lacks(run.calls[3].prompt, "Wrong number")
end)
