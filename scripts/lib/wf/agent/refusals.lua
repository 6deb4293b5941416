-- Failures that neither waiting nor another attempt can mend: the fallback takes over, or the run stops.
-- Nothing here is journalled, so a resume tries the agent again.

local list = require("list")
local scope = require("wf.scope")

local refusals = {}

---@type table<agent.ErrorKind, { says: string, remedy: string?, falls_back: boolean?, reason: string? }>
local KINDS = {
  credentials = { says = "was refused for its credentials" },
  model = { says = "cannot use its model", remedy = "name another with --model or agent.model" },
  account = {
    says = "was refused for its account",
    remedy = "see to the account's credit, limits or access, or choose another with --agent",
    falls_back = true,
  },
  broken = {
    says = "keeps failing in the same way without doing anything",
    remedy = "mend what it reports, or choose another with --agent",
    falls_back = true,
    reason = "stuck",
  },
}

---@param used agent.Agent
---@return string
local function key(used)
  return ("set aside %s %s"):format(used.command or used.name, used.model)
end

---@param failure agent.Error?
---@return boolean
function refusals.is_one(failure)
  return failure ~= nil and KINDS[failure.kind] ~= nil
end

---Those that have not been set aside; if all have, they get another try.
---@param candidates agent.Agent[]
---@return agent.Agent[]
function refusals.remaining(candidates)
  local run = wf.scope().root.locals
  local remaining = list.filter(candidates, function(candidate)
    return not run[key(candidate)]
  end)
  return remaining[1] and remaining or candidates
end

---Sets `used` aside for the rest of this session if another candidate can take over. Otherwise it stops the run.
---@param used agent.Agent
---@param failure agent.Error
---@param candidates agent.Agent[]
function refusals.settle(used, failure, candidates)
  local kind = KINDS[failure.kind]
  local run = wf.scope().root.locals
  -- The agent's own words belong on the first line, which is all that some displays show.
  local said = failure.message:gsub("\n", ": ", 1)
  local message = ("%s %s: %s"):format(used.name, kind.says, said)
  local other = kind.falls_back
    and list.find(candidates, function(candidate)
      return key(candidate) ~= key(used) and not run[key(candidate)]
    end)
  if not other then
    local remedy = kind.remedy or used.adapter.login or "log in to the agent"
    wf.fail({ kind = "agent_error", reason = kind.reason, message = message, hint = remedy .. "; then run `wf resume`" })
  elseif not run[key(used)] then
    run[key(used)] = true
    scope.notice("%s stands in, since %s", other.name, wf.text.head(message, 400))
  end
end

return refusals
