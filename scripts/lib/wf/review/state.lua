-- The review of a branch as a state of the build. What it leaves open is a notice: the plan has still been built.

local branches = require("wf.branch")
local changes = require("wf.review.change")
local consult = require("wf.consult")
local delivery = require("wf.build.delivery")
local git = require("git")
local jobs = require("wf.review.job")
local settings = require("wf.review.settings")

local state = {}

---@param build build.Build
---@return review.Crew
local function crew_for(build)
  local lead = build.agent.adapter.scripted and consult.seat("review", build.args) or { agent = build.agent }
  return jobs.crew(lead, {}, build.args)
end

---Refuses now what would stop the review at the end of the night.
---@param build build.Build
function state.check(build)
  crew_for(build)
  branches.named(build.args.branch)
  if settings.base then
    changes.named_base(settings.base, "HEAD")
  end
end

---@param build build.Build
---@param dir string
function state.run(build, dir)
  local record = delivery.record(build) or branches.record(build.project.state.branch)
  local tip, visit = branches.tip(record.branch), build.visits.branch_review.all
  local base = changes.named_base(settings.base or record.start or build.project.state.since --[[@as string]], tip)
  if not git.changed(dir, base, tip)[1] then
    return wf.log("  there is nothing to review")
  end
  local job = crew_for(build) --[[@as review.Job]]
  job.branch, job.base, job.objective = record.branch, base, delivery.objective(build.plan)
  job.checks, job.dir, job.is_in_build = delivery.phase_checks(build), dir, true
  job.key = visit == 1 and "review" or "review" .. visit
  job.limit, job.rounds, job.findings = settings.max_iterations, 0, wf.json.array()
  for round = 1, job.limit do
    local findings = jobs.look(job, round)
    if not findings[1] or round == job.limit or not jobs.mend(job, findings) then
      break
    end
  end
  local _, summary = jobs.conclude(job)
  wf.log(summary)
end

return state
