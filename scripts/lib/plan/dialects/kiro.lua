-- Kiro's tasks.md: `- [ ] 1. Title`, whose tasks are the `- [ ] 1.1` items, indented or not. `[ ]*` is optional.

local items = require("plan.items")
local list = require("list")

---@param box plan.Box
---@return string? id
---@return string title
local function numbered(box)
  local id, title = box.text:gsub("%*%*", ""):match("^(%d[%d.]*%l?)\\?[.)]?%s+(.*)")
  return id and box.text:find("^%**%d+%l?\\?[.)]") and id:gsub("%.$", "") or nil, title
end

---@param source plan.Source
---@return plan.Item[]
local function find(source)
  local found = items.find(source, function(item, box)
    local parent, id = numbered(item.box), numbered(box)
    return parent ~= nil and id ~= nil and id:sub(1, #parent + 1) == parent .. "."
  end)
  for _, item in ipairs(found) do
    item.id, item.title = numbered(item.box)
  end
  return found
end

---@type plan.Dialect
return {
  detect = function(source)
    local found = find(source)
    local whole = list.filter(list.pluck(found, "id"), function(id)
      return not id:find("%.")
    end)
    -- Numbers that start again under each heading are steps of some larger unit.
    local distinct = #list.keys(list.set(whole))
    if distinct > 0 and source.text:find("_Requirements:", 1, true) and distinct * 4 > #found then
      return 70
    end
    return distinct * 2 > #found and distinct >= #whole * 0.8 and 52 or nil
  end,

  read = function(source, reader)
    local found = list.filter(find(source), function(item)
      if not item.id and not item.box.ticked then
        reader.warn(item.box.line, "this task has no number, so it is in no phase and will not be built")
      end
      return item.id
    end)
    items.read(source, reader, found, { spares_optional = true })
  end,
}
