-- Checks that a plan has really been carried out: verify -> fix -> verify again, for a limited number of rounds.

local agent = require("agent")
local list = require("list")
local machine = require("machine")
local planning = require("wf.planning")
local plans = require("plan")
local verification = require("wf.verify")

---@type wf.Workflow
return {
  description = "Verify that a plan has been carried out, and fix what is missing",
  args = {
    { "plan", type = "path", siblings = true, help = "The plan to verify" },
    plans.args,
    agent.args,
    { "--check", many = true, value = "CMD", help = "A command that must pass (repeatable)" },
    { "--max-iterations", type = "integer", value = "N", help = "The most rounds; 1 fixes nothing [default: 3]" },
    planning.config_arg,
  },
  subject = function(args)
    return args.plan
  end,
  run = function(args)
    local job, position = verification.open(args), machine.start()
    local result = { plan = job.path, rounds = 0, changed = wf.json.array() }
    wf.result(result)
    machine.go(position, "implement")
    while true do
      machine.go(position, "test")
      local round = result.rounds + 1
      local finding = verification.verify(job, round)
      result.rounds, result.verdict, result.report = round, finding.verdict, finding.report
      wf.result(result)
      if finding.verdict == "approve" then
        break
      end

      local fixes = verification.should_fix(job, round, finding)
      machine.go(position, "debug")
      if fixes then
        result.changed = list.keys(list.set(list.concat(result.changed, verification.fix(job, round, finding))))
      end
    end
    machine.go(position, "complete")
    local left = result.changed[1] and "; review and commit the uncommitted fixes to " .. list.show(result.changed)
      or ""
    print(("%s is verified%s"):format(job.path, left))
    return result
  end,
}
