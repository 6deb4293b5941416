-- A test's scratch repository, and the commands that it runs there.

---@type table<string, any>
local kernel = ...
local t = kernel.t ---@type table<string, any>

local environment = {} ---@type table<string, string|number|false>
local sets = {} ---@type string[]

t.calls = {}

---@param directory string
---@param files table<string, string|false>
function kernel.write_files(directory, files)
  kernel.expect("the files", files, "table")
  for _, name in ipairs(kernel.keys(files)) do
    kernel.expect("a file's name", name, "string")
    local path = name:find("^/") and name or directory .. "/" .. name
    if files[name] == false then
      wf.fs.remove(path)
    else
      kernel.expect(("the text of %s"):format(name), files[name], "string")
      kernel.write_quickly(path, files[name])
    end
  end
end

function t.write(files)
  kernel.write_files(".", files)
end

function t.sh(command)
  kernel.expect("t.sh: the command", command, "string")
  local result = wf.exec({ "sh", "-ec", command }, { env = environment })
  if not result.ok then
    local said = wf.text.trim(result.stdout .. result.stderr)
    kernel.raise("assertion", ("`%s` ended with exit code %s\n%s"):format(command, result.code, said))
  end
  return wf.text.trim(result.stdout)
end

function t.commit(files, message)
  t.write(files or {})
  t.sh("git add -A; git commit -q --allow-empty -m " .. wf.text.quote({ message or "Add files" }))
end

function t.fixture(path)
  kernel.expect("t.fixture: the path", path, "string")
  return kernel.read_outside(t.dir .. "/" .. path)
    or kernel.raise("file", ("there is no %s in %s"):format(path, t.dir), "the path starts from the test's file")
end

function t.env(variables)
  kernel.expect("t.env: the variables", variables, "table")
  for name, value in pairs(variables) do
    -- Behind a PATH of the test's own there might be a real agent.
    environment[name] = name == "PATH" and ("%s/bin:%s"):format(kernel.facts.scratch, value or "") or value
  end
end

---The settings that a test gave before any library had declared their section.
local waiting = {} ---@type table<string, { name: string, value: any }[]>

---@param name string Dotted.
---@param value any
local function set_here(name, value)
  local section = name:match("^[^.]*")
  if select(2, kernel.setting(section)) then
    kernel.set(name, value, "t.settings")
  else
    waiting[section] = waiting[section] or {}
    table.insert(waiting[section], { name = name, value = value })
  end
end

local declare_settings = kernel.api.settings
function kernel.api.settings(section, defaults, kinds)
  local declared = declare_settings(section, defaults, kinds)
  for _, setting in ipairs(waiting[section] or {}) do
    set_here(setting.name, setting.value)
  end
  return declared
end

---@param values table
---@param prefix string
local function add_sets(values, prefix)
  for _, key in ipairs(kernel.keys(values)) do
    local name, value = prefix .. key, values[key]
    if type(value) == "function" then
      kernel.raise("api", ("t.settings: `%s` is a function"):format(name), "write it into .wf/config.lua with t.commit")
    elseif type(value) == "table" and value[1] == nil and not getmetatable(value) then
      add_sets(value, name .. ".")
    else
      local text = type(value) == "table" and wf.json.encode(wf.json.array(value)) or tostring(value)
      sets[#sets + 1] = ("--set=%s=%s"):format(name, text)
      set_here(name, value)
    end
  end
end

function t.settings(values)
  kernel.expect("t.settings: the settings", values, "table")
  add_sets(values, "")
end

---@param path string
---@return table[]
local function read_lines(path)
  local values = {}
  for line in (kernel.read_outside(path) or ""):gmatch("[^\n]+") do
    local value = kernel.decode_line(line)
    values[#values + 1] = value
  end
  return values
end

-- Most tests look at neither of these, so they are read when they are asked for.
local Run = {
  __index = function(run, name)
    if name == "events" then
      return run.dir and read_lines(run.dir .. "/events.jsonl") or {}
    elseif name == "errors" then
      return read_lines(kernel.facts.state .. "/test-errors.jsonl")
    end
  end,
}

---@param words (string|number|(string|number)[])[] Lists are spread.
---@param into string[]
---@return string[]
local function spread(words, into)
  for _, word in ipairs(words) do
    if type(word) == "table" then
      spread(word, into)
    else
      kernel.expect("an argument", word, "string|number")
      into[#into + 1] = tostring(word)
    end
  end
  return into
end

function t.wf(...)
  local top, depth = kernel.work_tree()
  if top and depth > 0 then
    kernel.raise(
      "sandbox",
      ("the scratch project has no .git, so wf would work in the real repository at %s"):format(top),
      "set TMPDIR to a directory that is in no repository"
    )
  end
  local words, first_call, lines = spread({ ... }, {}), #t.calls + 1, {}
  local command = { words = words, lines = lines, place = kernel.shape({ message = "" }) }
  kernel.last_command = command
  kernel.guard_replay(words)
  local result = wf.exec({ "sh", "-c", 'WF_TEST_PID=$$ exec wf "$@"', "wf", table.unpack(words) }, {
    env = environment,
    keep = 16 << 20,
    on_stderr = function(line)
      lines[#lines + 1] = line
    end,
  })
  local document = kernel.decode_line(result.stdout)
  local run = { code = result.code, stdout = result.stdout, json = document }
  run.output = result.stderr .. (document and "" or result.stdout)
  run.calls = table.move(t.calls, first_call, #t.calls, 1, {})
  command.lines, command.ending = { run.output }, result.code and "exit code " .. result.code or "killed"
  if document then
    run.id, run.status, run.reason = document.run_id, document.status, document.reason
    run.result, run.error = document.result, document.error
    run.dir = run.id and ("%s/runs/%s"):format(kernel.facts.state, run.id)
  end
  kernel.last_command = command
  kernel.check_stand_ins()
  return setmetatable(run, Run)
end

function t.run(workflow, ...)
  kernel.expect("t.run: the workflow", workflow, "string")
  return t.wf("run", workflow, "--json", sets, ...)
end

function t.resume(...)
  return t.wf("resume", "--json", sets, ...)
end

function t.answer(text)
  kernel.expect("t.answer: the answer", text, "string")
  return t.wf("answer", "--json", "--", text)
end
