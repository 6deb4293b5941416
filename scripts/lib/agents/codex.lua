-- Codex, through the JSON events of `codex exec`.

local answers = require("wf.agent.answer")
local failures = require("wf.agent.failures")
local list = require("list")
local places = require("wf.places")

---Codex. See docs/agents.md.
local settings = wf.settings("codex", {
  ---The program to start: a name on PATH, or a path.
  program = "codex",
  ---Codex's own sandbox for calls that may write: `workspace-write`, which shuts out `.git`, or `danger-full-access`.
  sandbox = "workspace-write",
  ---Whether commands in the sandbox `workspace-write` may open sockets, even to this machine.
  network = false,
  ---Words to add to its command line in every call.
  args = {},
}, { sandbox = { "workspace-write", "danger-full-access" } })

-- What a command says when the sandbox has refused it a socket.
local NO_NETWORK = table.concat({
  "(Could not|Couldn.t) (resolve (host|proxy)|connect to server)",
  "failure in name resolution|failed to lookup address|Network is unreachable|EAI_AGAIN|ENOTFOUND",
  "(socket|listen|connect|bind).{0,120}(Operation not permitted|EPERM)",
}, "|")

-- The stream lacks the live context, the window, and most commands that the sandbox refuses. Codex's record has them.
local READ_RECORD = [[
symptoms=$1
set -- "${CODEX_HOME:-$HOME/.codex}"/sessions/*/*/*/*"$0".jsonl
grep -ho '"last_token_usage":{[^}]*}' "$@" | tail -n 1
grep -ho '"model_context_window":[0-9]*' "$@" | tail -n 1
[ -z "$symptoms" ] || grep -h '"type":"[a-z_]*call_output"' "$@" | grep -E 'exit(ed with |_)code[": ]+[1-9]' |
  grep -Eiq "$symptoms" && echo "${symptoms:+no network}"]]

---@param key string
---@param value any
---@return string[]
local function config(key, value)
  -- JSON is TOML too, for strings and lists, but for this one character.
  return { "-c", ("%s=%s"):format(key, (wf.json.encode(value):gsub("\127", "\\u007f"))) }
end

---@param server wf.ToolServer
---@return string[]
local function mcp_config(server)
  return list.concat(
    config("mcp_servers.wf.command", server.command),
    config("mcp_servers.wf.args", server.args),
    config("mcp_servers.wf.required", true),
    config("mcp_servers.wf.default_tools_approval_mode", "approve"),
    config("mcp_servers.wf.tool_timeout_sec", 24 * 3600) -- the call's own limits apply instead
  )
end

---The API refuses any but a strict schema, so another is only in the prompt.
---@param request agent.Request
---@return string[]
local function output_schema(request)
  if not (request.schema and request.schema.type == "object" and answers.is_strict(request.schema)) then
    return {}
  end
  local path = request.directory .. "/schema.json"
  wf.fs.write(path, wf.json.encode(request.schema))
  return { "--output-schema", path }
end

---@type agent.Adapter
local codex = {
  program = settings.program,
  install = "npm install -g @openai/codex",
  login = "run `codex login`, or set CODEX_API_KEY",
  api_key = "CODEX_API_KEY",
  takes = { system = true, tools = true, directory = true },
  reports = "tokens",
  command = function(request)
    local sandbox = request.is_confined and "danger-full-access" or settings.sandbox
    local is_sandboxed = not request.read_only and sandbox == "workspace-write"
    local argv = list.concat(
      { settings.program, "exec", "--json", "--skip-git-repo-check" },
      config("approval_policy", "never"),
      -- A command that one of the user's rules allows would run outside the sandbox.
      request.read_only and { "--sandbox", "read-only", "--ignore-rules" } or { "--sandbox", sandbox },
      is_sandboxed and settings.network and config("sandbox_workspace_write.network_access", true) or {},
      request.system and config("developer_instructions", request.system) or {},
      request.server and mcp_config(request.server) or {},
      output_schema(request),
      request.model and { "--model", request.model } or {},
      settings.args,
      request.args,
      request.conversation_id and { "resume", request.conversation_id, "-" } or { "-" }
    )
    local facts = { is_offline = is_sandboxed and not settings.network, cwd = request.cwd }
    return { argv = argv, stdin = request.prompt, facts = facts }
  end,
}

function codex.interactive(conversation_id)
  return { settings.program, "resume", conversation_id }
end

---Its errors are prose with no code.
---@param message string
---@return agent.Error
local function classify(message)
  local failure = failures.classify(message)
  if message:find("Quota exceeded", 1, true) then
    failure.kind = "account"
  elseif message:find("Missing environment variable", 1, true) then
    failure.kind = "credentials"
  end
  return failure
end

---@param message string
---@param reply agent.Reply
---@param report agent.Report
local function read_retry(message, reply, report)
  report("retry", message)
  local failure = classify(message)
  if failures.is_passing(failure) then
    reply.retrying = failure
  end
  -- One retry may follow the renewal of a token, or a blip. Left alone, it would wait for a network for ever.
  local is_refused = failure.kind == "credentials" or failure.kind == "account" or failure.kind == "model"
  if is_refused or message:find("waiting for network", 1, true) then
    reply.error = reply.facts.retried and failure or nil
    reply.hopeless = reply.facts.retried
    reply.facts.retried = true
  end
end

---@param item table
---@param reply agent.Reply
---@param report agent.Report
local function read_tool(item, reply, report)
  reply.turns = (reply.turns or 0) + 1
  if item.type == "command_execution" then
    report("shell", item.command:match("^%S+ %-lc ['\"](.*)['\"]$") or item.command)
  elseif item.type == "file_change" then
    report("edit", table.concat(list.pluck(item.changes, "path"), " "))
  else
    report(item.tool or item.type, item.query)
  end
end

function codex.read(event, reply, report)
  local item = event.item
  if item and item.type ~= "error" then
    reply.retrying, reply.facts.retried = nil, nil
    if event.type == "item.started" then
      read_tool(item, reply, report)
    elseif event.type == "item.completed" and item.type == "agent_message" then
      reply.text = item.text
      report(nil, item.text)
    end
  elseif event.type == "thread.started" and reply.resumed and reply.resumed ~= event.thread_id then
    -- Given an id that is not a UUID, it starts afresh without a word.
    reply.error = { kind = "lost_conversation", message = "no conversation " .. reply.resumed }
    reply.hopeless = true
  elseif event.type == "thread.started" then
    reply.conversation_id = event.thread_id
  elseif event.type == "error" and event.message:find("^Reconnecting") then
    read_retry(event.message, reply, report)
  elseif event.type == "turn.completed" then
    local usage = event.usage or {}
    reply.complete = true
    reply.conversation_usage =
      { input = usage.input_tokens or 0, cached = usage.cached_input_tokens or 0, output = usage.output_tokens or 0 }
    reply.conversation_tokens = reply.conversation_usage.input + reply.conversation_usage.output
  elseif event.type == "turn.failed" then
    reply.complete = true
    reply.error = classify(event.error and event.error.message or "the turn failed")
  end
end

---@param reply agent.Reply
local function read_record(reply)
  local symptoms = reply.facts.is_offline and NO_NETWORK or ""
  local record = places.ask_agents_home({ "sh", "-c", READ_RECORD, reply.conversation_id, symptoms }, reply.facts.cwd)
  reply.context = tonumber(record:match('"input_tokens":(%d+)') or "")
  reply.window = tonumber(record:match('"model_context_window":(%d+)') or "")
  if record:find("no network", 1, true) then
    reply.denied = { { tool = "the network", remedy = "to allow it, set codex.network to true" } }
  end
end

function codex.finish(result, reply)
  if reply.conversation_id then
    read_record(reply)
  elseif reply.resumed and not reply.error and result.stderr:find("thread/resume", 1, true) then
    reply.error = { kind = "lost_conversation", message = reply.stderr or "" }
  end
end

return codex
