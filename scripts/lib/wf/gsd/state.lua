-- STATE.md: the lines that say where the project stands, and its history. The rest is the agents' to write.

local labels = require("wf.plan.labels")
local layout = require("wf.gsd.layout")
local list = require("list")
local sources = require("plan.source")

local state = {}

local HISTORY_KEPT = 15

---The first roadmap phase, after those that have plans, that has none.
---@param project gsd.Project
---@param roadmap gsd.Roadmap
---@return gsd.Milestone?
local function unplanned(project, roadmap)
  local last = layout.rank(project.entries[#project.entries].group)
  return list.find(roadmap.phases, function(phase)
    return layout.rank(phase.number) > last
  end)
end

---@param plan plan.Plan
---@param project gsd.Project
---@return gsd.Entry?
local function upcoming(plan, project)
  local function is_open(phase)
    return phase.status ~= "done"
  end
  local ready = list.find(plan.order, function(phase)
    return is_open(phase) and not list.find(phase.after, is_open)
  end) --[[@as gsd.Phase?]]
  return ready and ready.entry or list.find(project.entries, function(entry)
    return not layout.is_done(entry)
  end)
end

---`[###-------] 30%`, as wide as it was and in the same characters.
---@param old string
---@param share number
---@return string
local function progress_bar(old, share)
  local bar = old:match("^%[(.-)%]") or old:match("^[\x80-\xFF]+") or ("-"):rep(10)
  local width, is_plain = utf8.len(bar) or 10, not bar:find("[\x80-\xFF]")
  local full, empty = is_plain and (bar:match("[=]") or "#") or "█", is_plain and (bar:match("[ .]") or "-") or "░"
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
    local last = roadmap.phases[1] and roadmap.phases[#roadmap.phases].number or project.entries[#project.entries].group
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
    local entry, phase = upcoming(plan, project), unplanned(project, roadmap)
    return entry and "/gsd:execute-phase " .. entry.group or phase and "/gsd:plan-phase " .. phase.number or "COMPLETE"
  end
  function lines.description()
    local entry, phase = upcoming(plan, project), unplanned(project, roadmap)
    return entry and "Execute plan " .. entry.id or phase and "Plan phase " .. phase.number or "All plans executed"
  end
  return lines
end

---The table between the history markers, with a row for each plan that has been completed since it was read.
---@param source plan.Source
---@param plan plan.Plan
---@return plan.Mark?
local function history(source, plan)
  local from = source.text:match("<!%-%- HISTORY_START %-%->[ \t\r]*\n()")
  local after = from and source.text:find("<!-- HISTORY_END -->", from, true)
  if not after then
    return nil
  end
  local mark, times = sources.mark(source, "history", from, after - 1), {}
  function mark.now()
    local head, rows, number = {}, {}, 0
    for line in sources.lines(mark.text) do
      local its = tonumber(line:match("^|%s*(%d+)%s*|"))
      number = math.max(number, its or 0)
      table.insert(its and rows or head, line)
    end
    head = head[1] and head or { "| # | Timestamp | Outcome | Task |", "|---|-----------|---------|------|" }
    for _, phase in ipairs(plan.recorded) do
      times[phase], number = times[phase] or wf.time.format("%Y-%m-%d %H:%M:%S"), number + 1
      local title = phase.title:gsub("[|<]", "\\%0")
      table.insert(rows, ("| %d | %s | SUCCESS | %s: %s |"):format(number, times[phase], phase.id, title))
    end
    local kept = table.move(rows, math.max(#rows - HISTORY_KEPT + 1, 1), #rows, #head + 1, head)
    return plan.recorded[1] and sources.with_line_ends(source, table.concat(kept, "\n") .. "\n") or mark.text
  end
  return mark
end

---Gives the plan the marks that keep STATE.md current, if there is one.
---@param reader plan.Reader
---@param project gsd.Project
---@param roadmap gsd.Roadmap
function state.read(reader, project, roadmap)
  local source, plan = reader.open(sources.join(project.root, "STATE.md"), true), reader.plan
  local lines, is_ours = lines_for(plan, project, roadmap), true
  local rows = history(source, plan)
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
      plan.marks[#plan.marks + 1], lines[label] = mark, nil
    end
  end
  plan.marks[#plan.marks + 1] = rows
end

return state
