-- Run it with `wf NAME "a task"`, and its test with `wf test`.

local agent = require("agent")

---@type wf.Workflow
return {
  description = "Give an agent one task",
  args = {
    { "task", help = "What the agent should do" },
    agent.args, -- --agent, --model, --max-cost and the rest
  },
  run = function(args)
    local coder = agent.choose("implement", args)
    -- A step that has returned is remembered, so `wf resume` does not pay for it again.
    local answer = wf.step("work", function()
      local reply = agent.call(coder, { role = "implement", prompt = args.task })
      if reply.error then
        wf.fail(reply.error.message)
      end
      return reply.text
    end)
    print(answer)
    return { answer = answer }
  end,
}
