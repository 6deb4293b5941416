-- Answers that must fit a JSON Schema. A CLI's own support only makes that likelier; each is validated here.

local list = require("list")

local answers = {}

local MOST_TRIES = 3
local REQUEST = "%s\n\nYour final message must be JSON that fits this JSON Schema, and nothing else:\n%s"
local AGAIN = "That answer cannot be used: %s\n\nGive it again, mended, as JSON and nothing else."
local RECAP = "%s\n\nYour earlier answer was:\n%s"

---Where JSON may stand in a message, the likeliest first.
---@param text string
---@return string[]
local function candidates(text)
  local fenced = wf.re.find_all(text, [[(?ms)^\s*```\w*[ \t\r]*\n(.*?)^\s*```]])
  local found = { wf.text.trim(text) }
  for index = #fenced, 1, -1 do
    table.insert(found, fenced[index][1])
  end
  local last_line = wf.re.find(found[1], "(?m)^.*\\z")
  local bracketed = wf.re.find(text, "(?s)[{\\[].*[}\\]]")
  return list.concat(found, list.pluck({ last_line, bracketed }, "text"))
end

---@param text string
---@param schema table
---@return any value
---@return string? problem
local function read(text, schema)
  local json = list.find(candidates(text), function(candidate)
    return pcall(wf.json.decode, candidate)
  end)
  local problems = wf.json.problems(json or text, schema)
  if problems[1] then
    return nil, table.concat(problems, "; ")
  end
  return wf.json.decode(json --[[@as string]])
end

---Whether it is of the strict kind that OpenAI's API demands: every object closed, with all its properties required.
---@param schema any
---@return boolean
function answers.is_strict(schema)
  if type(schema) ~= "table" then
    return false
  end
  local is_required = list.set(schema.required or {})
  for name, property in pairs(schema.properties or {}) do
    if not is_required[name] or not answers.is_strict(property) then
      return false
    end
  end
  local known = list.set({ "type", "properties", "required", "additionalProperties", "items", "enum", "description" })
  local is_plain = type(schema.type) == "string"
    and not list.find(list.keys(schema), function(keyword)
      return not known[keyword]
    end)
  if schema.type == "object" then
    return is_plain and schema.additionalProperties == false and schema.properties ~= nil
  end
  return is_plain and (schema.type ~= "array" or answers.is_strict(schema.items))
end

---Makes the call, and again for an answer that does not fit.
---@param call agent.Call
---@param make fun(call: agent.Call): agent.Reply
---@return agent.Reply
function answers.obtain(call, make)
  local schema = call.schema --[[@as table]]
  wf.json.problems("null", schema) -- A schema that is wrong is refused before it is paid for.
  local own = { conversation = {} }
  for name, value in pairs(call) do
    own[name] = value
  end
  local whole = REQUEST:format(call.prompt, wf.json.encode(schema))
  local cost, reply, problem
  local tokens = 0
  own.prompt = whole
  for _ = 1, MOST_TRIES do
    reply = make(own --[[@as agent.Call]])
    if reply.cost then
      cost = (cost or 0) + reply.cost
    end
    tokens = tokens + (reply.tokens or 0)
    reply.cost, reply.tokens = cost, tokens
    if not reply.error then
      reply.value, problem = read(reply.text, schema)
    end
    if reply.error or not problem then
      return reply
    end
    wf.log(("  the answer from %s cannot be used: %s"):format(reply.agent.name, wf.text.head(problem, 300)))
    own.prompt = AGAIN:format(problem)
    own.briefing = RECAP:format(whole, wf.text.head(reply.text, 20000))
  end
  reply.error = { kind = "invalid", message = "its answer does not fit the schema: " .. problem }
  return reply
end

return answers
