-- What an agent says of its own work. A claim is never enough by itself.

local excerpts = require("wf.excerpts")
local list = require("list")

local claims = {}

---@class task.Claim
---@field status "done"|"partial"|"no-change"|"blocked"|"none"|"error"
---@field text string The rest of the message: an account, a reason, a question or an error.
---@field word string? What stood in the tag, if that is no status.
---@field notes string[]? For the agents of later phases.
---@field for_you string[]? For the person.
---@field subject string? What it suggests for its commit.
---@field error_kind agent.ErrorKind?
---@field is_free boolean? No call was made for it, so its rejection costs no attempt.

local TAG = [[(?i-u)<phase-status>\s*([a-z_ -]*?)\s*</phase-status>]]
local STATUSES = {
  done = "done",
  complete = "done",
  completed = "done",
  partial = "partial",
  ["no-change"] = "no-change",
  ["no-changes"] = "no-change",
  blocked = "blocked",
}
-- Code in backticks is matched too, so that a tag which is only mentioned there is passed over.
local ASIDE_TAG = [[(?i)`[^`\n]+`|<(/?)(notes|for[-_]you|commit[-_]subject)>]]
local LONGEST_ACCOUNT = 3000
local LONGEST_ASIDE = 8000

---Where the asides are. One that begins a line and is never closed runs to the next, or to the end.
---@param text string
---@return { name: string, from: integer, to: integer, content: string }[]
local function find_asides(text)
  local tags = list.filter(text:find("<", 1, true) and wf.re.find_all(text, ASIDE_TAG) or {}, function(match)
    return match[2]
  end)
  return list.map(tags, function(tag, index)
    local following = tags[index + 1] or { from = #text + 1 }
    local is_closed = following[1] == "/"
    local begins_line = tag.from == 1 or text:byte(tag.from - 1) == 10
    if tag[1] ~= "/" and (is_closed or begins_line) then
      return {
        name = tag[2]:lower():gsub("_", "-"),
        from = tag.from,
        to = is_closed and following.to or following.from - 1,
        content = wf.text.trim(text:sub(tag.to + 1, following.from - 1)),
      }
    end
  end)
end

---Whether it is the prompt's placeholder, echoed, or a way of saying nothing.
---@param content string
---@return boolean
local function is_empty(content)
  return content == "TEXT" or wf.re.find(content, [[(?i)\A\W*(none|nothing|n/a)?\W*\z]]) ~= nil
end

---Moves the asides from a message into the claim.
---@param text string
---@param claim task.Claim
---@return string rest
local function take_asides(text, claim)
  local rest, position = {}, 1
  for _, aside in ipairs(find_asides(text)) do
    table.insert(rest, text:sub(position, aside.from - 1))
    position = aside.to + 1
    local content = not is_empty(aside.content) and excerpts.start(aside.content, LONGEST_ASIDE)
    if content and aside.name == "commit-subject" then
      claim.subject = content:match("[^\r\n]*")
    elseif content then
      local field = aside.name == "notes" and "notes" or "for_you"
      claim[field] = list.concat(claim[field] or {}, { content })
    end
  end
  return table.concat(rest) .. text:sub(position)
end

---@param text string
---@return string? word What its last status tag holds.
---@return string rest
local function take_status(text)
  if not text:lower():find("<phase-status>", 1, true) then
    return nil, text
  end
  local word
  for _, match in ipairs(wf.re.find_all(text, TAG)) do
    -- STATUS is the prompt's placeholder, echoed.
    word = match[1] ~= "STATUS" and match[1]:lower():gsub("[_ ]", "-") or word
  end
  return word, wf.re.replace(text, TAG, "")
end

---@param reply agent.Reply
---@return task.Claim
function claims.read(reply)
  if reply.error then
    return { status = "error", text = reply.error.message, error_kind = reply.error.kind }
  end
  local claim = { status = "none", text = "" } ---@type task.Claim
  for _, earlier in ipairs(reply.earlier_texts or {}) do
    take_asides(select(2, take_status(earlier)), claim)
  end
  local word, text = take_status(reply.text)
  claim.text = excerpts.ending(wf.text.trim(take_asides(text, claim)), LONGEST_ACCOUNT)
  claim.status = STATUSES[word or reply.agent.adapter.implies_done and "done"] or "none"
  claim.word = claim.status == "none" and word ~= "" and word or nil
  -- An agent may take its question, or its reason, to be an aside.
  if claim.text == "" and claim.for_you and (claim.status == "blocked" or claim.status == "no-change") then
    claim.text = table.concat(claim.for_you, "\n")
  end
  return claim
end

return claims
