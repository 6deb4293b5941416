-- The files that go with a plan: its specification, design and research, and the project's standards.

local background = require("wf.build.background")
local list = require("list")
local sources = require("plan.source")

local companions = {}

local KINDS = "spec|specification|design|research|requirements|proposal|architecture|standards|data-model|quickstart"
  .. "|context|project|prd|plan"
local STANDARDS = {
  "AGENTS.md",
  "CLAUDE.md",
  "GEMINI.md",
  "CONTRIBUTING.md",
  ".github/copilot-instructions.md",
  ".specify/memory/constitution.md",
  "openspec/project.md",
}
local MOST = 20

---@param folder string
---@param pattern string
---@return string[] paths Of the files in it whose names match.
local function matching(folder, pattern)
  local stat = sources.stat(folder)
  return list.map(stat and stat.kind == "directory" and wf.fs.list(folder) or {}, function(name)
    return wf.re.find(name, pattern) and sources.join(folder, name) or nil
  end)
end

---The documents that the plan names outside its phases, by their paths from its folder or from the project.
---@param plan plan.Plan
---@param folder string
---@return string[]
local function named_in(plan, folder)
  local text = table.concat(list.pluck(background.sections(plan), "text"), "\n")
  return list.map(wf.re.find_all(text, [[[\w./-]+\.(md|rst|adoc)\b]]), function(match)
    local path = list.find({ sources.join(folder, match.text), match.text }, sources.stat)
    return path and wf.fs.relative(path)
  end)
end

---Those in the plan's folder. It may hold other plans too, whose companions have names like theirs.
---@param folder string
---@param name string The plan's.
---@return string[]
local function beside(folder, name)
  local stem = wf.re.replace(name, [[(?i)([-_.](implementation|plan|tasks))*\.\w+$]], "")
  -- A `plan.md` is a companion only of a list of tasks.
  local kinds = name:lower() == "tasks.md" and KINDS or KINDS:gsub("|plan$", "")
  local pattern = ([[(?i)^(%s[-_.]|\d+-)?(%s)\.md$]]):format(wf.re.escape(stem), kinds)
  local parent = sources.split(folder)
  local namesakes = ([[(?i)^%s[-_.](%s)\.md$]]):format(wf.re.escape(stem), kinds)
  return list.concat(
    matching(folder, pattern),
    folder ~= "." and matching(sources.join(parent, "specs"), namesakes) or {}
  )
end

---What `wf plan` and its like keep in a topic's folder. The reviews of drafts are out of date.
---@param path string The plan's.
---@return string[]
local function of_topic(path)
  local topic = path:match("^(.*)/plans/")
  if not topic then
    return {}
  end
  return list.concat(
    matching(topic .. "/prompts", [[^(objective|answers_\d+)\.md$]]),
    matching(topic .. "/reports", [[^\d+_.*\.md$]]),
    matching(topic .. "/debug", [[^\d+_.*\.md$]])
  )
end

---@param plan plan.Plan
---@param phase plan.Phase?
---@return string[]
local function candidates(plan, phase)
  local folder, name = sources.split(plan.path)
  if not plan.sources[plan.path] then
    folder, name = plan.path, "plan.md"
  end
  local own_folder = phase and sources.split(phase.path) or folder
  return list.concat(
    own_folder ~= folder and beside(own_folder, name) or {},
    beside(folder, name),
    of_topic(plan.path),
    named_in(plan, folder)
  )
end

---Those of the plan and all its phases, without the project's standards.
---@param plan plan.Plan
---@return string[]
function companions.own(plan)
  local by_folder = {}
  for _, phase in ipairs(plan.phases) do
    by_folder[sources.split(phase.path)] = phase
  end
  local paths = {}
  for _, phase in pairs(by_folder) do
    paths = list.concat(paths, candidates(plan, phase))
  end
  return list.keys(list.set(paths))
end

---Paths from the project, nearest to the plan first.
---@param plan plan.Plan
---@param phase plan.Phase?
---@return string[]
function companions.of(plan, phase)
  local all = list.concat(candidates(plan, phase), STANDARDS, matching(".kiro/steering", [[\.md$]]))
  local is_seen = { [plan.path] = true }
  local found = list.filter(all, function(path)
    local is_new = not is_seen[path]
    is_seen[path] = true
    return is_new and sources.stat(path)
  end)
  return table.move(found, 1, MOST, 1, wf.json.array())
end

return companions
