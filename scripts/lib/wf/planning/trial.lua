-- Reading a plan that has not been written yet, from a copy in the run's directory.

local list = require("list")
local plans = require("plan")
local watch = require("wf.consult.watch")

local trials = {}

---Reads the plan as it would be if these were its files. The paths in its phases and texts are the real ones.
---@param path string
---@param files consult.Files
---@param dialect string?
---@return plan.Plan?
---@return string? problem
function trials.read(path, files, dialect)
  local root = wf.run.dir .. "/drafts/trial" .. (path:find("^/") and "" or "/")
  local function real(text)
    return wf.re.replace(text, wf.re.escape(root) .. [[(?:\./)?]], "")
  end
  wf.fs.remove(wf.run.dir .. "/drafts/trial")
  for name, text in pairs(files) do
    watch.write({ [(root .. "/" .. name):gsub("//+", "/")] = text })
  end
  local ok, plan = pcall(plans.read, root .. path, { dialect = dialect })
  if not ok then
    local err = plan --[[@as wf.Error]]
    if err.kind ~= "plan" then
      wf.fail(err)
    end
    local message = wf.re.replace(real(err.message), [[\A]] .. wf.re.escape(path) .. [[:(\d)]], "line ${1}")
    return nil, ("it does not parse: %s; %s"):format(message, err.hint or "follow the form that was given")
  end
  for _, phase in ipairs(plan.phases) do
    phase.path, phase.body = real(phase.path), real(phase.body)
  end
  for _, mark in ipairs(plan.marks) do
    mark.path = real(mark.path)
  end
  local copies = plan.texts
  plan.texts = {}
  for _, copy in ipairs(list.keys(copies)) do
    plan.texts[real(copy)] = copies[copy]
  end
  return plan
end

return trials
