-- Publishes what a build has verified: push that commit -> open or update one draft, whose body is the report.
-- With --watch: wait for CI -> give the failed logs to an agent as a task -> publish again, for a limited number of rounds.

local agent = require("agent")
local prs = require("wf.pr")

---@type wf.Workflow
return {
  description = "Push the verified commit, and open or update a draft pull request",
  args = { prs.args, agent.args },
  beside = prs.is_beside,
  -- Publishing twice is harmless, so by itself it needs no run, and no lock that a build may hold.
  ephemeral = function(args)
    return not (args.watch or args.recheck or args.check[1])
  end,
  run = function(args)
    local job = prs.open(args)
    local result = prs.publish(job)
    while args.watch do
      local failed = prs.wait(job)
      if not failed[1] then
        break
      end
      prs.mend(job, failed)
      result = prs.publish(job)
    end
    return result
  end,
}
