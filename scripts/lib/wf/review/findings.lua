-- Checking what reviewers say against the code, before any of it is paid for as work.

local changes = require("wf.review.change")
local list = require("list")
local scope = require("wf.scope")
local settings = require("wf.review.settings")
local watch = require("wf.consult.watch")

local findings = {}

---@class review.Finding
---@field id string The id of the task that mends it.
---@field title string The finding in one line.
---@field file string Empty if it is about no one file.
---@field problem string What is wrong.
---@field reason string What was seen in the code, or why it is not mended.
---@field status "confirmed"|"unchecked"|"dismissed"|"mended"|"open" The first two await their task.
---@field commit string? The commit that mends it.

local FINDING = {
  type = "object",
  additionalProperties = false,
  required = { "title", "file", "problem", "reason", "confirmed" },
  properties = {
    title = { type = "string", description = "The fix as a commit's subject, in the imperative, under 70 characters" },
    file = { type = "string", description = "The path and line, or nothing" },
    problem = { type = "string", description = "The defect, in enough detail for someone who has not read the review" },
    reason = { type = "string", description = "What you saw in the code that confirms or refutes it" },
    confirmed = { type = "boolean" },
  },
}

local SCHEMA = {
  type = "object",
  additionalProperties = false,
  required = { "findings" },
  properties = { findings = { type = "array", items = FINDING } },
}

local UNTITLED = "Mend what the review found"

---@param text string
---@return string
local function one_line(text)
  return wf.text.head(wf.text.trim((wf.text.printable(text):gsub("%s+", " "))), 120)
end

---Has an agent in a fresh conversation weigh the reviews. If it cannot, they go whole to the one that mends.
---@param job review.Job
---@param reviews string
---@return review.Finding[] findings Without their ids.
function findings.check(job, reviews)
  wf.log("  checking the findings against the code, with " .. job.checker.name)
  local values = { branch = job.branch, base = job.base, objective = job.objective, reviews = reviews }
  values.earlier = job.findings
  values.commits = changes.commits(job.base, "refs/heads/" .. job.branch)
  local prompt = wf.render(settings.check_prompt, values)
  local reply = watch.call(
    job.checker,
    { role = "verify", prompt = prompt, schema = SCHEMA, read_only = true, cwd = job.dir, env = {} }
  )
  if reply.error then
    scope.notice("the review's findings could not be checked first: %s", wf.text.head(reply.error.message, 200))
    return { { title = UNTITLED, file = "", problem = reviews, reason = "", status = "unchecked" } }
  end
  return list.map(reply.value.findings, function(found)
    local title = one_line(found.title)
    return {
      title = title ~= "" and title or UNTITLED,
      file = one_line(found.file),
      problem = found.problem,
      reason = found.reason,
      status = found.confirmed and "confirmed" or "dismissed",
    }
  end)
end

---Notes what came of the task that was to mend it.
---@param finding review.Finding
---@param result task.Result
function findings.settle(finding, result)
  if result.ok and result.commit then
    finding.status, finding.commit = "mended", result.commit
  else
    -- Where the agent that checked and the one that was to mend disagree, a person must look.
    finding.status = result.ok and finding.status == "unchecked" and "dismissed" or "open"
    finding.reason = result.ok and "The agent changed nothing: " .. result.summary or result.summary
  end
end

---@param finding review.Finding
---@return string
function findings.describe(finding)
  local place = finding.file ~= "" and (" (%s)"):format(finding.file) or ""
  local detail = finding.status == "dismissed" and finding.reason or finding.problem
  return ("%s%s: %s"):format(finding.title, place, wf.text.head((detail:gsub("%s+", " ")), 300))
end

return findings
