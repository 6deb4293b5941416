-- How a title counts: "Step 2: Title", "Paso 2", "第2步", "2. Title" or "B. Title". The noun may be any word.

local headings = require("wf.plan.headings")
local markers = require("wf.plan.markers")

local counting = {}

local NUMBERED = "section"

---The words at the start of a title that could be the noun.
---@param plain string
---@return string[]
local function nouns_in(plain)
  local text = plain:lower():gsub("^%s*%b[]", ""):gsub("^%s*%d[%d.]*%s+", ""):gsub("^%s*implementation ", "")
  local first, second = text:match("^%s*([%a\x80-\xFF]+) ?([%a\x80-\xFF]*)")
  local counter = text:match("^%s*第%s*%d+%s*([\x80-\xFF]+)") or text:match("^%s*第...([\x80-\xFF]+)")
  counter = counter or text:match("^%s*%d+([\x80-\xFF]+)")
  if counter then
    return { counter:sub(1, 6), counter:sub(1, 3) }
  elseif first and #second > 3 then
    return { first, first .. " " .. second }
  end
  return { first }
end

---@param title string
---@return plan.Heading? count With only `id`, `noun`, `start`, `rest` and `firm`.
function counting.read(title)
  local plain = markers.blank_out(wf.text.head(title, 100)):gsub("：", ":  ")
  for _, noun in ipairs(nouns_in(plain)) do
    local count = utf8.len(noun) and headings.named({ noun })(title)
    if count and count.id then
      return count
    end
  end
  local count = headings.numbered(title)
  if count then
    return count
  end
  local start, id, rest = plain:match("^%s*()(%u%d*)()[.):]%s")
  return id and { id = id, noun = NUMBERED, start = start, rest = rest, firm = true }
end

---@param count plan.Heading
---@return string? noun Nil for a bare number or letter.
function counting.noun(count)
  return count.noun ~= NUMBERED and count.noun or nil
end

return counting
