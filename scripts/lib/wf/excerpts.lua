-- Shortening prose for a reader: between thoughts where that can be done, and never without saying so.

local excerpts = {}

---Where a thought ends, best first.
local BREAKS = { "\n%s*\n", "[.!?]%s", "\n", " " }
local CUT = "\n[wf left out the remaining %d bytes]"
---Less than this says too little to be worth showing.
local SHORTEST = 200
---The blank line between two texts.
local GAP = 2

---The start of the text in at most `bytes`, which include a remark on what is missing.
---@param text string
---@param bytes integer
---@return string
function excerpts.start(text, bytes)
  if #text <= bytes then
    return text
  end
  local kept = wf.text.head(text, math.max(bytes - #CUT:format(#text) - #"…", 0))
  for _, pattern in ipairs(BREAKS) do
    local last = kept:match("^.*()" .. pattern)
    if last and last > #kept // 2 then
      kept = wf.text.trim(kept:sub(1, last))
      break
    end
  end
  return kept .. CUT:format(#text - #kept)
end

---The end of the text in about `bytes`, after an ellipsis if there was more.
---@param text string
---@param bytes integer
---@return string
function excerpts.ending(text, bytes)
  if #text <= bytes then
    return text
  end
  local kept = wf.text.tail(text, bytes)
  for _, pattern in ipairs(BREAKS) do
    local _, last = kept:find(pattern)
    if last and last < #kept // 2 then
      return "… " .. wf.text.trim(kept:sub(last + 1))
    end
  end
  return kept
end

---Shares `room` among texts, the most important first. If they do not all fit, no long one may crowd out the rest.
---@param texts string[]
---@param room integer In bytes.
---@return table<integer, string> shown By their places in `texts`. One that did not fit is absent.
---@return integer left What remains of the room.
function excerpts.fit(texts, room)
  local is_tight = #table.concat(texts) + GAP * #texts > room
  local most = is_tight and math.max(room // math.min(#texts, 3) - GAP, SHORTEST) or room
  local shown = {}
  for index, text in ipairs(texts) do
    local excerpt = excerpts.start(text, most)
    if #excerpt + GAP <= room then
      shown[index] = excerpt
      room = room - #excerpt - GAP
    end
  end
  return shown, room
end

return excerpts
