-- Reviewers: choosing them, hearing them all at once, and what follows when they fail.

local agent_settings = require("wf.agent.settings")
local consult = require("wf.consult")
local list = require("list")
local prompts = require("wf.consult.prompts")
local settings = require("wf.consult.settings")
local topics = require("wf.planning.topic")
local verdicts = require("wf.review.verdict")

local panels = {}

---@class review.Reviewer
---@field id string
---@field seat consult.Seat
---@field focus string?

---@class review.Panel
---@field reviewers review.Reviewer[]
---@field aggregation string
---@field require_tags boolean
---@field on_all_failed string

---What is put before a panel.
---@class review.Matter
---@field key string
---@field prompt string
---@field earlier string[]? The feedback of earlier rounds, oldest first.
---@field plan string What the tool `get_plan` gives.
---@field guarded consult.Files? Put back if a reviewer changes them.
---@field call fun(reviewer: review.Reviewer, index: integer): table More fields for `agent.call`.
---@field heard (fun(reviewer: review.Reviewer, review: review.Verdict?))? Called as each reviewer finishes.
---@field folder string Where the feedback is kept.
---@field label string|integer Tells its feedback files from those of other matters.

---@class review.Outcome
---@field verdict "approve"|"reject"|"unreviewed" The reviewers' verdicts, taken together.
---@field feedback string From every reviewer, rejections first.
---@field reviews { reviewer: string, verdict: string, path: string? }[] The verdict of one that gave none is `failed`.
---@field failed string[]
---@field changed string[] Files that changed meanwhile.

-- In bytes, for all the earlier rounds together.
local LONGEST_EARLIER_FEEDBACK = 24000

local SUBMISSION = {
  type = "object",
  properties = {
    verdict = { type = "string", enum = { "APPROVED", "NEEDS_REVISION" } },
    summary = { type = "string" },
    critical_issues = { type = "array", items = { type = "string" } },
    recommendations = { type = "array", items = { type = "string" } },
    full_feedback = { type = "string" },
  },
  required = { "verdict", "summary" },
}

---Reviewers as they are typed: `AGENT`, `AGENT:FOCUS` or `acp:COMMAND`.
---@param specs string[]
---@param lead agent.Agent The one whose work they review.
---@param args table
---@return review.Reviewer[]
function panels.named(specs, lead, args)
  return list.map(specs, function(spec)
    local name, focus = spec:match("^%s*([^:%s]*)%s*:?%s*(.*)$")
    if name == "acp" then
      return { id = name, seat = consult.seat("review", { agent = "acp:" .. focus }) }
    end
    local own = agent_settings.roles.review
    local command = name == "command" and (args.agent_cmd or own.command or lead.command or agent_settings.command)
    local model = not own.model and name == lead.name and lead.model or nil
    local seat = consult.seat("review", { agent = name, agent_cmd = command or nil, model = model })
    return { id = name, seat = seat, focus = focus ~= "" and focus or nil }
  end)
end

---Gives each reviewer an id of its own that is fit for a file name.
---@param reviewers review.Reviewer[]
---@param rules { aggregation: string?, require_tags: boolean?, on_all_failed: string? }? Over the settings.
---@return review.Panel
function panels.assemble(reviewers, rules)
  local taken = {}
  for _, reviewer in ipairs(reviewers) do
    local base, count = wf.re.replace(wf.text.head(reviewer.id, 60), [[[^\w-]+]], "_"), 1
    reviewer.id = base
    while taken[reviewer.id:lower()] do
      count = count + 1
      reviewer.id = ("%s-%d"):format(base, count)
    end
    taken[reviewer.id:lower()] = true
  end
  rules = rules or {}
  return {
    reviewers = reviewers,
    aggregation = rules.aggregation or settings.review.aggregation,
    require_tags = rules.require_tags or rules.require_tags == nil and settings.review.require_tags,
    on_all_failed = rules.on_all_failed or settings.review.on_all_failed,
  }
end

---As much of the earlier feedback as there is room for. The latest comes first in that, since it is what was acted on.
---@param earlier string[]
---@return string[]
local function latest_feedback(earlier)
  local shown, room = {}, LONGEST_EARLIER_FEEDBACK
  for index = #earlier, 1, -1 do
    if room > 0 and earlier[index] ~= "" then
      table.insert(shown, 1, wf.text.head(earlier[index], room))
      room = room - #earlier[index]
    end
  end
  return shown
end

---@param matter review.Matter
---@param reviewer review.Reviewer
---@return string
local function prompt_for(matter, reviewer)
  local parts, feedback = { matter.prompt }, latest_feedback(matter.earlier or {})
  if feedback[1] then
    table.insert(parts, wf.render(prompts.earlier_reviews, { feedback = feedback }))
  end
  table.insert(parts, wf.render(prompts.verdict, { focus = reviewer.focus }))
  return table.concat(parts, "\n")
end

---@param key string
---@param panel review.Panel
---@param index integer
---@param matter review.Matter
---@return consult.Answer
local function hear(key, panel, index, matter)
  local reviewer, submitted = panel.reviewers[index], nil
  local call = matter.call(reviewer, index)
  call.env.WF_REVIEWER = reviewer.id
  call.tools = {
    {
      name = "get_plan",
      description = "Returns the plan under review.",
      schema = { type = "object", properties = {} },
      run = function()
        return matter.plan
      end,
    },
    {
      name = "submit_review",
      description = "Submits your review. Call it once, when you have finished.",
      schema = SUBMISSION,
      run = function(input)
        submitted = verdicts.from_fields(input) or wf.fail("the verdict must be APPROVED or NEEDS_REVISION")
        return "The review is recorded."
      end,
    },
  }
  local prompt = prompt_for(matter, reviewer)
  local answer = consult.try(key, reviewer.seat, {
    role = "review",
    prompt = prompt,
    read = function(text)
      return submitted or verdicts.read(text, panel.require_tags), "it gives no verdict in the form that was asked for"
    end,
    tries = 2,
    guarded = matter.guarded,
    call = call,
  })
  if answer.failure then
    wf.step(key .. "/diagnose", function()
      local folder = consult.diagnose(key, answer, { ["plan.md"] = matter.plan, ["prompt.md"] = prompt })
      local message = ("the reviewer %s failed: %s"):format(reviewer.id, answer.failure)
      wf.log(("%s\n  diagnostics are in %s"):format(message, folder), "warn")
      wf.errors.record({
        type = answer.refused[2] and "parse_error" or "agent_error",
        message = message,
        source = "review",
        context = { reviewer = reviewer.id, diagnostics = folder },
      })
      return folder
    end)
  end
  if matter.heard then
    matter.heard(reviewer, answer.value)
  end
  return answer
end

---Unless the policy is to go on, stops the run so that a resume hears every reviewer again.
---@param panel review.Panel
---@param matter review.Matter
---@param sitting integer
local function all_failed(panel, matter, sitting)
  if panel.on_all_failed == "continue_without_review" then
    return wf.log("every reviewer failed, so the work goes on unreviewed", "warn")
  end
  wf.checkpoint.save({ [matter.key] = sitting + 1 })
  local message, hint = "every reviewer failed", "`wf resume` asks them again, and takes other reviewers"
  if panel.on_all_failed == "save_state" then
    wf.pause({ message = message, hint = hint })
  end
  wf.fail({ kind = "agent_error", message = message, hint = hint })
end

---Hears all the reviewers at once, keeps their feedback, and combines their verdicts.
---@param panel review.Panel
---@param matter review.Matter
---@return review.Outcome
function panels.review(panel, matter)
  local sitting = wf.checkpoint.get(matter.key) or 1
  local function key_of(reviewer)
    return ("%s/%s%s"):format(matter.key, reviewer.id, sitting > 1 and "/" .. sitting or "")
  end
  ---@type consult.Answer[]
  local answers = wf.parallel(
    list.map(panel.reviewers, function(reviewer, index)
      return function()
        return hear(key_of(reviewer), panel, index, matter)
      end
    end),
    { drain = true }
  )
  local outcome = { reviews = wf.json.array(), failed = wf.json.array(), changed = wf.json.array() }
  local said = { approve = {}, reject = {} }
  for index, reviewer in ipairs(panel.reviewers) do
    local review, path = answers[index].value, nil
    if review then
      local text = ("# Review by %s: %s\n\n%s"):format(reviewer.id, review.verdict, review.feedback)
      path = ("%s/feedback_%s_%s.md"):format(matter.folder, matter.label, reviewer.id)
      topics.save(key_of(reviewer), path, text, ("Review %s by %s"):format(matter.label, reviewer.id))
      table.insert(said[review.verdict], text)
    else
      table.insert(outcome.failed, reviewer.id)
    end
    outcome.reviews[index] = { reviewer = reviewer.id, verdict = review and review.verdict or "failed", path = path }
    outcome.changed = list.concat(outcome.changed, answers[index].changed)
  end
  local reviews = list.pluck(answers, "value")
  if not reviews[1] then
    all_failed(panel, matter, sitting)
  end
  outcome.verdict = reviews[1] and verdicts.combine(panel.aggregation, reviews) or "unreviewed"
  outcome.feedback = table.concat(list.concat(said.reject, said.approve), "\n\n")
  return outcome
end

return panels
