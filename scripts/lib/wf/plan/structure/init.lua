-- Finding a plan's units by its structure, where no tool's dialect says what they are.

local list = require("list")
local of_boxes = require("wf.plan.structure.of_boxes")
local of_headings = require("wf.plan.structure.of_headings")
local of_lists = require("wf.plan.structure.of_lists")
local of_tables = require("wf.plan.structure.of_tables")
local runs = require("wf.plan.structure.runs")
local sources = require("plan.source")
local tree = require("wf.plan.structure.tree")
local vocabulary = require("wf.plan.structure.vocabulary")

local structure = {}

---Below this, a series is read only on request.
local LEAST = 25
---Series are compared with each other, so a document that has thousands is judged by the likeliest.
local MOST_COMPARED = 60

local known = setmetatable({}, { __mode = "k" }) ---@type table<wf.Block[], plan.Series[]>

---Whether two runs are one that starts counting again, as under "Backend changes" and "Frontend changes".
---@param a plan.Series
---@param b plan.Series
---@return boolean
local function are_one(a, b)
  local is_alike = a.dialect == b.dialect and a.noun == b.noun and a.is_counted == b.is_counted and not a.table
  local are_siblings = a.section ~= b.section and a.section.parent == b.section.parent
  local is_named = a.noun and vocabulary.is_unit(a.noun) and a.section.role == b.section.role
  return is_alike
    and are_siblings
    and (a.word ~= nil and a.word == b.word or is_named or false)
    and a.units[#a.units].to < b.units[1].from
end

---@param all plan.Series[]
---@return plan.Series[]
local function join(all)
  local last = {}
  return list.filter(all, function(series)
    local kind = series.dialect .. tostring(series.noun) .. tostring(series.is_counted)
    local earlier = last[kind]
    if earlier and are_one(earlier, series) then
      table.move(series.units, 1, #series.units, #earlier.units + 1, earlier.units)
      return false
    end
    last[kind] = series
    return true
  end)
end

---How many of `spans` hold one of `inner` or more, and how many of `inner` they hold.
---@param spans { from: integer, to: integer }[]
---@param inner { from: integer }[]
---@return integer holders
---@return integer held
function structure.overlap(spans, inner)
  local holders, held = 0, 0
  local last
  for _, unit in ipairs(inner) do
    local holder = tree.holder(spans, unit.from)
    if holder then
      held = held + 1
      if holder ~= last then
        holders = holders + 1
      end
      last = holder
    end
  end
  return holders, held
end

---Boxes are tasks, so counted units that hold them all are the work. Others that have boxes are a to-do list's topics.
---@param series plan.Series
---@param tasks { from: integer }[]
local function weigh_boxes(series, tasks)
  local holders, held = structure.overlap(series.units, tasks)
  if held == 0 or series.dialect == "checklist" or series.noun and vocabulary.is_unit(series.noun) then
    return
  elseif series.is_counted and holders > 1 and held >= #tasks * 0.8 then
    series.score = series.score + 25
  elseif holders * 2 > #series.units then
    series.score = math.min(series.score, 35)
  elseif series.section.role ~= "work" then
    series.score = math.min(series.score, 50)
  end
end

---Whether `inner` is only the detail of the units of `outer`.
---@param inner plan.Series
---@param outer plan.Series
---@return boolean
local function is_detail(inner, outer)
  if inner == outer or outer.score < runs.PLAUSIBLE or outer.dialect == "checklist" then
    return false
  end
  local holders, held = structure.overlap(outer.units, inner.units)
  if held < #inner.units * 0.8 or structure.overlap(inner.units, outer.units) > 1 then
    return false
  elseif outer.noun and vocabulary.is_unit(outer.noun) then
    return true
  elseif inner.dialect == "headings" and inner.is_counted then
    return holders > 1 and outer.is_counted or false
  end
  return holders > 1 or inner.score <= outer.score + 10
end

---The first two words of what the series counts, or else of the heading that it stands under.
---@param series plan.Series
---@return string
local function slug_of(series)
  local section = series.section
  if section.is_top and not series.noun then
    return "top"
  end
  local title = series.noun or section.block.text:lower():gsub("%b()", "")
  title = title:gsub("[\xE2\xF0][\x80-\xBF]+", ""):gsub("\u{fe0f}", ""):gsub("^[%s%p%d]+", "")
  local first, second = title:match("([%w\x80-\xFF]+)[%s%p]*([%w\x80-\xFF]*)")
  if not first then
    return "top"
  end
  return second == "" and first or first .. "-" .. second
end

---Gives each series a name for `--dialect`, which stays the same while the plan is built.
---@param all plan.Series[]
local function name(all)
  local uses = {}
  for _, series in ipairs(all) do
    if series.dialect ~= "checklist" then
      local slug = slug_of(series)
      local key = series.dialect .. slug
      uses[key] = (uses[key] or 0) + 1
      series.variant = uses[key] > 1 and ("%s-%d"):format(slug, uses[key]) or slug
    end
  end
end

---Every series, the likeliest first.
---@param source plan.Source
---@return plan.Series[]
local function ranked(source)
  if not known[source.blocks] then
    local tasks = list.map(of_boxes.task_boxes(source), function(box)
      return { from = box.at }
    end)
    local all =
      list.concat(of_headings.find(source), of_lists.find(source), of_tables.find(source), { of_boxes.find(source) })
    all = list.filter(all, function(series)
      return series.score > 0 and series.units[1]
    end)
    all = list.filter(join(all), function(series)
      return series.units[2] or series.dialect == "checklist"
    end)
    name(all)
    local function is_likelier(a, b)
      return a.score > b.score or a.score == b.score and a.units[1].from < b.units[1].from
    end
    table.sort(all, is_likelier)
    all = table.move(all, 1, MOST_COMPARED, 1, {})
    for _, series in ipairs(all) do
      weigh_boxes(series, tasks)
    end
    table.sort(all, is_likelier)
    known[source.blocks] = all
  end
  return known[source.blocks]
end

---The series that could be the plan's units, the likeliest first.
---@param source plan.Source
---@return plan.Series[]
function structure.readings(source)
  local all = ranked(source)
  return list.filter(all, function(series)
    return series.score >= LEAST and not list.find(all, function(other)
      return is_detail(series, other)
    end)
  end)
end

---Where each phase stands in the file, by its line and its text.
---@param source plan.Source
---@param plan plan.Plan
---@return { from: integer, to: integer }[]
function structure.spans(source, plan)
  local starts = { 1 }
  for position in source.text:gmatch("\n()") do
    table.insert(starts, position)
  end
  return list.map(plan.phases, function(phase)
    local from = starts[phase.line] or 1
    return { from = from, to = from + #phase.body }
  end)
end

---Whether the plan was read as this series.
---@param series plan.Series
---@param plan plan.Plan
---@return boolean
function structure.is_same(series, plan)
  return table.concat(list.pluck(series.units, "line"), " ") == table.concat(list.pluck(plan.phases, "line"), " ")
end

---What `--dialect` takes to read this series.
---@param series plan.Series
---@return string
function structure.option(series)
  return series.variant and series.dialect .. ":" .. series.variant or series.dialect
end

---The series that a dialect is to read: the one that was asked for, or else its likeliest.
---@param source plan.Source
---@param reader plan.Reader
---@return plan.Series?
function structure.chosen(source, reader)
  local its = list.filter(list.concat(structure.readings(source), ranked(source)), function(series)
    return series.dialect == reader.plan.dialect
  end)
  local series = list.find(its, function(candidate)
    return not reader.variant or candidate.variant == reader.variant
  end)
  if not series and its[1] then
    sources.refuse(
      ("%s:1: found no phases in the dialect `%s`"):format(source.path, reader.plan.reading),
      "it can be read with --dialect " .. list.show(list.keys(list.set(list.map(its, structure.option))))
    )
  end
  reader.plan.reading = series and structure.option(series) or reader.plan.reading
  return series
end

---Whether each unit has an id, and one of its own. If not, their places serve.
---@param units { id: string? }[]
---@return boolean
function structure.has_ids(units)
  return #list.keys(list.set(list.pluck(units, "id"))) == #units
end

return structure
