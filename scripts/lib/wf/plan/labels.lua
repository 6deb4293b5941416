-- Lines of the form `**Label**: value`.

local markers = require("wf.plan.markers")

local labels = {}

---@class plan.Field
---@field label string In lower case.
---@field start integer Where the value starts in the line.
---@field stop integer Where it ends.
---@field bold boolean

local NAME = "^%s*([*_]*) *([%a\x80-\xFF][%a\x80-\xFF _-]*)"
local FORMS = {
  NAME .. "%**%s?:[*_]*()",
  NAME .. "%** ?%b()%**:%**()",
  "^%s*(%*%*)(%a[%a ]*)%*%*%s+%-%s()",
  "^%s*(%*%*)(%a[%a ]*)%*%*()%s*$",
  "^%s*(%*%*)(Depends on)%*%*()",
}

---`**Label**: value`, `**Label:** value`, `**Label** - value` or `label: value`, perhaps after an emoji.
---@param line string
---@return string? label In lower case.
---@return integer? start Where the value starts.
---@return boolean? bold
function labels.read(line)
  local head = line:sub(1, 60)
  local plain = head
  if not (head:find(":", 1, true) or head:find("：", 1, true) or head:find("^%s*%*%*")) or head:find("^%[") then
    return nil -- Most lines end here, before any slow pattern.
  elseif head:find("[\x80-\xFF]") then
    head = head:gsub("：", ":  "):gsub("\u{a0}", "  ")
    plain = head:gsub("\u{2014} ", "  - "):gsub("[\x80-\xFF]+", markers.blank_out)
  end
  for _, form in ipairs(FORMS) do
    local stars, label, after = plain:match(form)
    if label then
      local start = head:match("^%s*()", after)
      return wf.text.trim((label:lower():gsub("[ _-]+", " "))), line:match("^%s*()", start), #stars > 1
    end
  end
end

---The labelled values in a line. There may be several: `**Size**: M | **Depends on**: 1`.
---@param line string
---@return plan.Field[]
function labels.fields(line)
  local fields = {}
  local from = 1 ---@type integer?
  while from do
    local stop, last = line:find(" | **", from, true)
    if not stop then
      stop, last = line:find(" · **", from, true)
    end
    stop = stop and stop - 1 or #line
    local label, start, bold = labels.read(line:sub(from, stop))
    if label then
      table.insert(fields, { label = label, start = from + start - 1, stop = stop, bold = bold })
    end
    from = last and last - 1
  end
  return fields
end

---A value with the lines that it runs on to, for as long as it is plainly unfinished.
---@param value string
---@param following string The rest of its paragraph.
---@return string
function labels.unwrap(value, following)
  for line in following:sub(1, 2000):gmatch("[^\r\n]+") do
    local is_open = value:gsub("%b()", ""):find("(", 1, true)
    if
      not (is_open or value:find("^%s*$") or value:find("[,&+]%s*$") or value:find("%sand%s*$"))
      or line:find("^%s*%*%*")
    then
      break
    end
    value = value .. " " .. line
  end
  return value
end

return labels
