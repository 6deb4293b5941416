-- The words and signs with which people mark how a phase stands. Internal.

local markers = {}

---@class plan.Marker
---@field from integer
---@field to integer
---@field text string
---@field status plan.Status

local WORDS = {} ---@type table<string, plan.Status>
for status, words in pairs({
  done = "complete,completed,done,finished,implemented,concluído,concluída,completado,completada,terminé,erledigt,"
    .. "已完成,完成,完了,완료",
  open = "not started,in progress,partial,partially,pending,todo,to do,planned,next,incomplete,implementing,wip,"
    .. "not complete,not completed,not done,failed,ready,进行中,未开始,待开始,未完成",
  blocked = "blocked,on hold",
  skipped = "skipped,deferred,cancelled,canceled,abandoned,superseded,obsolete,postponed,跳过,已跳过",
}) do
  for word in words:gmatch("[^,]+") do
    WORDS[word] = status
  end
end

local SIGNS = {} ---@type table<string, plan.Status>
for status, signs in pairs({
  done = "✅✓✔☑",
  open = "⏳🔄🚧⬜🔜🔲☐❌",
  blocked = "⛔",
  skipped = "⏭",
}) do
  for sign in signs:gmatch(utf8.charpattern) do
    SIGNS[sign] = status
  end
end

---Emoji and other symbols, but no letters of any script.
local SYMBOL = "[\xE2\xF0][\x80-\xBF]+"
local EMOJI_STYLE = "\u{fe0f}"

---@param text string
---@return plan.Status?
---@return integer? position
function markers.sign(text)
  for position, symbol in text:gmatch("()(" .. SYMBOL .. ")") do
    if SIGNS[symbol] then
      return SIGNS[symbol], position --[[@as integer]]
    end
  end
end

---`text` with spaces for its symbols and emphasis, byte for byte.
---@param text string
---@return string
function markers.blank_out(text)
  local function spaces(found)
    return (" "):rep(#found)
  end
  return (text:gsub("\u{a0}", spaces):gsub(SYMBOL, spaces):gsub(EMOJI_STYLE, spaces):gsub("[*_~`]", " "))
end

---The status that `text` begins with, as in "COMPLETE - see below" or "✅ Done".
---@param text string
---@return plan.Status?
---@return string rest What follows the status word.
---@return integer? to Where that word ends.
function markers.read(text)
  local plain = markers.blank_out(text):lower():gsub("(%a)%-(%a)", "%1 %2")
  local share, start = plain:match("^[%s%[(]*(%d+)%%%s*()")
  start = start or plain:match("^[%s%[(]*()")
  for _, pattern in ipairs({ "^%a+ +%a+", "^[%a\x80-\xFF]+" }) do
    local _, to = plain:find(pattern, start)
    local status = to and WORDS[plain:sub(start, to):gsub(" +", " ")]
    if status then
      return share and share ~= "100" and "open" or status, plain:sub(to + 1), to
    end
  end
  local status, position = markers.sign(text)
  return position and position < start and status or nil, plain
end

---What a bracket says. One in lower case must hold little else, or "(complete rewrite)" would be a status.
---@param text string With its brackets.
---@return plan.Status?
local function read_bracket(text)
  if text:find("^%[[ xX]%]$") then
    return text == "[ ]" and "open" or "done"
  end
  local status, rest, to = markers.read(text)
  local shouts = to and not text:sub(1, to):find("%l") and text:sub(1, 1) == "["
  return (shouts or markers.sign(text) or not rest:find("^%s*[%a\x80-\xFF]")) and status or nil
end

---A marker with no brackets at the end of `text`: "✅", "✅ COMPLETE (May)", "- Done" or "COMPLETE".
---@param text string
---@return plan.Marker?
local function read_bare(text)
  local status, from = markers.sign(text)
  if from then
    -- A word after the sign belongs to it only if it is a status, unlike in "🚧 Build the API".
    local worded, _, length = markers.read(text:sub(from))
    local after = length and text:match("^[*_]*()", from + length) or text:match("^" .. SYMBOL .. "()", from)
    after = text:match("^" .. EMOJI_STYLE .. "()", after) or after
    return { from = from, to = after - 1, text = text:sub(from, after - 1), status = worded or status }
  end
  local plain = markers.blank_out(text:gsub("\u{2014}", " - "):gsub("\u{2013}", " - "))
  for _, pattern in ipairs({ "%s()%u+ %u+%s*$", "%s()%u+%s*$", "%s%-%s+()%a[%a ]*$" }) do
    from = plain:match(pattern)
    local word = from and wf.text.trim(plain:sub(from)):lower()
    if WORDS[word] and word ~= "todo" and word ~= "next" and word ~= "ready" then
      from = #text:sub(1, from - 1):gsub("[*_]+$", "") + 1
      return { from = from, to = #text, text = text:sub(from), status = WORDS[word] }
    end
  end
end

---The markers in a heading's title, in order.
---@param title string
---@return plan.Marker[]
function markers.find(title)
  local found, rest = {}, title
  while true do
    local from, group = rest:match("()(%b[])[%s*_]*$")
    if not from then
      from, group = rest:match("()(%b())[%s*_]*$")
    end
    local status = from and read_bracket(group)
    if status then
      table.insert(found, 1, { from = from, to = from + #group - 1, text = group, status = status })
    elseif not from or markers.sign(group) then
      break
    end
    rest = rest:sub(1, from - 1)
  end
  -- One further in counts if it opens the title or no word follows it, unlike in "Add [DONE] markers".
  for from, group, after in (found[1] and "" or rest):gmatch("()(%b[])()") do
    local stands_apart = not rest:sub(1, from - 1):find("%w") or not rest:find("^%s*[%l`]", after)
    local status = stands_apart and read_bracket(group)
    if status then
      return { { from = from, to = after - 1, text = group, status = status } }
    end
  end
  local bare = read_bare(rest:match("^(.*%S)") or "")
  if bare then
    table.insert(found, 1, bare)
  end
  return found
end

return markers
