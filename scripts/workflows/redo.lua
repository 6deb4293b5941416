-- Builds a phase again, and the phases that depend on it, with the last build's options. History is not rewritten.

local builds = require("wf.build")

---@type wf.Workflow
return {
  description = "Build a phase and its dependants again, as new commits",
  args = {
    { "phase", help = "The phase's id" },
    { "why", optional = true, many = true, help = "What was wrong with it; the agent is told" },
    { "--plan", type = "path", siblings = true, help = "The plan [default: the one that was built last]" },
  },
  calls = { "build" },
  subject = function(args)
    local words = { args.phase, table.unpack(args.why) }
    table.insert(words, args.plan and "in " .. args.plan)
    return wf.text.head(table.concat(words, " "), 100)
  end,
  run = function(args)
    -- A resume keeps to the build that was the last one when it began.
    local command = wf.checkpoint.get("command")
      or builds.redo_command(args.phase, { why = args.why[1] and table.concat(args.why, " "), plan = args.plan })
    wf.checkpoint.save({ command = command })
    return wf.call(command.workflow, command.words, { key = "build" })
  end,
}
