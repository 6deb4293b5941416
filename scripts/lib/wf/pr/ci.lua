-- Waiting for CI on one commit, and reading the logs of what failed.

local branches = require("wf.branch")
local cli = require("wf.pr.cli")
local list = require("list")
local publishing = require("wf.pr.publishing")
local remotes = require("wf.pr.remote")
local settings = require("wf.pr.settings")

local ci = {}

local FIRST_WAIT = 5
local MOST_FAILED_LOOKS = 5
local LOG_ENDING = 8000
local MOST_ERROR_LINES = 30

---@param checks pr.Check[]
---@param state string
---@return pr.Check[]
function ci.having(checks, state)
  return list.filter(checks, function(check)
    return check.state == state
  end)
end

---It waits for every check before it calls any red. Checks that were all skipped are none.
---@param checks pr.Check[]
---@return "pending"|"failed"|"stalled"|"passed"|"none"
local function verdict_of(checks)
  return list.find({ "pending", "failed", "stalled", "passed" }, function(state)
    return ci.having(checks, state)[1]
  end) or "none"
end

---One look. A network that is down for a while is no reason to stop.
---@param job pr.Job
---@return pr.Status
local function look(job)
  local failures = 0
  while true do
    local ok, status, tip = pcall(function()
      return job.forge.status(job.request, job.commit), remotes.tip(job.remote, job.branch)
    end)
    if ok and not status.is_open then
      publishing.stop_as_closed(job.request.url)
    elseif ok and tip ~= job.commit then
      remotes.stop_as_moved(job.remote, job.branch, tip)
    elseif ok then
      return status
    end
    local failure = status --[[@as wf.Error]]
    failures = failures + 1
    if failure.kind ~= "needs" or failures == MOST_FAILED_LOOKS then
      wf.fail(failure)
    end
    wf.log(("  %s; trying again"):format(failure.message))
    wf.sleep(settings.poll)
  end
end

---Waits until CI has an answer on the job's commit, or the time for one is up.
---@param job pr.Job
---@return "pending"|"failed"|"stalled"|"passed"|"none" verdict
---@return pr.Status status
function ci.wait(job)
  wf.log(("Waiting for CI on %s"):format(branches.short(job.commit)))
  local began, wait, green_checks = wf.now(), FIRST_WAIT, nil
  while true do
    local status = look(job)
    local verdict, waited = verdict_of(status.checks), wf.now() - began
    -- A quick check may pass before the slow ones have appeared, so green must be seen twice.
    local is_settled = verdict == "failed"
      or verdict == "stalled"
      or verdict == "passed" and green_checks == #status.checks
      or verdict == "none" and waited >= settings.grace
      or verdict == "pending" and settings.timeout > 0 and waited >= settings.timeout
    if is_settled then
      return verdict, status
    end
    green_checks = verdict == "passed" and #status.checks or nil
    local pending = #ci.having(status.checks, "pending")
    wf.log(("  %d of %d checks have finished"):format(#status.checks - pending, #status.checks), "progress")
    wf.sleep(math.max(1, math.min(wait, settings.poll)))
    wait = wait * 2
  end
end

---The part of a log that says what failed: its end, and earlier lines that speak of errors.
---@param log string
---@return string
local function excerpt(log)
  local text = wf.re.replace(wf.text.printable(log), [[(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?]], "")
  -- GitHub's runner goes on to tidy up, at length, after the step that failed.
  text = wf.text.trim(text:match("^.*\n##%[error%][^\n]*") or text)
  local ending, earlier = wf.text.tail(text, LOG_ENDING), {}
  for line in text:sub(1, #text - #ending):gmatch("([^\n]+)\n") do
    if wf.re.find(line, [[(?i)\b(?:error|fail|failed|not ok|panicked)\b]]) then
      table.insert(earlier, wf.text.head(line, 300))
    end
    if #earlier == MOST_ERROR_LINES then
      break
    end
  end
  return table.concat(list.concat(earlier, { ending }), "\n")
end

---What an agent is shown of a failed check. Nothing in it can close the tag that holds it.
---@param job pr.Job
---@param check pr.Check
---@return { name: string, log: string }
function ci.evidence(job, check)
  local result = check.job and job.forge.log(check)
  local log = result and result.ok and excerpt(result.stdout)
  if not log then
    local cause = result and cli.complaint(result) or "it is at " .. (check.url or "no address")
    log = ("wf cannot read the log of %s: %s"):format(check.name, cause)
    wf.log(log, "warn")
  end
  local name = wf.text.head((wf.text.printable(check.name):gsub('[%s"<>]+', " ")), 200)
  return { name = name, log = wf.re.replace(log, "(?i)<(/?failed-check)", "< ${1}") }
end

return ci
