-- `wf.call`: one workflow as a step of another.

---@type table<string, any>
local kernel = ...
local api = kernel.api ---@type table<string, any> The table `wf`, whose types are in scripts/lib/types.

local DEEPEST = 30
-- With these, a person would take the caller's own work to be left undone too.
local NEVER_PASSED_ON = { dry_run = true, resume = true }

---The workflow that `name` means in `caller`. One that hides a bundled workflow means that by its own name.
---@param name string
---@param caller kernel.Workflow
---@return kernel.Workflow
local function resolve(name, caller)
  local workflow = kernel.load_workflow(name)
  local hidden = workflow == caller and kernel.hidden_workflow(name)
  return hidden and kernel.load_workflow(hidden) or workflow
end

---The workflows that `caller` calls, as far as its text tells, and those that they call. A broken one is left to fail
---when it is called.
---@param caller kernel.Workflow
---@return kernel.Workflow[]
function kernel.callees(caller)
  local found, is_found = { caller }, { [caller] = true }
  for _, workflow in ipairs(found) do
    local names = { table.unpack(workflow.definition.calls or {}) }
    local text = workflow.is_edited and kernel.source(workflow.file) or ""
    for name in text:gmatch("wf%.call%s*[(,]%s*[\"']([^\"'\n]+)") do
      table.insert(names, name)
    end
    for _, name in ipairs(names) do
      local ok, callee = pcall(resolve, name, workflow)
      if ok and not is_found[callee] then
        is_found[callee] = true
        table.insert(found, callee)
      end
    end
  end
  return { table.unpack(found, 2) }
end

---The command line of a run: the workflow's own, and then the options of those that it calls, so that their hints work.
---@param main kernel.Workflow
---@return kernel.Declaration
function kernel.command_line(main)
  local args, is_taken = wf.json.array({ table.unpack(main.declaration.args) }), {}
  for _, arg in ipairs(args) do
    is_taken[kernel.key_of(arg)] = "own"
  end
  for _, callee in ipairs(kernel.callees(main)) do
    for _, arg in ipairs(callee.declaration.args) do
      local key = kernel.key_of(arg)
      if arg.name:find("^%-%-") and not is_taken[key] and not NEVER_PASSED_ON[key] then
        is_taken[key] = "passed"
        local passed = { name = arg.name, type = arg.type, choices = arg.choices, many = arg.many, once = arg.once }
        passed.siblings, passed.hidden = arg.siblings, true
        -- A caller may have a positional argument of the rival's name.
        passed.conflicts = is_taken[kernel.key_of({ name = arg.conflicts })] == "passed" and arg.conflicts or nil
        table.insert(args, passed)
      end
    end
  end
  return { description = main.declaration.description, args = args, continues = main.declaration.continues }
end

---@param given table<string, any>
---@param names string[]
---@return boolean
local function has_any(given, names)
  for _, name in ipairs(names) do
    if given[kernel.key_of({ name = name })] ~= nil then
      return true
    end
  end
  return false
end

---What a called workflow is given: what a person typed for it, else the caller's words, else what it inherits.
---@param workflow kernel.Workflow
---@param words table<string, any>
---@return table<string, any>
local function gather(workflow, words)
  local scope, given = kernel.scope(), {}
  for _, arg in ipairs(workflow.declaration.args) do
    local key = kernel.key_of(arg)
    for _, source in ipairs({ kernel.passed_on(arg), words, arg.inherits and scope.inheritance or {} }) do
      given[key] = source[key]
      if given[key] ~= nil or has_any(source, arg.inherits or {}) then
        break
      end
    end
  end
  return given
end

---A call may go back to what an earlier run was given, as `wf redo` does to a plan outside the project.
---@param workflow kernel.Workflow
---@param given table<string, any>
local function reopen_paths(workflow, given)
  for _, arg in ipairs(workflow.declaration.args) do
    local value = given[kernel.key_of(arg)]
    if arg.type == "path" and type(value) == "string" then
      kernel.reopen(value, arg.siblings == true)
    end
  end
end

---Takes each `--set KEY=VALUE` out of the words.
---@param words (string|number)[]
---@return (string|number)[] others
---@return string[] sets
local function take_sets(words)
  local others, sets, index = {}, {}, 1
  while words[index] ~= nil do
    local set = tostring(words[index]):match("^%-%-set=(.*)")
    if words[index] == "--set" then
      index = index + 1
      set = tostring(words[index] or "")
    end
    table.insert(set and sets or others, set or words[index])
    index = index + 1
  end
  return others, sets
end

---@param name string
local function require_end_in_sight(name)
  local scope, depth = kernel.scope(), 0
  while scope.parent do
    scope, depth = scope.parent, depth + 1
  end
  if depth >= DEEPEST then
    local message = ("wf.call: `%s` is %d calls deep"):format(name, depth)
    kernel.raise("script", message, "look for a workflow that calls itself without end")
  end
end

---@param name string
---@param words (string|number)[]?
---@param options { key: string?, settings: table? }?
---@param is_impatient boolean? Its questions do not wait for an answer.
---@return any
local function call(name, words, options, is_impatient)
  options = options or {}
  kernel.expect("wf.call: the name", name, "string")
  kernel.expect("wf.call: the words", words, "table|nil")
  kernel.check_options("wf.call", options, { key = "string", settings = "table" })
  require_end_in_sight(name)
  local caller = kernel.scope()
  local workflow = resolve(name, caller.workflow)
  local others, sets = take_sets(words or {})
  local layers = { { origin = "wf.call", values = options.settings or {} } }
  for _, set in ipairs(sets) do
    table.insert(layers, kernel.read_set(set))
  end
  local given = gather(workflow, kernel.parse_words(name, workflow.declaration, others))
  reopen_paths(workflow, given)
  local key = options.key or name
  return (
    wf.step(key, function()
      return kernel.within(key, name, function()
        local args = kernel.override(layers, function()
          return kernel.complete(workflow, given)
        end)
        local scope = kernel.scope()
        scope.reference, scope.given, scope.sets = name, given, sets
        scope.is_impatient = is_impatient or caller.is_impatient
        return kernel.run_workflow(workflow, args)
      end)
    end)
  )
end

function api.call(name, words, options)
  return (call(name, words, options))
end

function api.try_call(name, words, options)
  local ok, value = kernel.protect(call, name, words, options, true)
  if not ok and (value.kind == "cancelled" or value.reason == "user_abort" or kernel.is_latched()) then
    error(value)
  end
  return ok, value
end

---The words that give an option its value.
---@param arg table
---@param value any
---@return string[]
local function spell(arg, value)
  if arg.type == "flag" then
    return { value and arg.name or nil }
  end
  local words = {}
  for _, item in ipairs(arg.many and value or { value }) do
    table.insert(words, ("%s=%s"):format(arg.name, item))
  end
  return words
end

function api.invocation()
  local scope = kernel.scope()
  local invocation = { workflow = scope.reference, options = {}, sets = wf.json.array() }
  for _, arg in ipairs(scope.workflow and scope.workflow.declaration.args or {}) do
    local value = scope.given[kernel.key_of(arg)]
    if value ~= nil and arg.name:find("^%-%-") and not arg.once then
      invocation.options[arg.name] = wf.json.array(spell(arg, value))
    end
  end
  while scope do
    for index, set in ipairs(scope.sets or {}) do
      table.insert(invocation.sets, index, set)
    end
    scope = scope.parent
  end
  return invocation
end
