-- How a person is told that a run has finished, has failed or needs them. The kernel reads these; see docs/tui.md.

wf.settings("notify", {
  bell = true,
  command = "", -- for `sh -c`; the facts are in its environment
  timeout = "10s",
}, { timeout = "duration" })
