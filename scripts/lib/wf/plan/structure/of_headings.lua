-- The runs of headings in a document.

local counting = require("wf.plan.structure.counting")
local list = require("list")
local runs = require("wf.plan.structure.runs")
local tree = require("wf.plan.structure.tree")

local of_headings = {}

---@param section plan.Section
---@return plan.Unit
local function unit_of(section)
  return { from = section.from, to = section.to, line = section.block.line, block = section.block }
end

---@param source plan.Source
---@return plan.Series[]
local function counted_headings(source)
  local found, open = {}, {}
  for _, section in ipairs(tree.sections(source)) do
    local is_title = section.is_top and section.to == #source.text
    local count = section.block and not is_title and counting.read(section.block.text) or nil
    if count and runs.is_ordinal(count) and not tree.is_apart(section.parent.role) then
      local unit = unit_of(section)
      unit.id = count.id
      runs.extend(
        found,
        open,
        count.noun .. section.block.level,
        unit,
        runs.counted_series("headings", section.parent, count)
      )
    end
  end
  for _, series in ipairs(found) do
    runs.weigh_counted(series)
  end
  return found
end

---The subsections of "Changes" and the like, where they have no numbers.
---@param section plan.Section
---@return plan.Series?
local function plain_headings(section)
  if section.role ~= "work" and section.role ~= "outline" or not section.topic then
    return nil
  end
  local units = list.map(section.children, unit_of)
  local counted = list.filter(units, function(unit)
    return runs.is_ordinal(counting.read(unit.block.text))
  end)
  if #counted * 2 < #units and not runs.are_chapters(units) then
    local score = runs.LOOKS.plain_headings + runs.PLACES[section.role]
    return {
      dialect = "headings",
      section = section,
      word = section.word,
      units = runs.without_frame(units),
      score = score,
    }
  end
end

---@param source plan.Source
---@return plan.Series[]
function of_headings.find(source)
  return list.concat(counted_headings(source), list.map(tree.sections(source), plain_headings))
end

return of_headings
