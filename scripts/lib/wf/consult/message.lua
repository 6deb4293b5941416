-- Finding the answer in what an agent printed.

local list = require("list")

local messages = {}

local DOCUMENT_FENCES = list.set({ "", "markdown", "md", "json" })
local SIGN_OFF =
  [[(?i)(?:\n+-{3,})?\n+(?:let me know|would you like|shall i|do you want me|i hope|hope this|feel free to)\b[^\n]*\z]]

---Line feeds only, and no byte-order mark or colours.
---@param text string
---@return string
local function plain(text)
  return wf.text.trim(wf.re.replace(text, [[\x{FEFF}|\x1b\[[0-9;?]*[A-Za-z]|\r(\n)]], "${1}"))
end

---What the agent itself said. A command may print its prompt first, which has a sample plan in it, or its reasoning.
---@param printed string
---@param call agent.Call
---@return string
function messages.own_words(printed, call)
  local text = plain(printed)
  for _, sent in ipairs({ call.prompt, call.briefing }) do
    local from, to = ("\n" .. text):find("\n" .. plain(sent), 1, true)
    text = from and text:sub(1, from - 1) .. text:sub(to --[[@as integer]]) or text
  end
  return wf.text.trim(wf.re.replace(text, [[(?s)\A\s*<think(?:ing)?>.*?</think(?:ing)?>]], ""))
end

---@param block wf.Block
---@return boolean
local function opens_document(block)
  return block.kind == "heading"
    or block.kind == "front_matter"
    or block.kind == "code"
      and DOCUMENT_FENCES[block.info]
      and wf.re.find(block.text, [[\A\s*(?:#|\{|---|- \[)]]) ~= nil
end

---The document in a message, without a fence or a tag around it, or chatter before its title or after its end.
---@param message string
---@param before string? The text that it revises, which may itself have had something before its title.
---@return string
function messages.document(message, before)
  local tagged = wf.re.find(message, [[(?ms)\A[^#]*?^<(?:proposed_)?plan\b[^>]*>(.*)</(?:proposed_)?plan>]])
  local text = wf.text.trim(tagged and tagged[1] or message)
  local sign_off = wf.re.find(text, SIGN_OFF)
  if sign_off and not (before or ""):find(sign_off.text:match("[^\n]*$"), 1, true) then
    text = text:sub(1, sign_off.from - 1)
  end
  local first = list.find(wf.markdown.outline(text), opens_document)
  local preamble = first and wf.text.trim(text:sub(1, first.from - 1))
  if not first or preamble ~= "" and before and before:find(preamble:match("[^\n]*"), 1, true) then
    return text
  end
  -- The plan's own fences would end the outer one early, so the last fence is taken as its end.
  local fenced = wf.re.find(text:sub(first.from), [[(?s)\A(?:`{3,}|~{3,})\w*[ \t]*\n(.*)\n(?:`{3,}|~{3,})]])
  return fenced and fenced[1] or first.level == 1 and text:sub(first.from) or text
end

return messages
