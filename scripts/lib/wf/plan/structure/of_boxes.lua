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
function of_boxes.find(source)
  local found, places, best = of_boxes.work_items(source), 0, nil
  local units = list.map(found, function(item)
    local section = tree.section_at(source, item.box.at)
    local place = section.role == "work" and 20 or math.min(runs.PLACES[section.role] or 0, 0)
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
      score = runs.LOOKS.boxes + places / #units,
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
