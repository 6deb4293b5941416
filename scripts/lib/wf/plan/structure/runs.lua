-- A run of like things in a document, which could be its units of work, and how likely it is to be.
--
-- A score adds up what the run looks like and where it stands. From `runs.PLAUSIBLE` on, a reader could take it for
-- the work.

local counting = require("wf.plan.structure.counting")
local list = require("list")
local tree = require("wf.plan.structure.tree")
local vocabulary = require("wf.plan.structure.vocabulary")

local runs = {}

---@class plan.Unit
---@field from integer
---@field to integer
---@field line integer
---@field id string?
---@field block wf.Block? Its heading, item or paragraph.
---@field index integer? That block's.
---@field row plan.Row?

---@class plan.Series
---@field dialect "headings"|"list"|"table"|"checklist" The one that reads it.
---@field variant string? Tells it from the dialect's other series.
---@field units plan.Unit[]
---@field score number
---@field section plan.Section Where it starts.
---@field noun string? What its units are counted as.
---@field is_counted boolean? Each has a number or a letter.
---@field word string? The word that says that its section is the work.
---@field table plan.Table?

runs.PLAUSIBLE = 45

runs.LOOKS = {
  named = 80, -- "Step 1"
  counted = 50, -- "1.", or a noun that is not known
  boxes = 45,
  numbered_list = 30,
  plain_headings = 25,
  table = 25,
  bullets = 15,
}
runs.PLACES = { work = 30, outline = 10, context = -20, testing = -30 }

---@param unit plan.Unit
---@return string
local function title_of(unit)
  local text = unit.block.text:match("^[^\r\n]*")
  local count = counting.read(text)
  return count and text:sub(count.rest) or text
end

---Whether these are the chapters of a document, of which the work is at most one.
---@param units plan.Unit[]
---@return boolean
function runs.are_chapters(units)
  local framing = list.filter(units, function(unit)
    local title = vocabulary.bare(title_of(unit))
    local topic = select(2, title:gsub("%S+", "")) <= 5 and vocabulary.topic(title)
    return topic == "context" or tree.is_apart(topic or nil)
  end)
  return #framing >= 2 and #framing * 4 >= #units
end

---@param units plan.Unit[]
---@return plan.Unit[]
function runs.without_frame(units)
  return list.filter(units, function(unit)
    return not vocabulary.is_frame(title_of(unit))
  end)
end

---Scores a run of headings, or of bold paragraphs, that count.
---@param series plan.Series
function runs.weigh_counted(series)
  local section = series.section
  local is_unit = series.noun and vocabulary.is_unit(series.noun)
  local place = runs.PLACES[section.role] or 0
  series.word = section.role == "work" and section.word or nil
  if is_unit then
    series.score = runs.LOOKS.named + place
    return
  elseif is_unit == false or section.role ~= "work" and runs.are_chapters(series.units) then
    series.score = 10
  elseif section.is_top then
    series.score = runs.LOOKS.counted + 12
  else
    series.score = runs.LOOKS.counted + (section.role and place or -10)
  end
  series.units = runs.without_frame(series.units)
end

---Adds a unit to the run of its kind. A number that the run has had begins another.
---@param found plan.Series[]
---@param open table<string, { series: plan.Series, seen: table<string, true> }>
---@param kind string
---@param unit plan.Unit
---@param start plan.Series What the run is, if it begins here.
function runs.extend(found, open, kind, unit, start)
  local run, id = open[kind], unit.id or ""
  if not run or run.seen[id] or id == "1" and not run.seen["0"] then
    run = { series = start, seen = {} }
    open[kind] = run
    table.insert(found, start)
  end
  run.seen[id] = true
  table.insert(run.series.units, unit)
end

---@param dialect string
---@param section plan.Section
---@param count plan.Heading
---@return plan.Series
function runs.counted_series(dialect, section, count)
  return { dialect = dialect, section = section, noun = counting.noun(count), is_counted = true, units = {}, score = 0 }
end

---Whether the number stands for a place in a run, unlike in "Add 2 buttons" and "3 bugs".
---@param count plan.Heading?
---@return boolean
function runs.is_ordinal(count)
  return count ~= nil and (count.firm or count.id:find("%.") ~= nil or vocabulary.is_unit(count.noun) == true)
end

return runs
