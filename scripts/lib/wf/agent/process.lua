-- One run of an agent's program, read through its adapter.

local budget = require("wf.agent.budget")
local finally = require("wf.finally")
local inboxes = require("wf.agent.inbox")
local list = require("list")
local places = require("wf.places")
local replies = require("wf.agent.reply")
local requests = require("wf.agent.request")
local settings = require("wf.agent.settings")

-- A user's copy of this library from wf 0.1 takes none.
local process = { takes_inbox = true }

---Tells the user of a tool call, or with no tool, of something that the agent said.
---@alias agent.Report fun(tool: string?, text: string?)

---Writes a line of JSON to a program whose input is open. False if it no longer is.
---@alias agent.Send fun(message: table): boolean

---@class agent.Command
---@field argv string[] The program and its arguments.
---@field stdin string? Its whole input.
---@field opening table? Instead of that, the first line of JSON on an input that stays open until the reply is complete.
---@field opening_patience number? Internal. The input is closed if the program says nothing for this many seconds.
---@field env table<string, string|false>? More environment variables; `false` removes one.
---@field facts table? What the reply's `facts` begin as.

---What an adapter can be given.
---@class agent.Takes
---@field system boolean? It has a flag for a system prompt, so `request.system` is set.
---@field tools boolean? It can use an MCP server, so `request.server` is set when the call has tools.
---@field directory boolean? It needs a private directory, which it gets as `request.directory`.
---@field read_only boolean? `false` if it cannot enforce that, so that such a call is refused.
---@field any_id boolean? A conversation's id never reaches a command line, so it may be any text.

---What a file in `lib/agents/` returns. See docs/adapters.md.
---@class agent.Adapter
---@field command (fun(request: agent.Request): agent.Command) Says how to start the program for one call.
---@field read fun(event: table, reply: agent.Reply, report: agent.Report, send: agent.Send)? Takes each JSON line. Without it, the output is the answer.
---@field tell (fun(text: string, reply: agent.Reply, send: agent.Send): boolean)? Gives a running turn a message, if it can now.
---@field cancel fun(reply: agent.Reply, send: agent.Send)? Asks the program to end its turn, before it is stopped.
---@field read_stderr fun(line: string, reply: agent.Reply, report: agent.Report)? Takes each line of standard error.
---@field finish fun(result: wf.ExecResult, reply: agent.Reply)? Called once the program has ended, so that it can set `reply.error` from the exit code.
---@field interactive (fun(conversation_id: string): string[])? The command that opens a conversation for a person.
---@field takes agent.Takes? What more its requests may hold.
---@field reports "cost"|"tokens"|"nothing"|"unknown"|nil The most that it tells of its usage, so that wf can warn of a budget that it cannot count.
---@field slash_commands boolean? Its program would run a prompt that starts with `/` as a command.
---@field program string? The program, which must be on PATH.
---@field needs_command boolean? It is chosen as `acp:COMMAND`.
---@field install string? A command that installs it.
---@field login string? The remedy for bad credentials.
---@field api_key string? The environment variable that the setting `agent.api_key` applies to.
---@field implies_done boolean? In a build, a call that succeeds with no `<phase-status>` tag counts as `done`.
---@field scripted boolean? It runs the plan's own commands, so it can debug nothing and need change no file.

-- A flood of output must not become a flood of events.
local REPORTS_PER_SECOND = 20
-- Seconds that a program gets to exit by itself.
local AFTER_RESULT, AFTER_CANCEL = 5, 2

local BILLED_TO_KEY =
  '%s is set, so calls are billed to that key and not to a subscription; set agent.api_key to "remove" or "keep"'

---@param call agent.Call
---@param reply agent.Reply
---@return agent.Report
local function reporter(call, reply)
  local second, count = 0, 0
  return function(tool, text)
    if tool and tool ~= "retry" then
      reply.acted, reply.is_acting = true, true
    end
    local now = wf.now() // 1
    if now ~= second then
      second = now
      count = 0
    end
    count = count + 1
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
  local run = wf.scope().root.locals
  if key and settings.api_key == "remove" then
    env[key] = false
  elseif key and not settings.api_key and (wf.env(key) or "") ~= "" and not run["warned of " .. key] then
    run["warned of " .. key] = true
    wf.log(BILLED_TO_KEY:format(key), "warn")
  end
  return env
end

---@param adapter agent.Adapter
---@param conversation_id string
---@return string[]?
local function takeover_command(adapter, conversation_id)
  if places.is_remote() or not adapter.interactive then
    return nil
  end
  local without_key = settings.api_key == "remove" and adapter.api_key and { "env", "-u", adapter.api_key } or {}
  return list.concat(without_key, adapter.interactive(conversation_id))
end

---@param adapter agent.Adapter
---@param id any
---@return boolean
local function is_valid_id(adapter, id)
  local takes_any = adapter.takes and adapter.takes.any_id
  return type(id) == "string" and (takes_any or #id <= 64 and id:find("^%w[%w_-]*$") ~= nil)
end

---One run of a program, from its start to its end.
---@class agent.Turn
---@field used agent.Agent
---@field request agent.Request
---@field conversation agent.Conversation
---@field reply agent.Reply
---@field report agent.Report
---@field child wf.Child
---@field send agent.Send
---@field announced string? The conversation that displays have been told of.
---@field has_spoken boolean?
---@field ending number|"soon"|nil When the program is to be ended.

---@param turn agent.Turn
local function announce(turn)
  local id, used, request = turn.reply.conversation_id, turn.used, turn.request
  if id == turn.announced or not is_valid_id(used.adapter, id) then
    return
  end
  turn.announced = id
  turn.conversation.id, turn.conversation.agent = id, used.name
  wf.emit("conversation", {
    agent = used.name,
    id = id,
    task = request.task,
    lane = request.lane,
    cwd = request.cwd,
    takeover = takeover_command(used.adapter, id --[[@as string]]),
  })
end

---Whether the call has used up a budget that its program does not watch by itself.
---@param turn agent.Turn
---@return boolean
local function is_over_budget(turn)
  local request, reply = turn.request, turn.reply
  if request.tokens and (reply.tokens or 0) >= request.tokens then
    return true
  end
  return request.budget ~= nil and reply.usage ~= nil and (reply.cost or 0) >= request.budget
end

---Why the program is going on for longer than the call allows, if it is.
---@param turn agent.Turn
---@return agent.Error?
local function overrun(turn)
  local request, reply = turn.request, turn.reply
  if reply.retrying and not request.patient then
    return reply.retrying
  elseif reply.turns and request.max_turns and reply.turns > request.max_turns then
    return { kind = "failed", message = ("used more turns than its limit, %d"):format(request.max_turns) }
  elseif reply.is_acting and not reply.complete and is_over_budget(turn) then
    -- Only as it turns to a tool: an answer that has been paid for is not thrown away.
    return { kind = "budget", message = "it has used what was left of the budget" }
  end
end

---@param turn agent.Turn
local function stop(turn)
  local cancel = turn.used.adapter.cancel
  turn.reply.hopeless = true
  if cancel then
    cancel(turn.reply, turn.send)
  end
  turn.child:close_input()
  turn.child:end_after(cancel and AFTER_CANCEL or 0)
end

---Acts on what the adapter has just made of an event.
---@param turn agent.Turn
local function steer(turn)
  local reply = turn.reply
  local excess = not reply.hopeless and overrun(turn)
  reply.error = excess or reply.error
  reply.is_acting = nil
  if excess or reply.hopeless then
    return stop(turn)
  end
  local ending = reply.wait_until or reply.complete and "soon" or nil
  if ending == "soon" and turn.ending ~= ending then
    turn.child:close_input()
    turn.child:end_after(AFTER_RESULT)
  elseif turn.ending ~= ending then
    turn.child:end_after(reply.wait_until and math.max(reply.wait_until - wf.now(), 0))
  end
  turn.ending = ending
  if turn.request.inbox then
    inboxes.flush(turn.request.inbox)
  end
end

---@param turn agent.Turn
---@param read function? One of the adapter's.
---@return function?
local function reader(turn, read)
  if not read then
    return nil
  end
  local reply = turn.reply
  return function(item)
    turn.has_spoken = true
    -- What a program says while it is being stopped would only hide why.
    if reply.hopeless then
      return
    end
    local ok, err = pcall(read, item, reply, turn.report, turn.send)
    if not ok and err.kind ~= "runtime" then
      wf.fail(err)
    elseif not ok then
      reply.facts.unreadable = reply.facts.unreadable or tostring(err)
    end
    announce(turn)
    steer(turn)
  end
end

---@param turn agent.Turn
---@param command agent.Command
---@return wf.Child
local function start(turn, command)
  local adapter, request = turn.used.adapter, turn.request
  local env = environment(adapter, request, command.env)
  local server = request.server
  env.WF_MODEL = request.model or false
  env.WF_TOOLS = server and wf.json.encode(list.concat({ server.command }, server.args)) or false
  local needs = {
    role = "agent",
    agent = request.command or turn.used.name,
    is_read_only = request.read_only,
    directory = request.directory,
    server = server,
  }
  return places.spawn(command.argv, {
    cwd = request.cwd,
    env = env,
    stdin = not command.opening and (command.stdin or "") or nil,
    timeout = request.timeout or settings.timeout,
    idle_timeout = settings.idle_timeout,
    notice_after = settings.notice_after,
    label = ("%s %s"):format(turn.used.name, request.task and "phase " .. request.task or request.role),
    keep = adapter.read and 8192 or nil,
    record_changes = not request.read_only and (request.statuses or true),
    on_json = reader(turn, adapter.read),
    on_stderr = reader(turn, adapter.read_stderr),
    on_line = not adapter.read and function(line)
      turn.report(nil, line)
    end or nil,
  }, needs)
end

local reads_to_the_end = {} ---@type table<string, true> The programs that have said nothing until their input was closed.

---Waits for the program's end, and for messages meanwhile.
---@param turn agent.Turn
---@param command agent.Command
---@return wf.ExecResult
local function wait_with_inbox(turn, command)
  local inbox = turn.request.inbox --[[@as agent.Inbox]]
  local began, program = wf.now(), command.argv[1]
  if command.opening_patience and reads_to_the_end[program] then
    turn.child:close_input()
  end
  return wf.meanwhile(function()
    return turn.child:wait()
  end, function()
    if command.opening_patience and not turn.has_spoken and wf.now() > began + command.opening_patience then
      reads_to_the_end[program] = true
      turn.child:close_input()
    end
    if inbox.collect then
      inbox.collect()
    end
  end)
end

---@param turn agent.Turn
---@param command agent.Command
---@return wf.ExecResult
local function follow(turn, command)
  local adapter, inbox = turn.used.adapter, turn.request.inbox
  local child <close> = start(turn, command)
  turn.child = child
  function turn.send(message)
    return child:write(wf.json.encode(message) .. "\n")
  end
  if command.opening then
    turn.send(command.opening)
  end
  if inbox and adapter.tell then
    function inbox.deliver(text)
      return adapter.tell(text, turn.reply, turn.send)
    end
  end
  local _ <close> = finally(function(err)
    if err and adapter.cancel then
      stop(turn)
      child:wait()
    end
  end)
  return inbox and wait_with_inbox(turn, command) or child:wait()
end

---@param used agent.Agent
---@param request agent.Request
---@param conversation agent.Conversation
---@return agent.Reply
local function execute(used, request, conversation)
  local adapter = used.adapter
  local directory <close> = adapter.takes and adapter.takes.directory and wf.fs.temporary() or nil
  request.directory = directory and directory.path
  local command = adapter.command(request)
  local reply = { text = "", facts = command.facts or {}, resumed = request.conversation_id }
  local turn = { used = used, request = request, conversation = conversation, reply = reply }
  turn.report = reporter(request, reply)
  local result = follow(turn, command) --[[@as places.Result]]
  if reply.facts.unreadable then
    wf.log(("the %s adapter could not read an event: %s"):format(used.name, reply.facts.unreadable), "warn")
  end
  reply.stderr = wf.text.tail(wf.text.trim(result.stderr), 2000)
  reply.log = result.log
  if not adapter.read then
    reply.text = result.stdout
  end
  if adapter.finish then
    adapter.finish(result, reply)
  end
  replies.conclude(used, result, reply)
  replies.account(used, conversation, reply)
  return reply
end

---@param used agent.Agent
---@param call agent.Call
---@param conversation agent.Conversation
---@return agent.Reply
function process.run(used, call, conversation)
  local takes = used.adapter.takes or {}
  local inbox = call.inbox
  if call.read_only and takes.read_only == false then
    wf.fail({
      kind = "needs",
      message = ("the role `%s` must not change files, and %s cannot be held to that"):format(call.role, used.name),
      hint = ("give that role another agent, as in --set agent.roles.%s.name=opencode; "):format(call.role)
        .. "--agent overrides every role, so name this one with agent.name instead",
    })
  end
  if not is_valid_id(used.adapter, conversation.id) then
    for _, field in ipairs({ "id", "context", "cost", "tokens", "usage" }) do
      conversation[field] = nil
    end
  end
  local request = requests.new(used, call, conversation)
  local share <close> = budget.reserve(call.lanes or 1)
  request.is_confined = places.confine_agents()
  request.budget, request.tokens = share.dollars, share.tokens
  if inbox then
    request.prompt = inboxes.enclose(inbox, request.prompt)
  end
  local reply ---@type agent.Reply?
  local _ <close> = inbox and finally(function()
    inboxes.end_call(inbox, reply ~= nil and not reply.error)
  end)
  if call.tools and next(call.tools) and takes.tools then
    reply = wf.mcp.serve(call.tools, function(server)
      request.server = server
      return execute(used, request, conversation)
    end)
  else
    reply = execute(used, request, conversation)
  end
  return reply
end

return process
