-- Functions of yours that a build calls. Set them in a settings file: `return { hooks = { after_phase = ... } }`.

---@class hooks.Phase
---@field id string
---@field title string
---@field dir string The work tree that the phase is built in.
---@field outcome string?
---@field commit string?
---@field problem string? Why the last attempt was rejected.

---@class hooks
---@field before_phase fun(phase: hooks.Phase)? Each time a phase is taken up.
---@field after_phase fun(phase: hooks.Phase)? Once it is accepted and committed.
---@field on_failure fun(phase: hooks.Phase)? When it has used up its attempts.
---@field on_finish fun(run: { reason: string, summary: string })? When the build stops, unless it was interrupted.
---@field setup_worktree fun(dir: string)? Under `--jobs`, for each new lane, and when its dependencies change.
local hooks = {}

return wf.settings("hooks", hooks, {
  before_phase = "function",
  after_phase = "function",
  on_failure = "function",
  on_finish = "function",
  setup_worktree = "function",
})
