-- One run of an agent's program, read through its adapter.

local budget = require("agent.budget")
local settings = require("agent.settings")
local shell = require("shell")

local process = {}

---@alias agent.ErrorKind
---| "usage_limit" # Waited out, until `reset_at` if that is known.
---| "unavailable" # The service is overloaded or out of reach; waited out.
---| "credentials"
---| "overflow"
---| "lost_conversation"
---| "budget"
---| "timeout"
---| "crash" # The program died, or ended without a result.
---| "failed"

---@class agent.Error
---@field kind agent.ErrorKind
---@field message string
---@field reset_at number?

---@class agent.Reply
---@field text string The final message.
---@field error agent.Error?
---@field complete boolean? The terminal event has come.
---@field hopeless boolean? There is no point in letting the program go on.
---@field conversation_id string?
---@field context integer? The live size of the conversation, in tokens.
---@field growth integer? How much this call added to it.
---@field tokens integer? Used by this call.
---@field cost number? Of this call, in US dollars.
---@field conversation_cost number? Of the whole conversation so far.
---@field facts table The adapter's own notes.
---@field stderr string?
---@field log string?
---@field agent agent.Agent? The one that answered, which may be the fallback.

---@class agent.Request: agent.Call
---@field model string?
---@field command string?
---@field conversation_id string?
---@field budget number? Dollars left.

---Tells the user of a tool call, or with no tool, of something that the agent said.
---@alias agent.Report fun(tool: string?, text: string?)

---@class agent.Adapter
---@field command fun(request: agent.Request): { argv: string[], stdin: string?, env: table<string, string|false>? }
---@field read fun(event: table, reply: agent.Reply, report: agent.Report)? Takes each JSON line. Without it, the output is the answer.
---@field finish fun(result: wf.ExecResult, reply: agent.Reply)? Called once the program has ended.
---@field interactive (fun(conversation_id: string): string[])? The command that opens a conversation for a person.
---@field program string? Must be on PATH.
---@field install string? A command that installs it.
---@field login string? The remedy for bad credentials.
---@field api_key string? The variable whose presence displaces a subscription.
---@field implies_done boolean? Success with no claim means "done".
---@field scripted boolean? It runs the plan's own commands, so it can debug nothing and need change no file.

-- A flood of output must not become a flood of events.
local REPORTS_PER_SECOND = 20
local warned_of_key = {} ---@type table<string, boolean>

---@param call agent.Call
---@param reply agent.Reply
---@return agent.Report
local function reporter(call, reply)
  local second, count = 0, 0
  return function(tool, text)
    local now = wf.now() // 1
    second, count = now, now == second and count + 1 or 1
    if count > REPORTS_PER_SECOND then
      return
    end
    local said = wf.text.head(wf.text.trim(tostring(text or "")), 400)
    local line = tool and ("%s %s"):format(tool, wf.text.head(said:match("[^\n]*"), 80)) or said
    local context = tool and reply.context and ("  (context %s)"):format(budget.show_tokens(reply.context)) or ""
    wf.emit("activity", {
      level = tool and "progress" or "detail",
      message = ("  %s%s%s"):format(call.lane and call.task and ("[%s] "):format(call.task) or "", line, context),
      task = call.task,
      lane = call.lane,
      tool = tool,
      text = said,
      context = reply.context,
    })
  end
end

---@param adapter agent.Adapter
---@param call agent.Call
---@param own table<string, string|false>?
---@return table<string, string|integer|false>
local function environment(adapter, call, own)
  ---@type table<string, string|integer|false>
  local env = { WF_RUN = wf.run.id or "", WF_ROLE = call.role, WF_PLAN = "", WF_PHASE = "", WF_ATTEMPT = 1 }
  for _, more in ipairs({ call.env or {}, own or {} }) do
    for name, value in pairs(more) do
      env[name] = value
    end
  end
  local key = adapter.api_key
  if key and settings.api_key == "remove" then
    env[key] = false
  elseif key and not settings.api_key and (wf.env(key) or "") ~= "" and not warned_of_key[key] then
    warned_of_key[key] = true
    wf.log(
      ('%s is set, so calls are billed to that key and not to a subscription; set agent.api_key to "remove" or "keep"'):format(
        key
      ),
      "warn"
    )
  end
  return env
end

---Settles what the program's end means, given what it had said.
---@param used agent.Agent
---@param result wf.ExecResult
---@param reply agent.Reply
local function conclude(used, result, reply)
  local kind, how = shell.failure(result)
  if reply.complete and not reply.error and not result.ok and not result.lingered then
    local message = ("%s gave its result but then %s"):format(used.name, how)
    wf.log(message .. "; the result is kept", "warn")
    wf.errors.record({ type = "agent_error", message = message, source = "agent", context = { stderr = reply.stderr } })
  elseif not reply.complete and not reply.error and (used.adapter.read or not result.ok) then
    local said = reply.stderr ~= "" and reply.stderr
      or not used.adapter.read and wf.text.tail(wf.text.trim(result.stdout), 2000)
      or ""
    local is_plain_failure = not used.adapter.read and result.code == 1
    reply.error = {
      kind = kind == "timeout" and "timeout" or is_plain_failure and "failed" or "crash",
      message = (result.ok and "ended without a result" or how) .. (said ~= "" and "\n" .. said or ""),
    }
  end
end

---@param id any
---@return boolean
local function is_valid_id(id)
  return type(id) == "string" and #id <= 64 and id:find("^%w[%w_-]*$") ~= nil
end

---@param conversation agent.Conversation
---@param reply agent.Reply
local function account(conversation, reply)
  local total, before = reply.conversation_cost, conversation.cost or 0
  if total then
    -- The difference also takes in an earlier call that died before it could report.
    reply.cost = math.max(reply.cost or 0, total >= before and total - before or reply.cost or total)
    conversation.cost = total
  end
  if reply.context and conversation.id then
    reply.growth = math.max(0, reply.context - (conversation.context or 0))
    conversation.context = reply.context
  end
end

---@param used agent.Agent
---@param call agent.Call
---@param conversation agent.Conversation
---@return agent.Reply
function process.run(used, call, conversation)
  local adapter, reply = used.adapter, { text = "", facts = {} }
  if not is_valid_id(conversation.id) then
    conversation.id = nil
  end
  local request = setmetatable({
    prompt = not conversation.id and call.briefing and call.prompt .. "\n\n" .. call.briefing or call.prompt,
    model = used.model,
    command = used.command,
    conversation_id = conversation.id,
    budget = budget.left(),
  }, { __index = call }) --[[@as agent.Request]]
  local command, report = adapter.command(request), reporter(call, reply)
  local announced

  local function read(event)
    local ok, err = pcall(adapter.read, event, reply, report)
    if not ok and err.kind ~= "runtime" then
      wf.fail(err)
    elseif not ok then
      reply.facts.unreadable = reply.facts.unreadable or tostring(err)
    end
    if reply.conversation_id ~= announced and is_valid_id(reply.conversation_id) then
      announced = reply.conversation_id
      conversation.id, conversation.agent = announced, used.name
      local takeover = adapter.interactive and adapter.interactive(announced)
      wf.emit(
        "conversation",
        { agent = used.name, id = announced, task = call.task, lane = call.lane, cwd = call.cwd, takeover = takeover }
      )
    end
    return reply.hopeless and "stop" or reply.complete and "finished" or nil
  end

  local result = wf.exec(command.argv, {
    cwd = call.cwd,
    env = environment(adapter, call, command.env),
    stdin = command.stdin,
    timeout = call.timeout or settings.timeout,
    idle_timeout = settings.idle_timeout,
    notice_after = settings.notice_after,
    label = ("%s %s"):format(used.name, call.task and "phase " .. call.task or call.role),
    keep = adapter.read and 8192 or nil,
    on_json = adapter.read and read,
    on_line = not adapter.read and function(line)
      report(nil, line)
    end or nil,
  })
  if reply.facts.unreadable then
    wf.log(("the %s adapter could not read an event: %s"):format(used.name, reply.facts.unreadable), "warn")
  end
  reply.stderr, reply.log = wf.text.tail(wf.text.trim(result.stderr), 2000), result.log
  reply.text = adapter.read and reply.text or result.stdout
  if adapter.finish then
    adapter.finish(result, reply)
  end
  conclude(used, result, reply)
  account(conversation, reply)
  return reply
end

return process
