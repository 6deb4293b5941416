-- Spec Kit's tasks.md: `## Phase 1: Setup` over `- [ ] T001 [P] [US1] text`, with dependencies in prose at the end.

local boxes = require("wf.plan.boxes")
local headings = require("wf.plan.headings")
local list = require("list")
local sections = require("wf.plan.sections")

local PHASE = headings.named({ "phase", "fase", "阶段", "階段", "フェーズ" })

---Its prose says "Setup", "US2" and "all user stories" for phases.
---@param names plan.Names
---@param phases plan.Phase[]
local function alias(names, phases)
  local aliases = names.aliases
  for _, phase in ipairs(phases) do
    local title = phase.title:lower()
    local story = title:match("^%W*user story (%d+)") or title:match("^%W*us(%d+)")
    local word = title:match("^%a+")
    if story then
      aliases["us" .. story] = aliases["us" .. story] or { phase.id }
      aliases.stories = list.concat(aliases.stories or {}, { phase.id })
    elseif word == "setup" or word == "polish" then
      aliases[word] = aliases[word] or { phase.id }
    elseif word == "foundational" or word == "foundation" then
      aliases.foundational, aliases.foundation = { phase.id }, { phase.id }
    end
  end
end

---@type plan.Dialect
return {
  detect = function(source)
    return boxes.share(source, "^[*%[]*T%d%d") > 0.5 and headings.candidates(source, PHASE)[1] and 85 or nil
  end,

  read = function(source, reader)
    local is_lower_case = source.text:find("[x]", 1, true) and not source.text:find("[X]", 1, true)
    sections.read(source, reader, {
      grammar = PHASE,
      tick = is_lower_case and "x" or "X",
      alias = alias,
      claims_all_boxes = true,
    })
  end,
}
