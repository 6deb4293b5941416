-- A document as sections within sections, each with what it is about.

local vocabulary = require("wf.plan.structure.vocabulary")

local tree = {}

---@class plan.Section
---@field block wf.Block? Its heading. The text before the first heading has none.
---@field first integer The first block of its own text, and the last: before any subsection.
---@field last integer
---@field from integer Its bytes, subsections included.
---@field to integer
---@field parent plan.Section?
---@field children plan.Section[]
---@field is_top boolean? It is the whole document, or its title.
---@field topic plan.Topic? By its own heading.
---@field word string? The word that gave the topic.
---@field role plan.Topic? By the headings above it too.

local known = setmetatable({}, { __mode = "k" }) ---@type table<wf.Block[], plan.Section[]>

---Whether text of this topic is never the work itself.
---@param topic plan.Topic?
---@return boolean
function tree.is_apart(topic)
  return topic == "criteria" or topic == "aside"
end

---A first heading of a lower level is a title too if it holds everything, unless it just says "Changes" or the like.
---@param first plan.Section
---@param document plan.Section
---@return boolean
local function is_title(first, document)
  local is_chapter = first.topic and not first.block.text:find("%S+%s+%S+%s+%S")
  return first.block.level == 1 or first.to == document.to and first.children[1] ~= nil and not is_chapter
end

---@param sections plan.Section[]
local function assign_roles(sections)
  for _, section in ipairs(sections) do
    local above = section.parent and section.parent.role
    if section.block then
      section.topic, section.word = vocabulary.topic(section.block.text)
    end
    section.is_top = section.is_top or section == sections[2] and is_title(section, sections[1])
    if not section.is_top then
      section.role = tree.is_apart(above) and above or section.topic or above
    end
  end
end

---Every section, in order. The first is the document.
---@param source plan.Source
---@return plan.Section[]
function tree.sections(source)
  local blocks = source.blocks
  if known[blocks] then
    return known[blocks]
  end
  local current = { first = 1, last = 0, from = 1, to = #source.text, children = {}, is_top = true }
  local sections = { current }
  for index, block in ipairs(blocks) do
    if block.kind == "heading" and not block.quoted and block.depth == 0 then
      while current.block and current.block.level >= block.level do
        current.to = block.from - 1
        current = current.parent
      end
      current = { block = block, first = index + 1, from = block.from, to = #source.text, parent = current }
      current.children = {}
      table.insert(current.parent.children, current)
      table.insert(sections, current)
    end
    current.last = index
  end
  assign_roles(sections)
  known[blocks] = sections
  return sections
end

---The place of the last of `spans`, which are in order, that starts at or before `position`; 0 if none does.
---@param spans { from: integer }[]
---@param position integer
---@return integer
function tree.place(spans, position)
  local low, high = 0, #spans
  while low < high do
    local middle = (low + high + 1) // 2
    if spans[middle].from <= position then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

---The one of `spans`, which are in order, that holds `position`.
---@generic T: { from: integer, to: integer }
---@param spans T[]
---@param position integer
---@return T?
function tree.holder(spans, position)
  local span = spans[tree.place(spans, position)] --[[@as { from: integer, to: integer }?]]
  return span and span.to >= position and span or nil
end

---The innermost section that holds `position`.
---@param source plan.Source
---@param position integer
---@return plan.Section
function tree.section_at(source, position)
  local sections = tree.sections(source)
  return sections[tree.place(sections, position)]
end

---What the list that starts at block `index` is about: by a label just above it, such as `**Steps:**`, or by its heading.
---@param source plan.Source
---@param section plan.Section
---@param index integer
---@return plan.Topic?
---@return string? word
function tree.topic_at(source, section, index)
  local lead = index > section.first and source.blocks[index - 1]
  if lead and lead.kind == "paragraph" and #lead.text <= 40 and lead.text:find("[:*]$") then
    local topic, word = vocabulary.topic(lead.text)
    if topic then
      return topic, word
    end
  end
  return section.topic, section.word
end

return tree
