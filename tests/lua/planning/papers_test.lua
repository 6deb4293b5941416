local support = require("planning_support")
local test = require("test")

for _, jobs in ipairs({ "1", "2" }) do
  test("commit.working_papers keeps research, feedback and backups off the branch, with --jobs " .. jobs, function(t)
    t.settings({ commit = { working_papers = false } })
    support.agents(t)
    t.run("plan", "add a greeting")
    t.answer("accept")
    t.equal(t.run("revise", support.PATH, "rename it").code, 0)
    local research = support.TOPIC .. "/reports/001_research.md"
    t.write({ [research] = "Edited by the person." })
    local run = t.run("build", support.PATH, "--jobs", jobs)
    t.equal(run.code, 0)
    local committed = { "part-1.txt", support.PATH, support.TOPIC .. "/prompts/objective.md" }
    t.equal(t.sh("git show --format= --name-only"), table.concat(committed, "\n"))
    local left = t.sh("git ls-files --others")
    for _, part in ipairs({ research, "reports/feedback_1_claude.md", "backups/" }) do
      t.contains(left, part)
    end
    t.contains(run.calls[1].prompt, "- " .. (jobs == "1" and research or wf.fs.absolute(research)))
  end)
end
