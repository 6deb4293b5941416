-- `require("test")`: declaring tests, and running one.

---@type table<string, any>
local kernel = ...
local t = kernel.t ---@type table<string, any>

local load = load
local SHOWN_OF_A_COMMAND = 6000

local cases = {} ---@type table<string, fun(t: table)>
local listing = wf.json.array()
local running = false

---@param name string
---@param fn fun(t: table)
local function declare(name, fn)
  kernel.expect("test: the name", name, "string")
  kernel.expect("test: the second argument", fn, "function")
  if running then
    kernel.raise("api", "a test cannot declare another", "move it to the top level of the file")
  elseif cases[name] then
    kernel.raise("api", ("two tests are called `%s`"):format(name), "give each its own name")
  end
  cases[name], listing[#listing + 1] = fn, { name = name, line = kernel.shape({ message = "" }).line }
end

---@param path string
---@param file string Its name in messages.
---@return kernel.Script?
local function compile(path, file)
  local text = kernel.read_outside(path)
  if not text then
    return nil
  end
  text = text:gsub("^\u{feff}", ""):gsub("^#!", "--")
  local chunk, problem = load(text, "@" .. file, "t")
  if not chunk then
    local line, message = tostring(problem):match(":(%d+): (.*)")
    error({ kind = "script", message = "syntax error: " .. (message or problem), file = file, line = tonumber(line) })
  end
  return { file = file, text = text, chunk = chunk, unedited = false }
end

-- A test may also require a file of helpers that lies beside it.
local find_library = kernel.find_module
function kernel.find_module(name)
  if name == "test" then
    local function chunk()
      return declare
    end
    return { file = "test", text = "", chunk = chunk, unedited = true }
  end
  local found, module = kernel.protect(find_library, name)
  local file = name:gsub("%.", "/") .. ".lua"
  local beside = not found
    and module.message:find("^there is no library")
    and compile(t.dir .. "/" .. file, kernel.facts.order.file:match("^(.-)[^/]*$") .. file)
  return found and module or beside or error(module)
end

---@param facts { order: { path: string, file: string, case: table? }, scratch: string, state: string }
---@return table[]
function kernel.load_tests(facts)
  kernel.facts, t.dir = facts, facts.order.path:match("^(.*)/")
  kernel.evaluate(compile(facts.order.path, facts.order.file))
  if #listing == 0 then
    local hint = 'write `local test = require("test")`, then `test("name", function(t) ... end)`'
    error({ kind = "script", message = "the file declares no test", hint = hint, file = facts.order.file })
  end
  -- Finding the agents loads their adapters, which must not count as coverage or fix a setting before a test can.
  local notes = { agents = not facts.order.case and kernel.find_agents() or nil }
  for _, case in ipairs(listing) do
    case.notes = notes
  end
  return listing
end

---@param err wf.Error
local function explain(err)
  local command = kernel.last_command
  if not command then
    return
  end
  local output = wf.text.tail(wf.text.trim(table.concat(command.lines, "\n")), SHOWN_OF_A_COMMAND)
  print(("$ wf %s\n%s\n(%s)"):format(wf.text.quote(command.words), output, command.ending or "stopped by the test"))
  if not err.file then
    err.file, err.line, err.traceback = command.place.file, command.place.line, command.place.traceback
  end
end

function kernel.run_test()
  local case, passed = kernel.facts.order.case, {}
  running = true
  wf.run.workflow, wf.run.project, wf.run.program, wf.run.resumed =
    "test", wf.fs.absolute("."), wf.which("wf") or "wf", false
  -- The test itself is the one who moves the clock, even while its workflow runs.
  rawset(wf, "sleep", kernel.advance_clock)
  kernel.replace_agents(case.notes.agents)
  if kernel.setting("notify.command") ~= "" then
    t.settings({ notify = { command = "" } }) -- A test must not ring anyone's telephone.
  end
  t.sh("git init -q; git add -A; git commit -q --allow-empty -m Start")

  local function body()
    local fn = cases[case.name] or kernel.raise("script", "the test's name changes from one load to the next")
    fn(t)
    kernel.check_stand_ins()
    error(passed) -- Only an error ends the other branch.
  end
  local _, err = kernel.protect(kernel.parallel, { kernel.serve_stand_ins, body }, nil, true)
  if err ~= passed then
    explain(err)
    error(err)
  end
end
