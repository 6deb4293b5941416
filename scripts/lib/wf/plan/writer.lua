-- Changing a plan's marks, and no other byte.

local writer = {}

---A file cut at its marks, so that setting one costs the same however many have been set before.
---@class plan.Pieces
---@field [integer] string
---@field slots table<plan.Mark, integer>

---@param plan plan.Plan
---@return table<string, plan.Pieces>
local function cut(plan)
  local by_path, files = {}, {}
  local rank = {} -- Marks that stand at one place keep the plan's order.
  local count = 0
  local function gather(marks)
    for _, mark in ipairs(marks) do
      count = count + 1
      rank[mark] = count
      by_path[mark.path] = by_path[mark.path] or {}
      table.insert(by_path[mark.path], mark)
    end
  end
  gather(plan.marks)
  for _, phase in ipairs(plan.order) do
    gather(phase.marks)
  end
  for path, marks in pairs(by_path) do
    table.sort(marks, function(a, b)
      if a.from ~= b.from then
        return a.from < b.from
      end
      return a.to < b.to or a.to == b.to and rank[a] < rank[b]
    end)
    local text = plan.sources[path].text
    local pieces = { slots = {} }
    local position = 1
    for _, mark in ipairs(marks) do
      if mark.from < position then
        error(("the dialect `%s` has marks that overlap, at byte %d of %s"):format(plan.dialect, mark.from, path))
      end
      pieces[#pieces + 1] = text:sub(position, mark.from - 1)
      pieces[#pieces + 1] = mark.text
      pieces.slots[mark] = #pieces
      position = mark.to + 1
    end
    pieces[#pieces + 1] = text:sub(position)
    files[path] = pieces
  end
  return files
end

---The files that giving the marks these texts would change, as they would then read.
---@param plan plan.Plan
---@param texts table<plan.Mark, string>
---@return table<string, string> files
---@return table<string, plan.Pieces> pieces
function writer.preview(plan, texts)
  local files, changed = {}, {}
  for mark, text in pairs(texts) do
    plan.pieces = plan.pieces or cut(plan)
    local pieces = plan.pieces[mark.path]
    if pieces[pieces.slots[mark]] ~= text then
      changed[mark.path] = changed[mark.path] or table.move(pieces, 1, #pieces, 1, { slots = pieces.slots })
      changed[mark.path][pieces.slots[mark]] = text
    end
  end
  for path, pieces in pairs(changed) do
    files[path] = table.concat(pieces)
  end
  return files, changed
end

---Gives the marks these texts. A file is written only if it still reads as the plan has it.
---@param plan plan.Plan
---@param texts table<plan.Mark, string>
function writer.set(plan, texts)
  local files, pieces = writer.preview(plan, texts)
  for path, text in pairs(files) do
    if (wf.fs.exists(path) and wf.fs.read(path) or "") == plan.texts[path] then
      wf.fs.write(path, text)
    end
    plan.texts[path], plan.pieces[path] = text, pieces[path]
  end
end

return writer
