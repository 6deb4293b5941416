-- Dependencies as people write them: `[1, 2]`, "Phases 1-3 (for the schema)", "Setup and US1".

local list = require("list")
local markers = require("wf.plan.markers")
local sources = require("plan.source")
local statements = require("wf.plan.statements")
local word_set = require("wf.plan.word_set")

local dependencies = {}

---@class plan.Names
---@field ids string[] In order.
---@field places table<string, integer> By `canonical` id.
---@field nouns table<string, boolean> What a phase is called here.
---@field aliases table<string, string[]> Other words for some of the phases.

---@class plan.Reading
---@field ids string[]
---@field unknown string[] Named like phases, but the plan has none such.
---@field prose boolean There was more than a list.
---@field unclear boolean Some entry named no phase.

local NOTHING = word_set(
  "none nothing no n/a na nil null independent nenhuma nenhum ninguna ninguno aucune keine 无 無 なし 없음"
)
local FREELY = word_set("immediately independently anytime")
local JOINS = word_set(", and & + / plus e y et")
local RANGES = word_set("- to through thru")
local FILLERS = word_set(
  "depends depend on upon after requires require needs all both the of only can start must be is are being "
    .. "complete completed completion done finished first"
)
---What follows one of these in a sentence is not waited for.
local DISCLAIMERS =
  word_set("parallel independent independently blocks unblocks not no before but integrate integrates or")
local EARLIER = word_set("previous prior preceding earlier above other")

---@param id string
---@return string
local function canonical(id)
  return (id:lower():gsub("^0+(%d)", "%1"))
end

---@param ids string[]
---@param nouns string[] In the singular and in lower case.
---@return plan.Names
function dependencies.names(ids, nouns)
  local names = { ids = ids, places = {}, nouns = {}, aliases = {} }
  for place, id in ipairs(ids) do
    names.places[canonical(id)] = place
  end
  for _, noun in ipairs(nouns) do
    names.nouns[noun], names.nouns[noun .. "s"] = true, true
  end
  return names
end

---@param text string
---@param names plan.Names
---@return string[]
local function tokenize(text, names)
  text = text:gsub("(%d)'s", "%1"):gsub("(%d) ?~ ?(%d)", "%1-%2"):lower():gsub("[*`\"'#!%[%]]", "")
  if text:find("[\x80-\xFF]") then
    text = text:gsub("，", ","):gsub("、", ","):gsub("\u{2013}", "-"):gsub("\u{2014}", " ; "):gsub("→", ",")
    text = markers.blank_out(text):gsub("(%d)([\x80-\xFF])", "%1 %2")
  end
  text = text:gsub("_", " "):gsub("(%a%a)%-(%d)", "%1 %2"):gsub("%.%.+", "-"):gsub("%.%f[%s\0]", " ;")
  text = text:gsub("user stor%a+ (%d)", "us%1"):gsub("n/a", "none"):gsub("[,;&+/|:-]", " %0 ")
  local tokens = {}
  for token in text:gmatch("%S+") do
    local noun, number = token:match("^(%D+)(%d.*)$")
    if names.nouns[noun] and not names.places[token] then
      table.insert(tokens, noun) -- "phase2"
      table.insert(tokens, number)
    else
      table.insert(tokens, token)
    end
  end
  return tokens
end

---@param text string
---@param names plan.Names
---@param own integer The place of the phase that it is said of.
---@return plan.Reading
local function scan(text, names, own)
  local reading = { ids = {}, unknown = {}, prose = false, unclear = false }
  local seen = {}
  local function take(from, to)
    for place = from, to do
      if not seen[place] then
        seen[place] = true
        table.insert(reading.ids, names.ids[place])
      end
    end
  end
  local tokens = tokenize(text, names)
  local listing = true -- A number here would be a phase.
  local muted = false -- The sentence has turned to what is not waited for.
  local named = false -- The entry in hand has named a phase.
  local worded = false -- It has had words that mean nothing here.
  local previous -- The place of the last phase named, from which a range may run.
  local function end_entry()
    if worded and not named then
      reading.unclear = true
    end
    named, worded = false, false
  end
  for index, token in ipairs(tokens) do
    local place = names.places[canonical(token)]
    local before, after = tokens[index - 1], tokens[index + 1]
    if token == ";" or token == "|" then
      worded = worded and (not muted or named) and not reading.ids[1]
      end_entry()
      listing, muted = false, false
      previous = nil
    elseif muted or DISCLAIMERS[token] then
      muted = true
      worded = worded and named
      reading.prose = true
    elseif names.nouns[token] and before ~= "all" and not EARLIER[before] then
      listing = true
    elseif listing and place then
      if previous and RANGES[before] and previous < place then
        take(previous, place == own and place - 1 or place) -- "Phases 1-5", said of 5, ends at 4.
      else
        take(place, place)
      end
      named = true
      previous = place
    elseif listing and token:find("^%d[%w.]*$") then
      table.insert(reading.unknown, token)
      named = true
    elseif listing and token:find("^t%d%d+$") then -- a single task, which may be in any phase
      table.insert(reading.unknown, token)
      reading.prose = true
    elseif names.aliases[token] then
      for _, id in ipairs(names.aliases[token]) do
        take(names.places[canonical(id)], names.places[canonical(id)])
      end
      named = true
      reading.prose = true
    elseif
      (names.nouns[token] or not after) and (before == "all" or EARLIER[before] or token == "all" or EARLIER[token])
    then
      local only_the_last = names.nouns[token] and not token:find("s$")
      take(only_the_last and math.max(own - 1, 1) or 1, own - 1)
      named, listing = true, true
    elseif token == "," then
      end_entry()
    elseif RANGES[token] and previous then
      tokens[index + 1] = names.nouns[after] and token or after -- "Phase 1 to Phase 3"
    elseif not (JOINS[token] or FILLERS[token] or EARLIER[token] or token == ":") then
      listing = false
      worded = true
      previous = nil
      reading.prose = true
    end
  end
  end_entry()
  return reading
end

---What `value` says that the phase at place `own` depends on.
---@param value string
---@param names plan.Names
---@param own integer
---@return plan.Reading
function dependencies.parse(value, names, own)
  value = value:gsub("（", "("):gsub("）", ")"):gsub("%]%b()", "]"):gsub("%s#%s.*", "")
  local outside = value:gsub("%b()", " ")
  local first = tokenize(outside:find("%S") and outside or value:gsub("[()]", ""), names)[1]
  local is_free = FREELY[outside:lower():match("^%W*can %l+ (%l+)%W*$")]
  if not first or NOTHING[first] or is_free or not outside:find("[%w\xE3-\xE9]") and not value:find("%w") then
    return { ids = {}, unknown = {}, prose = false, unclear = false }
  end
  local reading = scan(outside, names, own)
  if not reading.ids[1] and not reading.unknown[1] then
    reading = scan(value:gsub("[()]", " "), names, own)
    reading.prose = true
    reading.unclear = reading.unclear or not reading.ids[1] and own > 1
  end
  return reading
end

---@param reader plan.Reader
---@param phase plan.Phase
---@param statement { value: string, line: integer, source: plan.Source }
local function warn_unclear(reader, phase, statement)
  local message = 'could not understand the dependency "%s", so phase %s follows all earlier phases'
  local value = wf.text.head(wf.text.trim((statement.value:gsub("%s+", " "))), 80)
  reader.warn(statement.line, message:format(value, phase.id), statement.source.path)
end

---Gives each phase the dependencies that its own text states.
---@param reader plan.Reader
---@param names plan.Names
---@param stated table<plan.Phase, plan.Statement>
function dependencies.apply(reader, names, stated)
  for own, phase in ipairs(reader.plan.phases) do
    local statement = stated[phase]
    if statement then
      local reading = dependencies.parse(statement.value, names, own)
      local is_part = list.find(reading.unknown, function(id)
        return names.places[canonical(id:match("^%d*"))] or names.places[id .. "a"] or names.places[id .. ".1"]
      end)
      phase.depends_line = statement.source.path == phase.path and statement.line or nil
      if not (reading.prose or is_part) then
        phase.depends_on = list.concat(reading.ids, reading.unknown) -- A plain list is held to its word.
      else
        phase.depends_on = list.filter(reading.ids, function(id)
          return id ~= phase.id
        end)
        if reading.unclear or reading.unknown[1] then
          phase.unsure = true
          phase.depends_on = phase.depends_on[1] and phase.depends_on or nil
          warn_unclear(reader, phase, statement)
        end
      end
    end
  end
end

---What a line of prose says, as pairs of who waits and for what.
---@param line string
---@return [string, string][]
local function claims_in(line)
  line = line:gsub("[*`]", ""):gsub("：", ":"):gsub("依[赖賴]", " depends on ")
  local outside = line:gsub("%b()", function(aside)
    return (" "):rep(#aside)
  end)
  local colon = outside:find(":", 1, true)
  local verb = outside:find(" depends? on ") or outside:find(" requires? ")
  if not (colon or verb) then
    -- A chain: "Setup → US1 → Polish".
    local claims = {}
    local previous
    for link in outside:gsub("→", "\n"):gsub("%-+>", "\n"):gmatch("[^\n]+") do
      if previous then
        table.insert(claims, { link, previous })
      end
      previous = link
    end
    return claims
  end
  local split = math.min(colon or #line, verb or #line)
  return { { line:sub(1, split - 1), (line:sub(split + 1):gsub("%s%-%s.*", "")) } }
end

---@param subject string
---@param names plan.Names
---@return string[]
local function subjects_of(subject, names)
  local numbered = { ids = names.ids, places = names.places, nouns = names.nouns, aliases = {} }
  local ids = scan("; " .. subject:gsub("[()]", " "):gsub("(%d)%+", "%1-" .. names.ids[#names.ids]), numbered, 1).ids
  if subject:find("%d%+") and names.aliases.stories then
    return names.aliases.stories
  end
  local first = tokenize(subject, names)[1]
  return ids[1] and ids or names.aliases[first] or {}
end

---For phases that state none themselves: the dependencies in a section such as "Phase Dependencies". Prose is
---easy to misread, so only what points backwards is taken, and nothing for a phase that has one unclear line.
---@param reader plan.Reader
---@param source plan.Source
---@param names plan.Names
---@param in_phase fun(index: integer): boolean
function dependencies.apply_sections(reader, source, names, in_phase)
  local phases, blocks = reader.plan.phases, source.blocks
  local edges, unclear = {}, {}
  local function note(subject, value, line)
    for _, id in ipairs(subjects_of(subject, names)) do
      local own = names.places[canonical(id)]
      local phase = phases[own]
      local reading = dependencies.parse(value, names, own)
      if not (phase.depends_on or phase.unsure) then
        edges[phase] = edges[phase] or {}
        for _, needed in ipairs(reading.ids) do
          edges[phase][needed] = names.places[canonical(needed)] < own or nil
        end
        if reading.unknown[1] or reading.prose and not reading.ids[1] and own > 1 then
          unclear[phase] = unclear[phase] or { value = value, line = line, source = source }
        end
      end
    end
  end
  local last = 0
  for index, block in ipairs(blocks) do
    if block.kind == "heading" and not in_phase(index) then
      last = block.text:lower():find("dependenc", 1, true) and statements.last(blocks, index) or 0
    elseif index <= last and (block.kind == "item" or block.kind == "paragraph") and not in_phase(index) then
      for line, _, feeds in sources.lines(wf.text.head(block.text, 2000)) do
        for _, claim in ipairs(claims_in(line)) do
          note(claim[1], claim[2], block.line + feeds)
        end
      end
    end
  end
  for phase, needed in pairs(edges) do
    if unclear[phase] then
      warn_unclear(reader, phase, unclear[phase])
    else
      phase.depends_on = list.filter(names.ids, function(id)
        return needed[id]
      end)
    end
  end
end

return dependencies
