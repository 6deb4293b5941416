-- Waiting out usage limits. The waits are journalled, so a resumed run, and every lane, honours them.

local budget = require("wf.agent.budget")
local settings = require("wf.agent.settings")

local waits = {}

local LONGEST_BACKOFF = 10 * 60
local REASONS = { usage_limit = "is at its usage limit", unavailable = "is unavailable" }

---@class agent.Hold
---@field ends number
---@field since number When the first call in a row was turned away.
---@field tries integer
---@field kind agent.ErrorKind
---@field reason string?

---@param used agent.Agent
---@return string
local function label(used)
  return used.model and ("%s (%s)"):format(used.name, used.model) or used.name
end

---@param used agent.Agent
---@return string
local function key(used)
  return "/agent.hold:" .. label(used)
end

---@param hold agent.Hold
---@return string
local function reason(hold)
  return hold.reason or REASONS[hold.kind]
end

---Notes that `used` must be left alone for a while.
---@param used agent.Agent
---@param failure agent.Error
function waits.hold(used, failure)
  local now = wf.now()
  ---@type agent.Hold
  local hold = wf.checkpoint.get(key(used)) or { since = now, tries = 0, ends = 0, kind = failure.kind }
  -- Lanes that are turned away together count once.
  if hold.ends <= now then
    hold.tries = hold.tries + 1
  end
  local backoff = math.min(settings.backoff * 2 ^ (hold.tries - 1), LONGEST_BACKOFF) * (0.75 + math.random() / 2)
  local stated = failure.reset_at and failure.reset_at > now and failure.reset_at + 1
  hold.ends = math.max(hold.ends, stated or now + backoff)
  hold.kind, hold.reason = failure.kind, failure.reason
  wf.checkpoint.save({ [key(used)] = hold })
end

---Notes that `used` has answered.
---@param used agent.Agent
function waits.release(used)
  local hold = wf.checkpoint.get(key(used))
  if hold and hold.ends <= wf.now() then
    wf.checkpoint.save({ [key(used)] = wf.json.null })
  end
end

---@param used agent.Agent
---@param hold agent.Hold
local function sleep(used, hold)
  local left = hold.ends - wf.now()
  local ends = wf.time.format(left > 12 * 3600 and "%a %d %b %Y %H:%M %Z" or "%H:%M:%S", hold.ends)
  if hold.ends - hold.since > settings.max_wait then
    -- Forgotten, so that a resume tries at once: the person may have changed account or plan.
    wf.checkpoint.save({ [key(used)] = wf.json.null })
    wf.pause({
      reason = "budget",
      message = ("%s %s until %s, which is past the longest wait (agent.max_wait, %s)"):format(
        label(used),
        reason(hold),
        ends,
        wf.time.span(settings.max_wait)
      ),
      hint = "wf resume, after that time or with another --agent",
    })
  end
  local message = ("  %s %s; waiting %s, until %s"):format(label(used), reason(hold), wf.time.span(left), ends)
  wf.emit("wait", { message = message, agent = used.name, reason = reason(hold), ends = hold.ends })
  wf.sleep(math.max(0, math.min(left, budget.time_left())))
  budget.enforce()
end

---The first of the two that may be called, after sleeping if neither may be yet.
---@param primary agent.Agent
---@param fallback agent.Agent?
---@param patient boolean Whether to sleep.
---@return agent.Agent
---@return agent.Error? held Why it may not be called, for a caller that would not wait.
function waits.available(primary, fallback, patient)
  while true do
    local soonest, soonest_hold
    for _, candidate in ipairs({ primary, fallback }) do
      local hold = wf.checkpoint.get(key(candidate))
      if not hold or hold.ends <= wf.now() then
        if soonest then
          wf.log(("  %s %s, so %s stands in"):format(label(soonest), reason(soonest_hold), label(candidate)))
        end
        return candidate
      elseif not soonest or hold.ends < soonest_hold.ends then
        soonest, soonest_hold = candidate, hold
      end
    end
    if not patient then
      local message = ("%s %s"):format(label(soonest), reason(soonest_hold))
      return soonest, { kind = soonest_hold.kind, message = message, reset_at = soonest_hold.ends }
    end
    sleep(soonest, soonest_hold)
  end
end

return waits
