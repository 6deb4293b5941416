-- Gemini CLI, through its stream of JSON events.

local failures = require("wf.agent.failures")
local list = require("list")
local places = require("wf.places")

---Gemini CLI. See docs/agents.md.
local settings = wf.settings("gemini", {
  ---The program to start: a name on PATH, or a path.
  program = "gemini",
  ---Tools that a read-only call may use besides those that read files, such as `"google_web_search"`.
  read_only_tools = {},
  ---Words to add to its command line in every call.
  args = {},
})

local READING = { "read_file", "read_many_files", "list_directory", "glob", "grep_search", "update_topic" }

-- No approval mode is read-only: the model can enter plan mode, leave it, and then do anything.
local READ_ONLY_POLICY = [==[
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = %s
decision = "allow"
priority = 999

[[rule]]
mcpName = "wf"
toolName = "*"
decision = "allow"
priority = 999
]==]

-- No flag adds an MCP server. So a call with tools gets a home of its own, with one more extension and links to
-- everything in the user's: the login, the settings, and `tmp`, where conversations are kept.
local LINK_HOME = [[
theirs=${GEMINI_CLI_HOME:-$HOME}
mkdir -p "$theirs/.gemini/tmp" || exit
for entry in .env .agents .gemini/.env "$theirs"/.gemini/* "$theirs"/.gemini/extensions/*; do
  name=${entry#"$theirs"/}
  [ ! -e "$theirs/$name" ] || [ -e "$0/$name" ] || ln -s "$theirs/$name" "$0/$name" || exit
done
GEMINI_CLI_HOME=$0 exec "$@"]]

local LAST_USAGE = [[
grep -ho '"tokens":{[^}]*}' "${GEMINI_CLI_HOME:-$HOME}"/.gemini/tmp/*/chats/*-"$0".jsonl | tail -n 1]]

-- It exits with the HTTP status modulo 256; 41 is its own code for a failure to log in.
---@type table<integer, integer>
local STATUSES = { [41] = 401 }
for _, status in ipairs({ 401, 402, 403, 404, 413, 429, 500, 501, 502, 503, 504 }) do
  STATUSES[status % 256] = status
end

local LIST_FILES = "git ls-files --cached --others --exclude-standard 2>/dev/null || find . -type f"

---Given `@word` and no such path, it puts the name and the text of any file with a similar name in the word's place.
---@param request agent.Request
---@return string
local function protect_mentions(request)
  local prompt = request.prompt or ""
  if not prompt:find("@[%w_]") then
    return prompt
  end
  local files = wf.exec({ "sh", "-c", LIST_FILES }, { cwd = request.cwd, log = false, keep = 32 << 20 }).stdout
  local protected = prompt:gsub("(\\?)@([%w_][%w_./-]*)", function(escape, word)
    local name = word:gsub("[./]+$", "")
    local is_path = wf.re.find(files, ("(?m)^(\\./)?%s(/|$)"):format(wf.re.escape(name)))
    local is_similar = wf.re.find(files, "(?i)" .. wf.re.escape(name))
    return escape == "" and is_similar and not is_path and "\\@" .. word or nil
  end)
  return protected == prompt and prompt or protected .. "\n\n(Above, `\\@` stands for a plain `@`.)"
end

---@param request agent.Request
---@return string[]
local function permissions(request)
  if not request.read_only then
    return { "--approval-mode", "yolo" }
  end
  local policy = request.directory .. "/read-only.toml"
  wf.fs.write(policy, READ_ONLY_POLICY:format(wf.json.encode(list.concat(READING, settings.read_only_tools))))
  return { "--policy", policy, "--allowed-mcp-server-names", "wf", "--approval-mode", "default" }
end

---@param server wf.ToolServer
---@param home string
---@return string[] launcher
local function home_with_tools(server, home)
  -- The call's own limits apply instead of this one.
  local entry = { command = server.command, args = server.args, timeout = 24 * 3600 * 1000 }
  local extension = { name = "wf", version = "1.0.0", mcpServers = { wf = entry } }
  wf.fs.write(home .. "/.gemini/extensions/wf/gemini-extension.json", wf.json.encode(extension))
  return { "sh", "-c", LINK_HOME, home }
end

---@type agent.Adapter
local gemini = {
  program = settings.program,
  install = "npm install -g @google/gemini-cli",
  login = "run `gemini` and then /auth, or set GEMINI_API_KEY",
  takes = { tools = true, directory = true },
  reports = "tokens",
  slash_commands = true,
  command = function(request)
    local argv = list.concat(
      request.server and home_with_tools(request.server, request.directory) or {},
      { settings.program, "--output-format", "stream-json" },
      permissions(request),
      request.model and { "--model", request.model } or {},
      request.conversation_id and { "--resume", request.conversation_id } or {},
      settings.args,
      request.args
    )
    local env = { GEMINI_CLI_TRUST_WORKSPACE = "true" }
    return { argv = argv, stdin = protect_mentions(request), env = env, facts = { cwd = request.cwd } }
  end,
}

function gemini.interactive(conversation_id)
  return { settings.program, "--resume", conversation_id }
end

function gemini.read(event, reply, report)
  local facts = reply.facts
  if event.type == "init" then
    reply.conversation_id = event.session_id
  elseif event.type == "message" and event.role == "assistant" then
    reply.retrying = nil
    facts.asking = false
    facts.pieces = facts.pieces or {}
    table.insert(facts.pieces, event.content)
  elseif event.type == "tool_use" then
    -- Only what follows the last tool is the answer.
    if facts.pieces then
      report(nil, table.concat(facts.pieces))
    end
    -- Tools that it asks for together are one turn.
    if not facts.asking then
      reply.turns = (reply.turns or 0) + 1
    end
    reply.retrying = nil
    facts.asking = true
    facts.pieces = nil
    local input = event.parameters or {}
    report(event.tool_name, input.command or input.file_path or input.pattern or input.dir_path or input.query)
  elseif event.type == "tool_result" then
    facts.asking = false
  elseif event.type == "error" then
    facts.error = event.message
  elseif event.type == "result" then
    reply.complete = true
    reply.text = table.concat(facts.pieces or {})
    local stats = event.stats or {}
    reply.tokens = stats.total_tokens
    if reply.tokens and stats.input_tokens then
      -- The rest of the total is thinking, which is billed as output.
      reply.usage =
        { input = stats.input_tokens, cached = stats.cached or 0, output = reply.tokens - stats.input_tokens }
    end
    if event.status ~= "success" then
      reply.error = { kind = "failed", message = event.error and event.error.message or facts.error or "it failed" }
    elseif reply.text ~= "" then
      report(nil, reply.text)
    end
  end
end

function gemini.read_stderr(line, reply, report)
  local retry = line:find("^Attempt %d+ failed") and wf.text.head(line, 200)
  if retry then
    report("retry", retry)
    local failure = failures.classify(line)
    if failure.kind == "account" then
      reply.error = { kind = "account", message = wf.text.head(line, 600) }
      reply.hopeless = true
    else
      reply.retrying = { kind = failure.kind == "usage_limit" and "usage_limit" or "unavailable", message = retry }
    end
  end
end

function gemini.finish(result, reply)
  if reply.error and not reply.hopeless then
    reply.error = failures.classify(reply.error.message, STATUSES[result.code])
  elseif not reply.conversation_id and STATUSES[result.code] then
    reply.error = failures.classify(reply.stderr or "", STATUSES[result.code])
  elseif not reply.conversation_id and result.stderr:find("Error resuming session", 1, true) then
    reply.error = { kind = "lost_conversation", message = reply.stderr or "" }
  end
  if reply.conversation_id then
    -- The live context is not in the stream, only in Gemini's record of the conversation.
    local usage = places.ask_agents_home({ "sh", "-c", LAST_USAGE, reply.conversation_id:sub(1, 8) }, reply.facts.cwd)
    reply.context = tonumber(usage:match('"input":(%d+)') or "")
  end
end

return gemini
