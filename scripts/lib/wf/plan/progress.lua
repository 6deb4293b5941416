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
  local text = heading.block.text
  local title = text:sub(heading.rest)
  if #text > 500 then
    title = text:sub(-200):gsub("^[\x80-\xBF]+", "") -- Only its end, from a whole character.
  end
  local after = markers.find(title)
  local shift = #text - #title
  for _, marker in ipairs(after) do
    marker.from, marker.to = marker.from + shift, marker.to + shift
  end
  local lead = text:sub(1, heading.start - 1):gsub("[%s*_]+$", "")
  return { prefix = markers.find(lead)[1], after = after }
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

---A marker without its date or remark, which belongs to one phase alone.
---@param text string
---@return string
local function general_form(text)
  local bracketed = text:match("^%[%a+")
  local bare = text:match("^%**%a+%**")
  if bracketed then
    return bracketed .. "]"
  elseif bare then
    return bare:upper()
  elseif #text > 20 or text:find("%d") then
    return "✅"
  end
  return text
end

---How the file spells "done" in a heading, if it does anywhere.
---@param all plan.Marked[]
---@return string?
function progress.spelling(all)
  for _, marked in ipairs(all) do
    local marker = marked.after[#marked.after]
    if marker and marker.status == "done" then
      local spelling = general_form(marker.text)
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
  if marker.text == "[ ]" then
    return "[x]"
  end
  local is_bare_sign = not marker.text:find("^[%[(]") and markers.sign(marker.text)
  if is_bare_sign and not markers.sign(spelling) then
    return "✅"
  end
  return spelling
end

---@param phase plan.Phase
---@param source plan.Source
---@param heading plan.Heading
---@param marked plan.Marked
---@param spelling string
---@param appends boolean Whether to add a marker to a heading that has none.
local function mark_heading(phase, source, heading, marked, spelling, appends)
  local text = heading.block.text
  local base = heading.block.text_from - 1
  local prefix = marked.prefix
  local first, last = marked.after[1], marked.after[#marked.after]
  local lead = sources.mark(source, "prefix", base + 1, base + heading.start - 1)
  if prefix and prefix.status ~= "done" then
    lead.done = text:sub(1, prefix.from - 1)
      .. replacement(prefix, prefix.text:find("^%[") and "[COMPLETE]" or "✅")
      .. text:sub(prefix.to + 1, heading.start - 1)
  end
  local from = first and #text:sub(1, first.from - 1):match("^(.*%S)") + 1 or #text + 1
  local tail = sources.mark(source, "marker", base + from, base + #text)
  if last or appends and not prefix then
    local title = text:sub(heading.rest, from - 1) -- The mark outlives the heading, which is large.
    function tail.done()
      local ending = last and text:sub(from, last.from - 1) .. replacement(last, spelling) .. text:sub(last.to + 1)
        or " " .. spelling
      -- The title may change what a marker means, as in "Cover 80% COMPLETE".
      return says_done(title .. ending) and ending or ending .. " [COMPLETE]"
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
  local bracket = value:match("^%[%a[^%]]+%]")
  local is_alone = not rest:find("%w")
  if bracket then
    to = #bracket
  elseif is_alone then
    to = #value
  else
    to = to or #value:match("^%S+")
  end
  local key = "status:" .. select(2, sources.split(statement.source.path))
  local mark = sources.mark(statement.source, key, statement.from, statement.from + to - 1, { blank = "IN PROGRESS" })
  if status ~= "done" and (decides or is_alone) then
    local done
    if bracket then
      done = spelling:match("^%[%a%a+%]") or "[COMPLETE]"
    else
      local box = value:find("^%[[ xX]%]") and "[x] " or ""
      local sign = markers.sign(mark.text) and "✅ " or box
      done = sign .. (mark.text:find("%l") and "Complete" or "COMPLETE")
    end
    -- "Pending when the API is there" must not become a condition of being done.
    local reads_as_done = markers.read(done .. value:sub(to + 1)) == "done"
    mark.done = reads_as_done and done or done .. "."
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
  local are_all_ticked = phase.tasks[1] and not list.find(phase.tasks, is_open)
  phase.status = status or (are_all_ticked and "done" or "open")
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
