-- OpenSpec's tasks.md: `## 1. Title` over `- [ ] 1.1 text`.

local boxes = require("wf.plan.boxes")
local headings = require("wf.plan.headings")
local list = require("list")
local sections = require("wf.plan.sections")

---@type plan.Dialect
return {
  detect = function(source)
    local found = headings.candidates(source, headings.numbered)
    local held, numbered_alike = 0, 0
    for _, heading in ipairs(found) do
      if heading.firm then
        held = held + #heading.boxes
      end
      for _, box in ipairs(heading.boxes) do
        if box.text:match("^%**(%d+)%.%d") == heading.id then
          numbered_alike = numbered_alike + 1
        end
      end
    end
    -- That is sure enough to outweigh a title such as "2. Phase 1 rollout".
    if found[2] and numbered_alike > #boxes.all(source) * 0.8 then
      return 56
    elseif held * 2 <= #boxes.all(source) then
      return nil
    elseif boxes.share(source, "^%**%d+%.%d") > 0.5 then
      return 45
    end
    -- A to-do list may number its topics too, but under headings of its own such as "High priority".
    local is_grouped = list.find(found, function(heading)
      return heading.parent ~= found[1].parent
    end)
    return not is_grouped and 30 or nil
  end,

  read = function(source, reader)
    sections.read(source, reader, { grammar = headings.numbered, nouns = { "phase", "task" }, claims_all_boxes = true })
  end,
}
