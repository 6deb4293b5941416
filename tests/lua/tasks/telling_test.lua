local support = require("support")
local test = require("test")

test("a script's tasks get messages, pass notes to those after them, and can speak to the person", function(t)
  local first = { text = "<notes>N1</notes><for-you>Look.</for-you>" .. support.DONE, sh = "touch a.txt; wf tell Tabs" }
  local body = [[return task.each({ spec("a"), spec("b", { after = { "a" } }) })]]
  local ran = support.run(t, body, { first, support.WORKER, support.WORKER }, "--agent", "codex")
  t.like(ran.result, { { outcome = "verified", attempts = 1 }, { outcome = "verified" } })
  t.contains(ran.calls[2].prompt, "<message>\nTabs")
  t.contains(ran.calls[3].prompt, "<message>\nTabs")
  t.contains(ran.calls[3].prompt, "From task a:\nN1")
  t.contains(ran.events, { type = "for_you", data = { task = "a", text = "Look." } })
end)

test("a call outside any task gets the messages with its prompt", function(t)
  local body = [[for _ = 1, 2 do agent.call(agent.choose("review"), { role = "review", prompt = "Look." }) end]]
  local ran = support.run(t, body, { { sh = "wf tell Tabs; wf tell --phase z Spaces" }, "Fine." })
  t.contains(ran.calls[2].prompt, "<message>\nTabs")
  t.lacks(ran.calls[2].prompt, "Spaces")
  t.contains(ran.output, "no agent was given your message: Spaces")
  t.lacks(ran.output, "no agent was given your message: Tabs")
end)
