-- The words and signs with which people mark how a phase stands.

local list = require("list")
local word_set = require("wf.plan.word_set")

local markers = {}

---@class plan.Marker
---@field from integer
---@field to integer
---@field text string
---@field status plan.Status

local WORDS = {} ---@type table<string, plan.Status>
for status, words in pairs({
  done = "complete,completed,done,finished,implemented,shipped,merged,concluído,concluída,concluÍdo,concluÍda,"
    .. "completado,completada,terminé,terminÉ,erledigt,abgeschlossen,завершено,выполнено,已完成,完成,完了,완료",
  open = "not started,in progress,partial,partially,pending,todo,to do,planned,next,incomplete,implementing,wip,"
    .. "not yet,failed,ready,进行中,未开始,待开始,未完成",
  blocked = "blocked,on hold",
  skipped = "skipped,deferred,cancelled,canceled,abandoned,superseded,obsolete,postponed,descoped,跳过,已跳过",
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

---@param phrase string
---@return string pattern
local function opening(phrase)
  return "^" .. phrase .. " +()"
end

---Before a word for "done", these take it back.
local HEDGES = list.map({ "not yet", "to be", "not", "mostly", "nearly", "almost", "partially", "partly" }, opening)
---Before a status word, these leave it as it is.
local PREAMBLES = list.map({ "status ?:", "already", "fully" }, opening)
---A status word after one of these is part of a sentence.
local LEADS_ON = list.set({ "of", "be", "must", "when", "until", "to", "as", "at", "into", "from", "with" })
---Code after one of these is what the title is about.
local INTRODUCES = word_set("an the on in for by after before without and or not")
---So is code after an order that begins with one of these.
local ORDERS =
  word_set([[accept add append detect drop emit expect filter handle ignore log match parse print read recognise
  recognize remove render replace return save send show skip store strip support write yield]])
---Before one of these, a word for "done" states a condition: "done when".
local CONDITIONS = list.set({ "when", "once", "if" })

---Emoji and other symbols, but no letters of any script.
local SYMBOL = "[\xE2\xF0][\x80-\xBF]+"
local EMOJI_STYLE = "\u{fe0f}"
local CLOSING_BRACKETS = { "()(%b[])[%s*_`]*$", "()(%b())[%s*_]*$", "^.*()(（.*）)%s*$", "^.*()(【.*】)%s*$" }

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
  local is_ascii = utf8.len(text) == #text
  text = is_ascii and text or text:gsub("\u{a0}", spaces):gsub(SYMBOL, spaces):gsub(EMOJI_STYLE, spaces)
  return (text:gsub("[*_~`]", " "))
end

---@param plain string
---@param start integer
---@param phrases string[]
---@return integer? after Where the text goes on, if one of the phrases stands at `start`.
local function skip(plain, start, phrases)
  for _, phrase in ipairs(phrases) do
    local after = plain:match(phrase, start)
    if after then
      return after
    end
  end
end

---@param plain string
---@param start integer
---@return plan.Status?
---@return integer? to
local function word_at(plain, start)
  for _, pattern in ipairs({ "^%a+ +%a+", "^[%a\x80-\xFF]+" }) do
    local _, to = plain:find(pattern, start)
    local status = to and WORDS[plain:sub(start, to):gsub(" +", " ")]
    if status then
      return status, to
    end
  end
end

---The status that `text` begins with, as in "COMPLETE - see below", "✅ Done" or "3/5 done".
---@param text string
---@return plan.Status?
---@return string rest What follows the status word.
---@return integer? to Where that word ends.
function markers.read(text)
  local plain = markers.blank_out(text):lower():gsub("(%a)%-(%a)", "%1 %2")
  plain = plain:gsub("\xEF\xBC[\x81\x88\x89\x8C]", "   "):gsub("\xE3\x80[\x82\x90\x91]", "   ") -- ！（），。【】
  local start = plain:match("^%s*%[[x ]%]%s+()%a") or plain:match("^[%s%[(]*()")
  start = skip(plain, start, PREAMBLES) or start
  local part, whole, after_share = plain:match("^(%d+)[%%/](%d*)%s*()", start)
  local after_hedge = skip(plain, start, HEDGES)
  local status, to = word_at(plain, after_share or after_hedge or start)
  if status == "done" and (after_hedge or part and part ~= (whole == "" and "100" or whole)) then
    status = "open"
  elseif after_hedge then
    status, to = word_at(plain, start)
  end
  if status and to then
    local is_condition = status == "done" and CONDITIONS[plain:match("^ +(%a+)", to + 1)]
    return not is_condition and status or nil, plain:sub(to + 1), to
  end
  local signed, position = markers.sign(text)
  return position and position < start and signed or nil, plain
end

---What a bracket says. One in lower case must hold little else, or "(complete rewrite)" would be a status.
---@param text string With its brackets.
---@return plan.Status?
local function read_bracket(text)
  if text:find("^%[[ xX]%]$") then
    return text == "[ ]" and "open" or "done"
  end
  local status, rest, to = markers.read(text)
  local is_square = text:sub(1, 1) == "["
  local shouts = to and not text:sub(1, to):find("%l")
  local stands_out = shouts and (is_square or text:find("^%s+%l", to + 1)) or markers.sign(text)
  local is_remarked_on = rest:find("^ on .*%d") or is_square and rest:find("^ with ")
  return (stands_out or is_remarked_on or not rest:find("^%s*[%a\x80-\xFF]")) and status or nil
end

---Whether a sentence breaks off here, so that what follows is its object: "Set the state to".
---@param before string
---@return boolean
local function leads_on(before)
  return LEADS_ON[before:lower():match("(%a+)%s+$")] ~= nil
end

---Whether code that follows is a value, as in "Stop at `[DONE]`" or "Store `[DONE]`", unlike in "Data store `[DONE]`".
---@param before string
---@return boolean
local function takes_value(before)
  local earlier, word = before:lower():match("^(.-)(%a+)%s+$")
  if not word then
    return false
  end
  local begins_order = not earlier:find("%a[%s-]*$") or wf.re.find(earlier, [[\b(?:and|then)\s+$]]) ~= nil
  return LEADS_ON[word] or INTRODUCES[word] or begins_order and ORDERS[word] or false
end

---Words that end a title and say nothing but a status: "COMPLETE!", "NOT YET DONE" or "- Done 2030-01-01".
---@param text string
---@return plan.Marker?
local function read_closing_words(text)
  local dashed =
    text:gsub("\u{2014}", " - "):gsub("\u{2013}", " - "):gsub(" \xF0[\x80-\xBF][\x80-\xBF][\x80-\xBF]", " -   ")
  local plain = markers.blank_out(dashed):gsub("%s[%d/-]*%d%d%d%d[%d/-]*%s*$", ""):gsub("[%s!.]+$", "")
  local starts = {}
  for from in plain:gmatch("%s()%w") do
    starts[#starts + 1] = from
  end
  for index = math.max(#starts - 2, 1), #starts do
    local before, words = plain:sub(1, starts[index] - 1), plain:sub(starts[index])
    local is_set_off = before:find("%s[|-]%s+$")
    if is_set_off or not words:find("%l") then
      local status, rest = markers.read(words)
      local is_title = words:lower():find("^todo") or words:lower():find("^next") or words:lower():find("^ready")
      if status and rest == "" and not is_title and (is_set_off or not leads_on(before)) then
        local from = #text:sub(1, #before):gsub("[*_]+$", "") + 1
        return { from = from, to = #text, text = text:sub(from), status = status }
      end
    end
  end
end

---A marker with no brackets in `text`: "✅", "✅ COMPLETE (May)", "- Done" or "COMPLETE".
---@param text string
---@return plan.Marker?
local function read_bare(text)
  local status, from = markers.sign(text)
  if not from then
    return read_closing_words(text)
  end
  -- A word after the sign belongs to it only if it is a status, unlike in "🚧 Build the API".
  local worded, _, length = markers.read(text:sub(from))
  local after = length and text:match("^[*_!]*()", from + length) or text:match("^" .. SYMBOL .. "()", from)
  after = text:match("^" .. EMOJI_STYLE .. "()", after) or after
  return { from = from, to = after - 1, text = text:sub(from, after - 1), status = worded or status }
end

---@param text string
---@return integer? from
---@return string group
local function closing_bracket(text)
  for _, pattern in ipairs(CLOSING_BRACKETS) do
    local from, group = text:match(pattern)
    if from then
      return from, group
    end
  end
  return nil, ""
end

---The markers in a heading's title, in order.
---@param title string
---@return plan.Marker[]
function markers.find(title)
  local found, rest = {}, title
  while true do
    local from, group = closing_bracket(rest)
    local before_code = from and rest:sub(1, from - 1):match("^(.*)`$")
    local is_value = before_code and takes_value(before_code)
    local status = from and not is_value and read_bracket(group)
    if status then
      table.insert(found, 1, { from = from, to = from + #group - 1, text = group, status = status })
    elseif not from or markers.sign(group) then
      break
    end
    rest = rest:sub(1, from - 1)
  end
  -- One further in counts if it opens the title or no word follows it, unlike in "Add [DONE] markers".
  for from, group, after in (found[1] and "" or rest):gmatch("()(%b[])()") do
    local stands_apart = not rest:sub(1, from - 1):find("%w") or not rest:find("^%s*[%a`]", after)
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

---A bracket in a title that is no marker but may be meant as one: "[CLEARED]" or "(done in May)".
---@param title string Without its markers.
---@return string?
function markers.doubtful(title)
  local _, group = closing_bracket(title)
  local shouted = title:match("%[%u%u%u[%u _-]*%]")
  if shouted and (markers.read(shouted) or shouted:find("ED%]")) then
    return shouted
  elseif markers.read(group) == "done" and not group:lower():find("^.complete %a") then
    return group
  end
  return title:match(":[%l_]*check_mark:")
end

return markers
