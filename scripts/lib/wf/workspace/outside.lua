-- What agents make that stays outside the commits: withheld files, and those that git ignores.

local hazards = require("wf.workspace.hazards")
local inner = require("wf.workspace.inner")
local list = require("list")
local plumbing = require("wf.workspace.plumbing")
local scope = require("wf.scope")
local states = require("wf.workspace.state")

local outside = {}

local OUTPUT = [[(^|/)(target|dist|build|_build|out|obj|coverage|htmlcov|tmp|\.next|\.turbo|\.cache|[^/]*\.egg-info)/]]
  .. [[|\.(o|a|d|so|dylib|exe|pyc|class|log|tmp|swp|tsbuildinfo|gc(da|no)|coverage|eslintcache|DS_Store)$]]

---Whether an ignored file or folder is of the kind that a build or a tool writes again.
---@param dir string
---@param entry string
---@return boolean
function outside.is_output(dir, entry)
  if hazards.named_folder(entry) or wf.re.find(entry, OUTPUT) then
    return true
  end
  local reachable, stat = pcall(wf.fs.stat, dir .. "/" .. entry)
  return reachable and stat ~= nil and stat.kind == "file" and stat.executable and not entry:find("%.%w+$")
end

---What has come to be withheld since the holder took the workspace. Caches and working papers are nobody's concern.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return table<string, workspace.Hazard>
function outside.newly_withheld(space, survey)
  local found = {}
  for entry, kind in pairs(survey.withheld) do
    local is_new = not (space.withheld[entry] or space.ignored[entry])
    found[entry] = is_new and kind ~= "cache" and kind ~= "paper" and kind or nil
  end
  return found
end

---Remembers what the agent that has just had the workspace put outside the commits, and tells the person of what is withheld.
---@param space workspace.Workspace
---@param survey workspace.Survey
function outside.note(space, survey)
  local withheld, known = outside.newly_withheld(space, survey), space.state.outside or {}
  local fresh = {}
  for _, entry in ipairs(survey.ignored) do
    fresh[entry] = not (space.ignored[entry] or known[entry] or hazards.named_folder(entry)) and "ignored" or nil
  end
  local strays = list.filter(space.project.commits and inner.strays(space, space.state.lent) or {}, function(path)
    return not known[path] and not outside.is_output(space.dir, path)
  end)
  for _, path in ipairs(strays) do
    fresh[path] = "ignored"
  end
  if strays[1] then
    scope.notice("written inside a submodule, and in no commit of either repository: %s", list.show(strays))
  end
  for entry in pairs(withheld) do
    fresh[entry] = known[entry] ~= "withheld" and "withheld" or nil
  end
  if not next(fresh) then
    return
  end
  local unannounced = {}
  for entry, how in pairs(fresh) do
    known[entry] = how
    unannounced[entry] = withheld[entry]
  end
  if next(unannounced) then
    local message = "kept out of the commits: %s; ignore them in git, or list them in the setting commit.allow"
    scope.notice(message, hazards.describe(unannounced))
  end
  states.update(space, { outside = known })
end

---The files and folders in the workspace that a clone would lack, apart from what was ignored before the run.
---@param space workspace.Workspace
---@return string[]
function outside.entries(space)
  local present = list.filter(list.keys(space.state.outside or {}), function(entry)
    return select(2, pcall(wf.fs.exists, space.dir .. "/" .. entry)) == true
  end)
  return list.concat(present, list.keys(space.lane and {} or space.state.personal))
end

---Moves what an agent made out of a lane, unless a build would make it again.
---@param lane workspace.Workspace
---@param entry string
local function move_out(lane, entry)
  local is_large = lane.state.outside[entry] == "withheld" and entry:sub(-1) ~= "/"
  if is_large or not outside.is_output(lane.dir, entry) then
    local folder = inner.set_aside(lane.dir .. "/" .. entry:gsub("/$", ""))
    scope.notice("%s was written in a lane and is in no commit; it is kept in %s", entry, folder)
  end
end

---Call it before a lane is removed.
---@param lane workspace.Workspace
function outside.rescue(lane)
  for _, entry in ipairs(outside.entries(lane)) do
    move_out(lane, entry)
  end
end

---Moves out what an agent made where another task's commit has a new file. Git would replace it without a word.
---@param lane workspace.Workspace
---@param changes plumbing.Entry[] What is about to be written.
function outside.make_way(lane, changes)
  local known, present = lane.state.outside, outside.entries(lane)
  for _, change in ipairs(present[1] and changes or {}) do
    local path = change.path
    local is_agents = list.find(present, function(entry)
      return entry == path or entry:sub(-1) == "/" and path:sub(1, #entry) == entry
    end)
    local is_new = plumbing.is_absent(change.was) and not inner.is_link(change)
    if known and is_agents and is_new and select(2, pcall(wf.fs.exists, lane.dir .. "/" .. path)) == true then
      move_out(lane, path)
      known[path] = nil
      states.update(lane, { outside = known })
    end
  end
end

return outside
