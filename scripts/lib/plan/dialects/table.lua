-- A table of steps: each row is a phase.

local dependencies = require("wf.plan.dependencies")
local inline = require("wf.plan.inline")
local list = require("list")
local statements = require("wf.plan.statements")
local structure = require("wf.plan.structure")
local tables = require("wf.plan.tables")

---The id in a first cell such as "2", "Step 2" or "TASK-002".
---@param row plan.Row
---@return { id: string? }
local function id_of(row)
  local text = row[1] and row[1].text:gsub("[*`]", "") or ""
  return { id = text:match("^%a* ?#?(%d[%w.]-)%.?$") or text:match("^%a+%-%d+$") }
end

---The row with the table's headings, one cell to a line.
---@param found plan.Table
---@param row plan.Row
---@return string
local function body_of(found, row)
  local lines = list.map(found.header, function(heading, column)
    return column ~= found.status
      and row[column]
      and row[column].text ~= ""
      and heading.text .. ": " .. row[column].text
  end)
  return table.concat(lines, "\n")
end

---@param found plan.Table
---@return integer?
local function dependency_column(found)
  for column, heading in ipairs(found.header) do
    if wf.re.find(heading.text, [[(?i)^[*_ ]*(?:dep(?:s|end)|blocked by|after|依[赖賴存])]]) then
      return column
    end
  end
end

---@type plan.Dialect
return {
  read = function(source, reader)
    local found = (structure.chosen(source, reader) or {}).table
    if not found then
      return
    end
    local rows = list.filter(found.rows, function(row)
      return row[1]
    end)
    local ids = list.map(rows, id_of)
    local needs = dependency_column(found)
    local stated = {}
    local has_ids = structure.has_ids(ids)
    for place, row in ipairs(rows) do
      local status, mark = tables.progress(source, found, row, "status")
      local column = (ids[place].id or found.status == 1) and 2 or 1
      local cell = column ~= found.status and row[column] or row[1]
      local line = inline.read(source, cell.from, cell.text, true)
      local phase = reader.add({
        id = has_ids and ids[place].id or tostring(place),
        title = line.title,
        line = row.line,
        body = body_of(found, row),
        status = status or line.status,
        marks = mark and { mark } or line.marks,
      })
      local value = row[needs] and row[needs].text:gsub("%a+%-(%d+)", "%1")
      if value and value ~= "" then
        stated[phase] = { value = value, line = row.line, source = source }
      end
    end
    local names = dependencies.names(list.pluck(reader.plan.phases, "id"), { "step", "task", "phase" })
    for place, id in ipairs(names.ids) do
      names.places[id:match("%-0*(%d+)$") or id:lower()] = place -- "TASK-002" is also 2.
    end
    dependencies.apply(reader, names, stated)
    reader.plan.checks = statements.project_checks(source)
    reader.plan.uncounted = true
  end,

  detect = function() end, -- `wf.plan.choice` weighs it against the other shapes.
}
