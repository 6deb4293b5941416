-- The order of GSD plans: by roadmap phase, then by wave, and each after those that it names.

local layout = require("wf.gsd.layout")
local list = require("list")

local ordering = {}

---@param phase gsd.Phase
---@return number
local function wave_of(phase)
  return tonumber(phase.document.fields.wave) or 0
end

---The id that an entry of `depends_on` means: "03-01", "03-01-PLAN.md", "03-name-01" or a bare "01".
---@param written string
---@param phase gsd.Phase
---@param project gsd.Project
---@return string?
local function id_in(written, phase, project)
  written = written:match("[^/]*$"):gsub("^[Pp]lan[ -]", ""):gsub("%-PLAN[.md]*$", ""):gsub("^%d%f[%D]", "0%0")
  local group = phase.id:match("^([^-]*)%-")
  if not written:find("^%d+$") then
    return layout.id_in(written)
  elseif not group then
    return (project.by_key[layout.key(written)] or not project.groups[layout.key(written)]) and written or nil
  end
  local sibling = group .. "-" .. written
  return sibling ~= phase.id and sibling or nil -- In 02-01, "01" must mean something else.
end

---The entries of `depends_on`, which is a list or a line of words.
---@param stated any
---@return any[]
local function entries_of(stated)
  if type(stated) == "table" then
    return stated
  end
  local entries = {}
  for word in tostring(stated or ""):gmatch("[^,%s][^,]*") do
    if word:lower() ~= "none" then
      table.insert(entries, word)
    end
  end
  return entries
end

---@param reader plan.Reader
---@param phase gsd.Phase
---@param project gsd.Project
local function read_stated(reader, phase, project)
  local function warn(message, ...)
    reader.warn(phase.depends_line or 1, message:format(...), phase.path)
  end
  phase.needs = {}
  phase.unsure = phase.document.unreadable.depends_on
  phase.depends_on = phase.depends_line and not phase.unsure and {} or nil
  for _, written in ipairs(entries_of(phase.document.fields.depends_on)) do
    written = type(written) == "table" and wf.json.encode(written) or tostring(written)
    local id = id_in(wf.text.head(written, 200), phase, project)
    local entry = id and project.by_key[layout.key(id)]
    if id then
      table.insert(phase.depends_on, entry and entry.id or id)
    end
    if not id then
      phase.unsure = true
      warn('could not understand the dependency "%s", so %s follows all earlier plans', written, phase.id)
    elseif entry and entry.phase then
      table.insert(phase.needs, entry.phase.id)
    elseif not entry and project.chosen[2] and project.groups[layout.key(id):match("^[^-]*")] then
      table.insert(phase.needs, id) -- Its roadmap phase is here, so this is a slip, which the graph refuses.
    elseif phase.status ~= "done" and not (entry and (entry.done or entry.aside == "superseded")) then
      warn("%s depends on %s, which is %s; it is built without it", phase.id, id, entry and "not done" or "absent")
    end
  end
end

---The plans that a roadmap phase comes after: those of the phases that the roadmap names, or else of all earlier ones.
---@param groups { number: string, ids: string[] }[] In order.
---@param place integer
---@param roadmap gsd.Roadmap
---@return string[]
local function preceding(groups, place, roadmap)
  local described = roadmap.by_number[groups[place].number]
  local named = described and described.depends_on and list.set(described.depends_on)
  local planned = list.set(list.pluck(groups, "number"))
  for number in pairs(named or {}) do
    if not planned[number] then
      named = nil -- It names a phase that has no plans, so it follows all earlier ones.
    end
  end
  local ids = {}
  for earlier = place - 1, 1, -1 do
    local group = groups[earlier]
    -- A phase inserted as 2.1 is part of what "after phase 2" means.
    if not named or named[group.number] or named[group.number:match("^%d+")] then
      ids = list.concat(ids, group.ids)
    end
    if not named and not (roadmap.by_number[group.number] or {}).depends_on then
      break -- That one waits for the rest.
    end
  end
  return ids
end

---@param reader plan.Reader
---@param phases gsd.Phase[] In numeric order.
---@param project gsd.Project
---@param roadmap gsd.Roadmap
function ordering.apply(reader, phases, project, roadmap)
  local groups, order = {}, {}
  for _, phase in ipairs(phases) do
    read_stated(reader, phase, project)
    if not groups[1] or groups[#groups].number ~= phase.entry.group then
      groups[#groups + 1] = { number = phase.entry.group, ids = {}, phases = {} }
    end
    table.insert(groups[#groups].ids, phase.id)
    table.insert(groups[#groups].phases, phase)
  end
  for place, group in ipairs(groups) do
    local before = preceding(groups, place, roadmap)
    table.sort(group.phases, function(a, b)
      return wave_of(a) < wave_of(b) or wave_of(a) == wave_of(b) and layout.rank(a.id) < layout.rank(b.id)
    end)
    for position, phase in ipairs(group.phases) do
      -- A plan that names nothing still comes after earlier waves; one with no wave either, after earlier plans.
      local peers = list.map(phase.needs[1] and {} or group.phases, function(other, its_position)
        local is_silent = not phase.depends_on and wave_of(phase) == 0
        return (wave_of(other) < wave_of(phase) or is_silent and its_position < position) and other.id or nil
      end)
      phase.waits_for = list.concat(before, peers)
      table.insert(order, phase)
    end
  end
  reader.plan.order = order
end

return ordering
