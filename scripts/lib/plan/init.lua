-- Reading a plan in any dialect, and recording progress in it.

local graph = require("plan.graph")
local list = require("list")

local plans = {}

---@class plan.Source
---@field path string
---@field text string
---@field blocks wf.Block[]

---Bytes that record progress. `to` is one less than `from` where a mark could stand but does not.
---@class plan.Mark
---@field key string The same from one reading of the plan to the next. A task's begins with "task:".
---@field path string
---@field from integer
---@field to integer
---@field text string
---@field blank string? What it reads when nothing is done, for a mark that an agent may have added.

---@class plan.Edit
---@field path string
---@field from integer
---@field to integer
---@field text string

---@class plan.Phase
---@field id string As written.
---@field title string
---@field path string
---@field line integer
---@field body string What the agent is shown.
---@field status "open"|"done"|"skipped"|"blocked"
---@field depends_on string[]? Absent if the plan states none; the phase then follows all earlier ones.
---@field depends_line integer?
---@field tasks { text: string, done: boolean }[]
---@field marks plan.Mark[]
---@field checks string[] Its own checks.
---@field examples string[] Illustrative blocks, which run only with `--plan-checks`.
---@field blocks string[] Its other shell blocks.
---@field question string? What a person must be asked before it starts.
---@field proof string? A file whose existence says that the phase is done.
---@field index integer? Set by `plan.graph`, as are the next two.
---@field after plan.Phase[]?
---@field follows_all boolean?

---@class plan.Plan
---@field path string
---@field dialect string
---@field phases plan.Phase[]
---@field by_id table<string, plan.Phase>
---@field checks string[] Commands that the plan gives for the whole project.
---@field marks plan.Mark[]? Those of the plan as a whole, such as a status line.
---@field warnings { path: string?, line: integer?, message: string }[]
---@field paths string[] Every file in which it records progress. A change to one is no evidence of work.
---@field sources table<string, plan.Source> As they were parsed.
---@field edits plan.Edit[] Made to the sources since, in order of position.
---@field texts table<string, string> The sources with those edits: what should be on disk.

---The options of every workflow that reads a plan.
---@type wf.Argument[]
plans.args = {
  { "--dialect", value = "NAME", help = "Read the plan in this dialect instead of detecting it" },
}

local LARGEST = 4 << 20

---@param message string
---@param hint string
local function refuse(message, hint)
  wf.fail({ kind = "plan", message = message, hint = hint })
end

---@param path string
---@return plan.Source
local function open(path)
  local stat = wf.fs.stat(path)
  if not stat or stat.kind ~= "file" then
    refuse(("%s: there is no such plan file"):format(path), "check the path")
  elseif stat.size > LARGEST then
    refuse(("%s: a plan may be 4 MiB at most"):format(path), "check that this is the right file, or split it")
  end
  local text = wf.fs.read(path)
  local valid, offset = utf8.len(text)
  if not valid then
    local line = select(2, text:sub(1, offset):gsub("\n", "")) + 1
    refuse(("%s:%d: the plan is not UTF-8 text"):format(path, line), "save it as UTF-8")
  end
  return { path = path, text = text, blocks = wf.markdown.outline(text) }
end

---Raises a `plan` error, with the file and line, if it cannot be built.
---@param path string
---@param options { dialect: string? }?
---@return plan.Plan
function plans.read(path, options)
  local name = options and options.dialect or "phases"
  local source = open(path)
  local plan = require("plan.dialects." .. name).read(source)
  plan.path, plan.dialect, plan.paths = path, name, { path }
  plan.sources, plan.texts, plan.edits = { [path] = source }, { [path] = source.text }, {}
  if #plan.phases == 0 then
    refuse(("%s:1: found no phases"):format(path), "start each with a heading such as `### Phase 1: Title`")
  end
  graph.link(plan)
  return plan
end

---Whether the files are still as this plan last read or wrote them. It is much cheaper than reading them again.
---@param plan plan.Plan
---@return boolean
function plans.is_current(plan)
  for path, text in pairs(plan.texts) do
    local ok, on_disk = pcall(wf.fs.read, path)
    if not ok or on_disk ~= text then
      return false
    end
  end
  return true
end

---Writes the sources with the plan's edits and `passing`, which are not kept.
---@param plan plan.Plan
---@param passing plan.Edit[]
local function write(plan, passing)
  local edits = list.concat(passing, plan.edits)
  table.sort(edits, function(a, b)
    return a.from < b.from
  end)
  for path, source in pairs(plan.sources) do
    local pieces, position = {}, 1
    for _, edit in ipairs(edits) do
      if edit.path == path then
        pieces[#pieces + 1] = source.text:sub(position, edit.from - 1) .. edit.text
        position = edit.to + 1
      end
    end
    local text = table.concat(pieces) .. source.text:sub(position)
    if text ~= plan.texts[path] then
      wf.fs.write(path, text)
      plan.texts[path] = text
    end
  end
end

---@class plan.Completion
---@field finished boolean Whether the whole plan is done with this.
---@field proof string? What the agent wrote in the phase's `proof` file.
---@field account string? What the agent said that it did.

---Records that `phase` is done; with no phase, only how the whole plan stands. The plan must be current.
---@param plan plan.Plan
---@param phase plan.Phase?
---@param completion plan.Completion
function plans.complete(plan, phase, completion)
  local dialect = require("plan.dialects." .. plan.dialect)
  if phase and phase.status ~= "done" then
    plan.edits, phase.status = list.concat(plan.edits, dialect.complete(plan, phase)), "done"
  end
  write(plan, dialect.summarize(plan, completion.finished))
end

---The text of each mark by its key, for each phase by its id. The id "" has the marks of the plan as a whole.
---@alias plan.Snapshot table<string, table<string, string>>

---@param plan plan.Plan
---@return table<string, plan.Mark[]>
local function marks_by_id(plan)
  local marks = { [""] = plan.marks or {} }
  for _, phase in ipairs(plan.phases) do
    marks[phase.id] = phase.marks
  end
  return marks
end

---How the plan recorded progress when it was read.
---@param plan plan.Plan
---@return plan.Snapshot
function plans.snapshot(plan)
  local snapshot = {}
  for id, marks in pairs(marks_by_id(plan)) do
    snapshot[id] = {}
    for _, mark in ipairs(marks) do
      snapshot[id][mark.key] = mark.text
    end
  end
  return snapshot
end

---Puts the marks of the phases in `snapshot` back as it has them, and nothing else. The plan must be freshly read.
---@param plan plan.Plan
---@param snapshot plan.Snapshot
---@return string[] ids Those that had changed. If there are any, the plan must be read again.
function plans.restore(plan, snapshot)
  local edits, changed = {}, {}
  for id, marks in pairs(marks_by_id(plan)) do
    for _, mark in ipairs(snapshot[id] and marks or {}) do
      local text = snapshot[id][mark.key] or mark.blank or mark.text
      if text ~= mark.text then
        edits[#edits + 1], changed[id] = { path = mark.path, from = mark.from, to = mark.to, text = text }, true
      end
    end
  end
  write(plan, edits)
  return list.keys(changed)
end

return plans
