-- `### Phase 1: Title [NOT STARTED]`, with `dependencies: [...]` and checkboxes below it.

local list = require("list")

local dialect = {}

local STATUSES = {
  ["NOT STARTED"] = "open",
  ["IN PROGRESS"] = "open",
  PARTIAL = "open",
  PENDING = "open",
  COMPLETE = "done",
  COMPLETED = "done",
  BLOCKED = "blocked",
  SKIPPED = "skipped",
  DEFERRED = "skipped",
}
local SHELLS = list.set({ "sh", "bash", "shell" })

---@param source plan.Source
---@param block wf.Block
---@return plan.Phase?
local function read_heading(source, block)
  local id, rest = block.text:match("^[Pp][Hh][Aa][Ss][Ee]%s+(%d[%w.]-)%.?%f[^%w.]:?%s*(.*)$")
  if not id then
    return nil
  end
  local title, marker, word = rest:match("^(.-)(%s*%[([%a ]+)%])$")
  local status = word and STATUSES[word:upper()]
  marker = status and marker or ""
  return {
    id = id,
    title = status and title or rest,
    path = source.path,
    line = block.line,
    body = "",
    status = status,
    marks = {
      { key = "marker", path = source.path, from = block.text_to - #marker + 1, to = block.text_to, text = marker },
    },
    tasks = {},
    checks = {},
    examples = {},
    blocks = {},
  }
end

---@param phase plan.Phase
---@param block wf.Block
local function read_lines(phase, block)
  local number = block.line
  for line in block.text:gmatch("[^\n]+") do
    local label, value = line:match("^[%s*]*([%a_ ]+)[*]*:[*]*%s*(.*)$")
    label = label and label:lower()
    if label == "dependencies" or label == "depends_on" or label == "depends on" then
      phase.depends_on, phase.depends_line = {}, number
      for id in value:gmatch("%d[%w.]*") do
        table.insert(phase.depends_on, id)
      end
    elseif label == "verify" then
      phase.checks[#phase.checks + 1] = select(2, value:match("(`+) ?(.-) ?%1"))
    end
    number = number + 1
  end
end

---@param source plan.Source
---@param phase plan.Phase
---@param blocks wf.Block[]
local function read_section(source, phase, blocks)
  local seen, illustrating = {}, false
  for _, block in ipairs(blocks) do
    local box, task = block.text:match("^%[([ xX~.:-])%]%s+([^\r\n]*)")
    if block.kind == "item" and box then
      seen[task] = (seen[task] or 0) + 1
      local key, at = ("task:%s#%d"):format(task, seen[task]), block.text_from + 1
      table.insert(phase.tasks, { text = task, done = box:lower() == "x" })
      table.insert(phase.marks, { key = key, path = source.path, from = at, to = at, text = box, blank = " " })
    elseif block.kind == "code" and SHELLS[(block.info or ""):match("^%a*")] then
      table.insert(illustrating and phase.examples or phase.blocks, block.text)
    elseif block.kind == "paragraph" then
      illustrating = block.text:find("%*%*Testing") ~= nil
    end
    if block.kind == "paragraph" or block.kind == "item" then
      read_lines(phase, block)
    end
  end
  local any_open = list.find(phase.tasks, function(task)
    return not task.done
  end)
  phase.status = phase.status or #phase.tasks > 0 and not any_open and "done" or "open"
end

---@param source plan.Source
---@return table
function dialect.read(source)
  local plan, blocks, index = { phases = {}, checks = {}, warnings = {}, marks = {} }, source.blocks, 1
  while blocks[index] do
    local block, last = blocks[index], index
    local phase = block.kind == "heading" and read_heading(source, block)
    local lists_checks = block.kind == "heading" and block.text:lower() == "validation commands"
    while (phase or lists_checks) and blocks[last + 1] and (blocks[last + 1].level or 7) > block.level do
      last = last + 1
    end
    local section = table.move(blocks, index + 1, last, 1, {})
    local from, status = block.text:match("^%*%*Status%*%*:%s*()(%[[%u ]+%])")
    if phase then
      phase.body = wf.text.trim(source.text:sub(block.from, blocks[last + 1] and blocks[last + 1].from - 1 or -1))
      read_section(source, phase, section)
      table.insert(plan.phases, phase)
    elseif lists_checks then
      plan.checks = list.map(section, function(item)
        return item.kind == "item" and item.text:match("`(.-)`") or nil
      end)
    elseif status and not plan.marks[1] then
      from = block.text_from + from - 1
      plan.marks[1] = { key = "status", path = source.path, from = from, to = from + #status - 1, text = status }
    end
    index = last + 1
  end
  return plan
end

---@param _ plan.Plan
---@param phase plan.Phase
---@return plan.Edit[]
function dialect.complete(_, phase)
  return list.map(phase.marks, function(mark)
    local text = mark.key == "marker" and (mark.text:match("^%s+") or " ") .. "[COMPLETE]"
      or mark.text == "X" and "X"
      or "x"
    return { path = mark.path, from = mark.from, to = mark.to, text = text }
  end)
end

---@param plan plan.Plan
---@param finished boolean
---@return plan.Edit[]
function dialect.summarize(plan, finished)
  return list.map(plan.marks, function(mark)
    return { path = mark.path, from = mark.from, to = mark.to, text = finished and "[COMPLETE]" or "[IN PROGRESS]" }
  end)
end

return dialect
