-- superpowers and ralphex: `### Task 1: Title`, in the file's order.

local headings = require("wf.plan.headings")
local ledger = require("wf.plan.ledger")
local list = require("list")
local sections = require("wf.plan.sections")

local TASK = headings.named({ "task", "iteration", "任务", "タスク", "tarea", "tarefa", "Задача" })

---@type plan.Dialect
return {
  detect = function(source)
    local found = headings.candidates(source, TASK)
    if not found[1] or not found[2] and found[1].block.level == 1 then
      return nil
    elseif source.text:sub(1, 1500):find("superpowers:", 1, true) then
      return 82
    end
    -- Under "Phase" headings, tasks are the units only if they are numbered straight through.
    local seen = {}
    local restarts = list.find(found, function(heading)
      local repeats = seen[heading.id or heading]
      seen[heading.id or heading] = heading.parent or true
      return repeats and repeats ~= heading.parent or heading == found[1] and (heading.id or ""):find("%.")
    end)
    local parent = found[1].parent
    local is_one_phases = parent and parent == found[#found].parent and parent.text:lower():find("^%W*phase%s+%d")
    local is_part = restarts or is_one_phases or found[1].block.level > 3
    return not found[2] and (found[1].firm and 25 or 4) or is_part and 40 or 55
  end,

  read = function(source, reader)
    sections.read(source, reader, { grammar = TASK, nouns = { "task", "t" }, marks_headings = "never" })
    ledger.read(source, reader)
  end,
}
