-- Any run of like headings: `### Paso 1`, `### 1. Title`, or the subsections of "Changes".

local counting = require("wf.plan.structure.counting")
local list = require("list")
local sections = require("wf.plan.sections")
local structure = require("wf.plan.structure")
local tree = require("wf.plan.structure.tree")

---Accepts the headings of the series, and any like them that a broken fence has hidden.
---@param source plan.Source
---@param series plan.Series
---@return plan.Grammar
local function grammar_of(source, series)
  local members = list.set(list.pluck(series.units, "from"))
  local has_ids = structure.has_ids(series.units)
  local surveyed = list.set(list.pluck(tree.sections(source), "from"))
  return function(text, block)
    local count = counting.read(text)
    if not (block and surveyed[block.from]) then
      return has_ids and count and counting.noun(count) == series.noun and count or nil
    elseif not members[block.from] then
      return nil
    elseif count and series.is_counted then
      count.id = has_ids and count.id or nil
      count.firm = true
      return count
    end
    local start = text:match("^[\xE2\xF0][\x80-\xBF]+%s+()") or 1
    return { noun = "section", start = start, rest = start, firm = true }
  end
end

---@type plan.Dialect
return {
  read = function(source, reader)
    local series = structure.chosen(source, reader)
    if series then
      sections.read(source, reader, { grammar = grammar_of(source, series), nouns = { "phase", "step", "task" } })
    end
  end,

  detect = function() end, -- `wf.plan.choice` weighs it against the other shapes.
}
