-- Which way to read a plan that nobody has named a dialect for.

local boxes = require("wf.plan.boxes")
local doubts = require("wf.plan.doubts")
local list = require("list")
local runs = require("wf.plan.structure.runs")
local sources = require("plan.source")
local structure = require("wf.plan.structure")
local tree = require("wf.plan.structure.tree")

local choice = {}

---The dialects that also claim, with a score below `SURE`, a document that only resembles theirs.
local GUESSERS = list.set({ "checklist", "openspec", "phases", "tasks" })
local SURE = 35

---The reading that the document's structure gives, where it is better than a dialect's guess.
---@param source plan.Source
---@param guess plan.Plan
---@return string|false|nil reading False if the guess is wrong and there is no other.
local function by_structure(source, guess)
  local best = structure.readings(source)[1]
  local first = structure.spans(source, guess)[1]
  if best and structure.is_same(best, guess) then
    return nil
  elseif guess.dialect == "checklist" or not first then
    return best ~= nil and structure.option(best)
  end
  local section = tree.section_at(source, first.from)
  local around = (section.parent or section).role
  if tree.is_apart(around) or around == "testing" then
    return best ~= nil and structure.option(best)
  end
  local is_lone = not guess.phases[2]
  local is_inside = is_lone and best and not section.is_top and tree.holder({ section }, best.units[1].from)
  local least = (is_lone or guess.dialect == "openspec") and runs.PLAUSIBLE or 60
  return best and not is_inside and best.score >= least and structure.option(best) or nil
end

---A plan whose units show no progress, while a list of its tasks does, is kept by that list.
---@param source plan.Source
---@param plan plan.Plan
---@return string? reading
local function by_progress(source, plan)
  local shows_progress = list.find(plan.phases, function(phase)
    return phase.status ~= "open" or phase.tasks[1] or phase.is_tracked
  end)
  if shows_progress then
    return nil
  end
  local tasks = list.find(structure.readings(source), function(series)
    return series.dialect == "checklist" and series.score > 60
  end)
  if not tasks then
    return nil
  end
  local has_ticks = list.find(boxes.all(source), function(box)
    return box.ticked and tree.holder(tasks.units, box.at)
  end)
  return has_ticks and structure.option(tasks) or nil
end

---Reads the plan in the likeliest way, and warns where another is plausible.
---@param source plan.Source
---@param detected string
---@param score number How sure that dialect is.
---@param read_as fun(reading: string): plan.Reader
---@return plan.Reader? reader Nil if it has no units.
function choice.read(source, detected, score, read_as)
  local reader = read_as(detected)
  if GUESSERS[detected] and score < SURE then
    local better = by_structure(source, reader.plan)
    if better == false then
      return nil
    elseif better then
      reader = read_as(better)
    end
    local tracked = reader.plan.dialect ~= "checklist" and by_progress(source, reader.plan)
    if tracked then
      reader = read_as(tracked)
    end
  end
  doubts.warn(source, reader, score >= SURE)
  return reader
end

---Refuses a document in which no units were found.
---@param source plan.Source
---@param dialect string? The one that was asked for.
---@return any
function choice.refuse(source, dialect)
  local hint = "start each with a heading such as `### Phase 1: Title`, or list them as `- [ ] Title`"
  if boxes.all(source)[1] then
    hint = hint .. "; its boxes look like criteria, but --dialect checklist builds them"
  end
  return sources.refuse(
    ("%s:1: found no phases%s"):format(source.path, dialect and (" in the dialect `%s`"):format(dialect) or ""),
    source.text:find("[%w\xC3-\xED]") and ("%s. As it is, %s"):format(hint, doubts.remedies(source)) or hint
  )
end

return choice
