-- superpowers and ralphex: `### Task 1: Title`, in the file's order.

local headings = require("wf.plan.headings")
local ledger = require("wf.plan.ledger")
local sections = require("wf.plan.sections")

local TASK = headings.named({ "task", "iteration", "任务", "タスク", "tarea", "tarefa", "Задача" })

---Whether the tasks are numbered within larger units: from "1.1", or afresh under another heading.
---@param found plan.Heading[]
---@return boolean
local function are_numbered_by_group(found)
  if (found[1].id or ""):find("%.") then
    return true
  end
  local parents = {} -- By id; `true` for a task that is under no heading.
  for _, heading in ipairs(found) do
    if heading.id then
      local earlier = parents[heading.id]
      if earlier and earlier ~= heading.parent then
        return true
      end
      parents[heading.id] = heading.parent or true
    end
  end
  return false
end

---@type plan.Dialect
return {
  detect = function(source)
    local found = headings.candidates(source, TASK)
    if not found[1] or not found[2] and found[1].block.level == 1 then
      return nil
    elseif source.text:sub(1, 1500):find("superpowers:", 1, true) then
      return 82
    elseif not found[2] then
      return found[1].firm and 25 or 4
    end
    -- Under "Phase" headings, tasks are the units only if they are numbered straight through.
    local parent = found[1].parent
    local are_in_one_phase = parent and parent == found[#found].parent and parent.text:lower():find("^%W*phase%s+%d")
    local are_parts = are_numbered_by_group(found) or are_in_one_phase or found[1].block.level > 3
    return are_parts and 40 or 55
  end,

  read = function(source, reader)
    sections.read(source, reader, { grammar = TASK, nouns = { "task", "t" }, marks_headings = "never" })
    ledger.read(source, reader)
  end,
}
