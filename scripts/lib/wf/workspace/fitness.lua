-- Whether lanes can test their own code. It is asked before any work is done in one.

local backlinks = require("wf.workspace.backlinks")
local borrowed = require("wf.workspace.borrowed")
local lanes = require("wf.workspace.lanes")
local list = require("list")
local provision = require("wf.workspace.provision")

local fitness = {}

local WRONG_CODE = "checks in a lane would not test the lane's code: "

---Refuses an environment that points back at the checkout, as far as that can be told without a lane.
---@param project workspace.Project
---@param commands string[] The checks.
function fitness.require_separable(project, commands)
  local environment = backlinks.of_copies(project, provision.files_to_copy(project))
  if provision.has_set_up(project) then
    environment = { modules = {} }
  end
  local found = backlinks.find(project, environment, commands)
  if found then
    wf.fail({ kind = "needs", message = WRONG_CODE .. found.problem, hint = found.remedy .. "; or use --jobs 1" })
  end
end

---Tools make a `node_modules` in a package just for their `.cache`.
---@param folder string
---@return boolean
local function holds_only_caches(folder)
  local readable, names = pcall(wf.fs.list, folder)
  return readable and names[1] ~= nil and not list.find(names, function(name)
    return name:sub(1, 1) ~= "."
  end)
end

---The checkout's folders of dependencies that the lane has to do without.
---@param lane workspace.Workspace
---@param commands string[]
---@return string[]
local function lacking(lane, commands)
  local checkout, search_path = lane.project.checkout, (":%s:"):format(wf.env("PATH"))
  local uses_uv = list.find(commands, function(command)
    return command:find("%f[%w]uv run")
  end)
  local folders = borrowed.folders(list.keys(checkout.ignored))
  local is_present = list.set(borrowed.present(lane, folders))
  return list.filter(folders, function(folder)
    local is_active = search_path:find((":%s/%s/bin:"):format(checkout.dir, folder), 1, true)
    return not is_present[folder]
      and not holds_only_caches(folder)
      and not is_active
      and not (uses_uv and folder == ".venv")
  end)
end

---Makes the first lane. It pauses if the set-up has left that pointing at the checkout, and warns of what it lacks.
---@param project workspace.Project
---@param commands string[] The checks.
---@param number integer?
function fitness.try_lane(project, commands, number)
  local lane = lanes.open(project, number or 1)
  local found = provision.has_set_up(project) and backlinks.find(project, backlinks.of_lane(lane), commands)
  if found then
    wf.pause({ message = WRONG_CODE .. found.problem, hint = ("wf resume --jobs 1; or %s"):format(found.remedy) })
  end
  local absent = lacking(lane, commands)
  if absent[1] then
    local message = "lanes lack the checkout's %s; the setting lanes.setup can install dependencies there"
    wf.log(message:format(list.show(absent, 4)), "warn")
  end
end

return fitness
