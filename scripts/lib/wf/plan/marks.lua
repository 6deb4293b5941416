-- Recording progress in a plan, and putting such records back as they were.

local list = require("list")
local writer = require("wf.plan.writer")

local marks = {}

---Whether the files are still as this plan last read or wrote them. It is much cheaper than reading them again.
---@param plan plan.Plan
---@return boolean
function marks.is_current(plan)
  for path, text in pairs(plan.texts) do
    local ok, on_disk = pcall(wf.fs.read, path)
    if (ok and on_disk or "") ~= text then
      return false
    end
  end
  return not list.find(plan.proven, function(phase)
    return wf.fs.exists(phase.proof) ~= (phase.status == "done" or phase.unfinished ~= nil)
  end)
end

---The circumstances in which a phase is marked as done.
---@class plan.Completion
---@field finished boolean Whether the whole plan is done with this.
---@field proof string? What the agent wrote in the phase's `proof` file.
---@field account string? What the agent said that it did.

---Marks that have been worked out, but not written.
---@class plan.Draft
---@field phase plan.Phase?
---@field texts table<plan.Mark, string>
---@field files table<string, string> Those that change, as they are to read in a commit.
---@field proof string? The text of the phase's `proof` file.

---The marks which say that `phase` is done; with no phase, only how the whole plan stands. The plan must be current.
---@param plan plan.Plan
---@param phase plan.Phase?
---@param completion plan.Completion
---@return plan.Draft
function marks.draft(plan, phase, completion)
  local texts = {}
  local status = phase and phase.status
  if status == "done" then
    phase = nil
  end
  if phase then
    -- Counts and history rows are worked out from the plan as it will be.
    phase.status = "done"
    table.insert(plan.recorded, phase)
    for _, mark in ipairs(phase.marks) do
      local done = mark.done
      texts[mark] = type(done) == "function" and done(completion) or done
    end
  end
  for _, mark in ipairs(plan.marks) do
    texts[mark] = mark.now and mark.now(completion.finished)
  end
  local files = writer.preview(plan, texts)
  if phase and phase.proof then
    local compose = require("plan.dialects." .. plan.dialect).proof
    files[phase.proof] = completion.proof or compose and compose(phase, completion) or ""
  end
  if phase then
    phase.status = status --[[@as plan.Status]]
    table.remove(plan.recorded)
  end
  local draft = { phase = phase, texts = texts, files = files, proof = phase and files[phase.proof] }
  for _, path in ipairs(plan.uncommitted or {}) do
    files[path] = nil
  end
  return draft
end

---Makes a draft part of the plan, and writes those of its files that are not written yet.
---@param plan plan.Plan
---@param draft plan.Draft
function marks.adopt(plan, draft)
  local phase = draft.phase
  if phase then
    if phase.proof and (not wf.fs.exists(phase.proof) or wf.fs.read(phase.proof) == phase.unfinished) then
      wf.fs.write(phase.proof, draft.proof or "")
    end
    phase.status = "done"
    table.insert(plan.recorded, phase)
  end
  writer.set(plan, draft.texts)
end

---@param plan plan.Plan
---@param phase plan.Phase?
---@param completion plan.Completion
function marks.complete(plan, phase, completion)
  marks.adopt(plan, marks.draft(plan, phase, completion))
end

---The text of each mark by its key, for each phase by its id. The id "" has the marks of the plan as a whole.
---@alias plan.Snapshot table<string, table<string, string>>

---@param all plan.Mark[]
---@return table<string, string>
local function texts_of(all)
  local texts = {}
  for _, mark in ipairs(all) do
    texts[mark.key] = mark.text
  end
  return texts
end

---How the plan recorded progress when it was read.
---@param plan plan.Plan
---@return plan.Snapshot
function marks.snapshot(plan)
  local snapshot = { [""] = texts_of(plan.marks) }
  local since = list.set(plan.recorded)
  for _, phase in ipairs(plan.phases) do
    snapshot[phase.id] = texts_of(phase.marks)
    if phase.proof then
      snapshot[phase.id].proof = phase.status == "done" and not since[phase] and "present" or "absent"
      snapshot[phase.id].unfinished = phase.unfinished
    end
  end
  return snapshot
end

---Adds the text of each proof file that there is, by its path, so that one which is deleted can be put back.
---@param plan plan.Plan
---@param proofs table<string, string>
---@return table<string, string> proofs
function marks.read_proofs(plan, proofs)
  for _, phase in ipairs(plan.proven) do
    if phase.status == "done" and not proofs[phase.proof] and wf.fs.exists(phase.proof) then
      proofs[phase.proof] = wf.fs.read(phase.proof)
    end
  end
  return proofs
end

---Puts the marks of the phases in `snapshot` back as it has them, and nothing else. The plan must be freshly read.
---@param plan plan.Plan
---@param snapshot plan.Snapshot
---@param proofs table<string, string>?
---@return string[] ids Those that had changed. If there are any, the plan must be read again.
---@return boolean only_proofs No mark had changed: an agent wrote a `proof` file, as it is asked to.
function marks.restore(plan, snapshot, proofs)
  local texts, changed = {}, {}
  local function restore_marks(id, all)
    for _, mark in ipairs(snapshot[id] and all or {}) do
      local text = snapshot[id][mark.key] or mark.blank or mark.text
      if text ~= mark.text then
        texts[mark] = text
        changed[id] = true
      end
    end
  end
  restore_marks("", plan.marks)
  for _, phase in ipairs(plan.phases) do
    restore_marks(phase.id, phase.marks)
    local proof = phase.proof and snapshot[phase.id] and snapshot[phase.id].proof
    local unfinished = proof and snapshot[phase.id].unfinished
    if unfinished then
      if unfinished ~= phase.unfinished then
        wf.fs.write(phase.proof, unfinished)
        changed[phase.id] = true
      end
    elseif proof == "absent" and (phase.status == "done" or phase.unfinished) then
      wf.fs.remove(phase.proof)
      changed[phase.id] = true
    elseif proof == "present" and phase.status ~= "done" and proofs and proofs[phase.proof] then
      wf.fs.write(phase.proof, proofs[phase.proof])
      changed[phase.id] = true
    end
  end
  writer.set(plan, texts)
  return list.keys(changed), next(texts) == nil
end

return marks
