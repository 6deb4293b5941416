-- From a problem to its root cause and a plan to fix it: name the topic -> research -> analyse -> plan. It fixes nothing.

local agent = require("agent")
local consult = require("wf.consult")
local drafts = require("wf.planning.draft")
local errors = require("wf.errors")
local machine = require("machine")
local prompts = require("wf.consult.prompts")
local topics = require("wf.planning.topic")

---@type wf.Workflow
return {
  description = "Find the root cause of a problem, and write a plan to fix it",
  args = {
    { "problem", many = true, optional = true, help = "What goes wrong" },
    topics.args,
    agent.args,
  },
  subject = function(args)
    return topics.subject(table.concat(args.problem, " "), args.file)
  end,
  run = function(args)
    local problem = topics.request(args.problem, args.file, 'wf debug "login fails after a password reset"')
    local seat, analyst, position = consult.seat("plan", args), consult.seat("analyse", args), machine.start()
    local namer, researcher = consult.beside("name", seat, args), consult.beside("research", seat, args)
    topics.require_directory()
    topics.keep_request(problem)
    local topic = topics.create(topics.name(namer, problem), wf.render(prompts.debug_objective, { problem = problem }))

    machine.go(position, "research")
    topics.research(topic, researcher, topic.objective, args)
    local cause = consult.ask("analyse", analyst, {
      role = "analyse",
      doing = "Looking for the root cause",
      prompt = function()
        local recent = errors.survey({ status = "ERROR", since = "7d" }, { groups = true })
        local logged = recent.total > 0 and errors.summary(recent, 10)
        return wf.render(prompts.root_cause, { problem = problem, reports = topic.reports, errors = logged })
      end,
    })
    local report = topics.add_report(topic, "debug", "root_cause", cause)

    machine.go(position, "plan")
    local draft = drafts.begin(seat, topic, "debug_strategy")
    drafts.write(draft)

    machine.go(position, "complete")
    drafts.hand_over(draft.path)
    return { plan = draft.path, report = report }
  end,
}
