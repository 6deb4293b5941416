-- What an API's or a CLI's own error means. Never give this a model's words: they may mention any error without being one.

local list = require("list")

local failures = {}

---@alias failures.Rule { [1]: agent.ErrorKind, [2]: string }

-- Services send these under a status that means something else, such as 400 or 429.
---@type failures.Rule[]
local DESPITE_STATUS = {
  { "overflow", [[ran out of room|context[ _](window|length)|prompt is too long|input token count.*exceeds]] },
  { "usage_limit", [[hit your usage limit|usage limits?\b.*(regain access|try again at|resets?\b)]] },
  { "account", [[out of credit|credit balance|insufficient[ _](quota|credit|funds|balance)|payment required]] },
  { "account", [[spend(ing)? (cap|limit)|upgrade to plus|\blimit: 0\b]] },
  { "account", [[(organi[sz]ation|account) (has been|is) (disabled|suspended|deactivated)|disabled organi[sz]ation]] },
}

---@type table<integer, agent.ErrorKind>
local STATUSES = {
  [401] = "credentials",
  [402] = "account",
  [403] = "account",
  [404] = "model",
  [408] = "unavailable",
  [413] = "overflow",
  [429] = "usage_limit",
}

---@type failures.Rule[]
local OTHERWISE = {
  { "credentials", [[API key (is missing|not valid|expired)|(invalid|incorrect)[ _x-]+api[ _-]key|not logged in]] },
  { "credentials", [[authentication (failed|required)|no authentication information|token could not be refreshed]] },
  { "model", [[\bmodels?\b.{0,80}(not found|does not exist|not supported|not available)|model_?not_?found]] },
  { "model", [[(unknown|invalid|unsupported) model]] },
  { "lost_conversation", [[tool_use.{0,40}without.{0,20}tool_result|no tool output found|followed by tool messages]] },
  { "lost_conversation", [[encrypted.content|function response (parts|turn)|thought.signature]] },
  { "overflow", [[request.too.large]] },
  { "usage_limit", [[usage limit|rate.limit|too many requests|quota|resource.{0,10}exhausted|exhausted your]] },
  { "unavailable", [[overloaded|at capacity|high demand|service unavailable|stream disconnected|network]] },
  { "unavailable", [[error sending request|connection (failed|error)|cannot connect to API|fetch failed]] },
  { "unavailable", [[ECONN|ENOTFOUND|ETIMEDOUT|EAI_AGAIN]] },
}

---@param rules failures.Rule[]
---@param message string
---@return agent.ErrorKind?
local function match(rules, message)
  local rule = list.find(rules, function(candidate)
    return wf.re.find(message, "(?i)" .. candidate[2])
  end)
  return rule and rule[1]
end

---@param message string
---@return integer?
local function stated_status(message)
  local found = wf.re.find(message, [[(?i)(?:^|\b(?:status|HTTP|error)[:= ]{1,2})([45]\d\d)\b]])
  return found and math.tointeger(tonumber(found[1]))
end

---Reads "try again at Jan 1st, 2030 12:00 AM", which is in local time and has no date if that is today.
---@param message string
---@return number?
local function local_reset(message)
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
---@return number?
local function reset_time(message)
  local dated = wf.re.find(message, [[regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC]])
  if dated then
    return wf.time.parse(("%sT%s:00Z"):format(dated[1], dated[2]))
  end
  local delay = wf.re.find(message, [[(?i)(?:retry|reset|try again) (?:after|in) ((?:[\d.]+(?:ms|[hms]))+)]])
  local seconds = delay and wf.time.seconds(delay[1] or "")
  return seconds and wf.now() + seconds or local_reset(message)
end

---@param message string
---@param status integer? The HTTP status, if it is known apart from the message.
---@return agent.Error
function failures.classify(message, status)
  status = status or stated_status(message) or 0
  local kind = match(DESPITE_STATUS, message)
    or STATUSES[status]
    or status >= 500 and "unavailable"
    or match(OTHERWISE, message)
    or "failed"
  return { kind = kind, message = message, reset_at = reset_time(message) }
end

---Whether waiting is the remedy.
---@param failure agent.Error
---@return boolean
function failures.is_passing(failure)
  return failure.kind == "usage_limit" or failure.kind == "unavailable"
end

return failures
