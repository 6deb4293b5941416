-- Taking up a build where the session before, or another tool's checkpoint, left it.

local branch = require("wf.build.branch")
local checkpoint = require("wf.build.checkpoint")
local finish = require("wf.build.finish")
local iteration = require("wf.build.iteration")
local list = require("list")
local marks = require("wf.plan.marks")
local oversight = require("wf.build.oversight")
local phases = require("wf.build.phase")
local scope = require("wf.scope")
local sites = require("wf.task.site")
local standing = require("wf.build.standing")
local tasks = require("wf.task.loop")
local workspaces = require("wf.workspace")

local recovery = {}

---How the workspaces are to be taken up.
---@param build build.Build
---@return workspace.Start
function recovery.start(build)
  local held = build.plan.by_id[build.project.checkout.state.holder or ""]
  local is_done = held and standing.is_done(build, held) and standing.task(build, held.id).state ~= "landing"
  return {
    branch = build.args.branch,
    is_first_work = not wf.scope().parent or build.args.rebuild ~= nil,
    allow_dirty = build.args.allow_dirty,
    previous = build.previous,
    holder_is_done = is_done and build.state.stopped ~= nil,
  }
end

---Validates the checkpoint. One from another run or tool passes on its counters and its summary.
---@param build build.Build
local function load_checkpoint(build)
  local own = scope.path("checkpoint.json")
  local path = build.args.resume or wf.fs.exists(own) and own
  local fields = path and checkpoint.load(path)
  if fields and not wf.run.resumed then
    iteration.import(build, fields)
  end
end

---The tasks that were in hand when a session was killed. Their agents may have left anything in the plan.
---@param build build.Build
---@return table<string, true>? ids Absent if there were none.
local function find_cut_off(build)
  local state, held = build.previous.build or build.state, {}
  for _, id in ipairs(state.stopped and {} or list.concat(list.keys(build.known.marks), { finish.DEBUGGING })) do
    held[id] = tasks.is_in_hand(build.previous["task:" .. id] or standing.task(build, id)) or nil
  end
  return next(held) and held or nil
end

---Accepts the tasks whose commits the session before made but did not live to journal.
---@param build build.Build
---@return table<string, string> commits Of all the tasks that are on the branch.
---@return boolean any Whether the plan may lack the marks of one.
local function recover_commits(build)
  local sealed, landed, any = workspaces.sealed(build.project), sites.recover(build.project), false
  for _, id in ipairs(next(sealed) and list.concat(list.pluck(build.plan.phases, "id"), { finish.DEBUGGING }) or {}) do
    local task, phase = standing.task(build, id), build.plan.by_id[id]
    local found = sealed[tasks.seal(build.project, task)]
    if found and task.state ~= "accepted" then
      tasks.recover(task, phase and phases.job(build, phase) or finish.debugging_job(build), build.project, found)
      any = true
    end
    landed[id] = found and found.commit
  end
  return landed, any
end

---Leaves the tasks, the checkout and the plan in agreement, wherever the session is stopping.
---@param build build.Build
function recovery.settle(build)
  local landed, any_recovered = recover_commits(build)
  workspaces.settle(build.project, landed)
  if not branch.obstacle(build) and (any_recovered or not marks.is_current(build.plan)) then
    oversight.reread(build)
  end
end

---Picks up whatever the session before left half done.
---@param build build.Build
function recovery.recover(build)
  local project, start, cut_off = build.project, recovery.start(build), find_cut_off(build)
  local was_killed, any_recovered = wf.run.resumed and not build.state.stopped, nil
  load_checkpoint(build)
  start.landed, any_recovered = recover_commits(build)
  cut_off = cut_off or any_recovered and {} or nil
  local switched = workspaces.begin(project, start)
  local obstacle = was_killed and not switched and branch.obstacle(build)
  if obstacle then
    iteration.note_session(build, "needs_input")
    wf.pause(obstacle)
  end
  if cut_off and not switched then
    oversight.reread(build, cut_off)
  end
  if switched or not cut_off or build.args.accept_checks then
    oversight.accept(build)
  end
  local holder = project.checkout.state.holder
  if holder then
    local name = (build.plan.by_id[holder] and "phase " or "task ") .. holder
    workspaces.report_edits(project.checkout, holder == finish.DEBUGGING and "debugging" or name)
  end
  if project.beside then
    workspaces.park(project.checkout)
  end
  iteration.note_session(build, nil)
end

return recovery
