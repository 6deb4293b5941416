-- The `agent` settings.

---@class agent.Settings
---@field name string? The agent to use when no option names one. Unset, it is the first that is installed.
---@field command string? A shell command to use as the agent, as with `--agent-cmd`.
---@field model string? The model to ask the agent for.
---@field api_key "keep"|"remove"|nil Whether to `keep` or `remove` an API key in the environment, which would be billed instead of a subscription. Unset, it is kept with a warning.
---@field timeout number
---@field idle_timeout number
---@field notice_after number
---@field max_wait number
---@field backoff number
---@field max_repeats integer
---@field stay_awake boolean
local settings = {
  ---The time limit for one call; 0 is no limit.
  timeout = 2 * 3600,
  ---The longest that an agent may print nothing; 0 is no limit. An agent's own tools may be silent for 10 minutes.
  idle_timeout = 20 * 60,
  ---Warn when a call has taken this long.
  notice_after = 30 * 60,
  ---The longest wait for a usage limit or an outage to end. Past it, the run pauses.
  max_wait = 6 * 3600,
  ---The first wait when the agent does not say when its limit ends. It doubles each time, up to 10 minutes.
  backoff = 5,
  ---Stop the run when the agent has failed this many times in a row, in the same way and without doing anything. Keep
  ---it above `build.attempts`.
  max_repeats = 4,
  ---Keep the machine from sleeping during a run.
  stay_awake = true,
  ---Dollars for a million tokens, by the name of a model or an agent, for agents that report no cost. Each is a number,
  ---or `{ input = 2, cached = 0.2, output = 10 }`.
  ---@type table<string, number|{ input: number, cached: number?, output: number }>
  prices = {},
  ---Another agent for one kind of call, such as `{ review = { name = "codex" } }`. Each role takes `name`, `command`
  ---and `model`. The roles are `implement`, `name`, `research`, `plan`, `review`, `revise`, `verify`, `fix`, `analyse`,
  ---and any that your scripts use.
  ---@type table<string, { name: string?, command: string?, model: string? }>
  roles = {},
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
  ---After this many rejections, the further attempts at a phase or task go to `escalate.name` or `escalate.model`, if
  ---either is set.
  ["escalate.after"] = "count",
  ---The agent that takes over after `escalate.after` rejections.
  ["escalate.name"] = "string",
  ---The model that takes over after `escalate.after` rejections.
  ["escalate.model"] = "string",
  fallback = "section",
  ---The agent that stands in while the chosen one is at a usage limit, unavailable or out of credit.
  ["fallback.name"] = "string",
  ---The model that stands in while the chosen one is at a usage limit, unavailable or out of credit.
  ["fallback.model"] = "string",
}

for role in ("implement name research plan review revise verify fix analyse"):gmatch("%a+") do
  settings.roles[role] = {}
  kinds["roles." .. role] = "section"
  for _, key in ipairs({ "name", "command", "model" }) do
    kinds[("roles.%s.%s"):format(role, key)] = "string"
  end
end

---Which agent is called, and how long wf waits for it. See docs/agents.md.
return wf.settings("agent", settings, kinds)
