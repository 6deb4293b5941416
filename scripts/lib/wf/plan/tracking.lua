-- Progress that a plan keeps other than in a phase's own boxes: in a table of its tasks, or in a list of all the
-- phases elsewhere, such as the "Progress" of an ExecPlan.

local boxes = require("wf.plan.boxes")
local counting = require("wf.plan.structure.counting")
local list = require("list")
local markers = require("wf.plan.markers")
local sources = require("plan.source")
local tables = require("wf.plan.tables")
local tree = require("wf.plan.structure.tree")
local vocabulary = require("wf.plan.structure.vocabulary")

local tracking = {}

---@class plan.Entry
---@field status plan.Status
---@field mark plan.Mark

---Makes tasks of the rows of the section's tables that have a status column.
---@param phase plan.Phase
---@param source plan.Source
---@param from integer
---@param to integer
function tracking.add_rows(phase, source, from, to)
  local all, seen = tables.all(source), {}
  for place = tree.place(all, from) + 1, tree.place(all, to) do
    local found = all[place]
    local first = found.header[1].text:lower():gsub("[*_]", "")
    local lists_tasks = found.status and (first == "#" or first == "id" or vocabulary.is_unit(first))
    for _, row in ipairs(lists_tasks and found.rows or {}) do
      local text = row[1] and row[1].text or ""
      seen[text] = (seen[text] or 0) + 1
      local status, mark = tables.progress(source, found, row, ("task:%s#%d"):format(text, seen[text]))
      if status and status ~= "skipped" then
        table.insert(phase.tasks, { text = text, done = status == "done" })
        table.insert(phase.marks, mark)
      end
    end
  end
end

---The phase that an entry stands for: "Milestone 2: Title" does, and "Milestone 2 approved" does not.
---@param text string
---@return string? name Its noun and its id.
local function named_in(text)
  text = text:gsub("^%b()%s*", "")
  local count = counting.read(text)
  local rest = count and text:sub(count.rest, count.rest + 40)
  if count and rest and (count.firm or not rest:find("^[%s*]*%w") or markers.read(rest)) then
    return counting.noun(count) and count.noun .. " " .. count.id
  end
end

---The boxes and rows outside the phases that stand for one, by its noun and its id.
---@param source plan.Source
---@param headings plan.Heading[]
---@return table<string, plan.Entry[]>
function tracking.entries(source, headings)
  local entries = {}
  local spans = list.map(headings, function(heading)
    return { from = heading.block.from, to = heading.to }
  end)
  local function is_outside(position)
    return not tree.holder(spans, position) and not tree.is_apart(tree.section_at(source, position).role)
  end
  local function key_for(name)
    entries[name] = entries[name] or {}
    return "entry#" .. #entries[name] + 1
  end
  for _, box in ipairs(boxes.all(source)) do
    local name = is_outside(box.at) and named_in(box.text)
    if name then
      local mark =
        sources.mark(source, key_for(name), box.at, box.at, { blank = " ", done = not box.ticked and "x" or nil })
      table.insert(entries[name], { status = box.ticked and "done" or "open", mark = mark })
    end
  end
  for _, found in ipairs(tables.all(source)) do
    for _, row in ipairs(found.status and is_outside(found.from) and found.rows or {}) do
      local name = row[found.status] and (named_in(row[1].text) or named_in(found.header[1].text .. " " .. row[1].text))
      if name then
        local status, mark = tables.progress(source, found, row, key_for(name))
        table.insert(entries[name], { status = status, mark = mark })
      end
    end
  end
  return entries
end

---Gives the phase the marks of its entries. They say how it stands, unless it says so itself.
---@param phase plan.Phase
---@param entries plan.Entry[]
---@param decides boolean
---@param reader plan.Reader
function tracking.apply(phase, entries, decides, reader)
  local unfinished = list.find(entries, function(entry)
    return entry.status ~= "done"
  end)
  phase.marks = list.concat(phase.marks, list.pluck(entries, "mark"))
  phase.is_tracked = true
  if decides then
    phase.status = unfinished and unfinished.status or "done"
  elseif not unfinished and phase.status == "open" then
    local message = "phase %s is ticked in line %d, but its own section says that it is not done; the section wins"
    reader.warn(
      phase.line,
      message:format(phase.id, sources.line_at(reader.plan.texts[phase.path], entries[1].mark.from))
    )
  end
end

return tracking
