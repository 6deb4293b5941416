-- Changing a plan's marks, and no other byte.

local writer = {}

---A file cut at its marks, so that setting one costs the same however many have been set before.
---@class plan.Pieces
---@field [integer] string
---@field slots table<plan.Mark, integer>

---@param plan plan.Plan
---@return table<string, plan.Pieces>
local function cut(plan)
  local by_path, rank, count, files = {}, {}, 0, {}
  local function gather(marks)
    for _, mark in ipairs(marks) do
      count, by_path[mark.path] = count + 1, by_path[mark.path] or {}
      rank[mark] = count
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
    local text, pieces, position = plan.sources[path].text, { slots = {} }, 1
    for _, mark in ipairs(marks) do
      if mark.from < position then
        error(("the dialect `%s` has marks that overlap, at byte %d of %s"):format(plan.dialect, mark.from, path))
      end
      pieces[#pieces + 1] = text:sub(position, mark.from - 1)
      pieces[#pieces + 1] = mark.text
      pieces.slots[mark], position = #pieces, mark.to + 1
    end
    pieces[#pieces + 1] = text:sub(position)
    files[path] = pieces
  end
  return files
end

---Gives the marks these texts and writes the files that this changes.
---@param plan plan.Plan
---@param texts table<plan.Mark, string>
function writer.set(plan, texts)
  local changed = {}
  for mark, text in pairs(texts) do
    plan.pieces = plan.pieces or cut(plan)
    local pieces = plan.pieces[mark.path]
    if pieces[pieces.slots[mark]] ~= text then
      pieces[pieces.slots[mark]], changed[mark.path] = text, pieces
    end
  end
  for path, pieces in pairs(changed) do
    local text = table.concat(pieces)
    wf.fs.write(path, text)
    plan.texts[path] = text
  end
end

return writer
