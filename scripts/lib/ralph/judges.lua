-- What a GSD plan must meet, beyond the checks, before it is accepted. Each is a `build.Judge`.

local checkpoints = require("wf.gsd.checkpoints")
local list = require("list")
local must_haves = require("wf.gsd.must_haves")
local people = require("build.people")
local records = require("build.records")

local judges = {}

local APPROVALS = list.set({ "approved", "approve", "accept", "continue", "yes", "y", "ok", "done" })

---@type build.Judge
function judges.summary(_, evidence)
  local is_written = (evidence.record.proof or ""):find("%S")
  return not is_written and ("the summary %s was not written"):format(evidence.phase.proof) or nil
end

---@type build.Judge
function judges.must_haves(build, evidence)
  local phase = evidence.phase --[[@as gsd.Phase]]
  local findings = must_haves.check(phase.document, evidence.dir)
  for _, reason in ipairs(findings.unchecked) do
    records.notice(build, ("plan %s: not checked: %s"):format(phase.id, reason))
  end
  return findings.problems[1] and "must_haves: " .. table.concat(findings.problems, "\n") or nil
end

---Puts `checkpoint:human-verify` tasks to a person, now that there is something to look at.
---@type build.Judge
function judges.person(build, evidence)
  local phase = evidence.phase --[[@as gsd.Phase]]
  local tasks = checkpoints.after(phase.document)
  local answer = tasks
    and people.ask(build, phase, {
      question = ("Plan %s is built in %s. Verify it, then approve it or say what is wrong.\n\n%s"):format(
        phase.id,
        evidence.dir,
        tasks
      ),
      choices = { "approved", "abort" },
      free_text = true,
    })
  if answer and not APPROVALS[answer:lower():match("^%s*(%a+)[%s.!]*$")] then
    evidence.record.sent_back = true
    return "a person tried it and said: " .. answer
  end
end

return judges
