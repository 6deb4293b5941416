-- What `wf review` is made of. The rest of this folder is internal.

local branches = require("wf.branch")
local changes = require("wf.review.change")
local consult = require("wf.consult")
local consult_settings = require("wf.consult.settings")
local git = require("git")
local jobs = require("wf.review.job")
local list = require("list")
local mending = require("wf.branch.mending")
local settings = require("wf.review.settings")

local reviews = {}

local LONGEST_OBJECTIVE = 60000
local NO_OBJECTIVE = "None is recorded. Judge the branch by what its commits say that they do."

---The options of `wf review`, apart from the agent's.
---@type wf.Argument[]
reviews.args = {
  { "base", optional = true, help = "What the branch started from [default: the project's main branch]" },
  { "--branch", value = "NAME", help = "Review this branch [default: the checkout's, or the latest build's]" },
  { "--objective", value = "TEXT", help = "What the branch is for [default: the plan that was built on it]" },
  { "--plan", type = "path", value = "FILE", conflicts = "--objective", help = "A file that says so" },
  { "--reviewer", many = true, value = "AGENT[:FOCUS]", help = "A reviewer (repeatable) [default: the agent]" },
  {
    "--check",
    many = true,
    value = "CMD",
    help = "A command that each fix must pass (repeatable) [default: the build's]",
  },
  { "--max-iterations", type = "integer", value = "N", help = "The most rounds; 1 mends nothing [default: 3]" },
}

---@param branch string
---@param base string?
local function refuse_empty(branch, base)
  local built = branches.latest_elsewhere(function(record)
    return record.branch ~= branch
  end)
  local hint = "name the commit that its work started from: `wf review BASE`"
  wf.fail({
    kind = "usage",
    message = base and ("there is nothing to review: %s has no change since %s"):format(branch, branches.short(base))
      or ("cannot tell where %s starts"):format(branch),
    hint = built and ("for the latest build's branch, run `wf review --branch %s`; or %s"):format(built.branch, hint)
      or hint,
  })
end

---@param args table
---@param record branch.Record
---@param base string
---@return string
local function objective_of(args, record, base)
  local is_merged = record.built and git.descends(wf.run.project, record.built, base)
  local text = args.objective or args.plan and wf.fs.read(args.plan) or not is_merged and record.objective
  if not text then
    return NO_OBJECTIVE
  elseif not text:find("%S") then
    local message = (args.plan or "the objective") .. " is empty"
    wf.fail({ kind = "usage", message = message, hint = "say what the branch is for, or leave the option out" })
  end
  return wf.text.head(wf.text.trim(wf.text.printable((text:gsub("\r\n?", "\n")))), LONGEST_OBJECTIVE)
end

---@param branch string
---@param args table
---@return string? base
---@return boolean has_changes
local function base_of(branch, args)
  local tip, named = branches.tip(branch), args.base or settings.base
  local base = named and changes.named_base(named, tip) or changes.usual_base(branches.record(branch), tip)
  return base, base ~= nil and git.changed(wf.run.project, base, tip)[1] ~= nil
end

---The checkout's branch, or the one that was last built in a work tree: that is meant if the checkout has nothing to
---review, or is on the main branch with only what the person has committed beside the build.
---@param args table
---@return string
local function usual_branch(args)
  local current = branches.named()
  local _, has_changes = base_of(current, args)
  local is_on_trunk = not args.base and list.set(changes.trunk_names())[current]
  local built_here = branches.record(current).time
  local apart = branches.latest_elsewhere(function(record)
    return record.is_apart and (not has_changes or is_on_trunk and record.time > built_here)
  end)
  return apart and apart.branch or current
end

---What is under review. A resume keeps it, wherever the checkout has gone since.
---@param args table
---@return { branch: string, base: string, objective: string }
local function find_matter(args)
  local branch = args.branch or usual_branch(args)
  local base, has_changes = base_of(branch, args)
  if not has_changes then
    refuse_empty(branch, base)
  end
  ---@cast base string
  changes.read(base, branches.tip(branch)) -- Refuses one that is too long, while the run can still leave no trace.
  return { branch = branch, base = base, objective = objective_of(args, branches.record(branch), base) }
end

---Whether the branch is not the checkout's, as a workflow's `beside`.
---@param args table
---@return boolean
function reviews.is_beside(args)
  return branches.is_elsewhere(args.branch)
end

---Finds the branch, its base and its objective, and chooses the agents. It changes nothing.
---@param args table
---@return review.Job
function reviews.open(args)
  branches.require_git("wf review")
  local matter = wf.checkpoint.get("matter") or find_matter(args)
  local record = branches.record(matter.branch)
  mending.require_place(record, args)
  local choice = mending.choice(record, args)
  local job = jobs.crew(consult.seat("implement", choice), args.reviewer, choice) --[[@as review.Job]]
  job.limit = consult_settings.rounds(args.max_iterations, settings.max_iterations)
  job.branch, job.base, job.objective = matter.branch, matter.base, matter.objective
  job.key, job.rounds, job.findings, job.checks = "review", 0, wf.json.array(), args.check
  return job
end

---Takes up the branch until the result is closed: in the checkout if it is there, and otherwise in a work tree of
---wf's own.
---@param job review.Job
---@return table?
function reviews.enter(job)
  local entered = branches.enter(job.branch)
  job.dir = wf.run.project
  -- Once detected, a check stays, whatever an agent deletes.
  job.checks = job.checks[1] and job.checks
    or wf.checkpoint.get("checks")
    or mending.checks(branches.record(job.branch), {})
  wf.checkpoint.save({
    checks = job.checks,
    matter = { branch = job.branch, base = job.base, objective = job.objective },
  })
  local uncommitted = not wf.run.resumed and git.status(job.dir).paths or {}
  if uncommitted[1] then
    wf.log("the review is of the commits, and leaves out your changes to " .. list.show(uncommitted), "warn")
  end
  return entered
end

---One round: the reviewers read the objective and the whole diff, and another agent checks what they find against the
---code. Returns the findings that hold.
---@param job review.Job
---@param round integer
---@return review.Finding[]
function reviews.look(job, round)
  return jobs.look(job, round)
end

---Has each finding mended as a checked task. Returns whether a commit came of it.
---@param job review.Job
---@param findings review.Finding[]
---@return boolean
function reviews.mend(job, findings)
  return jobs.mend(job, findings)
end

---@param branch string
local function suggest_publishing(branch)
  if not list.set(changes.trunk_names())[branch] then
    local is_verified = branches.record(branch).verified == branches.tip(branch)
    wf.suggest(wf.text.quote({ "wf", "pr", "--branch", branch, not is_verified and "--recheck" or nil }))
  end
end

---Says how the review has ended. It fails the run if a finding is open.
---@param job review.Job
---@return review.Result
function reviews.conclude(job)
  local result, summary = jobs.conclude(job)
  wf.result(result)
  wf.emit("summary", { level = "output", message = summary })
  if result.verdict == "reject" then
    wf.fail({
      kind = "validation_error",
      reason = job.rounds == job.limit and "max_iterations" or "stuck",
      message = ("the review of %s leaves findings open"):format(job.branch),
      hint = "`wf report` lists them; mend them yourself, or run `wf review` again",
    })
  elseif result.verdict == "approve" then
    suggest_publishing(job.branch)
  end
  return result
end

return reviews
