-- Functions of yours that a build calls. Set them in a settings file: `return { hooks = { after_phase = ... } }`.
-- A project's are called after your own, and what they return wins.

---@class hooks.Phase
---@field id string Its number or name in the plan.
---@field title string Its title.
---@field dir string The work tree that it is built in. For `after_phase`, the one that has the commit.
---@field outcome string? For `after_phase`: `verified`, `unverified` or `unchanged`.
---@field commit string? For `after_phase`: its commit, if it made one.
---@field problem string? For `on_failure`: why the last attempt was rejected.

---An attempt that is about to be made.
---@class hooks.Call
---@field id string The id of the phase or task.
---@field role string Such as `implement` or `fix`.
---@field attempt integer Its number, from 1.
---@field title string The title of the phase or task.
---@field text string What is to be done.

---@class hooks
---@field judge (fun(change: task.Change): string?)? Called when the checks of a phase or task have passed. Text that it returns rejects the work, and goes back to the agent.
---@field choose_agent (fun(call: hooks.Call): { name: string?, model: string? }?)? Called before each attempt at a phase or task. It may return another agent, another model or both.
---@field before_phase fun(phase: hooks.Phase)? Called each time a phase is taken up.
---@field after_phase fun(phase: hooks.Phase)? Called once a phase is accepted and committed.
---@field on_failure fun(phase: hooks.Phase)? Called when a phase has used up its attempts.
---@field on_finish fun(run: { reason: string, summary: string })? Called when the build stops, unless it was interrupted.
---@field setup_worktree fun(dir: string)? Called for each new work tree of `--jobs` or `--worktree`, and again when its dependencies change.
local hooks = {}

---Functions of yours that wf calls. See docs/change-the-build.md.
return wf.settings("hooks", hooks, {
  judge = "hook",
  choose_agent = "hook",
  before_phase = "hook",
  after_phase = "hook",
  on_failure = "hook",
  on_finish = "hook",
  setup_worktree = "hook",
})
