-- Commands whose success is evidence.

local detection = require("wf.checks.detection")
local pipelines = require("wf.checks.pipelines")
local places = require("wf.places")
local shell = require("wf.shell")
local turns = require("wf.turns")

local checks = {}

---Internal. A copy of this library from wf 0.1 does not.
checks.uses_places = true

---The project's checks: shell commands that must pass before a phase is accepted. `--check` replaces them.
---@type string[]
checks.configured = wf.settings("checks", {}, "list")

---How checks are found and run. See docs/checks.md.
checks.settings = wf.settings("check", {
  ---The time limit for one run of one check.
  timeout = "30m",
  ---When no check is named, use the project's usual test command.
  detect = true,
  ---The ids of phases whose `**Testing**:` blocks are not to be run, even with `--plan-checks`.
  waive = {},
  ---How many checks may run at the same time, in all lanes together; 0 is no limit.
  at_once = 0,
}, { timeout = "duration", at_once = "count" })

local OUTPUT_KEPT = 6000

---@class checks.Result
---@field command string The shell command.
---@field ok boolean Whether it passed.
---@field kind string? How it failed: `exit_code`, `not_found`, `timeout`, `signal` or `fail_marker`.
---@field failure string? The same in words.
---@field output string The end of what it printed.
---@field folder string? Internal. The folder that it ran in, if that is not the root.

---The usual test command of the project in `dir`.
---@param dir string
---@return string?
function checks.detect(dir)
  local path = wf.fs.relative(dir)
  local is_outside = path:sub(1, 1) == "/"
  return detection.command(is_outside and path or wf.fs.absolute("."), is_outside and "." or path)
end

---@param command string
---@return string
function checks.name(command)
  local first, more = wf.text.trim(command):match("^([^\n]*)(\n?)")
  return wf.text.head(first, 100) .. (more ~= "" and " …" or "")
end

---Internal. How many checks may run at the same time.
---@return number
function checks.most_at_once()
  return checks.settings.at_once == 0 and math.huge or checks.settings.at_once
end

---Waits until another check may run. All the workflows of a run count together.
---@return table turn
local function take_turn()
  local run = wf.scope().root.locals
  run.check_turn = run.check_turn or turns.new()
  return run.check_turn(checks.most_at_once())
end

---@class checks.Options
---@field cwd string? The directory to run in; the project's root by default.
---@field env table<string, string|integer>? More environment variables.
---@field task string? The phase that it judges.
---@field illustrative boolean? A block that is judged by the FAIL markers that it echoes, if it has any.
---@field folder string? Internal. What `cwd` is called in the project, if that is not the root.
---@field is_repeat boolean? Internal. It has just failed on the same files.
---@field is_trial boolean? Internal. It runs on a copy that lacks files on purpose, so no report should count it.

---The lines of a long output that speak of errors and are not in its end. A suite may go on well after it has failed.
---@param log string
---@param ending string
---@return string
local function earlier_errors(log, ending)
  local argv = { "grep", "-a", "-i", "-w", "-m", "20", "-E", "error|fail|failed|not ok|panicked", log }
  local lines = {}
  for line in wf.text.printable(wf.exec(argv, { log = false }).stdout):gmatch("[^\n]+") do
    table.insert(lines, not ending:find(line, 1, true) and wf.text.head(line, 200) or nil)
  end
  return lines[1] and ("Earlier lines that speak of errors:\n%s\n\n"):format(table.concat(lines, "\n")) or ""
end

local OPTIONS = {
  cwd = "string",
  env = "table",
  task = "string|number",
  illustrative = "boolean",
  folder = "string",
  is_repeat = "boolean",
  is_trial = "boolean",
}

---Runs a shell command as a check, within `check.timeout`, and tells displays of it. A pipeline that ends in a
---display filter, such as `tail`, is judged by the command before that.
---@param command string
---@param options checks.Options?
---@return checks.Result
function checks.run(command, options)
  wf.check_options("checks.run", options, OPTIONS)
  options = options or {}
  local by_markers = options.illustrative and wf.re.find(command, [[(?:echo|printf)\b[^\n]*FAIL]]) ~= nil
  local argv = { shell.program(), options.illustrative and not by_markers and "-ec" or "-c", pipelines.script(command) }
  local marker
  local _ <close> = take_turn()
  wf.emit("activity", {
    level = "progress",
    message = "  checking: " .. checks.name(command),
    task = options.task,
    tool = "check",
    text = checks.name(command),
  })
  local ran = places.exec(argv, {
    cwd = options.cwd,
    env = options.env,
    timeout = checks.settings.timeout,
    merge_stderr = true,
    keep = 2 * OUTPUT_KEPT,
    label = "check",
    on_line = by_markers and function(line)
      marker = marker or line:find("%f[%w]FAIL") and wf.text.head(line, 200)
    end or nil,
  }, { role = "check" })
  local result = { command = command, output = wf.text.tail(wf.text.trim(wf.text.printable(ran.stdout)), OUTPUT_KEPT) }
  if marker then
    result.kind, result.failure = "fail_marker", "printed " .. marker
  elseif not ran.ok and not (by_markers and ran.code and not ran.timed_out) then
    result.kind, result.failure = shell.failure(ran)
  end
  if result.kind and #ran.stdout > OUTPUT_KEPT and ran.log then
    result.output = earlier_errors(ran.log, result.output) .. result.output
  end
  result.ok, result.folder = result.kind == nil, options.folder
  wf.emit(options.is_trial and "log" or "check", {
    level = "detail",
    message = ("  check `%s` %s"):format(checks.name(command), result.failure or "passed"),
    task = options.task,
    command = command,
    dir = options.folder,
    ok = result.ok,
    flaky = result.ok and options.is_repeat or nil,
    failure = result.failure,
    output = result.output,
    seconds = ran.seconds,
  })
  return result
end

---What failed and its output, for a person or an agent.
---@param result checks.Result
---@return string
function checks.explain(result)
  local place = result.folder and (", run in %s,"):format(result.folder) or ""
  local headline = ("the check `%s`%s %s"):format(checks.name(result.command), place, result.failure)
  return result.output == "" and headline or ("%s\n%s"):format(headline, result.output)
end

return checks
