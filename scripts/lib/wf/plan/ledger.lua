-- superpowers keeps a ledger of finished tasks beside the work. A task with no boxes has no other record.

local sources = require("plan.source")

local ledger = {}

---The plan that a ledger's first line names, if that is another than the one at `path`.
---@param text string
---@param path string
---@return string?
local function other_plan(text, path)
  local named = text:match("^[^\r\n]-[Pp]lan:%s*`?([^\r\n`]-%.md)")
  if not named then
    return nil
  end
  local theirs = "/" .. named:gsub("\\", "/"):gsub("^%./", "")
  local ours = "/" .. wf.fs.relative(path)
  -- It may have been written in another clone, so an absolute path need only end alike.
  local is_theirs_absolute = named:find("^[/~%%]") or named:find("^%a:")
  local is_ours_absolute = ours:find("^//")
  local is_same = theirs == ours
    or is_theirs_absolute and theirs:sub(-#ours) == ours
    or is_ours_absolute and ours:sub(-#theirs) == theirs
  return not is_same and named or nil
end

---@param source plan.Source
---@param reader plan.Reader
---@return plan.Source
local function open(source, reader)
  local name = select(2, sources.split(source.path)):gsub("%.%w+$", "")
  local path = (".superpowers/sdd/%s/progress.md"):format(name)
  local other = not reader.is_v1 and sources.stat(path) and other_plan(wf.fs.read(path), source.path)
  if other then
    reader.warn(1, ("this ledger is of another plan, %s, so it is not believed"):format(other), path)
    path = (".superpowers/sdd/%s-%s/progress.md"):format(name, wf.text.hash(wf.fs.relative(source.path)):sub(1, 8))
  end
  return reader.open(path, true)
end

---Gives each phase its entry in the ledger, or the place for one.
---@param source plan.Source
---@param reader plan.Reader
function ledger.read(source, reader)
  local file = open(source, reader)
  local entries = {}
  for line, from in sources.lines(file.text) do
    local id = line:match("^[%s*-]*Task (%S+): complete%f[%A]")
    local title = line:match(" %(wf: (.*)%)%s*$")
    if id then
      -- wf's own entries give the title, so that a new plan of the same name does not inherit them.
      entries[title and id .. " " .. title or id] = { from, file.text:match("^\r?\n?()", from + #line) - 1 }
    end
  end
  local opening = file.text:find("[^\n]", -1) and "\n" or ""
  for _, phase in ipairs(reader.plan.phases) do
    local entry = entries[phase.id .. " " .. phase.title] or entries[phase.id]
    local mark = sources.mark(file, "ledger", table.unpack(entry or { #file.text + 1, #file.text }))
    if entry and mark.text ~= "" then
      phase.status = "done"
    elseif not phase.tasks[1] or file.text ~= "" then
      mark.done =
        sources.with_line_ends(file, ("%sTask %s: complete (wf: %s)\n"):format(opening, phase.id, phase.title))
    end
    table.insert(phase.marks, mark)
  end
end

return ledger
