-- Who makes an attempt: the task's agent, a stronger one after rejections, or whoever `hooks.choose_agent` names.

local agent = require("agent")
local hooks = require("hooks")
local settings = require("wf.agent.settings")

local choosing = {}

---@param chosen agent.Agent
---@param role string
---@param choice { name: string?, model: string? }
---@return agent.Agent
local function vary(chosen, role, choice)
  if choice.name and choice.name ~= chosen.name then
    return agent.choose(role, { agent = choice.name, model = choice.model })
  end
  return { name = chosen.name, adapter = chosen.adapter, command = chosen.command, model = choice.model or chosen.model }
end

---The agent for a role beside the main one: the role's own, as far as settings give it one and no option overrides it.
---@param lead agent.Agent
---@param role string
---@param args table
---@return agent.Agent
function choosing.for_role(lead, role, args)
  local own = settings.roles[role] or {}
  if own.name or own.command then
    return agent.choose(role, args)
  end
  return vary(lead, role, { model = args.model or own.model })
end

---Refuses now an agent that would be found missing only after the rejections.
function choosing.check()
  local stronger = settings.escalate or {}
  if stronger.name then
    agent.choose("implement", { agent = stronger.name, model = stronger.model })
  end
end

---@param job task.Job
---@param task task.Task
---@param attempt integer
---@return agent.Agent
function choosing.for_attempt(job, task, attempt)
  local chosen, brief, stronger = job.agent, job.brief, settings.escalate or {}
  if chosen.adapter.scripted then
    return chosen
  elseif (stronger.name or stronger.model) and (task.setbacks or 0) >= stronger.after then
    chosen = vary(chosen, brief.role, stronger)
  end
  local call = { id = job.id, role = brief.role, attempt = attempt, title = brief.title, text = brief.text }
  local choice = hooks.choose_agent and hooks.choose_agent(call) or {}
  wf.check_options("what hooks.choose_agent returned", choice, { name = "string", model = "string" })
  return vary(chosen, brief.role, choice)
end

return choosing
