-- Having an agent write or revise a plan. Its final message is the plan; wf judges it and writes the file.

local consult = require("wf.consult")
local git = require("git")
local messages = require("wf.consult.message")
local prompts = require("wf.consult.prompts")
local questions = require("wf.planning.questions")
local settings = require("wf.consult.settings")
local standards = require("wf.planning.standards")
local topics = require("wf.planning.topic")
local watch = require("wf.consult.watch")

local drafts = {}

---A plan in the making.
---@class planning.Draft
---@field seat consult.Seat
---@field topic planning.Topic
---@field path string The file that it is written to.
---@field conversation agent.Conversation
---@field feedback table<integer, string> By round, for the later rounds. Round 0 is that of an imported session.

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
  return { seat = seat, topic = topic, path = path, conversation = {}, feedback = {} }
end

---Like `new_plan`, but where the planner may ask, its questions are an answer too.
---@param draft planning.Draft
---@param may_ask boolean
---@return fun(message: string): string|{ questions: string }|nil, string?
local function plan_or_questions(draft, may_ask)
  return function(message)
    local text, problem = new_plan(draft)(message)
    local asked = not text and questions.read(message)
    if not asked then
      return text, problem
    elseif may_ask then
      return { questions = asked }
    end
    return nil, "nobody can answer questions now, so choose for yourself and write the plan"
  end
end

---Has the planner write the plan. If `is_attended`, it may first ask the person, as often as the settings allow.
---@param draft planning.Draft
---@param is_attended boolean?
function drafts.write(draft, is_attended)
  local topic = draft.topic
  local round = 0
  local answer
  while true do
    local may_ask = is_attended == true and round < settings.planning.questions
    local task =
      wf.render(prompts.plan, { objective = topic.objective, reports = topic.reports, format = prompts.format })
    local opening = round == 0 and task or wf.render(prompts.answered, { answer = answer })
    local written = consult.ask(round == 0 and "plan" or "plan/answered/" .. round, draft.seat, {
      role = "plan",
      doing = "Planning",
      prompt = opening .. "\n" .. wf.render(prompts.questions, { may_ask = may_ask, has_asked = round > 0 }),
      briefing = round > 0 and task or nil,
      read = plan_or_questions(draft, may_ask),
      guarded = watch.read({ draft.path }),
      tries = settings.planning.attempts,
      conversation = draft.conversation,
      call = { env = { WF_PLAN = wf.fs.absolute(draft.path) } },
    })
    if type(written) == "string" then
      topics.save("plan", draft.path, written, "Plan")
      return
    end
    round = round + 1
    answer = questions.put(topic, written.questions, round, may_ask)
    is_attended = is_attended and answer ~= nil
  end
end

---Revises a draft in the planner's own conversation. The version that it replaces is kept in the run's directory.
---@param draft planning.Draft
---@param round integer
---@param feedback string
function drafts.revise(draft, round, feedback)
  local key = "revise/" .. round
  local topic = draft.topic
  draft.feedback[round] = feedback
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
  local command = wf.text.quote({ "wf", "build", path })
  print("The plan is ready. To build it: " .. command)
  if git.is_repository(".") then
    print(("To build it on a branch of its own, while you go on working here: %s --worktree"):format(command))
  end
end

return drafts
