-- Plans in which each phase is a heading and what stands under it. The dialects of that kind are options to this.

local boxes = require("wf.plan.boxes")
local dependencies = require("wf.plan.dependencies")
local headings = require("wf.plan.headings")
local list = require("list")
local progress = require("wf.plan.progress")
local slips = require("wf.plan.slips")
local statements = require("wf.plan.statements")
local tracking = require("wf.plan.tracking")

local sections = {}

---@class plan.SectionOptions
---@field grammar plan.Grammar
---@field nouns string[]? What else dependencies may call a phase.
---@field tick string? What goes in a box; "x" by default.
---@field spelling string? The marker for "done" in a file that has none yet.
---@field marks_headings "as the file does"|"never"|nil By default, only that of a phase with no boxes.
---@field expand (fun(phase: plan.Phase, said: plan.Statements, spelling: string))? Adds what other files say of a phase.
---@field alias (fun(names: plan.Names, phases: plan.Phase[]))? Adds other names by which dependencies know phases.
---@field claims_all_boxes boolean? Warn of open boxes that are in no phase.

---@param source plan.Source
---@param found plan.Heading[]
---@param last integer Where the boxes that should be in a phase end.
---@param warn fun(line: integer, message: string)
local function warn_of_strays(source, found, last, warn)
  for position, heading in ipairs(found) do
    local upto = found[position + 1] and found[position + 1].block.from or last
    local open = list.filter(boxes.within(source, heading.to + 1, upto), function(box)
      return not box.ticked
    end)
    if open[1] then
      warn(open[1].line, ("%d open task(s) from here on are in no phase, and will not be built"):format(#open))
    end
  end
end

---@param source plan.Source
---@param reader plan.Reader
---@param options plan.SectionOptions
---@return string spelling The marker for "done".
function sections.read(source, reader, options)
  local found = headings.find(source, options.grammar, reader)
  local marked = list.map(found, progress.markers)
  local has_markers = list.find(marked, function(its)
    return its.after[1] or its.prefix
  end) ~= nil
  local spelling = progress.spelling(marked)
    or list.find(marked, function(its)
      return its.prefix
    end) and "✅"
    or options.spelling
    or "[COMPLETE]"
  local stated, inside = {}, {}
  local nouns = list.concat(options.nouns or {})
  local tracked = reader.is_v1 and {} or tracking.entries(source, found)

  for position, heading in ipairs(found) do
    local phase = reader.add({
      id = heading.id or tostring(position),
      title = progress.title(heading, marked[position]),
      line = heading.block.line,
      body = wf.text.trim(source.text:sub(heading.block.from, heading.to)),
    })
    boxes.add_tasks(phase, source, heading.boxes, options)
    if not (heading.boxes[1] or reader.is_v1) then
      tracking.add_rows(phase, source, heading.block.from, heading.to)
    end
    local entries = heading.id and tracked[heading.noun .. " " .. heading.id]
    local said = statements.read(phase, source, heading.index + 1, heading.last)
    if said.unrun then
      reader.warn(said.unrun, "only the first code span of a **Verify** line is run; join the commands with && in one")
    end
    if said.prose then
      reader.remark(said.prose, "this **Verify** line names no command, so it is shown to the agent and not run")
    end
    if options.expand then
      options.expand(phase, said, spelling)
    end
    local appends = options.marks_headings == "as the file does" and has_markers
      or options.marks_headings ~= "never" and not phase.tasks[1] and not entries
    progress.settle(phase, source, {
      heading = heading,
      marked = marked[position],
      status_line = said.status,
      spelling = spelling,
      appends = appends,
    }, reader)
    if entries then
      local is_silent = not (phase.tasks[1] or said.status or marked[position].prefix or marked[position].after[1])
      tracking.apply(phase, entries, is_silent and phase.status == "open", reader)
    end
    local in_title = phase.title:match("%([Dd]epends on:? ([^()]+)%)")
    stated[phase] = said.dependencies or in_title and { value = in_title, line = phase.line, source = source }
    nouns[#nouns + 1] = heading.noun
    for index = heading.index, heading.last do
      inside[index] = true
    end
  end

  local names = dependencies.names(list.pluck(reader.plan.phases, "id"), nouns)
  if options.alias then
    options.alias(names, reader.plan.phases)
  end
  dependencies.apply(reader, names, stated)
  if found[1] then
    dependencies.apply_sections(reader, source, names, function(index)
      return inside[index]
    end)
  end
  if options.claims_all_boxes then
    warn_of_strays(source, found, #source.text, reader.warn)
  else
    warn_of_strays(source, found, 0, reader.remark) -- Those after the last phase are usually criteria.
  end
  slips.warn(source, reader)
  reader.plan.checks = statements.project_checks(source)
  return spelling
end

return sections
