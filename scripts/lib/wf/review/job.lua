-- The rounds of a branch's review: hearing the reviewers, mending what holds, and saying what is left.

local branches = require("wf.branch")
local changes = require("wf.review.change")
local consult = require("wf.consult")
local consult_settings = require("wf.consult.settings")
local findings = require("wf.review.findings")
local list = require("list")
local mending = require("wf.branch.mending")
local panels = require("wf.review.panel")
local scope = require("wf.scope")
local settings = require("wf.review.settings")
local task = require("wf.task")

local jobs = {}

---@class review.Crew
---@field panel review.Panel
---@field checker agent.Agent
---@field fixer agent.Agent

---@class review.Job: review.Crew
---@field branch string The branch under review.
---@field base string The commit that the branch starts from.
---@field limit integer The most rounds.
---@field findings review.Finding[] Of all the rounds so far.
---@field objective string
---@field checks string[] For the fixes.
---@field dir string Where the reviewers read.
---@field key string Begins its steps' keys and its tasks' ids.
---@field is_in_build boolean?
---@field rounds integer
---@field is_unreviewed boolean? In the latest round, every reviewer of some part failed.

---@class review.Result
---@field branch string The branch that was reviewed.
---@field base string The commit that it starts from.
---@field commit string The branch's tip.
---@field rounds integer How many rounds there were.
---@field verdict "approve"|"reject"|"unreviewed" It is `reject` if a finding is open.
---@field findings review.Finding[] Those of all the rounds.

---Chooses the agents, and fails now if one is not installed.
---@param lead consult.Seat
---@param reviewers string[] As typed.
---@param args table
---@return review.Crew
function jobs.crew(lead, reviewers, args)
  local named = panels.named(reviewers[1] and reviewers or consult_settings.review.reviewers, lead.agent, args)
  if not named[1] then
    local seat = consult.beside("review", lead, args)
    named[1] = { id = seat.agent.name, seat = seat }
  end
  return {
    panel = panels.assemble(named),
    checker = consult.beside("verify", lead, args).agent,
    fixer = consult.beside("fix", lead, args).agent,
  }
end

---@param job review.Job
---@param round integer
---@return string[] rejections The feedback on each part that was rejected.
---@return boolean is_unreviewed
local function hear(job, round)
  local key = ("%s/%d"):format(job.key, round)
  local head = wf.step(key .. "/head", function()
    return branches.tip(job.branch)
  end)
  local change, rejections, is_unreviewed = changes.read(job.base, head), {}, false
  local reviewers = list.show(list.pluck(job.panel.reviewers, "id"))
  wf.log(("Reviewing %s since %s with %s, round %d"):format(job.branch, branches.short(job.base), reviewers, round))
  for part, diff in ipairs(change.parts) do
    local outcome = panels.review(job.panel, {
      key = ("%s/part-%d"):format(key, part),
      prompt = wf.render(settings.review_prompt, {
        branch = job.branch,
        objective = job.objective,
        commits = change.commits,
        files = change.files,
        earlier = job.findings,
        part = part,
        parts = #change.parts,
        diff = diff,
      }),
      plan = job.objective,
      folder = scope.path("reviews"),
      label = ("%s_%d%s"):format(job.key, round, change.parts[2] and "_" .. part or ""),
      call = function()
        return { cwd = job.dir, env = {} }
      end,
    })
    if outcome.failed[1] then
      scope.notice("round %d of the branch's review had no review from %s", round, list.show(outcome.failed))
    end
    table.insert(rejections, outcome.verdict == "reject" and outcome.feedback or nil)
    is_unreviewed = is_unreviewed or outcome.verdict == "unreviewed"
  end
  return rejections, is_unreviewed
end

---Whether a later finding takes the place of one that was not mended. Any other stays open, whatever a later round says.
---@param earlier review.Finding
---@param later review.Finding[]
---@return boolean
local function is_raised_again(earlier, later)
  return earlier.status ~= "mended" and list.set(list.pluck(later, "title"))[earlier.title] == true
end

---@param job review.Job
---@param round integer
---@return review.Finding[] standing
function jobs.look(job, round)
  local found = wf.step({ job.key, round }, function()
    local rejections, is_unreviewed = hear(job, round)
    local checked = rejections[1] and findings.check(job, table.concat(rejections, "\n\n")) or wf.json.array()
    for _, finding in ipairs(checked) do
      wf.log(("  %s: %s"):format(finding.status, findings.describe(finding)))
    end
    return { findings = checked, is_unreviewed = is_unreviewed }
  end)
  job.rounds, job.is_unreviewed = round, found.is_unreviewed
  for index, finding in ipairs(found.findings) do
    finding.id = ("%s-%d-%d"):format(job.key, round, index)
  end
  job.findings = list.concat(
    list.filter(job.findings, function(earlier)
      return not is_raised_again(earlier, found.findings)
    end),
    found.findings
  )
  return list.filter(found.findings, function(finding)
    return finding.status ~= "dismissed"
  end)
end

---@param job review.Job
---@param finding review.Finding
---@return task.Spec
local function spec_for(job, finding)
  return {
    id = finding.id,
    title = job.is_in_build and finding.title or mending.title(finding.id, finding.title),
    prompt = wf.render(settings.mend_prompt, {
      file = finding.file,
      problem = finding.problem,
      reason = finding.reason,
      objective = job.objective,
    }),
    checks = job.checks,
    agent = job.fixer,
    role = "fix",
  }
end

---@param job review.Job
---@param standing review.Finding[]
---@return boolean any_landed
function jobs.mend(job, standing)
  local chosen = table.move(standing, 1, math.min(#standing, settings.max_fixes), 1, {})
  local specs = list.map(chosen, function(finding)
    return spec_for(job, finding)
  end)
  local last
  for index, result in ipairs(task.each(specs, { jobs = 1 })) do
    findings.settle(chosen[index], result)
    last = result.commit and result or last
  end
  if last and not job.is_in_build then
    wf.step({ last.id, "record" }, function()
      mending.note(job.branch, last.commit, last.outcome == "verified" and job.checks or nil)
    end)
  end
  return last ~= nil
end

---Records how the review has ended, and tells the person.
---@param job review.Job
---@return review.Result result
---@return string summary
function jobs.conclude(job)
  local counts = { mended = 0, dismissed = 0, open = 0 }
  for _, finding in ipairs(job.findings) do
    finding.status = counts[finding.status] and finding.status or "open"
    counts[finding.status] = counts[finding.status] + 1
    if finding.status == "open" then
      scope.notice("the branch's review leaves this open: %s", findings.describe(finding))
    end
  end
  if job.is_unreviewed then
    scope.notice("the branch, or a part of it, has had no review")
  end
  local verdict = counts.open > 0 and "reject" or job.is_unreviewed and "unreviewed" or "approve"
  local rounds = ("%d round%s"):format(job.rounds, job.rounds == 1 and "" or "s")
  local tally = ("after %s: %d mended, %d dismissed, %d open"):format(
    rounds,
    counts.mended,
    counts.dismissed,
    counts.open
  )
  local result = {
    branch = job.branch,
    base = job.base,
    commit = branches.tip(job.branch),
    rounds = job.rounds,
    verdict = verdict,
    findings = job.findings,
  }
  local run = not job.is_in_build and wf.run.id or nil
  mending.note_review(job.branch, { verdict = verdict, commit = result.commit, tally = tally }, run)
  local summary = ("Review of %s, %s"):format(job.branch, tally)
  local lines = list.map(job.findings, function(finding)
    return ("  %s: %s"):format(finding.status, findings.describe(finding))
  end)
  return result, table.concat(list.concat({ summary }, lines), "\n")
end

return jobs
