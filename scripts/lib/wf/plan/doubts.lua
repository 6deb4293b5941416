-- What must be said of a reading that wf has chosen: another that is plausible, or work that it leaves out.

local list = require("list")
local markers = require("wf.plan.markers")
local of_boxes = require("wf.plan.structure.of_boxes")
local runs = require("wf.plan.structure.runs")
local sources = require("plan.source")
local structure = require("wf.plan.structure")
local tree = require("wf.plan.structure.tree")

local doubts = {}

---The dialects of one Markdown file, in which something else could be taken for the units.
local MARKDOWN =
  list.set({ "checklist", "headings", "list", "openspec", "phases", "single", "table", "tasks", "todos" })
---How far behind the chosen reading another may score, and still be worth a warning.
local MARGIN = 25
---The score of a reading that a tool's own format gives.
local BY_FORMAT = 100
---The score of a dialect's guess that the structure does not bear out.
local BY_GUESS = 60
local UNIT_NAMES = { headings = "headings", list = "items", table = "rows", checklist = "boxes" }

---@param source plan.Source
---@param reader plan.Reader
---@param rival plan.Series
local function warn_of_rival(source, reader, rival)
  local message =
    "the %d %s from here on could be the phases instead of the %d from line %d; to build those, use --dialect %s"
  local things = UNIT_NAMES[rival.dialect]
  local phases = reader.plan.phases
  local option = wf.text.quote({ structure.option(rival) })
  reader.warn(rival.units[1].line, message:format(#rival.units, things, #phases, phases[1].line, option), source.path)
end

---What a person can do with a document whose units are not clear.
---@param source plan.Source
---@return string
function doubts.remedies(source)
  local import = wf.text.quote({ "wf", "import", source.path })
  return ("--dialect single builds it as one task, and `%s` has an agent split it into phases"):format(import)
end

---Warns if most of the open tasks, or of the text that is headed as work, is in no phase.
---@param source plan.Source
---@param reader plan.Reader
---@param spans { from: integer, to: integer }[]
local function warn_of_work_outside(source, reader, spans)
  local marked = {}
  local inside = 0 -- Tasks in phases.
  local covered = 0 -- Bytes in phases.
  for place, phase in ipairs(reader.plan.phases) do
    inside = inside + math.max(#phase.tasks, 1)
    covered = covered + spans[place].to - spans[place].from
    for _, mark in ipairs(phase.marks) do
      marked[mark.from] = true
    end
  end
  local strays = list.filter(of_boxes.task_boxes(source), function(box)
    return not box.ticked and not marked[box.at] and not tree.holder(spans, box.at)
  end)
  if #strays > inside then
    local message =
      "most boxes are in no phase, and will not be built; to build those instead, use --dialect checklist:work"
    return reader.warn(strays[1].line, message)
  end
  local is_checklist = reader.plan.dialect == "checklist"
  local own_section = tree.section_at(source, spans[1].from)
  if is_checklist and own_section.role ~= "work" and #source.text > math.max(covered * 5, 1000) then
    local message = "these boxes are read as the phases, but they are a small part of the text; "
    return reader.warn(reader.plan.phases[1].line, message .. doubts.remedies(source))
  end
  local largest = list.find(not is_checklist and tree.sections(source) or {}, function(section)
    local has_phase = (spans[tree.place(spans, section.to)] or { to = 0 }).to > section.from
    return section.topic == "work"
      and section.role == "work"
      and not has_phase
      and section.to - section.from > covered * 2
  end)
  if largest then
    local message = '"%s" says more than all the phases, but is in none; %s'
    reader.warn(largest.block.line, message:format(wf.text.head(largest.block.text, 60), doubts.remedies(source)))
  end
end

---Warns of a plan that calls itself finished while nothing in it is marked.
---@param source plan.Source
---@param reader plan.Reader
local function warn_if_finished(source, reader)
  local phases = reader.plan.phases
  local is_marked = list.find(phases, function(phase)
    return phase.status ~= "open"
  end)
  if is_marked then
    return
  end
  for line, _, feeds in sources.lines(wf.text.head(source.text, 1500)) do
    local value = feeds + 1 < phases[1].line and line:match("^[%s>*_-]*[Ss]tatus[*_]*:[*_%s'\"]*(.*)")
    if value and markers.read(value) == "done" then
      return reader.warn(feeds + 1, "the plan says that it is finished, but no phase is marked so; all would be built")
    end
  end
end

---@param source plan.Source
---@param reader plan.Reader
---@param is_by_format boolean A dialect is sure of the plan.
function doubts.warn(source, reader, is_by_format)
  if not (MARKDOWN[reader.plan.dialect] and reader.plan.phases[1]) then
    return
  end
  local plan = reader.plan
  local readings = structure.readings(source)
  local is_whole = plan.dialect == "single" or plan.dialect == "todos"
  local spans = is_whole and {} or structure.spans(source, plan)
  local own = list.find(readings, function(series)
    return structure.is_same(series, plan)
  end)
  local score = own and own.score or BY_GUESS
  if is_whole or is_by_format and plan.phases[2] then
    score = BY_FORMAT
  end
  local rival = list.find(readings, function(series)
    local _, held = structure.overlap(spans, series.units)
    local groups, grouped = structure.overlap(series.units, spans)
    local is_alike = own and series.noun and series.noun == own.noun and is_by_format -- The dialect has warned of these.
    local is_apart = held * 2 < #series.units and not (groups > 1 and grouped > #series.units) and not is_alike
    local is_close = series.score >= math.max(score - MARGIN, runs.PLAUSIBLE)
    return is_close and is_apart and #series.units ~= #plan.phases and series.units[2]
  end)
  if rival then
    warn_of_rival(source, reader, rival)
  elseif score < runs.PLAUSIBLE - 5 or score < runs.PLAUSIBLE and plan.dialect ~= "checklist" then
    reader.warn(
      plan.phases[1].line,
      "these are read as the phases, though nothing says that they are; " .. doubts.remedies(source)
    )
  elseif not is_whole then
    warn_of_work_outside(source, reader, spans)
  end
  warn_if_finished(source, reader)
end

return doubts
