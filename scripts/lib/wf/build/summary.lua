-- The account of a build that its user reads in the morning.

local budget = require("wf.agent.budget")
local for_person = require("wf.plan.for_person")
local iteration = require("wf.build.iteration")
local list = require("list")
local results = require("wf.task.result")
local scope = require("wf.scope")
local sites = require("wf.task.site")
local standing = require("wf.build.standing")

local summary = {}

local ORDER = { "verified", "unverified", "unchanged", "failed", "blocked", "skipped", "pending", "already done" }
local WORTH_A_LINE = list.set({ "unchanged", "failed", "blocked" })
local MESSAGES_SHOWN = 10

---@param build build.Build
---@param phase plan.Phase
---@return string outcome
---@return string detail
local function describe(build, phase)
  local task, outcome, note = standing.task(build, phase.id), standing.outcome(build, phase)
  local ref = standing.parked(phase.id)
  local detail = note
    or task.doubt and task.doubt.note
    or outcome == "blocked" and (task.question or standing.question(build, phase))
    or task.problem
    or task.account
    or ref and "unfinished"
    or ""
  local parked = ref and (" (its work is at %s)"):format(ref) or ""
  return note == "already done" and note or outcome, wf.text.head(detail:match("[^\n]*"), 200) .. parked
end

---@param build build.Build
---@return string
local function totals(build)
  local spent, count = standing.spent(), build.state.iteration
  local parts = { ("%d iteration%s"):format(count, count == 1 and "" or "s"), wf.time.span(iteration.seconds(build)) }
  if spent.tokens > 0 then
    table.insert(parts, budget.show_tokens(spent.tokens) .. " tokens")
  end
  if spent.cost > 0 then
    table.insert(parts, ("$%.2f"):format(spent.cost))
  end
  if next(spent.unpriced) then
    table.insert(parts, "no cost reported by " .. list.show(list.keys(spent.unpriced)):gsub("^command$", "the agent"))
  end
  return table.concat(parts, ", ")
end

---What the phases' agents wrote for the person, which has long scrolled away by the end.
---@param build build.Build
---@return string[]
local function agents_messages(build)
  local lines = {}
  for _, phase in ipairs(build.plan.phases) do
    local task = standing.task(build, phase.id)
    for _, text in ipairs(task.remarks and task.remarks.for_you or {}) do
      if text ~= task.question then
        local line = wf.text.head(text:gsub("[ \t\r\n]+", " "), 300)
        table.insert(lines, ("  for you, from phase %s: %s"):format(phase.id, line))
      end
    end
  end
  local shown = table.move(lines, 1, MESSAGES_SHOWN, 1, {})
  if #lines > #shown then
    table.insert(shown, ("  for you: %d more; see `wf report`"):format(#lines - #shown))
  end
  return shown
end

---No check stands behind the plan's success criteria, so a finished build must not seem to have met them.
---@param build build.Build
---@return string[]
local function left_to_person(build)
  local left, parts = for_person.read(build.plan), {}
  local unmet = list.filter(left.criteria, function(criterion)
    return not criterion.done
  end)
  if unmet[1] then
    table.insert(parts, ("%d success %s to judge"):format(#unmet, unmet[2] and "criteria" or "criterion"))
  end
  if left.questions[1] then
    table.insert(parts, ("%d open question%s"):format(#left.questions, left.questions[2] and "s" or ""))
  end
  local line = ("  for you: the plan has %s; see `wf report`"):format(table.concat(parts, " and "))
  return parts[1] and { line } or {}
end

---A few lines: what the person must hear, the phases by outcome, and those that need a look.
---@param build build.Build
---@return string
function summary.brief(build)
  local ids, details, has_doubts = {}, {}, false
  for _, phase in ipairs(build.plan.phases) do
    local outcome, detail = describe(build, phase)
    has_doubts = has_doubts or standing.task(build, phase.id).doubt ~= nil
    ids[outcome] = ids[outcome] or {}
    table.insert(ids[outcome], phase.id)
    if WORTH_A_LINE[outcome] or standing.parked(phase.id) then
      details[#details + 1] = ("  phase %s (%s): %s"):format(phase.id, outcome, detail)
    end
  end
  local lines = list.map(ORDER, function(outcome)
    local remark = outcome == "unverified" and not has_doubts and " (no check covered them)" or ""
    return ids[outcome] and ("  %3d %s%s: %s"):format(#ids[outcome], outcome, remark, list.show(ids[outcome], 12))
  end)
  for _, id in ipairs(list.keys(list.set(list.pluck(list.concat(table.unpack(sites.calls())), "id")))) do
    local result = results.of(id)
    local detail = not result.ok and ": " .. wf.text.head(result.summary:match("[^\n]*"), 200) or ""
    table.insert(details, ("  task %s (%s)%s"):format(id, result.outcome, detail))
  end
  local notices = list.map(scope.notices(), function(notice)
    return "  note: " .. notice
  end)
  local branch = build.project.tree and " on " .. build.project.tree.branch or ""
  local title = ("Summary of %s%s (%s)"):format(build.plan.path, branch, totals(build))
  local for_you = list.concat(agents_messages(build), left_to_person(build))
  return table.concat(list.concat({ title }, notices, lines, details, for_you), "\n")
end

---Writes the full account to the run's directory.
---@param build build.Build
function summary.write(build)
  local lines = { "# Build of " .. build.plan.path, "", totals(build) .. ".", "" }
  if scope.notices()[1] then
    table.insert(lines, ("## Notes\n\n- %s\n\n## Phases\n"):format(table.concat(scope.notices(), "\n- ")))
  end
  for _, phase in ipairs(build.plan.phases) do
    local task, outcome, detail = standing.task(build, phase.id), describe(build, phase)
    local commit = task.commit and " in " .. task.commit:sub(1, 7) or ""
    lines[#lines + 1] = ("- Phase %s, %s: **%s**%s, %d attempt(s). %s"):format(
      phase.id,
      phase.title,
      outcome,
      commit,
      task.attempts,
      detail
    )
  end
  local path = scope.path("summary.md")
  wf.fs.write(path, wf.text.printable(table.concat(lines, "\n")) .. "\n")
  wf.emit("document", { message = "Wrote " .. path, level = "detail", title = "Summary", path = path })
end

return summary
