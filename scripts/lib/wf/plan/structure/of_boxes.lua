-- The boxes in a document that are its work, and not a way to judge it.

local items = require("wf.plan.items")
local list = require("list")
local runs = require("wf.plan.structure.runs")
local tree = require("wf.plan.structure.tree")

local of_boxes = {}

---The outermost boxes, less those that are criteria or are set aside.
---@param source plan.Source
---@return plan.Item[]
function of_boxes.work_items(source)
  local labels = {} -- For each section, the topic of the list in hand.
  return list.filter(items.find(source), function(item)
    local section = tree.section_at(source, item.box.at)
    local previous = source.blocks[item.first - 1]
    local follows_prose = previous and previous.kind == "paragraph" and previous.depth == 0
    if follows_prose or not labels[section] then
      labels[section] = { topic = tree.topic_at(source, section, item.first) }
    end
    local topic = labels[section].topic
    local is_labelled_apart = tree.is_apart(topic) and topic ~= section.topic
    return not tree.is_apart(section.role) and not is_labelled_apart
  end)
end

---@param source plan.Source
---@return plan.Series?
function of_boxes.find(source)
  local found = of_boxes.work_items(source)
  local place_scores = 0
  local last_section -- Of those that are not about testing.
  local units = {}
  for _, item in ipairs(found) do
    local box = item.box
    local section = tree.section_at(source, box.at)
    local place_score = section.role == "work" and 20 or math.min(runs.PLACES[section.role] or 0, 0)
    place_scores = place_scores + place_score
    if section.role ~= "testing" then
      last_section = section
    end
    table.insert(units, { from = box.at, to = math.max(box.at, source.blocks[item.last].to), line = box.line })
  end
  if not last_section then
    return nil
  end
  for place = 2, #units do
    units[place - 1].to = math.min(units[place - 1].to, units[place].from - 1)
  end
  return {
    dialect = "checklist",
    variant = #found < #items.find(source) and "work" or nil,
    section = last_section,
    units = units,
    score = runs.LOOKS.boxes + place_scores / #units,
  }
end

---The boxes that are likely to be tasks: those that are no criteria, tests or context.
---@param source plan.Source
---@return plan.Box[]
function of_boxes.task_boxes(source)
  local found = {}
  for _, item in ipairs(of_boxes.work_items(source)) do
    local role = tree.section_at(source, item.box.at).role
    if not role or role == "work" or role == "outline" then
      table.insert(found, item.box)
      table.move(item.boxes, 1, #item.boxes, #found + 1, found)
    end
  end
  return found
end

return of_boxes
