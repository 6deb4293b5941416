-- Takes away what a script must not have. It runs last, as the rest of the prelude needs some of it.

---@type table<string, any>
local kernel = ...

local FILES = "use wf.fs for files and wf.exec for programs"
local CODE = "put the code in a library and `require` it"
local WITHHELD = {
  io = FILES,
  os = "use wf.exec, wf.env, wf.now, wf.time and wf.fs",
  load = CODE,
  loadfile = CODE,
  loadstring = CODE,
  dofile = CODE,
  package = CODE,
  debug = "every error carries its own `traceback`",
  coroutine = "use wf.parallel",
  collectgarbage = "memory is collected without being asked",
  warn = 'use wf.log(message, "warn")',
  -- Portable libraries test for these.
  unpack = "use table.unpack",
  setfenv = "this is Lua 5.4",
  getfenv = "this is Lua 5.4",
  jit = "this is Lua 5.4",
}

for name in pairs(WITHHELD) do
  _G[name] = nil
end
kernel.withheld = WITHHELD
rawset(string, "dump", nil)

local raw_setmetatable, raw_rep = setmetatable, string.rep

-- Finalizers run with hooks off, so a loop in one could never be stopped.
function _G.setmetatable(object, metatable)
  if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
    kernel.raise("sandbox", "`__gc` is not available to scripts", "use a `<close>` variable for cleanup")
  end
  return (raw_setmetatable(object, metatable))
end

-- One huge allocation fails before any collection can note its line.
rawset(string, "rep", function(text, count, separator)
  local limit = kernel.setting("limits.memory_mb") << 20
  if limit > 0 and (tonumber(count) or 0) * 1.0 * (#tostring(text) + #tostring(separator or "")) > limit / 2 then
    error("not enough memory for string.rep")
  end
  return (raw_rep(text, count, separator))
end)

function _G.print(...)
  local parts = table.pack(...)
  for index = 1, parts.n do
    parts[index] = tostring(parts[index])
  end
  wf.log(table.concat(parts, "\t"), "output")
end

for _, api in ipairs({ wf, wf.checkpoint }) do
  for name, member in pairs(api) do
    api[name] = type(member) == "function" and kernel.keep_caller(member) or member
  end
end
_G.require = kernel.keep_caller(require)

raw_setmetatable(_G, {
  __metatable = false,
  __index = function(_, name)
    if WITHHELD[name] then
      return nil -- A script may test for it. Using it is an error that `kernel.protect` explains.
    end
    local guess = kernel.nearest(tostring(name), kernel.keys(_G))
    local hint = guess and ("did you mean `%s`?"):format(guess) or "declare it with `local`, or check its spelling"
    kernel.raise("runtime", ("`%s` is not defined"):format(name), hint)
  end,
})

raw_setmetatable(wf, {
  __index = function(_, name)
    kernel.raise("api", ("there is no wf.%s"):format(name), kernel.suggest(name, kernel.keys(wf)))
  end,
})
