local support = require("planning_support")
local test = require("test")

local agents, plan, roles = support.agents, support.plan, support.roles

local YAML = [[
agents:
  writer:
    command: codex
    args: [exec, --json, --dangerously-bypass-approvals-and-sandbox, -m, big, --oss]
    session_persistence: { strategy: stateless }
  claude:
    command: claude
    args: [-p, --output-format, stream-json, --verbose, --allowedTools, Edit, Bash, --dangerously-skip-permissions]
    allowed_tools: [Read]
  own:
    command: agent
    args: [--level, 2]
workflow:
  planning: { agent: writer }
  reviewing:
    agents:
      - own
      - { agent: claude, id: ../security, prompt: Look for injection. }
    aggregation: all_reject
    sequential: true
failure_policy: { max_retries: 0, backoff_secs: 1, on_all_reviewers_failed: save_state }
verification:
  enabled: true
  max_iterations: 2
  verifying: { agent: claude, max_turns: 7 }
  fixing: { agent: claude }
]]

test("workflow.yaml chooses the agents and the rules, but grants no permission", function(t)
  agents(t, { review = { support.reject("A."), support.reject("B."), support.reject("C."), support.APPROVE } })
  t.commit({ ["workflow.yaml"] = "\u{feff}" .. YAML:gsub("\n", "\r\n") })
  local run = t.run("plan", "Greet", "--config", "workflow.yaml", "--yes", "--build")
  t.like(run, {
    code = 0,
    result = {
      reviews = { { reviewer = "own" }, { reviewer = "_security" } },
      verification = { verdict = "approve" },
    },
  })
  t.equal(roles(run.calls), "name research plan review review revise review review implement verify")
  t.like(run.calls[3], { program = "codex" })
  t.contains(run.calls[3].argv, "big")
  t.contains(run.calls[3].argv, "--oss")
  t.like(run.calls[6], { resumed = false })
  t.contains(run.calls[10].argv, "7")
  for index = 1, 8 do
    local call = run.calls[index]
    t.lacks(table.concat(call.argv, " "), "dangerously")
    t.lacks(call.argv, "Bash")
    t.equal(call.prompt:find("Look for injection.") ~= nil, call.program == "claude")
  end
end)

test("the file's failure policy applies, and flags come before the file", function(t)
  agents(t, { review = { error = "crash" } })
  t.commit({ ["workflow.yaml"] = YAML .. "colour: blue\n" })
  local run = t.run("plan", "Greet", "--config", "workflow.yaml", "--agent", "gemini", "--reviewer", "codex")
  t.like(run, { code = 3, calls = { {}, {}, { program = "gemini" }, { program = "codex" } } })
  t.contains(run.output, "`colour` means nothing to wf")
end)

test("a CLI that the file names by its path is the one that runs, in every role", function(t)
  agents(t)
  t.commit({
    ["bin/claude"] = '#!/bin/sh\nexec claude "$@"\n',
    ["w.yaml"] = "{ agents: { own: { command: bin/claude } }, workflow: { planning: { agent: own } } }",
  })
  t.settings({ claude = { program = "absent" } })
  local run = t.run("plan", "Greet", "--config", "w.yaml", "--yes")
  t.equal({ run.code, roles(run.calls) }, { 0, "name research plan review" })
  t.contains(run.calls[4].argv, "dontAsk")
end)

test("a faulty file is refused, with the place", function(t)
  for text, said in pairs({
    ["workflow:\n  revising: { agent: a }"] = "there is no key `workflow.revising`",
    ["workflow:\n  planning: { agent: a }"] = "agent `a` has no `command`",
    ["workflow:\n  reviewing: { agents: [] }"] = "names no reviewer",
    ["workflow:\n  reviewing: { aggregation: most }"] = "must be one of any_rejects",
    ["agents:\n  a: { args: text }"] = "`agents.a.args` must be a list",
    ["failure_policy: { max_retries: -1 }"] = "0 or more",
    ["{ agents: { a: { command: absent -p } }, workflow: { planning: { agent: a } } }"] = "`absent -p`, which is not",
    ["- a"] = "the file must be a mapping",
    [""] = "the file is empty",
    ["a: ["] = "w.yaml: ",
  }) do
    t.write({ ["w.yaml"] = text })
    local run = t.run("plan", "Greet", "--config", "w.yaml")
    t.contains(run.output, said)
    t.equal(run.code, 2)
  end
end)

local function session(t, phase, text)
  t.commit({
    ["old/state.json"] = wf.json.encode({ phase = phase, objective = "Greet all", feature_name = "greet-all" }),
    ["old/plan.md"] = text or false,
    ["old/feedback_2_codex.md"] = "Overall Assessment: NEEDS REVISION\nStale point.",
    ["old/feedback_10_codex.md"] = "Overall Assessment: NEEDS REVISION\nFresh point.",
  })
  agents(t)
  return t.run("plan", "--from", "old", "--yes")
end

test("a session that was revising carries on with its latest feedback", function(t)
  local run = session(t, "Revising", plan("Old"))
  t.equal(roles(run.calls), "revise review")
  t.contains(run.calls[1].prompt, "Fresh point.")
  t.contains(run.calls[1].prompt, "Greet all")
  t.lacks(run.calls[1].prompt, "Stale point.")
  t.equal(run.result.plan, "specs/001_greet_all/plans/001_greet_all_plan.md")
  t.contains(wf.fs.list("specs/001_greet_all/reports"), "imported_feedback_2_codex.md")
  t.equal(t.sh("git status --porcelain old"), "")
end)

test("a session carries on from where it was", function(t)
  t.equal(roles(session(t, "reviewing", plan("Old")).calls), "review")
  t.equal(roles(session(t, "planning").calls), "research plan review")
  t.contains(session(t, "complete", "# Prose only").calls[1].prompt, "wf cannot build the plan")
end)

test("a folder that is no session is refused", function(t)
  t.write({ ["empty/notes"] = "", ["broken/state.json"] = "{" })
  for dir, said in pairs({ absent = "no such folder", empty = "neither an objective", broken = "not a JSON object" }) do
    local run = t.run("plan", "--from", dir)
    t.contains(run.output, said)
    t.equal(run.code, 2)
  end
end)
