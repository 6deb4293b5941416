-- OpenSpec's tasks.md: `## 1. Title` over `- [ ] 1.1 text`.

local boxes = require("plan.boxes")
local headings = require("plan.headings")
local list = require("list")
local sections = require("plan.sections")

---@type plan.Dialect
return {
  detect = function(source)
    local found, held = headings.candidates(source, headings.numbered), 0
    for _, heading in ipairs(found) do
      held = held + #heading.boxes
    end
    if held * 2 <= #boxes.all(source) then
      return nil
    end
    -- A to-do list may number its topics too, but under headings of its own such as "High priority".
    local is_grouped = list.find(found, function(heading)
      return heading.parent ~= found[1].parent
    end)
    return boxes.share(source, "^%**%d+%.%d") > 0.5 and 45 or not is_grouped and 30 or nil
  end,

  read = function(source, reader)
    sections.read(source, reader, { grammar = headings.numbered, nouns = { "phase", "task" }, claims_all_boxes = true })
  end,
}
