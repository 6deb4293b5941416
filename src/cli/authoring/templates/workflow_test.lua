-- Each test gets a scratch repository and scripted agents, so `wf test` costs no tokens.

local test = require("test")

test("NAME gives the task to an agent and returns its answer", function(t)
  t.agent("Done.")
  local run = t.run("NAME", "Add a licence")
  t.like(run, { status = "done", result = { answer = "Done." } })
  t.contains(run.calls[1].prompt, "Add a licence")
end)
