-- What a build tells a conversation beside its prompts, within `briefing.max_bytes`.

local background = require("wf.build.background")
local companions = require("wf.build.companions")
local excerpts = require("wf.excerpts")
local list = require("list")
local logbook = require("wf.build.logbook")
local recap = require("wf.build.recap")
local scope = require("wf.scope")
local sources = require("plan.source")
local wording = require("wf.task.wording")

local briefing = {}

local QUESTION_SHOWN = 600

---The plan's text and the logbook have half the room each.
---@return integer
local function room()
  return wording.max_bytes // 2
end

---For a fresh conversation: what the plan is for, which files go with it, and where the build stands.
---@param build build.Build
---@param space workspace.Workspace
---@param phase plan.Phase?
---@return string
function briefing.opening(build, space, phase)
  local text, omitted = background.excerpt(build.plan, phase and phase.body or "", room())
  local files = list.map(companions.of(build.plan, phase), function(path)
    -- A lane has only what is committed.
    return space.lane and not sources.stat(space.dir .. "/" .. path) and wf.fs.absolute(path) or path
  end)
  local about_plan = wf.render(wording.plan, {
    path = build.plan.path,
    background = text,
    omitted = list.show(omitted, 12),
    companions = files,
  })
  return table.concat({ wf.text.trim(about_plan), recap.briefing(build) }, "\n\n")
end

---@param entry logbook.Entry
---@return string
local function show(entry)
  local origin = ("phase %s (%s)"):format(entry.phase, entry.title)
  if entry.question then
    return ("Asked in %s: %s\nAnswer: %s"):format(origin, excerpts.ending(entry.question, QUESTION_SHOWN), entry.text)
  end
  return ("From %s:\n%s"):format(origin, entry.text)
end

---Answers first, then the notes of the phases that this one names as dependencies; the newest of each kind first.
---@param entries logbook.Entry[]
---@param phase plan.Phase?
---@return logbook.Entry[]
local function by_importance(entries, phase)
  local is_needed = list.set(phase and phase.depends_on or {})
  local function rank(entry)
    return entry.question and 1 or is_needed[entry.phase] and 2 or 3
  end
  local sorted = list.concat(entries)
  table.sort(sorted, function(a, b)
    return rank(a) < rank(b) or rank(a) == rank(b) and a.number > b.number
  end)
  return sorted
end

---The answers and notes that a conversation has not had.
---@param build build.Build
---@param phase plan.Phase?
---@param since integer? The number of the last entry that it has.
---@return string? text
---@return integer? latest The same, once it has had the text.
function briefing.bulletin(build, phase, since)
  local all = logbook.entries(build)
  local unseen = list.filter(all, function(entry)
    return entry.number > (since or 0)
  end)
  if not unseen[1] then
    return nil, since
  end
  local sorted, kept = by_importance(unseen, phase), {}
  for index, text in pairs((excerpts.fit(list.map(sorted, show), room()))) do
    kept[sorted[index]] = text
  end
  local values = { answers = wf.json.array(), notes = wf.json.array() }
  for _, entry in ipairs(unseen) do
    table.insert(entry.question and values.answers or values.notes, kept[entry])
    if kept[entry] ~= show(entry) then
      values.path = scope.path("logbook.md")
    end
  end
  if values.path then
    wf.fs.write(values.path, table.concat(list.map(all, show), "\n\n") .. "\n")
  end
  return wf.render(wording.logbook, values), unseen[#unseen].number
end

return briefing
