-- Splitting any document into phases. The document stays as it is.

local consult = require("wf.consult")
local messages = require("wf.consult.message")
local prompts = require("wf.consult.prompts")
local settings = require("wf.consult.settings")
local sources = require("plan.source")
local standards = require("wf.planning.standards")
local topics = require("wf.planning.topic")
local watch = require("wf.consult.watch")

local splitting = {}

local PROMPT = [[
Split the work in this document, {{ path }}, into phases. Read the project as you need to; change nothing.

Its author has decided what is to be done: keep all of it, with its details, and add nothing. Put its context and its
acceptance criteria into the phases that they concern. Leave out what it marks as done or as out of scope, and say so in
the overview.

<document>
{{ text }}
</document>

{{ format }}]]

---@param path string
---@return plan.Source
local function read_document(path)
  local source = sources.open(path)
  if not source.text:find("%S") then
    local problem = source.names and "is a folder" or "is empty"
    sources.refuse(("%s %s"):format(path, problem), "name the file that says what is to be done")
  end
  return source
end

---@param seat consult.Seat
---@param document string
---@param path string
function splitting.split(seat, document, path)
  local source = read_document(document)
  -- A file that is there may hold a person's edits, or the progress of a build.
  if wf.fs.exists(path) and not wf.checkpoint.get("writing") then
    wf.fail({ kind = "usage", message = path .. " exists", hint = "remove it, or name another file with --output" })
  end
  local text = consult.ask("plan", seat, {
    role = "plan",
    doing = "Splitting " .. source.path,
    prompt = wf.render(PROMPT, { path = source.path, text = wf.text.trim(source.text), format = prompts.format }),
    read = function(message)
      local plan = messages.document(message) .. "\n"
      local problem = standards.problem(path, plan)
      return not problem and plan or nil, problem
    end,
    guarded = watch.read({ source.path, path }),
    tries = settings.planning.attempts,
  })
  wf.checkpoint.save({ writing = true })
  topics.save("plan", path, text, "Plan")
end

return splitting
