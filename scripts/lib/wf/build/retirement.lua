-- Whether the plan itself has retired a check, so that it is expected to fail once the plan is built.
-- Only a check that is red is asked about, and a phase whose check is retired is never called verified.

local gates = require("wf.build.gates")
local list = require("list")

local retirement = {}

local RETIRES = [[(?im)^[\s>*_-]*retires[*_\s]*:(.*)$]]
local REMOVAL = [[(?i)\b(remov|delet|drop|renam|mov|replac|retir|supersed|migrat)(e|es|ed|ing|s|ped|ping)?\b]]
  .. [[|\binstead of\b|\bno longer\b|\b(change|bump|update|switch)\b.*\bfrom\b.*\bto\b]]
local NEGATION = [[(?i)\b(not|never|without|keep)\b|n['’]t\b]]
---What such a check looks at is gone once its phase is committed.
local READS_UNCOMMITTED = [[\bgit\s+(status|diff)\b|\bHEAD[~^]|\bgit\s+(log\s+-(n\s*)?1|show)\b]]

---@param line string
---@param word string
---@return boolean
local function mentions(line, word)
  return wf.re.find(line, ([[(^|[^\w./-])(\./)?%s/?($|[^\w./-]|\.(\s|$))]]):format(wf.re.escape(word))) ~= nil
end

---What the check needs that is no longer there: its paths that are gone, and the text that it searches for.
---@param command string
---@param dir string
---@return string[]
local function missing_subjects(command, dir)
  local subjects = {}
  for word in command:gmatch("[%w_./-]+") do
    local path = word:gsub("^%./", ""):gsub("/$", "")
    local is_path = word:find("%w[./]") and not word:find("^[/-]")
    while is_path and path and select(2, pcall(wf.fs.exists, dir .. "/" .. path)) == false do
      table.insert(subjects, path)
      table.insert(subjects, path:match("/([^/]+%.%w+)$"))
      path = path:match("^(.+)/")
    end
  end
  local search = wf.re.find(command, [[\b(?:grep|rg)\s+(?:-\S+\s+)*(?:'([^']+)'|"([^"]+)"|(\S+))]])
  local pattern = search and (search[1] or search[2] or search[3])
  table.insert(subjects, pattern)
  table.insert(subjects, pattern and pattern:match("([%w_.]+)%W*$") or nil)
  return subjects
end

---@param later plan.Phase
---@param id string
---@return boolean
local function says_it_retires(later, id)
  return list.find(wf.re.find_all(later.body, RETIRES), function(match)
    return mentions(match[1], id)
  end) ~= nil
end

---@param later plan.Phase
---@param subjects string[]
---@return string? subject One that its text says to take away.
local function find_removed(later, subjects)
  for line in (later.title .. "\n" .. later.body):gmatch("[^\n]+") do
    local subject = wf.re.find(line, REMOVAL)
      and not wf.re.find(line, NEGATION)
      and list.find(subjects, function(word)
        return mentions(line, word)
      end)
    if subject then
      return subject
    end
  end
end

---@param later_checks string[]
---@param command string
---@param subjects string[]
---@return boolean
local function asserts_the_opposite(later_checks, command, subjects)
  return list.find(later_checks, function(check)
    local absent =
      wf.re.find(check, [[(?:!\s+(?:test|\[)\s+-[efd]|(?:test|\[)\s+!\s+-[efd])\s+["']?(?:\./)?([^\s"']+)]])
    return check:find("! " .. command, 1, true) or absent and list.set(subjects)[absent[1]]
  end) ~= nil
end

---@param build build.Build
---@param dir string Where it ran.
---@param phase plan.Phase
---@param command string One of that phase's checks.
---@return string? reason
function retirement.reason(build, dir, phase, command)
  local subjects, is_later = missing_subjects(command, dir), false
  for _, other in ipairs(build.plan.order) do
    local removed = is_later and find_removed(other, subjects)
    if other ~= phase and says_it_retires(other, phase.id) then
      return ("phase %s retires it"):format(other.id)
    elseif is_later and asserts_the_opposite(gates.own(build, other.id), command, subjects) then
      return ("phase %s checks for the opposite"):format(other.id)
    elseif removed then
      return ("phase %s does away with `%s`"):format(other.id, removed)
    end
    is_later = is_later or other == phase
  end
  return wf.re.find(command, READS_UNCOMMITTED) and "it looks at git as it was during that phase" or nil
end

return retirement
