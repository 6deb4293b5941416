local test = require("test")

test("the summary repeats ten of the agents' messages, and counts what the plan leaves to the person", function(t)
  local plan = "## Success Criteria\n\n- Fast\n- Small\n\n## Open Questions\n\n- Why?\n\n"
  local replies = {}
  for id = 1, 4 do
    plan = plan .. ("### Phase %d: Part\n\n- [ ] Do it\n\n"):format(id)
    local text = "<for-you>A\nB</for-you><for-you>C</for-you><for-you>D</for-you><phase-status>done</phase-status>"
    replies[id] = { text = text, files = { [id .. ".txt"] = "" } }
  end
  t.commit({ ["plan.md"] = plan })
  t.agent(replies)
  local summary = t.run("build", "plan.md").output:match("Summary of .*")
  t.contains(summary, "for you, from phase 4: A B\n  for you: 2 more;")
  t.contains(summary, "the plan has 2 success criteria to judge and 1 open question;")
end)
