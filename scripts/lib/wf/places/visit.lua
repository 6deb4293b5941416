-- One command's visit to a place, from making its files ready to bringing them back.

local choice = require("wf.places.choice")
local links = require("wf.places.link")
local list = require("list")
local merged = require("wf.merged")
local mirrors = require("wf.places.mirror")
local probes = require("wf.places.probe")
local remote = require("wf.places.remote")
local turns = require("wf.turns")
local views = require("wf.places.view")

---@class places.Visits
local visits = {}

---@class places.Command
---@field argv (string|number)[]
---@field options wf.ExecOptions
---@field needs places.Needs
---@field checkouts string[] Those of the run, whose dependencies it may borrow.

---@class places.Visit
---@field post places.Post
---@field route table
---@field env table<string, string|number|false>
---@field wait (fun(child: wf.Child): wf.ExecResult)? If there is more to do than to wait.
---@field leave fun(problem: string?, is_stopping: boolean?): boolean Whether the command's work is here. If it raises, it is called again.

---@param message string
---@param hint string
local function refuse(message, hint)
  wf.fail({ kind = "needs", message = message, hint = hint })
end

local FIND_HOOK = [[
hooks=$(git rev-parse --git-path hooks)
for name in pre-commit prepare-commit-msg commit-msg post-commit; do [ ! -x "$hooks/$name" ] || exit 0; done
exit 1]]

local has_hooks ---@type boolean?

---Whether the repository had hooks when it was first asked. One that comes later is confined all the same.
---@return boolean
local function began_with_hooks()
  if has_hooks == nil then
    has_hooks = wf.exec({ "sh", "-c", FIND_HOOK }, { log = false }).ok
  end
  return has_hooks
end

function visits.require_working()
  local main, here = assert(choice.main()), choice.here()
  -- A person's copy from before there were places would start its commands on this machine.
  for _, name in ipairs({ "agent", "checks", "git" }) do
    if not require(name).uses_places then
      refuse(("your own lib/%s knows nothing of %s"):format(name, main.flag), "remove it, or eject it anew")
    end
  end
  if not main.kind.shares_files and not wf.fs.exists(".git") then
    refuse(("%s needs a git repository"):format(main.flag), "run `git init`, or use --sandbox")
  end
  probes.require(main)
  if here and (not here.is_for_hooks or began_with_hooks()) then
    probes.require(here)
  end
end

---@param place places.Place
---@param program string
---@return string? target One that lacks it. A path is let through, as only PATH has been looked at.
function visits.lacking(place, program)
  visits.require_working()
  local lacking = list.find(probes.require(place), function(probe)
    return not (probe.facts.programs[program] or program:find("/", 1, true))
  end)
  return lacking and lacking.name
end

---@param tree places.Tree
local function prepare(tree)
  tree.users = tree.users or 0
  tree.turn = tree.turn or turns.new()
end

---@param tree places.Tree
---@return string?
local function caches_of(tree)
  return wf.run.dir and ("%s/caches/%s"):format(wf.run.dir, wf.text.hash(tree.dir):sub(1, 12))
end

---@param tree places.Tree
function visits.settle(tree)
  prepare(tree)
  remote.settle(tree)
end

---@param tree places.Tree
function visits.tidy(tree)
  remote.give_up(tree)
  if wf.run.dir then
    wf.fs.remove(caches_of(tree) --[[@as string]])
  end
end

---@param place places.Place
---@param tree places.Tree
---@param command places.Command
---@return places.Visit
local function visit_here(place, tree, command)
  local probe, given = probes.require(place)[1], command.options.env or {}
  local post = { place = place.name, handle = probe.handle, facts = probe.facts, dir = tree.dir, far_dir = tree.dir }
  local view, variables = views.of(tree, command.needs, command.checkouts)
  view.home = post.facts.home
  view.caches = caches_of(tree)
  view.is_crowded = tree.users > 0
  local env
  if place.kind.is_this_system then
    env = merged(given, { WF_SANDBOX_PATH = given.PATH or wf.env("PATH") or false })
  else
    env = links.foreign_env(post, given, variables, tree.lane ~= nil)
  end
  tree.users = tree.users + 1
  local route = links.route(post, wf.fs.absolute(command.options.cwd or "."), view)
  local function leave(problem)
    if problem then
      wf.pause({ message = ("%s has failed: %s"):format(probe.name, problem), hint = "wf resume, once it works" })
    end
    tree.users = tree.users - 1
    return true
  end
  return { post = post, route = route, env = env, leave = leave }
end

---Only a lane's changes are brought back. Any other tree is the person's, and is copied for one command.
---@param place places.Place
---@param tree places.Tree
---@param command places.Command
---@return places.Visit
local function visit_there(place, tree, command)
  local needs = command.needs
  if not tree.lane and needs.role == "agent" and not needs.is_read_only then
    refuse(("with %s, an agent can change files only in a lane"):format(place.flag), "use wf.task, or --sandbox")
  elseif not wf.run.dir then
    refuse(("%s needs a run that is recorded"):format(place.flag), "take `ephemeral` out of the workflow")
  end
  local post = remote.enter(tree, needs.role == "setup")
  local route = links.route(post, links.translate(post, wf.fs.absolute(command.options.cwd or ".")))
  if not tree.is_shared then
    route.ledger = mirrors.ledger(post)
    route.postscript = post.is_ahead and mirrors.postscript(post) or nil
  end
  local function leave(problem, is_stopping)
    local is_home = remote.leave(tree, post, problem, is_stopping)
    if not tree.lane then
      remote.give_up(tree)
    end
    return is_home
  end
  local env = links.foreign_env(post, command.options.env or {}, {}, tree.lane ~= nil)
  local visit = { post = post, route = route, env = env, leave = leave }
  if needs.role == "agent" and not needs.is_read_only then
    function visit.wait(child)
      return remote.wait_with_snapshots(post, child)
    end
  end
  return visit
end

---Why a link failed, which its near end says last.
---@param result wf.ExecResult
---@param is_merged boolean?
---@return string
local function cause_of_loss(result, is_merged)
  local said = wf.text.trim(wf.text.printable(is_merged and result.stdout or result.stderr))
  return wf.text.tail(said:match("[^\n]*$"), 300)
end

---A child whose visit ends when it does.
---@param child wf.Child
---@param visit places.Visit
---@param is_merged boolean?
---@return wf.Child
local function escort(child, visit, is_merged)
  local escorted, result = {}, nil
  for _, name in ipairs({ "close_input", "read", "end_after", "kill" }) do
    escorted[name] = function(_, ...)
      return child[name](child, ...)
    end
  end
  function escorted.write(_, text)
    return child:write(links.translate(visit.post, text))
  end
  function escorted.wait()
    if not result then
      local ended = (visit.wait or child.wait)(child) --[[@as places.Result]]
      local is_home = visit.leave(ended.lost and cause_of_loss(ended, is_merged) or nil)
      result = is_home and ended or merged(ended, { ok = false, lost = true, undone = true })
    end
    return result
  end
  return setmetatable(escorted, {
    __close = function(_, err)
      getmetatable(child).__close(child, err)
      if not result then
        visit.leave(nil, true)
      end
    end,
  })
end

---@param place places.Place
---@param tree places.Tree
---@param command places.Command
---@return wf.Child
function visits.spawn(place, tree, command)
  visits.require_working()
  prepare(tree)
  local visit = (place.kind.shares_files and visit_here or visit_there)(place, tree, command)
  local needs = command.needs
  local route = merged(visit.route, { directory = needs.directory, socket = needs.server and needs.server.args[2] })
  local options = merged(command.options, { env = visit.env, through = route })
  options.stdin = options.stdin and links.translate(visit.post, options.stdin)
  return escort(wf.spawn(links.argv(visit.post, command.argv), options), visit, options.merge_stderr)
end

return visits
