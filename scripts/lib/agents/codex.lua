-- Codex, through the JSON events of `codex exec`.

local list = require("list")

local settings = wf.settings("codex", {
  program = "codex",
  sandbox = "workspace-write", -- for calls that may write; it shuts out the network and .git
  args = {}, -- added to every call
}, { sandbox = { "workspace-write", "danger-full-access" } })

-- Its errors are prose with no code. These are matched against Codex's own errors, never against the model's words.
local KINDS = {
  { "overflow", [[ran out of room|context[ _](window|length)]] },
  { "credentials", [[status:? 401|Missing environment variable|token could not be refreshed|Quota exceeded]] },
  { "usage_limit", [[usage limit|status:? 429|rate limit]] },
  {
    "unavailable",
    [[status:? 5\d\d|at capacity|high demand|stream disconnected|error sending request|connection failed|network]],
  },
}

local LAST_USAGE = [[
grep -ho '"last_token_usage":{[^}]*}' "${CODEX_HOME:-$HOME/.codex}"/sessions/*/*/*/*"$0".jsonl | tail -n 1]]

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

---@type agent.Adapter
local codex = {
  program = settings.program,
  install = "npm install -g @openai/codex",
  login = "run `codex login`, or set CODEX_API_KEY",
  api_key = "CODEX_API_KEY",
  takes = { system = true, tools = true },
  command = function(request)
    local argv = list.concat(
      { settings.program, "exec", "--json", "--skip-git-repo-check" },
      config("approval_policy", "never"),
      -- A command that one of the user's rules allows would run outside the sandbox.
      request.read_only and { "--sandbox", "read-only", "--ignore-rules" } or { "--sandbox", settings.sandbox },
      request.system and config("developer_instructions", request.system) or {},
      request.server and mcp_config(request.server) or {},
      request.model and { "--model", request.model } or {},
      settings.args,
      request.args,
      request.conversation_id and { "resume", request.conversation_id, "-" } or { "-" }
    )
    return { argv = argv, stdin = request.prompt }
  end,
}

function codex.interactive(conversation_id)
  return { settings.program, "resume", conversation_id }
end

---Reads "try again at Jan 1st, 2030 12:00 AM", which is in local time and has no date if that is today.
---@param message string
---@return number?
local function reset_time(message)
  local found = wf.re.find(message, [[(?i)try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)]])
  if not found then
    return nil
  end
  local date = found[1] and ("%s %s"):format(found[1], found[2]) or wf.time.format("%b %d %Y")
  local minute = wf.time.parse(("%s %s"):format(date, found[3]), "%b %d %Y %I:%M %p")
  -- The seconds are cut off.
  return minute and minute + 59
end

---@param message string
---@return agent.Error
local function classify(message)
  local known = list.find(KINDS, function(kind)
    return wf.re.find(message, "(?i)" .. kind[2])
  end)
  return { kind = known and known[1] or "failed", message = message, reset_at = reset_time(message) }
end

---@param message string
---@param reply agent.Reply
---@param report agent.Report
local function read_retry(message, reply, report)
  report("retry", message)
  local failure = classify(message)
  if failure.kind == "usage_limit" or failure.kind == "unavailable" then
    reply.retrying = failure
  end
  -- One retry may follow the renewal of a token, or a blip. Left alone, it would wait for a network for ever.
  if failure.kind == "credentials" or message:find("waiting for network", 1, true) then
    reply.error, reply.hopeless = reply.facts.retried and failure or nil, reply.facts.retried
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
  elseif event.type == "thread.started" and (reply.resumed or event.thread_id) ~= event.thread_id then
    -- Given an id that is not a UUID, it starts afresh without a word.
    reply.error, reply.hopeless = { kind = "lost_conversation", message = "no conversation " .. reply.resumed }, true
  elseif event.type == "thread.started" then
    reply.conversation_id = event.thread_id
  elseif event.type == "error" and event.message:find("^Reconnecting") then
    read_retry(event.message, reply, report)
  elseif event.type == "turn.completed" then
    local usage = event.usage or {}
    reply.complete, reply.conversation_tokens = true, (usage.input_tokens or 0) + (usage.output_tokens or 0)
  elseif event.type == "turn.failed" then
    reply.complete, reply.error = true, classify(event.error and event.error.message or "the turn failed")
  end
end

function codex.finish(result, reply)
  if reply.conversation_id then
    -- The live context is not in the stream, only in Codex's record of the conversation.
    local usage = wf.exec({ "sh", "-c", LAST_USAGE, reply.conversation_id }, { log = false }).stdout
    reply.context = tonumber(usage:match('"input_tokens":(%d+)') or "")
  elseif reply.resumed and not reply.error and result.stderr:find("thread/resume", 1, true) then
    reply.error = { kind = "lost_conversation", message = reply.stderr or "" }
  end
end

return codex
