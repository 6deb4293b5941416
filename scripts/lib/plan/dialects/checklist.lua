-- fix_plan.md and TODO.md: each outermost checkbox is a phase, whatever heading it is under.
-- `checklist:work` leaves out those under "Acceptance Criteria" and the like.

local boxes = require("wf.plan.boxes")
local items = require("wf.plan.items")
local list = require("list")
local of_boxes = require("wf.plan.structure.of_boxes")

---Gives each item the id whose title it has, then one whose title it extends, then its own place if that is free.
---@param found plan.Item[]
---@param titles string[] Brought up to date.
local function number(found, titles)
  local by_title, taken = {}, {}
  for id = #titles, 1, -1 do
    by_title[titles[id]] = by_title[titles[id]] or {}
    table.insert(by_title[titles[id]], id)
  end
  local function same(item, _)
    return table.remove(by_title[item.box.text] or {})
  end
  local function extended(item, _)
    for id, title in ipairs(titles) do
      if not taken[id] and item.box.text:find(title, 1, true) then
        return id
      end
    end
  end
  local function by_place(_, place)
    return titles[place] and not taken[place] and place or #titles + 1
  end
  for _, rule in ipairs({ same, extended, by_place }) do
    for place, item in ipairs(found) do
      local id = not item.id and rule(item, place)
      if id then
        item.id = tostring(id)
        taken[id] = true
        titles[id] = item.box.text
      end
    end
  end
end

---@type plan.Dialect
return {
  detect = function(source)
    return boxes.all(source)[1] and 10
  end,

  -- An item's id is its place in the list. Agents add items and move them under "Completed", so within a run
  -- an item keeps the id that it first had.
  read = function(source, reader)
    local is_work = reader.variant == "work"
    local found = is_work and of_boxes.work_items(source) or items.find(source)
    local key = (is_work and "checklist:work:" or "checklist:") .. source.path
    local stored = wf.run.id and wf.checkpoint.get(key)
    -- The title that each id was given to, as this scope last read it.
    local numbering = wf.scope().locals
    local is_first = not numbering[key]
    local titles = wf.run.id and numbering[key] or stored or wf.json.array()
    number(found, titles)
    numbering[key] = titles
    -- The first reading is the one that may yet be refused, which must leave no run behind.
    if wf.run.id and not is_first and table.concat(titles, "\n") ~= table.concat(stored or {}, "\n") then
      wf.checkpoint.save({ [key] = titles })
    end
    items.read(source, reader, found, {})
    local bold = list.find(source.blocks, function(block)
      return block.kind == "paragraph" and block.text:find("^%*%*Phase %d")
    end)
    if bold then
      reader.remark(bold.line, "this is not a heading, so each box is a phase; start it with `###` to group them")
    end
  end,
}
