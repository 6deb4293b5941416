-- What a GSD plan must meet, beyond the checks, before it is accepted. Each is a `build.Judge`.

local checkpoints = require("wf.gsd.checkpoints")
local failures = require("wf.ralph.failures")
local list = require("list")
local must_haves = require("wf.gsd.must_haves")
local people = require("wf.build.people")
local scope = require("wf.scope")
local status = require("wf.gsd.status")

local judges = {}

local APPROVALS = list.set({ "approved", "approve", "accept", "continue", "yes", "y", "ok", "done" })

---@type build.Judge
function judges.summary(_, change)
  local summary = change.proof or ""
  if not summary:find("%S") then
    return ("the summary %s was not written"):format(change.phase.proof)
  elseif status.is_halted(summary) then
    return ("the summary %s says that the plan halted\n%s"):format(change.phase.proof, wf.text.head(summary, 600))
  end
end

---@type build.Judge
function judges.must_haves(_, change)
  local phase = change.phase --[[@as gsd.Phase]]
  local findings = must_haves.check(phase.document, change.dir)
  for _, reason in ipairs(findings.unchecked) do
    scope.notice("plan %s: not checked: %s", phase.id, reason)
  end
  return findings.problems[1] and "must_haves: " .. table.concat(findings.problems, "\n") or nil
end

---Puts `checkpoint:human-verify` tasks and `<human-check>`s to a person, now that there is something to look at.
---@type build.Judge
function judges.person(_, change)
  local phase = change.phase --[[@as gsd.Phase]]
  local tasks = checkpoints.after(phase.document)
  if not tasks then
    return nil
  end
  local question = "Plan %s is built in %s. Verify it, then approve it or say what is wrong.\n\n%s"
  local answer = people.ask(phase, {
    question = question:format(phase.id, change.dir, tasks),
    choices = { "approved", "abort" },
    free_text = true,
  })
  if answer and not APPROVALS[answer:lower():match("^%s*(%a+)[%s.!]*$")] then
    failures.send_back(phase.id)
    return "a person tried it and said: " .. answer
  end
end

return judges
