-- Every run of like things in a document that could be its units of work, and how likely each is to be.
--
-- A score adds up what the run looks like and where it stands. From `candidates.PLAUSIBLE` on, a reader could take it
-- for the work.

local counting = require("wf.plan.structure.counting")
local items = require("wf.plan.items")
local list = require("list")
local tables = require("wf.plan.tables")
local tree = require("wf.plan.structure.tree")
local vocabulary = require("wf.plan.structure.vocabulary")

local candidates = {}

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

candidates.PLAUSIBLE = 45

local LOOKS = {
  named = 80, -- "Step 1"
  counted = 50, -- "1.", or a noun that is not known
  boxes = 45,
  numbered_list = 30,
  plain_headings = 25,
  table = 25,
  bullets = 15,
}
local PLACES = { work = 30, outline = 10, context = -20, testing = -30 }
---A paragraph in bold is a little less than a heading.
local IN_BOLD = -10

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
local function are_chapters(units)
  local framing = list.filter(units, function(unit)
    local title = title_of(unit)
    local topic = select(2, title:gsub("%S+", "")) <= 5 and vocabulary.topic(title)
    return topic == "context" or tree.is_apart(topic or nil)
  end)
  return #framing >= 2 and #framing * 4 >= #units
end

---@param units plan.Unit[]
---@return plan.Unit[]
local function without_frame(units)
  return list.filter(units, function(unit)
    return not vocabulary.is_frame(title_of(unit))
  end)
end

---Scores a run of headings, or of bold paragraphs, that count.
---@param series plan.Series
local function weigh_counted(series)
  local section, is_unit = series.section, series.noun and vocabulary.is_unit(series.noun)
  local place = PLACES[section.role] or 0
  series.word = section.role == "work" and section.word or nil
  if is_unit then
    series.score = LOOKS.named + place
    return
  elseif is_unit == false or section.role ~= "work" and are_chapters(series.units) then
    series.score = 10
  else
    series.score = LOOKS.counted + (section.is_top and 12 or section.role and place or -10)
  end
  series.units = without_frame(series.units)
end

---Adds a unit to the run of its kind. A number that the run has had begins another.
---@param runs plan.Series[]
---@param open table<string, { series: plan.Series, seen: table<string, true> }>
---@param kind string
---@param unit plan.Unit
---@param start plan.Series What the run is, if it begins here.
local function extend(runs, open, kind, unit, start)
  local run, id = open[kind], unit.id or ""
  if not run or run.seen[id] or id == "1" and not run.seen["0"] then
    run = { series = start, seen = {} }
    open[kind] = run
    table.insert(runs, start)
  end
  run.seen[id] = true
  table.insert(run.series.units, unit)
end

---@param section plan.Section
---@return plan.Unit
local function unit_of(section)
  return { from = section.from, to = section.to, line = section.block.line, block = section.block }
end

---@param dialect string
---@param section plan.Section
---@param count plan.Heading
---@return plan.Series
local function counted_series(dialect, section, count)
  return { dialect = dialect, section = section, noun = counting.noun(count), is_counted = true, units = {}, score = 0 }
end

---Whether the number stands for a place in a run, unlike in "Add 2 buttons" and "3 bugs".
---@param count plan.Heading?
---@return boolean
local function is_ordinal(count)
  return count ~= nil and (count.firm or count.id:find("%.") ~= nil or vocabulary.is_unit(count.noun) == true)
end

---@param source plan.Source
---@return plan.Series[]
local function counted_headings(source)
  local runs, open = {}, {}
  for _, section in ipairs(tree.sections(source)) do
    local is_title = section.is_top and section.to == #source.text
    local count = section.block and not is_title and counting.read(section.block.text) or nil
    if count and is_ordinal(count) and not tree.is_apart(section.parent.role) then
      local unit = unit_of(section)
      unit.id = count.id
      extend(runs, open, count.noun .. section.block.level, unit, counted_series("headings", section.parent, count))
    end
  end
  for _, series in ipairs(runs) do
    weigh_counted(series)
  end
  return runs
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
    return is_ordinal(counting.read(unit.block.text))
  end)
  if #counted * 2 < #units and not are_chapters(units) then
    local score = LOOKS.plain_headings + PLACES[section.role]
    return { dialect = "headings", section = section, word = section.word, units = without_frame(units), score = score }
  end
end

---Each unit reaches to the next, so that it has the code and the paragraphs that were not indented under it.
---@param source plan.Source
---@param section plan.Section
---@param units plan.Unit[]
---@param to_the_end boolean Whether the last has the rest of the section, and not only the code that follows it.
local function stretch(source, section, units, to_the_end)
  for place, unit in ipairs(units) do
    local following = units[place + 1]
    for index = unit.index + 1, following and following.index - 1 or section.last do
      local block = source.blocks[index]
      if not (following or to_the_end or block.depth > 0 or block.kind == "code" or block.text:find("^[-*+] ")) then
        break
      end
      unit.to = math.max(unit.to, block.to)
    end
    unit.to = following and following.from - 1 or unit.to
  end
end

---@param source plan.Source
---@param series plan.Series
---@param looks number
local function weigh_list(source, series, looks)
  local section = series.section
  local topic, word = tree.topic_at(source, section, series.units[1].index)
  local is_bare = section.is_top and not section.children[1] and series.is_counted
  series.word = topic == "work" and word or nil
  if topic == "work" or topic == "outline" and series.is_counted then
    local is_overview = section.is_top and not is_bare and topic == section.topic
    local is_in_context = section.parent and section.parent.role == "context"
    series.score = looks + PLACES[topic] + (is_overview and -30 or is_in_context and PLACES.context or 0)
  elseif is_bare and not tree.is_apart(topic) then
    series.score = looks
  end
end

---The lists in a section's own text: numbered, in bullets, or of paragraphs such as `**Step 1: Title**`.
---@param source plan.Source
---@param section plan.Section
---@return plan.Series[]
local function lists(source, section)
  local numbered, bold, open = {}, {}, {}
  local bullets = { dialect = "list", section = section, units = {}, score = 0 }
  for index = section.first, section.last do
    local block = source.blocks[index]
    local unit = { from = block.from, to = block.to, line = block.line, block = block, index = index }
    local is_outer = block.depth == 0 and not block.quoted and block.text_from and not block.text:find("^%[.%]")
    if is_outer and block.kind == "item" then
      local number = source.text:match("^%s*(%d+)[.)]", block.from)
      local previous = open.item and open.item.series.units[#open.item.series.units]
      local is_adjacent = previous and not source.text:sub(previous.to + 1, block.from - 1):find("%S")
      if number then
        -- Markdown counts on by itself where every item says "1.".
        unit.id = is_adjacent and number == "1" and tostring(tonumber(previous.id) + 1) or number
        extend(
          numbered,
          open,
          "item",
          unit,
          { dialect = "list", section = section, is_counted = true, units = {}, score = 0 }
        )
      else
        table.insert(bullets.units, unit)
      end
    elseif is_outer and block.text:find("^[^%w*]*%*%*") then
      local count = counting.read(block.text:match("^[^\r\n]*"))
      if count and is_ordinal(count) then
        unit.id = count.id
        extend(bold, open, "bold " .. count.noun, unit, counted_series("list", section, count))
      end
    end
  end
  for _, series in ipairs(bold) do
    stretch(source, section, series.units, true)
    weigh_counted(series)
    series.score = series.score + IN_BOLD
  end
  for _, series in ipairs(numbered) do
    stretch(source, section, series.units, false)
    weigh_list(source, series, LOOKS.numbered_list)
  end
  if bullets.units[1] and not numbered[1] then
    stretch(source, section, bullets.units, false)
    weigh_list(source, bullets, LOOKS.bullets)
  end
  return list.concat(bold, numbered, { bullets })
end

---A table whose first column is headed "Step" or the like, or that numbers its rows under a heading for the work.
---@param source plan.Source
---@param found plan.Table
---@return plan.Series?
local function table_series(source, found)
  local section, header = tree.section_at(source, found.from), found.header
  local function names_units(cell)
    return cell and vocabulary.is_unit((cell.text:lower():gsub("[*_#]", ""):gsub("%s+$", "")))
  end
  local is_named = names_units(header[1]) or names_units(header[2])
  local is_numbered = (found.rows[1][1] or header[1]).text:find("^%W*%d+%W*$")
  if tree.is_apart(section.role) or not (is_named or is_numbered and (section.topic == "work" or found.status)) then
    return nil
  end
  local score = LOOKS.table + math.max(PLACES[section.role] or 0, is_named and 15 or 0) + (found.status and 10 or 0)
  local units = list.map(found.rows, function(row)
    return { from = row.from, to = row.to, line = row.line, row = row }
  end)
  return { dialect = "table", section = section, table = found, units = units, score = score }
end

---The outermost boxes, less those that are criteria or are set aside.
---@param source plan.Source
---@return plan.Item[]
function candidates.work_items(source)
  local topics = {}
  return list.filter(items.find(source), function(item)
    local section, previous = tree.section_at(source, item.box.at), source.blocks[item.first - 1]
    if not topics[section] or previous.kind == "paragraph" and previous.depth == 0 then
      topics[section] = { (tree.topic_at(source, section, item.first)) }
    end
    local is_labelled_apart = tree.is_apart(topics[section][1]) and topics[section][1] ~= section.topic
    return not tree.is_apart(section.role) and not is_labelled_apart
  end)
end

---@param source plan.Source
---@return plan.Series?
local function checklist(source)
  local found, places, best = candidates.work_items(source), 0, nil
  local units = list.map(found, function(item)
    local section = tree.section_at(source, item.box.at)
    local place = section.role == "work" and 20 or math.min(PLACES[section.role] or 0, 0)
    places, best = places + place, section.role ~= "testing" and section or best
    return { from = item.box.at, to = math.max(item.box.at, source.blocks[item.last].to), line = item.box.line }
  end)
  for place = 2, #units do
    units[place - 1].to = math.min(units[place - 1].to, units[place].from - 1)
  end
  local variant = #found < #items.find(source) and "work" or nil
  return best
    and {
      dialect = "checklist",
      variant = variant,
      section = best,
      units = units,
      score = LOOKS.boxes + places / #units,
    }
end

---The boxes that are likely to be tasks: those that are no criteria, tests or context.
---@param source plan.Source
---@return plan.Box[]
function candidates.task_boxes(source)
  local found = {}
  for _, item in ipairs(candidates.work_items(source)) do
    local role = tree.section_at(source, item.box.at).role
    if not role or role == "work" or role == "outline" then
      table.insert(found, item.box)
      table.move(item.boxes, 1, #item.boxes, #found + 1, found)
    end
  end
  return found
end

---@param source plan.Source
---@return plan.Series[]
function candidates.all(source)
  local all = counted_headings(source)
  for _, section in ipairs(tree.sections(source)) do
    if not tree.is_apart(section.role) then
      local found = list.concat({ plain_headings(section) }, lists(source, section))
      table.move(found, 1, #found, #all + 1, all)
    end
  end
  for _, found in ipairs(tables.all(source)) do
    all[#all + 1] = table_series(source, found)
  end
  all[#all + 1] = checklist(source)
  return list.filter(all, function(series)
    return series.score > 0 and series.units[1]
  end)
end

return candidates
