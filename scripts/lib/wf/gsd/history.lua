-- The table of STATE.md that has a row for each plan that was completed, tried again, skipped or given up on.

local list = require("list")
local scope = require("wf.scope")
local sources = require("plan.source")

local history = {}

---@class gsd.Row
---@field number integer
---@field time string
---@field outcome "SUCCESS"|"RETRY"|"SKIPPED"|"ABORTED"
---@field task string

local KEPT = 15
local DECISIONS = "ralph:history"
local TIME = "%Y-%m-%d %H:%M:%S"

---The rows for this run's failures. They are in no commit yet, so the journal keeps them until the table has them.
---@return gsd.Row[]
local function decisions()
  return wf.run.id and scope.get(DECISIONS) or {}
end

---@param text string
---@return string[] head
---@return string[] rows
---@return integer last The highest number.
local function split(text)
  local head, rows = {}, {}
  local last = 0
  for line in sources.lines(text) do
    local number = line:match("^|%s*(%d+)%s*|")
    if number then
      last = math.max(last, math.tointeger(tonumber(number)) or 0)
    end
    table.insert(number and rows or head, line)
  end
  return head, rows, last
end

---The rows that come after number `last`, in order.
---@param last integer
---@param successes { time: string, task: string }[]
---@return gsd.Row[]
local function rows_after(last, successes)
  local rows = {}
  local waiting = list.filter(decisions(), function(row)
    return row.number > last
  end)
  for _, success in ipairs(successes) do
    while waiting[1] and waiting[1].number <= last + #rows + 1 do
      table.insert(rows, table.remove(waiting, 1))
    end
    table.insert(rows, { number = last + #rows + 1, time = success.time, outcome = "SUCCESS", task = success.task })
  end
  return list.concat(rows, waiting)
end

---@param text string
---@return integer? from
---@return integer? to
local function between_markers(text)
  local from = text:match("<!%-%- HISTORY_START %-%->[ \t\r]*\n()")
  local after = from and text:find("<!-- HISTORY_END -->", from, true)
  return after and from, after and after - 1
end

---The mark for the table, if the file has the markers for one.
---@param source plan.Source
---@param plan plan.Plan
---@return plan.Mark?
function history.mark(source, plan)
  local from, to = between_markers(source.text)
  if not (from and to) then
    return nil
  end
  local mark = sources.mark(source, "history", from, to)
  local times = {} -- A row keeps the time at which it was first written.
  function mark.now()
    local head, lines, last = split(mark.text)
    local successes = list.map(plan.recorded, function(phase)
      times[phase] = times[phase] or wf.time.format(TIME)
      return { time = times[phase], task = ("%s: %s"):format(phase.id, phase.title) }
    end)
    local added = rows_after(last, successes)
    for _, row in ipairs(added) do
      local task = row.task:gsub("[|<]", "\\%0")
      table.insert(lines, ("| %d | %s | %s | %s |"):format(row.number, row.time, row.outcome, task))
    end
    head = head[1] and head or { "| # | Timestamp | Outcome | Task |", "|---|-----------|---------|------|" }
    local kept = table.move(lines, math.max(#lines - KEPT + 1, 1), #lines, #head + 1, head)
    return added[1] and sources.with_line_ends(source, table.concat(kept, "\n") .. "\n") or mark.text
  end
  return mark
end

---Notes what was decided about a failure. The row is written with the plan's next marks.
---@param plan plan.Plan
---@param outcome "RETRY"|"SKIPPED"|"ABORTED"
---@param task string
function history.note(plan, outcome, task)
  local mark = list.find(plan.marks, function(candidate)
    return candidate.key == "history"
  end)
  if mark and mark.now then
    local _, _, last = split(mark.now(false))
    local line = wf.text.head((wf.text.printable(task):gsub("%s+", " ")), 160)
    local rows =
      list.concat(decisions(), { { number = last + 1, time = wf.time.format(TIME), outcome = outcome, task = line } })
    scope.save({ [DECISIONS] = table.move(rows, math.max(#rows - KEPT + 1, 1), #rows, 1, {}) })
  end
end

return history
