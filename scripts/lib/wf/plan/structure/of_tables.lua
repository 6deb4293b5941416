-- The tables in a document whose rows are steps.

local list = require("list")
local runs = require("wf.plan.structure.runs")
local tables = require("wf.plan.tables")
local tree = require("wf.plan.structure.tree")
local vocabulary = require("wf.plan.structure.vocabulary")

local of_tables = {}

---A table whose first column is headed "Step" or the like, or that numbers its rows under a heading for the work.
---@param source plan.Source
---@param found plan.Table
---@return plan.Series?
local function table_series(source, found)
  local section, header = tree.section_at(source, found.from), found.header
  local function names_units(cell)
    return cell and vocabulary.is_unit((cell.text:lower():gsub("[*_#]", ""):gsub("%s+$", "")))
  end
  local is_named = names_units(header[1]) or names_units(header[2])
  local is_numbered = (found.rows[1][1] or header[1]).text:find("^%W*%d+%W*$")
  if tree.is_apart(section.role) or not (is_named or is_numbered and (section.topic == "work" or found.status)) then
    return nil
  end
  local score = runs.LOOKS.table
    + math.max(runs.PLACES[section.role] or 0, is_named and 15 or 0)
    + (found.status and 10 or 0)
  local units = list.map(found.rows, function(row)
    return { from = row.from, to = row.to, line = row.line, row = row }
  end)
  return { dialect = "table", section = section, table = found, units = units, score = score }
end

---@param source plan.Source
---@return plan.Series[]
function of_tables.find(source)
  return list.map(tables.all(source), function(found)
    return table_series(source, found)
  end)
end

return of_tables
