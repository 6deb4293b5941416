-- Having an agent write or revise a plan. Its final message is the plan; wf judges it and writes the file.

local consult = require("wf.consult")
local messages = require("wf.consult.message")
local prompts = require("wf.consult.prompts")
local settings = require("wf.consult.settings")
local standards = require("wf.planning.standards")
local topics = require("wf.planning.topic")
local watch = require("wf.consult.watch")

local drafts = {}

---A plan in the making.
---@class planning.Draft
---@field seat consult.Seat
---@field topic planning.Topic
---@field path string
---@field conversation agent.Conversation

---@param draft planning.Draft
---@return fun(message: string): string?, string?
local function new_plan(draft)
  return function(message)
    local text = messages.document(message) .. "\n"
    local problem = standards.problem(draft.path, text)
    return not problem and text or nil, problem
  end
end

---@param seat consult.Seat
---@param topic planning.Topic
---@param name string? The file's, without number or extension.
---@return planning.Draft
function drafts.begin(seat, topic, name)
  local path = ("%s/plans/001_%s.md"):format(topic.dir, name or topic.name .. "_plan")
  return { seat = seat, topic = topic, path = path, conversation = {} }
end

---@param draft planning.Draft
function drafts.write(draft)
  local topic = draft.topic
  local text = consult.ask("plan", draft.seat, {
    role = "plan",
    doing = "Planning",
    prompt = wf.render(prompts.plan, { objective = topic.objective, reports = topic.reports, format = prompts.format }),
    read = new_plan(draft),
    guarded = watch.read({ draft.path }),
    tries = settings.planning.attempts,
    conversation = draft.conversation,
    call = { env = { WF_PLAN = wf.fs.absolute(draft.path) } },
  })
  topics.save("plan", draft.path, text, "Plan")
end

---Revises a draft in the planner's own conversation. The version that it replaces is kept in the run's directory.
---@param draft planning.Draft
---@param round integer
---@param feedback string
function drafts.revise(draft, round, feedback)
  local key, topic = "revise/" .. round, draft.topic
  local text = consult.ask(key, draft.seat, {
    role = "revise",
    doing = "Revising",
    prompt = function()
      local plan = topics.read(draft.path)
      wf.fs.write(("%s/drafts/round_%d.md"):format(wf.run.dir, round), plan .. "\n")
      return wf.render(prompts.revise, { feedback = feedback, path = draft.path, plan = plan })
    end,
    briefing = wf.render(
      prompts.background,
      { objective = topic.objective, reports = topic.reports, format = prompts.format }
    ),
    read = new_plan(draft),
    guarded = watch.read({ draft.path }),
    tries = settings.planning.attempts,
    conversation = draft.conversation,
    call = { env = { WF_PLAN = wf.fs.absolute(draft.path) } },
  })
  topics.save(key, draft.path, text, "Plan")
end

---Says where the plan is and how to build it.
---@param path string
function drafts.hand_over(path)
  print(("The plan is ready. To build it: %s"):format(wf.text.quote({ "wf", "build", path })))
end

return drafts
