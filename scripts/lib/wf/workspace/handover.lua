-- Uncommitted files that one run leaves in the checkout, and that the next must not take for a person's.

local current = require("wf.workspace.tree.current")
local list = require("list")
local surveys = require("wf.workspace.survey")

local handover = {}

local WRITTEN = "wf.written"
local LEFTOVERS = "wf.residue"

---Notes files that a workflow wrote for the user. A build commits them as it does its plan.
---@param paths string[]
function handover.note_written(paths)
  local written = wf.memory.get(WRITTEN) or {}
  for _, path in ipairs(paths) do
    written[wf.fs.relative(path)] = wf.fs.hash(path)
  end
  wf.memory.set(WRITTEN, written)
end

---Those of them that are still as they were written.
---@return string[]
function handover.written()
  local written = wf.memory.get(WRITTEN) or {}
  return list.filter(list.keys(written), function(path)
    return select(2, pcall(wf.fs.hash, path)) == written[path]
  end)
end

---@return workspace.Fingerprints
function handover.leftovers()
  return not current.tree() and wf.memory.get(LEFTOVERS) or {}
end

---Notes changes that are nobody's, so that the next build commits them with its first phase.
---@param paths string[]
function handover.note_leftovers(paths)
  if current.tree() then
    return -- They go with the tree.
  end
  local leftovers = handover.leftovers()
  for _, path in ipairs(paths) do
    leftovers[path] = surveys.fingerprint(wf.run.project, path)
  end
  wf.memory.set(LEFTOVERS, leftovers)
end

function handover.forget_leftovers()
  if next(handover.leftovers()) then
    wf.memory.set(LEFTOVERS, wf.json.null)
  end
end

return handover
