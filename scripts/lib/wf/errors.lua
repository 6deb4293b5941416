-- Filtering, grouping and showing the error log, with no model.

local handover = require("wf.workspace.handover")
local list = require("list")

local errors = {}

---Entries of the error log that are alike.
---@class errors.Group
---@field error_type string Their type.
---@field pattern string The message, with what varies from one time to the next left out.
---@field count integer How many there are.
---@field keys string[]? Those of its entries.
---@field commands string[] The commands that logged them.
---@field first string The time of the earliest.
---@field last string The time of the latest.
---@field example table The latest entry.

---@class errors.Survey
---@field total integer How many entries match.
---@field entries table[] The latest, oldest first.
---@field groups errors.Group[] The largest first.
---@field by table<"type"|"command"|"status"|"day", table<string, integer>> Their counts by type, command, status and day.
---@field unreadable integer How many lines of the log could not be read.

---The options that select entries.
---@type wf.Argument[]
errors.args = {
  { "--since", value = "TIME", help = "Only entries from this date or time on, or from the last 2h or 7d" },
  { "--type", help = "Only this type of error, such as agent_error" },
  { "--command", help = "Only errors of this workflow, such as build" },
  { "--workflow-id", value = "ID", help = "Only errors of this run" },
  { "--log-file", type = "path", value = "FILE", help = "Read this log instead of the project's" },
}

---A field as text, whatever another tool wrote there.
---@param entry table
---@param name string
---@return string
local function field(entry, name)
  local value = entry[name]
  return type(value) == "string" and value or value ~= nil and value ~= wf.json.null and wf.json.encode(value) or ""
end

---@param text string
---@param bytes integer
---@return string
local function one_line(text, bytes)
  return wf.text.head(wf.text.trim(wf.re.replace(wf.text.printable(text), [[\s+]], " ")), bytes)
end

---@param value string
---@return string
local function label(value)
  return value == "" and "(none)" or one_line(value, 60)
end

---@param text string?
---@return number?
local function read_since(text)
  if not text then
    return nil
  end
  -- A bare number is more likely a year or a slip than a count of seconds.
  local ago = text:find("%a$") and wf.time.seconds(text)
  return wf.time.parse(text)
    or ago and wf.now() - ago
    or wf.fail({
      kind = "usage",
      message = ("--since %s is neither a time nor a duration"):format(text),
      hint = "write 2030-01-31, 2030-01-31T08:00:00Z, 2h or 7d",
    })
end

---@param filter table
---@return fun(entry: table): boolean
local function selector(filter)
  local since, command = read_since(filter.since), filter.command and filter.command:match("^/?(.*)$")
  return function(entry)
    return (not filter.type or field(entry, "error_type") == filter.type)
      and (not filter.status or field(entry, "status") == filter.status)
      and (not filter.workflow_id or field(entry, "workflow_id") == filter.workflow_id)
      and (not command or field(entry, "command"):match("^/?(.*)$") == command)
      and (not since or (wf.time.parse(field(entry, "timestamp")) or -math.huge) >= since)
  end
end

---Line numbers, ids and directories vary between repeats of one fault. An exit code tells faults apart.
---@param message string
---@return string
local function pattern_of(message)
  local line = wf.re.replace(one_line(message:match("[^\n]*"), 200), [[(^|[\s'"`(=])/[^\s'"`]*/]], "${1}…/")
  line = wf.re.replace(line, [[(?i)\b(code|status|with|signal) (\d+)\b]], "${1} _${2}")
  return wf.re.replace(wf.re.replace(line, [[\b\d[0-9a-f]*(?:[.:-][0-9a-f]+)*]], "N"), [[ _(\d)]], " ${1}")
end

---@param groups table<string, errors.Group>
---@param key string
---@param entry table
local function add_to_group(groups, key, entry)
  local kind, time = field(entry, "error_type"), field(entry, "timestamp")
  local pattern, command = pattern_of(field(entry, "error_message")), field(entry, "command")
  local name = kind .. "\n" .. pattern
  local group = groups[name]
    or { error_type = kind, pattern = pattern, count = 0, keys = {}, commands = {}, first = time }
  groups[name], group.count, group.last, group.example = group, group.count + 1, time, entry
  group.keys[group.count] = key
  if not list.set(group.commands)[command] then
    table.insert(group.commands, command)
  end
end

---Goes through the log once.
---@param filter table The values of `errors.args`, and `status`.
---@param want { latest: integer?, groups: boolean? } `latest` is how many entries to keep; 0 is all.
---@return errors.Survey
function errors.survey(filter, want)
  wf.check_options("errors.survey", want, { latest = "number", groups = "boolean" })
  if filter.log_file and (wf.fs.stat(filter.log_file) or {}).kind ~= "file" then
    wf.fail({ kind = "usage", message = filter.log_file .. ": there is no such log file", hint = "check the path" })
  end
  local by = { type = {}, command = {}, status = {}, day = {} }
  local survey = { total = 0, unreadable = 0, by = by }
  local selects, kept, groups, latest = selector(filter), {}, {}, want.latest or 1
  local lines = 0
  for key, entry in wf.errors.entries(filter.log_file) do
    lines = lines + 1
    if lines % 500 == 0 then
      wf.sleep(0) -- A script may compute only so long without waiting, and a full log takes longer.
    end
    if not entry then
      survey.unreadable = survey.unreadable + 1
    elseif selects(entry) then
      survey.total = survey.total + 1
      kept[survey.total] = entry
      if latest > 0 then
        kept[survey.total - latest] = nil
      end
      if want.groups then
        add_to_group(groups, key, entry)
        local day = field(entry, "timestamp"):match("^[%d-]*")
        for name, source in pairs({ type = "error_type", command = "command", status = "status", day = false }) do
          local value = source and field(entry, source) or day
          by[name][value] = (by[name][value] or 0) + 1
        end
      end
    end
  end
  survey.entries =
    table.move(kept, latest > 0 and math.max(1, survey.total - latest + 1) or 1, survey.total, 1, wf.json.array())
  survey.groups = list.map(list.keys(groups), function(name)
    return groups[name]
  end)
  table.sort(survey.groups, function(a, b)
    return a.count > b.count
      or a.count == b.count and a.error_type .. "\n" .. a.pattern < b.error_type .. "\n" .. b.pattern
  end)
  if survey.unreadable > 0 then
    wf.log(("%d line(s) of the log are not JSON objects, and are left out"):format(survey.unreadable), "warn")
  end
  return survey
end

---An entry in two lines.
---@param entry table
---@return string
function errors.show(entry)
  local head = list.map({ "timestamp", "command", "error_type", "status", "workflow_id" }, function(name)
    return one_line(field(entry, name), 60)
  end)
  return ("%s\n    %s"):format(table.concat(head, "  "), one_line(field(entry, "error_message"), 300))
end

---The counts and the largest groups, as Markdown that also reads well in a terminal.
---@param survey errors.Survey
---@param most integer How many groups to show; 0 is all.
---@param examples boolean? Show each group's latest entry in full.
---@return string
function errors.summary(survey, most, examples)
  local lines = { ("%d error(s) in %d group(s)"):format(survey.total, #survey.groups), "" }
  for _, name in ipairs({ "type", "command", "status", "day" }) do
    local counts = list.map(list.keys(survey.by[name]), function(value)
      return ("%s %d"):format(label(value), survey.by[name][value])
    end)
    lines[#lines + 1] = ("- By %s: %s"):format(name, list.show(counts, 30))
  end
  lines[#lines + 1] = ""
  for rank, group in ipairs(survey.groups) do
    if most > 0 and rank > most then
      lines[#lines + 1] = ("And %d smaller group(s)."):format(#survey.groups - most)
      break
    end
    lines[#lines + 1] = ("%d. %d (%.0f%%) %s in %s: %s"):format(
      rank,
      group.count,
      100 * group.count / survey.total,
      label(group.error_type),
      list.show(list.map(group.commands, label)),
      group.pattern
    )
    lines[#lines + 1] = examples and ("\n       %s\n"):format(wf.text.head(wf.json.encode(group.example), 2000)) or nil
  end
  return table.concat(lines, "\n")
end

---Tells a later build that wf changed these logs, where they are in the project.
---@param logs string[]
function errors.note_rewritten(logs)
  handover.note_written(list.filter(logs, function(path)
    return path:sub(1, 1) ~= "/"
  end))
end

---Marks FIX_PLANNED the entries with these keys, as those that the plan at `path` repairs. Returns how many.
---@param path string
---@param keys string[]
---@param log_file string?
---@return integer
function errors.plan_fix(path, keys, log_file)
  local count = wf.errors.plan_fix(path, keys, log_file)
  errors.note_rewritten({ log_file })
  return count
end

---Marks RESOLVED the errors that a repair plan was written for, once none of its phases is left to build.
---@param plan plan.Plan
function errors.resolve(plan)
  local unbuilt = list.find(plan.phases, function(phase)
    return phase.status ~= "done"
  end)
  if unbuilt then
    return
  end
  local ok, count, logs = pcall(wf.errors.resolve, plan.path)
  if not ok then
    -- The work is built and committed, so a log that cannot be marked does not fail the build.
    wf.log("could not mark this plan's errors as RESOLVED: " .. count, "warn")
  elseif count > 0 then
    errors.note_rewritten(logs)
    wf.log(("%d logged error(s) that this plan repairs are now RESOLVED"):format(count))
  end
end

return errors
