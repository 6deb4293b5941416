-- Plans in which each phase is a checkbox, and the boxes below it are its tasks.

local boxes = require("wf.plan.boxes")
local dependencies = require("wf.plan.dependencies")
local list = require("list")
local slips = require("wf.plan.slips")
local sources = require("plan.source")
local statements = require("wf.plan.statements")

local items = {}

---@class plan.Item
---@field box plan.Box
---@field boxes plan.Box[] Those below it.
---@field first integer Its blocks.
---@field last integer
---@field id string? For the dialect to set, as is `title`.
---@field title string?

---The outermost boxes. Nesting goes by indentation, which is what people see, even where CommonMark asks for more.
---@param source plan.Source
---@param adopts (fun(item: plan.Item, box: plan.Box): boolean)? Whether a box that is not indented is a task of `item`.
---@return plan.Item[]
function items.find(source, adopts)
  local all = boxes.all(source)
  local position = 1 -- Of the next box.
  local found = {}
  local current
  local is_open = false -- The blocks so far still belong to `current`.
  for index, block in ipairs(source.blocks) do
    if not (all[position] and all[position].block == block) and current and is_open then
      local _, indent = boxes.line_start(source, block.text_from or block.from)
      is_open = block.kind ~= "heading" and (block.depth > current.box.block.depth or indent >= current.box.indent + 2)
      current.last = is_open and index or current.last
    end
    while all[position] and all[position].block == block do
      local box = all[position]
      if current and (is_open and box.indent >= current.box.indent + 2 or adopts and adopts(current, box)) then
        current.last = index
        is_open = true
        table.insert(current.boxes, box)
      elseif not block.quoted then
        current = { box = box, boxes = {}, first = index, last = index }
        is_open = true
        table.insert(found, current)
      end
      position = position + 1
    end
  end
  return found
end

---@param source plan.Source
---@param reader plan.Reader
---@param found plan.Item[] Each with its id.
---@param options { tick: string?, spares_optional: boolean? }
function items.read(source, reader, found, options)
  local stated = {}
  for position, item in ipairs(found) do
    local box, following = item.box, found[position + 1]
    local to = math.max(box.block.to, source.blocks[item.last].to)
    local phase = reader.add({
      id = item.id,
      title = item.title or box.text,
      line = box.line,
      body = wf.text.trim(source.text:sub(box.start, following and math.min(to, following.box.start - 1) or to)),
      status = box.ticked and "done" or "open",
      marks = { sources.mark(source, "box", box.at, box.at, { done = "x" }) },
    })
    boxes.add_tasks(phase, source, item.boxes, options)
    local statement = statements.read(phase, source, item.first, item.last, box.block.depth + 1).dependencies
    -- What is said after its first task is about a task.
    if statement and not (item.boxes[1] and item.boxes[1].at < statement.from) then
      stated[phase] = statement
    end

    local open = #list.filter(item.boxes, function(task)
      return not (task.ticked or task.optional)
    end)
    if box.ticked and open > 0 then
      reader.warn(
        box.line,
        ("phase %s is ticked, but %d of its tasks are open; its own box wins"):format(phase.id, open)
      )
    elseif not box.ticked and open == 0 and item.boxes[1] and item.boxes[1].ticked then
      reader.warn(box.line, ("the tasks of phase %s are ticked, but it is not; its own box wins"):format(phase.id))
    end
  end
  dependencies.apply(reader, dependencies.names(list.pluck(reader.plan.phases, "id"), { "task", "item" }), stated)
  slips.warn(source, reader)
  reader.plan.checks = statements.project_checks(source)
end

return items
