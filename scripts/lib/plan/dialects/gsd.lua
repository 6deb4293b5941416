-- GSD: `.planning/phases/NN-name/NN-MM-PLAN.md` is a phase, which is done once `NN-MM-SUMMARY.md` stands beside it.
-- It reads one such file, one folder of them or the whole tree.

local checkpoints = require("wf.gsd.checkpoints")
local documents = require("wf.gsd.document")
local layout = require("wf.gsd.layout")
local list = require("list")
local ordering = require("wf.gsd.ordering")
local roadmaps = require("wf.gsd.roadmap")
local sources = require("plan.source")
local state = require("wf.gsd.state")
local status = require("wf.gsd.status")

---@class gsd.Phase: plan.Phase
---@field entry gsd.Entry
---@field document gsd.Document

---@param entry gsd.Entry
---@return plan.Status
local function status_of(entry)
  if entry.done then
    return "done"
  elseif entry.aside then
    return "skipped"
  end
  return entry.halted and "blocked" or "open"
end

---@param reader plan.Reader
---@param entry gsd.Entry
---@return gsd.Phase
local function add(reader, entry)
  local source = reader.open(entry.path)
  local document = documents.read(source)
  local phase = reader.add({
    id = entry.id,
    title = document.title,
    path = entry.path,
    body = ("%s\n\nWhen the work is done, write its summary to %s."):format(wf.text.trim(source.text), entry.summary),
    status = status_of(entry),
    unfinished = entry.halted,
    obstacle = entry.halted
      and ("It halted: see %s. To run it again, continue or say what has changed."):format(entry.summary),
    proof = entry.summary,
    depends_line = document.lines.depends_on,
    examples = document.examples,
    question = checkpoints.before(document),
    tasks = list.map(document.tasks, function(task)
      return { text = task.name, done = entry.done }
    end),
    -- It records no progress, but as a mark it is put back if an agent weakens it.
    marks = { sources.mark(source, "must_haves", table.unpack(document.must_haves_at)) },
    entry = entry,
    document = document,
  }) --[[@as gsd.Phase]]
  for _, problem in ipairs(document.problems) do
    reader.warn(problem.line, problem.message, entry.path)
  end
  if entry.halted and not entry.aside then
    reader.warn(1, ("%s halted, so it is not done and the plans that need it wait"):format(entry.id), entry.summary)
  end
  entry.phase = phase
  return phase
end

---@type plan.Dialect
return {
  detect = function(source)
    local is_plan = not source.names and (layout.is_plan_name(source.path) or documents.is_plan(source))
    return (is_plan or layout.is_project(source)) and 90 or nil
  end,

  read = function(source, reader)
    local project = layout.survey(source)
    if not project.chosen[1] then
      sources.refuse(
        ("%s: found no NN-MM-PLAN.md files"):format(source.path),
        "plan a phase first, with /gsd:plan-phase"
      )
    end
    if not reader.is_v1 then
      status.apply(project)
    end
    local phases = list.map(project.chosen, function(entry)
      return add(reader, entry)
    end)
    local roadmap = project.root and roadmaps.read(reader, project) or { phases = {}, by_number = {} }
    ordering.apply(reader, phases, project, roadmap)
    if project.root then
      state.read(reader, project, roadmap)
      table.insert(reader.plan.paths, sources.join(project.root, ".pause"))
      reader.plan.uncommitted = status.private_files(reader.plan, project.root)
    end
  end,

  proof = function(phase, completion)
    local directory = sources.split(phase.path)
    local _, folder = sources.split(directory)
    local number = phase.id:match("[^-]*$")
    return ("---\nphase: %s\nplan: %s\ncompleted: %s\n---\n\n# Plan %s Summary\n\n%s\n\n%s\n"):format(
      wf.json.encode(folder:find("^%d") and folder or phase.id:match("^[^-]*")),
      number,
      wf.time.format("%Y-%m-%d"),
      phase.id,
      phase.title,
      wf.text.trim("The agent wrote no summary, so wf wrote this one.\n\n" .. (completion.account or ""))
    )
  end,
}
