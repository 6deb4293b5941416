-- ROADMAP.md: the order of its phases, and the boxes and the table that show their progress.

local boxes = require("wf.plan.boxes")
local dependencies = require("wf.plan.dependencies")
local headings = require("wf.plan.headings")
local layout = require("wf.gsd.layout")
local list = require("list")
local sources = require("plan.source")
local statements = require("wf.plan.statements")

local roadmaps = {}

---@class gsd.Milestone
---@field number string
---@field name string
---@field depends_on string[]?

---@class gsd.Roadmap
---@field phases gsd.Milestone[]
---@field by_number table<string, gsd.Milestone>

local PHASE = headings.named({ "phase" })

---@param source plan.Source
---@return gsd.Roadmap
local function read_phases(source)
  local roadmap = { phases = {}, by_number = {} }
  local stated = {}
  for _, heading in ipairs(headings.candidates(source, PHASE)) do
    local number = heading.id and layout.key(heading.id)
    if number and not roadmap.by_number[number] then
      local phase = { number = number, name = wf.text.trim(heading.block.text:sub(heading.rest):match("^[%s:*]*(.*)")) }
      local unused = { checks = {}, examples = {}, blocks = {} }
      stated[phase] = statements.read(unused, source, heading.index + 1, heading.last).dependencies
      roadmap.by_number[number] = phase
      table.insert(roadmap.phases, phase)
    end
  end
  local names = dependencies.names(list.pluck(roadmap.phases, "number"), { "phase" })
  for place, phase in ipairs(roadmap.phases) do
    local reading = stated[phase] and dependencies.parse(stated[phase].value, names, place)
    if reading and not reading.unclear and not reading.unknown[1] then
      phase.depends_on = reading.ids
    end
  end
  return roadmap
end

---@param source plan.Source
---@param plan plan.Plan
---@param project gsd.Project
---@param tally fun(group: string): integer, integer
---@return table<string, integer> unwritten How many plans each roadmap phase lists that have no file yet.
local function mark_boxes(source, plan, project, tally)
  local unwritten, seen = {}, {}
  for _, box in ipairs(boxes.all(source)) do
    local text = box.text:gsub("^[*`%[%s]+", "")
    local id = layout.id_in(text:match("^(%S+)%-PLAN%.md") or text:match("^[%w.-]*"))
    local key = id and layout.key(id)
    local group = layout.key(text):match("^phase%s+(%d[%d.]*%a?)")
    local entry = project.by_key[key]
    local name = "roadmap:" .. (key or group or "")
    seen[name] = (seen[name] or 0) + 1
    local mark = sources.mark(source, name .. "#" .. seen[name], box.at, box.at)
    local tick = box.ticked and mark.text or "x"
    if entry and entry.phase and (box.ticked or not entry.done) then
      mark.done = tick
      mark.blank = not entry.done and " " or nil
      table.insert(entry.phase.marks, mark)
    elseif entry and entry.done or project.groups[group] then
      function mark.now()
        local done, total = tally(group or "")
        return (entry or done == total) and tick or " "
      end
      table.insert(plan.marks, mark)
    elseif key and not entry and not box.ticked then
      local its_group = key:match("^[^-]*")
      unwritten[its_group] = (unwritten[its_group] or 0) + 1
    end
  end
  return unwritten
end

---A row such as `| 2. Name | 1/3 | In progress | - |`. It is left alone while its count is right.
---@param row string
---@param done integer
---@param total integer
---@return string
local function updated_row(row, done, total)
  local before, count, after = row:match("^(.-|%s*)(%d+/[%w?]+)(%s*|.*)$")
  if count == ("%d/%d"):format(done, total) or done == 0 and count:find("^0/") then
    return row
  end
  local cells = done == total and { "Complete", wf.time.format("%Y-%m-%d") } or { "In progress", "-" }
  local column = 0
  after = after:gsub("|([^|]+)%f[|]", function()
    column = column + 1
    return cells[column] and "| " .. cells[column] .. " "
  end)
  return ("%s%d/%d%s"):format(before, done, total, after)
end

---Marks for the progress table's rows, and for each phase's `**Plans:** 1/3 plans executed`.
---@param source plan.Source
---@param plan plan.Plan
---@param project gsd.Project
---@param tally fun(group: string): integer, integer
local function mark_counts(source, plan, project, tally)
  local seen = {}
  local under -- The roadmap phase whose heading the line is under.
  for row, from in sources.lines(source.text) do
    if row:find("^#") then
      under = layout.key(row):match("^#+%s+phase%s+(%d[%d.]*%a?)")
    end
    local start, count = row:match("^%*%*Plans[:*]+%s*()(%d+/%d+) plans")
    if count and project.groups[under] then
      local group = under
      local function now()
        return ("%d/%d"):format(tally(group))
      end
      local at = from + start - 1
      table.insert(plan.marks, sources.mark(source, "count:" .. group, at, at + #count - 1, { now = now }))
    end
    local number = #row < 400 and row:find("|%s*%d+/[%w?]+%s*|") and row:match("^|[%s*]*%a*%s*(%d[%d.]*)")
    local group = number and layout.key(number:gsub("%.$", ""))
    if group and project.groups[group] and not seen[group] then
      seen[group] = true
      local function now()
        return updated_row(row, tally(group))
      end
      table.insert(plan.marks, sources.mark(source, "row:" .. group, from, from + #row - 1, { now = now }))
    end
  end
end

---Reads the roadmap, if there is one, and gives the plan the marks that keep it current.
---@param reader plan.Reader
---@param project gsd.Project
---@return gsd.Roadmap
function roadmaps.read(reader, project)
  local source = reader.open(sources.join(project.root, "ROADMAP.md"), true)
  local unwritten
  local function tally(group)
    local entries = project.groups[group] or {}
    return #list.filter(entries, layout.is_done), #entries + (unwritten[group] or 0)
  end
  unwritten = mark_boxes(source, reader.plan, project, tally)
  mark_counts(source, reader.plan, project, tally)
  return read_phases(source)
end

return roadmaps
