-- The settings of planning, review and verification.

local settings = {}

settings.AGGREGATIONS = { "any_rejects", "all_reject", "majority" }
settings.WHEN_ALL_FAIL = { "abort", "save_state", "continue_without_review" }

settings.positive = require("wf.at_least_one")

settings.planning = wf.settings(
  "planning",
  {
    directory = "specs",
    max_iterations = 3, -- rounds of review
    attempts = 3, -- at a plan that wf can build
    questions = 2, -- how often the planner may ask the person before it writes
    research = true,
    naming_timeout = 30,
  },
  { max_iterations = settings.positive, attempts = settings.positive, questions = "count", naming_timeout = "duration" }
)

settings.review = wf.settings("review", {
  reviewers = {}, -- such as { "claude", "codex:security" }
  aggregation = "any_rejects",
  require_tags = false,
  on_all_failed = "abort",
}, { aggregation = settings.AGGREGATIONS, on_all_failed = settings.WHEN_ALL_FAIL })

settings.verify = wf.settings("verify", { max_iterations = 3 }, { max_iterations = settings.positive })

---For a call that fails or answers nothing. The wait doubles each time.
---@type consult.Policy
settings.failures = wf.settings(
  "failures",
  { max_retries = 2, backoff = 5 },
  { max_retries = "count", backoff = "duration" }
)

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
