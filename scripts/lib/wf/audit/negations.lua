-- `if ! command` in the shell blocks of a command file, where history expansion can mangle the `!`.

local list = require("list")

local SHELLS = list.set({ "sh", "bash", "shell", "zsh" })
local NEGATION = [[(?:\A|[;&|({]|\b(?:then|do|else)\s)\s*(?:el)?if\s+!(?:\s|\(|\z)]]
-- The command may go on over lines that end in a backslash, and `then` may have a line of its own.
local STATEMENT = [[\A([ \t]*)if[ \t]+![ \t]+((?:'[^'\n]*'|"(?:[^"\\\n]|\\.)*"|\\\r?\n|\\.|[^'"\\;\n])+?)]]
  .. [[([ \t]*(?:;\s*|\r?\n\s*)then\b)]]

---@param line string
---@return string code The line with its strings emptied and its comment dropped.
local function code_of(line)
  return wf.re.replace(wf.re.replace(line, [['[^']*'|"(?:[^"\\]|\\.)*"]], "''"), [[(?:\A|\s)#.*]], "")
end

---The same test by way of the exit code, in a form that `set -e` lets through. Only a lone command is rewritten.
---@param text string
---@param from integer Where the statement's line begins.
---@return { from: integer, to: integer, text: string }?
local function rewrite(text, from)
  local parts = wf.re.find(text:sub(from, from + 2000), STATEMENT)
  local indent, command, ending = table.unpack(parts or {}) ---@cast command string
  if
    not parts
    or wf.re.find(code_of(command), [[&&|\|\||!|<<|&\s*\z]])
    or wf.re.find(command, [[\$\?|PIPESTATUS|\s#]])
  then
    return nil
  end
  local lines = { "WF_EXIT=0", command .. " || WF_EXIT=$?", 'if [ "$WF_EXIT" -ne 0 ]' .. ending }
  local newline = text:match("\r?\n", from) or "\n"
  return { from = from, to = from + parts.to - 1, text = indent .. table.concat(lines, newline .. indent) }
end

---@type audit.Rule
return {
  applies = function(path)
    return path:find("/commands/.*%.md$") ~= nil
  end,
  inspect = function(_, text)
    local findings, edits = {}, {}
    local starts = list.pluck(wf.re.find_all(text .. "\n", "(?-u:.)*\n"), "from")
    -- Markdown is read as UTF-8, but a file in another encoding still has its shell in ASCII.
    local readable = utf8.len(text) and text or text:gsub("[\128-\255]", "?")
    for _, block in ipairs(wf.markdown.outline(readable)) do
      local is_shell = block.kind == "code" and SHELLS[(block.info or ""):lower():match("^%a*")]
      local previous = ""
      local here_document -- The word that ends the one which the line is in.
      local is_quoted = false -- The line begins inside a string.
      for offset, line in ipairs(is_shell and wf.re.find_all(block.text, "[^\n]*\n?") or {}) do
        local number = block.line + offset
        local code = code_of(wf.text.trim(line.text))
        local negations = #wf.re.find_all(code, NEGATION)
        if negations > 0 then
          local stands_alone = not here_document and not is_quoted and not wf.re.find(previous, [[[\\|&]\z]])
          local mended = stands_alone and negations == 1 and rewrite(text, starts[number]) or nil
          if mended then
            table.insert(edits, mended)
          end
          local message = "`if !` in a shell block: " .. wf.text.head(wf.text.trim(line.text), 100)
          findings[#findings + 1] = { rule = "negated_if", line = number, message = message, mendable = mended ~= nil }
        end
        if here_document then
          here_document = wf.text.trim(line.text) ~= here_document and here_document or nil
        else
          local opened = code:find("<<") and wf.re.find(line.text, [[(?:\A|[^<])<<-?\s*["'\\]?(\w+)]])
          here_document = opened and opened[1] or nil
          if #wf.re.find_all(code, [=[["']]=]) % 2 == 1 then
            is_quoted = not is_quoted
          end
        end
        previous = code
      end
    end
    for index = #edits, 1, -1 do
      text = text:sub(1, edits[index].from - 1) .. edits[index].text .. text:sub(edits[index].to + 1)
    end
    return findings, text
  end,
}
