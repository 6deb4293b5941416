-- The `ralph` settings.

---`wf ralph`, which builds a GSD project. See docs/ralph.md.
return wf.settings("ralph", {
  ---What to do when a plan fails: `ask`, `retry`, `skip` or `abort`.
  on_failure = "ask",
  ---`retry` gives up when one plan has failed this many times in a row.
  attempts = 3,
  ---How many agents may be started; 0 is no limit.
  max_iterations = 0,
  ---The time limit for one agent; 0 is no limit.
  timeout = 0,
}, {
  on_failure = { "ask", "retry", "skip", "abort" },
  attempts = "count",
  max_iterations = "count",
  timeout = "duration",
})
