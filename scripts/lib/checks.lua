-- Commands whose success is evidence.

local shell = require("wf.shell")

local checks = {}

---The project's checks, when no `--check` is given.
---@type string[]
checks.configured = wf.settings("checks", {}, "list")

checks.settings = wf.settings("check", {
  timeout = "30m",
  detect = true, -- with no check named, use the project's usual test command
  waive = {}, -- ids of phases whose illustrative blocks `--plan-checks` leaves out
}, { timeout = "duration" })

local OUTPUT_KEPT = 6000

---@class checks.Result
---@field command string
---@field ok boolean
---@field kind string? How it failed: `exit_code`, `not_found`, `timeout`, `signal` or `fail_marker`.
---@field failure string? The same in words.
---@field output string The end of what it printed.

---@param path string
---@return string
local function contents(path)
  local ok, text = pcall(wf.fs.read, path)
  return ok and text or ""
end

---The usual test command of the project in `dir`.
---@param dir string
---@return string?
function checks.detect(dir)
  local has = {}
  for _, name in ipairs(wf.fs.list(dir)) do
    has[name] = true
  end
  local script = has["package.json"] and wf.re.find(contents(dir .. "/package.json"), [["test"\s*:\s*"([^"]+)]])
  if has["Cargo.toml"] then
    return "cargo test"
  elseif has["go.mod"] then
    return "go test ./..."
  elseif script and not script.text:find("echo \\$") then
    return has["pnpm-lock.yaml"] and "pnpm test" or has["yarn.lock"] and "yarn test" or "npm test"
  elseif
    has["pytest.ini"]
    or has["conftest.py"]
    or has["pyproject.toml"] and contents(dir .. "/pyproject.toml"):find("pytest")
  then
    return has["uv.lock"] and "uv run pytest" or "python3 -m pytest"
  elseif has["Makefile"] and ("\n" .. contents(dir .. "/Makefile")):find("\ntest%s*:") then
    return "make test"
  end
end

---@param command string
---@return string
function checks.name(command)
  local first, more = wf.text.trim(command):match("^([^\n]*)(\n?)")
  return wf.text.head(first, 100) .. (more ~= "" and " …" or "")
end

---@class checks.Options
---@field cwd string?
---@field env table<string, string|integer>?
---@field task string? The phase that it judges.
---@field illustrative boolean? A block that is judged by the FAIL markers that it echoes, if it has any.

---Runs a shell command as a check, within `check.timeout`, and tells displays of it.
---@param command string
---@param options checks.Options
---@return checks.Result
function checks.run(command, options)
  local by_markers = options.illustrative and wf.re.find(command, [[(?:echo|printf)\b[^\n]*FAIL]]) ~= nil
  local argv = { shell.program(), options.illustrative and not by_markers and "-ec" or "-c", command }
  local marker
  wf.emit("activity", {
    level = "progress",
    message = "  checking: " .. checks.name(command),
    task = options.task,
    tool = "check",
    text = checks.name(command),
  })
  local ran = wf.exec(argv, {
    cwd = options.cwd,
    env = options.env,
    timeout = checks.settings.timeout,
    merge_stderr = true,
    keep = 2 * OUTPUT_KEPT,
    label = "check",
    on_line = by_markers and function(line)
      marker = marker or line:find("%f[%w]FAIL") and wf.text.head(line, 200)
    end or nil,
  })
  local result = { command = command, output = wf.text.tail(wf.text.trim(wf.text.printable(ran.stdout)), OUTPUT_KEPT) }
  if marker then
    result.kind, result.failure = "fail_marker", "printed " .. marker
  elseif not ran.ok and not (by_markers and ran.code and not ran.timed_out) then
    result.kind, result.failure = shell.failure(ran)
  end
  result.ok = result.kind == nil
  wf.emit("check", {
    level = "detail",
    message = ("  check `%s` %s"):format(checks.name(command), result.failure or "passed"),
    task = options.task,
    command = command,
    ok = result.ok,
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
  local headline = ("the check `%s` %s"):format(checks.name(result.command), result.failure)
  return result.output == "" and headline or ("%s\n%s"):format(headline, result.output)
end

return checks
