-- Where the values of a JSON document stand in its text, so that one can be changed without laying out the rest again.

local spans = {}

---@class plan.Span
---@field from integer
---@field to integer
---@field key string? For a member of an object, as written; `key_from` is where its opening quote stands.
---@field key_from integer?
---@field [integer] plan.Span Its members or elements.

---@param text string
---@param from integer
---@return integer
local function string_end(text, from)
  local at = text:find('["\\]', from + 1) --[[@as integer]]
  while text:byte(at) ~= 34 do
    at = text:find('["\\]', at + 2) --[[@as integer]]
  end
  return at
end

---The first value at or after `position`. The text must be valid JSON.
---@param text string
---@param position integer
---@return plan.Span
function spans.read(text, position)
  local from = text:find('[%w"{%[-]', position) --[[@as integer]]
  local first = text:sub(from, from)
  if first == '"' then
    return { from = from, to = string_end(text, from) }
  elseif first ~= "{" and first ~= "[" then
    return { from = from, to = text:match("^[%w.+-]+()", from) - 1 }
  end
  local span = { from = from }
  local at = text:match("^%s*()", from + 1)
  while not text:find("^[%]}]", at) do
    local key_to = first == "{" and string_end(text, at)
    local member = spans.read(text, key_to and key_to + 1 or at)
    if key_to then
      member.key, member.key_from = text:sub(at + 1, key_to - 1), at
    end
    table.insert(span, member)
    at = text:match("^[%s,]*()", member.to + 1)
  end
  span.to = at
  return span
end

return spans
