-- Kiro's tasks.md: `- [ ] 1. Title`, whose tasks are the `- [ ] 1.1` items, indented or not. `[ ]*` is optional.

local boxes = require("wf.plan.boxes")
local items = require("wf.plan.items")
local list = require("list")

---@param box plan.Box
---@return string? id
---@return string title
local function numbered(box)
  if not box.text:find("^%**%d+%l?\\?[.)]") then
    return nil, box.text
  end
  local id, title = box.text:gsub("%*%*", ""):match("^(%d[%d.]*%l?)\\?[.)]?%s+(.*)")
  return id and id:gsub("%.$", "") or nil, title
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

---The first and the last wave of each phase, by the fenced JSON list that newer files have.
---@param source plan.Source
---@return table<string, { first: integer, last: integer }>
local function waves_by_id(source)
  local block = list.find(source.blocks, function(candidate)
    return candidate.info == "json" and candidate.text:find('"waves"', 1, true)
  end)
  local ok, graph = pcall(wf.json.decode, block and block.text or "{}")
  local spans = {}
  for number, wave in ipairs(ok and type(graph.waves) == "table" and graph.waves or {}) do
    for _, task in ipairs(type(wave) == "table" and type(wave.tasks) == "table" and wave.tasks or {}) do
      local id = tostring(task):match("^[^.]*")
      spans[id] = { first = spans[id] and spans[id].first or number, last = number }
    end
  end
  return spans
end

---A phase need not wait for an earlier one that starts in its own last wave, or later. One that the waves leave
---out, as they do checkpoints, keeps its place in the file.
---@param source plan.Source
---@param phases plan.Phase[]
local function apply_waves(source, phases)
  local waves = waves_by_id(source)
  for place, phase in ipairs(phases) do
    local own = waves[phase.id]
    if own and not (phase.depends_on or phase.unsure) then
      local needs = list.map(phases, function(other, its_place)
        return its_place < place and (not waves[other.id] or waves[other.id].first < own.last) and other.id or nil
      end)
      phase.needs = #needs < place - 1 and needs or nil
    end
  end
end

---@type plan.Dialect
return {
  detect = function(source)
    if not list.find(boxes.all(source), numbered) then
      return nil
    end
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
    for place, phase in ipairs(reader.plan.phases) do
      if found[place].box.optional and phase.status == "open" and not reader.is_v1 then
        phase.status = "skipped"
        reader.remark(
          phase.line,
          ("task %s is optional, so it is left out; remove its `*` to build it"):format(phase.id)
        )
      end
    end
    apply_waves(source, reader.plan.phases)
  end,
}
