-- The tables of a Markdown file, and the cells in which they record progress.

local list = require("list")
local markers = require("wf.plan.markers")
local sources = require("plan.source")
local tree = require("wf.plan.structure.tree")

local tables = {}

---@class plan.Cell
---@field text string Without the spaces around it.
---@field from integer Where that text starts; in an empty cell, where it would.
---@field to integer

---@class plan.Row
---@field [integer] plan.Cell
---@field from integer
---@field to integer
---@field line integer

---@class plan.Table
---@field header plan.Row
---@field rows plan.Row[]
---@field from integer
---@field status integer? The column that says how each row stands.

local STATUS_HEADER =
  [[(?i)^[*_ ]*(?:status|state|progress|done|completed?|estado|statut|статус|状態|状态|狀態|ステータス|상태|完了|完成|✅|✓)[*_? ]*$]]
local TICKS = list.set({ "x", "[x]", "yes", "y" })
local BLANKS = list.set({ "", "-", "\u{2014}", "[ ]", "no", "n", "open", "new" })

local known = setmetatable({}, { __mode = "k" }) ---@type table<wf.Block[], plan.Table[]>

---@param line string
---@param from integer
---@param number integer
---@return plan.Row
local function read_row(line, from, number)
  local row = { from = from, to = from + #line - 1, line = number }
  local masked = line:gsub("\\|", "__")
  local opening = line:match("^[\xEF\xBB\xBF%s]*|()") or line:match("^\u{feff}()") or 1
  for start, cell, bar in masked:sub(opening):gmatch("()([^|]*)(|?)") do
    local text = wf.text.trim(line:sub(opening + start - 1, opening + start + #cell - 2))
    if bar ~= "" or text ~= "" then
      local margin = text ~= "" and #cell:match("^[ \t]*") or math.min(#cell, 1)
      local at = from + opening + start - 2 + margin
      table.insert(row, { text = text, from = at, to = at + #text - 1 })
    end
  end
  return row
end

---How a cell of a status column says that its row stands. Nil if it is no status.
---@param text string
---@return plan.Status?
local function status_of(text)
  text = wf.text.head(text, 100)
  if TICKS[text:lower()] then
    return "done"
  elseif BLANKS[text:lower()] then
    return "open"
  end
  return (markers.read(text))
end

---A column such as "Status" may as well hold HTTP codes, so its cells must agree.
---@param found plan.Table
---@return integer?
local function status_column(found)
  for column, cell in ipairs(found.header) do
    local statuses = list.filter(wf.re.find(cell.text, STATUS_HEADER) and found.rows or {}, function(row)
      return row[column] and status_of(row[column].text)
    end)
    if #statuses * 2 >= math.max(#found.rows, 1) then
      return column
    end
  end
end

---Every table outside code and comments, in order.
---@param source plan.Source
---@return plan.Table[]
function tables.all(source)
  if known[source.blocks] then
    return known[source.blocks]
  end
  local hidden = list.filter(source.blocks, function(block)
    return not block.text_from and block.kind ~= "item"
  end)
  local all = {}
  local current, above -- The table in hand, and the line before this one.
  for line, from, feeds in sources.lines(source.text:find("|", 1, true) and source.text or "") do
    local is_next = above and feeds <= above.feeds + 1 and line:find("|", 1, true)
    if current and is_next then
      table.insert(current.rows, read_row(line, from, feeds + 1))
    elseif
      above
      and is_next
      and line:find("^[%s:|-]+$")
      and line:find("-", 1, true)
      and not tree.holder(hidden, from)
    then
      current = { header = read_row(above.line, above.from, feeds), rows = {}, from = above.from }
      table.insert(all, current)
    else
      current = nil
    end
    above = { line = line, from = from, feeds = feeds }
  end
  all = list.filter(all, function(found)
    found.status = status_column(found)
    return found.header[1] and found.rows[1]
  end)
  known[source.blocks] = all
  return all
end

---How the table spells "done": as a row does that is, or else in the manner of the cell.
---@param found plan.Table
---@param text string
---@return string
local function done_text(found, text)
  local model = list.find(found.rows, function(row)
    local cell = row[found.status]
    return cell and #cell.text <= 16 and not cell.text:find("%d") and status_of(cell.text) == "done"
  end)
  if model then
    return model[found.status].text
  elseif text == "[ ]" then
    return "[x]"
  elseif not text:find("%a") then
    return "✅"
  elseif markers.sign(text) then
    return "✅ Done"
  elseif not text:find("%l") then
    return "DONE"
  end
  return text:find("^%l") and "done" or "Done"
end

---How a row stands by its status column, and the mark for that. Nil if it has no such cell.
---@param source plan.Source
---@param found plan.Table
---@param row plan.Row
---@param key string
---@return plan.Status?
---@return plan.Mark?
function tables.progress(source, found, row, key)
  local cell = row[found.status]
  if not cell then
    return nil
  end
  local status = status_of(cell.text) or "open"
  -- With the space after it, so that an empty cell is filled and emptied again to the byte.
  local mark = sources.mark(source, key, cell.from, source.text:match("^ ?()", cell.to + 1) - 1, { blank = "" })
  if status ~= "done" and status ~= "skipped" then
    function mark.done()
      return done_text(found, cell.text) .. (cell.text == "" and " " or mark.text:match(" ?$"))
    end
  end
  return status, mark
end

return tables
