-- The tasks of a GSD plan that need a person.

local list = require("list")
local word_set = require("wf.plan.word_set")

local checkpoints = {}

local TAGS = word_set([[
  name files action instructions verify verification done read_first acceptance_criteria what-built how-to-verify
  decision context option pros cons resume-signal
]])

---A task's tags as labelled lines. Other markup, which may be what the person is to look for, stays.
---@param text string
---@return string
local function as_prose(text)
  text = text:gsub("\r", ""):gsub('<option id="([^"]*)">', "<option>%1"):gsub("</?options>", "")
  text = text:gsub("%s*<(/?)(%l[%l_-]*)>", function(closing, tag)
    if TAGS[tag] then
      return closing == "" and ("\n%s: "):format(tag) or ""
    end
  end)
  return wf.text.trim(text)
end

---@param document gsd.Document
---@param wanted fun(is_verification: boolean): boolean
---@return string?
local function describe(document, wanted)
  local texts = list.map(document.tasks, function(task)
    if task.kind:find("^checkpoint") and wanted(task.kind:find("verify") ~= nil) then
      return ("[%s]\n%s"):format(task.kind, wf.text.head(as_prose(task.text), 4000))
    end
  end)
  local shown = table.concat(texts)
  for _, check in ipairs(wanted(true) and document.human_checks or {}) do
    local text = wf.text.head(as_prose(check), 4000)
    if text ~= "" and not shown:find(text, 1, true) then
      table.insert(texts, "[human-check]\n" .. text)
    end
  end
  return texts[1] and table.concat(texts, "\n\n")
end

---What to ask before the agent starts.
---@param document gsd.Document
---@param verifies_afterwards boolean? The workflow will ask `checkpoints.after` once the work is there to look at.
---@return string?
function checkpoints.before(document, verifies_afterwards)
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
