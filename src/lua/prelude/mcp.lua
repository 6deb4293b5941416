-- Serving tools to an agent. The loop is here so that a tool can wait and raise like any other code.

---@type table<string, any>
local kernel = ...
local api = kernel.api ---@type table<string, any> The table `wf`, whose types are in scripts/lib/types.

local TOOL = { name = "string", description = "string", schema = "table", run = "function" }
-- Agents put a prefix before a name, and models take at most 64 characters.
local LONGEST_NAME = 48

local Held = {
  __close = function(held)
    kernel.release(held.resource)
  end,
}

---@param schema table?
---@return table
local function as_object_schema(schema)
  local complete = { type = "object", properties = {} }
  for key, value in pairs(schema or {}) do
    complete[key] = value
  end
  -- An empty table would be written as `{}`, which is not a list.
  complete.required = complete.required and complete.required[1] and complete.required or nil
  return complete
end

---@param tools wf.Tool[]
---@return table<string, wf.Tool> by_name
---@return table[] listed What the agent is told.
local function read_tools(tools)
  local by_name, listed = {}, wf.json.array()
  kernel.expect("the list of tools", tools, "table")
  if next(tools) and not tools[1] then
    kernel.raise("api", "the tools must be a list", "write { { name = ..., description = ..., run = ... } }")
  end
  for index, tool in ipairs(tools) do
    local what = ("tool %d"):format(index)
    kernel.check_options(what, tool, TOOL)
    for _, field in ipairs({ "name", "description", "run" }) do
      kernel.expect(("%s: `%s`"):format(what, field), tool[field], TOOL[field])
    end
    local schema = as_object_schema(tool.schema)
    if #tool.name > LONGEST_NAME or not tool.name:find("^%a[%w_]*$") then
      local hint = ("use a letter and then letters, digits or `_`, at most %d in all"):format(LONGEST_NAME)
      kernel.raise("api", ("`%s` cannot be a tool's name"):format(tool.name), hint)
    elseif by_name[tool.name] then
      kernel.raise("api", ("two tools are named `%s`"):format(tool.name), "rename one")
    elseif schema.type ~= "object" then
      local hint = 'write { type = "object", properties = { ... } }'
      kernel.raise("api", ("the schema of the tool `%s` must describe an object"):format(tool.name), hint)
    end
    wf.json.problems("{}", schema) -- A schema that is wrong is refused before the call.
    by_name[tool.name], listed[index] = tool, { name = tool.name, description = tool.description, schema = schema }
  end
  return by_name, listed
end

---@param tool wf.Tool
---@param input table
---@return string
local function run_tool(tool, input)
  local problems = wf.json.problems(wf.json.encode(input), as_object_schema(tool.schema))
  if problems[1] then
    wf.fail("the input does not fit the tool's schema: " .. table.concat(problems, "; "))
  end
  local value = tool.run(input)
  return type(value) == "string" and value or value == nil and "Done." or wf.json.encode(value)
end

---@param server userdata
---@param by_name table<string, wf.Tool>
local function answer_calls(server, by_name)
  while true do
    local name, input = kernel.next_tool_call(server)
    local ok, answer = pcall(kernel.race, {
      function()
        return run_tool(by_name[name], input)
      end,
      function()
        kernel.await_abandonment(server)
        return "The call was cancelled."
      end,
    })
    if not ok then
      local err = answer --[[@as wf.Error]]
      -- `wf.fail` is how a tool says no; anything else is a fault that its author should hear of.
      wf.log(("  the tool %s failed: %s"):format(name, err), err.kind == "failed" and "detail" or "warn")
      answer = err.kind == "failed" and err.hint and ("%s\n%s"):format(err.message, err.hint) or err.message
    end
    kernel.answer_tool_call(server, ok, answer)
  end
end

api.mcp = {}

function api.mcp.serve(tools, fn)
  kernel.expect("wf.mcp.serve: the second argument", fn, "function")
  local by_name, listed = read_tools(tools)
  local server, subcommand, socket = kernel.serve_tools(listed)
  local _ <close> = setmetatable({ resource = server }, Held)
  return kernel.race({
    function()
      return fn({ command = wf.run.program, args = { subcommand, socket } })
    end,
    function()
      answer_calls(server, by_name)
    end,
  })
end

function api.fs.temporary()
  local path, directory = kernel.temporary_directory()
  return setmetatable({ path = path, resource = directory }, Held)
end
