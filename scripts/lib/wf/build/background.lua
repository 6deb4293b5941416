-- What a plan says outside its phases: its goal, its constraints and the like.

local borrow_outline = require("wf.plan.borrow_outline")
local excerpts = require("wf.excerpts")
local list = require("list")

local background = {}

---@class build.Section
---@field title string
---@field text string With its heading.
---@field is_essential boolean

local ESSENTIAL = [[(?i)\b(goals?|objectives?|purpose|overview|summary|context|background|problem|motivation|why|scope]]
  .. [[|constraints?|requirements?|rules?|guardrails?|conventions?|principles?|invariants?|decisions?|assumptions?]]
  .. [[|must|never|do not|don't|not doing|important|compatibility)\b]]
local STATUS_LINE = [[(?i)^\W*status\W*:]]
local JSON_FIELDS = { "title", "description", "goal", "overview", "constraints" }

---A plan is parsed anew when it is edited.
---@type table<plan.Source, build.Section[]>
local known = setmetatable({}, { __mode = "k" })

---@param text string
---@return string[]
local function lines_of(text)
  local lines = {}
  for line in (text:gsub("^\u{feff}", ""):gsub("\r\n?", "\n") .. "\n"):gmatch("(.-)\n") do
    table.insert(lines, line)
  end
  return lines
end

---The numbers of the lines that the phases take up. A dialect may add to a body what the file does not have there.
---@param plan plan.Plan
---@param lines string[]
---@return table<integer, true>
local function phase_lines(plan, lines)
  local taken = {}
  for _, phase in ipairs(plan.phases) do
    for offset, line in ipairs(phase.path == plan.path and lines_of(phase.body) or {}) do
      local number = phase.line + offset - 1
      if offset > 1 and wf.text.trim(lines[number] or "") ~= wf.text.trim(line) then
        break
      end
      taken[number] = true
    end
  end
  return taken
end

---@param plan plan.Plan
---@param source plan.Source
---@return build.Section[]
local function markdown_sections(plan, source)
  local lines, headings, first = lines_of(source.text), {}, 1
  for _, block in ipairs(borrow_outline(source)) do
    if block.kind == "heading" and block.depth == 0 then
      headings[block.line] = block
    elseif block.kind == "front_matter" then
      first = #lines_of(wf.text.trim(source.text:sub(1, block.to))) + 1
    end
  end
  local taken = phase_lines(plan, lines)
  local parts = { { title = "its opening", level = 0, is_essential = true, lines = {} } }
  local enclosing = {}
  for number = first, #lines do
    local heading = not taken[number] and headings[number]
    if heading then
      while enclosing[1] and enclosing[#enclosing].level >= heading.level do
        table.remove(enclosing)
      end
      local is_named = wf.re.find(heading.text, ESSENTIAL) ~= nil and #parts > 1
      local is_inherited = enclosing[1] ~= nil and enclosing[#enclosing].is_named
      local part = { title = heading.text, level = heading.level, is_named = is_named or is_inherited }
      part.is_essential = part.is_named or #parts == 1
      part.lines = { lines[number] }
      table.insert(parts, part)
      table.insert(enclosing, part)
    elseif not taken[number] and not wf.re.find(lines[number], STATUS_LINE) then
      table.insert(parts[#parts].lines, lines[number])
      parts[#parts].has_prose = parts[#parts].has_prose or lines[number]:find("[%w\128-\255]") ~= nil
    end
  end
  return list.map(parts, function(part, index)
    local text = wf.text.trim(wf.re.replace(table.concat(part.lines, "\n"), [[\n\s*\n]], "\n\n"))
    local is_title = index == 2 and part.level == 1
    return (part.has_prose or is_title) and { title = part.title, text = text, is_essential = part.is_essential } or nil
  end)
end

---@param source plan.Source
---@return build.Section[]
local function json_sections(source)
  local ok, fields = pcall(wf.json.decode, (source.text:gsub("^\u{feff}", "")))
  return list.map(ok and type(fields) == "table" and JSON_FIELDS or {}, function(name)
    local value = fields[name]
    local text = value and ("%s: %s"):format(name, type(value) == "string" and value or wf.json.encode(value))
    return text and { title = name, text = text, is_essential = true }
  end)
end

---In the plan's order. A plan that is a folder has none.
---@param plan plan.Plan
---@return build.Section[]
function background.sections(plan)
  local source = plan.sources[plan.path]
  if source and not known[source] then
    known[source] = plan.path:find("%.json$") and json_sections(source) or markdown_sections(plan, source)
  end
  return source and known[source] or {}
end

---As much as fits in `room` bytes, the goal and the constraints before all else.
---@param plan plan.Plan
---@param shown string What the agent has in its prompt, which is not repeated.
---@param room integer
---@return string text
---@return string[] omitted The titles of the sections that are missing or cut short.
function background.excerpt(plan, shown, room)
  local sections = list.filter(background.sections(plan), function(section)
    return not shown:find(section.text, 1, true)
  end)
  local kept = {}
  for _, wanted in ipairs({ true, false }) do
    local tier = list.filter(sections, function(section)
      return section.is_essential == wanted
    end)
    local texts
    texts, room = excerpts.fit(list.pluck(tier, "text"), room)
    for index, text in pairs(texts) do
      kept[tier[index]] = text
    end
  end
  local texts = list.map(sections, function(section)
    return kept[section]
  end)
  local omitted = list.map(sections, function(section)
    return kept[section] ~= section.text and wf.text.head(section.title, 60) or nil
  end)
  return table.concat(texts, "\n\n"), omitted
end

return background
