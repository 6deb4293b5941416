-- The checkboxes of a Markdown file.

local sources = require("plan.source")

local boxes = {}

---@class plan.Box
---@field at integer Where the character between its brackets stands.
---@field ticked boolean
---@field optional boolean Written `[ ]*`.
---@field text string The rest of its line.
---@field line integer
---@field start integer Where that line starts.
---@field indent integer
---@field block wf.Block

local BOX = "^%[([ xX~.:/>?!-])%]()"
local TEXT_KEPT = 300

local found = setmetatable({}, { __mode = "k" }) ---@type table<wf.Block[], plan.Box[]>

---Where the line that holds `position` starts, and its indentation in columns.
---@param source plan.Source
---@param position integer
---@return integer start
---@return integer indent
function boxes.line_start(source, position)
  local text, start = source.text, position
  while start > 1 and text:byte(start - 1) ~= 10 and text:byte(start - 1) ~= 13 do
    start = start - 1
  end
  return start, #text:match("^[ \t]*", start):gsub("\t", "    ")
end

---@param source plan.Source
---@param block wf.Block
---@param text string From the box's opening bracket to the end of its line.
---@param position integer
---@param line integer
---@return plan.Box?
local function read_box(source, block, text, position, line)
  local state, after = text:match(BOX)
  if not state or text:find("^[(%[:]", after) then -- a link
    return nil
  end
  local optional = text:find("^\\?%*%s", after) ~= nil
  local start, indent = boxes.line_start(source, position)
  return {
    at = position + 1,
    ticked = state == "x" or state == "X",
    optional = optional,
    text = wf.text.head(wf.text.trim(optional and text:match("%*(.*)") or text:sub(after)), TEXT_KEPT),
    line = line,
    start = start,
    indent = indent,
    block = block,
  }
end

---Every box outside code and comments, in order.
---@param source plan.Source
---@return plan.Box[]
function boxes.all(source)
  local all = found[source.blocks]
  if all then
    return all
  end
  all = {}
  for _, block in ipairs(source.blocks) do
    if (block.kind == "item" or block.kind == "paragraph") and block.text:find("]", 1, true) then
      for line, offset, feeds in sources.lines(block.text) do
        -- CommonMark reads an item as running text if it is indented too far, or numbered from other than 1.
        local column = offset == 1 and block.kind == "item" and 1
          or line:match("^%s*[-*+]%s+()%[")
          or line:match("^%s*%d+[.)]%s+()%[")
        local box = column
          and read_box(source, block, line:sub(column), block.text_from + offset + column - 2, block.line + feeds)
        if box then
          table.insert(all, box)
        end
      end
    end
  end
  found[source.blocks] = all
  return all
end

---The boxes between two positions.
---@param source plan.Source
---@param from integer
---@param to integer
---@return plan.Box[]
function boxes.within(source, from, to)
  local all, within = boxes.all(source), {}
  local low, high = 1, #all + 1
  while low < high do
    local middle = (low + high) // 2
    if all[middle].at < from then
      low = middle + 1
    else
      high = middle
    end
  end
  while all[low] and all[low].at <= to do
    table.insert(within, all[low])
    low = low + 1
  end
  return within
end

---The share of the file's unindented boxes whose text matches a Lua pattern.
---@param source plan.Source
---@param pattern string
---@return number
function boxes.share(source, pattern)
  local outer, matching = 0, 0
  for _, box in ipairs(boxes.all(source)) do
    if box.indent < 2 then
      outer = outer + 1
      if box.text:find(pattern) then
        matching = matching + 1
      end
    end
  end
  return matching / math.max(outer, 1)
end

---Makes the boxes tasks of the phase.
---@param phase plan.Phase
---@param source plan.Source
---@param its plan.Box[]
---@param options { tick: string?, spares_optional: boolean? }
function boxes.add_tasks(phase, source, its, options)
  local file = source.path ~= phase.path and select(2, sources.split(source.path)) .. ": " or ""
  local seen = {}
  for _, box in ipairs(its) do
    seen[box.text] = (seen[box.text] or 0) + 1
    local stays = box.ticked or box.optional and options.spares_optional
    local fields = { blank = " ", done = not stays and (options.tick or "x") or nil }
    local key = ("task:%s%s#%d"):format(file, box.text, seen[box.text])
    table.insert(phase.tasks, { text = box.text, done = box.ticked })
    table.insert(phase.marks, sources.mark(source, key, box.at, box.at, fields))
  end
end

return boxes
