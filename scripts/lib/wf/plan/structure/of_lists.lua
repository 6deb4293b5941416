-- The lists in a document that have no boxes.

local counting = require("wf.plan.structure.counting")
local list = require("list")
local runs = require("wf.plan.structure.runs")
local tree = require("wf.plan.structure.tree")
local vocabulary = require("wf.plan.structure.vocabulary")

local of_lists = {}

---A paragraph in bold is a little less than a heading.
local IN_BOLD = -10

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
  local unnamed = list.find(series.units, function(unit)
    local count = counting.read(unit.block.text:match("^[^\r\n]*"))
    return not (count and vocabulary.is_unit(count.noun))
  end)
  if not (unnamed or topic or section.role) then
    series.score = looks + runs.PLACES.work -- "1. Story 1.1" says by itself what it is.
  elseif topic == "work" or topic == "outline" and series.is_counted then
    local is_overview = section.is_top and not is_bare and topic == section.topic
    local is_in_context = section.parent and section.parent.role == "context"
    series.score = looks + runs.PLACES[topic]
    if is_overview then
      series.score = series.score - 30
    elseif is_in_context then
      series.score = series.score + runs.PLACES.context
    end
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
        runs.extend(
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
      if count and runs.is_ordinal(count) then
        unit.id = count.id
        runs.extend(bold, open, "bold " .. count.noun, unit, runs.counted_series("list", section, count))
      end
    end
  end
  for _, series in ipairs(bold) do
    stretch(source, section, series.units, true)
    runs.weigh_counted(series)
    series.score = series.score + IN_BOLD
  end
  for _, series in ipairs(numbered) do
    stretch(source, section, series.units, false)
    weigh_list(source, series, runs.LOOKS.numbered_list)
  end
  if bullets.units[1] and not numbered[1] then
    stretch(source, section, bullets.units, false)
    weigh_list(source, bullets, runs.LOOKS.bullets)
  end
  return list.concat(bold, numbered, { bullets })
end

---@param source plan.Source
---@return plan.Series[]
function of_lists.find(source)
  local all = {}
  for _, section in ipairs(tree.sections(source)) do
    local found = not tree.is_apart(section.role) and section.first < section.last and lists(source, section) or {}
    table.move(found, 1, #found, #all + 1, all)
  end
  return all
end

return of_lists
