-- The settings of planning, review and verification.

local settings = {}

settings.AGGREGATIONS = { "any_rejects", "all_reject", "majority" }
settings.WHEN_ALL_FAIL = { "abort", "save_state", "continue_without_review" }

settings.positive = require("wf.at_least_one")

---`wf plan`, and the other workflows that write a plan. See docs/planning.md.
settings.planning = wf.settings(
  "planning",
  {
    ---The folder in which each new plan gets a numbered folder.
    directory = "specs",
    ---The most rounds of review.
    max_iterations = 3,
    ---How many tries the planner gets at writing a plan that wf can build.
    attempts = 3,
    ---How often the planner may put questions to you before it writes; 0 is never.
    questions = 2,
    ---Have an agent research the project first.
    research = true,
    ---How long an agent gets to name the plan's folder.
    naming_timeout = 30,
  },
  { max_iterations = settings.positive, attempts = settings.positive, questions = "count", naming_timeout = "duration" }
)

---Who reviews a plan or a branch, and how verdicts are counted. See docs/planning.md.
settings.review = wf.settings("review", {
  ---Each is `AGENT` or `AGENT:FOCUS`, such as `{ "claude", "codex:security" }`. With none, the run's agent reviews.
  reviewers = {},
  ---How many rejections it takes to reject the work: `any_rejects`, `all_reject`, or `majority`, where a tie approves.
  aggregation = "any_rejects",
  ---Count an assessment in a final message only if it is inside the `<plan-feedback>` tag.
  require_tags = false,
  ---What to do when no reviewer gives a verdict: `abort`, `save_state` (pause) or `continue_without_review`.
  on_all_failed = "abort",
}, { aggregation = settings.AGGREGATIONS, on_all_failed = settings.WHEN_ALL_FAIL })

---`wf verify`. See docs/planning.md.
settings.verify = wf.settings("verify", {
  ---The most rounds. The last one fixes nothing.
  max_iterations = 3,
}, { max_iterations = settings.positive })

---For a call that fails or answers nothing, in planning, review and verification.
---@type consult.Policy
settings.failures = wf.settings("failures", {
  ---How many more times to try the call.
  max_retries = 2,
  ---The wait before the first retry. It doubles each time.
  backoff = 5,
}, { max_retries = "count", backoff = "duration" })

---The limit on rounds: the flag, else the YAML file's, else the setting.
---@param given integer?
---@param otherwise integer
---@return integer
function settings.rounds(given, otherwise)
  return settings.positive(given or otherwise)
    or wf.fail({
      kind = "usage",
      message = ("--max-iterations must be 1 or more, not %s"):format(given),
      hint = ("leave it out for %d rounds"):format(otherwise),
    })
end

return settings
