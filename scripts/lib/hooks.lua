-- Functions of yours that a build calls. Set them in a settings file: `return { hooks = { after_phase = ... } }`.
-- A project's are called after your own, and what they return wins.

---@class hooks.Phase
---@field id string
---@field title string
---@field dir string The work tree that the phase is built in.
---@field outcome string?
---@field commit string?
---@field problem string? Why the last attempt was rejected.

---@class hooks.Call
---@field id string The phase's or the task's.
---@field role string
---@field attempt integer
---@field title string
---@field text string What is to be done.

---@class hooks
---@field judge (fun(change: task.Change): string?)? After the checks of every task. Text goes back to the agent.
---@field choose_agent (fun(call: hooks.Call): { name: string?, model: string? }?)? Before each attempt.
---@field before_phase fun(phase: hooks.Phase)? Each time a phase is taken up.
---@field after_phase fun(phase: hooks.Phase)? Once it is accepted and committed.
---@field on_failure fun(phase: hooks.Phase)? When it has used up its attempts.
---@field on_finish fun(run: { reason: string, summary: string })? When the build stops, unless it was interrupted.
---@field setup_worktree fun(dir: string)? Under `--jobs`, for each new lane, and when its dependencies change.
local hooks = {}

return wf.settings("hooks", hooks, {
  judge = "hook",
  choose_agent = "hook",
  before_phase = "hook",
  after_phase = "hook",
  on_failure = "hook",
  on_finish = "hook",
  setup_worktree = "hook",
})
