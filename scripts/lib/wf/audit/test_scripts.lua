-- Test scripts need the execute bit, a shebang, and the export that keeps their errors out of the real log.

local EXPORT =
  [[(?m)^[ \t]*(?:export[ \t][^#\n]*\b(?:CLAUDE|WF)_TEST_MODE(?:=["']?[^0"'\s]|[ \t\r;]|$)|(?:CLAUDE|WF)_TEST_MODE=\S+[ \t]+export\b)]]
local TURNED_OFF = [[(?m)^[ \t]*export[ \t][^#\n]*\bCLAUDE_TEST_MODE=]]

---@type audit.Rule
return {
  applies = function(path)
    return wf.re.find(path, [[(?:/tests?/.*|/test_[^/]*|_test)\.sh\z]]) ~= nil
  end,
  inspect = function(path, original)
    local findings, text = {}, wf.re.replace(original, "\\A\u{feff}", "")
    local newline = text:find("\r\n", 1, true) and "\r\n" or "\n"
    local function find(rule, message)
      findings[#findings + 1] = { rule = rule, line = 1, message = message, mendable = true }
    end
    if not wf.fs.stat(path).executable then
      find("not_executable", "the test script is not executable")
    end
    if original:sub(1, 2) ~= "#!" then
      find("no_shebang", "the test script does not begin with a shebang")
      text = text:sub(1, 2) == "#!" and text or "#!/usr/bin/env bash" .. newline .. text
    end
    local exports = wf.re.find(text, EXPORT)
    if not exports and wf.re.find(text, TURNED_OFF) then
      -- An export at the top would be undone, and this one may be meant.
      find("no_test_mode", "the test script exports CLAUDE_TEST_MODE, but not as 1")
      findings[#findings].mendable = false
    elseif not exports then
      find("no_test_mode", "the test script does not export CLAUDE_TEST_MODE=1")
      local header = wf.re.find(text, [[(?-u)\A(?:#.*(?:\n|\z))*]]).text
      local ended = header:sub(-1) == "\n" and header or header .. newline
      text = ended .. "export CLAUDE_TEST_MODE=1" .. newline .. text:sub(#header + 1)
    end
    return findings, text
  end,
}
