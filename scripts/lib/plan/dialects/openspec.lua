-- OpenSpec's tasks.md: `## 1. Title` over `- [ ] 1.1 text`.

local boxes = require("wf.plan.boxes")
local headings = require("wf.plan.headings")
local list = require("list")
local sections = require("wf.plan.sections")

---@type plan.Dialect
return {
  detect = function(source)
    local found, held, numbered_alike = headings.candidates(source, headings.numbered), 0, 0
    for _, heading in ipairs(found) do
      held = held + (heading.firm and #heading.boxes or 0)
      numbered_alike = numbered_alike
        + #list.filter(heading.boxes, function(box)
          return box.text:match("^%**(%d+)%.%d") == heading.id
        end)
    end
    -- That is sure enough to outweigh a title such as "2. Phase 1 rollout".
    if found[2] and numbered_alike > #boxes.all(source) * 0.8 then
      return 56
    elseif held * 2 <= #boxes.all(source) then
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
