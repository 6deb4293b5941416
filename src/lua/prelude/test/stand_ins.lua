-- Scripted programs. Each call of one is answered with a shell script, which the stand-in then becomes.

---@type table<string, any>
local kernel = ...
local t = kernel.t ---@type table<string, any>

local FIELDS = {
  text = "string",
  value = "table|string|number|boolean",
  tools = "table",
  files = "table",
  sh = "string",
  tokens = "number",
  context = "number",
  cost = "number",
  takes = "number|string",
  error = "string",
  resets_in = "number|string",
  events = "table|string",
  stderr = "string",
  code = "number",
  hang = "boolean",
  interrupt = "string",
  answers = "function",
}
local SIGNALS = { INT = true, TERM = true, HUP = true, KILL = true }
local ANY_ROLE = {}

---@alias kernel.Replies fun(call: table): any Nil when there are none left.

local by_program, by_role = {}, {} ---@type table<string, kernel.Replies>, table<any, kernel.Replies>
local adapters = {} ---@type table<string, string> The adapter that reads each agent program.
local conversations = {} ---@type table<string, { id: string, cost: number, tokens: integer }>
local with_commands = {} ---@type { number: integer, sh: string }[]

---@param reply any
---@return table
local function read_reply(reply)
  kernel.expect("a reply", reply, "string|table")
  reply = type(reply) == "string" and { text = reply } or reply
  kernel.check_options("a reply", reply, FIELDS)
  if reply.value ~= nil then
    reply = setmetatable({ text = wf.json.encode(reply.value) }, { __index = reply })
  end
  if reply.interrupt and not SIGNALS[reply.interrupt] then
    kernel.raise(
      "api",
      "a reply: `interrupt` must name a signal",
      kernel.suggest(reply.interrupt, kernel.keys(SIGNALS))
    )
  elseif reply.resets_in and reply.error ~= "usage_limit" then
    kernel.raise("api", "a reply: `resets_in` belongs to a usage limit", 'add error = "usage_limit"')
  end
  return reply
end

---@param given any One reply for every call, or a list with one for each. A function may stand for a reply.
---@return kernel.Replies
local function read_replies(given)
  local is_list, taken = type(given) == "table" and given[1] ~= nil, 0
  kernel.expect("the replies", given, "string|table|function")
  for _, reply in ipairs(is_list and given or { given }) do
    local _ = type(reply) == "function" or read_reply(reply)
  end
  return function(call)
    taken = taken + 1
    local reply = not is_list and given or given[taken]
    return type(reply) == "function" and (reply(call) or {}) or reply
  end
end

function t.agent(role, replies)
  if replies == nil then
    role, replies = ANY_ROLE, role
  else
    kernel.expect("t.agent: the role", role, "string")
  end
  by_role[role] = read_replies(replies)
end

---@param name string
---@return boolean
local function is_command(name)
  return name:find("[^%w_.+-]") ~= nil
end

function t.program(name, replies)
  kernel.expect("t.program: the name", name, "string")
  by_program[name] = read_replies(replies)
  kernel.stand_in(name, is_command(name))
end

---The programs and commands that the scripts under test would call as agents, each with the name of its adapter.
---@return table<string, string>
function kernel.find_agents()
  local found = { claude = "claude", codex = "codex", gemini = "gemini", agent = "command" }
  for _, name in ipairs(wf.modules("agents")) do
    local ok, adapter = pcall(require, "agents." .. name)
    if ok and type(adapter) == "table" and type(adapter.program) == "string" then
      found[adapter.program:match("[^/]*$")] = name
    end
  end
  pcall(require, "wf.agent.settings")
  local choices = { kernel.setting("agent") or {}, kernel.setting("agent.fallback") or {} }
  for _, choice in pairs(kernel.setting("agent.roles") or {}) do
    table.insert(choices, choice)
  end
  for _, choice in ipairs(choices) do
    found[choice.command or (choice.name or ""):match("^acp:%s*(.+)") or "agent"] = "command"
  end
  return found
end

---@param agents table<string, string>
function kernel.replace_agents(agents)
  adapters = agents
  for name in pairs(agents) do
    kernel.stand_in(name, is_command(name))
  end
end

---@param argv string[]
---@param word string?
---@return string?
local function word_after(argv, word)
  for index = 2, #argv do
    if argv[index] == word then
      return argv[index + 1]
    end
  end
end

---Adds to `call` what a test would otherwise have to dig out of it.
---@param call table
---@param format kernel.Format
local function annotate(call, format)
  t.calls[#t.calls + 1] = call
  local env, resumed = call.env, word_after(call.argv, format.resume)
  call.number, call.time = #t.calls, wf.now()
  call.model = format.resume and (word_after(call.argv, "--model") or word_after(call.argv, "-m"))
  call.role, call.phase, call.attempt =
    env.WF_ROLE, env.WF_PHASE ~= "" and env.WF_PHASE or nil, tonumber(env.WF_ATTEMPT)
  call.resumed = call.resumed or resumed ~= nil
  call.conversation = call.conversation
    or resumed
    or format.resume and ("00000000-0000-4000-8000-%012d"):format(call.number)
end

---@param call table
---@return table
local function choose_reply(call)
  local replies = by_program[call.program] or by_role[call.role or ANY_ROLE] or by_role[ANY_ROLE]
  local reply = not by_program[call.program] and kernel.recorded_reply(call) or replies and replies(call)
  if reply then
    return read_reply(reply)
  end
  kernel.check_stand_ins() -- An earlier reply that failed is the likelier cause.
  local facts = { call.role and "role " .. call.role }
  facts[#facts + 1] = call.phase and "phase " .. call.phase
  facts[#facts + 1] = ("prompt %q"):format(wf.text.head(call.prompt:gsub("%s+", " "), 200))
  return kernel.raise(
    "assertion",
    ("call %d, of %s, has no reply (%s)"):format(call.number, call.program, table.concat(facts, ", ")),
    replies and "its list of replies has run out"
      or kernel.replays() and "the recorded run made no such call; script it with t.agent(REPLY) or t.program"
      or "script one with t.agent(REPLY) before the workflow runs"
  )
end

---@param events (table|string)[]|string|nil
---@return string
local function as_lines(events)
  local lines = {}
  for index, event in ipairs(type(events) == "table" and events or {}) do
    lines[index] = (type(event) == "table" and wf.json.encode(event) or event) .. "\n"
  end
  return type(events) == "string" and events or table.concat(lines)
end

---@param call table
---@param reply table
---@param format kernel.Format
---@return kernel.Speech
local function speak(call, reply, format)
  if reply.events then
    return { stdout = as_lines(reply.events) }
  end
  local id = call.conversation or ""
  local conversation = conversations[id] or { id = id, cost = 0, tokens = 0 }
  conversations[id] = conversation
  conversation.cost, conversation.tokens =
    conversation.cost + (reply.cost or 0), conversation.tokens + (reply.tokens or 0)
  if reply.error == "timeout" then
    return { opening = format.say({}, conversation, call).opening }
  elseif reply.error == "crash" then
    return {
      opening = format.say({}, conversation, call).opening,
      stderr = reply.text or "The scripted agent crashed.",
      code = 70,
    }
  end
  local wait = reply.resets_in
    and (wf.time.seconds(tostring(reply.resets_in)) or kernel.raise("api", "a reply: `resets_in` must be a duration"))
  return format.say(
    setmetatable({ resets_at = wait and math.ceil(wf.now() + wait) }, { __index = reply }),
    conversation,
    call
  )
end

---@param number integer
---@param kind string
---@return string
local function call_file(number, kind)
  return ("%s/calls/%d.%s"):format(kernel.facts.scratch, number, kind)
end

---@param call table
---@param reply table
---@param speech kernel.Speech
---@param ending string? Shell text to end with, in place of an exit.
---@return string path
local function write_script(call, reply, speech, ending)
  local lines = {}
  local function add(format, ...)
    lines[#lines + 1] = format:format(...)
  end
  local function file(kind)
    return wf.text.quote({ call_file(call.number, kind) })
  end
  local function output(kind, text, stream)
    if text and text ~= "" then
      kernel.write_quickly(call_file(call.number, kind), text)
      add("cat %s >&%d", file(kind), stream)
    end
  end
  output("opening", as_lines(speech.opening), 1)
  if reply.sh then
    with_commands[#with_commands + 1] = { number = call.number, sh = reply.sh }
    -- A command that a signal ended, along with the stand-in, has not failed.
    add("sh -ec %s > %s 2>&1 || [ $? -gt 128 ] || : > %s", wf.text.quote({ reply.sh }), file("said"), file("failed"))
  end
  if reply.interrupt then
    add('kill -s %s "$WF_TEST_PID"', reply.interrupt)
  end
  if reply.interrupt or reply.hang then
    add("exec sleep 86400")
  end
  output("stdout", speech.stdout or as_lines(speech.events), 1)
  output("stderr", reply.stderr or speech.stderr, 2)
  add("%s", ending or "")
  -- wf.exec takes that signal to mean that the time is up.
  add(reply.error == "timeout" and "kill -s ALRM $$" or "exit %d", reply.code or speech.code or 0)
  kernel.write_quickly(call_file(call.number, "sh"), table.concat(lines, "\n"))
  return call_file(call.number, "sh")
end

---@param call table
---@param format kernel.Format
---@param ending (fun(reply: table): string?)?
---@return string path Of the script to become.
local function respond(call, format, ending)
  annotate(call, format)
  local reply = choose_reply(call)
  call.tool_results = reply.tools and kernel.use_tools(call, reply.tools)
  kernel.write_files(call.cwd, reply.files or {})
  kernel.advance_clock(reply.takes or 0)
  return write_script(call, reply, speak(call, reply, format), ending and ending(reply))
end

---@param call table
---@return kernel.Format
local function format_of(call)
  -- A recording holds the agent's whole side of the protocol, formalities included.
  if (call.env.WF_TEST_LABEL or ""):find("^acp:") then
    return kernel.replays() and kernel.formats.plain or kernel.formats.acp
  end
  return kernel.formats[adapters[call.program]] or kernel.formats.plain
end

---@param call table
---@return string path Of the script to become.
local function answer(call)
  call.program = call.argv[1]
  if call.argv[2] == "--version" and adapters[call.program] and not by_program[call.program] then
    return write_script({ number = 0 }, {}, { stdout = "0.0.0 (scripted)\n" })
  elseif call.env.WF_TEST_TWO_WAY then
    return kernel.converse(call, format_of(call), respond)
  end
  return respond(call, format_of(call))
end

---Answers calls until it is cancelled.
function kernel.serve_stand_ins()
  local switchboard = kernel.open_switchboard()
  while true do
    local call, caller = kernel.next_call(switchboard)
    kernel.answer_call(caller, answer(call))
  end
end

---A reply's `sh` that failed is a mistake in the test, which would otherwise pass for the agent's.
function kernel.check_stand_ins()
  for _, call in ipairs(with_commands) do
    if kernel.read_outside(call_file(call.number, "failed")) then
      local said = wf.text.trim(kernel.read_outside(call_file(call.number, "said")))
      kernel.raise("assertion", ("in the reply to call %d, `%s` failed\n%s"):format(call.number, call.sh, said))
    end
  end
end
