-- A round of review of a plan, and the decision that follows it. Each is one step, so flags can change on a resume.

local list = require("list")
local panels = require("wf.review.panel")
local prompts = require("wf.consult.prompts")
local topics = require("wf.planning.topic")
local watch = require("wf.consult.watch")

local rounds = {}

---@class planning.Decision
---@field action "accept"|"build"|"revise"|"review" What to do next.
---@field feedback string? For `revise`.
---@field renews boolean? The count towards the limit starts again.

---What people type for the choices. Anything else is feedback.
local SYNONYMS = {
  accept = { "a", "y", "yes", "ok", "okay", "approve", "approved", "proceed", "lgtm" },
  build = { "b", "i", "implement", "build now" },
  decline = { "d", "n", "no", "reject" },
  review = { "r", "c", "retry", "continue", "more" },
  abort = { "q", "quit", "stop", "cancel" },
}

local SHOWN = {
  approve = { status = "approved", words = "approves" },
  reject = { status = "rejected", words = "rejects" },
  none = { status = "failed", words = "gave no review" },
}

---What was said of the draft before this round, oldest first.
---@param draft planning.Draft
---@param round integer
---@return string[]
local function earlier_feedback(draft, round)
  local texts = {}
  for earlier = 0, round - 1 do
    texts[#texts + 1] = draft.feedback[earlier]
  end
  return texts
end

---@param panel review.Panel
---@param draft planning.Draft
---@param round integer
---@return review.Outcome
function rounds.review(panel, draft, round)
  local key = "review/" .. round
  -- A copy of wf 0.1's planner makes drafts without it.
  draft.feedback = draft.feedback or {}
  local outcome = wf.step(key, function()
    local text = topics.read(draft.path)
    wf.emit("tasks", {
      message = ("Review, round %d: %s"):format(round, list.show(list.pluck(panel.reviewers, "id"))),
      path = draft.path,
      noun = "review",
      tasks = list.map(panel.reviewers, function(reviewer)
        local title = wf.text.head((reviewer.focus or "Review the plan"):match("[^\n]*"), 80)
        return { id = reviewer.id, title = title, status = "pending", depends_on = wf.json.array() }
      end),
    })
    return panels.review(panel, {
      key = key,
      prompt = wf.render(prompts.review, { objective = draft.topic.objective, path = draft.path, plan = text }),
      earlier = earlier_feedback(draft, round),
      plan = text,
      guarded = watch.read({ draft.path }),
      folder = draft.topic.dir .. "/reports",
      label = round,
      call = function(reviewer, index)
        wf.emit("task", { id = reviewer.id, status = "running", attempt = round, lane = index })
        return { task = reviewer.id, lane = index, env = { WF_PLAN = wf.fs.absolute(draft.path) } }
      end,
      heard = function(reviewer, review)
        local shown = SHOWN[review and review.verdict or "none"]
        local message = ("  %s %s"):format(reviewer.id, shown.words)
        wf.emit(
          "task",
          { id = reviewer.id, status = shown.status, attempt = round, message = message, note = shown.words }
        )
      end,
    })
  end)
  draft.feedback[round] = outcome.feedback
  return outcome
end

---Fails the run at its limit of rounds. When the resumed run comes here again it returns, for as many more.
---@param key string
---@param message string
---@param hint string
function rounds.stop_at_limit(key, message, hint)
  if not wf.checkpoint.get(key) then
    wf.checkpoint.save({ [key] = true })
    wf.fail({ kind = "validation_error", reason = "max_iterations", message = message, hint = hint })
  end
end

---@param draft planning.Draft
---@param outcome review.Outcome
---@param round integer
---@return string
local function question(draft, outcome, round)
  local standing = "is approved by its reviewers"
  if outcome.verdict == "reject" then
    standing = ("is still rejected after %d round(s) of review"):format(round)
  elseif outcome.verdict == "unreviewed" then
    standing = "is unreviewed, as every reviewer failed"
  elseif outcome.failed[1] then
    standing = ("is approved, but with no review from %s"):format(list.show(outcome.failed))
  end
  return ("The plan %s %s. Accept it, build it now, decline it with feedback, or review it more?"):format(
    draft.path,
    standing
  )
end

---@param draft planning.Draft
---@param outcome review.Outcome
---@param round integer
---@return planning.Decision
local function ask_person(draft, outcome, round)
  local aborts = wf.checkpoint.get("aborts") or 0
  local key = ("approval/%d/%d"):format(round, aborts + 1)
  local answer = wf.ask({
    key = key,
    question = question(draft, outcome, round),
    choices = { "accept", "build", "decline", "review", "abort" },
    free_text = true,
  })
  local word = answer:lower():match("^(.-)[.!]?$")
  local is_rejected = outcome.verdict == "reject"
  -- At its limit of rounds, planning-agent has `a` for abort. That habit must not overrule the reviewers.
  if is_rejected and word == "a" then
    word = "abort"
  end
  local choice = list.find(list.keys(SYNONYMS), function(name)
    return name == word or list.set(SYNONYMS[name])[word]
  end)
  if choice == "abort" then
    wf.checkpoint.save({ aborts = aborts + 1 })
    wf.fail({ reason = "user_abort", message = "the plan was not accepted", hint = "it is kept in " .. draft.path })
  elseif choice == "review" then
    return { action = is_rejected and "revise" or "review", feedback = outcome.feedback, renews = true }
  elseif choice and choice ~= "decline" then
    return { action = choice }
  end
  local feedback = choice and wf.ask({ key = key .. "/feedback", question = "What should change in the plan?" })
    or answer
  local text = "# From the person who asked for the plan\n\n" .. feedback
  topics.save(key, ("%s/reports/feedback_%d_user.md"):format(draft.topic.dir, round), text, "Your feedback")
  return { action = "revise", feedback = is_rejected and text .. "\n\n" .. outcome.feedback or text, renews = true }
end

---What follows a round. Reaching the limit is never approval: only a person can accept a rejected plan.
---@param draft planning.Draft
---@param outcome review.Outcome
---@param round integer
---@param how { at_limit: boolean, yes: boolean? }
---@return planning.Decision
function rounds.decide(draft, outcome, round, how)
  return wf.step("decide/" .. round, function()
    if outcome.verdict == "reject" and not how.at_limit then
      return { action = "revise", feedback = outcome.feedback }
    elseif not how.yes then
      return ask_person(draft, outcome, round)
    elseif outcome.verdict ~= "reject" then
      return { action = "accept" }
    end
    rounds.stop_at_limit(
      "limit/" .. round,
      ("the plan %s is still rejected after %d round(s) of review"):format(draft.path, round),
      ("read the feedback in %s/reports; `wf resume` allows as many rounds again"):format(draft.topic.dir)
    )
    return { action = "revise", feedback = outcome.feedback, renews = true }
  end)
end

return rounds
