-- STATE.md: the lines that say where the project stands, and its history. The rest is the agents' to write.

local history = require("wf.gsd.history")
local labels = require("wf.plan.labels")
local layout = require("wf.gsd.layout")
local list = require("list")
local scope = require("wf.scope")
local sources = require("plan.source")
local status = require("wf.gsd.status")

local state = {}

---The plans that `wf ralph` has been told to go on without.
---@return string[]
local function skipped()
  return wf.run.id and scope.get("ralph:skipped") or {}
end

---The first roadmap phase, after those that have plans, that has none.
---@param project gsd.Project
---@param roadmap gsd.Roadmap
---@return gsd.Milestone?
local function unplanned(project, roadmap)
  local last = layout.rank(project.entries[#project.entries].group)
  return list.find(roadmap.phases, function(phase)
    return layout.rank(phase.number) > last and not status.is_backlog(phase.number)
  end)
end

---@param plan plan.Plan
---@param project gsd.Project
---@return gsd.Entry?
local function upcoming(plan, project)
  local function is_open(phase)
    return phase.status ~= "done" and phase.status ~= "skipped"
  end
  local is_skipped = list.set(skipped())
  local ready = list.find(plan.order, function(phase)
    return is_open(phase) and not is_skipped[phase.id] and not list.find(phase.after, is_open)
  end) --[[@as gsd.Phase?]]
  return ready and ready.entry
    or list.find(project.entries, function(entry)
      return not layout.is_done(entry) and not entry.aside
    end)
end

---`[###-------] 30%`, as wide as it was and in the same characters.
---@param old string
---@param share number
---@return string
local function progress_bar(old, share)
  local bar = old:match("^%[(.-)%]") or old:match("^[\x80-\xFF]+") or ("-"):rep(10)
  local width = utf8.len(bar) or 10
  local full, empty = "█", "░"
  if not bar:find("[\x80-\xFF]") then
    full = bar:match("=") or "#"
    empty = bar:match("[ .]") or "-"
  end
  local filled = math.floor(share * width)
  return ("[%s%s] %d%%"):format(full:rep(filled), empty:rep(width - filled), math.floor(share * 100))
end

---What each line should say, given what it said.
---@param plan plan.Plan
---@param project gsd.Project
---@param roadmap gsd.Roadmap
---@return table<string, fun(old: string): string>
local function lines_for(plan, project, roadmap)
  local lines = {}
  local function current()
    return (upcoming(plan, project) or project.entries[#project.entries]).group
  end
  function lines.phase(old)
    local described = roadmap.by_number[current()]
    -- A later milestone goes on from the numbers of the last, so the phases cannot just be counted.
    local numbers = list.filter(list.pluck(roadmap.phases, "number"), function(number)
      return not status.is_backlog(number)
    end)
    local last = numbers[#numbers] or project.entries[#project.entries].group
    local total = old:match("^[%d.]+ of (%d+)") or last:match("^%d+") or last
    return ("%s of %s%s"):format(current(), total, described and (" (%s)"):format(described.name) or "")
  end
  function lines.plan()
    local entries = project.groups[current()]
    return ("%d of %d in current phase"):format(#list.filter(entries, layout.is_done), #entries)
  end
  function lines.status()
    return upcoming(plan, project) and "In progress" or "Phase complete"
  end
  lines["last activity"] = function(old)
    local last = plan.recorded[#plan.recorded]
    return last and ("%s - Completed %s-PLAN.md"):format(wf.time.format("%Y-%m-%d"), last.id) or old
  end
  function lines.progress(old)
    return progress_bar(old, #list.filter(project.entries, layout.is_done) / #project.entries)
  end
  function lines.command()
    local entry = upcoming(plan, project)
    if entry then
      return "/gsd:execute-phase " .. entry.group
    end
    local phase = unplanned(project, roadmap)
    return phase and "/gsd:plan-phase " .. phase.number or "COMPLETE"
  end
  function lines.description()
    local entry = upcoming(plan, project)
    if not entry then
      local phase = unplanned(project, roadmap)
      return phase and "Plan phase " .. phase.number or "All plans executed"
    end
    local passed_over = list.filter(skipped(), function(id)
      return id ~= entry.id
    end)
    local remark = passed_over[1] and (" (skipped %s)"):format(list.show(passed_over)) or ""
    return "Execute plan " .. entry.id .. remark
  end
  return lines
end

---Gives the plan the marks that keep STATE.md current, if there is one.
---@param reader plan.Reader
---@param project gsd.Project
---@param roadmap gsd.Roadmap
function state.read(reader, project, roadmap)
  local plan = reader.plan
  local source = reader.open(sources.join(project.root, "STATE.md"), true)
  local lines = lines_for(plan, project, roadmap)
  local is_ours = true -- The section in hand is one that wf keeps current.
  local rows = history.mark(source, plan)
  -- Newer files repeat these labels in YAML front matter, which GSD's tools derive from the text below it.
  local front_matter = source.blocks[1] and source.blocks[1].kind == "front_matter" and source.blocks[1]
  local body = front_matter and front_matter.to or 1
  for line, offset in sources.lines(source.text) do
    local heading = line:lower():match("^##+%s+(.*)")
    if heading then
      is_ours = heading:find("position") ~= nil or heading:find("next action") ~= nil
    end
    local label, start = labels.read((line:gsub("^%- ", "  ")))
    local write = is_ours
      and offset >= body
      and not (rows and offset >= rows.from and offset <= rows.to)
      and lines[label]
    if label and start and write then
      local old = line:sub(start):match("^(.*%S)") or ""
      local mark = sources.mark(source, "state:" .. label, offset + start - 1, offset + start + #old - 2)
      function mark.now()
        return write(old)
      end
      table.insert(plan.marks, mark)
      lines[label] = nil -- Only its first line is kept current.
    end
  end
  if rows then
    table.insert(plan.marks, rows)
  end
end

return state
