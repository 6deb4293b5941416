-- Reading a plan in any dialect, and recording progress in it.
--
-- A dialect says which bytes record progress (its marks) and what they read once a phase is done; the writing is
-- done for it. docs/new-dialect.md says how to add one.

local choice = require("wf.plan.choice")
local graph = require("plan.graph")
local list = require("list")
local marks = require("wf.plan.marks")
local sources = require("plan.source")
local v1 = require("wf.v1.reading")

local plans = {}

---Bytes that record progress. `to` is one less than `from` where a mark could stand but does not.
---@class plan.Mark
---@field key string The same from one reading of the plan to the next. A task's begins with "task:".
---@field path string The file that they are in.
---@field from integer The first byte.
---@field to integer The last byte.
---@field text string The bytes as they were read.
---@field done string|(fun(completion: plan.Completion): string)|nil What it reads once its phase is done.
---@field now (fun(finished: boolean): string)? For a mark of the whole plan: what it should read now.
---@field blank string? What it reads when nothing is done, for a mark that an agent may have added.

---@alias plan.Status "open"|"done"|"skipped"|"blocked"

---@class plan.Phase
---@field id string Its number or name, as written.
---@field title string Its title.
---@field path string The file that it is in.
---@field line integer The line on which it starts.
---@field body string What the agent is shown.
---@field status plan.Status As the plan records it.
---@field depends_on string[]? Absent if the plan states none; the phase then follows all earlier ones.
---@field depends_line integer?
---@field needs string[]? The phases to wait for, where those are not just `depends_on`.
---@field waits_for string[]? More that the plan's layout implies. They give way rather than form a cycle.
---@field unsure boolean? It follows all earlier phases as well as those that it names.
---@field tasks { text: string, done: boolean }[] Its check boxes.
---@field marks plan.Mark[] The bytes that record its progress.
---@field checks string[] Its own checks.
---@field examples string[] Illustrative blocks, which run only with `--plan-checks`.
---@field blocks string[] Its other shell blocks.
---@field question string? What a person must be asked before it starts.
---@field proof string? A file whose existence says that the phase is done.
---@field unfinished string? Internal. The text of a `proof` file which says that the work stopped short.
---@field obstacle string? Internal. Why it is blocked.
---@field is_tracked boolean? Internal. A list or a table elsewhere in the plan has an entry for it.
---@field index integer? Its position among the phases.
---@field after plan.Phase[]? The phases that it waits for.
---@field follows_all boolean?

---@class plan.Plan
---@field path string Its file or folder.
---@field dialect string The name of the format that it was read in.
---@field reading string Internal. The `dialect` option that reads it this way again.
---@field phases plan.Phase[] Its phases.
---@field order plan.Phase[] The same phases, in the order in which they are taken when several are ready.
---@field by_id table<string, plan.Phase> The same, by their ids.
---@field checks string[] Commands that the plan gives for the whole project.
---@field marks plan.Mark[] Those of the plan as a whole, such as a status line.
---@field warnings { path: string, line: integer, message: string }[] What is doubtful in it.
---@field remarks { path: string, line: integer, message: string }[] Internal. The warnings that only `lenient` adds.
---@field uncommitted string[]? Internal. Files that are never to be committed.
---@field paths string[] Every file in which it records progress. A change to one is no evidence of work.
---@field sources table<string, plan.Source> As they were parsed.
---@field texts table<string, string> What should be on disk now.
---@field proven plan.Phase[] Internal. The phases that have a `proof` file.
---@field recorded plan.Phase[] The phases completed since it was read.
---@field uncounted boolean? Its phases have no tasks to count.
---@field pieces table<string, plan.Pieces>?

---What a dialect is given to fill in a plan with.
---@class plan.Reader
---@field plan plan.Plan The plan so far.
---@field variant string? What follows the colon in `--dialect NAME:VARIANT`.
---@field is_v1 boolean Internal. The plan is to be read as wf 0.1 read it.
---@field open fun(path: string, optional: boolean?): plan.Source Makes another file part of the plan.
---@field add (fun(phase: table): plan.Phase) Adds a phase, with the fields of `plan.Phase`. Only `id` is required.
---@field warn fun(line: integer, message: string, path: string?) Adds a warning about a line.
---@field remark fun(line: integer, message: string) A warning about what is too usual to repeat at every build.

---What a file in `lib/plan/dialects/` returns.
---@class plan.Dialect
---@field detect fun(source: plan.Source): number? How sure it is. The highest wins; the bundled ones stay below 100.
---@field read fun(source: plan.Source, reader: plan.Reader) Adds the phases of `source` to the plan.
---@field proof (fun(phase: plan.Phase, completion: plan.Completion): string)? Gives the text of a phase's `proof` file, if its agent wrote none.

---The options of every workflow that reads a plan.
---@type wf.Argument[]
plans.args = {
  { "--dialect", value = "NAME", help = "Read the plan in this dialect instead of detecting it" },
}

---@param name string
---@return plan.Dialect
local function dialect_named(name)
  return require("plan.dialects." .. name)
end

---@param source plan.Source
---@param except table<string, boolean>?
---@return string? name
---@return number score
local function detect(source, except)
  local best, best_score = nil, 0
  for _, name in ipairs(wf.modules("plan.dialects")) do
    local score = not (except and except[name]) and dialect_named(name).detect(source) or 0
    if score > best_score then
      best, best_score = name, score
    end
  end
  return best, best_score
end

---The plan in a folder that no dialect reads as a whole.
---@param folder plan.Source
---@return string
local function main_file(folder)
  local names = list.set(folder.names)
  local own = select(2, sources.split(folder.path)) .. ".md"
  local others = list.filter(folder.names, function(name)
    return name:lower():find("%.md$") and not name:lower():find("^phase_%d") and name ~= "README.md"
  end)
  local name = list.find({ own, "tasks.md", "prd.json" }, function(candidate)
    return names[candidate]
  end)
  if not name and sources.stat(folder.path .. ".md") then
    return folder.path .. ".md"
  elseif not name and #others ~= 1 then
    local hint = others[1] and "name one of its files: " .. list.show(others) or "name the plan's file"
    sources.refuse(("%s: cannot tell which file in this folder is the plan"):format(folder.path), hint)
  end
  return sources.join(folder.path, name or others[1])
end

---@param source plan.Source
---@param reading string A dialect's name, perhaps with a variant.
---@return plan.Reader
local function new_reader(source, reading)
  local plan = {
    path = source.path,
    dialect = reading:match("^[^:]*"),
    reading = reading,
    phases = {},
    checks = {},
    marks = {},
    warnings = {},
    remarks = {},
    paths = {},
    sources = {},
    texts = {},
    recorded = {},
  }
  local variant = reading:match(":(.+)")
  local is_v1 = variant == v1.VARIANT
  local reader = { plan = plan, variant = not is_v1 and variant or nil, is_v1 = is_v1 }
  local uses = {} -- How many phases have had each id.
  function reader.open(path, optional)
    if plan.sources[path] then
      return plan.sources[path]
    end
    local opened = path == source.path and source or sources.open(path, optional)
    if not opened.names then
      plan.sources[path] = opened
      plan.texts[path] = opened.text
      table.insert(plan.paths, path)
    end
    return opened
  end
  function reader.warn(line, message, path)
    table.insert(plan.warnings, { path = path or source.path, line = line, message = message })
  end
  function reader.remark(line, message)
    table.insert(plan.remarks, { path = source.path, line = line, message = message })
  end
  function reader.add(phase)
    phase.title = phase.title or ""
    phase.body = phase.body or phase.title
    phase.status = phase.status or "open"
    phase.path = phase.path or source.path
    phase.line = phase.line or 1
    for _, field in ipairs({ "tasks", "marks", "checks", "examples", "blocks" }) do
      phase[field] = phase[field] or {}
    end
    local id = phase.id
    uses[id] = (uses[id] or 0) + 1
    if uses[id] > 1 then
      phase.id = ("%s-%d"):format(id, uses[id])
      reader.warn(phase.line, ("the id %s is repeated, so this one is called %s"):format(id, phase.id), phase.path)
    end
    table.insert(plan.phases, phase)
    if phase.proof then
      table.insert(plan.paths, phase.proof)
    end
    return phase
  end
  reader.open(source.path)
  return reader
end

---@param phase plan.Phase
---@return boolean
local function can_record(phase)
  return phase.proof ~= nil or list.find(phase.marks, function(mark)
    return mark.done
  end) ~= nil
end

---Whether the dialect of that name, or else any, reads the folder as a whole.
---@param folder plan.Source
---@param name string?
---@return any
local function is_plan_folder(folder, name)
  if name then
    return dialect_named(name).detect(folder)
  end
  return (detect(folder))
end

---@param path string
---@param dialect string?
---@return plan.Reader
local function read_phases(path, dialect)
  local name = dialect and dialect:match("^[^:]+")
  local known = wf.modules("plan.dialects")
  if name and not list.set(known)[name] then
    local hint = "the dialects are " .. list.show(known, 20)
    wf.fail({ kind = "usage", message = ("there is no dialect `%s`"):format(name), hint = hint })
  end
  local source = sources.open(path == "" and "." or path)
  if source.names and not is_plan_folder(source, name) then
    source = sources.open(main_file(source))
  end
  local function read_as(reading)
    local reader = new_reader(source, reading)
    dialect_named(reader.plan.dialect).read(source, reader)
    return reader
  end
  local reader
  if dialect and name then
    reader = read_as(dialect)
  elseif dialect == ":" .. v1.VARIANT then
    reader = read_as((detect(source, v1.LATER) or "phases") .. dialect)
  else
    local detected, score = detect(source)
    reader = choice.read(source, detected or "phases", score, read_as)
  end
  if not (reader and reader.plan.phases[1]) then
    return choice.refuse(source, name)
  end
  return reader
end

---Raises a `plan` error, with the file and line, if it cannot be built. With `lenient`, an unknown dependency or a
---cycle is a warning instead, and the warnings include the dialect's remarks.
---@param path string A file or a folder.
---@param options { dialect: string?, lenient: boolean? }?
---@return plan.Plan
function plans.read(path, options)
  wf.check_options("plan.read", options, { dialect = "string", lenient = "boolean" })
  options = options or {}
  local reader = read_phases(path, options.dialect)
  local plan, name = reader.plan, reader.plan.dialect
  if options.lenient then
    plan.warnings = list.concat(plan.warnings, plan.remarks)
    plan.remarks = {}
  end
  for _, phase in ipairs(plan.phases) do
    if phase.status ~= "done" and not can_record(phase) then
      local message = ("%s:%d: the dialect `%s` cannot record phase %s"):format(phase.path, phase.line, name, phase.id)
      sources.refuse(message, "have the dialect give it a mark with `done`, or a `proof` file")
    end
  end
  for _, parsed in pairs(plan.sources) do
    parsed.blocks = nil -- large, and made again if it is ever asked for
  end
  plan.order = plan.order or plan.phases
  plan.proven = list.filter(plan.phases, function(phase)
    return phase.proof
  end)
  graph.link(plan, options.lenient and reader.warn or nil)
  table.sort(plan.warnings, function(a, b)
    if a.path ~= b.path then
      return a.path < b.path
    end
    return a.line < b.line or a.line == b.line and a.message < b.message
  end)
  return plan
end

---@param phase plan.Phase
---@return boolean
local function is_settled(phase)
  return phase.status == "done" or phase.status == "skipped"
end

---The first open phase whose dependencies are done or skipped.
---@param plan plan.Plan
---@return plan.Phase?
function plans.next(plan)
  return graph.ready(plan, is_settled, function(phase)
    return phase.status == "open"
  end, 1)[1]
end

---Records that a phase is done, in `plan` and in its files as they are now. Returns the files that this changed.
---@param plan plan.Plan
---@param id string|integer
---@return string[]
function plans.mark(plan, id)
  local current = plans.read(plan.path, { dialect = plan.reading })
  local phase = current.by_id[tostring(id)]
  if not phase then
    sources.refuse(("%s has no phase %s"):format(plan.path, id), "give the `id` of one of its phases")
  end
  local finished = not list.find(current.phases, function(other)
    return other ~= phase and not is_settled(other)
  end)
  local draft = marks.draft(current, phase, { finished = finished })
  marks.adopt(current, draft)
  if plan.by_id[phase.id] then
    plan.by_id[phase.id].status = "done"
  end
  return list.keys(draft.files)
end

-- Internal.
plans.has_variants = true
plans.is_current = marks.is_current
plans.complete = marks.complete
plans.snapshot = marks.snapshot
plans.restore = marks.restore

return plans
