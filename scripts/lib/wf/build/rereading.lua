-- A phase as the plan's files have it this moment, while its agent may be at work. Nothing is written or put back.

local list = require("list")
local marks = require("wf.plan.marks")
local oversight = require("wf.build.oversight")

local rereading = {}

local BOOKKEEPING = [[(?i)^\W*(status|dependencies|depends[ _]on|passes)\W*:]]

---@param plan plan.Plan
---@return string
local function fingerprint(plan)
  return table.concat(list.map(plan.paths, function(path)
    return tostring(select(2, pcall(wf.fs.hash, path)))
  end))
end

---Returns a function that gives the phase. It parses the plan only when that has changed.
---@param build build.Build
---@param phase plan.Phase
---@return fun(): plan.Phase
function rereading.follow(build, phase)
  local seen, edited ---@type string?, plan.Phase?
  return function()
    local known = build.plan.by_id[phase.id] or phase
    if marks.is_current(build.plan) then
      return known
    end
    local now = fingerprint(build.plan)
    if now ~= seen then
      -- A plan that is half edited may not be readable.
      local ok, plan = pcall(oversight.read, build.plan.path, build.known, build.args)
      seen, edited = now, ok and plan.by_id[phase.id] or nil
    end
    return edited or known
  end
end

---What a phase asks for, without its heading, status, order and checks, whose changes have rules of their own.
---@param phase plan.Phase
---@return string
function rereading.instructions(phase)
  local lines = {}
  for line in phase.body:gsub("^#[^\n]*", ""):gmatch("[^\r\n]+") do
    local is_check = list.find(phase.checks, function(command)
      return line:find("`" .. command .. "`", 1, true) or wf.text.trim(line) == command
    end)
    if not (is_check or wf.re.find(line, BOOKKEEPING)) then
      table.insert(lines, line)
    end
  end
  return table.concat(lines, "\n")
end

return rereading
