-- What a plan from an agent must be, beyond parsing: it carries checks that can fail, and it holds no timelines.

local list = require("list")
local trials = require("wf.planning.trial")

local standards = {}

local AMOUNT =
  [[(?:~ ?)?(?:\d+(?:\.\d+)?(?: ?(?:-|–|to) ?\d+(?:\.\d+)?)?|an?|one|two|three|four|five|six|a few|half an?)]]
local EFFORT = AMOUNT
  .. [[[ -]?(?:h|hrs?|hours?|mins?|minutes?|(?:working |business )?days?|weeks?|months?|sprints?)\b]]

---Each matches a line that schedules the work.
local TIMELINES = {
  [[(?i)\b(?:week|sprint)s? #?\d]],
  [[(?i)(?:\A[\s#*-]*|[:(] ?)(?:day|month)s? \d+(?: ?[-–] ?\d+)?\**\s*(?:[:)\[]|\z)]],
  [[\b(?:(?i:by|in|for|during) Q[1-4]\b|Q[1-4] (?:20\d\d|(?i:delivery|release|launch)))]],
  [[(?i)\b(?:by|before) (?:the )?(?:end of (?:the )?(?:day|week|month|quarter|sprint|year)|EO[DW]|next (?:week|month)|tomorrow)\b]],
  [[(?i)\b(?:due|done|finish\w*|complete\w*|deliver\w*|ship\w*) (?:by|on) (?:20\d\d-\d\d|(?:mon|tues|wednes|thurs|fri)day)]],
  [[(?i)\A[\s*-]*(?:(?:estimated|expected|total) )*(?:duration|effort|estimate|time estimate|time|eta)\**:[\s*]*(?:about )?]]
    .. EFFORT,
  [[(?i)\A[\s*-]*(?:estimated (?:hours|days|time)|due date|target date|delivery date|timeline)\**:[\s*]*\S]],
  [[(?i)\A[\s*-]*(?:deadline|due)\**:[\s*]*(?:20\d\d-|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* \d|\w+day\b)]],
  [[(?i)\A#+ (?:\d+\.? )?(?:(?:implementation|suggested|estimated|project|delivery) )?(?:timeline|time estimates?)\s*\z]],
}

---These match what the product does with time as well, so they give way to a line that speaks of that.
local DURATIONS = {
  [[(?i)\b(?:in|within) ]] .. AMOUNT .. [[ (?:weeks?|sprints?|months?)\b]],
  [[(?i)\b(?:(?:should|will|would) take|estimated(?: at)?|(?:done|finish\w*|deliver\w*|ship\w*) (?:in|within)) (?:about )?]]
    .. EFFORT,
  [[(?i)\b(?:(?:phase|task|step|plan|work)(?: \d+)? (?:takes|needs|in|within)|(?:effort|estimate) (?:is|of)) (?:about )?]]
    .. EFFORT,
  [[(?i)\A\|\s*phase \d+\b.*\|\s*]] .. AMOUNT .. [[ (?:hours?|days?|weeks?)\s*\|]],
  [[(?i)\A\s*(?:#+|[-*] \[.\]) .*\((?:est\w*[.:]? )?]] .. EFFORT .. [[\)\s*(?:\[[A-Z ]+\])?\s*\z]],
}
local BEHAVIOUR =
  [[(?i)expir|\bttl\b|retain|retention|time ?out|cach|older|stale|inactiv|interval|token|session|lifetime|window]]

---@param line string
---@param patterns string[]
---@return boolean
local function matches(line, patterns)
  return list.find(patterns, function(pattern)
    return wf.re.find(line, pattern)
  end) ~= nil
end

---The lines outside code that give a date, a duration or an estimate for the work.
---@param text string
---@return string[]
function standards.timelines(text)
  local pieces = {}
  local position = 1
  for _, block in ipairs(wf.markdown.outline(text)) do
    if block.kind == "code" then
      table.insert(pieces, text:sub(position, block.from - 1))
      position = block.to + 1
    end
  end
  pieces[#pieces + 1] = text:sub(position)
  return list.map(wf.re.find_all(table.concat(pieces, "\n"), "[^\r\n]+"), function(line)
    local prose = wf.re.replace(line.text, "`[^`]*`", "code")
    local schedules = matches(prose, TIMELINES) or matches(prose, DURATIONS) and not wf.re.find(prose, BEHAVIOUR)
    return schedules and wf.text.trim(line.text) or nil
  end)
end

local HARMLESS =
  [[\A[\s({]*(?:(?:(?:/usr)?(?:/bin/)?true|:|exit(?: 0)?|pwd|ls|date|test \d|\[ \d \])|(?:echo|printf|sleep|tee)\b.*|cat|(?:head|tail|wc)(?: -?\w?\d*)*)?[\s)}]*\z]]

---Whether a shell command can exit with anything but 0, as far as its text shows.
---@param command string
---@return boolean
function standards.can_fail(command)
  local bare = wf.re.replace(command, [['[^']*'|"(?:[^"\\]|\\.)*"|\$\([^()]*\)]], "text")
  bare = wf.re.replace(bare, [[(?m)(?:^|\s)#.*$|[\s;]+\z]], "")
  if wf.re.find(bare, [[\bexit [^0]|\bset -\w*e|pipefail]]) then
    return true
  end
  -- The status is that of the last command, or of the last alternative in it, and a pipeline's is its last stage's.
  local deciding = wf.re.replace(bare, [[(?s)\A.*(?:[;\n]|\|\|)]], "")
  return list.find(wf.re.find_all(wf.re.replace(deciding, "&&", "\n"), ".+"), function(part)
    return not wf.re.find(wf.re.replace(part.text, [[\A.*\|]], ""), HARMLESS)
  end) ~= nil
end

---@param plan plan.Plan
---@param needs_checks boolean
---@return string[]
local function faults_of(plan, needs_checks)
  local faults = {}
  local function note_vacuous(commands)
    for _, command in ipairs(commands) do
      if not standards.can_fail(command) then
        table.insert(faults, ("the check `%s` cannot fail"):format(command))
      end
    end
  end
  note_vacuous(plan.checks)
  for _, phase in ipairs(plan.phases) do
    note_vacuous(phase.checks)
    if phase.status == "done" then
      faults[#faults + 1] = ("phase %s is marked as done, though it has not been built"):format(phase.id)
    elseif needs_checks and phase.status ~= "skipped" and not phase.checks[1] and not plan.checks[1] then
      faults[#faults + 1] = ("phase %s has no check: give it a line **Verify**: `command`"):format(phase.id)
    end
  end
  for _, path in ipairs(list.keys(plan.texts)) do
    for _, line in ipairs(standards.timelines(plan.texts[path])) do
      faults[#faults + 1] = "this is a timeline, so remove it (or, if it is about the product, put it in backticks): "
        .. wf.text.head(line, 200)
    end
  end
  return faults
end

---What is wrong with a plan, if anything. A revision is not blamed for what was there before it.
---@param plan plan.Plan
---@param before plan.Plan?
---@return string?
function standards.judge(plan, before)
  -- A plan that had no check may be in a dialect that has no place for one.
  local needs_checks = not before
    or list.concat(before.checks, table.unpack(list.pluck(before.phases, "checks")))[1] ~= nil
  local old = list.set(before and faults_of(before, needs_checks) or {})
  local faults = list.filter(faults_of(plan, needs_checks), function(fault)
    return not old[fault]
  end)
  if not faults[2] then
    return faults[1]
  end
  return ("it has %d faults\n- %s"):format(#faults, table.concat(faults, "\n- ", 1, math.min(#faults, 30)))
end

---What keeps `text` from being a new plan at `path`, if anything.
---@param path string
---@param text string
---@return string?
function standards.problem(path, text)
  local plan, problem = trials.read(path, { [path] = text })
  return problem or standards.judge(plan --[[@as plan.Plan]])
end

return standards
