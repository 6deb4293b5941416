local support = require("cycle_support")
local test = require("test")

local agents, plan, roles = support.agents, support.plan, support.roles
local APPROVE, PATH = support.APPROVE, support.PATH
local REJECT = "Verdict: NEEDS REVISION\n<verification-feedback>Add the docs.</verification-feedback>"

test("verify fixes what it finds, verifies again, and resumes after a kill", function(t)
  t.commit({ [PATH] = plan("Plan"), ["part-1.txt"] = "" })
  agents(
    t,
    {
      verify = { REJECT, { interrupt = "KILL" }, "Verdict: APPROVED" },
      fix = { files = { ["docs.md"] = "" }, text = "" },
    }
  )
  t.run("verify", PATH)
  local run = t.resume()
  t.like(run, { code = 0, result = { rounds = 2, verdict = "approve", changed = { "docs.md" } } })
  t.equal(roles(t.calls), "verify fix verify verify")
  t.contains(t.calls[1].argv, "dontAsk")
  t.lacks(t.calls[2].argv, "dontAsk")
  t.contains(t.calls[2].prompt, "Add the docs.")
  t.equal(wf.fs.list(support.TOPIC .. "/reports"), { "verification_1.md", "verification_2.md" })
end)

test("approval does not outweigh a red check, even one that the fixer removes from the plan", function(t)
  t.commit({ ["plan.md"] = plan("Plan") })
  agents(t, { fix = { text = "Done.", sh = "sed -i /Verify/d plan.md" } })
  local run = t.run("verify", "plan.md")
  t.like(run, { code = 1, reason = "max_iterations", result = { rounds = 3, verdict = "reject" } })
  t.equal(roles(run.calls), "verify fix verify fix verify")
  t.contains(run.calls[2].prompt, "test -f part-1.txt")
  t.write({ ["part-1.txt"] = "" })
  t.like(t.resume(), { code = 0, calls = { { role = "verify" } } })
end)

test("an unreadable verdict is a rejection, and a verifier that fails stops the run", function(t)
  t.commit({ ["plan.md"] = plan("Plan"), ["part-1.txt"] = "" })
  t.settings({ failures = { max_retries = 0 } })
  agents(t, { verify = { "Hmm.", "Well.", { error = "crash" }, APPROVE } })
  local run = t.run("verify", "plan.md", "--check", "test -f plan.md")
  t.like(run, { code = 1, reason = "error" })
  t.equal(roles(run.calls), "verify verify fix verify")
  t.like(t.resume(), { code = 0, calls = { { role = "verify" } } })
end)

test("build --review sends a rejection back, and shows the diff with new files in it", function(t)
  t.commit({ ["plan.md"] = plan("Plan") })
  agents(t, { review = { support.reject("Wrong number."), { interrupt = "KILL" }, APPROVE } })
  t.run("build", "plan.md", "--review", "codex:numbers")
  local run = t.resume()
  t.like(run, { code = 0, result = { phases = { { outcome = "verified", attempts = 2 } } } })
  t.equal(roles(t.calls), "implement review implement review review")
  t.like(t.calls[2], { program = "codex", phase = "1" })
  t.contains(t.calls[2].prompt, "+++ b/part-1.txt\n@@ -0,0 +1 @@\n+1\n")
  t.contains(t.calls[2].argv, "read-only")
  t.contains(t.calls[3].prompt, "Wrong number.")
end)

test("build --review refuses a missing reviewer first, and commits nothing that went unreviewed", function(t)
  t.commit({ ["plan.md"] = plan("Plan") })
  agents(t, { review = { "?", "?", APPROVE } })
  t.like(t.run("build", "plan.md", "--review", "nobody"), { code = 2, calls = {} })
  t.equal(t.run("build", "plan.md", "--review", "claude").code, 1)
  t.equal(t.sh("git ls-files part-1.txt"), "")
  t.like(t.resume(), { code = 0, calls = { { role = "review" } } })
end)

test("what a reviewer changed must pass the checks again", function(t)
  t.commit({ ["plan.md"] = plan("Plan") })
  agents(t, { review = { { text = APPROVE, sh = "rm part-1.txt" }, APPROVE } })
  local run = t.run("build", "plan.md", "--agent-cmd", "agent", "--review", "command")
  t.like(run.result.phases, { { outcome = "verified", attempts = 2 } })
  t.contains(run.output, "the review of phase 1 changed part-1.txt")
end)

test("phases in lanes are each reviewed in their own tree", function(t)
  local independent = plan("Plan", support.phase(1), support.phase(2)):gsub("STARTED%]\n", "%0dependencies: []\n")
  t.commit({ ["plan.md"] = independent })
  agents(t)
  local run = t.run("build", "plan.md", "--jobs", 2, "--review", "codex")
  t.equal(run.code, 0)
  for _, call in ipairs(run.calls) do
    t.contains(call.prompt, call.role == "review" and ("+++ b/part-%s.txt"):format(call.phase) or "Implement")
    t.contains(call.cwd, "/lanes/")
  end
end)
