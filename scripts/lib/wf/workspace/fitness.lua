-- Whether lanes can test their own code. It is asked before any work is done in one.

local backlinks = require("wf.workspace.backlinks")
local borrowed = require("wf.workspace.borrowed")
local current = require("wf.workspace.tree.current")
local lanes = require("wf.workspace.lanes")
local list = require("list")
local outside = require("wf.workspace.outside")
local places = require("wf.places")
local states = require("wf.workspace.state")
local provision = require("wf.workspace.provision")

local fitness = {}

---@param project workspace.Project
---@param found workspace.Backlink
---@return string
local function wrong_code(project, found)
  local place = project.is_origin and "work tree" or "lane"
  return ("checks in a %s would not test the %s's code: %s"):format(place, place, found.problem)
end

---Refuses an environment that points back at the checkout, as far as that can be told without a lane.
---@param project workspace.Project
---@param commands string[] The checks.
function fitness.require_separable(project, commands)
  local environment = backlinks.of_copies(project, provision.files_to_copy(project))
  if provision.has_set_up(project) then
    environment = { modules = {} }
  end
  local found = not places.is_remote() and backlinks.find(project, environment, commands)
  if found then
    local hint = ("%s; or %s"):format(found.remedy, states.way_out(project, "use"))
    wf.fail({ kind = "needs", message = wrong_code(project, found), hint = hint })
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

---Pauses if the set-up has left a lane pointing at the checkout, and warns of what it lacks.
---@param lane workspace.Workspace
---@param commands string[]
local function examine(lane, commands)
  local project = lane.project
  if places.is_remote() and provision.has_set_up(project) then
    return -- What that has installed is not on this machine.
  end
  local found = provision.has_set_up(project) and backlinks.find(project, backlinks.of_lane(lane), commands)
  if found then
    local hint = ("%s; or %s"):format(states.way_out(project, "wf resume"), found.remedy)
    wf.pause({ message = wrong_code(project, found), hint = hint })
  end
  local absent = lacking(lane, commands)
  if absent[1] then
    local message = "%s the checkout's %s; the setting lanes.setup can install dependencies there"
    wf.log(message:format(project.is_origin and "the work tree lacks" or "lanes lack", list.show(absent, 4)), "warn")
  end
end

---Makes the first lane, and examines it.
---@param project workspace.Project
---@param commands string[] The checks.
---@param number integer?
function fitness.try_lane(project, commands, number)
  examine(lanes.open(project, number or 1), commands)
end

---Asks all this of a work tree that stands in for the checkout.
---@param tree workspace.Tree
---@param commands string[] The checks.
function fitness.try_tree(tree, commands)
  current.from_outside(tree, function()
    fitness.require_separable(tree.lane.project, commands)
    examine(tree.lane, commands)
  end)
end

---The checkout's folders of dependencies that a work tree has to do without.
---@param tree workspace.Tree
---@param commands string[]
---@return string[]
function fitness.lacking_in(tree, commands)
  return current.from_outside(tree, function()
    return lacking(tree.lane, commands)
  end)
end

---What the checkout ignores and a work tree lacks, apart from what a build or a tool writes again.
---@param tree workspace.Tree
---@return string[]
function fitness.ignored_outside(tree)
  local checkout = tree.lane.project.checkout
  return current.from_outside(tree, function()
    return list.filter(list.keys(checkout.ignored), function(entry)
      local is_absent = select(2, pcall(wf.fs.exists, tree.dir .. "/" .. entry)) == false
      return is_absent and not outside.is_output(checkout.dir, entry)
    end)
  end)
end

return fitness
