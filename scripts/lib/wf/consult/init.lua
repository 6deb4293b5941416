-- Asking an agent for a document, as a step: a resume repeats no call that has finished.

local agent = require("agent")
local agent_settings = require("wf.agent.settings")
local list = require("list")
local messages = require("wf.consult.message")
local prompts = require("wf.consult.prompts")
local settings = require("wf.consult.settings")
local watch = require("wf.consult.watch")

local consult = {}

---An agent, and how it is to be called.
---@class consult.Seat
---@field agent agent.Agent The agent.
---@field args string[]? Further words for its command line.
---@field max_turns integer?
---@field stateless boolean? Never resume its conversations.
---@field policy consult.Policy?

---@class consult.Policy
---@field max_retries integer
---@field backoff number

---@class consult.Request
---@field role string
---@field doing string? Logged when the step begins.
---@field prompt string|fun(): string A function is called only if the step has to run.
---@field briefing string? Follows the prompt when the conversation is new.
---@field read (fun(text: string): any, string?)? Gives the value of an answer, or nil and what is wrong with it.
---@field tries integer? How many answers `read` may turn down; 1 by default.
---@field guarded consult.Files? Put back if an agent that is only to read changes them.
---@field conversation agent.Conversation? Updated, on a resume too.
---@field call table? More fields for `agent.call`.

---@class consult.Answer
---@field value any Absent if there was no usable answer.
---@field failure string? Why there was none.
---@field refused { text: string, problem: string, stderr: string?, log: string? }[] The answers that were turned down.
---@field errors integer Calls that failed.
---@field changed string[] Files that changed though the agent was only to read.
---@field conversation agent.Conversation

---@param role string
---@param choice { agent: string?, agent_cmd: string?, model: string? }?
---@return consult.Seat
function consult.seat(role, choice)
  local chosen = agent.choose(role, choice)
  if chosen.adapter.scripted then
    wf.fail({
      kind = "usage",
      message = ("the agent %s has no model, so it cannot take the role `%s`"):format(chosen.name, role),
      hint = "use claude, codex or gemini, or --agent-cmd",
    })
  end
  return { agent = chosen }
end

---The seat for a supporting role: the role's own setting, unless `--agent-cmd` was given; else the same as `lead`.
---@param role string
---@param lead consult.Seat
---@param args table
---@return consult.Seat
function consult.beside(role, lead, args)
  local own = agent_settings.roles[role]
  if (own.name or own.command) and not args.agent_cmd then
    return consult.seat(role)
  end
  local chosen = lead.agent
  return {
    agent = {
      name = chosen.name,
      adapter = chosen.adapter,
      command = chosen.command,
      model = own.model or chosen.model,
    },
    args = lead.args,
    policy = lead.policy,
  }
end

---@param seat consult.Seat
---@param request consult.Request
---@param answer consult.Answer
---@return agent.Call
local function call_for(seat, request, answer)
  local prompt, last = request.prompt, answer.refused[#answer.refused]
  prompt = type(prompt) == "function" and prompt() or prompt --[[@as string]]
  if seat.stateless then
    agent.forget(answer.conversation)
  end
  local call = {
    role = request.role,
    prompt = last and wf.render(prompts.again, { problem = last.problem }) or prompt,
    briefing = last and wf.render(prompts.recap, { prompt = prompt, briefing = request.briefing, answer = last.text })
      or request.briefing,
    conversation = answer.conversation,
    read_only = true,
    args = seat.args,
    max_turns = seat.max_turns,
  }
  for name, value in pairs(request.call or {}) do
    call[name] = value
  end
  call.env = call.env or {}
  call.env.WF_ATTEMPT = #answer.refused + answer.errors + 1
  return call
end

---Makes one call, and notes in `answer` what came of it.
---@param seat consult.Seat
---@param request consult.Request
---@param answer consult.Answer
---@return number? wait Seconds before the next call.
local function exchange(seat, request, answer)
  local call, name = call_for(seat, request, answer), seat.agent.name
  local reply, changed = watch.call(seat.agent, call, request.guarded)
  local printed, text = wf.text.trim(reply.text), messages.own_words(reply.text, call)
  answer.changed = list.keys(list.set(list.concat(answer.changed, changed)))
  local value, problem = text ~= "" and text or nil, nil
  if request.read and not reply.error then
    value, problem = request.read(text)
  end
  if not reply.error and value ~= nil then
    answer.value = value
  elseif not reply.error and printed ~= "" then
    problem = text ~= "" and problem or "it holds no answer, only the prompt or reasoning"
    table.insert(
      answer.refused,
      { text = text ~= "" and text or printed, problem = problem, stderr = reply.stderr, log = reply.log }
    )
    answer.failure = #answer.refused >= (request.tries or 1) and problem or nil
    wf.log(("  the answer from %s cannot be used: %s"):format(name, problem))
  else
    local policy = seat.policy or settings.failures
    local failure = ("%s: %s"):format(name, reply.error and reply.error.message or "gave an empty answer")
    if not reply.error then
      wf.errors.record({ type = "agent_error", message = failure, source = "agent", context = { role = request.role } })
    end
    answer.errors = answer.errors + 1
    answer.failure = answer.errors > policy.max_retries and failure or nil
    wf.log(("  %s%s"):format(failure, answer.failure and "" or "; trying again"))
    return not answer.failure and math.min(policy.backoff * 2 ^ (answer.errors - 1), 300) or nil
  end
end

---@param key string
---@param seat consult.Seat
---@param request consult.Request
---@param must_answer boolean
---@return consult.Answer
local function converse(key, seat, request, must_answer)
  local result = wf.step(key, function(step)
    ---@type consult.Answer
    local answer = step.interrupted and wf.checkpoint.get(key)
      or { refused = wf.json.array(), errors = 0, changed = wf.json.array(), conversation = request.conversation or {} }
    if request.doing then
      wf.log(("%s with %s"):format(request.doing, seat.agent.name))
    end
    while answer.value == nil and not answer.failure do
      local wait = exchange(seat, request, answer)
      if answer.value == nil then
        wf.checkpoint.save({ [key] = answer })
        wf.sleep(wait or 0)
      end
    end
    if answer.failure and must_answer then
      wf.checkpoint.save({ [key] = wf.json.null })
      consult.give_up(key, request.role, answer)
    end
    return answer
  end)
  local conversation = request.conversation or {}
  for _, field in ipairs(list.concat(list.keys(conversation), list.keys(result.conversation))) do
    conversation[field] = result.conversation[field]
  end
  return result
end

---Keeps the answers that were turned down in a folder of the run's.
---@param key string
---@param answer consult.Answer
---@param files table<string, string>? More to keep there, by name.
---@return string folder
function consult.diagnose(key, answer, files)
  local folder = ("%s/diagnostics/%s"):format(wf.run.dir, (key:gsub("[^%w_]", "-")))
  local state = { version = 1, run_id = wf.run.id, step = key, failure = answer.failure, attempts = wf.json.array() }
  for index, refused in ipairs(answer.refused) do
    wf.fs.write(("%s/attempt_%d.md"):format(folder, index), refused.text .. "\n")
    state.attempts[index] = { problem = refused.problem, stderr = refused.stderr, log = refused.log }
  end
  for name, text in pairs(files or {}) do
    wf.fs.write(folder .. "/" .. name, text)
  end
  wf.fs.write(folder .. "/state.json", wf.json.encode(state, { pretty = true }) .. "\n")
  return folder
end

---@param key string
---@param role string
---@param answer consult.Answer
function consult.give_up(key, role, answer)
  local kept = answer.refused[1] and ("its answers are in %s; "):format(consult.diagnose(key, answer)) or ""
  wf.fail({
    kind = answer.refused[1] and "validation_error" or "agent_error",
    message = ("the %s agent gave no usable answer: %s"):format(role, answer.failure),
    hint = kept .. "`wf resume` asks again, and takes another --agent",
    context = { role = role },
  })
end

---Asks, and returns whatever came of it.
---@param key string
---@param seat consult.Seat
---@param request consult.Request
---@return consult.Answer
function consult.try(key, seat, request)
  return converse(key, seat, request, false)
end

---Asks, and returns the answer's value. With none the run fails, and a resume asks afresh.
---@param key string
---@param seat consult.Seat
---@param request consult.Request
---@return any
function consult.ask(key, seat, request)
  return converse(key, seat, request, true).value
end

return consult
