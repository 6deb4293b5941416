-- The status of a unit that is a line of running text: an item of a list, or a cell of a table.

local markers = require("wf.plan.markers")
local sources = require("plan.source")

local inline = {}

---@class plan.Inline
---@field status plan.Status?
---@field title string
---@field marks plan.Mark[]

---A marker at the end of the line, or just after its bold title. One in mid-sentence is part of the sentence.
---@param line string
---@return plan.Marker?
local function closing_marker(line)
  local found = #line <= 500 and markers.find(line) or {}
  local marker = found[#found]
  if not marker then
    return nil
  end
  local after_title = line:match("^%*%*.-%*%*%s*()") or 0
  local is_last = not line:find("%w", marker.to + 1)
  return (marker.from <= after_title or is_last) and marker or nil
end

---A marker that ends a wrapped text. It must be in brackets, as a bare sign there may be detail: "Expected: ✅".
---@param text string
---@return plan.Marker?
local function wrapped_marker(text)
  local start = text:match("^.*\n()")
  local marker = start and closing_marker(text:sub(start))
  if not (marker and wf.re.find(marker.text, "^[(\\[（【]")) then
    return nil
  end
  marker.from, marker.to = marker.from + start - 1, marker.to + start - 1
  local is_code = text:find("^[%w`]", marker.from - 1)
  return not is_code and marker or nil
end

---@param source plan.Source
---@param from integer Where `text` starts.
---@param text string
---@param marker plan.Marker
---@return plan.Mark
local function wrapped_mark(source, from, text, marker)
  local space = text:sub(1, marker.from - 1):match("%S( )$") or ""
  local done = marker.status ~= "done" and space .. "(done)" or nil
  return sources.mark(
    source,
    "marker",
    from + marker.from - 1 - #space,
    from + marker.to - 1,
    { done = done, blank = "" }
  )
end

---Reads the text that starts at `from`. If it has no marker and `needs_marker`, it gains a `✅` in front once done.
---@param source plan.Source
---@param from integer
---@param text string Its first line has the title.
---@param needs_marker boolean
---@return plan.Inline
function inline.read(source, from, text, needs_marker)
  local line = text:match("^[^\r\n]*")
  local opening = line:match("^%b[]%s+") or line:match("^[\xE2\xF0][\x80-\xBF]+\u{fe0f}%s*")
  opening = opening or line:match("^[\xE2\xF0][\x80-\xBF]+%s*") or ""
  local first = markers.find(wf.text.trim(opening))[1]
  opening = first and opening or ""
  local rest = line:sub(#opening + 1)
  local base = from + #opening - 1
  local last = closing_marker(rest)
  local wrapped = not last and wrapped_marker(text) or nil
  local status = (first or last or wrapped or {}).status or rest:find("^~~.*~~") and "skipped" or nil

  local lead = sources.mark(source, "prefix", from, base)
  if first and first.status ~= "done" or needs_marker and not (first or last or wrapped) then
    lead.done = "✅ "
  end
  local marks = { lead }
  if last then
    local start = rest:sub(last.from - 1, last.from - 1) == " " and last.from - 1 or last.from
    local done = last.status ~= "done" and " ✅" or nil
    marks[2] = sources.mark(source, "marker", base + start, base + last.to, { done = done, blank = "" })
    rest = rest:sub(1, start - 1) .. rest:sub(last.to + 1)
  elseif wrapped then
    marks[2] = wrapped_mark(source, from, text, wrapped)
  end
  local title = rest:match("^%*%*(.-)%*%*")
  -- A bold "Step 1:" or "Create" only leads in to the title.
  if not (title and title:find("%S%s+%S") and not title:find("%d:?$")) then
    title = rest:gsub("%*%*", "")
  end
  return { status = status, title = wf.text.head(wf.text.trim(title), 100):gsub("[:.]$", ""), marks = marks }
end

return inline
