-- Questions about scripts and settings: for `wf check` and `wf config`, and for explaining a mistake.

---@type table<string, any>
local kernel = ...
local settings = kernel.settings ---@type table<string, any>

local inspector = {}

local LOADERS = { { "lib", require }, { "workflows", kernel.load_workflow } }

---Loads scripts for the settings that they declare. A broken one stops nothing but itself.
---@param names_in fun(directory: string): string[]
---@return boolean any_broken
local function load_all(names_in)
  local any_broken = false
  for _, loader in ipairs(LOADERS) do
    for _, name in ipairs(names_in(loader[1])) do
      local ok, err = pcall(loader[2], name)
      if not ok and err.kind == "settings" then
        error(err)
      end
      any_broken = any_broken or not ok
    end
  end
  return any_broken
end

---@class kernel.SettingRow
---@field name string
---@field kind string|string[] A kind's name, its choices, or "custom".
---@field value any Absent if it is unset.
---@field origin string

---@param section kernel.Section
---@param name string
---@param rows kernel.SettingRow[]
local function add_rows(section, name, rows)
  local value = kernel.setting(name)
  local kind = section.kinds[name] or settings.kind_of(value)
  if kind == "map" and not settings.members(section, name, value or {})[1] then
    kind = "table" -- It has no keys to be listed by.
  elseif kind == "section" or kind == "map" or kind == "roster" then
    for _, member in ipairs(settings.members(section, name, value or {})) do
      add_rows(section, member, rows)
    end
    return
  elseif value ~= nil and not pcall(wf.json.encode, value) then
    value = ("(%s)"):format(type(value))
  elseif kind == "list" and value then
    value = wf.json.array({ table.unpack(value) })
  end
  local shown = type(kind) == "function" and "custom" or kind == "hook" and "function" or kind --[[@as string|string[] ]]
  rows[#rows + 1] = { name = name, kind = shown, value = value, origin = settings.origins[name] or "default" }
end

---@return kernel.SettingRow[]
local function all_rows()
  local rows = wf.json.array()
  for _, name in ipairs(kernel.keys(settings.sections)) do
    add_rows(settings.sections[name], name, rows)
  end
  return rows
end

---A hint for the unknown setting `name`, which may be misspelt, in the wrong section or written with dots.
---@param name string
---@param known string[] Its possible neighbours.
---@return string
function inspector.suggest_setting(name, known)
  local parent, key = name:match("^(.*%.)(.*)$")
  parent, key = parent or "", key or name
  local neighbours, elsewhere = {}, {}
  for index, neighbour in ipairs(known) do
    neighbours[index] = neighbour:match("[^.]*$")
  end
  for _, row in ipairs(all_rows()) do
    if row.name == name then
      return ("write it as nested tables: %s = ...%s"):format(
        name:gsub("%.", " = { "),
        name:gsub("[^.]", ""):gsub(".", " }")
      )
    end
    elsewhere[#elsewhere + 1] = row.name:match("^[^.]*%.(.*)$") == key and row.name or nil
  end
  local guess = kernel.nearest(key, neighbours)
  elsewhere[#elsewhere + 1] = guess and (parent ~= "" or not elsewhere[1]) and parent .. guess or nil
  return elsewhere[1] and ("did you mean `%s`?"):format(table.concat(elsewhere, "` or `"))
    or "the valid names are " .. table.concat(neighbours, ", ")
end

---Whether an unknown section of the user's own file could belong to a workflow of another project.
---@param layer kernel.Layer
---@param name string
---@return boolean?
local function may_be_for_elsewhere(layer, name)
  local is_section = type(layer.values[name]) == "table" and not name:find(".", 1, true)
  return layer.is_personal and is_section and not wf.text.slip_of(name, kernel.keys(settings.sections))
end

---Checks the values of sections that no loaded script declares, and refuses a section that no script does.
---@param request { sections: string[], workflow: string? }?
function inspector.claim_settings(request)
  request = request or { sections = kernel.unclaimed_settings() }
  for _, name in ipairs(request.sections) do
    local owner_is_broken = load_all(function(directory)
      return kernel.declaring(directory, name)
    end)
    if not settings.sections[name] and not owner_is_broken then
      -- The name may be computed, and the hint needs them all.
      pcall(kernel.load_workflow, request.workflow)
      load_all(kernel.script_names)
      for _, layer in ipairs(settings.sections[name] and {} or settings.layers) do
        local is_given = layer.values[name] ~= nil or layer.values[tonumber(name) or name] ~= nil
        if is_given and not may_be_for_elsewhere(layer, name) then
          kernel.refuse_setting(layer, name, kernel.keys(settings.sections))
        end
      end
    end
  end
end

---Every setting of every script.
---@param workflow string? One that was given by its path.
---@return kernel.SettingRow[]
function inspector.list_settings(workflow)
  pcall(kernel.load_workflow, workflow)
  load_all(kernel.script_names)
  inspector.claim_settings()
  return all_rows()
end

---The line of a workflow's script that an error in its declaration is about, if the message names something there.
---@param script kernel.Script
---@param err wf.Error
---@return integer?
function inspector.line_of(script, err)
  local word = err.message:match("`([%w_-]+)`")
  if not word then
    return nil
  end
  local text = kernel.source(script.file)
  local code, pattern = kernel.code(text), word:gsub("%-", "%%-")
  local at = err.message:find("^the argument")
      and text:find("[\"']" .. pattern .. "[\"']", code:find("%f[%w_]args%s*=") or 1)
    or code:find("%f[%w_]" .. pattern .. "%s*=")
  return at and kernel.line_at(text, at) or nil
end

---@alias kernel.Probe fun(at: integer, fn: function, ...: any) Calls `fn`, and blames any error on that position.

---@param path string Such as "wf.fs.read".
local function look_up(path)
  local value, known = wf, "wf" ---@type any, string
  for key in path:gmatch("%.([%w_]+)") do
    -- The fields of `wf.run` are not there until a run is.
    if type(value) ~= "table" or value == wf.run then
      return
    elseif rawget(value, key) == nil then
      kernel.raise("api", ("there is no %s.%s"):format(known, key), kernel.suggest(key, kernel.keys(value)))
    end
    value, known = value[key], known .. "." .. key
  end
end

---Tries the names that a script would only reach while it runs.
---@param script kernel.Script
---@param probe kernel.Probe
local function scan(script, probe)
  local text = kernel.source(script.file)
  local code = kernel.code(text)
  for pattern, load in pairs({ ["%f[%w_.:]require"] = require, ["%f[%w_.]wf%.call"] = kernel.find_workflow }) do
    for from, to in code:gmatch(pattern .. '%s*%(%s*"()"+()"%s*[,)]') do
      probe(from, load, text:sub(from, to - 1))
    end
  end
  for at, path in code:gmatch("()%f[%w_.](wf%.[%w_.]+)") do
    probe(at, look_up, (path:gsub("%.%..*", "")))
  end
  for at, name in code:gmatch("()%f[%w_.:]([%a_][%w_]*)%f[.(]") do
    local is_own = not kernel.withheld[name] or code:find("local[%w_, ]*%f[%w_]" .. name .. "%f[^%w_]")
    if not is_own and not kernel.is_rebound(code, name) then
      probe(at, kernel.raise, "sandbox", ("`%s` is not available to scripts"):format(name), kernel.withheld[name])
    end
  end
end

---Lets the bundled workflows refuse the settings, before any script of the user's has changed those for itself.
local function validate_bundled()
  for _, name in ipairs(kernel.script_names("workflows")) do
    local found, script = pcall(kernel.find_workflow, name)
    if found and script.unedited then
      local ok, workflow = pcall(kernel.load_workflow, name)
      kernel.validate_settings({ ok and workflow or nil })
    end
  end
end

local ROLES = { workflow = kernel.load_workflow, library = require, test = kernel.find_named }

---Loads a script as a run would, and returns all that is wrong with it and with the user's scripts that it uses.
---@param request { role: "workflow"|"library"|"test"|"settings", name: string? }
---@return wf.Error[]
function inspector.check(request)
  if request.role == "settings" then
    validate_bundled()
  end
  local loaded = (ROLES[request.role] or inspector.list_settings)(request.name)
  if request.role == "workflow" then
    kernel.validate_settings({ loaded })
  end
  local problems = wf.json.array()
  local scripts = request.role == "settings" and kernel.find_configs() or kernel.loaded_scripts
  for _, script in ipairs(scripts) do
    if not script.unedited then
      scan(script, function(at, fn, ...)
        local ok, err = pcall(fn, ...)
        if not ok then
          err.file, err.line = err.file or script.file, err.line or kernel.line_at(kernel.source(script.file), at)
          err.kind = err.kind == "usage" and "script" or err.kind
          problems[#problems + 1] = err
        end
      end)
    end
  end
  table.sort(problems, function(a, b)
    return a.file == b.file and a.line < b.line or a.file < b.file
  end)
  return problems
end

return inspector
