-- Single fields of YAML front matter, with the places where they stand. Agents often write YAML that is not valid as a
-- whole, so each field is taken by itself.

local sources = require("plan.source")

local front_matter = {}

---@class plan.YamlField
---@field text string As written, from after its colon to the next field.
---@field from integer Where that starts.
---@field word string Its first line, without quotes or a comment.
---@field word_from integer

---@param text string
---@param from integer
---@return plan.YamlField
local function new_field(text, from)
  local start, word = text:match("^[ \t]*[\"']?()([^\r\n]*)")
  word = wf.text.trim((word:gsub("%s#.*", ""))):gsub("[\"']$", "")
  return { text = text, from = from, word = word, word_from = from + start - 1 }
end

---The fields of a mapping that is `text`, whose first line sets the indentation.
---@param text string
---@param from integer Where it stands in its file.
---@return table<string, plan.YamlField>
function front_matter.mapping(text, from)
  local starts, fields = {}, {}
  local margin ---@type string?
  for line, offset in sources.lines(text) do
    local indent, key, after = line:match("^(%s*)([%a_][%w_-]*):()")
    -- A tab has no width in YAML, so after one the next field says where they all stand.
    local is_unsure = #starts == 1 and margin and margin:find("\t", 1, true)
    margin = is_unsure and indent or margin or indent
    if key and indent == margin then
      table.insert(starts, { key = key, line = offset, value = offset + after - 1 })
    end
  end
  for place, start in ipairs(starts) do
    local to = starts[place + 1] and starts[place + 1].line - 1 or #text
    fields[start.key] = new_field(text:sub(start.value, to), from + start.value - 1)
  end
  return fields
end

---The fields of the file's front matter, and the position after it.
---@param source plan.Source
---@return table<string, plan.YamlField>
---@return integer body
function front_matter.read(source)
  local block = source.text:find("^[\xEF\xBB\xBF]*%-%-%-") and source.blocks[1]
  if not block or block.kind ~= "front_matter" then
    return {}, 1
  end
  local from = source.text:match("^[^\r\n]*\r?\n?()", block.from)
  return front_matter.mapping(source.text:sub(from, from + #block.text - 1), from), block.to + 1
end

---The field's value; its first line if it is not valid YAML.
---@param field plan.YamlField?
---@return any
function front_matter.value(field)
  if not field then
    return nil
  end
  local ok, decoded = pcall(wf.yaml.decode, "value:" .. field.text)
  if ok and type(decoded) == "table" then
    return decoded.value
  end
  return field.word
end

---A mark for a field that is one word, such as a status.
---@param source plan.Source
---@param field plan.YamlField
---@param fields { done: any, blank: string?, now: function? }
---@return plan.Mark
function front_matter.mark(source, field, fields)
  local mark = sources.mark(source, "status", field.word_from, field.word_from + #field.word - 1, fields)
  if mark.done and field.word_from == field.from then
    mark.done = " " .. mark.done
  end
  return mark
end

return front_matter
