-- Cursor's plans: `todos` in the front matter, each with `id`, `content` and `status`.

local front_matter = require("wf.plan.front_matter")
local list = require("list")
local markers = require("wf.plan.markers")
local sources = require("plan.source")
local statements = require("wf.plan.statements")

---A longer text is left for the agent to read in the file, or every prompt would repeat it.
local LONGEST_SHOWN = 30000

---@class plan.Todo
---@field fields table<string, plan.YamlField>
---@field to integer Its last byte that is no space.
---@field line integer
---@field indent string That of its fields.

---@param source plan.Source
---@return plan.Todo[]
local function find(source)
  local field = front_matter.read(source).todos
  if not field then
    return {}
  end
  local starts = {}
  local margin
  for line, offset, feeds in sources.lines(field.text) do
    local indent, dash = line:match("^(%s*)(%-%s+)")
    margin = margin or indent
    if dash and indent == margin then
      table.insert(starts, { offset = offset, feeds = feeds, indent = indent .. dash:gsub("%-", " ") })
    end
  end
  local first_line = sources.line_at(source.text, field.from)
  return list.map(starts, function(start, place)
    local text = field.text:sub(start.offset, starts[place + 1] and starts[place + 1].offset - 1 or -1)
    local from = field.from + start.offset - 1
    local fields = front_matter.mapping(text:gsub("%-", " ", 1), from)
    local to = from + #text:match("^.*%S") - 1
    return next(fields) and { fields = fields, to = to, line = first_line + start.feeds, indent = start.indent } or nil
  end)
end

---@param field plan.YamlField?
---@return string?
local function text_of(field)
  local value = front_matter.value(field)
  return type(value) == "string" and wf.text.trim(value) or field and field.word
end

---@param source plan.Source
---@param todo plan.Todo
---@param status plan.Status
---@return plan.Mark
local function status_mark(source, todo, status)
  if todo.fields.status then
    return front_matter.mark(
      source,
      todo.fields.status,
      { done = status ~= "done" and "completed" or nil, blank = "pending" }
    )
  end
  local line = sources.with_line_ends(source, ("\n%sstatus: completed"):format(todo.indent))
  return sources.mark(source, "end", todo.to + 1, todo.to, { done = line })
end

---The to-dos seldom match the sections below them one to one, so each is shown all of those.
---@param source plan.Source
---@return string
local function background(source)
  local fields, body = front_matter.read(source)
  local text = wf.text.trim(("%s\n\n%s"):format(text_of(fields.overview) or "", wf.text.trim(source.text:sub(body))))
  if #text > LONGEST_SHOWN then
    return "\n\nRead the text of the plan for the details."
  end
  return text ~= "" and "\n\nDo only that. The details are in the text of the whole plan:\n\n" .. text or ""
end

---@type plan.Dialect
return {
  detect = function(source)
    return find(source)[1] and 88
  end,

  read = function(source, reader)
    local details = background(source)
    for place, todo in ipairs(find(source)) do
      local fields = todo.fields
      local content = text_of(fields.content or fields.title or fields.description or fields.id) or ""
      local stated = fields.status and fields.status.word or "pending"
      local status = markers.read(stated)
      local needs = front_matter.value(fields.dependencies)
      local id = text_of(fields.id) or ""
      local phase = reader.add({
        id = id ~= "" and id or tostring(place),
        title = wf.text.head(content:match("[^\r\n]*"), 100),
        line = todo.line,
        body = content .. details,
        status = status,
        marks = { status_mark(source, todo, status or "open") },
        depends_on = type(needs) == "table" and needs[1] and list.map(needs, tostring) or nil,
      })
      if not status then
        reader.remark(todo.line, ('the status "%s" of %s is read as not done'):format(stated, phase.id))
      end
    end
    reader.plan.checks = statements.project_checks(source)
    reader.plan.uncounted = true
  end,
}
