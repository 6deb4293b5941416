-- One run of an agent's program, read through its adapter.

local budget = require("wf.agent.budget")
local list = require("list")
local requests = require("wf.agent.request")
local settings = require("wf.agent.settings")
local shell = require("wf.shell")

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
---@field retrying agent.Error? What the program is retrying for; cleared once the model answers.
---@field turns integer? How often the model has asked for tools, for a program with no limit of its own.
---@field resumed string? The conversation that the program was asked to resume.
---@field conversation_id string?
---@field context integer? The live size of the conversation, in tokens.
---@field growth integer? How much this call added to it.
---@field tokens integer? Used by this call.
---@field cost number? Of this call, in US dollars.
---@field estimated_cost number? Of this call so far. The budget uses it if no cost is reported.
---@field conversation_cost number? Of the whole conversation so far.
---@field conversation_tokens integer? Likewise.
---@field facts table The adapter's own notes.
---@field stderr string?
---@field log string?
---@field agent agent.Agent? The one that answered, which may be the fallback.

---Tells the user of a tool call, or with no tool, of something that the agent said.
---@alias agent.Report fun(tool: string?, text: string?)

---@class agent.Adapter
---@field command fun(request: agent.Request): { argv: string[], stdin: string?, env: table<string, string|false>? }
---@field read fun(event: table, reply: agent.Reply, report: agent.Report)? Takes each JSON line. Without it, the output is the answer.
---@field read_stderr fun(line: string, reply: agent.Reply, report: agent.Report)?
---@field finish fun(result: wf.ExecResult, reply: agent.Reply)? Called once the program has ended.
---@field interactive (fun(conversation_id: string): string[])? The command that opens a conversation for a person.
---@field takes { system: boolean?, tools: boolean?, directory: boolean? }? Which of a request's `system`, `server` and `directory` it uses.
---@field slash_commands boolean? Its program would run a prompt that starts with `/` as a command.
---@field program string? Must be on PATH.
---@field install string? A command that installs it.
---@field login string? The remedy for bad credentials.
---@field api_key string? The variable whose presence displaces a subscription.
---@field implies_done boolean? Success with no claim means "done".
---@field scripted boolean? It runs the plan's own commands, so it can debug nothing and need change no file.

-- A flood of output must not become a flood of events.
local REPORTS_PER_SECOND = 20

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
  local key, run = adapter.api_key, wf.scope().root.locals
  if key and settings.api_key == "remove" then
    env[key] = false
  elseif key and not settings.api_key and (wf.env(key) or "") ~= "" and not run["warned of " .. key] then
    run["warned of " .. key] = true
    wf.log(
      ('%s is set, so calls are billed to that key and not to a subscription; set agent.api_key to "remove" or "keep"'):format(
        key
      ),
      "warn"
    )
  end
  return env
end

---@param adapter agent.Adapter
---@param conversation_id string
---@return string[]?
local function takeover_command(adapter, conversation_id)
  local without_key = settings.api_key == "remove" and adapter.api_key and { "env", "-u", adapter.api_key } or {}
  return adapter.interactive and list.concat(without_key, adapter.interactive(conversation_id))
end

---Settles what the program's end means, given what it had said.
---@param used agent.Agent
---@param result wf.ExecResult
---@param reply agent.Reply
local function conclude(used, result, reply)
  local _, how = shell.failure(result)
  if
    result.timed_out
    and not reply.hopeless
    and (not reply.complete or reply.error and reply.error.kind == "failed")
  then
    -- An error that it reports on being stopped is not the cause.
    reply.error = reply.retrying
      or { kind = "timeout", message = how .. (reply.stderr ~= "" and "\n" .. reply.stderr or "") }
  elseif reply.complete and not reply.error and not result.ok and not result.lingered then
    local message = ("%s gave its result but then %s"):format(used.name, how)
    wf.log(message .. "; the result is kept", "warn")
    wf.errors.record({ type = "agent_error", message = message, source = "agent", context = { stderr = reply.stderr } })
  elseif not reply.complete and not reply.error and (used.adapter.read or not result.ok) then
    local said = reply.stderr ~= "" and reply.stderr
      or not used.adapter.read and wf.text.tail(wf.text.trim(result.stdout), 2000)
      or ""
    local is_plain_failure = not used.adapter.read and result.code == 1
    reply.error = {
      kind = is_plain_failure and "failed" or "crash",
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
  local tokens, tokens_before = reply.conversation_tokens, conversation.tokens or 0
  if tokens then
    reply.tokens, conversation.tokens = tokens >= tokens_before and tokens - tokens_before or tokens, tokens
  end
  if reply.context and conversation.id then
    reply.growth = math.max(0, reply.context - (conversation.context or 0))
    conversation.context = reply.context
  end
end

---Gives up on a program that is going on for longer than the call allows.
---@param request agent.Request
---@param reply agent.Reply
---@return "stop"|"finished"|nil
local function cutoff(request, reply)
  if reply.retrying and not request.patient then
    reply.error, reply.hopeless = reply.retrying, true
  elseif reply.turns and request.max_turns and reply.turns > request.max_turns then
    local message = ("used more turns than its limit, %d"):format(request.max_turns)
    reply.error, reply.hopeless = { kind = "failed", message = message }, true
  end
  return reply.hopeless and "stop" or reply.complete and "finished" or nil
end

---@param used agent.Agent
---@param request agent.Request
---@param conversation agent.Conversation
---@return agent.Reply
local function execute(used, request, conversation)
  local adapter, reply = used.adapter, { text = "", facts = {}, resumed = request.conversation_id }
  local directory <close> = adapter.takes and adapter.takes.directory and wf.fs.temporary() or nil
  request.directory = directory and directory.path
  local command, report = adapter.command(request), reporter(request, reply)
  local announced

  local function announce()
    announced = reply.conversation_id
    conversation.id, conversation.agent = announced, used.name
    wf.emit("conversation", {
      agent = used.name,
      id = announced,
      task = request.task,
      lane = request.lane,
      cwd = request.cwd,
      takeover = takeover_command(adapter, announced),
    })
  end

  local function reader(read)
    return read
      and function(item)
        -- What a program says while it is being stopped would only hide why.
        if reply.hopeless then
          return nil
        end
        local ok, err = pcall(read, item, reply, report)
        if not ok and err.kind ~= "runtime" then
          wf.fail(err)
        elseif not ok then
          reply.facts.unreadable = reply.facts.unreadable or tostring(err)
        end
        if reply.conversation_id ~= announced and is_valid_id(reply.conversation_id) then
          announce()
        end
        return cutoff(request, reply)
      end
  end

  local result = wf.exec(command.argv, {
    cwd = request.cwd,
    env = environment(adapter, request, command.env),
    stdin = command.stdin,
    timeout = request.timeout or settings.timeout,
    idle_timeout = settings.idle_timeout,
    notice_after = settings.notice_after,
    label = ("%s %s"):format(used.name, request.task and "phase " .. request.task or request.role),
    keep = adapter.read and 8192 or nil,
    record_changes = not request.read_only and (request.statuses or true),
    on_json = reader(adapter.read),
    on_stderr = reader(adapter.read_stderr),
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

---@param used agent.Agent
---@param call agent.Call
---@param conversation agent.Conversation
---@return agent.Reply
function process.run(used, call, conversation)
  if not is_valid_id(conversation.id) then
    conversation.id, conversation.context, conversation.cost, conversation.tokens = nil, nil, nil, nil
  end
  local request = requests.new(used, call, conversation)
  local share <close> = budget.reserve(call.lanes or 1)
  request.budget = share.dollars
  if not (call.tools and next(call.tools) and used.adapter.takes and used.adapter.takes.tools) then
    return execute(used, request, conversation)
  end
  return wf.mcp.serve(call.tools, function(server)
    request.server = server
    return execute(used, request, conversation)
  end)
end

return process
