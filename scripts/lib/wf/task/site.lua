-- Where a script's tasks run: the project's workspaces, held from the first task in hand until the last has ended.
-- In a state of a build they are the build's, which is then their host.

local finally = require("wf.finally")
local git = require("git")
local list = require("list")
local results = require("wf.task.result")
local scope = require("wf.scope")
local tasks = require("wf.task.loop")
local turns = require("wf.turns")
local workspaces = require("wf.workspace")

local sites = {}

---What a build gives the tasks that one of its states runs.
---@class task.Host
---@field project workspace.Project
---@field agent agent.Agent
---@field visit string Tells this visit to the state from others.
---@field has_id fun(id: string): boolean
---@field subject fun(id: string, title: string): string
---@field env fun(space: workspace.Workspace, id: string): table<string, string|integer>
---@field checks fun(space: workspace.Workspace): task.Check[]
---@field on_claim fun()
---@field on_accepted fun(passed: string[])
---@field make_way fun(): table It has no use for the workspaces until the result is closed.

---@class task.Site
---@field users integer
---@field turn fun(): table
---@field project workspace.Project?
---@field held table? Closing it gives the workspaces up.
---@field host task.Host|false|nil `false` while a build has the workspaces and is in no state of the user's.
---@field has_had_host boolean?
---@field used table<string, true> The ids that scripts have given.
---@field retried table<string, true> The tasks that get another try in this session, if they had failed.
---@field calls task.Order[][] What each call has asked for in this session.
---@field is_concluded boolean?
---@field is_vetted boolean? It is known that a commit can be made.

---@class task.SiteRecord
---@field ids string[] The tasks that were in hand last.
---@field is_open boolean?
---@field in_lanes boolean?

---@return task.SiteRecord
local function stored()
  return scope.get("site") or { ids = {} }
end

---@return task.Site
local function current()
  local locals = wf.scope().locals
  if not locals.site then
    local retried = list.set(wf.run.follows_failure and stored().ids or {})
    locals.site = { users = 0, turn = turns.new(), used = {}, calls = {}, retried = retried }
  end
  return locals.site
end

---@return task.Host?
function sites.host()
  return current().host or nil
end

---@param host task.Host|false|nil
function sites.set_host(host)
  local site = current()
  site.host, site.used, site.has_had_host = host, {}, true
end

---Whether a build has had the workspaces in this scope, and so has tidied them and made the last checks.
---@return boolean
function sites.has_had_host()
  return current().has_had_host == true
end

---Refuses an id that has been used, since its task would seem to be done already.
---@param caller string
---@param ids string[]
function sites.reserve(caller, ids)
  local site = current()
  if site.host == false then
    local hint = "call it in a state of your own; see docs/change-the-build.md"
    wf.fail({ kind = "api", message = caller .. ": the build is using the work tree", hint = hint })
  end
  for _, id in ipairs(ids) do
    if site.used[id] or site.host and site.host.has_id(id) then
      local message = ("%s: the id `%s` has been used already"):format(caller, id)
      wf.fail({ kind = "api", message = message, hint = 'give each task its own, such as "fix-" .. round' })
    end
    site.used[id] = true
  end
end

---Whether the task's failure may be why the run failed, which the person has now resumed. It says so once.
---@param id string
---@return boolean
function sites.take_retry(id)
  local is_retried = current().retried[id] ~= nil
  current().retried[id] = nil
  return is_retried
end

---Whether a session was cut off while one of these tasks was in hand.
---@param ids string[]
---@return boolean
function sites.was_cut_off(ids)
  local record = stored()
  local was_in_hand = list.set(record.is_open and record.ids or {})
  return list.find(ids, function(id)
    return was_in_hand[id]
  end) ~= nil
end

---@param orders task.Order[]
function sites.note_orders(orders)
  table.insert(current().calls, orders)
end

---@return task.Order[][]
function sites.calls()
  return current().calls
end

---Notes that the scope's tasks have had their last checks, and says whether that is news.
---@return boolean
function sites.conclude()
  local site = current()
  local is_news = not site.is_concluded
  site.is_concluded = true
  return is_news
end

---The tasks that were in hand when a session was cut off, unless they have been taken up since.
---@return string[]
function sites.unfinished()
  local record = wf.run.resumed and stored() or {}
  return record.is_open and record.ids or {}
end

---@return boolean
function sites.used_lanes()
  return stored().in_lanes == true
end

---Notes that these tasks may land from now on.
---@param ids string[]
---@param in_lanes boolean?
function sites.note_in_hand(ids, in_lanes)
  local record = stored()
  local all = list.keys(list.set(list.concat(record.is_open and record.ids or {}, ids)))
  scope.save({ site = { ids = all, is_open = true, in_lanes = in_lanes } })
end

function sites.note_at_rest()
  local record = stored()
  record.is_open = nil
  scope.save({ site = record })
end

---Accepts the tasks whose commits a session made but did not live to journal.
---@param project workspace.Project
---@return table<string, string> commits Of those that were in hand, and are on the branch.
function sites.recover(project)
  local record, landed = stored(), {}
  local sealed = record.is_open and workspaces.sealed(project) or {}
  for _, id in ipairs(next(sealed) and record.ids or {}) do
    local task = tasks.load(id)
    local found = sealed[tasks.seal(project, task)]
    if found and task.state ~= "accepted" then
      results.note_work(task, task.acceptance and task.acceptance.files or {})
      tasks.recover(task, { name = "task " .. id, is_listed = true }, project, found)
    end
    landed[id] = found and found.commit
  end
  return landed
end

---@param project workspace.Project
---@param err wf.Error?
local function close_project(project, err)
  workspaces.settle(project, sites.recover(project))
  if not err or err.reason == "budget" then
    workspaces.park(project.checkout)
  end
  if not (err and err.kind == "cancelled") then
    workspaces.close(project, false)
  end
end

---@class task.Needs
---@field in_lanes boolean
---@field branch string?

---Takes the checkout. A person's uncommitted files are no reason to refuse: they stay out of every commit.
---@param site task.Site
---@param needs task.Needs
local function open_project(site, needs)
  local occupation, is_open = workspaces.occupy(), false
  local _ <close> = finally(function()
    local _ <close> = not is_open and occupation or nil
  end)
  local project = workspaces.open({
    commits = true,
    beside = needs.in_lanes or wf.width() > 1 and git.is_repository("."),
    branch = needs.branch,
    documents = function()
      return {}
    end,
    set_up = require("hooks").setup_worktree,
  })
  local start = { allow_dirty = true, branch = needs.branch }
  workspaces.require_ready(project, start)
  if project.commits and not site.is_vetted then
    workspaces.require_committable(project, needs.branch)
  end
  start.landed = sites.recover(project)
  workspaces.begin(project, start)
  local holder = project.checkout.state.holder
  if holder then
    workspaces.report_edits(project.checkout, "task " .. holder)
  end
  if project.beside then
    workspaces.park(project.checkout)
  end
  site.project, site.is_vetted, is_open = project, true, true
  site.held = finally(function(err)
    local _ <close> = occupation
    close_project(project, err)
  end)
end

---@param site task.Site
---@param host task.Host
---@param needs task.Needs
local function borrow_project(site, host, needs)
  if needs.branch then
    wf.fail({ kind = "api", message = "a task in a build cannot have a `branch`", hint = "pass --branch to the build" })
  elseif needs.in_lanes and not host.project.commits then
    wf.fail({ kind = "usage", message = "lanes need commits", hint = "leave out --no-commit, or give `jobs = 1`" })
  end
  site.project, site.held = host.project, host.make_way()
end

---@param site task.Site
---@param err wf.Error?
local function leave(site, err)
  local _ <close> = site.turn()
  site.users = site.users - 1
  if site.users > 0 then
    return
  end
  local ok, failure = pcall(getmetatable(site.held).__close, site.held, err)
  if not ok then
    -- The error that stopped the tasks says more than one met while closing.
    wf.fail(err or failure)
  elseif not err then
    sites.note_at_rest()
  end
end

---Holds the workspaces for these tasks until the result is closed.
---@param ids string[]
---@param needs task.Needs
---@return { project: workspace.Project, in_lanes: boolean }
function sites.enter(ids, needs)
  local site = current()
  local _ <close> = site.turn()
  if site.users == 0 and site.host then
    borrow_project(site, site.host --[[@as task.Host]], needs)
  elseif site.users == 0 then
    open_project(site, needs)
  elseif not site.project.commits then
    wf.fail({ kind = "usage", message = "tasks cannot run at once without git", hint = "run one after another" })
  end
  site.users = site.users + 1
  local project = site.project --[[@as workspace.Project]]
  local is_crowded = site.users > 1 or wf.width() > 1
  local in_lanes = needs.in_lanes or project.beside or project.commits and is_crowded
  sites.note_in_hand(ids, in_lanes)
  return setmetatable({ project = project, in_lanes = in_lanes }, {
    __close = function(_, err)
      leave(site, err)
    end,
  })
end

return sites
