-- Lanes: git work trees in the scope's folder, in which tasks run beside each other and beside the person.

local commits = require("wf.workspace.commit")
local git = require("git")
local inner = require("wf.workspace.inner")
local outside = require("wf.workspace.outside")
local parking = require("wf.workspace.parking")
local places = require("wf.places")
local plumbing = require("wf.workspace.plumbing")
local provision = require("wf.workspace.provision")
local scope = require("wf.scope")
local states = require("wf.workspace.state")

local lanes = {}

---@param number integer
---@return string name
---@return string dir
local function locate(number)
  return "lane-" .. number, wf.fs.absolute(scope.path("lanes/" .. number))
end

---@param project workspace.Project
---@param number integer
---@return workspace.Workspace?
local function load(project, number)
  local name, dir = locate(number)
  local git_dir = plumbing.linked_git_dir(dir, project.git_dir)
  if git_dir then
    local lane = states.load(project, name, dir, git_dir)
    lane.lane = number
    provision.introduce(lane)
    return lane
  end
end

---The lanes that an earlier session left. One that is no longer a work tree has its files set aside.
---@param project workspace.Project
function lanes.load_all(project)
  for number = 1, project.state.lanes or 0 do
    local name, dir = locate(number)
    if states.is_stored(name) then
      project.lanes[number] = load(project, number)
      if not project.lanes[number] and wf.fs.exists(dir) then
        scope.notice("lane %d is no longer a git work tree; its files are kept in %s", number, inner.set_aside(dir))
      end
    end
  end
end

---@param project workspace.Project
---@param number integer
function lanes.remove(project, number)
  local name, dir = locate(number)
  project.lanes[number] = nil
  places.detach(dir)
  states.forget(name)
  wf.fs.remove(dir)
  git.try(project.checkout.dir, { "worktree", "remove", "--force", "--force", dir })
end

---@param project workspace.Project
---@param number integer
---@param commit string
---@return workspace.Workspace
local function create(project, number, commit)
  local name, dir = locate(number)
  states.update_project(project, { lanes = math.max(project.state.lanes or 0, number) }, { sync = true })
  if states.is_stored(name) or wf.fs.exists(dir) then
    lanes.remove(project, number)
  end
  do
    local _ <close> = project.adding_turn()
    plumbing.run(project.checkout.dir, { "worktree", "add", "--quiet", "--force", "--force", "--detach", dir, commit })
  end
  local lane = assert(load(project, number))
  commits.provide_hooks(lane, commits.settings(lane))
  provision.fill(lane)
  project.lanes[number] = lane
  return lane
end

---@param project workspace.Project
---@param lowest integer
---@return { number: integer }
local function lease_from(project, lowest)
  local number = lowest
  while project.leased[number] do
    number = number + 1
  end
  project.leased[number] = true
  return setmetatable({ number = number }, {
    __close = function()
      project.leased[number] = nil
    end,
  })
end

---Reserves a lane until the result is closed: the one that task `id` was interrupted in, or else the first that is
---free, so that few work trees are made.
---@param project workspace.Project
---@param id string?
---@return { number: integer }
function lanes.lease(project, id)
  local own = id and states.work(id).lane
  return lease_from(project, own and not project.leased[own] and own or 1)
end

---Likewise, one that does not exist yet.
---@param project workspace.Project
---@return { number: integer }
function lanes.lease_new(project)
  local number = 1
  while project.lanes[number] or project.leased[number] do
    number = number + 1
  end
  return lease_from(project, number)
end

---A lane at the tip of the run's branch, with no holder.
---@param project workspace.Project
---@param number integer
---@return workspace.Workspace
function lanes.open(project, number)
  local branch = project.state.branch
  local tip =
    plumbing.run(project.checkout.dir, { "rev-parse", "--verify", branch and "refs/heads/" .. branch or "HEAD" })
  local lane = project.lanes[number]
  if lane then
    parking.move_lane(lane, tip)
  else
    lane = create(project, number, tip)
  end
  provision.follow_base(lane)
  places.settle(lane.dir)
  provision.refresh(lane)
  return lane
end

---Removes the lanes, none of which has a holder.
---@param project workspace.Project
function lanes.remove_all(project)
  places.vacate_lanes()
  for number = 1, project.state.lanes or 0 do
    if project.lanes[number] then
      parking.empty(project.lanes[number])
      outside.rescue(project.lanes[number])
    end
    lanes.remove(project, number)
  end
  states.update_project(project, { lanes = false })
end

---Removes the lanes of the run that this one replaces, keeping their work under that run's refs.
---They are out of this run's reach, so only git looks at them, and one with a repository inside stays where it is.
---@param project workspace.Project
---@param previous table<string, any>
function lanes.remove_predecessors(project, previous)
  local count = project.git and previous.project and previous.project.lanes or 0
  if count > 0 then
    places.recover(wf.fs.absolute(("%s/../%s"):format(wf.run.dir, previous.scope.run)))
  end
  for number = 1, count do
    local name, own_dir = locate(number)
    local dir = wf.fs.absolute(
      ("%s/../%s%s"):format(wf.run.dir, previous.scope.run, own_dir:sub(#wf.fs.absolute(wf.run.dir) + 1))
    )
    local function try(args)
      return git.try(project.checkout.dir, { "-C", dir, "--git-dir=.git", table.unpack(args) })
    end
    local is_work_tree = try({ "rev-parse", "HEAD" }).ok
    local inside = is_work_tree
      and try({ "add", "--all", "--sparse" }).ok
      and try({ "submodule", "foreach", "--quiet", "echo x" })
    if inside and inside.ok and inside.stdout == "" then
      local ref = scope.ref(name):gsub("^refs/wf/[^/]*", "refs/wf/" .. previous.scope.run)
      git.run(dir, { "update-ref", ref, plumbing.hold(dir, git.run(dir, { "write-tree" }), { "HEAD" }) })
      wf.log(("The work in lane %d of run %s is kept at %s"):format(number, previous.scope.run, ref))
      git.try(project.checkout.dir, { "worktree", "remove", "--force", "--force", dir })
    elseif is_work_tree then
      scope.notice("the work tree %s of an earlier run holds a repository, so it is left for you to remove", dir)
    end
  end
end

return lanes
