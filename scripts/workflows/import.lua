-- Has an agent split any document into phases with dependencies and checks: read -> plan -> write beside it.
-- It builds nothing, and leaves the document as it is.

local agent = require("agent")
local consult = require("wf.consult")
local messages = require("wf.consult.message")
local prompts = require("wf.consult.prompts")
local settings = require("wf.consult.settings")
local sources = require("plan.source")
local standards = require("wf.planning.standards")
local topics = require("wf.planning.topic")
local watch = require("wf.consult.watch")

local PROMPT = [[
Split the work in this document, {{ path }}, into phases. Read the project as you need to; change nothing.

Its author has decided what is to be done: keep all of it, with its details, and add nothing. Put its context and its
acceptance criteria into the phases that they concern. Leave out what it marks as done or as out of scope, and say so in
the overview.

<document>
{{ text }}
</document>

{{ format }}]]

---@param args table
---@return plan.Source
local function read_document(args)
  local source = sources.open(args.file)
  if not source.text:find("%S") then
    local problem = source.names and "is a folder" or "is empty"
    sources.refuse(("%s %s"):format(args.file, problem), "name the file that says what is to be done")
  end
  return source
end

---Where the plan goes. A file that is there may hold a person's edits, or the progress of a build.
---@param args table
---@return string
local function destination(args)
  local path = args.output or args.file:gsub("%.%w+$", "") .. ".phases.md"
  if wf.fs.exists(path) and not wf.checkpoint.get("writing") then
    wf.fail({ kind = "usage", message = path .. " exists", hint = "remove it, or name another file with --output" })
  end
  return path
end

---@type wf.Workflow
return {
  description = "Have an agent split a document into phases, for you to approve",
  args = {
    { "file", type = "path", siblings = true, help = "A plan, a ticket or notes, in any form" },
    { "--output", type = "path", value = "FILE", help = "Where to write the plan; NAME.phases.md by default" },
    agent.args,
  },
  subject = function(args)
    return args.file
  end,
  run = function(args)
    local source, path = read_document(args), destination(args)
    local text = consult.ask("plan", consult.seat("plan", args), {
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

    wf.call("outline", { path })
    print(("\nRead it, and change what you like. To build it: %s"):format(wf.text.quote({ "wf", "build", path })))
    return { plan = path, source = source.path }
  end,
}
