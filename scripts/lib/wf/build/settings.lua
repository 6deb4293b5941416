-- The `build` settings.

local at_least_one = require("wf.at_least_one")

return wf.settings("build", {
  max_iterations = 5, -- 0 is no limit
  on_threshold = "continue", -- or "halt"
  attempts = 3, -- for a phase in one iteration
  partials = 5, -- times that a phase may say "partial" in one iteration
  stuck_after = 2, -- iterations running without progress
  ---@type (fun(progress: { idle: integer, iteration: integer, remaining: integer, cost_usd: number, seconds: number }): boolean)?
  is_stuck = nil, -- replaces that rule
  debug_rounds = 3,
  commit_subject = "Phase {{ id }}: {{ title }}",
  jobs = 1,
  worktree = false, -- build on a branch, in a work tree of its own
  fresh = false, -- give every phase its own conversation
  plan_checks = false, -- run the plan's illustrative blocks as checks
}, {
  max_iterations = "count",
  on_threshold = { "continue", "halt" },
  attempts = at_least_one,
  partials = at_least_one,
  stuck_after = at_least_one,
  is_stuck = "function",
  debug_rounds = "count",
  commit_subject = { template_like = "{{ id }} {{ title }} {{ suggested }}" },
  jobs = at_least_one,
})
