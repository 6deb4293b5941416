-- Has an agent split any document into phases with dependencies and checks: read -> plan -> write beside it.
-- It builds nothing, and leaves the document as it is.

local agent = require("agent")
local planning = require("wf.planning")

---@type wf.Workflow
return {
  description = "Have an agent split a document into phases, for you to approve",
  args = {
    { "file", type = "path", siblings = true, help = "A plan, a ticket or notes, in any form" },
    { "--output", type = "path", value = "FILE", help = "Where to write the plan; NAME.phases.md by default" },
    agent.args,
  },
  subject = function(args)
    return args.file
  end,
  run = function(args)
    local path = args.output or args.file:gsub("%.%w+$", "") .. ".phases.md"
    planning.split(planning.seat("plan", args), args.file, path)

    wf.call("outline", { path })
    print("\nRead it, and change what you like.")
    planning.hand_over(path)
    return { plan = path, source = args.file }
  end,
}
