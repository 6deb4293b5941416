-- `require`, and the check that every library function which a script calls is really there.

---@type table<string, any>
local kernel = ...
local api = kernel.api ---@type table<string, any> The table `wf`, whose types are in scripts/lib/types.

---@class kernel.Script
---@field file string
---@field text string? For one that `kernel.source` does not know.
---@field unedited boolean It is as wf ships it.
---@field chunk function? Absent if it is only a field of another library.
---@field value any What it returned.
---@field loading boolean?
---@field verified boolean?

local modules = {} ---@type table<string, kernel.Script>
local scripts = {} ---@type kernel.Script[]
local depth = 0
local evaluating ---@type kernel.Script?

-- A comment or a string, whichever begins first. A long bracket of more than two `=` is not recognised.
local NOT_CODE = [====[(?s)(?:--)?(?:\[\[.*?\]\]|\[=\[.*?\]=\]|\[==\[.*?\]==\])|--[^\n]*]====]
  .. [[|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*']]

---The source with its comments and strings blanked out, and everything else where it was.
---@param text string
---@return string
function kernel.code(text)
  local pieces, position = {}, 1
  for _, match in ipairs(wf.re.find_all(text, NOT_CODE)) do
    local filler = match.text:find("^%-%-") and " " or '"'
    pieces[#pieces + 1] = text:sub(position, match.from - 1) .. match.text:gsub("[^\n]", filler)
    position = match.to + 1
  end
  return table.concat(pieces) .. text:sub(position)
end

---@param text string
---@param position integer
---@return integer
function kernel.line_at(text, position)
  return select(2, text:sub(1, position):gsub("\n", "")) + 1
end

---Whether `name` is bound more than once in `code`, so that `name.f()` may not mean the library.
---@param code string
---@param name string
---@return boolean|integer
function kernel.is_rebound(code, name)
  local word = "%f[%w_]" .. name .. "%f[^%w_]"
  local _, bindings = code:gsub("local[%w_, ]*" .. word, "")
  return bindings > 1
    or code:find("function[%w_.: ]*%([%w_,%s]*" .. word)
    or code:find("for [%w_, ]*" .. word .. "[%w_, ]* in ") and true
    or false
end

---Looks for `name.f(` where `name` is a library, or the script's own table, that has no `f`.
---@param script kernel.Script
local function verify(script)
  local libraries, any_edited, text = {}, not script.unedited, script.text or kernel.source(script.file)
  for name, module in ("\n" .. text):gmatch("\nlocal ([%w_]+) = require%(?%s*[\"']([^\"'\n]+)[\"']%)?[ \r]*%f[\n]") do
    libraries[name] = modules[module]
    any_edited = any_edited or modules[module] and not modules[module].unedited
  end
  local own = any_edited and text:match("\nreturn ([%w_]+)%s*$")
  if own then
    libraries[own] = script
  elseif not any_edited or next(libraries) == nil then
    return
  end
  local code = kernel.code(text)
  for position, name, field in code:gmatch("()%f[%w_.]([%w_]+)%.([%w_]+)[({]") do
    local library, member = libraries[name], name .. "%." .. field
    local missing = library and type(library.value) == "table" and library.value[field] == nil
    -- A script that mentions the field without calling it is testing for it, or setting it.
    missing = missing and not code:find(member .. "[^%w_({]") and not code:find("function%s+" .. member .. "%(")
    if missing and not kernel.is_rebound(code, name) then
      local guess = kernel.nearest(field, kernel.keys(library.value))
      error({
        kind = "script",
        message = ("%s has no function `%s`"):format(library.file, field),
        hint = guess and ("did you mean `%s`?"):format(guess)
          or "check the name; if the file is an edited copy, restore the function or delete the copy",
        file = script.file,
        line = kernel.line_at(code, position),
      })
    end
  end
end

---The bundled scripts agree with each other, so there is something to check only beside one that is edited.
local function verify_loaded()
  local any_edited = false
  for _, script in ipairs(scripts) do
    any_edited = any_edited or not script.unedited
  end
  for _, script in ipairs(any_edited and scripts or {}) do
    if not script.verified then
      script.verified = true
      verify(script)
    end
  end
end

---@param script kernel.Script
---@param name string?
---@return any
function kernel.evaluate(script, name)
  local outer = evaluating
  script.loading, depth, evaluating = true, depth + 1, script
  local ok, value = kernel.protect(script.chunk, name)
  script.loading, depth, evaluating = nil, depth - 1, outer
  if not ok then
    modules[name or ""] = nil
    error(value)
  end
  script.value = value
  scripts[#scripts + 1] = script
  if depth == 0 then
    verify_loaded()
  end
  return value
end

---Whether the script that is being loaded is wf's own, and one of the user's declares the settings `section` too.
---@param section string
---@return boolean
function kernel.is_displaced(section)
  return evaluating ~= nil and evaluating.unedited and kernel.is_declared_by_user(section)
end

---The user's files that no longer take effect, of which this run has not yet warned.
---@type table<integer, { file: string, name: string, successor: string, message: string, hint: string }>
local unwarned = {}

local function warn_of_idle_copies()
  for index, copy in pairs(unwarned) do
    local by_old_name = modules[copy.name]
    -- A script may have computed the name, and so use the file after all.
    local is_used = by_old_name and by_old_name.file == copy.file
    if not is_used and (by_old_name or modules[copy.successor]) then
      unwarned[index] = nil
      wf.log(("%s: %s"):format(copy.message, copy.hint), "warn")
    end
  end
end

---Warns of each such file whose replacement is loaded, now or later. Scripts are also loaded only to be looked at,
---so this waits for a run.
function kernel.watch_idle_copies()
  unwarned = kernel.idle_copies()
  warn_of_idle_copies()
end

---The field `name` of `holder`, as a library of its own.
---@param holder kernel.Script
---@param name string
---@return kernel.Script
local function field_of(holder, name)
  local value = type(holder.value) == "table" and holder.value[name]
  if not value then
    kernel.raise(
      "script",
      ("%s does not provide the library `%s`"):format(holder.file, name),
      "if the file is an edited copy, delete it"
    )
  end
  return { file = ("`%s` of %s"):format(name, holder.file), unedited = holder.unedited, value = value }
end

---@param name string
---@return kernel.Script
local function load_module(name)
  if not modules[name] then
    local found = kernel.find_module(name)
    if found.alias then
      modules[name] = load_module(found.alias)
    elseif found.field_of then
      modules[name] = field_of(load_module(found.field_of), name)
    else
      modules[name] = found
      kernel.evaluate(found, name)
    end
    warn_of_idle_copies()
  elseif modules[name].loading then
    kernel.raise(
      "script",
      ("the library `%s` requires itself"):format(name),
      "move what both need into a third library"
    )
  end
  return modules[name]
end

function _G.require(name)
  kernel.expect("require: the name", name, "string")
  name = name:gsub("/", "."):gsub("%.init$", "")
  local module = load_module(name)
  return module.value == nil or module.value
end

kernel.loaded_scripts = scripts

function api.modules(prefix)
  kernel.expect("wf.modules: the prefix", prefix, "string")
  local names = wf.json.array()
  for _, name in ipairs(kernel.script_names("lib")) do
    if name:sub(1, #prefix + 1) == prefix .. "." then
      names[#names + 1] = name:sub(#prefix + 2)
    end
  end
  return names
end
