-- How a person is told that a run has finished, has failed or needs them. The kernel reads these; see docs/tui.md.

---Being told when a run ends or needs you. See docs/tui.md.
wf.settings("notify", {
  ---Ring the terminal's bell.
  bell = true,
  ---A shell command to run. The facts are in its environment.
  command = "",
  ---The time limit for `command`, at most an hour.
  timeout = "10s",
}, { timeout = "duration" })
