-- Places: where the commands of a work tree run. Agents, checks, set-up commands and git hooks are started through
-- this module, which finds their tree by their working directory. With no place chosen, it adds nothing to `wf.spawn`.

local choice = require("wf.places.choice")
local list = require("list")

local places = { args = choice.args, is_remote = choice.is_remote }

---What a command needs of its place.
---@class places.Needs
---@field role "agent"|"check"|"setup"|"hook" A hook needs this machine's files, so it never goes to another.
---@field agent string? The name or the command of the agent whose login it uses.
---@field is_read_only boolean?
---@field writes string[]? For a hook: more folders that it may change.
---@field directory string? A folder of files that its command line names.
---@field server wf.ToolServer?

---@class places.Result: wf.ExecResult
---@field lost boolean? Its link failed, so nothing is known of how it ended.
---@field undone boolean? Its machine is lost too, and with it what it did since the last snapshot.

---A work tree, as far as places are concerned.
---@class places.Tree
---@field dir string
---@field lane integer?
---@field documents (fun(): string[])? The plan's files, which may be outside it.
---@field ignored (fun(): string[])? Files that another machine needs even if git ignores them.
---@field set_up fun()? Installs its dependencies again, on a machine that has replaced another.
---@field users integer? How many commands are running in it. This and the rest are kept by `wf.places`.
---@field owner wf.Scope?
---@field turn (fun(): table)?
---@field post places.Note?
---@field parting places.Note? Its post, between the end of a command and the arrival of that command's work.
---@field is_set_up boolean?
---@field is_shared boolean? Since it was last idle, two commands have run in it at once.
---@field failures integer? Of links, in a row.

local trees = {} ---@type table<string, places.Tree> By folder.
local checkouts = {} ---@type table<string, true> The folders of those that are no lanes.

---Loaded only when there is a place, since most runs have none.
---@return places.Visits
local function visits()
  return require("wf.places.visit")
end

---@param cwd string?
---@return places.Tree
local function tree_around(cwd)
  local path, project = wf.fs.absolute(cwd or "."), wf.run.project
  local dir = path
  while dir ~= "" and not trees[dir] and dir ~= project do
    dir = dir:match("^(.*)/")
  end
  dir = dir ~= "" and dir or path
  trees[dir] = trees[dir] or { dir = dir }
  return trees[dir]
end

---Makes a work tree known, before any command runs in it.
---@param tree places.Tree
function places.attach(tree)
  tree.owner = wf.scope()
  trees[tree.dir] = tree
  checkouts[tree.dir] = not tree.lane or nil
end

---Removes whatever a place keeps for the work tree.
---@param dir string
function places.detach(dir)
  local tree = trees[dir]
  trees[dir] = nil
  checkouts[dir] = nil
  if tree and tree.users then
    visits().tidy(tree)
  end
end

---Gives up the machines of the scope's lanes, all at once.
function places.vacate_lanes()
  local lanes = list.filter(choice.is_remote() and list.keys(trees) or {}, function(dir)
    return trees[dir].lane and trees[dir].post and trees[dir].owner == wf.scope()
  end)
  if not lanes[1] then
    return
  end
  wf.parallel(list.map(lanes, function(dir)
    return function()
      visits().tidy(trees[dir])
    end
  end))
end

---Brings home the work that a killed session left on other machines, and removes what it left there.
---@param run_dir string
function places.recover(run_dir)
  if select(2, pcall(wf.fs.exists, run_dir .. "/places")) ~= false then
    local posts = require("wf.places.posts")
    posts.release(posts.left_by(run_dir), true)
  end
end

---Refuses a place that does not work.
function places.require_working()
  if choice.main() then
    visits().require_working()
  end
end

---Gives a new work tree the checkout's submodules, if its set-up will run where it could not fetch them.
---@param dir string
---@param checkout string
function places.provide_submodules(dir, checkout)
  if choice.main() then
    require("wf.places.submodules").provide(dir, checkout)
  end
end

---Gives a lane its machine now, if it is to have one.
---@param dir string
function places.settle(dir)
  if choice.is_remote() then
    visits().settle(trees[dir])
  end
end

---Whether commands will find `program`.
---@param program string
---@return boolean
function places.has_program(program)
  local place = choice.main()
  if not place then
    return wf.which(program) ~= nil
  end
  return not visits().lacking(place, program)
end

---Where `program` was looked for in vain, for a message: "on PATH in ssh:two".
---@param program string
---@return string
function places.path_without(program)
  local place = choice.main()
  local name = place and visits().lacking(place, program)
  return name and "on PATH in " .. name or "on PATH"
end

---Whether agents are kept from harm by their place, and so need ask for no permission.
---@return boolean
function places.confine_agents()
  local place = choice.main()
  return place ~= nil and place.kind.confines == true
end

---Whether git hooks are confined.
---@return boolean
function places.confine_hooks()
  return choice.here() ~= nil
end

---The options that keep a git command of wf's own from running what a confined command has written.
---@param dir string
---@param args string[]
---@return string[]
function places.git_precautions(dir, args)
  if not places.confine_hooks() or args[1] == "config" or args[1] == "rev-parse" then
    return {}
  end
  local path, tree = wf.fs.absolute(dir), tree_around(dir)
  if path ~= tree.dir and select(2, pcall(wf.fs.exists, path .. "/.git")) ~= false then
    require("wf.places.nested").require_harmless(path, tree.dir)
  end
  -- Even `git add` has a hook.
  return { "-c", "core.hooksPath=/dev/null" }
end

---Where the commands of one of the scope's lanes, or else of the checkout, run now.
---@param lane integer?
---@return string?
function places.describe(lane)
  local place = choice.main()
  if place and place.kind.shares_files then
    return choice.describe(place, { target = place.targets[1] })
  end
  for _, tree in pairs(place and trees or {}) do
    if tree.post and tree.lane == lane and tree.owner == wf.scope() then
      return choice.describe({ name = tree.post.place }, tree.post.handle)
    end
  end
end

---@param needs places.Needs
---@return places.Place?
local function place_for(needs)
  if needs.role == "hook" then
    return choice.here()
  end
  return choice.main()
end

---`wf.spawn`, in the place. If its result is `lost`, it has ended with no verdict and may be run again.
---@param argv (string|number)[]
---@param options wf.ExecOptions
---@param needs places.Needs
---@return wf.Child
function places.spawn(argv, options, needs)
  local place = place_for(needs)
  if not place then
    return wf.spawn(argv, options)
  end
  local command = { argv = argv, options = options, needs = needs, checkouts = list.keys(checkouts) }
  return visits().spawn(place, tree_around(options.cwd), command)
end

---`wf.exec`, in the place. A command whose machine is lost is run again on another.
---@param argv (string|number)[]
---@param options wf.ExecOptions
---@param needs places.Needs
---@return wf.ExecResult
function places.exec(argv, options, needs)
  local place = place_for(needs)
  if not place then
    return wf.exec(argv, options)
  end
  while true do
    local child <close> = places.spawn(argv, options, needs)
    child:close_input()
    local result = child:wait() --[[@as places.Result]]
    if not result.lost then
      return result
    end
  end
end

---What a command prints that reads an agent's own files, wherever the agent of the work tree in `cwd` keeps those.
---@param argv string[]
---@param cwd string?
---@return string
function places.ask_agents_home(argv, cwd)
  local post = tree_around(cwd).post
  local through = post and require("wf.places.link").route(post, "/")
  return wf.exec(argv, { log = false, through = through }).stdout
end

return places
