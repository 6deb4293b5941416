-- All that a run knows of a phase is kept by its id. So when someone inserts a phase and renumbers the rest, each
-- keeps, for that run, the id that it first had.

local list = require("list")

local renumbering = {}

---@param plan plan.Plan
---@return table<string, string> titles By id.
function renumbering.titles(plan)
  local titles = {}
  for _, phase in ipairs(plan.phases) do
    titles[phase.id] = phase.title
  end
  return titles
end

---@param id string
---@param taken table<string, any>
---@return string
local function unused(id, taken)
  return taken[id] and unused(id .. "-new", taken) or id
end

---Gives each phase whose title has moved to another id its old id back.
---@param plan plan.Plan
---@param titles table<string, string>? As the run last saw them.
---@return string[] changes For each phase whose id is now not as written, what it is called.
function renumbering.undo(plan, titles)
  if not titles then
    return {}
  end
  local by_id, vacated = {}, {}
  local strangers = list.filter(plan.phases, function(phase)
    by_id[phase.id] = titles[phase.id] == phase.title and phase or nil
    return not by_id[phase.id]
  end)
  for _, id in ipairs(strangers[1] and list.keys(titles) or {}) do
    if not by_id[id] and titles[id] ~= "" then
      vacated[titles[id]] = list.concat(vacated[titles[id]] or {}, { id })
    end
  end
  local ids = {}
  for _, phase in ipairs(strangers) do
    ids[phase] = table.remove(vacated[phase.title] or {}, 1)
    if ids[phase] then
      by_id[ids[phase]] = phase
    end
  end
  plan.by_id = by_id
  return list.map(strangers, function(phase)
    local written = phase.id
    phase.id = ids[phase] or unused(written, by_id)
    by_id[phase.id] = phase
    return phase.id ~= written and ("%s is called %s"):format(written, phase.id) or nil
  end)
end

return renumbering
