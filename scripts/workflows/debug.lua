-- From a problem to its root cause and a plan to fix it: name the topic -> research -> analyse -> plan. It fixes nothing.

local agent = require("agent")
local errors = require("wf.errors")
local machine = require("machine")
local planning = require("wf.planning")

---@type wf.Workflow
return {
  description = "Find the root cause of a problem, and write a plan to fix it",
  args = {
    { "problem", many = true, optional = true, help = "What goes wrong" },
    planning.args,
    agent.args,
  },
  subject = function(args)
    return planning.subject(table.concat(args.problem, " "), args.file)
  end,
  run = function(args)
    local problem = planning.request(args.problem, args.file, 'wf debug "login fails after a password reset"')
    local seat, analyst, position = planning.seat("plan", args), planning.seat("analyse", args), machine.start()
    local namer, researcher = planning.seat("name", args, seat), planning.seat("research", args, seat)
    local objective = wf.render(planning.prompts.debug_objective, { problem = problem })
    local topic = planning.new_topic({ objective = objective, request = problem, namer = namer })

    machine.go(position, "research")
    planning.research(topic, researcher, topic.objective, args)
    local cause = planning.ask("analyse", analyst, {
      role = "analyse",
      doing = "Looking for the root cause",
      prompt = function()
        local recent = errors.survey({ status = "ERROR", since = "7d" }, { groups = true })
        local logged = recent.total > 0 and errors.summary(recent, 10)
        return wf.render(planning.prompts.root_cause, { problem = problem, reports = topic.reports, errors = logged })
      end,
    })
    local report = planning.add_report(topic, "debug", "root_cause", cause)

    machine.go(position, "plan")
    local draft = planning.write(seat, topic, "debug_strategy")

    machine.go(position, "complete")
    planning.hand_over(draft.path)
    return { plan = draft.path, report = report }
  end,
}
