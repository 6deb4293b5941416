-- The tasks of a GSD plan that need a person.

local list = require("list")

local checkpoints = {}

local verifies_afterwards = false

---@param document gsd.Document
---@param wanted fun(is_verification: boolean): boolean
---@return string?
local function describe(document, wanted)
  local texts = list.map(document.tasks, function(task)
    if task.kind:find("^checkpoint") and wanted(task.kind:find("verify") ~= nil) then
      local text = task.text:gsub("\r", ""):gsub("</?resume%-signal>", ""):gsub("</%l[%l-]*>", "")
      text = text:gsub("%f[^\n\0][ \t]*<(%l[%l-]*)>", "%1: ")
      return ("[%s]\n%s"):format(task.kind, wf.text.head(wf.text.trim(text), 4000))
    end
  end)
  return texts[1] and table.concat(texts, "\n\n")
end

---For a workflow that will itself ask `checkpoints.after` once the work is there to look at.
function checkpoints.verify_afterwards()
  verifies_afterwards = true
end

---What to ask before the agent starts.
---@param document gsd.Document
---@return string?
function checkpoints.before(document)
  local tasks = describe(document, function(is_verification)
    return not (is_verification and verifies_afterwards)
  end)
  return tasks and "It has a task for a person. Your answer goes to the agent.\n\n" .. tasks
end

---What a person is to verify.
---@param document gsd.Document
---@return string?
function checkpoints.after(document)
  return describe(document, function(is_verification)
    return is_verification
  end)
end

return checkpoints
