-- The shell that runs the commands which people write in plans and settings.

local shell = {}

---bash, since plans are mostly written for it; sh where there is none.
---@return string
function shell.program()
  return wf.which("bash") and "bash" or "sh"
end

---Says how a command that failed ended.
---@param result wf.ExecResult
---@return string kind `timeout`, `signal`, `not_found` or `exit_code`.
---@return string description
function shell.failure(result)
  if result.timed_out then
    local how = result.deadline == "idle" and "timed out, silent for too long, after " or "timed out after "
    return "timeout", how .. wf.time.span(result.seconds)
  elseif result.signal then
    return "signal", "was killed by signal " .. result.signal
  elseif result.code == 127 then
    return "not_found", "ended with exit code 127 (command not found)"
  end
  return "exit_code", "ended with exit code " .. tostring(result.code)
end

return shell
