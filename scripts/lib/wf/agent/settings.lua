-- The `agent` settings.

---@class agent.Settings
---@field name string? The agent to use when no flag names one.
---@field command string? A shell command to use instead.
---@field model string?
---@field api_key "keep"|"remove"|nil What to do with an API key in the environment. Unset, it is kept with a warning.
---@field timeout number
---@field idle_timeout number
---@field notice_after number
---@field max_wait number
---@field backoff number
---@field max_repeats integer
---@field stay_awake boolean
local settings = {
  timeout = 2 * 3600, -- for one call
  idle_timeout = 20 * 60, -- without output; an agent's own tools may be silent for 10 minutes
  notice_after = 30 * 60,
  max_wait = 6 * 3600, -- for a usage limit, beyond which the run pauses; a five-hour limit fits
  backoff = 5, -- the first wait when no reset time is given
  max_repeats = 4, -- like failures in a row, with nothing done, that stop the run; one more than a phase's attempts
  stay_awake = true, -- the kernel reads this
  ---@type table<string, number|{ input: number, cached: number?, output: number }>
  prices = {}, -- by model or agent, in dollars for a million tokens
  ---@type table<string, { name: string?, command: string?, model: string? }>
  roles = {}, -- such as { review = { name = "codex" } }
  ---@type { after: integer, name: string?, model: string? }
  escalate = { after = 2 }, -- who takes a task over after that many rejections
  ---@type { name: string?, model: string? }
  fallback = {}, -- used while the agent is at a usage limit, or out of credit
}

local kinds = {
  name = "string",
  command = "string",
  model = "string",
  api_key = { "keep", "remove" },
  timeout = "duration",
  idle_timeout = "duration",
  notice_after = "duration",
  max_wait = "duration",
  backoff = "duration",
  max_repeats = "count",
  prices = "map",
  roles = "roster",
  ["escalate.after"] = "count",
  ["escalate.name"] = "string",
  ["escalate.model"] = "string",
  fallback = "section",
  ["fallback.name"] = "string",
  ["fallback.model"] = "string",
}

for role in ("implement name research plan review revise verify fix analyse"):gmatch("%a+") do
  settings.roles[role], kinds["roles." .. role] = {}, "section"
  for _, key in ipairs({ "name", "command", "model" }) do
    kinds[("roles.%s.%s"):format(role, key)] = "string"
  end
end

return wf.settings("agent", settings, kinds)
