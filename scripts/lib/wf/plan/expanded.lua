-- Phases that have been moved to files of their own: `phase_2_name.md`, or `phase_2_name/` with stages in it.

local boxes = require("wf.plan.boxes")
local progress = require("wf.plan.progress")
local sources = require("plan.source")
local statements = require("wf.plan.statements")

local expanded = {}

---The main file is either in the plan's folder or beside it.
---@param source plan.Source
---@return table<string, string[]> paths The files of each phase, its own first, by its id in lower case.
local function files_by_id(source)
  local directory, name = sources.split(source.path)
  local stem = name:gsub("%.%w+$", "")
  local found = {}
  local beside = sources.stat(sources.join(directory, stem))
  local folder = beside and beside.kind == "directory" and sources.join(directory, stem) or directory
  local is_own = folder ~= directory or select(2, sources.split(folder)) == stem
  for _, entry in ipairs(sources.stat(folder) and wf.fs.list(folder) or {}) do
    local id = entry:lower():match("^phase_0*(%d[%w.]-)_")
    local path = sources.join(folder, entry)
    if id and path ~= source.path and (is_own or source.text:find(entry, 1, true)) then
      local is_folder = (sources.stat(path) or {}).kind == "directory"
      found[id] = found[id] or {}
      for _, file in ipairs(is_folder and wf.fs.list(path) or { entry }) do
        if file:find("^[Pp]hase_.*%.md$") or file:find("^[Ss]tage_.*%.md$") then
          table.insert(found[id], is_folder and sources.join(path, file) or path)
        end
      end
    end
  end
  return found
end

---The `expand` option of `wf.plan.sections`.
---@param source plan.Source
---@param reader plan.Reader
---@return fun(phase: plan.Phase, said: plan.Statements, spelling: string)
function expanded.reader(source, reader)
  local files = files_by_id(source)
  return function(phase, said, spelling)
    for _, path in ipairs(files[phase.id:lower()] or {}) do
      local part = reader.open(path)
      phase.body = ("%s\n\nFrom %s:\n\n%s"):format(phase.body, path, wf.text.trim(part.text))
      boxes.add_tasks(phase, part, boxes.all(part), {})
      local its = statements.read(phase, part, 1, #part.blocks)
      if not select(2, sources.split(path)):find("^[Ss]tage_") then
        said.dependencies = said.dependencies or its.dependencies
      end
      if its.status then
        progress.mark_status_line(phase, its.status, spelling, false)
      end
    end
  end
end

return expanded
