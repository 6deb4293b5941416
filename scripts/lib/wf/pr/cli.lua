-- Running a forge's own command, `gh` or `glab`.

local list = require("list")
local remotes = require("wf.pr.remote")

local cli = {}

local TIMEOUT = "5m"
local OUTPUT_KEPT = 4 << 20

-- A person's settings for colour would spoil the JSON.
local ENV = {
  NO_COLOR = "1",
  CLICOLOR_FORCE = false,
  GH_FORCE_TTY = false,
  GH_PROMPT_DISABLED = "1",
  GH_NO_UPDATE_NOTIFIER = "1",
  GLAB_CHECK_UPDATE = "false",
}

---A failure is a result.
---@param argv (string|integer)[]
---@param stdin string?
---@return wf.ExecResult
function cli.try(argv, stdin)
  return wf.exec(argv, { env = ENV, stdin = stdin, timeout = TIMEOUT, keep = OUTPUT_KEPT, log = false })
end

---What a command that failed has said, on one line: glab wraps its errors.
---@param result wf.ExecResult
---@return string
function cli.complaint(result)
  local said = remotes.redact(result.stderr):gsub("%s+", " "):gsub("^ERROR ", "")
  return result.timed_out and "it timed out" or wf.text.head(said, 600)
end

---A failure stops the run.
---@param argv (string|integer)[]
---@param stdin string?
---@return string output
function cli.run(argv, stdin)
  local result = cli.try(argv, stdin)
  if result.ok then
    return result.stdout
  end
  local program, said = argv[1], cli.complaint(result)
  if result.code == 4 or wf.re.find(said, [[(?:HTTP|:) 401\b]]) then
    local message = ("%s is not logged in: %s"):format(program, said)
    wf.fail({ kind = "needs", message = message, hint = ("run `%s auth login`, and try again"):format(program) })
  end
  local command = table.concat(list.concat({ program, argv[2] }, argv[2] == "api" and {} or { argv[3] }), " ")
  return wf.fail({
    kind = "needs",
    message = ("`%s` failed: %s"):format(command, said),
    hint = "mend that, and try again",
  })
end

---@param argv (string|integer)[]
---@return any
function cli.json(argv)
  local output = cli.run(argv)
  local ok, value = pcall(wf.json.decode, output)
  return ok and type(value) == "table" and value
    or wf.fail({
      kind = "needs",
      message = ("`%s %s` printed no JSON: %s"):format(argv[1], argv[2], wf.text.head(remotes.redact(output), 200)),
      hint = "upgrade " .. argv[1],
    })
end

---The request whose address a command has printed last.
---@param output string
---@return pr.Request
function cli.created(output)
  local found = wf.re.find(output, [[(https?://\S+/(\d+))\s*\z]])
    or wf.fail({ kind = "needs", message = "the forge gave no address for the new request", hint = "run `wf pr` again" })
  return { url = found[1], number = math.tointeger(tonumber(found[2])), body = "" }
end

return cli
