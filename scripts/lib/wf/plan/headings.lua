-- Telling the headings that start a phase from those that only mention one.

local boxes = require("wf.plan.boxes")
local fences = require("wf.plan.fences")
local list = require("list")
local markers = require("wf.plan.markers")
local statements = require("wf.plan.statements")

local headings = {}

---@class plan.Heading
---@field id string? Absent for "Final Phase".
---@field noun string
---@field start integer Where the noun starts in the heading's text.
---@field rest integer Where what follows the id starts.
---@field firm boolean Something sets the id off from the title, unlike in "Phase 2 Findings".
---@field index integer Its block's.
---@field last integer The last block of its section.
---@field block wf.Block
---@field parent wf.Block?
---@field boxes plan.Box[]
---@field to integer Where its section ends in the file.

---@alias plan.Grammar fun(text: string, block: wf.Block?): plan.Heading?

local LONGEST = 500
local MOST_REPAIRS = 50
local NUMERALS = {} ---@type table<string, string>
for _, numerals in ipairs({ "一 二 三 四 五 六 七 八 九", "one two three four five six seven eight nine ten" }) do
  local number = 0
  for numeral in numerals:gmatch("[^ ]+") do
    number = number + 1
    NUMERALS[numeral] = tostring(number)
  end
end

---The heading with plain spaces and punctuation for whatever decorates it, byte for byte.
---@param text string
---@return string
local function plain(text)
  text = text:sub(1, LONGEST)
  if utf8.len(text) ~= #text then
    text = text:gsub("：", ":  "):gsub("\u{2014}", "-  "):gsub("\u{2013}", "-  "):gsub("（", "(  ")
    text = text:gsub("·", "- "):gsub("、", ":  ")
  end
  return markers.blank_out(text)
end

---@param text string
---@param position integer
---@return string? id
---@return integer? after
local function read_id(text, position)
  for _, pattern in ipairs({ "^(%d+%-%w+)()%s*:", "^(%d[%w.]*)()", "^(%u%u?%u?%u?[%d.]*)()%f[^%w]", "^(%u%d%l)()" }) do
    local id, after = text:match(pattern, position)
    if id and (id:find("^%d") or id:find("^%u%A*$") or id:find("^[IVX]+%.?$") or id:find("%d")) then
      local bare = id:gsub("%.+$", "")
      return bare, after - (#id - #bare)
    end
  end
  local numeral = text:match("^%a+", position) or text:sub(position, position + 2)
  return NUMERALS[numeral:lower()], position + #numeral
end

---A grammar for headings such as "Phase 2: Title", "✅ **Fase 2** — Title", "第2阶段" and "2단계".
---@param nouns string[] In lower case.
---@return plan.Grammar
function headings.named(nouns)
  return function(heading)
    local lower = heading:sub(1, 60):lower()
    local noun = list.find(nouns, function(candidate)
      return lower:find(candidate, 1, true)
    end)
    if not noun then
      return nil
    end
    local text = plain(heading)
    local start = text:match("^%s*%b[]%s*()") or text:match("^%s*%d[%d.]*%s+()") or text:match("^%s*()")
    start = text:match("^Implementation +()", start) or start
    local id, rest
    if text:lower():sub(start, start + #noun - 1) == noun then
      id, rest = read_id(text, text:match("^%-()%d", start + #noun) or text:match("^%s*#?()", start + #noun))
      if id and rest == start + #noun + #id and id:find("^%a") then
        return nil -- "PHASES"
      end
      rest = id and rest or text:lower():match("^%s+final()%s*:", start + #noun)
    elseif text:find("^第", start) or text:find("^%d+[\x80-\xFF]", start) then
      id, rest = read_id(text, text:match("^第%s*()", start) or start)
      rest = id and text:match("^%s*" .. noun .. "()", rest)
    else
      rest = text:lower():match("^final%s+" .. noun .. "()%s*[:-]", start)
    end
    if not rest or text:find("^%-%d", rest) then
      return nil
    end
    local firm = text:find("^%s*[:.)-]", rest) or text:find("^%s*%b()%s*:", rest) or text:find("^%s*%b[]%s*:", rest)
    if not firm and id and not id:find("^%d") and text:find("%S", rest) then
      return nil -- In "Step A user takes", the letter is a word.
    end
    return { id = id, noun = noun, start = start, rest = rest, firm = firm ~= nil }
  end
end

---The grammar of "1. Title", "1) Title", "1 (optional): Title" and "1 Title".
---@type plan.Grammar
function headings.numbered(heading)
  local text = plain(heading)
  local start, id, rest = text:match("^%s*()(%d+%l?)()[.):]%s")
  if not id then
    start, id, rest = text:match("^%s*()(%d+%.%d[%d.]-)()%.?%s")
  end
  if not id then
    start, id, rest = text:match("^%s*()(%d%d?)()%s+%b()%s*:")
  end
  local firm = id ~= nil
  if not id then
    start, id, rest = text:match("^%s*()(%d%d?)()%s")
  end
  return id and { id = id, noun = "section", start = start, rest = rest, firm = firm }
end

---Every heading that the grammar accepts, apart from those within another's section.
---@param source plan.Source
---@param grammar plan.Grammar
---@return plan.Heading[]
---@return plan.Heading[] all Those too.
function headings.candidates(source, grammar)
  local blocks = source.blocks
  local all = {}
  local above = {} -- The headings that enclose the block, outermost first.
  for index, block in ipairs(blocks) do
    if block.kind == "heading" and not block.quoted then
      while above[1] and above[#above].level >= block.level do
        above[#above] = nil
      end
      local heading = grammar(block.text, block)
      if heading then
        heading.index, heading.block, heading.parent = index, block, above[#above]
        heading.last = statements.last(blocks, index)
        heading.to = blocks[heading.last + 1] and blocks[heading.last + 1].from - 1 or #source.text
        heading.boxes = boxes.within(source, block.from, heading.to)
        all[#all + 1] = heading
      end
      above[#above + 1] = block
    end
  end
  -- A title such as "# Phase 3: Billing" names the plan, not a phase of it.
  local is_title = all[2] and all[1].last >= all[#all].index and (all[1].block.level == 1 or all[3] and all[2].firm)
  local outermost = {}
  local covered = 0 -- The last block that is within one of those.
  for position = is_title and 2 or 1, #all do
    local heading, following = all[position], all[position + 1]
    if heading.index > covered then
      table.insert(outermost, heading)
      if heading.firm or not following or not following.firm then
        covered = heading.last
      end
    end
  end
  return outermost, all
end

---@param heading plan.Heading
---@return boolean
local function is_in_phase_list(heading)
  local text = heading.parent and heading.parent.text:lower() or ""
  return text:find("implementation%s+phases") ~= nil or text:find("implementation%s+steps") ~= nil
end

---@param heading plan.Heading
---@return boolean
function headings.has_status(heading)
  local text = heading.block.text
  local marker = #text <= LONGEST and text:find("[", 1, true) and markers.find(text:sub(heading.rest))[1]
  return marker and marker.text:find("^%[") ~= nil or false
end

---Sorts the candidates into phases and the rest, each of which has a reason.
---@param candidates plan.Heading[]
---@param all plan.Heading[] With those that hold the candidates or stand within them.
---@return plan.Heading[]
---@return table<plan.Heading, string>
local function choose(candidates, all)
  local best, homes, reasons = {}, {}, {}
  local function rank(heading)
    return (is_in_phase_list(heading) and 2 or 0) + (heading.firm and 1 or 0)
  end
  local has_list = list.find(candidates, is_in_phase_list)
  for _, heading in ipairs(candidates) do
    local id = heading.id and heading.id:lower() or heading
    if not best[id] or rank(heading) > rank(best[id]) then
      best[id] = heading
    end
    if heading.firm then
      homes[heading.parent or false] = true
    end
  end
  local chosen = list.filter(candidates, function(heading)
    local first = best[heading.id and heading.id:lower() or heading]
    local has_work = heading.boxes[1] or headings.has_status(heading)
    local is_future = heading.parent and heading.parent.level > 1 and heading.parent.text:lower():find("future")
    if first ~= heading then
      reasons[heading] = ("it repeats the id of line %d"):format(first.block.line)
    elseif not has_work and (has_list and not is_in_phase_list(heading) or is_future and heading ~= candidates[1]) then
      reasons[heading] = "it has no tasks and stands apart from the phases"
    elseif not heading.firm and next(homes) and not (has_work and homes[heading.parent or false]) then
      reasons[heading] = "it has no colon after its number, as the phases do"
    end
    return not reasons[heading]
  end)
  for _, heading in ipairs(all) do
    -- Unlike "2.1" or "2a", a whole number is no part of another phase.
    if heading.firm and heading.block.level > 1 and (heading.id or ""):find("^%d+$") and not best[heading.id] then
      reasons[heading] = "its heading is not of the same level as the phases around it"
    end
  end
  return chosen, reasons
end

---@param heading plan.Heading?
---@return number?
local function number_of(heading)
  return heading and heading.id and tonumber(heading.id:match("^%d+%.?%d*") or "")
end

local SWALLOWED = "the code fence of line %d swallows phase %s, which is read as a phase all the same; "
  .. "close the fence, or make an outer one longer"
local FENCED = "phase %s is inside the code fence of line %d, so it is not read as a phase"

---Looks in fenced blocks for headings that would be further phases. One that continues the numbering, in a file
---whose fences are broken, is taken to be real: the file is read again from there, and this returns true.
---@param source plan.Source
---@param grammar plan.Grammar
---@param chosen plan.Heading[]
---@param notes table<integer, string> Warnings by line.
---@return boolean
local function free_swallowed(source, grammar, chosen, notes)
  local ids = list.set(list.pluck(chosen, "id"))
  local following = 1 -- The place of the first chosen heading after the block.
  local broken ---@type boolean? Whether any fence is; looked for only when it matters.
  for index, block in ipairs(source.blocks) do
    if chosen[following] and chosen[following].index == index then
      following = following + 1
    end
    local before, after = chosen[following - 1], chosen[following]
    for _, line in ipairs(block.kind == "code" and fences.headings(source, block) or {}) do
      local heading = grammar(line.text)
      local model = before or after
      if
        heading
        and heading.id
        and heading.firm
        and not ids[heading.id]
        and model
        and model.block.level == line.level
      then
        if broken == nil then
          broken = list.find(source.blocks, function(other)
            return fences.fault(source, other)
          end) ~= nil
        end
        local number, low, high = number_of(heading), number_of(before), number_of(after)
        local fits = number and number > (low or -1) and number <= (low or 0) + 1 and (not high or number < high)
        if broken and fits and (high or block.info == "" or fences.fault(source, block)) then
          notes[line.line] = SWALLOWED:format(block.line, heading.id)
          fences.close_before(source, index, line)
          return true
        end
        notes[line.line] = FENCED:format(heading.id, block.line)
      end
    end
  end
  return false
end

---The headings that start phases. It warns of every other that might be taken for one.
---@param source plan.Source
---@param grammar plan.Grammar
---@param reader plan.Reader
---@return plan.Heading[]
function headings.find(source, grammar, reader)
  local notes = {}
  local chosen, reasons = choose(headings.candidates(source, grammar))
  for _ = 1, MOST_REPAIRS do
    if not free_swallowed(source, grammar, chosen, notes) then
      break
    end
    chosen, reasons = choose(headings.candidates(source, grammar))
  end
  for heading, reason in pairs(reasons) do
    notes[heading.block.line] = ('"%s" is not read as a phase: %s'):format(wf.text.head(heading.block.text, 60), reason)
  end
  for line, message in pairs(notes) do
    reader.warn(line, message)
  end
  return chosen
end

return headings
