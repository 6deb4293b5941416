-- Ralph's prd.json: `userStories`, each with `passes`, taken in order of `priority`. progress.txt is its log.

local list = require("list")
local markers = require("wf.plan.markers")
local sources = require("plan.source")
local spans = require("wf.plan.spans")

local LISTS = { "userstories", "stories", "tasks", "features", "items", "requirements" }
---What other loops call `passes`.
local FLAGS = { "passed", "done", "complete", "completed", "implemented" }
local ACCEPTED = list.set({ "pass", "passed", "passes", "passing", "verified", "closed", "resolved" })
local PRIORITY_WORDS = { critical = 0, high = 1, medium = 2, low = 3 }

---@class plan.Story
---@field span plan.Span
---@field spans table<string, plan.Span> Its members, by their names in lower case and without `_`.
---@field values table<string, any>
---@field flag string The member that says whether it is done.

---@param source plan.Source
---@param span plan.Span
---@return table<string, plan.Span>
local function members(source, span)
  local found = {}
  for _, member in ipairs(source.text:sub(span.from, span.from) == "{" and span or {}) do
    found[member.key:lower():gsub("[_%s-]", "")] = member
  end
  return found
end

---The objects listed under `name`, here or else further in: stories may be grouped into phases or epics.
---@param source plan.Source
---@param span plan.Span
---@param name string
---@param found plan.Span[]
---@return plan.Span[] found
local function listed(source, span, name, found)
  local own = members(source, span)[name]
  if own and own[1] and next(members(source, own[1])) then
    return table.move(own, 1, #own, #found + 1, found)
  end
  for _, member in ipairs(span) do
    if member[1] then
      listed(source, member, name, found)
    end
  end
  return found
end

---@param source plan.Source
---@param root plan.Span
---@return plan.Span[]
local function story_spans(source, root)
  local named = members(source, root)
  for _, name in ipairs(next(named) and LISTS or {}) do
    local found = listed(source, root, name, {})
    if found[1] then
      return found
    end
  end
  local name = list.find(LISTS, function(candidate)
    return named[candidate]
  end)
  if not name and next(named) then
    sources.refuse(("%s:1: found no `userStories`"):format(source.path), "list the stories under that name")
  end
  return named[name] or root
end

---The name of the member that says whether the story is done, or would.
---@param story plan.Story
---@return string
local function flag_of(story)
  if story.spans.passes then
    return "passes"
  end
  local other = list.find(FLAGS, function(flag)
    return type(story.values[flag]) == "boolean"
  end)
  return other or "passes"
end

---@param source plan.Source
---@return plan.Story[]
local function read_stories(source)
  local ok, err = pcall(wf.json.decode, source.text)
  if not ok then
    local message = err.message --[[@as string]]
    sources.refuse(("%s:%s: %s"):format(source.path, message:match("line (%d+)") or 1, message), "mend the JSON there")
  end
  return list.map(story_spans(source, spans.read(source.text, 1)), function(span)
    local story = { span = span, spans = members(source, span), values = {} }
    if not next(story.spans) then
      local where = ("%s:%d"):format(source.path, sources.line_at(source.text, span.from))
      sources.refuse(
        where .. ": this is not a story",
        'write each as { "id": "US-001", "title": "...", "passes": false }'
      )
    end
    for key, member in pairs(story.spans) do
      local value = wf.json.decode(source.text:sub(member.from, member.to))
      story.values[key] = type(value) == "string" and wf.text.trim(value) or value
    end
    story.flag = flag_of(story)
    return story
  end)
end

---@param value any
---@return string?
local function as_text(value)
  if type(value) == "number" then
    return tostring(math.tointeger(value) or value)
  elseif type(value) == "string" and value ~= "" then
    return value
  end
  return nil
end

---@param story plan.Story
---@return plan.Status?
local function stated_status(story)
  local word = type(story.values.status) == "string" and story.values.status:sub(1, 100) or ""
  return ACCEPTED[word:lower()] and "done" or markers.read(word)
end

---@param story plan.Story
---@return string[]?
local function stated_dependencies(story)
  local values = story.values
  local needs = values.dependencies or values.dependson or values.blockedby or values.deps
  if type(needs) ~= "table" and not as_text(needs) then
    return nil
  end
  local ids = {}
  for _, entry in ipairs(type(needs) == "table" and needs or { needs }) do
    for id in (as_text(entry) or ""):gmatch("[^,%s][^,]*") do
      if id:lower() ~= "none" then
        table.insert(ids, id)
      end
    end
  end
  return ids
end

---@param source plan.Source
---@param story plan.Story
---@param done_word string
---@return plan.Mark[]
local function marks_of(source, story, done_word)
  local marks = {}
  local passes, status = story.spans[story.flag], story.spans.status
  if passes then
    marks[1] = sources.mark(source, "passes", passes.from, passes.to, { done = "true", blank = "false" })
  elseif not status then
    -- A new member, laid out like the last.
    local last = story.span[#story.span]
    local gap = source.text:sub(story.span.from + 1, story.span[1].key_from - 1)
    local colon = source.text:sub(last.key_from + #last.key + 2, last.from - 1)
    marks[1] = sources.mark(source, "end", last.to + 1, last.to, { done = (',%s"passes"%strue'):format(gap, colon) })
  end
  if status then
    local done = stated_status(story) ~= "done" and done_word or nil
    table.insert(marks, sources.mark(source, "status", status.from, status.to, { done = done, blank = '"open"' }))
  end
  return marks
end

---Task Master's `subtasks` are done with their task, apart from any that were set aside.
---@param source plan.Source
---@param story plan.Story
---@param done_word string
---@return plan.Mark[]
local function subtask_marks(source, story, done_word)
  return list.map(story.spans.subtasks or {}, function(subtask, place)
    local fields = members(source, subtask)
    local status = fields.status
    if not status then
      return nil
    end
    local id = fields.id and source.text:sub(fields.id.from, fields.id.to)
    local mark = sources.mark(source, "subtask:" .. (id or place), status.from, status.to, { blank = '"pending"' })
    local stated = markers.read((wf.text.head(mark.text, 100):gsub('"', "")))
    if stated ~= "done" and stated ~= "skipped" then
      mark.done = done_word
    end
    return mark
  end)
end

---The story's entry in progress.txt, or the place for it.
---@param log plan.Source
---@param entries table<string, integer[]>
---@param phase plan.Phase
---@return plan.Mark
local function log_mark(log, entries, phase)
  local name = ("%s: %s"):format(phase.id, phase.title):gsub("%s+", " ")
  local mark = sources.mark(log, "log", table.unpack(entries[name] or { #log.text + 1, #log.text }))
  function mark.done(completion)
    local account = wf.text.printable(wf.text.trim(completion.account or "")):gsub("%s+", " ")
    local entry = ("\n## %s - %s\n- Accepted by wf. %s"):format(wf.time.format("%Y-%m-%d %H:%M"), name, account)
    return mark.text ~= "" and mark.text or sources.with_line_ends(log, entry:gsub(" $", "") .. "\n---\n")
  end
  return mark
end

---@param log plan.Source
---@return table<string, integer[]>
local function log_entries(log)
  local entries = {}
  local pattern = "()\n## [%d-]+ [%d:]+ %- ([^\r\n]*)\r?\n%- Accepted by wf%.[^\n]*\n%-%-%-\r?\n()"
  for from, name, after in log.text:gmatch(pattern) do
    entries[name] = { log.text:byte(from - 1) == 13 and from - 1 or from, after - 1 }
  end
  return entries
end

---@param phases plan.Phase[]
---@param priorities table<plan.Phase, number>
---@return plan.Phase[]
local function by_priority(phases, priorities)
  local order = list.concat(phases)
  local places = {}
  for place, phase in ipairs(phases) do
    places[phase] = place
  end
  table.sort(order, function(a, b)
    return priorities[a] < priorities[b] or priorities[a] == priorities[b] and places[a] < places[b]
  end)
  return order
end

---Lower comes first.
---@param story plan.Story
---@return number
local function priority_of(story)
  local priority = (as_text(story.values.priority) or ""):lower()
  return tonumber((priority:gsub("^p", ""))) or PRIORITY_WORDS[priority] or math.huge
end

---@param story plan.Story
---@return string value In lower case; "nil" if it has none.
local function flag_value(story)
  return tostring(story.values[story.flag]):lower()
end

---Where a story has a flag, that alone can say that it is done.
---@param story plan.Story
---@return plan.Status
local function status_of(story)
  if flag_value(story) == "true" then
    return "done"
  end
  local stated = stated_status(story)
  if stated == "done" and story.spans[story.flag] then
    return "open"
  end
  return stated or "open"
end

---@param reader plan.Reader
---@param story plan.Story
---@param phase plan.Phase
local function warn_of_doubtful_status(reader, story, phase)
  local passes = flag_value(story)
  local stated = stated_status(story)
  local has_flag = story.spans[story.flag] ~= nil
  if passes ~= "true" and passes ~= "false" and passes ~= "nil" then
    reader.warn(phase.line, ("`passes` of %s is neither true nor false, so it is read as false"):format(phase.id))
  elseif stated and has_flag and (stated == "done") ~= (passes == "true") then
    reader.warn(phase.line, ("`status` and `%s` of %s disagree; `%s` wins"):format(story.flag, phase.id, story.flag))
  elseif not (stated or has_flag) and (as_text(story.values.status) or "open"):lower() ~= "open" then
    reader.remark(phase.line, ('the status "%s" of %s is read as not done'):format(story.values.status, phase.id))
  end
end

---@type plan.Dialect
return {
  detect = function(source)
    local starts_an_object = source.text:find('^[\xEF\xBB\xBF%s]*{%s*"') ~= nil
    return not source.names and (starts_an_object or source.path:lower():find("%.json$")) and 95 or nil
  end,

  read = function(source, reader)
    local stories = read_stories(source)
    local log = reader.open(sources.join(sources.split(source.path), "progress.txt"), true)
    local entries = log_entries(log)
    local model = list.find(stories, function(story)
      return stated_status(story) == "done"
    end)
    local done_word = model and wf.json.encode(model.values.status) or '"done"'
    local priorities = {}
    local line, counted_to = 1, 1
    for place, story in ipairs(stories) do
      local values = story.values
      local _, feeds = source.text:sub(counted_to, story.span.from):gsub("\n", "")
      line = line + feeds
      counted_to = story.span.from
      local phase = reader.add({
        id = as_text(values.id) or tostring(place),
        title = wf.text.head(as_text(values.title) or as_text(values.name) or as_text(values.description) or "", 300),
        line = line,
        body = source.text:sub(story.span.from, story.span.to),
        status = status_of(story),
        marks = list.concat(marks_of(source, story, done_word), subtask_marks(source, story, done_word)),
        depends_on = stated_dependencies(story),
      })
      table.insert(phase.marks, log_mark(log, entries, phase))
      warn_of_doubtful_status(reader, story, phase)
      priorities[phase] = priority_of(story)
    end
    reader.plan.order = by_priority(reader.plan.phases, priorities)
    reader.plan.uncounted = true
  end,
}
