-- Scopes: the run and each `wf.call` keep their keys, files and events apart from each other's.

---@type table<string, any>
local kernel = ...
local api = kernel.api ---@type table<string, any> The table `wf`, whose types are in scripts/lib/types.

local running = coroutine.running
local LONGEST_PLAIN_NAME = 40

local root = { name = "", locals = {}, inheritance = {} }
root.root = root

local entered = setmetatable({}, { __mode = "k" }) ---@type table<thread, wf.Scope>

---@return wf.Scope
function kernel.scope()
  return entered[running()] or root
end

api.scope = kernel.scope

---Puts the calling coroutine in `scope`.
---@param scope wf.Scope
function kernel.enter(scope)
  entered[running()] = scope
  kernel.name_scope(scope.parent and scope.name)
  kernel.follow_scope()
end

---What stands before the journal keys of the caller's scope.
---@return string
function kernel.key_prefix()
  local scope = kernel.scope()
  return scope.parent and scope.name .. "/" or ""
end

---A name that no other key gets, even where the file system ignores case.
---@param key string
---@return string
local function folder_name(key)
  local plain = key:sub(1, LONGEST_PLAIN_NAME):gsub("[^a-z0-9_-]", "_")
  if plain == key and key ~= "" then
    return key
  end
  return plain .. "+" .. wf.text.hash(key):sub(1, 16)
end

---Runs `fn`, and tells the displays how it ended. A pause or a cancellation is no end.
---@param workflow string
---@param fn function
---@return any
local function announce(workflow, fn)
  wf.emit("scope", { level = "detail", workflow = workflow, status = "running" })
  local ok, value = pcall(fn)
  if not ok then
    wf.emit("scope", { level = "detail", workflow = workflow, status = "failed", message = value.message })
    error(value)
  end
  wf.emit("scope", { level = "detail", workflow = workflow, status = "done" })
  return value
end

---Runs `fn` in a new scope inside the caller's.
---@param key string
---@param workflow string What the scope is a call of.
---@param fn function
---@return any
function kernel.within(key, workflow, fn)
  local parent = kernel.scope()
  kernel.enter({
    name = kernel.key_prefix() .. key,
    dir = parent.dir and ("%s/calls/%s"):format(parent.dir, folder_name(key)),
    locals = {},
    parent = parent,
    root = root,
  })
  local ok, value = kernel.protect(announce, workflow, fn)
  kernel.enter(parent)
  if not ok then
    error(value)
  end
  return value
end
