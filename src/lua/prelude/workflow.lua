-- Loading a workflow, giving it its arguments, and running it.

---@type table<string, any>
local kernel = ...
local api = kernel.api ---@type table<string, any> The table `wf`, whose types are in scripts/lib/types.

local FIELDS = {
  description = "string",
  args = "table",
  needs = "table",
  run = "function",
  subject = "function",
  ephemeral = "boolean|function",
}

---@class kernel.Workflow
---@field definition wf.Workflow
---@field declaration { description: string?, args: table[], continues: boolean }

local loaded = {} ---@type table<string, kernel.Workflow>
local main ---@type kernel.Workflow
local main_args ---@type table

---Flattens `args`, in which a library's list of arguments may stand beside single ones.
---@param args table
---@param into table[]
---@return table[]
local function declare(args, into)
  for key in pairs(args) do
    if math.type(key) ~= "integer" then
      kernel.raise("script", "`args` must be a list", ('write args = { { "--%s", help = "..." } }'):format(key))
    end
  end
  for _, arg in ipairs(args) do
    arg = type(arg) == "string" and { arg } or arg
    kernel.expect("an argument", arg, "table")
    if type(arg[1]) == "table" or next(arg) == nil then
      declare(arg, into)
    else
      local declared = {}
      for key, value in pairs(arg) do
        declared[key == 1 and "name" or key] = value
      end
      local setting = declared.setting and kernel.setting(declared.setting)
      if setting and type(setting) ~= "table" and type(setting) ~= "function" then
        declared.default = setting
      end
      into[#into + 1] = declared
    end
  end
  return into
end

---@param definition any
---@return kernel.Workflow
local function describe(definition)
  if type(definition) ~= "table" or definition.run == nil then
    kernel.raise(
      "script",
      "a workflow must return a table with a `run` function",
      "end it with `return { run = function(args) ... end }`"
    )
  end
  kernel.check_options("the workflow", definition, FIELDS)
  local declaration = {
    description = definition.description,
    args = declare(definition.args or {}, wf.json.array()),
    continues = definition.subject ~= nil,
  }
  kernel.validate(declaration)
  return { definition = definition, declaration = declaration }
end

---@param reference string
---@return kernel.Workflow
local function load_workflow(reference)
  if not loaded[reference] then
    local script = kernel.find_workflow(reference)
    local ok, workflow = kernel.protect(describe, (kernel.evaluate(script)))
    if not ok then
      workflow.kind, workflow.file, workflow.line = "script", script.file, nil
      error(workflow)
    end
    loaded[reference] = workflow
  end
  return loaded[reference]
end

---The table that `run` gets: what was given, then settings, then defaults.
---@param workflow kernel.Workflow
---@param given table<string, any>
---@return table
local function complete(workflow, given)
  local args = {}
  for _, arg in ipairs(workflow.declaration.args) do
    local key = arg.name:gsub("^%-%-", ""):gsub("%-", "_")
    local value = given[key]
    if arg.setting then
      if value ~= nil then
        kernel.set(arg.setting, value, arg.name)
      end
      value = kernel.setting(arg.setting)
    end
    if value == nil then
      value = arg.default or arg.many and wf.json.array() or nil
    end
    if arg.type == "flag" then
      value = value == true
    end
    args[key] = value
  end
  return args
end

---@param workflow kernel.Workflow
---@param args table
---@return any
local function run(workflow, args)
  for _, program in ipairs(workflow.definition.needs or {}) do
    if not wf.which(program) then
      kernel.raise(
        "needs",
        ("this workflow needs `%s`, which is not on PATH"):format(program),
        "install it, or add its directory to PATH"
      )
    end
  end
  return (workflow.definition.run(args))
end

---@param reference string
---@return table declaration
function kernel.load(reference)
  main = load_workflow(reference)
  return main.declaration
end

---Loads every script there is, for the settings that they declare. A broken one stops nothing but itself.
function kernel.load_everything()
  for directory, load in pairs({ lib = require, workflows = load_workflow }) do
    for _, name in ipairs(kernel.script_names(directory)) do
      local ok, err = pcall(load, name)
      if not ok and err.kind == "settings" then
        error(err)
      end
    end
  end
end

---@param given table<string, any>
---@return { ephemeral: boolean, subject: string? }
function kernel.prepare(given)
  main_args = complete(main, given)
  local ephemeral, subject = main.definition.ephemeral, main.definition.subject
  if type(ephemeral) == "function" then
    ephemeral = ephemeral(main_args)
  end
  local named = subject and subject(main_args)
  return { ephemeral = ephemeral and true or false, subject = named and tostring(named) or nil }
end

---@param facts wf.Run
---@return any
function kernel.run(facts)
  for name, value in pairs(facts) do
    wf.run[name] = value
  end
  return run(main, main_args)
end

api.run = { elapsed = kernel.elapsed }

function api.call(name, words, options)
  kernel.expect("wf.call: the name", name, "string")
  kernel.check_options("wf.call", options or {}, { key = "string" })
  local workflow = load_workflow(name)
  local args = complete(workflow, kernel.parse_words(name, workflow.declaration, words or {}))
  local key = options and options.key or name
  return (
    wf.step(key, function()
      return kernel.within(key, function()
        return run(workflow, args)
      end)
    end)
  )
end
