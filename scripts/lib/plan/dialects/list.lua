-- A list with no boxes: `1. Add the table`, bullets under "Steps", or paragraphs that open with `**Step 1:**`.

local boxes = require("wf.plan.boxes")
local dependencies = require("wf.plan.dependencies")
local inline = require("wf.plan.inline")
local list = require("list")
local slips = require("wf.plan.slips")
local statements = require("wf.plan.statements")
local structure = require("wf.plan.structure")
local tree = require("wf.plan.structure.tree")

---@param source plan.Source
---@param reader plan.Reader
---@param unit plan.Unit
---@param id string
---@return plan.Phase
local function add(source, reader, unit, id)
  local block = unit.block --[[@as wf.Block]]
  local its = boxes.within(source, unit.from, unit.to)
  local line = inline.read(source, block.text_from, block.text, not its[1])
  local is_ticked = its[1] and not list.find(its, function(box)
    return not box.ticked
  end)
  local phase = reader.add({
    id = id,
    title = line.title,
    line = unit.line,
    body = wf.text.trim(source.text:sub(unit.from, unit.to)),
    status = line.status or is_ticked and "done" or "open",
    marks = line.marks,
  })
  boxes.add_tasks(phase, source, its, {})
  return phase
end

---@type plan.Dialect
return {
  read = function(source, reader)
    local series = structure.chosen(source, reader)
    local stated = {}
    local units = series and series.units or {}
    local has_ids = structure.has_ids(units)
    for place, unit in ipairs(units) do
      local phase = add(source, reader, unit, has_ids and unit.id or tostring(place))
      stated[phase] = statements.read(phase, source, unit.index, tree.place(source.blocks, unit.to), 1).dependencies
    end
    local names = dependencies.names(list.pluck(reader.plan.phases, "id"), { "step", "task", "item", "phase" })
    dependencies.apply(reader, names, stated)
    slips.warn(source, reader)
    reader.plan.checks = statements.project_checks(source)
  end,

  detect = function() end, -- `wf.plan.choice` weighs it against the other shapes.
}
