-- `--from`: carrying on from a session folder of planning-agent, which is only read.

local drafts = require("wf.planning.draft")
local list = require("list")
local standards = require("wf.planning.standards")
local topics = require("wf.planning.topic")
local verdicts = require("wf.review.verdict")

local import = {}

---A session of planning-agent's.
---@class migration.Session
---@field objective string? What it was to plan.
---@field name string?
---@field plan string?
---@field feedback { name: string, text: string }[]
---@field pending string? The feedback that the plan has not been revised for.

---@param dir string
---@param message string
local function refuse(dir, message)
  wf.fail({
    kind = "usage",
    message = ("%s: %s"):format(dir, message),
    hint = "--from takes a folder such as ~/.planning-agent/sessions/ID, with state.json or plan.md in it",
  })
end

---@param dir string
---@return table<string, string>
local function read_state(dir)
  local state = {}
  for _, name in ipairs({ "session_info.json", "state.json" }) do
    local path = dir .. "/" .. name
    local ok, fields = pcall(wf.json.decode, wf.fs.exists(path) and topics.read(path) or "{}")
    if not ok or type(fields) ~= "table" then
      refuse(path, "it is not a JSON object")
    end
    for key, value in pairs(fields) do
      state[key] = type(value) == "string" and value ~= "" and value or state[key]
    end
  end
  return state
end

---@param dir string
---@return migration.Session
function import.read(dir)
  local kept = wf.checkpoint.get("import")
  if kept then
    return kept
  elseif (wf.fs.stat(dir) or {}).kind ~= "directory" then
    refuse(dir, "there is no such folder")
  end
  local state = read_state(dir)
  local rounds = {} -- The texts of each round's feedback.
  local latest = 0
  local plan = wf.fs.exists(dir .. "/plan.md") and topics.read(dir .. "/plan.md") or ""
  local feedback = list.map(wf.fs.list(dir), function(name)
    local round = tonumber(name:match("^feedback_(%d+).*%.md$"))
    local text = round and topics.read(dir .. "/" .. name) or ""
    if round and text ~= "" then
      rounds[round] = list.concat(rounds[round] or {}, { text })
      latest = math.max(latest, round)
      return { name = name, text = text }
    end
  end)
  if plan == "" and not state.objective then
    refuse(dir, "it holds neither an objective nor a plan")
  end
  local phase = (state.phase or ""):lower()
  local objection = list.find(rounds[latest] or {}, function(text)
    return (verdicts.read(text) or {}).verdict ~= "approve"
  end)
  local is_pending = rounds[latest]
    and (phase == "revising" or objection and phase ~= "reviewing" and phase ~= "complete")
  return {
    objective = state.objective or ("Carry out this plan: %s"):format(plan:match("[^\n]*")),
    name = state.feature_name,
    plan = plan ~= "" and plan or nil,
    feedback = feedback,
    pending = is_pending and table.concat(rounds[latest], "\n\n") or nil,
  }
end

---Copies the plan and its feedback into the topic, and has the plan revised if it was rejected or wf cannot build it.
---@param imported migration.Session
---@param draft planning.Draft
function import.adopt(imported, draft)
  for _, file in ipairs(imported.feedback) do
    topics.save("import/" .. file.name, ("%s/reports/imported_%s"):format(draft.topic.dir, file.name), file.text)
  end
  topics.save("plan", draft.path, imported.plan, "Plan")
  local problem = standards.problem(draft.path, imported.plan)
  local points = { imported.pending }
  if problem then
    table.insert(points, "wf cannot build the plan as it is: " .. problem)
  end
  if points[1] then
    drafts.revise(draft, 0, table.concat(points, "\n\n"))
  end
end

return import
