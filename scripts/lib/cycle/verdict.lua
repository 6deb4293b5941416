-- Reading a verdict from what an agent wrote, and combining the verdicts of several.

local list = require("list")

local verdicts = {}

---@class cycle.Verdict
---@field verdict "approve"|"reject"
---@field feedback string

local WORDS = {
  approve = "approve",
  approved = "approve",
  reject = "reject",
  rejected = "reject",
  needs_revision = "reject",
  major_issues = "reject",
  not_approved = "reject",
}

-- A tag that follows a backtick is only being talked about.
local ELEMENT =
  [[(?is)(?:\A|[^`])<(?:plan|verification)-feedback\b([^<>]*)>(.*?)(?:</(?:plan|verification)-feedback\s*>|\z)]]
local TAG = [[(?i)\s*</?(?:plan|verification)-feedback\b[^<>]*>\s*]]
local ATTRIBUTE = [[(?i)\bverdict\s*=\s*["'“”]?([a-z_|/ -]*[a-z])]]
local ASSESSMENT =
  [[(?im)(?:overall assessment|^[\s#*>-]*(?:final |overall )?verdict)[^\pL\pN]*(approved?|needs[ _]revision|major[ _]issues|not approved|reject(?:ed)?)(?:\b|_)([\s*"]*(?:or|\||/)[\s*"]*needs)?]]

---@param word any
---@return "approve"|"reject"|nil
local function meaning(word)
  return type(word) == "string" and WORDS[wf.text.trim(word):lower():gsub("[ -]", "_")] or nil
end

---A review given as fields, as the tool `submit_review` takes them.
---@param fields any
---@return cycle.Verdict?
function verdicts.from_fields(fields)
  local verdict = type(fields) == "table" and meaning(fields.verdict)
  if not verdict then
    return nil
  end
  local function text(value)
    return type(value) == "string" and value ~= "" and value or nil
  end
  local parts = { text(fields.summary) }
  for _, section in ipairs({ { "critical_issues", "Critical issues" }, { "recommendations", "Recommendations" } }) do
    local given = fields[section[1]]
    local items = list.map(type(given) == "table" and given or { given }, text)
    parts[#parts + 1] = items[1] and ("## %s\n\n- %s"):format(section[2], table.concat(items, "\n- "))
  end
  parts[#parts + 1] = text(fields.full_feedback)
  return { verdict = verdict, feedback = table.concat(parts, "\n\n") }
end

---@param text string
---@param feedback string
---@return cycle.Verdict?
local function from_prose(text, feedback)
  local is_json, fields = pcall(wf.json.decode, wf.re.replace(text, [[\A```\w*|```\z]], ""))
  local verdict
  for _, found in ipairs(wf.re.find_all(text, ASSESSMENT)) do
    -- A list of the choices is no verdict, and where it gives both the work has not been approved.
    verdict = verdict ~= "reject" and not found[2] and meaning(found[1]) or verdict
  end
  return is_json and verdicts.from_fields(fields) or verdict and { verdict = verdict, feedback = feedback } or nil
end

---The verdict in the last feedback tag; failing that, and unless tags are required, one stated anywhere.
---@param text string
---@param require_tags boolean?
---@return cycle.Verdict?
function verdicts.read(text, require_tags)
  local element = table.remove(wf.re.find_all(text, ELEMENT))
  -- A bare mention of the tag may have swallowed the real one.
  local inner = element and wf.text.trim(element[1]) == "" and wf.re.find(element[2], ELEMENT)
  element = inner or element
  local attribute = element and wf.re.find(element[1], ATTRIBUTE)
  local untagged = wf.text.trim(wf.re.replace(text, TAG, "\n\n"))
  if attribute then
    local verdict = meaning(attribute[1])
    return verdict and { verdict = verdict, feedback = untagged } or nil
  end
  return element and from_prose(wf.text.trim(element[2]), untagged)
    or (element or not require_tags) and from_prose(text, untagged)
    or nil
end

---@type table<string, fun(rejections: integer, reviews: integer): boolean>
local REJECTS = {
  any_rejects = function(rejections)
    return rejections > 0
  end,
  all_reject = function(rejections, reviews)
    return rejections == reviews
  end,
  majority = function(rejections, reviews)
    return rejections > reviews / 2
  end,
}

---@param aggregation string
---@param reviews cycle.Verdict[] At least one.
---@return "approve"|"reject"
function verdicts.combine(aggregation, reviews)
  local rejections = list.filter(reviews, function(review)
    return review.verdict == "reject"
  end)
  return REJECTS[aggregation](#rejections, #reviews) and "reject" or "approve"
end

return verdicts
