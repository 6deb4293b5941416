-- What the text of a phase says besides its boxes: checks, shell blocks, dependencies and status.

local commands = require("wf.plan.commands")
local labels = require("wf.plan.labels")
local list = require("list")
local sources = require("plan.source")

local statements = {}

---@class plan.Statement
---@field value string
---@field line integer
---@field from integer Where the value starts.
---@field source plan.Source

---@class plan.Statements
---@field dependencies plan.Statement?
---@field status plan.Statement?
---@field unrun integer? The line of a `**Verify**:` that joins on a second code span, which is not run.
---@field prose integer? The line of a `**Verify**:` whose code spans are no commands.

local SHELLS = list.set({ "sh", "bash", "shell" })
local DEPENDS = list.set({
  "dependencies",
  "dependency",
  "depends",
  "depends on",
  "depends upon",
  "phase dependencies",
  "task dependencies",
  "deps",
  "blocked by",
  "depende de",
  "dependências",
  "dependencias",
  "依赖",
  "依賴",
  "依存",
  "依存関係",
  "의존성",
})
---These often name tools or other work, so they count only if they name a phase.
local PREREQUISITES = list.set({ "prerequisite", "prerequisites", "requires" })
local STATUS = list.set({ "status", "phase status", "task status", "estado", "statut", "状态", "狀態", "상태" })
local ILLUSTRATES = { "^test", "^verif", "^validat", "^expected", "^example" }
local LONGEST_VALUE = 2000

---@param value string
---@return boolean
local function names_a_phase(value)
  return (value:lower():find("phases?%s+%d") or value:lower():find("^%W*tasks?%s+%d")) ~= nil
end

---Whether a `**Verify**:` line goes on from one code span to another, as if both were run.
---@param value string
---@return boolean
local function joins_spans(value)
  return (value:find("`,? and `") or value:find("`[,;] `") or value:find("`,? then `")) ~= nil
end

---Whether the shell blocks after this heading or label only illustrate.
---@param text string
---@return boolean
local function introduces_examples(text)
  local words = text:sub(1, 40):lower():gsub("^[%s*_]+", "")
  return text:find("**Testing", 1, true) ~= nil
    or list.find(ILLUSTRATES, function(pattern)
      return words:find(pattern)
    end) ~= nil
end

---What is said under "Task 2.1" or "Stage 3" is about that part, not about the phase.
---@param heading wf.Block
---@param level integer? That of the part which the text before the heading is in.
---@return integer? level That of the part which the text after it is in.
local function part_level_after(heading, level)
  if level and heading.level > level then
    return level
  elseif heading.level > 1 and heading.text:find("%d") then
    return heading.level
  end
  return nil
end

---The rest of a paragraph, if it opens with a code span that runs on to another line.
---@param text string
---@param from integer
---@return string
local function wrapped_span(text, from)
  return text:match("^`+[^`\r\n]*[\r\n].*", from) or ""
end

---The items that follow a label which has nothing after it, as one value.
---@param blocks wf.Block[]
---@param index integer
---@param last integer
---@return string
local function listed_after(blocks, index, last)
  local label, parts = blocks[index], {}
  local depth = label.kind == "item" and label.depth + 1 or label.depth
  for position = index + 1, math.min(last, index + 50) do
    local block = blocks[position]
    local is_prose = label.kind == "heading" and block.kind == "paragraph" and not parts[1]
    if not is_prose and (block.kind ~= "item" or block.depth < depth) then
      break
    end
    parts[#parts + 1] = block.text:gsub("^%[.%]", "")
  end
  return table.concat(parts, "; ")
end

---Reads blocks `first` to `last` into the phase.
---@param phase plan.Phase|{ checks: string[], examples: string[], blocks: string[] }
---@param source plan.Source
---@param first integer
---@param last integer
---@param own_depth integer? How deep in a list a statement about the phase itself may stand.
---@return plan.Statements
function statements.read(phase, source, first, last, own_depth)
  local blocks = source.blocks
  local said = {}
  local illustrating = false
  local below_heading = false -- A subsection has begun, so a status is no longer the phase's.
  local prerequisites ---@type plan.Statement?
  local part_level ---@type integer?
  local last_part = 0 -- Where the last part starts.
  local under_parts = {} -- The dependencies that are stated within parts.

  ---Nil if it says nothing, which is not the same as "none".
  local function statement(index, value, line, from)
    local block = blocks[index]
    if block.kind ~= "heading" then
      value = labels.unwrap(value, source.text:sub(from + #value, block.text_to))
    end
    if not value:find("%S") then
      value = listed_after(blocks, index, last)
    end
    if value == "" then
      return nil
    end
    return { value = wf.text.head(value, LONGEST_VALUE), line = line, from = from, source = source }
  end

  local function note_prerequisite(stated)
    if not prerequisites and stated and names_a_phase(stated.value) then
      prerequisites = stated
    end
  end

  local function note_check(command, value, line)
    if command then
      table.insert(phase.checks, command)
    end
    if command and joins_spans(value) then
      said.unrun = said.unrun or line
    elseif not command and value:find("`") then
      said.prose = said.prose or line
    end
  end

  local function read_lines(index, block)
    local is_task = block.kind == "item" and block.text:find("^%[.%]") and not own_depth
    for line, offset, feeds in sources.lines(block.text) do
      local is_own = not part_level
        and (block.depth <= (own_depth or 0) and not is_task or feeds > 0 and line:find("^%S"))
      local number = block.line + feeds
      local base = block.text_from + offset - 2 -- The position before the line's first byte.
      local sentence = is_own and line:match("^[*_]*Depends on ()")
      if sentence then
        note_prerequisite(statement(index, line:sub(sentence), number, base + sentence))
      end
      for _, field in ipairs(labels.fields(line)) do
        local label = field.label
        local value = line:sub(field.start, field.stop)
        local from = base + field.start
        if label == "verify" and field.bold and line:sub(1, field.start - 1):find(":") then
          local command = commands.first(value) or commands.first(wrapped_span(block.text, offset + field.start - 1))
          note_check(command, value, number)
        elseif is_own and DEPENDS[label] then
          said.dependencies = said.dependencies or statement(index, value, number, from)
        elseif part_level and field.bold and block.depth == 0 and not is_task and DEPENDS[label] then
          under_parts[#under_parts + 1] = statement(index, value, number, from)
        elseif is_own and PREREQUISITES[label] then
          note_prerequisite(statement(index, value, number, from))
        elseif is_own and STATUS[label] and not below_heading and value ~= "" then
          said.status = said.status or { value = value, line = number, from = from, source = source }
        end
      end
    end
  end

  for index = first, last do
    local block = blocks[index]
    if block.kind == "code" and SHELLS[(block.info or ""):lower():match("^%a*")] then
      table.insert(illustrating and phase.examples or phase.blocks, (block.text:gsub("\r\n", "\n")))
    elseif block.kind == "heading" then
      part_level = part_level_after(block, part_level)
      if part_level == block.level then
        last_part = block.from
      end
      illustrating = introduces_examples(block.text)
      below_heading = below_heading or block.level > 2
      local label = not part_level and labels.read(block.text .. ":")
      if DEPENDS[label] then
        said.dependencies = said.dependencies or statement(index, "", block.line, block.from)
      elseif PREREQUISITES[label] then
        note_prerequisite(statement(index, "", block.line, block.from))
      end
    elseif block.kind == "paragraph" or block.kind == "item" then
      if block.kind == "paragraph" and block.depth == 0 or block.text:find("^%*%*") then
        illustrating = introduces_examples(block.text)
      end
      local text = block.text
      -- A box's own line is never a statement, and most blocks are such a line.
      local is_lone_box = text:find("^%[.%]") and not (text:find("\n", 1, true) or text:find("\r", 1, true))
      if not is_lone_box and (text:find(":", 1, true) or text:find("：", 1, true) or text:find("^[*D]")) then
        read_lines(index, block)
      end
    end
  end
  -- The only such line, after the last part, closes the phase rather than belonging to that part.
  local closing = #under_parts == 1 and under_parts[1].from > last_part and under_parts[1] or nil
  said.dependencies = said.dependencies or prerequisites or closing
  return said
end

---The last block under the heading at `index`.
---@param blocks wf.Block[]
---@param index integer
---@return integer
function statements.last(blocks, index)
  local last = index
  while blocks[last + 1] and (blocks[last + 1].quoted or (blocks[last + 1].level or 7) > blocks[index].level) do
    last = last + 1
  end
  return last
end

---The commands under `## Validation Commands`: a code span in each item, or a shell block.
---@param source plan.Source
---@return string[]
function statements.project_checks(source)
  local blocks, checks = source.blocks, {}
  for index, heading in ipairs(blocks) do
    if heading.kind == "heading" and heading.text:lower():find("^validation%s+commands:?$") then
      for position = index + 1, statements.last(blocks, index) do
        local block = blocks[position]
        if block.kind == "heading" then
          break
        elseif block.kind == "item" then
          checks[#checks + 1] = commands.first(block.text)
        elseif block.kind == "code" and (block.info == "" or SHELLS[block.info]) and block.text:find("%S") then
          checks[#checks + 1] = "set -e\n" .. wf.text.trim((block.text:gsub("\r\n", "\n")))
        end
      end
    end
  end
  return checks
end

return statements
