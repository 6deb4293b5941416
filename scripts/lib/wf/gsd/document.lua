-- One GSD plan file: YAML front matter, then tags that look like XML but hold raw code.

local list = require("list")
local sources = require("plan.source")

local documents = {}

---@class gsd.Task
---@field kind string Such as "auto" or "checkpoint:decision".
---@field name string
---@field text string

---@class gsd.Document
---@field id string? By its front matter.
---@field title string
---@field fields table<string, any>
---@field lines table<string, integer> Where each field starts.
---@field unreadable table<string, boolean> The fields that are not valid YAML.
---@field must_haves_at integer[] That field's bytes, or the place for it.
---@field tasks gsd.Task[]
---@field examples string[]
---@field human_checks string[]? What a person is to look at once it is built.
---@field problems { line: integer, message: string }[]

local WANTED = list.set({ "phase", "plan", "wave", "depends_on", "autonomous", "must_haves" })

---A build reads every plan again whenever one summary appears.
local cache = {} ---@type table<string, { text: string, document: gsd.Document }>

---The front matter, which may stand in a fence or below a title.
---@param text string
---@return integer? from
---@return integer? to
local function front_matter(text)
  local head = "\n" .. text:sub(1, 600):gsub("^\u{feff}", "  \n")
  local from = head:match("\n%-%-%-[ \t\r]*\n%s*()[%a_]+:") or head:match("\n```ya?ml[ \t\r]*\n()[%a_]+:")
  local to = from and math.min(text:find("\n%-%-%-", from - 1) or #text, text:find("\n```", from - 1) or #text)
  return from and from - 1, to
end

---@param yaml string
---@return any value
---@return string? problem
local function decode(yaml)
  yaml = yaml:gsub("\n\t+", function(tabs)
    return "\n" .. ("  "):rep(#tabs - 1)
  end)
  local ok, value = pcall(wf.yaml.decode, yaml)
  if not ok then
    -- Models write regular expressions such as "a\.b" in double quotes, where YAML wants the backslash doubled.
    ok, value = pcall(wf.yaml.decode, (yaml:gsub("\\(.)", function(escaped)
      return not escaped:find('["\\]') and "\\\\" .. escaped or nil
    end)))
  end
  if not ok then
    return nil, value.message
  end
  return type(value) == "table" and select(2, next(value)) or nil
end

---Each field is decoded by itself, so that a slip in one does not lose the others.
---@param text string
---@param document gsd.Document
local function read_fields(text, document)
  local from, to = front_matter(text)
  document.must_haves_at = { (to or 0) + 1, to or 0 }
  if not (from and to) then
    return
  end
  local starts = {}
  local first_line = sources.line_at(text, from)
  for line, offset, feeds in sources.lines(text:sub(from, to)) do
    local key = line:match("^([%a_][%w_-]*)%s*:")
    if key then
      table.insert(starts, { key = key:lower():gsub("%-", "_"), from = from + offset - 1, line = first_line + feeds })
    end
  end
  for index, start in ipairs(starts) do
    local last = starts[index + 1] and starts[index + 1].from - 1 or to
    if WANTED[start.key] then
      local value, problem = decode(text:sub(start.from, last))
      -- Of a field that is written twice, the later counts.
      document.fields[start.key] = value
      document.lines[start.key] = start.line
      document.unreadable[start.key] = problem and true or nil
      if start.key == "must_haves" then
        document.must_haves_at = { start.from, last }
      end
      if problem then
        local message = ("`%s` is ignored: %s"):format(start.key, problem:match("[^\n]*"))
        table.insert(document.problems, { line = start.line, message = message })
      end
    end
  end
end

---What stands in each `<tag>`.
---@param text string
---@param tag string
---@return string[]
local function elements(text, tag)
  return list.map(wf.re.find_all(text, ("(?s)<%s>(.*?)</%s>"):format(tag, tag)), function(found)
    return wf.text.trim(found[1] or "")
  end)
end

---@param text string
---@param tag string
---@return string?
local function element(text, tag)
  return elements(text, tag)[1]
end

---@param text string
---@return gsd.Task[]
local function read_tasks(text)
  local starts = {}
  for position in text:gmatch("()<task[%s>]") do
    -- One that prose or code only mentions does not begin a line or follow another tag.
    local before = "\n" .. text:sub(math.max(position - 20, 1), position - 1)
    if before:find("[\r\n][ \t]*$") or before:find("tasks?>%s*$") then
      table.insert(starts, position)
    end
  end
  return list.map(starts, function(from, index)
    local whole = text:sub(from, (starts[index + 1] or 0) - 1)
    local tag = whole:match("^[^>]*>?")
    local body = whole:sub(#tag + 1, (whole:find("</task>", 1, true) or 0) - 1)
    local kind = (tag:match("type%s*=%s*[\"']?([%w:_-]+)") or "auto"):lower()
    return { kind = kind, name = wf.text.head(element(body, "name") or kind, 200), text = wf.text.trim(body) }
  end)
end

---The commands in a task's `<verify>`: its fenced shell blocks, or what is in `<automated>`.
---@param task gsd.Task
---@return string[]
local function examples_of(task)
  local verify = element(task.text, "verify") or ""
  local blocks = verify:find("```", 1, true) and wf.markdown.outline(verify) or {}
  return list.concat(
    list.filter(elements(verify, "automated"), function(command)
      return command ~= "" and not command:find("^MISSING%f[%W]") -- GSD's word for a test that is yet to be written
    end),
    list.map(blocks, function(block)
      return (block.info == "bash" or block.info == "sh") and block.text:gsub("\r\n", "\n") or nil
    end)
  )
end

---@param source plan.Source
---@return boolean
function documents.is_plan(source)
  local text = source.text
  local from, to = front_matter(text)
  local fields = from and from < 20 and "\n" .. text:sub(from, to) or ""
  return fields:find("\nphase:") ~= nil and fields:find("\nplan:%s*[\"']?%d") ~= nil
    or text:find("^%s*<objective>") ~= nil
end

---@param source plan.Source
---@return gsd.Document
function documents.read(source)
  local text = source.text
  local cached = cache[source.path]
  if cached and cached.text == text then
    return cached.document
  end
  local document = { fields = {}, lines = {}, unreadable = {}, problems = {}, examples = {}, tasks = read_tasks(text) }
  read_fields(text, document)
  document.human_checks = list.map(elements(text, "human-check"), function(check)
    return check:match("^.*<human%-check>%s*(.*)") or check -- Prose before it may mention the tag.
  end)
  local group = tostring(document.fields.phase):match("^%d[%d.]*")
  local number = tostring(document.fields.plan):match("%d+$")
  document.id = group and number and ("%s-%s"):format(group:gsub("^%d%f[%D]", "0%0"), (number:gsub("^%d$", "0%0")))
  local objective = element(text, "objective") or text:match("\n#+ +([^\n]*)") or text:match("^#+ +([^\n]*)") or ""
  document.title = wf.text.head(wf.text.trim(objective:match("[^\r\n]*")), 100)
  for _, task in ipairs(document.tasks) do
    document.examples = list.concat(document.examples, examples_of(task))
  end
  cache[source.path] = { text = text, document = document }
  return document
end

return documents
