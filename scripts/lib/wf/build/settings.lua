-- The `build` settings.

local at_least_one = require("wf.at_least_one")

---How a plan is built. See docs/build.md.
return wf.settings("build", {
  ---The run stops after this many iterations; 0 is no limit.
  max_iterations = 5,
  ---What to do when the agent's context is full: `continue` in a fresh conversation, or `halt` the run.
  on_threshold = "continue",
  ---How many attempts a phase gets in one iteration, and a task in all.
  attempts = 3,
  ---How often the agent may report a phase as partly done in one iteration.
  partials = 5,
  ---The run fails as stuck after this many iterations in a row without progress.
  stuck_after = 2,
  ---A function that replaces the rule of `stuck_after`. It gets a table with `idle` (iterations without progress),
  ---`iteration`, `remaining` (phases), `cost_usd` and `seconds`, and returns true to give up.
  ---@type (fun(progress: { idle: integer, iteration: integer, remaining: integer, cost_usd: number, seconds: number }): boolean)?
  is_stuck = nil,
  ---How many rounds an agent gets to mend checks that fail after the last phase.
  debug_rounds = 3,
  ---The subject of a phase's commit.
  --- - `id`, `title`: the phase's.
  --- - `suggested`: the subject that the agent suggests. It is asked for one only if the template uses this.
  commit_subject = "Phase {{ id }}: {{ title }}",
  ---How many phases or tasks may be worked on at once.
  jobs = 1,
  ---Build on a branch in a separate work tree, and leave the checkout alone.
  worktree = false,
  ---Give every phase its own conversation.
  fresh = false,
  ---Also run the plan's `**Testing**:` blocks, and GSD's `<verify>`, as checks.
  plan_checks = false,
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
