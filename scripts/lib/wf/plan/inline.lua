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
  local marker, after_title = found[#found], line:match("^%*%*.-%*%*%s*()") or 0
  return marker and (marker.from <= after_title or not line:find("%w", marker.to + 1)) and marker or nil
end

---Reads the line that starts at `from`. If it has no marker and `needs_marker`, it gains a `✅` in front once done.
---@param source plan.Source
---@param from integer
---@param line string
---@param needs_marker boolean
---@return plan.Inline
function inline.read(source, from, line, needs_marker)
  local opening = line:match("^%b[]%s+") or line:match("^[\xE2\xF0][\x80-\xBF]+\u{fe0f}%s*")
  opening = opening or line:match("^[\xE2\xF0][\x80-\xBF]+%s*") or ""
  local first = markers.find(wf.text.trim(opening))[1]
  opening = first and opening or ""
  local rest, base = line:sub(#opening + 1), from + #opening - 1
  local last = closing_marker(rest)
  local status = (first or last or {}).status or rest:find("^~~.*~~") and "skipped" or nil

  local lead = sources.mark(source, "prefix", from, base)
  if first and first.status ~= "done" or needs_marker and not (first or last) then
    lead.done = "✅ "
  end
  local marks = { lead }
  if last then
    local start = rest:sub(last.from - 1, last.from - 1) == " " and last.from - 1 or last.from
    local done = last.status ~= "done" and " ✅" or nil
    marks[2] = sources.mark(source, "marker", base + start, base + last.to, { done = done, blank = "" })
    rest = rest:sub(1, start - 1) .. rest:sub(last.to + 1)
  end
  local title = rest:match("^%*%*(.-)%*%*")
  -- A bold "Step 1:" or "Create" only leads in to the title.
  if not (title and title:find("%S%s+%S") and not title:find("%d:?$")) then
    title = rest:gsub("%*%*", "")
  end
  return { status = status, title = wf.text.head(wf.text.trim(title), 100):gsub("[:.]$", ""), marks = marks }
end

return inline
