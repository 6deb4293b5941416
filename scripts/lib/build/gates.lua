-- Which checks judge a build, and when each of them counts.

local checks = require("checks")
local git = require("git")
local list = require("list")
local oversight = require("build.oversight")
local records = require("build.records")
local settings = require("build.settings")
local shell = require("wf.shell")
local trees = require("build.tree")

local gates = {}

---The checks that a person named for the whole project.
---@param build build.Build
---@return string[]
function gates.named(build)
  local given, seen = build.args.check or {}, {}
  local commands = list.concat(given[1] and given or checks.configured, build.known.checks[oversight.PROJECT] or {})
  return list.filter(commands, function(command)
    local is_first = not seen[command]
    seen[command] = true
    return is_first
  end)
end

---The named checks, or else the usual test command: once detected, it stays, whatever an agent deletes.
---@param build build.Build
---@param tree build.Tree?
---@return string[]
function gates.project(build, tree)
  local named = gates.named(build)
  if named[1] or not checks.settings.detect then
    return named
  end
  build.state.detected = build.state.detected or checks.detect(trees.dir(tree or build.tree))
  return { build.state.detected }
end

local installed = {} ---@type table<string, boolean>

---The program that `command` begins with, if there is none of that name. A path is let through, since a phase may be
---about to create that script.
---@param command string
---@return string?
local function missing_program(command)
  local program = (command .. " "):match("^%s*([%w_][%w_.+-]*)%s+[^(%s]") or command:match("^%s*([%w_][%w_.+-]*)%s*$")
  if program and installed[program] == nil then
    installed[program] = wf.which(program) ~= nil
      or wf.exec({ shell.program(), "-c", 'command -v "$0"', program }, { log = false }).ok
  end
  return not installed[program] and program or nil
end

---@param what string
---@param command string
local function require_program(what, command)
  local program = missing_program(command)
  if program then
    wf.fail({
      kind = "needs",
      message = ("the %s `%s` needs `%s`, which is not on PATH"):format(what, checks.name(command), program),
      hint = ("install it; if a phase installs it, write the %s as `env %s`"):format(what, checks.name(command)),
    })
  end
end

---Refuses an agent's command or a named check whose program is not installed: the night would be spent for nothing.
---@param build build.Build
function gates.require_programs(build)
  local given = build.args.check or {}
  for _, command in
    ipairs(list.concat(given[1] and given or checks.configured, wf.run.resumed and {} or build.plan.checks))
  do
    require_program("check", command)
  end
  require_program("agent", build.agent.command or "")
end

---Warns of phases' own checks that could not pass now. An earlier phase may yet install the program.
---@param build build.Build
function gates.warn_of_missing_programs(build)
  for _, phase in ipairs(build.plan.phases) do
    for _, command in ipairs(phase.status ~= "done" and phase.checks or {}) do
      local program = missing_program(command)
      if program then
        local message = "%s:%d: the check of phase %s, `%s`, needs `%s`, which is not on PATH"
        wf.log(message:format(phase.path, phase.line, phase.id, checks.name(command), program), "warn")
      end
    end
  end
end

---@param build build.Build
---@param id string
---@return string[] checks
---@return string[] illustrative
function gates.own(build, id)
  local runs_examples = settings.plan_checks and not list.set(checks.settings.waive)[id]
  local known = build.known.checks
  return known[oversight.place("Verify", id)] or {}, runs_examples and known[oversight.place("Testing", id)] or {}
end

---The variables that agents and checks get.
---@param build build.Build
---@param tree build.Tree
---@param id string?
---@param role string?
---@return table<string, string|integer>
function gates.env(build, tree, id, role)
  local path = build.plan.path
  local own_copy = tree.lane and path:sub(1, 1) ~= "/" and trees.dir(tree) .. "/" .. path
  return {
    WF_RUN = wf.run.id,
    WF_PLAN = own_copy and wf.fs.exists(own_copy) and own_copy or wf.fs.absolute(path),
    WF_PHASE = id or "",
    WF_ATTEMPT = id and records.of(build, id).attempts or 0,
    WF_ROLE = role or "implement",
  }
end

---@param result checks.Result
---@param id string?
function gates.log_failure(result, id)
  local where = id and ("phase %s: "):format(id) or ""
  wf.errors.record({
    type = result.kind == "timeout" and "timeout_error" or "execution_error",
    message = ("%sthe check `%s` %s"):format(where, checks.name(result.command), result.failure),
    source = "check",
    context = { phase = id, command = result.command, kind = result.kind, output = wf.text.tail(result.output, 2000) },
  })
end

---Runs the project's checks that have not been seen yet. One that is red already cannot be a phase's fault.
---@param build build.Build
function gates.baseline(build)
  local tree, green = build.tree, build.state.green
  for _, command in ipairs(gates.project(build)) do
    if green[command] == nil then
      local result = checks.run(command, { env = gates.env(build, tree, nil, "verify") })
      green[command] = result.ok
      if not result.ok then
        gates.log_failure(result)
        records.notice(
          build,
          ("the check `%s` was red already (it %s); it counts from the time it is first green"):format(
            checks.name(command),
            result.failure
          )
        )
      end
      if not tree.holder then
        trees.settle(tree)
      end
      records.save(build, { tree = tree })
    end
  end
end

---Runs a phase's checks and the project's, as far as the first that fails and counts.
---@param build build.Build
---@param tree build.Tree
---@param id string
---@return string[] passed
---@return checks.Result? failure
function gates.judge(build, tree, id)
  local own, illustrative = gates.own(build, id)
  local passed, results = {}, {}
  for group, commands in ipairs({ own, illustrative, gates.project(build, tree) }) do
    for _, command in ipairs(commands) do
      local options = { cwd = trees.dir(tree), env = gates.env(build, tree, id), task = id, illustrative = group == 2 }
      local result = results[command] or checks.run(command, options)
      passed[#passed + 1] = result.ok and not results[command] and command or nil
      results[command] = result
      if not result.ok and (group < 3 or build.state.green[command]) then
        gates.log_failure(result, id)
        return passed, result
      end
    end
  end
  return passed
end

---Makes the project's checks among `passed` count from now on. Call it only for work that is accepted.
---@param build build.Build
---@param passed string[]
function gates.note_green(build, passed)
  local is_project = list.set(list.concat(gates.named(build), { build.state.detected }))
  for _, command in ipairs(passed) do
    build.state.green[command] = is_project[command] or build.state.green[command]
  end
end

local TEST_FILE =
  [[(?i-u)(^|/)(tests?|specs?|__tests__|e2e)/.*\.\w+$|(^|/)(test[_-][^/]*|conftest\.py|[^/]*[._-](test|spec)s?\.\w+)$]]

---The files among `files` that took part in judging at `base`: tests, and the scripts that a check runs.
---@param base string? Without a commit to look in, new files are listed too.
---@param files string[]
---@param commands string[]
---@return string[]
function gates.judging_files(base, files, commands)
  local text = " " .. table.concat(commands, " ; ")
  local runners = { ["package.json"] = "[np]pm ", Makefile = "make " }
  local judging = list.filter(files, function(path)
    local is_run = (path:find("%.sh$") or path:find("%.py$")) and text:find(path, 1, true)
      or runners[path] and text:find(runners[path])
    local lower = path:lower()
    local may_be_test = (lower:find("test") or lower:find("spec") or lower:find("e2e")) and not lower:find("%.md$")
    return is_run or may_be_test and wf.re.find(path, TEST_FILE)
  end)
  if not (base and judging[1]) then
    return judging
  end
  local existed = list.set(git.split(git.run(wf.run.project, { "ls-tree", "-r", "-z", "--name-only", base })))
  return list.filter(judging, function(path)
    return existed[path]
  end)
end

return gates
