-- As much of the shell's grammar as it takes to tell which programs a check runs, and how they are joined.

local list = require("list")

local syntax = {}

---One command of a pipeline. Positions are as `string.sub` takes them.
---@class checks.Stage
---@field words string[] Without quotes or redirections. A compound command, such as a loop, has none.
---@field from integer
---@field to integer

---@alias checks.Pipeline checks.Stage[]

---@class checks.Token
---@field kind "word"|"operator"|"redirection"
---@field text string
---@field from integer
---@field to integer

local OPENERS = list.set({ "(", "{", "if", "for", "while", "until" })
local CLOSERS = list.set({ ")", "}", "fi", "done" })
local PREFIXES = list.set({ "!", "then", "else", "elif", "do" })
-- These have a grammar of their own, so reading stops at them.
local UNREAD = list.set({ "case", "function", "select", "coproc", "<<" })
local WRAPPERS = list.set({ "env", "time", "timeout", "nice", "exec", "command" })

---The position after the character, quotation or substitution at `at`.
---@param text string
---@param at integer
---@param substitutions string[] Gains the commands of those that are passed.
---@param is_quoted boolean?
---@return integer
local function skip(text, at, substitutions, is_quoted)
  local first = text:sub(at, at)
  local opening = text:match("^%$%(", at) or not is_quoted and text:match('^[("]', at)
  if first == "\\" then
    return at + 2
  elseif first == "`" or first == "'" and not is_quoted then
    return (text:find(first, at + 1, true) or #text) + 1
  elseif not opening then
    return text:match("^%$%b{}()", at) or at + 1
  end
  local closing = opening == '"' and '"' or ")"
  local position = at + #opening
  while position <= #text and text:sub(position, position) ~= closing do
    position = skip(text, position, substitutions, closing == '"')
  end
  if opening == "$(" then
    table.insert(substitutions, text:sub(at + 2, position - 1))
  end
  return position + 1
end

---@param text string
---@param at integer
---@param substitutions string[]
---@return checks.Token
local function read_token(text, at, substitutions)
  local is_bracketed = text:find("^[<>(]%(", at)
  local redirection = text:match("^%d*[<>]+[&|]?", at) or text:match("^&>+", at)
  local operator = text:match("^&&", at) or text:match("^|[|&]", at) or text:match("^[|;&\n()]", at)
  local symbol = not is_bracketed and (redirection or operator)
  if symbol then
    return { kind = redirection and "redirection" or "operator", text = symbol, from = at, to = at + #symbol - 1 }
  end
  local position = is_bracketed and skip(text, text:find("(", at, true) or at, substitutions) or at
  while text:find("^[^%s|;&<>()]", position) do
    position = skip(text, position, substitutions)
  end
  return { kind = "word", text = text:sub(at, position - 1), from = at, to = position - 1 }
end

---@param text string
---@return checks.Token[]
---@return string[] substitutions
local function tokenize(text)
  local tokens, substitutions = {}, {}
  local at = 1
  local is_condition = false
  while at <= #text do
    local gap = text:match("^[^%S\n]+", at) or text:match("^\\\n", at) or text:match("^#[^\n]*", at)
    if gap then
      at = at + #gap
    else
      local token = read_token(text, at, substitutions)
      -- Between `[[` and `]]`, bars and brackets belong to the condition.
      is_condition = token.text == "[[" or is_condition and token.text ~= "]]"
      if token.kind == "word" or not is_condition then
        table.insert(tokens, token)
      end
      at = token.to + 1
    end
  end
  return tokens, substitutions
end

---The pipelines of a shell command at any depth, as far as they can be read with certainty.
---@param text string
---@return checks.Pipeline[]
---@return string[] substitutions The commands in its `$(...)`.
function syntax.pipelines(text)
  local tokens, substitutions = tokenize(text)
  local finished, enclosing, pipeline = {}, {}, {}
  local stage ---@type checks.Stage?

  ---@param token checks.Token
  ---@return checks.Stage
  local function extend(token)
    if not stage then
      stage = { words = {}, from = token.from, to = token.to }
      table.insert(pipeline, stage)
    end
    stage.to = token.to
    return stage
  end
  local function finish()
    if pipeline[1] then
      table.insert(finished, pipeline)
    end
    pipeline, stage = {}, nil
  end

  for index, token in ipairs(tokens) do
    local word = token.text
    local is_first = stage == nil
    local is_keyword = is_first or token.kind ~= "word" or word == "{"
    if is_keyword and (UNREAD[word] or OPENERS[word] and not is_first or CLOSERS[word] and not enclosing[1]) then
      return finished, substitutions
    elseif is_keyword and OPENERS[word] then
      extend(token)
      table.insert(enclosing, pipeline)
      pipeline, stage = {}, nil
    elseif is_keyword and CLOSERS[word] then
      finish()
      pipeline = table.remove(enclosing)
      stage = pipeline[#pipeline]
      extend(token)
    elseif word == "|" or word == "|&" then
      stage = nil
    elseif token.kind == "operator" then
      -- A line may break after a bar.
      if stage or word ~= "\n" then
        finish()
      end
    elseif token.kind == "redirection" or index > 1 and tokens[index - 1].kind == "redirection" then
      extend(token)
    elseif not (is_first and PREFIXES[word]) then
      table.insert(extend(token).words, (word:gsub("[\"'\\]", "")))
    end
  end
  finish()
  return finished, substitutions
end

---The words from the program on: without assignments, and without a wrapper such as `timeout 60`.
---@param words string[]
---@return string[]
function syntax.invocation(words)
  for index, word in ipairs(words) do
    if not (WRAPPERS[word] or word:find("^[%w_]+=") or word:find("^%-") or word:find("^%d+%a?$")) then
      return table.move(words, index, #words, 1, {})
    end
  end
  return {}
end

---Every simple command, those in substitutions too, as `syntax.invocation` gives it.
---@param text string
---@return string[][]
function syntax.invocations(text)
  local pipelines, substitutions = syntax.pipelines(text)
  for _, inner in ipairs(substitutions) do
    pipelines = list.concat(pipelines, (syntax.pipelines(inner)))
  end
  local all = {}
  for _, pipeline in ipairs(pipelines) do
    for _, stage in ipairs(pipeline) do
      local words = syntax.invocation(stage.words)
      if words[1] then
        table.insert(all, words)
      end
    end
  end
  return all
end

return syntax
