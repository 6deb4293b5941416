-- From an objective to an approved plan.
--
--   name the topic -> research -> the planner's questions, if it has any -> write the plan
--   repeat: review in parallel -> revise in the planner's own conversation
--   ask for approval: accept, build now, or decline with feedback
--
-- The numbers are the settings `planning` and `review`, and the words `cycle_prompts`.

local agent = require("agent")
local machine = require("machine")
local planning = require("wf.planning")

---@type (wf.Argument|wf.Argument[])[]
local ARGS = {
  { "objective", many = true, optional = true, help = "What to plan" },
  planning.args,
  agent.args,
  {
    "--reviewer",
    many = true,
    value = "AGENT[:FOCUS]",
    help = "A reviewer (repeatable) [default: the planning agent]",
  },
  {
    "--aggregation",
    choices = planning.aggregations,
    help = "When reviews add up to a rejection [default: any_rejects]",
  },
  { "--max-iterations", type = "integer", value = "N", help = "The most rounds of review [default: 3]" },
  { "--yes", type = "flag", help = "Ask nothing: accept the plan once its reviewers approve it" },
  { "--build", type = "flag", help = "Build the plan once it is accepted" },
  { "--allow-dirty", type = "flag", help = "Build despite uncommitted changes; they are never committed or reverted" },
  { "--name", help = "Name the topic yourself" },
  planning.config_arg,
  { "--from", type = "path", value = "DIR", help = "Carry on from a session folder of planning-agent" },
}

---Reviews and revises until the plan is accepted.
---@param job planning.Job
---@param draft planning.Draft
---@param result table
---@return planning.Decision
local function refine(job, draft, result)
  local counted_from = 0
  while true do
    local round = result.rounds + 1
    local outcome = planning.review(job, draft, round)
    result.rounds, result.verdict, result.reviews = round, outcome.verdict, outcome.reviews
    wf.result(result)

    local decision =
      planning.decide(draft, outcome, round, { at_limit = round - counted_from >= job.limit, yes = job.args.yes })
    if decision.action == "accept" or decision.action == "build" then
      return decision
    elseif decision.action == "revise" then
      planning.revise(draft, round, decision.feedback)
    end
    counted_from = decision.renews and round or counted_from
  end
end

---@type wf.Workflow
return {
  description = "Research an objective, write a plan, and have agents review it",
  args = ARGS,
  calls = { "build" },
  subject = function(args)
    return planning.subject(table.concat(args.objective, " "), args.file, args.from)
  end,
  run = function(args)
    local job, position = planning.open(args), machine.start()
    local topic = planning.begin(job)

    machine.go(position, "research")
    if not job.imported then
      planning.research(topic, job.researcher, job.objective, args)
    end

    machine.go(position, "plan")
    local draft = job.imported and planning.adopt(job, topic)
      or planning.write(job.planner, topic, nil, { may_ask = not args.yes })
    local result = { plan = draft.path, rounds = 0, accepted = false }
    wf.result(result)
    local decision = refine(job, draft, result)
    result.accepted = true
    wf.result(result)

    if args.build or decision.action == "build" then
      planning.build(job, draft.path, result)
    else
      planning.hand_over(draft.path)
    end
    machine.go(position, "complete")
    return result
  end,
}
