-- Telling a command from the files, names and values that a sentence also puts in backticks.
--
-- It goes by the text alone, never by what is installed, so that a plan has the same checks all through a run.

local list = require("list")
local word_set = require("wf.plan.word_set")

local commands = {}

local PROGRAMS = word_set([[
  bash bazel biome black bun bundle bunx cabal cargo cat cd clang cmake cmp composer ctest curl dart deno diff docker
  dotnet dune env eslint find flake8 flutter gcc git go gofmt golangci-lint gradle grep helm java jest jq just kubectl
  lake ls lua make mix mvn mypy ninja nix node nox npm npx nvim perl php phpunit pip playwright pnpm poetry pre-commit
  prettier pyright pytest python rake rg rspec rubocop ruby ruff sbt sh shellcheck stack swift terraform test tox tsc uv
  uvx vitest wc xcodebuild yarn zig
]])
---Programs whose name, standing alone in a sentence, is more likely to be a word.
local NEEDS_ARGUMENTS = word_set("bash cat cd diff env find git go grep java ls lua node python ruby sh stack test")
local SHELL_SCRIPTS = word_set("sh bash zsh bats")
local OTHER_SCRIPTS = word_set("py rb pl js mjs cjs ts lua php exe")

---The word before a span says that it is run, or that it is only spoken of.
local RUNS = word_set("run runs running rerun execute executing invoke")
local MENTIONS = word_set([[
  called class column contain contains directory document documents field file folder function has have include includes
  key lists mention mentions method module named output outputs page print prints reads return returns say says show shows
]])
---So does the word after it.
local RESULTS = word_set("pass passes succeed succeeds exit exits green")
local DESCRIPTIONS =
  word_set("contains declares defines documents executable exist exists exports imports mentions present")
local AUXILIARIES = word_set("all is are must now should still will be stays")

---@class plan.CodeSpan
---@field code string
---@field before string The prose since the span before it.
---@field after string The prose up to the next.

---@param text string
---@return plan.CodeSpan[]
local function spans_in(text)
  local spans, position = {}, 1
  while true do
    local opening, last, ticks = text:find("(`+)", position)
    local closing = last and text:find(ticks, last + 1, true)
    if not (opening and closing) then
      return spans
    end
    local code = wf.text.trim((text:sub(last + 1, closing - 1):gsub("\r?\n", " ")))
    local span = { code = code, before = text:sub(position, opening - 1) }
    position = closing + #ticks
    span.after = text:match("^[^`\r\n]*", position)
    table.insert(spans, span)
  end
end

---What the code is, by its looks alone: nil for what no shell could run.
---@param code string
---@return "command"|"script"|"words"|"word"|nil
local function shape_of(code)
  local program, arguments = code:match("^(%S+)%s*(.*)")
  if not program or arguments:find("^[=:]") then
    return nil
  elseif arguments ~= "" and (program:find("^[%a_][%w_]*=") or program:find("^[!(%[{$\"']")) then
    return (program:find("^[%[{]+[^%[{]") or program:find("^[\"'][^$.]")) and "word" or "command"
  end
  program = program:gsub("[;|&<>].*", "")
  if not program:find("^[%w_~$./][%w_${}./+-]*$") or program:find("/$") then
    return "word"
  end
  local extension = program:match("%.(%a%w*)$")
  local is_executable = program:find("^%.%.?/") or ("/" .. program):find("/%.?bin/") or program:find("^scripts?/")
  if
    SHELL_SCRIPTS[extension] or is_executable and (not extension or program:find("^%./") and OTHER_SCRIPTS[extension])
  then
    return arguments ~= "" and "command" or "script"
  elseif extension then
    return OTHER_SCRIPTS[extension] and (arguments ~= "" and "words" or "word") or nil
  elseif PROGRAMS[program:gsub("[%d.]+$", "")] or PROGRAMS[program] then
    return (arguments ~= "" or not NEEDS_ARGUMENTS[program]) and "command" or "word"
  end
  return arguments ~= "" and not program:find("^%u") and "words" or "word"
end

---@param prose string
---@return string? word The first that is no auxiliary.
local function verb_in(prose)
  for word in prose:lower():match("^[^.,;:(]*"):gmatch("%a+") do
    if not AUXILIARIES[word] then
      return word
    end
  end
end

---@param span plan.CodeSpan
---@param is_first boolean
---@return boolean
local function is_command(span, is_first)
  local shape = shape_of(span.code)
  local lead = span.before:sub(-40):lower():match("(%a+)[%s*]*$")
  local verb = verb_in(span.after)
  local opens = is_first and (not span.before:find("[%w\x80-\xFF]") or span.before:find(":[%s*]*$") ~= nil)
  if not shape then
    return false
  elseif RUNS[lead] or opens and not verb then
    return true
  elseif MENTIONS[lead] or DESCRIPTIONS[verb] and shape ~= "command" then
    return false
  elseif RESULTS[verb] then
    return shape ~= "word" or span.code:find("^%l[%l%d-]*$") ~= nil -- unlike the name of a test
  end
  return is_first and (shape == "command" or shape == "script") or opens and shape == "words"
end

---The first code span in `text` that is meant to be run.
---@param text string
---@return string?
function commands.first(text)
  local spans = spans_in(text)
  local span = list.find(spans, function(candidate)
    return is_command(candidate, candidate == spans[1])
  end)
  return span and span.code
end

return commands
