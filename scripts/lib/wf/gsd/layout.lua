-- Where the files of a GSD project are.

local documents = require("wf.gsd.document")
local list = require("list")
local sources = require("plan.source")

local layout = {}

---@class gsd.Entry
---@field id string Such as "02.1-03".
---@field key string The same however it is padded: "2.1-3".
---@field group string Its roadmap phase: "2.1".
---@field path string
---@field summary string
---@field done boolean As it was read.
---@field halted string? Its summary, if that says so.
---@field aside "superseded"|"backlog"|nil Why it is not to be built.
---@field phase gsd.Phase? If it is among those chosen.

---@class gsd.Project
---@field root string? The `.planning` folder.
---@field entries gsd.Entry[] Every plan, in numeric order.
---@field chosen gsd.Entry[] Those that the path names.
---@field by_key table<string, gsd.Entry>
---@field groups table<string, gsd.Entry[]>

---@param id string
---@return string
function layout.key(id)
  return (id:lower():gsub("%f[%d]0+(%d)", "%1"))
end

---Sorts as people count: 2, 2.1, 10.
---@param key string
---@return string
function layout.rank(key)
  return (key:gsub("%d+", function(digits)
    return ("0"):rep(8 - #digits) .. digits
  end))
end

---The id in "03-01", "03-01-login", "03-api-01" or "03-A".
---@param name string
---@return string?
function layout.id_in(name)
  for _, pattern in ipairs({ "^(%d+%a?[%d.]*)%-(%d+%a?)%f[%W]", "^(%d[%d.]*)%-%a.*%-(%d+)$", "^(%d[%d.]*)%-(%u)$" }) do
    local group, number = name:match(pattern)
    if group then
      return group .. "-" .. number
    end
  end
end

---@param entry gsd.Entry
---@return boolean
function layout.is_done(entry)
  return entry.done or entry.phase ~= nil and entry.phase.status == "done"
end

---@param path string
---@return boolean
function layout.is_plan_name(path)
  return select(2, sources.split(path)):lower():find("^%d%d?%d?%a?[%d.]*%-%d+%a?%-plan%.md$") ~= nil
end

---@param path string
---@return string[]
local function names_in(path)
  return (sources.stat(path) or {}).kind == "directory" and wf.fs.list(path) or {}
end

---@param id string
---@param path string
---@param summary string
---@param done boolean
---@return gsd.Entry
local function new_entry(id, path, summary, done)
  local key = layout.key(id)
  return { id = id, key = key, group = key:match("^[^-]*"), path = path, summary = summary, done = done }
end

---The id of a plan whose name leaves the roadmap phase to its folder: `03-api/PLAN.md` or `03-api/02-PLAN.md`.
---@param folder string
---@param stem string
---@param is_alone boolean
---@return string?
local function id_by_folder(folder, stem, is_alone)
  local group = ("/" .. folder):match("/phases/(%d[%d.]*)[^/]*$")
  local number = (stem == "" or stem == group and is_alone) and "01" or stem:match("^%d+$")
  return group and number and group .. "-" .. number
end

---@param folder string
---@return gsd.Entry[]
local function plans_in(folder)
  local names = names_in(folder)
  local as_written = {}
  for _, name in ipairs(names) do
    as_written[name:lower()] = name
  end
  local plans = list.filter(names, function(name)
    return name == "PLAN.md" or name:lower():find("^%d%d?%d?%f[%D].*%-plan%.md$")
  end)
  return list.map(plans, function(name)
    local prefix, stem = name:sub(1, -#"PLAN.md" - 1), name:sub(1, -#"-PLAN.md" - 1)
    local id = layout.id_in(stem)
      or id_by_folder(folder, stem, #plans == 1)
      or stem ~= "" and name:find("PLAN") and stem
    if id then
      local summary = as_written[prefix:lower() .. "summary.md"] or as_written[id:lower() .. "-summary.md"]
      local path = sources.join(folder, summary or prefix .. "SUMMARY.md")
      return new_entry(id, sources.join(folder, name), path, summary ~= nil)
    end
  end)
end

---@param root string
---@return gsd.Entry[]
local function plans_below(root)
  local folder = sources.join(root, "phases")
  local entries = {}
  for _, name in ipairs(names_in(folder)) do
    local its = plans_in(sources.join(folder, name))
    table.move(its, 1, #its, #entries + 1, entries)
  end
  return entries
end

---The `.planning` folder, if the source stands for the whole project.
---@param source plan.Source
---@return string?
local function whole_project(source)
  local directory, name = sources.split(source.path)
  local names = list.set(source.names or {})
  if names[".planning"] then
    return sources.join(source.path, ".planning")
  elseif source.names and (name == ".planning" or names["phases"] and plans_below(source.path)[1]) then
    return source.path
  elseif (name == "ROADMAP.md" or source.names and name == "phases") and plans_below(directory)[1] then
    return directory
  end
end

---@param source plan.Source
---@return boolean
function layout.is_project(source)
  return whole_project(source) ~= nil or source.names ~= nil and plans_in(source.path)[1] ~= nil
end

---@param source plan.Source
---@return gsd.Project
function layout.survey(source)
  local root = whole_project(source)
  local folder = source.names and source.path or sources.split(source.path)
  local above, name = sources.split((sources.split(folder)))
  local is_whole = root ~= nil
  if not root and name == "phases" and sources.stat(above) then
    root = above
  end
  local project = { root = root, entries = root and plans_below(root) or plans_in(folder), by_key = {}, groups = {} }
  local ranks = {}
  for _, entry in ipairs(project.entries) do
    ranks[entry] = layout.rank(entry.key) .. " " .. entry.path
  end
  table.sort(project.entries, function(a, b)
    return ranks[a] < ranks[b]
  end)
  project.chosen = list.filter(project.entries, function(entry)
    return is_whole or entry.path == source.path or sources.split(entry.path) == source.path
  end)
  if not project.chosen[1] and not source.names then
    local id = documents.read(source).id or "01-01"
    local summary = sources.join(folder, id .. "-SUMMARY.md")
    project.chosen[1] = new_entry(id, source.path, summary, sources.stat(summary) ~= nil)
    table.insert(project.entries, project.chosen[1])
  end
  for _, entry in ipairs(project.entries) do
    project.by_key[entry.key] = project.by_key[entry.key] or entry
    project.groups[entry.group] = project.groups[entry.group] or {}
    table.insert(project.groups[entry.group], entry)
  end
  return project
end

return layout
