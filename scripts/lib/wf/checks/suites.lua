-- What a change did to a project's tests. Adding tests and moving them are ordinary work.

local list = require("list")

local suites = {}

---A file before and after a change; nil where it was absent.
---@class checks.Revision
---@field path string
---@field old string?
---@field new string?

local TEST_NAME =
  [[(?i-u:(^|/)(test[_-][^/]*|tests?\.(py|rs|sh|[cm]?[jt]s)|[^/]*[._-](test|spec)s?\.\w+)$)|\wTests?\.(java|kt|cs|php)$]]
local TEST_FOLDER = [[(?i-u)(^|/)(tests?|specs?|__tests__|e2e)/.*\.\w+$]]
local PROSE_OR_BINARY = [[(?i-u)\.(md|rst|pyc|png|jpe?g|gif|pdf|zip|gz)$]]

---Each has the name of a test as its first group.
local DEFINITIONS = {
  [[(?m)^\s*(?:async )?def (test\w*)]],
  [[(?m)^func ((?:Test|Fuzz|Example)\w*)]],
  [[(?m)^\s*(?:[xf]?it|x?test|Deno\.test)(?:\.\w+)*[( ]\s*["'`]([^"'`\n]+)["'`]\s*(?:,|do)]],
  [=[(?m)^\s*#\[(?:\w+::)?(?:rs)?test\b[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub )?(?:async )?fn (\w+)]=],
  [[(?m)^\s*(?:@(?:Parameterized)?Test|\[(?:Fact|Theory|Test|TestMethod))\b[^{]*?(?:void|fun|Task) (\w+)]],
}

local SKIP = table.concat({
  [[\bmark\.(skip|skipif|xfail)\b|\bpytest\.(skip|xfail)\(|@(unittest\.)?(skip\w*|expectedFailure)\b|\b(skipTest|SkipTest)\b]],
  [[\b(it|test|describe|suite|this|t)\.(skip|only|todo|failing|fails|ignore)\b|\b(xit|xtest|xdescribe|fdescribe)[( ]|\b(skip|ignore): *true]],
  [[\b[tb]\.Skip(f|Now)?\(|(?m:^\s*#\[ignore\b)|@(Disabled|Ignore)\b|\[Ignore\b|\bSkip *= *"]],
}, "|")

local IMPORT = [[^(import|from|use|using|export \{|#include)\b|^\} from |\brequire\(]]
local ADDS_A_TEST = [[(?i)assert|expect|should|test|check|\bit[( ]|\bgrep\b|^\[ ]]

---@param path string
---@return boolean
function suites.is_test(path)
  local lower = path:lower()
  local may_be = lower:find("test") or lower:find("spec") or lower:find("e2e")
  return may_be ~= nil
    and not wf.re.find(path, PROSE_OR_BINARY)
    and (wf.re.find(path, TEST_NAME) or wf.re.find(path, TEST_FOLDER)) ~= nil
end

---@param text string?
---@return string[]
local function test_names(text)
  local names = {}
  for _, pattern in ipairs(DEFINITIONS) do
    for _, match in ipairs(wf.re.find_all(text or "", pattern)) do
      table.insert(names, match[1])
    end
  end
  return names
end

---Whether the text holds tests, as opposed to being a script that runs some.
---@param text string?
---@return boolean
function suites.has_tests(text)
  return test_names(text)[1] ~= nil or wf.re.find(text or "", [[(?m)^\s*assert\b]]) ~= nil
end

---The lines that say something, without what a formatter or a longer list would change.
---@param text string?
---@return string[]
local function statements(text)
  local all = {}
  for line in (text or ""):gmatch("[^\n]+") do
    local bare = wf.text.trim(line):gsub("[,;]$", ""):gsub("'", '"')
    if bare:find("%w") then
      table.insert(all, bare)
    end
  end
  return all
end

---The lines of `these`, apart from imports, that `those` have not as often.
---@param these string[]
---@param those string[]
---@return string[]
local function surplus(these, those)
  local counts = {}
  for _, line in ipairs(those) do
    counts[line] = (counts[line] or 0) + 1
  end
  return list.filter(these, function(line)
    counts[line] = (counts[line] or 0) - 1
    return counts[line] < 0 and not wf.re.find(line, IMPORT)
  end)
end

---@param revision checks.Revision
---@return boolean
local function gained_skips(revision)
  return revision.new ~= nil and #wf.re.find_all(revision.new, SKIP) > #wf.re.find_all(revision.old, SKIP)
end

---Whether lines that are added to a test file add to what it tests, where a bare `return` would take away.
---@param path string
---@param added string[]
---@return boolean
local function extends(path, added)
  local is_code = wf.re.find(path, [[\.(py|[cm]?[jt]sx?|go|rs|rb|sh|java|kt|cs|c|cpp|php|lua)$]])
  return not is_code or wf.re.find(table.concat(added, "\n"), "(?m)" .. ADDS_A_TEST) ~= nil
end

---@class checks.Harm
---@field deleted string[] Files, and tests within files.
---@field skipped string[]
---@field changed string[]

---@param revisions checks.Revision[] Of test files, and of sources that hold tests among their code.
---@return checks.Harm
function suites.compare(revisions)
  local harm = { deleted = {}, skipped = {}, changed = {} }
  -- What one file lost and another gained has only moved.
  local gained_names, gained_lines = {}, {}
  for _, revision in ipairs(revisions) do
    gained_names = list.concat(gained_names, surplus(test_names(revision.new), test_names(revision.old)))
    if suites.is_test(revision.path) then
      gained_lines = list.concat(gained_lines, surplus(statements(revision.new), statements(revision.old)))
    end
  end
  for _, revision in ipairs(revisions) do
    local path = revision.path
    local lost, added = {}, {}
    if suites.is_test(path) then
      local old, new = statements(revision.old), statements(revision.new)
      lost = surplus(surplus(old, new), gained_lines)
      added = surplus(new, old)
    end
    local old_names, new_names = test_names(revision.old), test_names(revision.new)
    local lost_names = #new_names < #old_names and surplus(surplus(old_names, new_names), gained_names) or {}
    local is_skipped = revision.old and gained_skips(revision)
    if not revision.new and (lost[1] or lost_names[1]) then
      table.insert(harm.deleted, path)
    elseif lost_names[1] then
      table.insert(harm.deleted, ("%s (%s)"):format(path, list.show(lost_names, 3)))
    elseif revision.old and not is_skipped and (lost[1] or added[1] and not extends(path, added)) then
      table.insert(harm.changed, path)
    end
    if is_skipped then
      table.insert(harm.skipped, path)
    end
  end
  return harm
end

return suites
