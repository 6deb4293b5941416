-- Checks that a plan has really been carried out: verify -> fix -> verify again, for a limited number of rounds.

local agent = require("agent")
local config = require("wf.migration.config")
local list = require("list")
local machine = require("machine")
local plans = require("plan")
local rounds = require("wf.planning.rounds")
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
    config.arg,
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

      -- After a stop at the limit a person may have mended things, so the next round begins by looking again.
      local fixes = wf.step({ "decide", round }, function()
        local at_limit = round % job.limit == 0
        if at_limit then
          rounds.stop_at_limit(
            "limit/" .. round,
            ("%s is not verified after %d round(s)"):format(job.path, round),
            ("read %s; `wf resume` allows as many rounds again"):format(finding.report)
          )
        end
        return not at_limit
      end)
      machine.go(position, "debug")
      if fixes then
        result.changed = list.keys(list.set(list.concat(result.changed, verification.fix(job, round, finding))))
      end
    end
    machine.go(position, "complete")
    local left = result.changed[1] and "; review and commit the fixes to " .. list.show(result.changed) or ""
    print(("%s is verified%s"):format(job.path, left))
    return result
  end,
}
