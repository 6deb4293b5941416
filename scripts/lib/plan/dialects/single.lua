-- The whole document as one task: a ticket such as Backlog.md's or, on request, any text.

local boxes = require("wf.plan.boxes")
local front_matter = require("wf.plan.front_matter")
local list = require("list")
local markers = require("wf.plan.markers")
local sources = require("plan.source")
local statements = require("wf.plan.statements")

---What a document gains that has no status of its own.
local BUILT = "<!-- Built by wf. Delete this line to build it again. -->"

---The line that says so, or the place for it.
---@param source plan.Source
---@return plan.Mark
local function built_mark(source)
  local from, to = source.text:find("\n" .. BUILT, 1, true)
  if from and to then
    from = source.text:byte(from - 1) == 13 and from - 1 or from
    return sources.mark(source, "built", from, source.text:match("^\r?\n?()", to + 1) - 1)
  end
  local line = sources.with_line_ends(source, "\n" .. BUILT .. "\n")
  return sources.mark(source, "built", #source.text + 1, #source.text, { done = line })
end

---@param source plan.Source
---@param fields table<string, plan.YamlField>
---@return string
local function title_of(source, fields)
  local stated = front_matter.value(fields.title or fields.name)
  if type(stated) == "string" then
    return stated
  end
  local heading = list.find(source.blocks, function(block)
    return block.level == 1
  end)
  local _, file_name = sources.split(source.path)
  return heading and heading.text or file_name
end

---@param fields table<string, plan.YamlField>
---@return boolean
local function is_ticket(fields)
  return fields.status ~= nil
    and fields.title ~= nil
    and fields.id ~= nil
    and fields.id.word:find("^%a+%-[%d.]+$") ~= nil
end

---@type plan.Dialect
return {
  detect = function(source)
    if source.text:find("\n" .. BUILT, 1, true) then
      return 96
    end
    return is_ticket((front_matter.read(source))) and 54 or nil
  end,

  read = function(source, reader)
    if not source.text:find("[%w\xC3-\xED]") then
      return
    end
    local fields = front_matter.read(source)
    local built = built_mark(source)
    local stated = fields.status and markers.read(fields.status.word)
    local phase = reader.add({
      id = is_ticket(fields) and fields.id.word or "1",
      title = wf.text.head(title_of(source, fields), 100),
      body = wf.text.trim((source.text:gsub("^\u{feff}", ""))),
      status = built.text ~= "" and "done" or stated,
      marks = { built },
    })
    if fields.status then
      local word = fields.status.word:find("^%l") and "done" or "Done"
      table.insert(phase.marks, front_matter.mark(source, fields.status, { done = stated ~= "done" and word or nil }))
      if is_ticket(fields) then
        built.done = nil -- Its status is record enough.
      end
    end
    boxes.add_tasks(phase, source, boxes.all(source), {})
    statements.read(phase, source, 1, #source.blocks)
    reader.plan.checks = statements.project_checks(source)
  end,
}
