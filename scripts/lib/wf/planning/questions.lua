-- The questions that a planner may put to the person before it writes.

local prompts = require("wf.consult.prompts")
local topics = require("wf.planning.topic")

local questions = {}

local LONGEST = 4000
local SKIP = "skip"

---The questions in a planner's message.
---@param message string
---@return string?
function questions.read(message)
  local tagged = wf.re.find(message, [[(?is)(?:\A|\s)<questions>(.*?)</questions>]])
  local text = tagged and wf.text.trim(tagged[1] --[[@as string]]) or ""
  return text ~= "" and wf.text.head(text, LONGEST) or nil
end

---Gets the person's answer, and adds it to the topic's objective, where reviewers and fresh conversations find it.
---@param topic planning.Topic
---@param asked string
---@param round integer
---@param may_ask boolean It is false if a run that had stopped at the questions is resumed with `--yes`.
---@return string? answer Absent if the planner is to decide.
function questions.put(topic, asked, round, may_ask)
  local key = "questions/" .. round
  local answer = wf.step(key, function()
    if not may_ask then
      return SKIP
    end
    local question = "The planner asks, before it writes:\n" .. asked
    return wf.ask({ key = key, question = question, choices = { SKIP }, free_text = true })
  end)
  if answer == SKIP then
    return nil
  end
  local exchange = wf.text.trim(wf.render(prompts.exchange, { questions = asked, answer = answer }))
  topics.save(key, ("%s/prompts/answers_%d.md"):format(topic.dir, round), exchange, "Your answers")
  topic.objective = ("%s\n\n%s"):format(topic.objective, exchange)
  return answer
end

return questions
