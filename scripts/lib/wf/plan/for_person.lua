-- What a plan leaves to a person: the criteria by which the whole is to be judged, and its open questions.

local borrow_outline = require("wf.plan.borrow_outline")
local list = require("list")
local sources = require("plan.source")

local for_person = {}

---@class plan.Point
---@field text string
---@field done boolean Its box is ticked.

---@class plan.ForPerson
---@field criteria plan.Point[]
---@field questions plan.Point[]

---@alias plan.PointKind "criteria"|"metrics"|"questions"

local MOST_POINTS = 100
local LONGEST_POINT = 500
local LONGEST_LABEL = 60

---Parts of a title, with Latin letters in lower case. Every build looks for them, so they are no regular expressions.
---@type table<plan.PointKind, string>
local TITLES = {
  criteria = [[
    success criteri, acceptance criteri, completion criteri, exit criteri, validation criteri,
    success validation, definition of done, done when, criterios de, critérios de, critères d, erfolgskriterien,
    akzeptanzkriterien, abnahmekriterien, Критерии, 完了条件, 完了基準, 受け入れ, 验收标准, 成功标准, 완료 조건, 완료 기준
  ]],
  metrics = "success metrics",
  questions = [[
    open question, unresolved question, outstanding question, preguntas abiertas, questions ouvertes, offene fragen,
    Открытые вопросы
  ]],
}

local known = setmetatable({}, { __mode = "k" }) ---@type table<plan.Plan, plan.ForPerson>

---@param title string
---@return plan.PointKind?
local function kind_of(title)
  title = title:lower()
  for _, kind in ipairs({ "criteria", "metrics", "questions" }) do
    for words in TITLES[kind]:gmatch("[^, \n][^,\n]*") do
      if title:find(words, 1, true) then
        return kind
      end
    end
  end
end

---@param block wf.Block
---@return boolean
local function is_label(block)
  local text = block.text
  return #text <= LONGEST_LABEL and (text:find(":[*_]*$") or text:find("^%*%*[^*]+%*%*$")) ~= nil
end

---@param block wf.Block
---@return plan.Point?
local function read_point(block)
  local box, rest = block.text:match("^%[(.)%][ \t]+(.*)$")
  local text = wf.text.trim(wf.re.replace(rest or block.text, [[(`[^`]*`)|\*\*]], "${1}")):gsub("[ \t\r\n]+", " ")
  if text == "" or is_label(block) or text:find("^~~") then
    return nil
  end
  return { text = wf.text.head(text, LONGEST_POINT), done = box == "x" or box == "X" }
end

---The blocks under each title of either kind, apart from those in a phase: those are its agent's to meet.
---@param blocks wf.Block[]
---@param starts_phase table<integer, boolean> By line.
---@return table<plan.PointKind, wf.Block[]>
local function blocks_by_kind(blocks, starts_phase)
  local found = { criteria = {}, metrics = {}, questions = {} }
  local sections = { { level = 0 } } -- Those that enclose the block, outermost first.
  local labelled ---@type plan.PointKind?
  for _, block in ipairs(blocks) do
    local section = sections[#sections]
    if block.kind == "heading" then
      while section.level >= block.level do
        table.remove(sections)
        section = sections[#sections]
      end
      local is_phase = section.is_phase or starts_phase[block.line]
      -- The document's own title may hold any words.
      local kind = not is_phase and (block.level > 1 and kind_of(block.text) or section.kind) or nil
      table.insert(sections, { level = block.level, is_phase = is_phase, kind = kind })
      labelled = nil
    elseif not section.is_phase and not starts_phase[block.line] then
      if block.kind == "paragraph" and block.depth == 0 then
        labelled = is_label(block) and kind_of(block.text) or nil
      end
      local kind = labelled or section.kind
      if kind then
        table.insert(found[kind], block)
      end
    end
  end
  return found
end

---The items among the blocks or, where there is no list, the paragraphs.
---@param blocks wf.Block[]
---@return plan.Point[]
local function points_in(blocks)
  for _, kind in ipairs({ "item", "paragraph" }) do
    local points = list.map(blocks, function(block)
      return block.kind == kind and read_point(block) or nil
    end)
    if points[1] then
      return table.move(points, 1, MOST_POINTS, 1, {})
    end
  end
  return {}
end

---@param question plan.Point
---@return boolean
local function is_open(question)
  local closed = [[\A(?i-u:none|n/a|no (?:open )?questions)(?-u:\b)|(?:RESOLVED|ANSWERED)(?:[^A-Z]|\z)]]
  return not question.done and not wf.re.find(question.text:gsub("UNRESOLVED", ""):gsub("UNANSWERED", ""), closed)
end

---Spec Kit keeps the criteria beside the tasks.
---@param plan plan.Plan
---@return plan.Source?
local function specification(plan)
  if plan.dialect == "speckit" then
    local ok, source = pcall(sources.open, sources.join(sources.split(plan.path), "spec.md"))
    return ok and source or nil
  end
end

---@param plan plan.Plan
---@return plan.ForPerson
function for_person.read(plan)
  if known[plan] then
    return known[plan]
  end
  local starts_phase = {}
  for _, phase in ipairs(plan.dialect ~= "single" and plan.phases or {}) do
    starts_phase[phase.line] = starts_phase[phase.line] or phase.path == plan.path
  end
  local main = plan.sources[plan.path]
  local spec = specification(plan)
  local found = blocks_by_kind(main and borrow_outline(main) or {}, starts_phase)
  -- Beside criteria, metrics are what to watch in production.
  local criteria = found.criteria[1] and found.criteria or found.metrics
  criteria = list.concat(criteria, spec and blocks_by_kind(spec.blocks, {}).criteria or {})
  known[plan] = { criteria = points_in(criteria), questions = list.filter(points_in(found.questions), is_open) }
  return known[plan]
end

return for_person
