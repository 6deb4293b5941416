-- A short-lived lane that holds only what is committed, to find out what a clone of the branch would do.

local hazards = require("wf.workspace.hazards")
local lanes = require("wf.workspace.lanes")
local list = require("list")
local states = require("wf.workspace.state")

local trials = {}

-- A workspace's members are relative links among its packages. Copied as they are, they lead to the trial's own files.
local LINK_PACKAGES = [=[
link() (
  mkdir -p "$2"
  for entry in "$1"/* "$1"/.[!.]*; do
    name=${entry##*/}
    if [ -L "$entry" ]; then cp -P "$entry" "$2/"
    elif [ "$name" != "${name#@}" ]; then link "$entry" "$2/$name"
    elif [ -e "$entry" ]; then ln -s "$entry" "$2/"
    fi
  done
)
link "$1" "$2"]=]

---@class workspace.Trial
---@field space workspace.Workspace
---@field provide fun(entries: string[]) Makes these files and folders as they are in the original workspace.

---@param from string
---@param to string
local function mirror(from, to)
  local reachable, stat = pcall(wf.fs.stat, from)
  if not (reachable and stat) then
    pcall(wf.fs.remove, to)
  elseif stat.kind == "file" then
    wf.fs.copy(from, to)
  else
    for _, name in ipairs(wf.fs.list(from)) do
      mirror(from .. "/" .. name, to .. "/" .. name)
    end
  end
end

---Whoever clones a project installs its dependencies, so the trial borrows those.
---@param space workspace.Workspace
---@param lane workspace.Workspace
local function link_dependencies(space, lane)
  for _, entry in
    ipairs(list.concat(list.keys(space.ignored), list.keys(space.withheld), list.keys(space.state.outside or {})))
  do
    local _, kind = hazards.named_folder(entry)
    local path = "/" .. entry:gsub("/$", "")
    if kind == "dependencies" and select(2, pcall(wf.fs.exists, lane.dir .. path)) == false then
      local script = path:find("/node_modules$") and LINK_PACKAGES or 'ln -s "$1" "$2"'
      wf.exec({ "sh", "-c", script, "sh", space.dir .. path, lane.dir .. path }, { log = false })
    end
  end
end

---Opens a trial at the tip of the run's branch. Closing it removes the lane, in which nothing is anyone's work.
---@param space workspace.Workspace
---@return workspace.Trial
function trials.open(space)
  local project = space.project
  local lease = lanes.lease_new(project)
  local number = lease.number
  local lane = lanes.open(project, number)
  lane.trial_of = space
  states.replace(lane, "ignored", space.ignored)
  link_dependencies(space, lane)
  local trial = { space = lane }
  function trial.provide(entries)
    for _, entry in ipairs(entries) do
      local path = "/" .. entry:gsub("/$", "")
      if not hazards.named_folder(entry) then
        mirror(space.dir .. path, lane.dir .. path)
      end
    end
  end
  return setmetatable(trial, {
    __close = function(_, err)
      local _ <close> = lease
      if not err then
        lanes.remove(project, number)
      end
    end,
  })
end

return trials
