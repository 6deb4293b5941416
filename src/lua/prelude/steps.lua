-- Steps, checkpoints, questions and branches: everything that is remembered by name.

---@type table<string, any>
local kernel = ...
local api = kernel.api ---@type table<string, any> The table `wf`, whose types are in scripts/lib/types.

local used = {} ---@type table<string, boolean>

---@param name string
---@param key wf.Key
---@return string
local function full_key(name, key)
  kernel.expect(name .. ": the key", key, "string|number|table")
  local parts = {}
  for index, part in ipairs(type(key) == "table" and key or { key }) do
    parts[index] = type(part) == "number" and math.tointeger(part) or part
  end
  local text = table.concat(parts, "/")
  return text:sub(1, 1) == "/" and text or kernel.key_prefix() .. text
end

function api.step(key, fn)
  local name = full_key("wf.step", key)
  kernel.expect("wf.step: the second argument", fn, "function")
  if used[name] then
    kernel.raise(
      "api",
      ("the step `%s` has run already"):format(name),
      'give each step its own key, such as { "fix", round }'
    )
  end
  local state, value = kernel.begin_step(name)
  used[name] = true
  if state == "done" then
    return value
  end
  local ok, result = kernel.protect(fn, { interrupted = state == "interrupted" })
  if not ok then
    used[name] = nil
    error(result)
  end
  return (kernel.end_step(name, result))
end

api.checkpoint = {}

function api.checkpoint.export(document)
  return (kernel.export(document, kernel.scope().dir))
end

function api.checkpoint.previous()
  return (kernel.previous(kernel.key_prefix()))
end

function api.checkpoint.save(values, options)
  kernel.expect("wf.checkpoint.save: the values", values, "table")
  local keyed = {}
  for key, value in pairs(values) do
    keyed[full_key("wf.checkpoint.save", key)] = value
  end
  kernel.save(keyed, options)
end

function api.checkpoint.get(key)
  return (kernel.saved(full_key("wf.checkpoint.get", key)))
end

function api.result(value, ...)
  if not kernel.scope().parent then
    kernel.set_result(value, { ... })
  end
end

function api.ask(question)
  local asked = {}
  kernel.expect("wf.ask: the question", question, "string|table")
  for name, value in pairs(type(question) == "table" and question or { question = question }) do
    asked[name] = value
  end
  asked.key = full_key("wf.ask", asked.key or asked.question or "")
  return (kernel.ask(asked, kernel.scope().is_impatient))
end

---One `wf.parallel` that is under way.
---@class kernel.Fork
---@field limit integer
---@field unfinished integer
---@field outer kernel.Fork?

local running = coroutine.running
local forks = setmetatable({}, { __mode = "k" }) ---@type table<thread, kernel.Fork>

function api.width()
  local fork, width = forks[running()], 1 ---@type kernel.Fork?, integer
  while fork do
    width = width * math.min(fork.limit, fork.unfinished)
    fork = fork.outer
  end
  return width
end

---@param fns function[]
---@param options { limit: number?, drain: boolean? }?
---@param is_hidden boolean? All but one of the branches only serve it, so they add nothing to `wf.width`.
---@return any[]
function kernel.parallel(fns, options, is_hidden)
  options = options or {}
  kernel.expect("wf.parallel: the first argument", fns, "table")
  kernel.check_options("wf.parallel", options, { limit = "number", drain = "boolean" })
  local limit = math.tointeger(options.limit or math.max(#fns, 1))
  if not limit or limit < 1 then
    kernel.raise("api", "wf.parallel: `limit` must be a whole number, 1 or more")
  end
  local results = wf.json.array()
  local scope = kernel.scope()
  local fork = { limit = is_hidden and 1 or limit, unfinished = #fns, outer = forks[running()] }
  local failure
  kernel.run_branches(function(index)
    if failure then
      return false
    end
    kernel.enter(scope)
    forks[running()] = fork
    local ok, value = kernel.protect(fns[index])
    fork.unfinished = fork.unfinished - 1
    if ok then
      results[index] = value or false
    else
      failure = failure or value
    end
    return not ok and not options.drain
  end, #fns, limit)
  if failure then
    error(failure)
  end
  return results
end

function api.parallel(fns, options)
  return (kernel.parallel(fns, options))
end

function api.signal()
  local signal = kernel.new_signal()
  return {
    wait = function()
      kernel.await_signal(signal)
    end,
    notify = function()
      kernel.notify(signal)
    end,
  }
end
