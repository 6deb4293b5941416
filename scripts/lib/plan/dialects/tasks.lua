-- superpowers and ralphex: `### Task 1: Title`, in the file's order.

local headings = require("wf.plan.headings")
local list = require("list")
local sections = require("wf.plan.sections")
local sources = require("plan.source")

local TASK = headings.named({ "task", "iteration", "任务", "タスク", "tarea", "tarefa", "Задача" })

---superpowers keeps a ledger of finished tasks beside the work. A task with no boxes has no other record.
---@param source plan.Source
---@param reader plan.Reader
local function read_ledger(source, reader)
  local name = select(2, sources.split(source.path)):gsub("%.%w+$", "")
  local ledger, entries = reader.open((".superpowers/sdd/%s/progress.md"):format(name), true), {}
  for line, from in sources.lines(ledger.text) do
    local id, title = line:match("^[%s*-]*Task (%S+): complete%f[%A]"), line:match(" %(wf: (.*)%)%s*$")
    if id then
      -- wf's own entries give the title, so that a new plan of the same name does not inherit them.
      entries[title and id .. " " .. title or id] = { from, ledger.text:match("^\r?\n?()", from + #line) - 1 }
    end
  end
  local opening = ledger.text:find("[^\n]", -1) and "\n" or ""
  for _, phase in ipairs(reader.plan.phases) do
    local entry = entries[phase.id .. " " .. phase.title] or entries[phase.id]
    local mark = sources.mark(ledger, "ledger", table.unpack(entry or { #ledger.text + 1, #ledger.text }))
    if entry and mark.text ~= "" then
      phase.status = "done"
    elseif not phase.tasks[1] or ledger.text ~= "" then
      mark.done =
        sources.with_line_ends(ledger, ("%sTask %s: complete (wf: %s)\n"):format(opening, phase.id, phase.title))
    end
    table.insert(phase.marks, mark)
  end
end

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
    read_ledger(source, reader)
  end,
}
