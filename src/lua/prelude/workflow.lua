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
  beside = "boolean|function",
  calls = "table",
  validate = "function",
}

---@alias kernel.Declaration { description: string?, args: table[], continues: boolean }

---@class kernel.Workflow
---@field definition wf.Workflow
---@field declaration kernel.Declaration
---@field file string
---@field is_edited boolean

local loaded = {} ---@type table<string, kernel.Workflow> By file.
local broken = {} ---@type table<string, wf.Error> Likewise.
local main ---@type kernel.Workflow
local main_args ---@type table
local command_line ---@type kernel.Declaration
local on_return = {} ---@type fun()[]
local typed = {} ---@type table<string, any>

---The field of `args` that an argument has.
---@param arg { name: any }
---@return string
function kernel.key_of(arg)
  return (tostring(arg.name):gsub("^%-%-", ""):gsub("-", "_"))
end

---Gives an argument the default of its setting, and a duration's default in seconds.
---@param arg table
local function settle_default(arg)
  if type(arg.setting) == "string" then
    local value, declared = kernel.setting(arg.setting)
    if not declared then
      kernel.raise(
        "script",
        ("the argument `%s` overrides `%s`, which is no setting"):format(arg.name, arg.setting),
        "check the name, and declare it with `wf.settings` (or require the library that does) at the top of the script"
      )
    elseif value ~= nil and (type(value) ~= "table" or value[1]) and type(value) ~= "function" then
      arg.default = value
    end
  end
  if arg.type == "duration" and type(arg.default) == "string" then
    arg.default = wf.time.seconds(tostring(arg.default)) or arg.default
  end
end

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
      into[#into + 1] = declared
    end
  end
  return into
end

---Leaves out an argument that `yields` if another has its name, or if an older copy of a library lacks its setting.
---@param args table[]
---@return table[]
local function settle(args)
  local uses, settled = {}, wf.json.array()
  local key = kernel.key_of
  for _, arg in ipairs(args) do
    uses[key(arg)] = (uses[key(arg)] or 0) + 1
  end
  for _, arg in ipairs(args) do
    local gives_way = arg.yields and (uses[key(arg)] > 1 or arg.setting and not select(2, kernel.setting(arg.setting)))
    if not gives_way then
      settle_default(arg)
      settled[#settled + 1] = arg
    end
  end
  return settled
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
  for key, program in pairs(definition.needs or {}) do
    if math.type(key) ~= "integer" or type(program) ~= "string" then
      kernel.raise("script", "`needs` must be a list of programs", 'write needs = { "git" }')
    end
  end
  local declaration = {
    description = definition.description,
    args = settle(declare(definition.args or {}, {})),
    continues = definition.subject ~= nil,
  }
  kernel.validate(declaration)
  return { definition = definition, declaration = declaration }
end

---@param script kernel.Script
---@return kernel.Workflow
local function evaluate(script)
  local ok, workflow = kernel.protect(describe, (kernel.evaluate(script)))
  if not ok then
    workflow.kind, workflow.file, workflow.line = "script", script.file, kernel.inspector().line_of(script, workflow)
    workflow.traceback = script.file
    error(workflow)
  end
  workflow.file, workflow.is_edited = script.file, not script.unedited
  return workflow
end

---A script runs once, even if it fails: the second time, its settings would be declared already.
---@param reference string
---@return kernel.Workflow
local function load_workflow(reference)
  local script = kernel.find_workflow(reference)
  if not loaded[script.file] and not broken[script.file] then
    local ok, value = kernel.protect(evaluate, script)
    local outcomes = ok and loaded or broken
    outcomes[script.file] = value
  end
  return loaded[script.file] or error(broken[script.file])
end

---The table that `run` gets: what was given, then settings, then defaults. What was given changes its setting.
---@param workflow kernel.Workflow
---@param given table<string, any>
---@return table args
function kernel.complete(workflow, given)
  local args = {}
  for _, arg in ipairs(workflow.declaration.args) do
    local key = kernel.key_of(arg)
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

---What was typed for the workflows that the run's own calls, if it can be meant for one that takes `wanted`.
---@param wanted table An argument.
---@return table<string, any>
function kernel.passed_on(wanted)
  local passed = {}
  for _, arg in ipairs(command_line and command_line.args or {}) do
    local fits = arg.name ~= wanted.name or arg.type == wanted.type and arg.many == wanted.many
    passed[kernel.key_of(arg)] = arg.hidden and fits and typed[kernel.key_of(arg)] or nil
  end
  return passed
end

---Notes what the caller's scope runs, and the arguments that its calls inherit.
---@param workflow kernel.Workflow
---@param args table
local function take_scope(workflow, args)
  local scope, inheritance = kernel.scope(), nil
  for _, arg in ipairs(workflow.declaration.args) do
    if arg.inherits then
      inheritance = inheritance or {}
      inheritance[kernel.key_of(arg)] = args[kernel.key_of(arg)]
    end
  end
  scope.workflow = workflow
  scope.inheritance = inheritance or scope.parent and scope.parent.inheritance or {}
end

---Lets each of the workflows refuse the settings.
---@param workflows kernel.Workflow[]
function kernel.validate_settings(workflows)
  for _, workflow in ipairs(workflows) do
    if workflow.definition.validate then
      workflow.definition.validate()
    end
  end
end

---@param workflow kernel.Workflow
---@param args table
---@return any
function kernel.run_workflow(workflow, args)
  take_scope(workflow, args)
  kernel.validate_settings({ workflow })
  for _, program in ipairs(workflow.definition.needs or {}) do
    if not wf.which(program) then
      kernel.raise(
        "needs",
        ("this workflow needs `%s`, which is not on PATH"):format(program),
        "install it, or add its directory to PATH"
      )
    end
  end
  local result = workflow.definition.run(args)
  for _, tidy in ipairs(on_return) do
    tidy()
  end
  return result
end

---@param reference string
---@return table declaration
function kernel.load(reference)
  main = load_workflow(reference)
  kernel.scope().reference = reference
  command_line = kernel.command_line(main)
  return command_line
end

local inspector ---@type table<string, function>?

---What no ordinary run needs, so it is compiled only when it is asked for.
---@return table<string, function>
function kernel.inspector()
  inspector = inspector or kernel.compile_inspector()(kernel)
  return inspector
end

---@param request [string, any] A function of the inspector, and its argument.
---@return any
function kernel.inspect(request)
  return kernel.inspector()[request[1]](request[2] ~= wf.json.null and request[2] or nil)
end

kernel.load_workflow = load_workflow

---@param field (boolean|fun(args: table): boolean?)?
---@return boolean
local function holds(field)
  if type(field) == "function" then
    field = field(main_args)
  end
  return field and true or false
end

---@param given table<string, any>
---@return { ephemeral: boolean, beside: boolean, subject: string? }
function kernel.prepare(given)
  typed, main_args = given, kernel.complete(main, given)
  kernel.scope().given = given
  local definition = main.definition
  local intent = { ephemeral = holds(definition.ephemeral), beside = holds(definition.beside) }
  local named = definition.subject and definition.subject(main_args)
  intent.subject = named and tostring(named) or nil
  return intent
end

---@param facts wf.Run
---@return any
function kernel.run(facts)
  for name, value in pairs(facts) do
    wf.run[name] = value
  end
  kernel.watch_idle_copies()
  kernel.scope().dir = wf.run.dir
  kernel.validate_settings(kernel.callees(main))
  return kernel.run_workflow(main, main_args)
end

function api.on_return(fn)
  table.insert(on_return, fn)
end

api.run = { elapsed = kernel.elapsed }

function api.relocate(dir)
  -- From now on it depends on who asks.
  wf.run.project = nil
  setmetatable(wf.run, {
    __index = function(_, name)
      return name == "project" and kernel.root() or nil
    end,
  })
  return (kernel.relocate(dir))
end

---@param version string
---@return integer
local function rank(version)
  local major, minor, patch = version:match("^(%d+)%.?(%d*)%.?(%d*)")
  return (tonumber(major) * 1000 + (tonumber(minor) or 0)) * 1000 + (tonumber(patch) or 0)
end

function api.requires(version)
  kernel.expect("wf.requires: the version", version, "string")
  if not wf.re.find(version, [[^\d+(\.\d+){0,2}$]]) then
    kernel.raise("api", ("wf.requires: `%s` is no version"):format(version), 'give the earliest that will do: "0.2"')
  elseif rank(wf.version) < rank(version) then
    local message = ("%s needs wf %s or later, and this is wf %s"):format(kernel.calling_script(), version, wf.version)
    kernel.raise("needs", message, "upgrade wf")
  end
end
