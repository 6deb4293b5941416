-- Raising and catching. Whatever is raised reaches a script as one kind of table.

---@type table<string, any>
local kernel = ...
local api = kernel.api ---@type table<string, any> The table `wf`, whose types are in scripts/lib/types.

local raw_pcall, raw_xpcall = pcall, xpcall
local Error = kernel.Error

---@param err wf.Error
---@return string
function Error.__tostring(err)
  return err.file and ("%s:%s: %s"):format(err.file, err.line or "?", err.message) or err.message
end

function Error.__concat(left, right)
  return tostring(left) .. tostring(right)
end

-- Code that expects `pcall` to give a string can still call `err:find(...)`.
function Error.__index(_, name)
  local method = string[name]
  return method and function(err, ...)
    return method(tostring(err), ...)
  end
end

---@param kind string
---@param message string
---@param hint string?
function kernel.raise(kind, message, hint)
  error({ kind = kind, message = message, hint = hint })
end

---A hint for a misspelt `name`.
---@param name any
---@param names string[]
---@return string
function kernel.suggest(name, names)
  table.sort(names)
  local guess = kernel.nearest(tostring(name), names)
  return guess and ("did you mean `%s`?"):format(guess) or "the valid names are " .. table.concat(names, ", ")
end

---@param map table
---@return string[]
function kernel.keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = tostring(key)
  end
  table.sort(keys)
  return keys
end

---@param what string Names the value in the message.
---@param value any
---@param expected string Lua types, such as "string|table".
function kernel.expect(what, value, expected)
  if not expected:find(type(value), 1, true) then
    kernel.raise(
      "api",
      ("%s must be a %s, not %s"):format(what, expected:gsub("|nil", ""):gsub("|", " or "), type(value))
    )
  end
end

---@param name string The function that was given `options`.
---@param options table
---@param types table<string, string>
function kernel.check_options(name, options, types)
  kernel.expect(name .. ": the options", options, "table")
  for key, value in pairs(options) do
    if not types[key] then
      kernel.raise("api", ("%s: unknown option `%s`"):format(name, key), kernel.suggest(key, kernel.keys(types)))
    end
    kernel.expect(("%s: `%s`"):format(name, key), value, types[key])
  end
end

function api.check_options(name, options, types)
  kernel.check_options(name, options or {}, types)
end

-- Lua reports running out of memory only after the stack is gone. A finalizer, though, runs on the stack of whatever
-- is allocating, so each collection notes where that was.
local allocating_at ---@type string?
local Sentinel = {}
local raw_setmetatable = setmetatable

function Sentinel.__gc()
  for level = 3, 8 do
    local _, position = raw_pcall(error, "", level)
    if position ~= "" and not position:find("^wf/") and not position:find("^__mlua") then
      allocating_at = position
      break
    end
  end
  raw_setmetatable({}, Sentinel)
end
raw_setmetatable({}, Sentinel)

---@param err wf.Error
---@return wf.Error
local function explain_withheld(err)
  local name = err.kind == "runtime" and err.message:match("a nil value %(global '(%a+)'%)$")
  local remedy = name and kernel.withheld[name]
  if remedy then
    err.kind, err.message, err.hint = "sandbox", ("`%s` is not available to scripts"):format(name), remedy
  end
  return err
end

---@param ok boolean
local function settle(ok, ...)
  if ok then
    return ok, ...
  elseif type((...)) == "table" then
    return false, explain_withheld((...))
  end
  local file, line = (allocating_at or ""):match("^(.*):(%d+): $")
  local err = kernel.shape((...))
  if err.kind == "limit" and file then
    err.file, err.line = file, tonumber(line)
  end
  return false, err
end

---Catches everything, cancellation included.
---@param fn function
---@return boolean, any ...
function kernel.protect(fn, ...)
  return settle(raw_xpcall(fn, kernel.shape, ...))
end

---@param ok boolean
local function let_stops_through(ok, ...)
  local err = ...
  if not ok and (err.kind == "cancelled" or err.kind == "paused" or kernel.is_latched()) then
    error(err)
  end
  return ok, ...
end

function _G.pcall(fn, ...)
  return let_stops_through(kernel.protect(fn, ...))
end

---@param handler function
---@param ok boolean
local function handle(handler, ok, ...)
  if ok then
    return true, ...
  end
  return false, handler((...))
end

function _G.xpcall(fn, handler, ...)
  return handle(handler, pcall(fn, ...))
end

---@param name string
---@param stop string|table
---@param types table<string, string>
---@return table
local function read_stop(name, stop, types)
  local fields = type(stop) == "string" and { message = stop } or stop
  ---@cast fields table
  kernel.check_options(name, fields, types)
  kernel.expect(name .. ": `message`", fields.message, "string")
  return fields
end

local FAILURE = { kind = "string", message = "string", hint = "string", reason = "string", context = "table" }
local PAUSE = { message = "string", hint = "string", reason = "string", expected = "boolean" }

function api.fail(failure)
  if getmetatable(failure) == Error then
    error(failure)
  end
  local err = read_stop("wf.fail", failure, FAILURE)
  error({
    kind = err.kind or "failed",
    message = err.message,
    hint = err.hint,
    reason = err.reason,
    context = err.context,
  })
end

function api.pause(pause)
  local err = read_stop("wf.pause", pause or "paused by the workflow", PAUSE)
  error({ kind = "paused", message = err.message, hint = err.hint, reason = err.reason, expected = err.expected })
end
