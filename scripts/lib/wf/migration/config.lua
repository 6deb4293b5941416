-- `--config`: the `workflow.yaml` of planning-agent.

local consult = require("wf.consult")
local list = require("list")
local settings = require("wf.consult.settings")
local topics = require("wf.planning.topic")

local config = {}

---@class migration.Config
---@field path string?
---@field agents table<string, table>
---@field planning { agent: string, max_turns: integer? }?
---@field reviewers { agent: string, id: string?, prompt: string? }[]
---@field rules { aggregation: string?, require_tags: boolean?, on_all_failed: string? }
---@field policy consult.Policy?
---@field verification { enabled: boolean?, max_iterations: integer?, verifying: table?, fixing: table? }

---@type wf.Argument
config.arg = { "--config", type = "path", value = "YAML", help = "Take the agents and rules from a workflow.yaml" }

local ROLE = { agent = "string", max_turns = "positive" }

---A table with named keys is a mapping; `each` stands for any key, and `items` for a list's.
local SCHEMA = {
  agents = {
    each = {
      command = "string",
      args = { items = "word" },
      allowed_tools = { items = "string" },
      session_persistence = {
        enabled = "boolean",
        strategy = { one_of = { "stateless", "conversation_resume", "resume_latest" } },
      },
    },
  },
  workflow = {
    planning = ROLE,
    reviewing = {
      agents = { items = { agent = "string", id = "word", prompt = "string" }, or_names = true },
      aggregation = { one_of = settings.AGGREGATIONS },
      require_plan_feedback_tags = "boolean",
      sequential = "boolean", -- ignored: reviewers always work at once
    },
  },
  failure_policy = {
    max_retries = "count",
    backoff_secs = "count",
    on_all_reviewers_failed = { one_of = settings.WHEN_ALL_FAIL },
  },
  verification = { enabled = "boolean", max_iterations = "positive", verifying = ROLE, fixing = ROLE },
}

---@param value any
---@param kind string
---@return any fits
---@return string expected
local function fits(value, kind)
  if kind == "positive" then
    return settings.positive(value)
  elseif kind == "count" then
    return math.type(value) == "integer" and value >= 0, "a whole number, 0 or more"
  elseif kind == "word" then
    return type(value) == "string" or type(value) == "number", "text"
  end
  return type(value) == kind, kind == "boolean" and "true or false" or "text"
end

---@param path string
---@param message string
---@param hint string?
local function refuse(path, message, hint)
  wf.fail({ kind = "settings", message = ("%s: %s"):format(path, message), hint = hint or "correct the file" })
end

---@param path string
---@param place string
---@param value any
---@param schema any
local function validate(path, place, value, schema)
  local ok, expected
  if type(schema) == "string" then
    ok, expected = fits(value, schema)
  elseif schema.one_of then
    ok, expected = list.set(schema.one_of)[value], "one of " .. list.show(schema.one_of)
  else
    ok = type(value) == "table" and (next(value) == nil or (value[1] ~= nil) == (schema.items ~= nil))
    expected = schema.items and "a list" or "a mapping"
  end
  if not ok then
    refuse(path, ("%s must be %s"):format(place == "" and "the file" or "`" .. place .. "`", expected))
  end
  for key, member in pairs(type(value) == "table" and value or {}) do
    local inner = schema.items or schema.each or schema[key]
    local name = place == "" and key or place .. "." .. key
    if inner then
      value[key] = schema.or_names and type(member) == "string" and { agent = member } or member
      validate(path, name, value[key], inner)
    elseif place:find("^workflow") then
      refuse(path, ("there is no key `%s`"):format(name), "the keys there are " .. list.show(list.keys(schema)))
    else
      wf.log(("%s: `%s` means nothing to wf, and is ignored"):format(path, name), "warn")
    end
  end
end

---Reads and validates the file. With no path, the result sets nothing.
---@param path string?
---@return migration.Config
function config.read(path)
  local file = {}
  if path then
    local text = topics.read(path)
    local ok, decoded = pcall(wf.yaml.decode, text)
    file = ok and decoded or refuse(path, ok and "the file is empty" or decoded.message)
    validate(path, "", file, SCHEMA)
  end
  local workflow, failures = file.workflow or {}, file.failure_policy or {}
  local reviewing = workflow.reviewing or {}
  if reviewing.agents and not reviewing.agents[1] then
    refuse(path --[[@as string]], "`workflow.reviewing.agents` names no reviewer", "name at least one")
  end
  return {
    path = path,
    agents = file.agents or {},
    planning = workflow.planning,
    reviewers = reviewing.agents or {},
    rules = {
      aggregation = reviewing.aggregation,
      require_tags = reviewing.require_plan_feedback_tags,
      on_all_failed = failures.on_all_reviewers_failed,
    },
    policy = {
      max_retries = failures.max_retries or settings.failures.max_retries,
      backoff = failures.backoff_secs or settings.failures.backoff,
    },
    verification = file.verification or {},
  }
end

---Words that wf gives a CLI itself, with a value after them or not. Among them are all that grant permissions.
local ALONE =
  [[\A(?:exec|-|-p|--print|--prompt|--json|--verbose|--skip-git-repo-check|--include-partial-messages|-y|--yolo|--full-auto|--(?:allow-)?dangerously-.*)\z]]
local WITH_VALUE =
  [[\A(-m|--model|-o|--output-format|-s|--sandbox|-a|--ask-for-approval|--approval-mode|--permission-mode|--(?:allowedTools|allowed-tools|tools))(?:=(.*))?\z]]

---Takes out of a command line the words that wf gives itself.
---@param words (string|number)[]
---@return string[] kept
---@return string? model
local function sift(words)
  local kept = wf.json.array()
  local model
  local owner -- The option whose value may come next.
  for _, word in ipairs(list.map(words, tostring)) do
    local option = wf.re.find(word, WITH_VALUE)
    local value
    if option then
      owner, value = option[1], option[2]
    elseif owner and word:sub(1, 1) ~= "-" then
      value = word
    else
      owner = nil
      if not wf.re.find(word, ALONE) then
        table.insert(kept, word)
      end
    end
    if value and (owner == "-m" or owner == "--model") then
      model = value
    end
    -- Only the lists of tools take more than one value.
    if owner and value and not owner:lower():find("tools$") then
      owner = nil
    end
  end
  return kept, model
end

---The adapter, for a copy of its program at another path.
---@param adapter agent.Adapter
---@param path string
---@return agent.Adapter
local function relocated(adapter, path)
  local function command(request)
    local invocation = adapter.command(request)
    invocation.argv = list.map(invocation.argv, function(word)
      return word == adapter.program and path or word
    end)
    return invocation
  end
  return setmetatable({ program = path, command = command }, { __index = adapter })
end

---The seat for a role that the file fills. A command that wf has no adapter for gets the prompt on standard input.
---@param file migration.Config
---@param role string
---@param entry { agent: string?, max_turns: integer? }
---@param model string? Over the file's.
---@return consult.Seat
function config.seat(file, role, entry, model)
  local declared = file.agents[entry.agent]
  if not (declared and declared.command) then
    refuse(
      file.path --[[@as string]],
      ("the %s agent `%s` has no `command` under `agents`"):format(role, entry.agent or ""),
      "define it there, or use one of: " .. list.show(list.keys(file.agents))
    )
  end
  local name = declared.command:match("[^/]*$")
  local seat
  local adapter = list.set(wf.modules("agents"))[name] and require("agents." .. name) or {}
  local args, own_model = sift(declared.args or {})
  if adapter.program and name == declared.command then
    seat = consult.seat(role, { agent = name, model = model or own_model })
  elseif not wf.which(declared.command) then
    return wf.fail({
      kind = "needs",
      message = ("%s: the agent `%s` needs `%s`, which is not installed"):format(
        file.path,
        entry.agent,
        declared.command
      ),
      hint = "install it, or correct `command`; its arguments go in `args`",
    })
  elseif adapter.program then
    seat = { agent = { name = name, adapter = relocated(adapter, declared.command), model = model or own_model } }
  else
    local words = list.concat({ declared.command }, list.map(declared.args or {}, tostring))
    seat = consult.seat(role, { agent_cmd = wf.text.quote(words) })
  end
  seat.args = adapter.program and args
  local persistence = declared.session_persistence or {}
  seat.stateless = persistence.enabled == false or persistence.strategy == "stateless"
  seat.max_turns = entry.max_turns
  seat.policy = file.policy
  return seat
end

---The seat for a workflow's main role: the flags, else the file's entry, else the settings.
---@param file migration.Config
---@param role string
---@param entry table?
---@param args table
---@return consult.Seat
function config.lead(file, role, entry, args)
  if entry and entry.agent and not (args.agent or args.agent_cmd) then
    return config.seat(file, role, entry, args.model)
  end
  local seat = consult.seat(role, args)
  seat.max_turns = entry and entry.max_turns
  seat.policy = file.policy
  return seat
end

return config
