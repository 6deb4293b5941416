-- How a phase with a heading stands, and the marks that will say that it is done.

local list = require("list")
local markers = require("wf.plan.markers")
local sources = require("plan.source")

local progress = {}

---@class plan.Marked
---@field prefix plan.Marker? Before the word "Phase".
---@field after plan.Marker[] In the title or after it.

---@param heading plan.Heading
---@return plan.Marked
function progress.markers(heading)
  local text, marked = heading.block.text, {}
  marked.after = markers.find(#text <= 500 and text:sub(heading.rest) or text:sub(-200):gsub("^[\x80-\xBF]+", ""))
  for _, marker in ipairs(marked.after) do
    local shift = #text <= 500 and heading.rest - 1 or #text - #text:sub(-200):gsub("^[\x80-\xBF]+", "")
    marker.from, marker.to = marker.from + shift, marker.to + shift
  end
  marked.prefix = markers.find(text:sub(1, heading.start - 1):gsub("[%s*_]+$", ""))[1]
  return marked
end

---The heading without its id and its markers.
---@param heading plan.Heading
---@param marked plan.Marked
---@return string
function progress.title(heading, marked)
  local text, pieces, position = heading.block.text, {}, heading.rest
  for _, marker in ipairs(marked.after) do
    local is_code = text:sub(marker.from - 1, marker.from - 1) == "`" and text:sub(marker.to + 1, marker.to + 1) == "`"
    local margin = is_code and 1 or 0
    table.insert(pieces, text:sub(position, marker.from - 1 - margin))
    position = marker.to + 1 + margin
  end
  local title = wf.text.head(table.concat(pieces) .. text:sub(position), 300):gsub("%*%*", ""):gsub("%s+", " ")
  for _, separator in ipairs({ "[:.)-]", "：", "\u{2014}", "\u{2013}", "、", "·" }) do
    title = title:gsub("^ ?" .. separator, "", 1)
  end
  return wf.text.trim((title:gsub(" %- ?$", ""):gsub(" \u{2014} ?$", "")))
end

---@param title string
---@return boolean
local function says_done(title)
  local found = markers.find(title)
  return found[1] ~= nil and found[#found].status == "done"
end

---How the file spells "done" in a heading, if it does anywhere.
---@param all plan.Marked[]
---@return string?
function progress.spelling(all)
  for _, marked in ipairs(all) do
    local marker = marked.after[#marked.after]
    if marker and marker.status == "done" then
      local word, bare_word = marker.text:match("^%[%a+"), marker.text:match("^%**%a+%**")
      -- A date or a remark belongs to that phase alone.
      local spelling = word and word .. "]"
        or bare_word and bare_word:upper()
        or (#marker.text > 20 or marker.text:find("%d")) and "✅"
        or marker.text
      if says_done("Title " .. spelling) then
        return spelling
      end
    end
  end
end

---@param marker plan.Marker
---@param spelling string
---@return string
local function replacement(marker, spelling)
  return marker.text == "[ ]" and "[x]"
    or not marker.text:find("^[%[(]") and markers.sign(marker.text) and not markers.sign(spelling) and "✅"
    or spelling
end

---@param phase plan.Phase
---@param source plan.Source
---@param heading plan.Heading
---@param marked plan.Marked
---@param spelling string
---@param appends boolean Whether to add a marker to a heading that has none.
local function mark_heading(phase, source, heading, marked, spelling, appends)
  local text, base = heading.block.text, heading.block.text_from - 1
  local prefix, first, last = marked.prefix, marked.after[1], marked.after[#marked.after]
  local lead = sources.mark(source, "prefix", base + 1, base + heading.start - 1)
  if prefix and prefix.status ~= "done" then
    lead.done = text:sub(1, prefix.from - 1)
      .. replacement(prefix, prefix.text:find("^%[") and "[COMPLETE]" or "✅")
      .. text:sub(prefix.to + 1, heading.start - 1)
  end
  local from = first and #text:sub(1, first.from - 1):match("^(.*%S)") + 1 or #text + 1
  local tail = sources.mark(source, "marker", base + from, base + #text)
  if last or appends and not prefix then
    function tail.done()
      local ending = last and text:sub(from, last.from - 1) .. replacement(last, spelling) .. text:sub(last.to + 1)
        or " " .. spelling
      -- The title may change what a marker means, as in "Cover 80% COMPLETE".
      return says_done(text:sub(heading.rest, from - 1) .. ending) and ending or ending .. " [COMPLETE]"
    end
  end
  phase.marks = list.concat(phase.marks, { lead, tail })
end

---A `**Status**:` line is a marker too. It is rewritten if it decides, or if it holds nothing but a status.
---@param phase plan.Phase
---@param statement plan.Statement
---@param spelling string
---@param decides boolean
---@return plan.Status?
function progress.mark_status_line(phase, statement, spelling, decides)
  local value = statement.value:sub(1, 200):match("^(.*%S)") or ""
  local status, rest, to = markers.read(value)
  if not status then
    return nil
  end
  local bracket, is_alone = value:match("^%[%a[^%]]+%]"), not rest:find("%w")
  local box = value:find("^%[[ xX]%]") and "[x] " or ""
  to = bracket and #bracket or is_alone and #value or to or #value:match("^%S+")
  local key = "status:" .. select(2, sources.split(statement.source.path))
  local mark = sources.mark(statement.source, key, statement.from, statement.from + to - 1, { blank = "IN PROGRESS" })
  if status ~= "done" and (decides or is_alone) then
    mark.done = bracket and (spelling:match("^%[%a%a+%]") or "[COMPLETE]")
      or (markers.sign(mark.text) and "✅ " or box) .. (mark.text:find("%l") and "Complete" or "COMPLETE")
    -- "Pending when the API is there" must not become a condition of being done.
    mark.done = markers.read(mark.done .. value:sub(to + 1)) == "done" and mark.done or mark.done .. "."
  end
  table.insert(phase.marks, mark)
  return status
end

---@class plan.Standing
---@field heading plan.Heading
---@field marked plan.Marked
---@field status_line plan.Statement?
---@field spelling string
---@field appends boolean

---Sets the phase's status: a marker wins; otherwise it is done if it has boxes and all are ticked.
---@param phase plan.Phase
---@param source plan.Source
---@param standing plan.Standing
---@param reader plan.Reader
function progress.settle(phase, source, standing, reader)
  local heading, marked = standing.heading, standing.marked
  local all = list.concat({ marked.prefix }, marked.after)
  local status = all[1] and all[#all].status
  local stated = standing.status_line
    and progress.mark_status_line(phase, standing.status_line, standing.spelling, not status)
  mark_heading(phase, source, heading, marked, standing.spelling, standing.appends and not stated)
  status = status or stated

  local function is_open(task)
    return not (task.done or task.ticked)
  end
  local open, total = #list.filter(heading.boxes, is_open), #heading.boxes
  phase.status = status or phase.tasks[1] and not list.find(phase.tasks, is_open) and "done" or "open"
  local doubtful = not status and (markers.doubtful(phase.title) or standing.status_line and standing.status_line.value)
  if not status and phase.status == "open" and heading.block.text:find("^[%s*]*~~.*~~") then
    phase.status = "skipped"
    reader.warn(phase.line, ("phase %s is struck out, so it is left out"):format(phase.id))
  elseif doubtful then
    local message = '"%s" is not read as a status, so phase %s is %s'
    reader.remark(phase.line, message:format(wf.text.head(doubtful, 60), phase.id, phase.status))
  elseif status == "done" and open > 0 then
    local message = "phase %s is marked as done, but %d of its %d boxes are open; the marker wins"
    reader.remark(phase.line, message:format(phase.id, open, total))
  elseif (status == "open" or status == "blocked") and total > 0 and open == 0 then
    local message = "every box of phase %s is ticked, but its marker says that it is not done; the marker wins"
    reader.warn(phase.line, message:format(phase.id))
  elseif all[2] and (all[1].status == "done") ~= (status == "done") then
    reader.warn(phase.line, ("the markers of phase %s disagree; the last one wins"):format(phase.id))
  end
end

return progress
