-- What an agent says of its own work. A claim is never enough by itself.

local claims = {}

---@class task.Claim
---@field status "done"|"partial"|"no-change"|"blocked"|"none"|"error"
---@field text string The rest of the message: an account, a reason, a question or an error.
---@field error_kind agent.ErrorKind?
---@field is_free boolean? No call was made for it, so its rejection costs no attempt.

local TAG = [[(?i-u)<phase-status>\s*([a-z_ -]*?)\s*</phase-status>]]
local KNOWN = { done = true, partial = true, ["no-change"] = true, blocked = true }

---@param reply agent.Reply
---@return task.Claim
function claims.read(reply)
  if reply.error then
    return { status = "error", text = reply.error.message, error_kind = reply.error.kind }
  end
  local text, status = reply.text, nil
  if text:lower():find("<phase-status>", 1, true) then
    for _, match in ipairs(wf.re.find_all(text, TAG)) do
      -- STATUS is the prompt's placeholder, echoed.
      status = match[1] ~= "STATUS" and match[1]:lower():gsub("[_ ]", "-") or status
    end
    text = wf.re.replace(text, TAG, "")
  end
  status = status or reply.agent.adapter.implies_done and "done"
  return { status = KNOWN[status] and status or "none", text = wf.text.tail(wf.text.trim(text), 1500) }
end

return claims
