-- The settings that a `wf.call` gives to the workflow that it calls.
--
-- Scripts hold on to the tables that they declared, so a call's values are put into those very tables. Calls that run
-- at once take turns: whenever a script goes on after a wait, its own scope's values are swapped in.

---@type table<string, any>
local kernel = ...
local sections = kernel.settings.sections ---@type table<string, kernel.Section>

---One member of a table of settings that a call has changed.
---@class kernel.Change
---@field table table
---@field key any
---@field other any The value that is not in the table at present.

local changes_of = setmetatable({}, { __mode = "k" }) ---@type table<wf.Scope, kernel.Change[]>
local in_force = kernel.scope() ---@type wf.Scope The scope whose values the tables have now.

---Puts the scope's values into the tables, or takes them out again.
---@param scope wf.Scope
local function swap(scope)
  for _, change in ipairs(changes_of[scope] or {}) do
    change.table[change.key], change.other = change.other, change.table[change.key]
  end
end

---@param scope wf.Scope
local function swap_out(scope)
  if scope.parent then
    swap(scope)
    swap_out(scope.parent)
  end
end

---@param scope wf.Scope
local function swap_in(scope)
  if scope.parent then
    swap_in(scope.parent)
    swap(scope)
  end
end

---Makes the settings those of the caller's scope.
function kernel.follow_scope()
  local scope = kernel.scope()
  if scope ~= in_force then
    swap_out(in_force)
    swap_in(scope)
    in_force = scope
  end
end

kernel.after_each_wait(kernel.follow_scope)

---Notes the members of `value`, and of every table in it.
---@param value any
---@param copies table<table, table>
local function copy_tables(value, copies)
  if type(value) == "table" and not copies[value] then
    copies[value] = {}
    for key, member in next, value do
      copies[value][key] = member
      copy_tables(member, copies)
    end
  end
end

---@param copies table<table, table>
---@return kernel.Change[]
local function changes_since(copies)
  local changes = {}
  for current, copy in pairs(copies) do
    for key, old in pairs(copy) do
      if rawget(current, key) ~= old then
        table.insert(changes, { table = current, key = key, other = old })
      end
    end
    for key in next, current do
      if copy[key] == nil then
        table.insert(changes, { table = current, key = key })
      end
    end
  end
  return changes
end

---Loads the libraries that declare the sections for which `layer` has values.
---@param layer kernel.Layer
local function require_sections(layer)
  for name in pairs(layer.values) do
    for _, library in ipairs(sections[name] and {} or kernel.declaring("lib", name)) do
      require(library)
    end
    if not sections[name] then
      kernel.refuse_setting(layer, name, kernel.keys(sections))
    end
  end
end

---Applies the layers, and then runs `fn`. What they do to the settings holds only in the caller's scope.
---@param layers kernel.Layer[]
---@param fn fun(): any It may not wait.
---@return any
function kernel.override(layers, fn)
  for _, layer in ipairs(layers) do
    require_sections(layer)
  end
  local copies = {}
  for _, section in pairs(sections) do
    copy_tables(section.value, copies)
  end
  local ok, value = kernel.protect(function()
    for _, layer in ipairs(layers) do
      kernel.apply_layer(layer)
    end
    return fn()
  end)
  changes_of[kernel.scope()] = changes_since(copies)
  if not ok then
    error(value)
  end
  return value
end
