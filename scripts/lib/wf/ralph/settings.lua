-- The `ralph` settings.

return wf.settings("ralph", {
  on_failure = "ask", -- or "retry", "skip" or "abort"
  attempts = 3, -- failures of one plan in a row after which "retry" gives up
  max_iterations = 0, -- agents started; 0 is no limit
  timeout = 0, -- for one agent; 0 is no limit
}, {
  on_failure = { "ask", "retry", "skip", "abort" },
  attempts = "count",
  max_iterations = "count",
  timeout = "duration",
})
