-- `wf.spawn` and `wf.exec`. Their loop is here so that a callback can wait and raise like any other code.

---@type table<string, any>
local kernel = ...
local api = kernel.api ---@type table<string, any> The table `wf`, whose types are in scripts/lib/types.

local KEPT_HERE = { stdin = "string", on_line = "function", on_json = "function", on_stderr = "function" }

---@class kernel.Child
---@field running userdata Only one branch at a time may use it.
---@field handle userdata Any branch may.
---@field options wf.ExecOptions
---@field unread string[] Lines for `read`, from `next_unread` on.
---@field next_unread integer
---@field finish_record fun(result: wf.ExecResult)?
---@field result wf.ExecResult?
---@field is_awaited boolean?
---@field is_doomed boolean? Its end has been set for good.
local Child = {}
Child.__index = Child

---@param name string
---@param options wf.ExecOptions
---@return table
local function for_the_kernel(name, options)
  local passed = {}
  for key, value in pairs(options) do
    if KEPT_HERE[key] then
      kernel.expect(("%s: `%s`"):format(name, key), value, KEPT_HERE[key])
    end
    passed[key] = (KEPT_HERE[key] or type(value) == "function") and true or value
  end
  return passed
end

---@param name "wf.exec"|"wf.spawn"
---@param argv (string|number)[]
---@param options wf.ExecOptions?
---@return kernel.Child
local function start(name, argv, options)
  options = options or {}
  kernel.expect(name .. ": the options", options, "table")
  local passed = for_the_kernel(name, options)
  passed.record_changes = type(passed.record_changes) == "table" or passed.record_changes
  local record = kernel.prepare_record(options)
  local running, handle, command = kernel.spawn(name == "wf.spawn", argv, passed, options.stdin)
  local finish_record = record and command and record(command) or nil
  local child = { running = running, handle = handle, options = options, unread = {}, next_unread = 1 }
  child.finish_record = finish_record
  return setmetatable(child, Child)
end

---@param child kernel.Child
---@param reply any What a callback returned.
local function obey(child, reply)
  if (reply == "finished" or reply == "stop") and not child.is_doomed then
    child:end_after(reply == "stop" and 0 or child.options.linger or 5)
    child.is_doomed = true
  end
end

local Awaiting = {
  __close = function(awaiting)
    awaiting.child.is_awaited = false
  end,
}

---Waits for the child's next lines, which go to its callbacks or to `unread`, or for its end.
---@param child kernel.Child
---@param timeout number?
---@return boolean in_time
local function advance(child, timeout)
  if child.is_awaited then
    kernel.raise("api", "something else is already waiting for this program", "read it from one branch only")
  end
  child.is_awaited = true
  local _ <close> = setmetatable({ child = child }, Awaiting)
  local result, count, lines, values, error_lines = kernel.advance(child.running, timeout)
  if result then
    child.result = result
    if child.finish_record then
      child.finish_record(result)
    end
    return true
  elseif not count then
    return false
  end
  local on_line, on_json, on_stderr = child.options.on_line, child.options.on_json, child.options.on_stderr
  if on_line or on_json then
    for index = 1, count do
      local reply, value = on_line and on_line(lines[index]), values[index]
      obey(child, on_json and value and on_json(value) or reply)
    end
  else
    child.unread, child.next_unread = lines or {}, 1
  end
  for _, line in ipairs(error_lines) do
    obey(child, on_stderr and on_stderr(line))
  end
  return true
end

---@param text string
---@return boolean
function Child:write(text)
  kernel.expect("child:write: the text", text, "string")
  return kernel.write_input(self.handle, text)
end

function Child:close_input()
  kernel.close_input(self.handle)
end

---@param timeout number|string?
---@return string? line
---@return "ended"|"timeout"|nil why_not
function Child:read(timeout)
  if self.options.on_line or self.options.on_json then
    kernel.raise("api", "child:read: its lines go to `on_line` or `on_json`", "use child:wait(), or drop the callback")
  end
  local limit = timeout and kernel.seconds("child:read", timeout)
  local deadline = limit and limit > 0 and wf.now() + limit
  while not self.unread[self.next_unread] do
    if self.result then
      return nil, "ended"
    elseif deadline and wf.now() >= deadline or not advance(self, deadline and deadline - wf.now() or nil) then
      return nil, "timeout"
    end
  end
  self.next_unread = self.next_unread + 1
  return self.unread[self.next_unread - 1]
end

---@return wf.ExecResult
function Child:wait()
  while not self.result do
    advance(self)
  end
  self.unread = {}
  return self.result
end

---@param grace number|string?
function Child:end_after(grace)
  if not self.is_doomed then
    kernel.end_after(self.handle, grace and kernel.seconds("child:end_after", grace))
  end
end

function Child:kill()
  kernel.end_after(self.handle, 0)
  self.is_doomed = true
  if not self.result and not self.is_awaited then
    -- This fails where nothing can wait, as in a callback of `gsub`, and must not hide the error that says so.
    kernel.protect(kernel.stop, self.running)
  end
end

---@param err wf.Error?
function Child:__close(err)
  if not self.result then
    self:kill()
    -- A call that an error cut short is not recorded as one that ended.
    if not err and not self.is_awaited then
      self:wait()
    end
  end
end

function api.spawn(argv, options)
  return start("wf.spawn", argv, options)
end

function api.exec(argv, options)
  local child <close> = start("wf.exec", argv, options)
  return child:wait()
end
