-- What an agent has said of a task over all its calls. A later reply seldom repeats an earlier one.

local list = require("list")

local remarks = {}

---@class task.Remarks
---@field account string? The latest, for the commit's body.
---@field subject string? Likewise.
---@field notes string[]?
---@field for_you string[]?

---@param known string[]?
---@param said string[]?
---@return string[]
function remarks.new_among(known, said)
  local is_known = list.set(known or {})
  return list.filter(said or {}, function(text)
    local is_new = not is_known[text]
    is_known[text] = true
    return is_new
  end)
end

---@param known string[]?
---@param said string[]?
---@return string[]?
local function joined(known, said)
  return said and list.concat(known or {}, remarks.new_among(known, said)) or known
end

---@param known task.Remarks?
---@param claim task.Claim
---@param is_afterthought boolean? It may only add to the account before it, so the fuller of the two stands.
---@return task.Remarks
function remarks.add(known, claim, is_afterthought)
  known = known or {}
  local account = known.account
  local is_account = claim.text ~= "" and claim.status ~= "error" and claim.status ~= "blocked"
  if is_account and not (is_afterthought and #(account or "") > #claim.text) then
    account = claim.text
  end
  return {
    account = account,
    subject = claim.subject or known.subject,
    notes = joined(known.notes, claim.notes),
    for_you = joined(known.for_you, claim.for_you),
  }
end

return remarks
