-- Noticing an agent that fails again and again in the same way without doing anything, which is no fault of its tasks.

local failures = require("wf.agent.failures")
local settings = require("wf.agent.settings")

local repeats = {}

---@class agent.Streak
---@field signature string
---@field count integer
---@field files table<string, string> For each task, how its files stood after its last failure.

local UNEXPLAINED = { failed = true, crash = true, timeout = true }
local STATUS = { "git", "--no-optional-locks", "status", "--porcelain", "-z", "-uall", "--no-renames" }
local MOST_FILES = 200

---The error without the ids, times and counts that differ from one call to the next.
---@param failure agent.Error
---@return string
local function signature_of(failure)
  return failure.kind .. wf.re.replace(failure.message, [[[\w-]*\d[\w-]*]], "#")
end

---A program that reports no tools shows only in the files whether it did anything.
---@param directory string
---@return string
local function fingerprint(directory)
  if not wf.which("git") then
    return ""
  end
  local options = { cwd = directory, log = false }
  local top, head = wf.exec({ "git", "rev-parse", "--show-toplevel", "HEAD" }, options).stdout:match("([^\n]*)(.*)")
  local status = wf.exec(STATUS, options).stdout
  local parts = { head, status }
  for path in status:gmatch("...([^\0]+)\0") do
    local is_reachable, stat = pcall(wf.fs.stat, top .. "/" .. path)
    table.insert(parts, is_reachable and stat and tostring(stat.modified) or "")
    if #parts > MOST_FILES then
      break
    end
  end
  return wf.text.hash(table.concat(parts, "\0"))
end

---@param used agent.Agent
---@param call agent.Call
---@param reply agent.Reply
---@return integer count How many calls in a row have ended as this one did, with nothing done.
local function count(used, call, reply)
  local run = wf.scope().root.locals
  local key = ("failures of %s %s %s"):format(used.command or used.name, used.model, call.role)
  if not (reply.error and UNEXPLAINED[reply.error.kind]) or reply.acted or used.adapter.scripted then
    run[key] = nil
    return 0
  end
  local signature = signature_of(reply.error)
  local task = tostring(call.task)
  local files = fingerprint(call.cwd or wf.run.project)
  local streak = run[key] ---@type agent.Streak?
  if not streak or streak.signature ~= signature or (streak.files[task] or files) ~= files then
    streak = { signature = signature, count = 0, files = {} }
  end
  streak.count = streak.count + 1
  streak.files[task] = files
  run[key] = streak
  return streak.count
end

---Gives a failure that keeps coming the kind that its words suggest, or in the end the kind `broken`.
---@param used agent.Agent
---@param call agent.Call
---@param reply agent.Reply
function repeats.review(used, call, reply)
  local times = count(used, call, reply)
  local limit = settings.max_repeats or 4 -- A user's copy of the settings from wf 0.1 lacks it.
  if times < 2 or limit == 0 then
    return
  end
  -- What a failing command prints may be a model's words, so it is believed only the second time.
  local suggested = failures.classify(reply.error.message)
  if suggested.kind ~= "failed" and suggested.kind ~= "overflow" and suggested.kind ~= "lost_conversation" then
    reply.error = suggested
  elseif times >= limit then
    reply.error = { kind = "broken", message = reply.error.message }
  end
end

return repeats
