-- Reviews a whole branch, for a limited number of rounds:
--
--   reviewers read the objective and the diff -> their findings are checked against the code -> each is mended as a task
--
-- The numbers and the prompts are the settings `branch_review`.

local agent = require("agent")
local reviews = require("wf.review")

---@param job review.Job
local function review_and_mend(job)
  local _ <close> = reviews.enter(job)
  for round = 1, job.limit do
    local findings = reviews.look(job, round)
    -- No fix goes unreviewed, so the last round only looks.
    if not findings[1] or round == job.limit or not reviews.mend(job, findings) then
      return
    end
  end
end

---@type wf.Workflow
return {
  description = "Review a whole branch, and mend what is found",
  args = { reviews.args, agent.args },
  beside = reviews.is_beside,
  run = function(args)
    local job = reviews.open(args)
    review_and_mend(job)
    return reviews.conclude(job)
  end,
}
