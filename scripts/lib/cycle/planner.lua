-- Having an agent write or revise a plan. Its final message is the plan; wf judges it and writes the file.

local consult = require("cycle.consult")
local list = require("list")
local plans = require("plan")
local prompts = require("cycle.prompts")
local settings = require("cycle.settings")
local standards = require("cycle.standards")
local topics = require("cycle.topic")

local planner = {}

---A plan in the making.
---@class cycle.Draft
---@field seat cycle.Seat
---@field topic cycle.Topic
---@field path string
---@field conversation agent.Conversation

---The document in a message, without a fence around it or chatter before its title.
---@param message string
---@param before string? The text that it revises, which may itself have had something before its title.
---@return string
local function unwrap(message, before)
  local text = wf.re.replace(message, [[(?s)\A<plan\b[^>]*>\s*(.*)</plan>\z|\r(\n)]], "${1}${2}")
  local first = list.find(wf.markdown.outline(text), function(block)
    return block.kind == "heading" or block.kind == "front_matter" or block.kind == "code"
  end)
  local preamble = first and wf.text.trim(text:sub(1, first.from - 1))
  if not first or preamble ~= "" and before and before:find(preamble:match("[^\n]*"), 1, true) then
    return text
  end
  -- The plan's own fences would end the outer one early, so the last fence is taken as its end.
  local fenced =
    wf.re.find(text:sub(first.from), [[(?s)\A(?:`{3,}|~{3,})(?:markdown|md|json)?[ \t]*\n(.*)\n(?:`{3,}|~{3,})]])
  return fenced and fenced[1] or first.level == 1 and text:sub(first.from) or text
end

---@param path string Where the plan is to go.
---@param text string
---@param dialect string?
---@return plan.Plan?
---@return string? problem
local function parse(path, text, dialect)
  local trial = ("%s/drafts/%s"):format(wf.run.dir, path:match("[^/]*$"))
  wf.fs.write(trial, text)
  local ok, plan = pcall(plans.read, trial, { dialect = dialect })
  if ok then
    return plan
  end
  local err = plan --[[@as wf.Error]]
  if err.kind ~= "plan" then
    wf.fail(err)
  end
  local message = wf.re.replace(err.message, wf.re.escape(trial) .. ":?", "line ")
  return nil, ("it does not parse: %s; %s"):format(message, err.hint or "follow the form that was given")
end

---@param faults string[]
---@return string?
local function explain(faults)
  return faults[2] and "\n- " .. table.concat(faults, "\n- ", 1, math.min(#faults, 30)) or faults[1]
end

---What keeps `text` from being a plan that wf would write.
---@param path string
---@param text string
---@return string?
function planner.problem(path, text)
  local plan, problem = parse(path, text)
  return problem or explain(standards.faults(plan --[[@as plan.Plan]]))
end

---@param draft cycle.Draft
---@return fun(message: string): string?, string?
local function new_plan(draft)
  return function(message)
    local text = unwrap(message) .. "\n"
    local problem = planner.problem(draft.path, text)
    return not problem and text or nil, problem
  end
end

---@param seat cycle.Seat
---@param topic cycle.Topic
---@param name string? The file's, without number or extension.
---@return cycle.Draft
function planner.begin(seat, topic, name)
  local path = ("%s/plans/001_%s.md"):format(topic.dir, name or topic.name .. "_plan")
  return { seat = seat, topic = topic, path = path, conversation = {} }
end

---@param draft cycle.Draft
function planner.write(draft)
  local topic = draft.topic
  local text = consult.ask("plan", draft.seat, {
    role = "plan",
    doing = "Planning",
    prompt = wf.render(prompts.plan, { objective = topic.objective, reports = topic.reports, format = prompts.format }),
    read = new_plan(draft),
    tries = settings.planning.attempts,
    conversation = draft.conversation,
    call = { env = { WF_PLAN = wf.fs.absolute(draft.path) } },
  })
  topics.save("plan", draft.path, text, "Plan")
end

---@param key string
---@param draft cycle.Draft
---@param feedback string
---@param read fun(message: string): string?, string?
---@param before plan.Plan? A plan that wf did not draft, and whose own form stays.
---@return string text
local function ask_for_revision(key, draft, feedback, read, before)
  local completed = list.map(before and before.phases or {}, function(phase)
    return phase.status == "done" and phase.id or nil
  end)
  return consult.ask(key, draft.seat, {
    role = "revise",
    doing = "Revising",
    prompt = function()
      local values = { feedback = feedback, path = draft.path, plan = topics.read(draft.path), completed = completed }
      return wf.render(prompts.revise, values)
    end,
    briefing = wf.render(prompts.background, {
      objective = draft.topic.objective,
      reports = draft.topic.reports,
      format = not before and prompts.format,
    }),
    read = read,
    tries = settings.planning.attempts,
    conversation = draft.conversation,
    call = { env = { WF_PLAN = wf.fs.absolute(draft.path) } },
  })
end

---Revises a draft in the planner's own conversation. The version that it replaces is kept in the run's directory.
---@param draft cycle.Draft
---@param round integer
---@param feedback string
function planner.revise(draft, round, feedback)
  local key = "revise/" .. round
  local text = ask_for_revision(key, draft, feedback, new_plan(draft))
  wf.step(key .. "/backup", function()
    local backup = ("%s/drafts/round_%d.md"):format(wf.run.dir, round)
    wf.fs.write(backup, wf.fs.read(draft.path))
    return backup
  end)
  topics.save(key, draft.path, text, "Plan")
end

---Puts back the text of every completed phase. One that was dropped, renamed or renumbered cannot be put back.
---@param text string
---@param plan plan.Plan As parsed from `text`.
---@param before plan.Plan
---@return string? text
---@return string? problem
local function keep_completed(text, plan, before)
  for _, old in ipairs(before.phases) do
    local new, body = plan.by_id[old.id], old.body:gsub("\r\n", "\n")
    if old.status == "done" and not (new and new.body == body and new.status == "done") then
      local from, to = text:find(new and new.body or "", 1, true)
      if not (new and new.title == old.title and from and new.body ~= body) then
        return nil, ("phase %s (%s) is complete, and must stay exactly as it was"):format(old.id, old.title)
      end
      text = text:sub(1, from - 1) .. body .. text:sub(to + 1)
    end
  end
  return text
end

---Has a plan that may be partly built revised, and returns the new text with the file's own line endings.
---@param draft cycle.Draft
---@param before plan.Plan
---@param change string
---@return string
function planner.rework(draft, before, change)
  local original = before.sources[before.path].text
  return ask_for_revision("revise", draft, change, function(message)
    ---@type string?
    local text = unwrap(message, original) .. "\n"
    local plan, problem = parse(draft.path, text --[[@as string]], before.dialect)
    if plan then
      text, problem = keep_completed(text --[[@as string]], plan, before)
    end
    if text and not problem then
      plan, problem = parse(draft.path, text, before.dialect)
    end
    if problem or not (text and plan) then
      return nil, problem
    elseif wf.text.trim(text) == topics.read(draft.path) then
      return nil, "it is the same as the plan that it was to change"
    end
    problem = explain(standards.faults(plan, before))
    text = original:find("\r\n", 1, true) and text:gsub("\n", "\r\n") or text
    return not problem and (original:match("^\u{feff}") or "") .. text or nil, problem
  end, before)
end

---Says where the plan is and how to build it.
---@param draft cycle.Draft
function planner.hand_over(draft)
  print(("The plan is ready. To build it: %s"):format(wf.text.quote({ "wf", "build", draft.path })))
end

return planner
