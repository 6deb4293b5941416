-- Why a task's work cannot be committed as it is. Each flaw is something that its agent can mend.

local git = require("git")
local hazards = require("wf.workspace.hazards")
local list = require("list")
local own_commits = require("wf.workspace.own_commits")
local ownership = require("wf.workspace.ownership")
local states = require("wf.workspace.state")

local flaws = {}

local LARGEST_SEARCHED = 8 << 20

---@param place string
---@return string text Empty for what is absent, or too large to be a merge's.
local function read(place)
  local reachable, stat = pcall(wf.fs.stat, place)
  local is_searched = reachable and stat and stat.kind == "file" and stat.size <= LARGEST_SEARCHED
  return is_searched and tostring(select(2, pcall(wf.fs.read, place))) or ""
end

---How many lines open or close a conflict. A lone row of "=" is too common in prose to count.
---@param text string
---@param path string
---@return integer
local function count_markers(text, path)
  if not (text:find("<<<<<<< ", 1, true) or text:find(">>>>>>> ", 1, true)) then
    return 0
  end
  -- A page may show what a conflict looks like.
  local prose = path:find("%.mdx?$") and ("\n" .. text):gsub("\n```.-\n```", "") or text
  return #wf.re.find_all(prose, [[(?m)^(<{7}|>{7}) \S]])
end

---The files in which the task has left more conflict markers than it found.
---@param space workspace.Workspace
---@param own string[]
---@return string[]
local function find_conflicts(space, own)
  local merged = list.set(states.work(space.state.holder).conflicts or {})
  return list.filter(list.keys(list.set(list.concat(own, list.keys(merged)))), function(path)
    local text = read(space.dir .. "/" .. path)
    if merged[path] and ("\n" .. text):find("\n<<<<<<< ", 1, true) then
      return true
    end
    local count = count_markers(text, path)
    if count == 0 or not space.state.base or hazards.is_allowed(path) then
      return false
    end
    return count
      > count_markers(git.try(space.dir, { "cat-file", "blob", space.state.base .. ":" .. path }).stdout, path)
  end)
end

---@param survey workspace.Survey
---@param own string[]
---@return string?
local function find_inner_flaw(survey, own)
  local is_own = list.set(own)
  local function owned(paths)
    return list.filter(paths, function(path)
      return is_own[path]
    end)
  end
  local nested, submodules = ownership.inner(survey)
  nested, submodules = owned(nested), owned(submodules)
  if submodules[1] then
    return ("the changes inside the submodule %s would be in no commit; commit them there"):format(
      list.show(submodules)
    )
  elseif nested[1] then
    local message = "%s is a git repository of its own, so its files would be in no commit; %s"
    return message:format(list.show(nested), "remove its .git, ignore it, or make it a submodule")
  end
end

---@param space workspace.Workspace
---@param survey workspace.Survey
---@param own string[] The files that the holder has changed.
---@return string?
function flaws.find(space, survey, own)
  local conflicts = find_conflicts(space, own)
  if conflicts[1] then
    return ("a merge conflict is not resolved: markers remain in %s\n%s"):format(
      list.show(conflicts),
      "If they are meant as an example, indent them, or ask for the file to be listed in the setting commit.allow."
    )
  elseif space.state.fault or not space.project.commits then
    return space.state.fault
  end
  local committed = survey.head and survey.head ~= space.state.base and own_commits.hazards(space, survey.head) or {}
  if next(committed) then
    return ("the agent's own commits hold %s\nUndo them with `git reset %s`, which keeps the files; %s"):format(
      hazards.describe(committed),
      space.state.base:sub(1, 12),
      "wf then commits the rest. The setting commit.allow lets such files land."
    )
  end
  return find_inner_flaw(survey, own)
end

return flaws
