-- `wf.exec`. Its loop is here so that a callback can wait and raise like any other code.

---@type table<string, any>
local kernel = ...
local api = kernel.api ---@type table<string, any> The table `wf`, whose types are in scripts/lib/types.

local KEPT_HERE = { stdin = "string", on_line = "function", on_json = "function", on_stderr = "function" }

local Running = {
  __close = function(running)
    if not running.ended then
      kernel.stop(running.child)
    end
  end,
}

---@param options wf.ExecOptions
---@return table
local function for_the_kernel(options)
  local passed = {}
  for name, value in pairs(options) do
    if KEPT_HERE[name] then
      kernel.expect(("wf.exec: `%s`"):format(name), value, KEPT_HERE[name])
    end
    passed[name] = (KEPT_HERE[name] or type(value) == "function") and true or value
  end
  return passed
end

---@param child userdata
---@param reply any What a callback returned.
local function obey(child, reply)
  if reply == "finished" or reply == "stop" then
    kernel.expect_exit(child, reply == "stop")
  end
end

---@param child userdata
---@param options wf.ExecOptions
---@return wf.ExecResult
local function follow(child, options)
  local running <close> = setmetatable({ child = child }, Running)
  local on_line, on_json, on_stderr = options.on_line, options.on_json, options.on_stderr
  while true do
    local result, count, lines, values, error_lines = kernel.advance(child)
    if result then
      running.ended = true
      return result
    end
    for index = 1, count do
      local reply, value = on_line and on_line(lines[index]), values[index]
      obey(child, on_json and value and on_json(value) or reply)
    end
    for _, line in ipairs(error_lines) do
      obey(child, on_stderr and on_stderr(line))
    end
  end
end

function api.exec(argv, options)
  options = options or {}
  kernel.expect("wf.exec: the options", options, "table")
  local passed = for_the_kernel(options)
  passed.record_changes = type(passed.record_changes) == "table" or passed.record_changes
  local record = kernel.prepare_record(options)
  local child, command = kernel.spawn(argv, passed, options.stdin)
  local finish_record = record and command and record(command)
  local result = follow(child, options)
  if finish_record then
    finish_record(result)
  end
  return result
end
