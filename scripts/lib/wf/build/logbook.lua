-- A plan's logbook: the notes of its phases and the person's answers. The project keeps it from one run to the next.

local list = require("list")
local scope = require("wf.scope")
local standing = require("wf.build.standing")

local logbook = {}

---@class logbook.Entry
---@field number integer Later entries have higher ones.
---@field phase string Its id at the time.
---@field title string The phase's, which outlasts a renumbering.
---@field text string
---@field question string? It is the person's answer to this. Otherwise it is a phase's notes.

---@class logbook.Book
---@field version integer
---@field entries logbook.Entry[]
---@field count integer How many there have ever been.
---@field titles string[] Of some of the plan's phases, to tell it from a later plan at the same path.

local VERSION = 1
local KEY = "wf.logbook:"
local MOST_ENTRIES = 500
local TITLES_KEPT = 20

---@param plan plan.Plan
---@return table<string, plan.Phase>
local function by_title(plan)
  local phases = {}
  for _, phase in ipairs(plan.phases) do
    phases[phase.title] = phase
  end
  return phases
end

---@param book logbook.Book
---@param plan plan.Plan
---@return boolean
local function belongs(book, plan)
  local phases = by_title(plan)
  local remaining = list.filter(book.titles, function(title)
    return phases[title]
  end)
  return #remaining * 2 >= #book.titles
end

---@param plan plan.Plan
---@return logbook.Book
local function load(plan)
  -- The plan may have moved since this run last wrote.
  local book = wf.memory.get(KEY .. (scope.get("logbook") or plan.path))
  if book and book.version <= VERSION and (scope.get("logbook") or belongs(book, plan)) then
    return book
  end
  return { version = VERSION, entries = wf.json.array(), count = 0, titles = wf.json.array() }
end

---@param plan plan.Plan
---@param book logbook.Book
local function save(plan, book)
  book.titles = table.move(list.pluck(plan.phases, "title"), 1, TITLES_KEPT, 1, wf.json.array())
  while #book.entries > MOST_ENTRIES do
    table.remove(book.entries, 1)
  end
  wf.memory.set(KEY .. plan.path, book)
  scope.save({ logbook = plan.path })
end

---Puts `text` in the place of what the phase had under `question`. Writing it again, after a crash, does no harm.
---@param plan plan.Plan
---@param phase plan.Phase
---@param question string?
---@param text string?
local function replace(plan, phase, question, text)
  local book = load(plan)
  local others = list.filter(book.entries, function(entry)
    return not (entry.phase == phase.id and entry.title == phase.title and entry.question == question)
  end)
  if not text and #others == #book.entries then
    return
  end
  book.entries = others
  book.count = book.count + 1
  if text then
    table.insert(
      others,
      { number = book.count, phase = phase.id, title = phase.title, question = question, text = text }
    )
  end
  save(plan, book)
end

---Keeps the notes of a phase that is being accepted, in place of those of an earlier build of it.
---@param build build.Build
---@param phase plan.Phase
---@param notes string[]?
function logbook.add_notes(build, phase, notes)
  replace(build.plan, phase, nil, notes and table.concat(notes, "\n"))
end

---@param build build.Build
---@param phase plan.Phase
---@param question string
---@param answer string
function logbook.add_answer(build, phase, question, answer)
  replace(build.plan, phase, question, answer)
end

---The entries that hold, oldest first. The notes of a phase that is open again are about work that may be gone.
---@param build build.Build
---@return logbook.Entry[]
function logbook.entries(build)
  local entries = load(build.plan).entries
  local titled = entries[1] and by_title(build.plan)
  return list.filter(entries, function(entry)
    local phase = build.plan.by_id[entry.phase]
    if not (phase and phase.title == entry.title) then
      phase = titled[entry.title] or phase -- It has been renumbered, or else reworded.
    end
    return entry.question or not phase or standing.is_settled(build, phase)
  end)
end

return logbook
