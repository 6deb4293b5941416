-- Checkpoint files. A run exports one in version 2.1; the journal stays the record that it resumes from.
-- Those of the shell tools that wf replaces are read too, including the other format that calls itself 2.1.

local checkpoint = {}

---@class checkpoint.Fields
---@field plan_path string
---@field iteration integer
---@field max_iterations integer? 0 is no limit.
---@field continuation_context string?
---@field work_remaining string[]?
---@field last_work_remaining string[]?
---@field context_estimate integer?
---@field halt_reason string?

local REQUIRED = {
  iteration = { "timestamp", "plan_path", "iteration", "max_iterations" },
  general = { "checkpoint_id", "workflow_type", "project_name" },
}

---@param fields checkpoint.Fields
---@return string? path
function checkpoint.export(fields)
  local null = wf.json.null
  return wf.checkpoint.export({
    version = "2.1",
    run_id = wf.run.id,
    timestamp = wf.time.iso(),
    plan_path = wf.fs.absolute(fields.plan_path),
    iteration = fields.iteration,
    max_iterations = fields.max_iterations,
    continuation_context = fields.continuation_context or null,
    work_remaining = wf.json.array(fields.work_remaining),
    last_work_remaining = wf.json.array(fields.last_work_remaining),
    context_estimate = fields.context_estimate,
    halt_reason = fields.halt_reason or null,
  })
end

---The shell tools write these lists as strings.
---@param value any
---@return string[]?
local function read_work(value)
  if type(value) ~= "string" then
    return type(value) == "table" and value or nil
  end
  local names = {}
  for name in value:gmatch('[^%s,"%[%]]+') do
    names[#names + 1] = name ~= "0" and name or nil
  end
  return names
end

---@param value any
---@return string?
local function read_path(value)
  return type(value) == "string" and value ~= "" and value ~= "null" and value or nil
end

---@param value any
---@return integer?
local function read_count(value)
  local count = math.tointeger(tonumber(value))
  return count and count >= 0 and count or nil
end

---Reads what it can, and says what is wrong with the fields. It looks at no other file.
---@param path string
---@return checkpoint.Fields|table fields
---@return string? problem
function checkpoint.read(path)
  local ok, document = pcall(function()
    return wf.json.decode(wf.fs.read(path))
  end)
  if not ok or type(document) ~= "table" then
    return {}, ok and "it is not a JSON object" or document.message
  end
  local state = type(document.workflow_state) == "table" and document.workflow_state or {}
  local fields = {
    plan_path = read_path(document.plan_path or state.plan_path),
    iteration = read_count(document.iteration or state.iteration or 0),
    max_iterations = read_count(document.max_iterations),
    continuation_context = read_path(document.continuation_context),
    work_remaining = read_work(document.work_remaining),
    halt_reason = document.halt_reason,
  }
  local version = tostring(document.version or document.schema_version or "1.0")
  if not version:find("^1%.%d$") and version ~= "2.0" and version ~= "2.1" and version ~= "2" then
    return fields, ("its version is %s, and wf reads up to 2.1"):format(version)
  end
  local is_general = document.schema_version or document.checkpoint_id
  for _, name in ipairs(is_general and REQUIRED.general or version == "2.1" and REQUIRED.iteration or { "plan_path" }) do
    if document[name] == nil then
      return fields, ("it has no `%s`"):format(name)
    end
  end
  if not fields.iteration or (document.max_iterations ~= nil and not fields.max_iterations) then
    return fields, "`iteration` and `max_iterations` must be whole numbers"
  elseif (fields.max_iterations or 0) > 0 and fields.iteration > fields.max_iterations then
    return fields, ("its iteration, %d, is past its limit of %d"):format(fields.iteration, fields.max_iterations)
  end
  return fields
end

---The files that a checkpoint names may lie outside the project, where `wf.fs` does not reach.
---@param path string
---@return boolean
function checkpoint.exists(path)
  return wf.exec({ "test", "-e", path }, { log = false }).ok
end

---The checkpoint's fields if it is sound; otherwise nil, after a warning.
---@param path string
---@return checkpoint.Fields?
function checkpoint.load(path)
  local fields, problem = checkpoint.read(path)
  if not problem and fields.plan_path and not checkpoint.exists(fields.plan_path) then
    problem = ("its plan, %s, does not exist"):format(fields.plan_path)
  elseif not problem and fields.continuation_context and not checkpoint.exists(fields.continuation_context) then
    problem = ("its continuation file, %s, does not exist"):format(fields.continuation_context)
  end
  if not problem then
    return fields
  end
  wf.log(("the checkpoint %s is invalid: %s. Falling back to what the plan says"):format(path, problem), "warn")
  wf.errors.record({
    type = "state_error",
    message = "invalid checkpoint: " .. problem,
    source = "checkpoint",
    context = { checkpoint = path },
  })
end

return checkpoint
