-- A script's order as a job for the task loop.

local conversations = require("wf.conversation")
local environment = require("wf.checks.environment")
local excerpts = require("wf.excerpts")
local list = require("list")
local prompts = require("prompts")
local results = require("wf.task.result")
local settings = require("wf.build.settings")
local sites = require("wf.task.site")
local tampering = require("wf.checks.tampering")
local weighing = require("wf.task.weighing")
local wording = require("wf.task.wording")

local jobs = {}

local PROMPT = [[
Your task: {{ title }}

{{ prompt }}
{% if attempt > 1 %}

This is attempt {{ attempt }}.
{% endif %}
{% if interrupted %}

An earlier try was interrupted. Its work is still in the files: look at it and carry on from there.
{% endif %}
{% if question %}

A person was asked: {{ question }}
Their answer: {{ answer }}
{% endif %}
{% if feedback %}

{{ feedback }}
{% endif %}
{% if checks %}

The work is accepted only if these commands pass. Run them yourself first, and do not weaken them or the tests:
{% for check in checks %}
- {{ check }}
{% endfor %}
{% endif %}

Leave your work uncommitted: wf checks it and commits it. Nobody is watching, so decide small things yourself.

{{ claim }}
]]

---@param order task.Order
---@return string
function jobs.subject(order)
  local host = sites.host()
  return host and host.subject(order.id, order.title) or wf.text.head(order.title, 200)
end

---The notes of the tasks that it comes after.
---@param order task.Order
---@return string?
local function inherited_notes(order)
  local notes = list.map(order.after, function(id)
    local left = results.extras(id).notes
    return left
      and excerpts.start(("From task %s:\n%s"):format(id, table.concat(left, "\n")), wording.max_bytes // #order.after)
  end)
  return notes[1] and wf.render(wording.logbook, { notes = notes })
end

---Has the agent do the work.
---@param job task.Job
---@param order task.Order
---@param task task.Task
local function give_agent(job, order, task)
  local conversation = conversations.load("task " .. order.id)
  job.agent, job.needs_claim, job.partials = order.agent, true, settings.partials
  job.brief = { role = order.role, title = order.title, text = order.prompt or "" }
  function job.conversation()
    return conversation
  end
  function job.call(space, feedback, is_resumed)
    local counting = list.map(job.checks(space), function(check)
      return not check.advisory and check.command or nil
    end)
    local prompt = wf.render(PROMPT, {
      title = order.title,
      prompt = wf.text.trim(order.prompt or ""),
      attempt = task.attempts,
      interrupted = is_resumed,
      question = task.answer and task.question,
      answer = task.answer,
      feedback = feedback,
      checks = counting,
      claim = wf.text.trim(prompts.claim),
    })
    return {
      role = order.role,
      prompt = prompt,
      briefing = inherited_notes(order),
      env = job.env(space),
      task = order.id,
    }
  end
end

---Has the script's own function do it.
---@param job task.Job
---@param order task.Order
local function give_function(job, order)
  function job.perform(space, feedback)
    local answer = order.work({ dir = space.dir, base = space.state.base, problem = feedback })
    results.note(order.id, { is_parked = answer == false })
  end
  function job.is_wanted()
    return not results.extras(order.id).is_parked
  end
end

---@param order task.Order
---@param task task.Task
---@return task.Job
function jobs.new(order, task)
  local id, host = order.id, sites.host()
  local job = { id = id, name = "task " .. id, is_listed = true, attempts = order.attempts }
  ---@cast job task.Job
  function job.heading(attempt, is_resumed)
    return ("Task %s: %s (attempt %d%s)"):format(id, order.title, attempt, is_resumed and ", resumed" or "")
  end
  function job.env(space)
    local env = host and host.env(space, id) or environment.variables(space) --[[@as table<string, string|integer>]]
    env.WF_RUN, env.WF_PHASE, env.WF_ROLE = wf.run.id, id, order.role
    env.WF_ATTEMPT, env.WF_BASE = task.attempts, space.state.base or ""
    return env
  end
  function job.checks(space)
    local own = list.map(order.checks, function(command)
      return { command = command }
    end)
    return list.concat(own, host and host.checks(space) or {})
  end
  function job.is_wanted()
    if host then
      host.on_claim()
    end
    return true
  end
  job.judge = order.judges[1] and function(change)
    return weighing.first_objection(order.judges, change)
  end
  function job.describe(acceptance)
    local trailers = { "Wf-Task: " .. id, "Wf-Outcome: " .. acceptance.outcome }
    return { subject = jobs.subject(order), trailers = trailers, optional = true }
  end
  function job.on_accepted(acceptance, space, base)
    results.note_work(task, acceptance.files)
    if host then
      host.on_accepted(acceptance.passed)
    end
    tampering.report(job.name, { dir = space.dir, base = base, files = acceptance.files, commands = acceptance.passed })
  end
  if order.work then
    give_function(job, order)
  else
    give_agent(job, order, task)
  end
  return job
end

return jobs
