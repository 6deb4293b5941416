-- Which way to read a plan that nobody has named a dialect for, and what must be said about that choice.

local boxes = require("wf.plan.boxes")
local candidates = require("wf.plan.structure.candidates")
local list = require("list")
local markers = require("wf.plan.markers")
local sources = require("plan.source")
local structure = require("wf.plan.structure")
local tree = require("wf.plan.structure.tree")

local choice = {}

---The dialects that also claim, with a score below `SURE`, a document that only resembles theirs.
local GUESSERS = list.set({ "checklist", "openspec", "phases", "tasks" })
local SURE = 35
---The dialects of one Markdown file, in which something else could be taken for the units.
local MARKDOWN =
  list.set({ "checklist", "headings", "list", "openspec", "phases", "single", "table", "tasks", "todos" })
---How far behind the chosen reading another may score, and still be worth a warning.
local MARGIN = 25
---The score of a reading that a tool's own format gives.
local BY_FORMAT = 100

---Where each phase stands in the file, by its line and its text.
---@param source plan.Source
---@param plan plan.Plan
---@return { from: integer, to: integer }[]
local function spans_of(source, plan)
  local starts = { 1 }
  for position in source.text:gmatch("\n()") do
    table.insert(starts, position)
  end
  return list.map(plan.phases, function(phase)
    local from = starts[phase.line] or 1
    return { from = from, to = from + #phase.body }
  end)
end

---@param series plan.Series
---@param plan plan.Plan
---@return boolean
local function is_same(series, plan)
  return table.concat(list.pluck(series.units, "line"), " ") == table.concat(list.pluck(plan.phases, "line"), " ")
end

---The reading that the document's structure gives, where it is better than a dialect's guess.
---@param source plan.Source
---@param guess plan.Plan
---@return string|false|nil reading False if the guess is wrong and there is no other.
local function by_structure(source, guess)
  local best, first = structure.readings(source)[1], spans_of(source, guess)[1]
  if best and is_same(best, guess) then
    return nil
  elseif guess.dialect == "checklist" or not first then
    return best ~= nil and structure.option(best)
  end
  local section = tree.section_at(source, first.from)
  local around = (section.parent or section).role
  if tree.is_apart(around) or around == "testing" then
    return best ~= nil and structure.option(best)
  end
  local is_lone = not guess.phases[2]
  local is_inside = is_lone and best and not section.is_top and tree.holder({ section }, best.units[1].from)
  local least = (is_lone or guess.dialect == "openspec") and candidates.PLAUSIBLE or 60
  return best and not is_inside and best.score >= least and structure.option(best) or nil
end

---A plan whose units show no progress, while a list of its tasks does, is kept by that list.
---@param source plan.Source
---@param plan plan.Plan
---@return string? reading
local function by_progress(source, plan)
  local shows_progress = list.find(plan.phases, function(phase)
    return phase.status ~= "open" or phase.tasks[1] or phase.is_tracked
  end)
  local tasks = not shows_progress
    and list.find(structure.readings(source), function(series)
      return series.dialect == "checklist" and series.score > 60
    end)
  local has_ticks = tasks
    and list.find(boxes.all(source), function(box)
      return box.ticked and tree.holder(tasks.units, box.at)
    end)
  return tasks and has_ticks and structure.option(tasks) or nil
end

---@param source plan.Source
---@param reader plan.Reader
---@param rival plan.Series
local function warn_of_rival(source, reader, rival)
  local message =
    "the %d %s from here on could be the phases instead of the %d from line %d; to build those, use --dialect %s"
  local things = ({ headings = "headings", list = "items", table = "rows", checklist = "boxes" })[rival.dialect]
  local phases, option = reader.plan.phases, wf.text.quote({ structure.option(rival) })
  reader.warn(rival.units[1].line, message:format(#rival.units, things, #phases, phases[1].line, option), source.path)
end

---@param source plan.Source
---@return string
local function other_ways(source)
  local import = wf.text.quote({ "wf", "import", source.path })
  return ("--dialect single builds it as one task, and `%s` has an agent split it into phases"):format(import)
end

---Warns if most of the open tasks, or of the text that is headed as work, is in no phase.
---@param source plan.Source
---@param reader plan.Reader
---@param spans { from: integer, to: integer }[]
local function warn_of_work_outside(source, reader, spans)
  local marked, inside, covered = {}, 0, 0
  for place, phase in ipairs(reader.plan.phases) do
    inside, covered = inside + math.max(#phase.tasks, 1), covered + spans[place].to - spans[place].from
    for _, mark in ipairs(phase.marks) do
      marked[mark.from] = true
    end
  end
  local strays = list.filter(candidates.task_boxes(source), function(box)
    return not box.ticked and not marked[box.at] and not tree.holder(spans, box.at)
  end)
  if #strays > inside then
    local message =
      "most boxes are in no phase, and will not be built; to build those instead, use --dialect checklist:work"
    return reader.warn(strays[1].line, message)
  end
  local largest = list.find(reader.plan.dialect ~= "checklist" and tree.sections(source) or {}, function(section)
    local has_phase = (spans[tree.place(spans, section.to)] or { to = 0 }).to > section.from
    return section.topic == "work"
      and section.role == "work"
      and not has_phase
      and section.to - section.from > covered * 2
  end)
  if largest then
    local message = '"%s" says more than all the phases, but is in none; %s'
    reader.warn(largest.block.line, message:format(wf.text.head(largest.block.text, 60), other_ways(source)))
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
  for line, _, feeds in sources.lines(is_marked and "" or wf.text.head(source.text, 1500)) do
    local value = feeds + 1 < phases[1].line and line:match("^[%s>*_-]*[Ss]tatus[*_]*:[*_%s'\"]*(.*)")
    if value and markers.read(value) == "done" then
      return reader.warn(feeds + 1, "the plan says that it is finished, but no phase is marked so; all would be built")
    end
  end
end

---@param source plan.Source
---@param reader plan.Reader
---@param is_by_format boolean
local function warn_of_doubts(source, reader, is_by_format)
  local plan, readings = reader.plan, structure.readings(source)
  local is_whole = plan.dialect == "single" or plan.dialect == "todos"
  local spans = is_whole and {} or spans_of(source, plan)
  local own = list.find(readings, function(series)
    return is_same(series, plan)
  end)
  local score = (is_whole or is_by_format and plan.phases[2]) and BY_FORMAT or own and own.score or 60
  local rival = list.find(readings, function(series)
    local _, held = structure.overlap(spans, series.units)
    local _, grouped = structure.overlap(series.units, spans)
    local is_alike = own and series.noun and series.noun == own.noun and is_by_format -- The dialect has warned of these.
    local is_apart = held * 2 < #series.units and grouped <= #series.units and not is_alike
    local is_close = series.score >= math.max(score - MARGIN, candidates.PLAUSIBLE)
    return is_close and is_apart and #series.units ~= #plan.phases and series.units[2]
  end)
  if rival then
    warn_of_rival(source, reader, rival)
  elseif score < candidates.PLAUSIBLE - 5 or score < candidates.PLAUSIBLE and plan.dialect ~= "checklist" then
    reader.warn(
      plan.phases[1].line,
      "these are read as the phases, though nothing says that they are; " .. other_ways(source)
    )
  elseif not is_whole then
    warn_of_work_outside(source, reader, spans)
  end
  warn_if_finished(source, reader)
end

---Reads the plan in the likeliest way, and warns where another is plausible.
---@param source plan.Source
---@param detected string
---@param score number How sure that dialect is.
---@param read_as fun(reading: string): plan.Reader
---@return plan.Reader? reader Nil if it has no units.
function choice.read(source, detected, score, read_as)
  local reader = read_as(detected)
  if GUESSERS[detected] and score < SURE then
    local better = by_structure(source, reader.plan)
    if better == false then
      return nil
    end
    reader = better and read_as(better) or reader
    better = reader.plan.dialect ~= "checklist" and by_progress(source, reader.plan)
    reader = better and read_as(better) or reader
  end
  if MARKDOWN[reader.plan.dialect] and reader.plan.phases[1] then
    warn_of_doubts(source, reader, score >= SURE)
  end
  return reader
end

---Refuses a document in which no units were found.
---@param source plan.Source
---@param dialect string? The one that was asked for.
---@return any
function choice.refuse(source, dialect)
  local hint = "start each with a heading such as `### Phase 1: Title`, or list them as `- [ ] Title`"
  return sources.refuse(
    ("%s:1: found no phases%s"):format(source.path, dialect and (" in the dialect `%s`"):format(dialect) or ""),
    source.text:find("%w") and ("%s. As it is, %s"):format(hint, other_ways(source)) or hint
  )
end

return choice
