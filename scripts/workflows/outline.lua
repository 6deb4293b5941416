-- Shows how wf reads a plan, and whatever in it might be misread.

local graph = require("plan.graph")
local list = require("list")
local plans = require("plan")

---@param phase plan.Phase
---@return integer
local function tasks_done(phase)
  return #list.filter(phase.tasks, function(task)
    return task.done
  end)
end

---@param phase plan.Phase
---@return string
local function after(phase)
  local ids, named = list.pluck(phase.after, "id"), phase.needs or {}
  if not ids[1] then
    return "-"
  elseif phase.follows_all then
    return "all earlier"
  elseif phase.waits_for and #ids > #named and #ids > 2 then
    ids = list.concat(named, { ("%d earlier"):format(#ids - #named) })
  end
  return list.show(ids, 5)
end

---@param text string
---@return string
local function one_line(text)
  return (wf.text.printable(text):gsub("%s+", " "))
end

---@param plan plan.Plan
---@param waves plan.Phase[][]
---@return string
local function as_table(plan, waves)
  local wave_of, done = {}, 0
  for number, wave in ipairs(waves) do
    for _, phase in ipairs(wave) do
      wave_of[phase] = tostring(number)
      if phase.status == "done" then
        done = done + 1
      end
    end
  end
  local rows, widths = { { "PHASE", "STATUS", "TASKS", "WAVE", "AFTER", "TITLE" } }, {}
  for _, phase in ipairs(plan.phases) do
    local status = phase.status == "open" and phase.question and "will ask" or phase.status
    local tasks = phase.tasks[1] and ("%d/%d"):format(tasks_done(phase), #phase.tasks) or "-"
    rows[#rows + 1] = list.map({ phase.id, status, tasks, wave_of[phase], after(phase), phase.title }, one_line)
  end
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, utf8.len(cell) or #cell)
    end
  end
  local lines = list.map(rows, function(row)
    for column = 1, #row - 1 do
      row[column] = row[column] .. (" "):rep(widths[column] - (utf8.len(row[column]) or 0))
    end
    return table.concat(row, "  ")
  end)
  local heading = ("%s (%s): %d of %d phases done"):format(plan.path, plan.dialect, done, #plan.phases)
  return heading .. "\n\n" .. table.concat(lines, "\n")
end

---@param plan plan.Plan
---@return string
local function as_mermaid(plan)
  local lines = { "flowchart TD" }
  for _, phase in ipairs(plan.phases) do
    local label = one_line(phase.id .. ": " .. phase.title):gsub('["#&<>`%%\\]', function(special)
      return ("#%d;"):format(special:byte())
    end)
    lines[#lines + 1] = ('  p%d["%s"]%s'):format(phase.index, label, phase.status == "done" and ":::done" or "")
  end
  for _, phase in ipairs(plan.phases) do
    for _, needed in ipairs(phase.after) do
      lines[#lines + 1] = ("  p%d --> p%d"):format(needed.index, phase.index)
    end
  end
  lines[#lines + 1] = "  classDef done fill:#cfc,color:#000"
  return table.concat(lines, "\n")
end

---@type wf.Workflow
return {
  description = "Show a plan's phases, status, dependencies and waves",
  ephemeral = true,
  args = {
    { "plan", type = "path", siblings = true, help = "A plan's file or folder" },
    plans.args,
    { "--mermaid", type = "flag", help = "Print a Mermaid graph instead of a table" },
  },
  run = function(args)
    local plan = plans.read(args.plan, { dialect = args.dialect, lenient = true })
    local waves, null = graph.waves(plan), wf.json.null
    print(args.mermaid and as_mermaid(plan) or as_table(plan, waves))
    for _, warning in ipairs(plan.warnings) do
      local text = one_line(("%s:%d: %s"):format(warning.path, warning.line, warning.message))
      -- A graph is piped to a renderer, so its warnings go in it, as comments.
      wf.log(args.mermaid and "  %% warning: " .. text or text, args.mermaid and "output" or "warn")
    end
    return {
      dialect = plan.dialect,
      phases = list.map(plan.phases, function(phase)
        return {
          id = phase.id,
          title = phase.title,
          done = phase.status == "done",
          status = phase.status,
          depends_on = phase.depends_on and wf.json.array(phase.depends_on) or null,
          tasks_total = plan.uncounted and null or #phase.tasks,
          tasks_done = plan.uncounted and null or tasks_done(phase),
        }
      end),
      waves = list.map(waves, function(wave)
        return list.pluck(wave, "id")
      end),
      warnings = wf.json.array(plan.warnings),
    }
  end,
}
