-- `### Phase 1: Title [NOT STARTED]`, with `dependencies: [...]` and checkboxes below it.

local boxes = require("wf.plan.boxes")
local expanded = require("wf.plan.expanded")
local headings = require("wf.plan.headings")
local labels = require("wf.plan.labels")
local list = require("list")
local markers = require("wf.plan.markers")
local sections = require("wf.plan.sections")
local sources = require("plan.source")

local PHASE =
  headings.named({ "phase", "fase", "faza", "阶段", "階段", "フェーズ", "단계", "Фаза", "Этап" })
---For a plan that has no "Phase" headings.
local STAGE = headings.named({ "stage", "step", "milestone", "sprint", "etapa", "Étape", "étape" })

---The `**Status**: [IN PROGRESS]` line above the phases.
---@param source plan.Source
---@param before integer A line.
---@param done string
---@return plan.Mark?
local function status_line(source, before, done)
  for _, block in ipairs(source.blocks) do
    local is_text = block.line < before and (block.kind == "item" or block.kind == "paragraph")
    for line, offset in sources.lines(is_text and block.text or "") do
      local label, start = labels.read(line)
      local value = label == "status" and line:match("^%[[%a ]+%]", start)
      if value and markers.read(value) then
        local from = block.text_from + offset + start - 2
        local function now(finished)
          return finished and done or value == "[IMPLEMENTING]" and value or "[IN PROGRESS]"
        end
        return sources.mark(source, "status", from, from + #value - 1, { now = now })
      end
    end
  end
end

---The older tools know only `[COMPLETE]`; the newer, which write `**Depends on**:`, only `[COMPLETED]`.
---@param text string
---@return string
local function usual_spelling(text)
  local lower = text:lower()
  local is_older = lower:find("\ndependencies: [", 1, true)
    or lower:find("[not started]", 1, true) and not lower:find("%*%*depend[%a ]+:?%*%*")
  return is_older and not lower:find("status**: [completed]", 1, true) and "[COMPLETE]" or "[COMPLETED]"
end

---@type plan.Dialect
return {
  detect = function(source)
    local found = headings.candidates(source, PHASE)
    if found[1] then
      -- One heading that mentions a phase does not make a plan of a list whose boxes are elsewhere.
      local is_alone = not found[2] and (found[1].block.level == 1 or #found[1].boxes * 2 < #boxes.all(source))
      local is_listed = source.text:find("\n##+ Implementation Phases") ~= nil
      if is_listed or list.find(found, headings.has_status) then
        return 80
      end
      return is_alone and 5 or 50
    end
    found = headings.candidates(source, STAGE)
    if not found[1] then
      return nil
    end
    local held = 0
    for _, heading in ipairs(found) do
      held = held + #heading.boxes
    end
    local hold_most_boxes = found[2] and held * 2 >= #boxes.all(source)
    return hold_most_boxes and 20 or 5
  end,

  read = function(source, reader)
    local spelling = sections.read(source, reader, {
      grammar = headings.candidates(source, PHASE)[1] and PHASE or STAGE,
      nouns = { "phase" },
      spelling = usual_spelling(source.text),
      marks_headings = "as the file does",
      expand = expanded.reader(source, reader),
    })
    local first = reader.plan.phases[1]
    reader.plan.marks[1] = first and status_line(source, first.line, spelling:match("^%[%a%a+%]") or "[COMPLETE]")
  end,
}
