-- Layered settings. A script declares a section with its defaults; files, `--set` and flags then change it in place.

---@type table<string, any>
local kernel = ...
local api = kernel.api ---@type table<string, any> The table `wf`, whose types are in scripts/lib/types.

---@class kernel.Layer
---@field origin string
---@field values table
---@field textual boolean? Its values were typed on a command line.
---@field text string? The source, if it is a file.
---@field is_personal boolean? It serves every project, so it may be meant for scripts that this one lacks.

---@class kernel.Section
---@field value any
---@field kinds table<string, wf.SettingKind> By dotted name.
---@field templates table<string, string> For those that are templates, a text that uses all their variables.

-- A script that was written for wf 0.1 may have a section of such a name, and keeps it.
local ADDED_SINCE_V1 = {
  briefing = true,
  commit = true,
  lanes = true,
  places = true,
  sandbox = true,
  container = true,
  ssh = true,
  k8s = true,
  pr = true,
  branch_review = true,
}

local layers = {} ---@type kernel.Layer[]
local sections = {} ---@type table<string, kernel.Section>
local origins = {} ---@type table<string, string>

---@param value any
---@return boolean
local function is_list(value)
  if type(value) ~= "table" then
    return false
  end
  for key in pairs(value) do
    if math.type(key) ~= "integer" then
      return false
    end
  end
  return true
end

---@param name string
---@return fun(value: any): any, string?
local function of_type(name)
  return function(value)
    if type(value) == name then
      return value
    end
    return nil, "a " .. name
  end
end

---Each returns the value to use, or nil and what it expected.
---@type table<string, fun(value: any): any, string?>
local READERS = {
  string = of_type("string"),
  template = of_type("string"),
  number = function(value)
    return type(value) == "number" and math.abs(value) < math.huge and value or nil, "a number"
  end,
  boolean = of_type("boolean"),
  table = of_type("table"),
  ["function"] = of_type("function"),
  hook = of_type("function"),
  count = function(value)
    local count = type(value) == "number" and math.tointeger(value)
    return count and count >= 0 and count or nil, "a whole number, 0 or more"
  end,
  duration = function(value)
    local readable = type(value) == "number" or type(value) == "string"
    return readable and wf.time.seconds(tostring(value)) or nil, 'a duration, such as 90, "15m" or "2h"'
  end,
  list = function(value)
    local valid = is_list(value)
    for _, item in ipairs(valid and value or {}) do
      valid = valid and type(item) == "string"
    end
    return valid and value or nil, 'a list of strings, such as { "a", "b" }'
  end,
}

---@param text string
---@param kind wf.SettingKind
---@return any
local function from_text(text, kind)
  if kind == "string" or kind == "template" then
    return text
  end
  text = wf.text.trim(text)
  if kind == "list" then
    local ok, list = kernel.protect(wf.json.decode, text)
    return ok and is_list(list) and list or { text ~= "" and text or nil }
  elseif (kind == "boolean" or type(kind) == "function") and (text == "true" or text == "false") then
    return text == "true"
  end
  return type(kind) ~= "table" and tonumber(text) or text
end

---@param value any
---@param kind wf.SettingKind
---@return any value, string? expected
local function read(value, kind)
  if type(kind) ~= "table" then
    return (READERS[kind] or kind)(value)
  end
  for _, choice in ipairs(kind) do
    if choice == value then
      return value
    end
  end
  return nil, "one of " .. table.concat(kind, ", ")
end

---@param default any
---@return wf.SettingKind
local function kind_of(default)
  if type(default) ~= "table" then
    return type(default) --[[@as wf.SettingKind]]
  end
  return is_list(default) and "list" or "section"
end

---@param section kernel.Section
---@param name string
---@param defaults table
---@return string[]
local function members(section, name, defaults)
  local names = {}
  for declared in pairs(section.kinds) do
    names[declared] = declared:match("^(.*)%.") == name or nil
  end
  for key in pairs(defaults) do
    names[name .. "." .. key] = true
  end
  return kernel.keys(names)
end

---Where `layer` gives the setting `name`: with the line, if its keys are written out in a file.
---@param layer kernel.Layer
---@param name string
---@return string
local function place(layer, name)
  local code, at = kernel.code(layer.text or ""), 1 ---@type string, integer?
  for key in name:gmatch("[%w_]+") do
    at = at and code:find("%f[%w_]" .. key .. "%s*=", at)
  end
  return at and layer.text and ("%s:%d"):format(layer.origin, kernel.line_at(code, at)) or layer.origin
end

---Refuses a template now, rather than in the night when it is first needed.
---@param template string
---@param default string
---@param subject string
local function check_template(template, default, subject)
  local ok, used = kernel.protect(kernel.template_variables, template)
  if not ok then
    kernel.raise("settings", subject .. " is no valid template: " .. used.message:gsub("^wf%.render: ", ""), used.hint)
  end
  local given = kernel.template_variables(default)
  for _, variable in ipairs(kernel.keys(used)) do
    if not given[variable] then
      local hint = next(given) and kernel.suggest(variable, kernel.keys(given)) or "it gets none"
      kernel.raise("settings", ("%s gets no variable `%s`"):format(subject, variable), hint)
    end
  end
end

---Both hooks, the earlier first. What the later returns wins.
---@param earlier function?
---@param later function
---@param layer kernel.Layer
---@return function
local function chain(earlier, later, layer)
  -- A file that asks for the hooks so far calls them itself.
  if not earlier or (layer.text or ""):find("require%s*%(?%s*[\"']hooks[\"']") then
    return later
  end
  return function(...)
    local first = earlier(...)
    return later(...) or first
  end
end

---Whether a new key of a `roster` is a misspelling: it is like one that is there, and no script has it in quotes.
---@param key any
---@param current table
---@param layer kernel.Layer
---@return boolean
local function is_misspelt(key, current, layer)
  local is_like = layer.is_personal and wf.text.slip_of or kernel.nearest
  return is_like(tostring(key), kernel.keys(current)) ~= nil and not kernel.is_quoted(tostring(key))
end

---Lets later layers add keys to the tables in a value that was put into a map.
---@param section kernel.Section
---@param name string
---@param value any
local function open_tables(section, name, value)
  if type(value) == "table" and kind_of(value) == "section" then
    section.kinds[name] = "map"
    for key, member in pairs(value) do
      open_tables(section, ("%s.%s"):format(name, key), member)
    end
  end
end

---Returns what the setting `name` is once `layer` has given it `value`.
---@param section kernel.Section
---@param name string
---@param current any
---@param value any
---@param layer kernel.Layer
---@return any
local function merge(section, name, current, value, layer)
  local kind = section.kinds[name] or kind_of(current)
  local is_roster = kind == "roster"
  kind = is_roster and "map" or kind
  local expected = "a table of settings" ---@type string?
  if (kind == "section" or kind == "map") and type(value) == "table" then
    for key, member in pairs(value) do
      local member_name = ("%s.%s"):format(name, key)
      if current[key] ~= nil or section.kinds[member_name] then
        current[key] = merge(section, member_name, current[key], member, layer)
      elseif kind == "map" and not (is_roster and is_misspelt(key, current, layer)) then
        current[key], origins[member_name] = member, layer.origin
        open_tables(section, member_name, member)
      else
        kernel.refuse_setting(layer, member_name, members(section, name, current))
      end
    end
    return current
  elseif kind ~= "section" and kind ~= "map" then
    if layer.textual and type(value) == "string" then
      value = from_text(value, kind)
    end
    local accepted
    accepted, expected = read(value, kind)
    if accepted ~= nil then
      if kind == "template" then
        check_template(accepted, section.templates[name] or "", ("%s: `%s`"):format(place(layer, name), name))
      end
      origins[name] = layer.origin
      return kind == "hook" and chain(current, accepted, layer) or accepted
    end
  end
  local shown = type(value) == "string" and ("%q"):format(value)
    or type(value) == "table" and "this table"
    or tostring(value)
  kernel.raise(
    "settings",
    ("%s: `%s` must be %s, not %s"):format(place(layer, name), name, expected or "something else", shown),
    (kind == "section" or kind == "map") and ("`wf config %s` lists them"):format(name)
      or (kind == "function" or kind == "hook") and layer.textual and "give a function in a settings file, such as .wf/config.lua"
      or "correct the value, or remove it to use the default"
  )
end

---@param layer kernel.Layer
---@param name string
---@param known string[] The names that it may be a misspelling of.
function kernel.refuse_setting(layer, name, known)
  local message = ("%s: there is no setting `%s`"):format(place(layer, name), name)
  kernel.raise("settings", message, kernel.inspector().suggest_setting(name, known))
end

---@param name string
---@param layer kernel.Layer
local function apply(name, layer)
  local section, value = sections[name], layer.values[name]
  if not section or value == nil then
    return
  end
  local merged = merge(section, name, section.value, value, layer)
  -- Scripts hold on to the table that they declared.
  if merged ~= section.value then
    table.move(merged, 1, math.max(#merged, #section.value), 1, section.value)
  end
end

function api.settings(name, defaults, kinds)
  kernel.expect("wf.settings: the name", name, "string")
  kernel.expect("wf.settings: the defaults", defaults, "table")
  if ADDED_SINCE_V1[name] and kernel.is_displaced(name) then
    name = "wf_" .. name
  end
  if sections[name] then
    kernel.raise("script", ("the settings `%s` are declared twice"):format(name), "choose another name")
  elseif not name:find("^[%w_][%w_-]*$") then
    kernel.raise("script", ("`%s` cannot name a section of settings"):format(name), "use one word, without dots")
  end
  local section =
    { value = defaults, kinds = { [name] = type(kinds) == "string" and kinds or "section" }, templates = {} }
  for key, given in pairs(type(kinds) == "table" and kinds or {}) do
    local example = type(given) == "table" and given.template_like
    local kind = example and "template" or given
    if type(kind) == "string" and not READERS[kind] and kind ~= "map" and kind ~= "section" and kind ~= "roster" then
      kernel.raise(
        "script",
        ("wf.settings: `%s` is no kind of setting"):format(kind),
        kernel.suggest(kind, kernel.keys(READERS))
      )
    end
    section.kinds[name .. "." .. key] = kind
    section.templates[name .. "." .. key] = example or kind == "template" and defaults[key] or nil
    if kind == "duration" and type(defaults[key]) == "string" then
      defaults[key] = wf.time.seconds(defaults[key])
        or kernel.raise("script", ("wf.settings: the default of `%s` is no duration"):format(key), 'write 90 or "15m"')
    end
  end
  sections[name] = section
  for _, layer in ipairs(layers) do
    apply(name, layer)
  end
  return defaults
end

---Gives its values to the sections that have been declared so far.
---@param layer kernel.Layer
function kernel.apply_layer(layer)
  for name in pairs(layer.values) do
    apply(name, layer)
  end
end

---Gives its values to those that are declared later, too.
---@param layer kernel.Layer
local function add_layer(layer)
  table.insert(layers, layer)
  kernel.apply_layer(layer)
end

---@param name string Dotted.
---@param value any
---@return table
local function nest(name, value)
  local key, rest = name:match("^([^.]*)%.(.*)$")
  return key and { [key] = nest(rest, value) } or { [name] = value }
end

---@param name string Dotted.
---@return any value
---@return boolean declared
function kernel.setting(name)
  local section = sections[name:match("^[^.]*")]
  local value = section and section.value
  for key in name:gmatch("%.([^.]+)") do
    local parent = type(value) == "table" and value or {}
    value = parent[key]
  end
  return value, value ~= nil or section ~= nil and section.kinds[name] ~= nil
end

---Gives a declared setting the value of an argument.
---@param name string Dotted.
---@param value any
---@param origin string
function kernel.set(name, value, origin)
  kernel.apply_layer({ origin = origin, values = nest(name, value) })
end

---@param set string `KEY=VALUE`.
---@return kernel.Layer
function kernel.read_set(set)
  local name, text = set:match("^%s*([%w_][%w_.-]*)%s*=(.*)$")
  if not name then
    kernel.raise("usage", ("--set %s is not KEY=VALUE"):format(set), "write, for example, --set context.threshold=0.8")
  end
  return { origin = "--set", values = nest(name, text), textual = true }
end

---Refuses a value of `script_folders` other than the one that was read from the file's text.
---@param layer kernel.Layer
---@param listed string[]
local function require_plain_folders(layer, listed)
  local folders = layer.values.script_folders
  if folders and table.concat(type(folders) == "table" and folders or { "?" }, "\0") ~= table.concat(listed, "\0") then
    kernel.raise(
      "settings",
      place(layer, "script_folders") .. ": `script_folders` is read before any script runs, so it cannot be computed",
      'write it out in a settings file: script_folders = { "~/team-workflows" }'
    )
  end
end

---More folders that have a `workflows/` or a `lib/`. See docs/libraries.md.
wf.settings("script_folders", {}, "list")
---Limits on Lua scripts, which stop one that has run away. See docs/scripting.md.
local limits = wf.settings("limits", {
  ---How long a script may compute without waiting for anything.
  compute = "10s",
  ---The most memory that scripts may use, in MiB.
  memory_mb = 256,
}, { compute = "duration", memory_mb = "count" })

---Reads the settings files, then `sets`.
---@param sets string[] Each `KEY=VALUE`.
function kernel.configure(sets)
  kernel.scope().sets = sets
  kernel.set_limits(limits.compute, limits.memory_mb)
  for _, config in ipairs(kernel.find_configs()) do
    local values, text = kernel.evaluate(config), kernel.source(config.file)
    if values == nil and not kernel.code(text):find("%S") then
      values = {}
    elseif type(values) ~= "table" then
      kernel.raise(
        "settings",
        config.file .. " must return a table",
        "end it with `return { context = { threshold = 0.8 } }`"
      )
    end
    local layer = { origin = config.file, values = values, text = text, is_personal = config.is_personal }
    add_layer(layer)
    require_plain_folders(layer, config.folders)
  end
  for _, set in ipairs(sets) do
    local layer = kernel.read_set(set)
    add_layer(layer)
    require_plain_folders(layer, {})
  end
  kernel.set_limits(limits.compute, limits.memory_mb)
end

---The names of the sections that were given values but that no loaded script declares.
---@return string[]
function kernel.unclaimed_settings()
  local unclaimed = {}
  for _, layer in ipairs(layers) do
    for name in pairs(layer.values) do
      unclaimed[tostring(name)] = not sections[name] or nil
    end
  end
  return wf.json.array(kernel.keys(unclaimed))
end

kernel.settings = { layers = layers, sections = sections, origins = origins, members = members, kind_of = kind_of }
