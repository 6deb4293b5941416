-- Choosing an agent, and calling it until there is an answer or a failure that is its own.

local answers = require("wf.agent.answer")
local budget = require("wf.agent.budget")
local failures = require("wf.agent.failures")
local inboxes = require("wf.agent.inbox")
local list = require("list")
local messages = require("wf.messages")
local places = require("wf.places")
local prices = require("wf.agent.prices")
local process = require("wf.agent.process")
local refusals = require("wf.agent.refusals")
local repeats = require("wf.agent.repeats")
local requests = require("wf.agent.request")
local scope = require("wf.scope")
local settings = require("wf.agent.settings")
local waits = require("wf.agent.waits")

local agent = {}

---Internal. A copy of this library from wf 0.1 does not.
agent.uses_places = true

---An agent, as `agent.choose` returns it.
---@class agent.Agent
---@field name string Such as `claude`.
---@field adapter agent.Adapter
---@field model string? The model that it is asked for, if any.
---@field command string? For `--agent-cmd` and `acp:COMMAND`.
---@field stands_in boolean? It is a fallback with another program, to which a call's `args` mean nothing.

---What an agent remembers from one call to the next. Begin with `{}`, which `agent.call` updates. It can be stored as
---JSON.
---@class agent.Conversation
---@field id string? The agent's own id for the conversation.
---@field agent string?
---@field context integer? Its size in tokens, as last reported.
---@field cost number? What it has cost in all.
---@field estimated number? What its calls that reported no cost are thought to have cost.
---@field tokens integer? What it has used in all, for an agent that reports only that.
---@field usage agent.Usage? The same by kind.
---@field system string? A fingerprint of the system prompt that it began with.

---@class agent.Call
---@field role string The kind of call, such as `implement` or `review`. The agent finds it in `WF_ROLE`.
---@field prompt string What the agent is asked.
---@field system string? Added to the system prompt of Claude Code and Codex. For other agents, past 48 KiB, and when it changes within a conversation, it goes before the prompt.
---@field briefing string|(fun(): string?)|nil Follows the prompt when the conversation is new; a function is called only then.
---@field conversation agent.Conversation? The conversation to continue. Without one, the call stands alone.
---@field read_only boolean? The agent cannot change files. With `--agent-cmd`, that is up to the command.
---@field max_turns integer? The call fails once the model has asked for tools this many times without answering. For Codex, each tool call counts.
---@field tools wf.Tool[]? Served over MCP during the call, to an agent that can take them.
---@field schema table? A JSON Schema that the answer must fit. It is asked for again, twice, if it does not.
---@field inbox agent.Inbox? Messages for the agent, which may be sent while the call runs.
---@field args string[]? More words for the agent's command line; `"$@"` in `--agent-cmd`. A fallback with another program does not get them.
---@field statuses workspace.SharedStatus? Internal.
---@field patient boolean? With `false`, a usage limit, an outage or a refusal comes back at once in `error`.
---@field cwd string? The directory to run in; the project's root by default.
---@field env table<string, string|integer>? More environment variables.
---@field timeout number? The time limit in seconds; `agent.timeout` by default.
---@field task string? The id of the task that the call is for, so that displays show it there.
---@field lane integer?
---@field lanes integer? Internal. How many calls may be sharing the budget.
---@field blocks string[]? Shell blocks, for an agent that has no model.

local USUAL = { "claude", "codex", "gemini", "opencode", "copilot" }

local CHOICE = { "--agent", "--agent-cmd" }

---The options of every workflow that calls an agent.
---@type wf.Argument[]
agent.args = {
  {
    "--agent",
    value = "NAME",
    inherits = CHOICE,
    help = "claude, codex, gemini, opencode, copilot, acp:COMMAND, shell or your own [default: the first on PATH]",
  },
  {
    "--agent-cmd",
    value = "CMD",
    conflicts = "--agent",
    inherits = CHOICE,
    help = "Use this shell command as the agent; it gets the prompt on standard input",
  },
  { "--model", inherits = CHOICE, help = "The model to ask the agent for" },
  {
    "--timeout",
    type = "duration",
    value = "TIME",
    setting = "agent.timeout",
    help = "The longest one agent call may take; 0 is no limit",
  },
  {
    "--idle-timeout",
    type = "duration",
    value = "TIME",
    setting = "agent.idle_timeout",
    help = "The longest an agent may stay silent; 0 is no limit",
  },
  {
    "--max-cost",
    type = "number",
    value = "USD",
    setting = "budget.max_cost",
    help = "Pause once the run has cost this much",
  },
  {
    "--max-tokens",
    type = "integer",
    value = "N",
    setting = "budget.max_tokens",
    yields = true,
    help = "Pause once the run has used this many tokens",
  },
  {
    "--max-time",
    type = "duration",
    value = "TIME",
    setting = "budget.max_time",
    help = "Pause once the run has taken this long",
  },
  table.unpack(places.args),
}

---@param name string
---@return agent.Adapter
local function load_adapter(name)
  local names = list.filter(wf.modules("agents"), function(known)
    return known ~= "command" and known ~= "acp" and not known:find(".", 1, true)
  end)
  if name ~= "command" and name ~= "acp" and not list.set(names)[name] then
    wf.fail({
      kind = "usage",
      message = ("there is no agent `%s`"):format(name),
      hint = ("choose one of %s, or use acp:COMMAND or --agent-cmd"):format(list.show(names)),
    })
  end
  local adapter = require("agents." .. name)
  if type(adapter) ~= "table" or type(adapter.command) ~= "function" then
    wf.fail({
      kind = "script",
      message = ("lib/agents/%s.lua has no function `command`"):format(name),
      hint = "an adapter returns a table with one; see docs/adapters.md",
    })
  end
  return adapter
end

---@return string
local function first_installed()
  return list.find(USUAL, places.has_program)
    or wf.fail({
      kind = "needs",
      message = "no agent is installed: none of claude, codex, gemini, opencode and copilot is "
        .. places.path_without("claude"),
      hint = "install one (`npm install -g @anthropic-ai/claude-code`), or use --agent shell or --agent-cmd",
    })
end

---@param name string
---@param model string?
---@param command string?
---@return agent.Agent
local function assemble(name, model, command)
  local acp_command = name:match("^acp:%s*(.*)")
  local adapter = load_adapter(acp_command and "acp" or name)
  -- Anything but a plain word is left to the shell.
  local program = adapter.program or acp_command and (acp_command .. " "):match("^([%w_./+-]+) ")
  command = acp_command ~= "" and acp_command or command
  if name == "command" and not command then
    wf.fail({ kind = "usage", message = "the agent `command` has no command", hint = "use --agent-cmd CMD" })
  elseif adapter.needs_command and (acp_command or "") == "" then
    wf.fail({ kind = "usage", message = "the agent `acp` has no command", hint = 'write --agent "acp:goose acp"' })
  elseif program and not places.has_program(program) then
    wf.fail({
      kind = "needs",
      message = ("the agent %s needs `%s`, which is not %s"):format(name, program, places.path_without(program)),
      hint = (adapter.install and ("install it with `%s`"):format(adapter.install) or "install it")
        .. ", or choose another with --agent",
    })
  end
  return { name = name, adapter = adapter, model = model, command = command }
end

---@param primary agent.Agent
---@return agent.Agent?
local function fallback_for(primary)
  local name, model = settings.fallback.name, settings.fallback.model
  if not (name or model) then
    return nil
  end
  local fallback = assemble(name or primary.name, model, primary.command)
  fallback.stands_in = fallback.name ~= primary.name
  return fallback
end

---@param levels { name: string?, command: string? }[]
---@param from integer
---@return { name: string?, command: string? }
local function first_named(levels, from)
  return list.find({ table.unpack(levels, from) }, function(level)
    return level.command or level.name
  end) or {}
end

---@param level { name: string?, command: string? }
---@return string?
local function agent_name(level)
  return level.command and "command" or level.name
end

---A script may have roles of its own, so one that looks misspelt is only warned of.
---@param role string
local function warn_of_slip(role)
  local meant = not settings.roles[role] and wf.text.slip_of(tostring(role), list.keys(settings.roles))
  if meant then
    local remedy = ("did you mean `%s`? If not, declare it in agent.roles"):format(meant)
    wf.log(("there is no role `%s`, so it gets the general agent; %s"):format(role, remedy), "warn")
  end
end

---The agent for a role: the one that `choice` names, else the role's own setting, else the general one.
---It fails now if that agent is not installed, so call it before any work.
---@param role string
---@param choice { agent: string?, agent_cmd: string?, model: string? }? A workflow's `args` will do.
---@return agent.Agent
function agent.choose(role, choice)
  warn_of_slip(role)
  choice = choice or {}
  local levels =
    { { name = choice.agent, command = choice.agent_cmd, model = choice.model }, settings.roles[role] or {}, settings }
  local named = first_named(levels, 1)
  local name = agent_name(named) or first_installed()
  -- A model belongs to the agent that its level names or inherits, and means nothing to another.
  local models = list.map(levels, function(level, index)
    local owner = agent_name(first_named(levels, index)) or name
    return owner == name and level.model or nil
  end)
  local chosen = assemble(name, models[1], named.command)
  for _, candidate in ipairs({ chosen, fallback_for(chosen) }) do
    prices.check(candidate)
  end
  return chosen
end

---Makes a place for messages to the calls that are given it. `inbox:send(text)` reaches a running turn where the agent
---allows that, and otherwise its next call.
---@return agent.Inbox
function agent.inbox()
  return inboxes.new()
end

---@param conversation agent.Conversation
function agent.forget(conversation)
  for _, field in ipairs({ "id", "agent", "context", "cost", "estimated", "tokens", "usage", "system" }) do
    conversation[field] = nil
  end
end

---@param used agent.Agent
---@param call agent.Call
---@param reply agent.Reply
local function log_failure(used, call, reply)
  local failure = reply.error --[[@as agent.Error]]
  wf.errors.record({
    type = failure.kind == "timeout" and "timeout_error" or "agent_error",
    message = ("%s: %s"):format(used.name, failure.message),
    source = "agent",
    context = {
      agent = used.name,
      role = call.role,
      phase = call.task,
      kind = failure.kind,
      stderr = reply.stderr,
      log = reply.log,
    },
  })
end

---Tells the person of each thing that the agent was not allowed to do, once in a session.
---@param used agent.Agent
---@param reply agent.Reply
local function tell_of_denials(used, reply)
  local run = wf.scope().root.locals
  for _, denial in ipairs(reply.denied or {}) do
    local key = ("denied %s %s %s"):format(used.name, denial.tool, denial.remedy)
    if not run[key] then
      run[key] = true
      local detail = denial.detail and (" (%s)"):format(wf.text.head(denial.detail:match("[^\n]*"), 100)) or ""
      scope.notice("%s was denied %s%s; %s", used.name, denial.tool, detail, denial.remedy)
    end
  end
end

---@param chosen agent.Agent
---@param call agent.Call
---@return agent.Agent[]
local function candidates_for(chosen, call)
  local fallback = fallback_for(chosen)
  local is_unfit = fallback and call.read_only and (fallback.adapter.takes or {}).read_only == false
  return { chosen, not is_unfit and fallback or nil }
end

---@param chosen agent.Agent
---@param call agent.Call
---@return agent.Reply
local function persevere(chosen, call)
  local conversation = call.conversation or {}
  local patient = call.patient ~= false
  local candidates = candidates_for(chosen, call)
  local cost ---@type number? Stays nil while no try reports one.
  local tokens = 0
  local replaced = false -- A conversation is replaced only once.
  while true do
    budget.enforce()
    local remaining = refusals.remaining(candidates)
    local used, held = waits.available(remaining[1], remaining[2], patient)
    if held then
      return { text = "", facts = {}, error = held, cost = cost, tokens = tokens, agent = used }
    end
    if conversation.agent ~= used.name then
      agent.forget(conversation)
    end
    call.lanes = wf.width()
    local reply = process.run(used, call, conversation)
    call.statuses = nil -- The files may have changed by now.
    budget.charge(used, call, reply, conversation)
    if reply.cost then
      cost = (cost or 0) + reply.cost
    end
    tokens = tokens + (reply.tokens or 0)
    tell_of_denials(used, reply)
    if patient and not reply.lost then
      repeats.review(used, call, reply)
    end

    local failure = reply.error or { message = "" }
    local is_refused = patient and refusals.is_one(reply.error)
    local is_unusable = failure.kind == "overflow" or failure.kind == "lost_conversation"
    local had_history = reply.resumed or reply.acted
    if is_refused then
      refusals.settle(used, failure, candidates)
    end
    if reply.error then
      log_failure(used, call, reply)
    end
    if is_unusable or reply.lost == "work" then
      agent.forget(conversation)
    end
    if reply.lost then
      wf.log("  the call is made again, at no cost in attempts")
    elseif patient and failures.is_passing(failure) then
      waits.hold(used, failure)
    elseif is_unusable and not replaced and (failure.kind == "overflow" or had_history) then
      wf.log(
        ("  the conversation is %s, so a fresh one starts"):format(failure.kind == "overflow" and "too long" or "lost")
      )
      replaced = true
    elseif failure.kind == "budget" and call.lanes > 1 and (reply.cost or reply.tokens or 0) > 0 then
      wf.log("  the call has used its share of the budget, and goes on with a share of the rest")
    elseif not is_refused then
      waits.release(used)
      if reply.hold then
        waits.hold(used, reply.hold)
      end
      if failure.kind == "budget" then
        budget.enforce()
      end
      reply.cost, reply.tokens, reply.agent = cost, tokens, used
      return reply
    end
  end
end

---Calls the agent. Usage limits are waited out and a lost or overflowing conversation is replaced. A refusal that
---the fallback cannot get round, or a spent budget, stops the run. Any other failure is logged and returned in `error`.
---@param chosen agent.Agent
---@param call agent.Call
---@return agent.Reply
function agent.call(chosen, call)
  requests.check(call)
  -- A task delivers the messages itself, and a script of shell blocks reads none.
  if not (call.inbox and call.inbox.collect or chosen.adapter.scripted) then
    call = messages.enclose(call)
  end
  if not call.schema then
    return persevere(chosen, call)
  end
  return answers.obtain(call, function(try)
    return persevere(chosen, try)
  end)
end

---Whether the run has something left of each of its budgets, so that a call would not pause it at once.
---@return boolean
function agent.has_budget()
  -- A copy of that library from wf 0.1 cannot say.
  return not (budget.exhaustion and budget.exhaustion())
end

wf.on_return(messages.report_undelivered)

return agent
