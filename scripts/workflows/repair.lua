-- From the error log to a repair plan: group the open errors -> analyse -> plan -> mark them FIX_PLANNED.
-- Building that plan marks them RESOLVED.

local agent = require("agent")
local errors = require("wf.errors")
local machine = require("machine")
local planning = require("wf.planning")

local MOST_GROUPS = 50

---The open errors that the arguments select. A resume keeps to those that the run began with.
---@param args table
---@return { keys: string[], summary: string, name: string }?
local function gather(args)
  local found = wf.checkpoint.get("errors")
  if found then
    return found
  end
  args.status = "ERROR"
  local survey, keys = errors.survey(args, { groups = true }), {}
  if survey.total == 0 then
    return nil
  end
  -- The agent sees only the largest groups, so only those are marked; the rest stay open for the next repair.
  for rank = 1, math.min(#survey.groups, MOST_GROUPS) do
    table.move(survey.groups[rank].keys, 1, survey.groups[rank].count, #keys + 1, keys)
  end
  local name = "repair " .. survey.groups[1].error_type
  found = { keys = keys, summary = errors.summary(survey, MOST_GROUPS, true), name = name }
  wf.log(errors.summary(survey, 5))
  return found
end

---@type wf.Workflow
return {
  description = "Group the open errors, and have an agent write a report and a repair plan",
  args = { errors.args, agent.args },
  subject = function(args)
    return planning.subject(args.log_file or "the error log", args.type, args.command, args.workflow_id, args.since)
  end,
  run = function(args)
    local found = gather(args)
    if not found then
      print("There are no open errors to repair.")
      return { plan = wf.json.null, errors = 0 }
    end
    local seat, analyst, position = planning.seat("plan", args), planning.seat("analyse", args), machine.start()
    wf.checkpoint.save({ errors = found })
    local objective = wf.render(planning.prompts.repair_objective, { count = #found.keys })
    local topic = planning.new_topic({ name = found.name, objective = objective })

    machine.go(position, "research")
    local prompt = wf.render(planning.prompts.analyse_errors, { errors = found.summary })
    local analysis = planning.ask("analyse", analyst, { role = "analyse", doing = "Analysing", prompt = prompt })
    local report =
      planning.add_report(topic, "reports", "error_analysis", analysis .. "\n\n## The log\n\n" .. found.summary)

    machine.go(position, "plan")
    local draft = planning.write(seat, topic)
    wf.step("mark", function()
      local count = errors.plan_fix(draft.path, found.keys, args.log_file)
      wf.log(("%d error(s) are now FIX_PLANNED; building the plan marks them RESOLVED"):format(count))
      return count
    end)

    machine.go(position, "complete")
    planning.hand_over(draft.path)
    return { plan = draft.path, report = report, errors = #found.keys }
  end,
}
