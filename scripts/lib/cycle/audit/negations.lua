-- `if ! command` in the shell blocks of a command file, where history expansion can mangle the `!`.

local list = require("list")

local SHELLS = list.set({ "sh", "bash", "shell", "zsh" })
local NEGATION = [[(?:\A|[;&|({]|\b(?:then|do|else)\s)\s*(?:el)?if\s+!(?:\s|\(|\z)]]
local ALONE_ON_ITS_LINE = [[\A(\s*)if\s+!\s+(.+?)\s*;\s*then[ \t]*(\r?)\z]]

---@param line string
---@return string code The line with its strings emptied and its comment dropped.
local function code_of(line)
  return wf.re.replace(wf.re.replace(line, [['[^']*'|"(?:[^"\\]|\\.)*"]], "''"), [[(?:\A|\s)#.*]], "")
end

---The same test by way of the exit code, in a form that `set -e` lets through. Only a lone command is rewritten.
---@param line string
---@return string?
local function rewritten(line)
  local parts = wf.re.find(line, ALONE_ON_ITS_LINE)
  if
    not parts or wf.re.find(code_of(parts[2] --[[@as string]]), [[&&|\|\||[;!]|<<|\$\?|PIPESTATUS]])
  then
    return nil
  end
  local lines = { "WF_EXIT=0", parts[2] .. " || WF_EXIT=$?", 'if [ "$WF_EXIT" -ne 0 ]; then' }
  return parts[1] .. table.concat(lines, parts[3] .. "\n" .. parts[1]) .. parts[3]
end

---@type cycle.Rule
return {
  applies = function(path)
    return path:find("/commands/.*%.md$") ~= nil
  end,
  inspect = function(_, text)
    local findings = {}
    local lines = list.map(wf.re.find_all(text .. "\n", "(?-u:.)*\n"), function(line)
      return line.text:sub(1, -2)
    end)
    for _, block in ipairs(wf.markdown.outline(text)) do
      local is_shell = block.kind == "code" and SHELLS[(block.info or ""):lower():match("^%a*")]
      local previous, here_document, is_quoted = "", nil, false
      for offset, line in ipairs(is_shell and wf.re.find_all(block.text, "[^\n]*\n?") or {}) do
        local number, code = block.line + offset, code_of(wf.text.trim(line.text))
        if wf.re.find(code, NEGATION) then
          local stands_alone = not here_document and not is_quoted and not wf.re.find(previous, [[[\\|&]\z]])
          local mended = stands_alone and rewritten(lines[number])
          lines[number] = mended or lines[number]
          local message = "`if !` in a shell block: " .. wf.text.head(wf.text.trim(line.text), 100)
          findings[#findings + 1] =
            { rule = "negated_if", line = number, message = message, mendable = mended and true or false }
        end
        if here_document then
          here_document = wf.text.trim(line.text) ~= here_document and here_document or nil
        else
          local opened = code:find("<<") and wf.re.find(line.text, [[(?:\A|[^<])<<-?\s*["'\\]?(\w+)]])
          here_document = opened and opened[1] or nil
          is_quoted = is_quoted ~= (#wf.re.find_all(code, [=[["']]=]) % 2 == 1)
        end
        previous = code
      end
    end
    return findings, table.concat(lines, "\n")
  end,
}
