-- This project's settings for wf. `wf config` lists them all, and `wf check` finds mistakes here.

---@type wf.Settings
return {
  -- Commands that must pass before a phase is accepted. With none, the usual test command is detected.
  -- checks = { "make test" },

  -- agent = { timeout = "1h" },
  -- budget = { max_cost = 20 },
  -- build = { max_iterations = 10 },
  -- context = { threshold = 0.8 },

  -- Change one prompt or function, and keep getting fixes to the rest.
  -- prompts = { phase = require("prompts").phase .. "Write the tests first." },

  -- hooks = {
  --   after_phase = function(phase)
  --     wf.log("built " .. phase.title)
  --   end,
  -- },
}
