-- Reading a verdict from what an agent wrote, and combining the verdicts of several.

local list = require("list")

local verdicts = {}

---@class review.Verdict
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

local TAG = [[(?i)<(/?)(?:plan|verification)-feedback\b([^<>]*)>]]
local ATTRIBUTE = [[(?i)\bverdict\s*=\s*["'“”]?([a-z_|/ -]*[a-z])]]
local ASSESSMENT = [[(?im)(["`]?)(?:overall assessment|(?:^|[.!] )[\s#*>-]*(?:final |overall )?verdict)[^\pL\pN]*]]
  .. [[(approved?|needs[ _]revision|major[ _]issues|not approved|reject(?:ed)?)(?:\b|_)]]
  .. [[([\s*"]*(?:or|\||/)[\s*"]*(?:needs|reject))?]]
local OBJECTION = [[(?im)^[\s#*]*overall assessment[^\pL\pN]*(?:needs[ _]revision|major[ _]issues|not approved)]]

---@param word any
---@return "approve"|"reject"|nil
local function meaning(word)
  return type(word) == "string" and WORDS[wf.text.trim(word):lower():gsub("[ -]", "_")] or nil
end

---A review given as fields, as the tool `submit_review` takes them.
---@param fields any
---@return review.Verdict?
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

---A review in JSON, or an assessment in words.
---@param text string
---@return "approve"|"reject"|nil
---@return string? feedback That of a review in JSON.
local function from_prose(text)
  local is_json, fields = pcall(wf.json.decode, wf.re.replace(wf.text.trim(text), [[\A```\w*|```\z]], ""))
  local review = is_json and verdicts.from_fields(fields)
  if review then
    return review.verdict, review.feedback
  end
  local verdict
  for _, found in ipairs(wf.re.find_all(text, ASSESSMENT)) do
    local is_quoted, lists_choices = found[1] ~= "", found[3]
    -- Where it gives both, the work has not been approved.
    verdict = verdict ~= "reject" and not is_quoted and not lists_choices and meaning(found[2]) or verdict
  end
  return verdict
end

---@class review.Element
---@field attribute string? The value of `verdict`.
---@field body string
---@field prominent boolean It begins a line, outside a code fence and outside any other element.

---The feedback tags that the writer means, leaving out those that a sentence only mentions. A rejection gets the
---benefit of the doubt.
---@param text string
---@return review.Element[]
local function elements(text)
  local fences = list.filter(wf.markdown.outline(text), function(block)
    return block.info
  end)
  local tags, is_inside = wf.re.find_all(text, TAG), false
  return list.map(tags, function(tag, index)
    local before, following = text:sub(math.max(1, tag.from - 80), tag.from - 1), tags[index + 1]
    local begins_line = ("\n" .. before):find("\n[ \t]*$") ~= nil
    local is_whole = tag[2]:find("/$") or following and following[1] == "/"
    local attribute = (wf.re.find(tag[2] --[[@as string]], ATTRIBUTE) or {})[1]
    if tag[1] == "/" then
      is_inside = false
    elseif begins_line or (is_whole or meaning(attribute) == "reject") and not is_inside and not before:find("`$") then
      local prominent = begins_line
        and not is_inside
        and not list.find(fences, function(fence)
          return fence.from < tag.from and tag.from < fence.to
        end)
      is_inside = begins_line and not tag[2]:find("/$")
      return {
        attribute = attribute,
        body = text:sub(tag.to + 1, following and following.from - 1),
        prominent = prominent,
      }
    end
  end)
end

---The verdict in the last feedback tag; failing that, and unless tags are required, one stated anywhere.
---An approval may be a quotation, so it overrides an earlier rejection only where it is prominent.
---@param text string
---@param require_tags boolean?
---@return review.Verdict?
function verdicts.read(text, require_tags)
  local found, verdict, feedback = elements(text), nil, nil
  for _, element in ipairs(found) do
    local said, details = from_prose(element.body)
    if element.attribute then
      said = wf.re.find(element.body, OBJECTION) and "reject" or meaning(element.attribute)
    end
    if said == "reject" or said and (verdict ~= "reject" or element.prominent) then
      verdict, feedback = said, details
    end
  end
  -- An assessment may stand before a tag that holds only the notes.
  if not verdict and not list.pluck(found, "attribute")[1] and (found[1] or not require_tags) then
    verdict, feedback = from_prose(text)
  end
  local untagged = wf.text.trim(wf.re.replace(text, [[\s*]] .. TAG .. [[\s*]], "\n\n"))
  return verdict and { verdict = verdict, feedback = feedback or untagged } or nil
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
---@param reviews review.Verdict[] At least one.
---@return "approve"|"reject"
function verdicts.combine(aggregation, reviews)
  local rejections = list.filter(reviews, function(review)
    return review.verdict == "reject"
  end)
  return REJECTS[aggregation](#rejections, #reviews) and "reject" or "approve"
end

return verdicts
