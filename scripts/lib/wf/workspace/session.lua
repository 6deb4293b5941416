-- The start and the end of a session's use of the checkout: finishing what the last one left half done, and leaving
-- things so that a person can go on.

local admission = require("wf.workspace.admission")
local advance = require("wf.workspace.advance")
local commits = require("wf.workspace.commit")
local current = require("wf.workspace.tree.current")
local git = require("git")
local handover = require("wf.workspace.handover")
local history = require("wf.workspace.history")
local landings = require("wf.workspace.landing")
local lanes = require("wf.workspace.lanes")
local list = require("list")
local loans = require("wf.workspace.loan")
local locks = require("wf.workspace.locks")
local ownership = require("wf.workspace.ownership")
local parking = require("wf.workspace.parking")
local personal = require("wf.workspace.personal")
local places = require("wf.places")
local plumbing = require("wf.workspace.plumbing")
local safekeeping = require("wf.workspace.safekeeping")
local scope = require("wf.scope")
local states = require("wf.workspace.state")
local surroundings = require("wf.workspace.surroundings")
local surveys = require("wf.workspace.survey")

local sessions = {}

---Takes the checkout for the caller's scope until the result is closed. A scope inside that one may take it too.
---@return table
function sessions.occupy()
  if wf.run.beside and not current.tree() then
    wf.fail({
      kind = "api",
      message = ("`%s` says that it works beside the checkout, but would work in it"):format(wf.run.workflow),
      hint = "enter a work tree first, or take `beside` out of the workflow",
    })
  end
  local own, run, dir = wf.scope(), wf.scope().root.locals, wf.run.project
  run.occupants = run.occupants or {}
  local occupant, above = run.occupants[dir], own
  while above and above ~= occupant do
    above = above.parent
  end
  if occupant and (not above or occupant == own) then
    wf.fail({
      kind = "usage",
      message = ("`%s` and `%s` would work in the checkout at once"):format(occupant.name, own.name),
      hint = "give each --worktree, call one after the other, or build one plan with --jobs",
    })
  end
  run.occupants[dir] = own
  return setmetatable({}, {
    __close = function()
      run.occupants[dir] = occupant
      places.vacate_lanes() -- After a stop the lanes stay, but they need hold no Pod or job.
    end,
  })
end

---A run that was killed before it had noted its branch cannot tell which one was meant, so it asks, once.
---@param project workspace.Project
local function confirm_branch(project)
  local checkout = project.checkout
  local is_noted = project.tree or states.has_begun() or checkout.state.head
  if is_noted or not (wf.run.resumed and project.commits and admission.may_have_switched(checkout)) then
    return
  end
  states.update_project(project, {})
  local now = ownership.survey(checkout).branch or "a detached HEAD"
  wf.pause({
    message = ("the run stopped before it had noted its branch, and the checkout has since gone to %s"):format(now),
    hint = "wf resume, on the branch that is to be built on",
  })
end

---Goes to the branch that was asked for, and makes sure that there is a commit to build on.
---@param checkout workspace.Workspace
---@param wanted string?
---@return boolean switched
local function prepare_branch(checkout, wanted)
  local survey, dir = ownership.survey(checkout), checkout.dir
  for path in pairs(survey.hashes) do
    if path:find("%.wf%-tmp%-%w+$") then -- what a killed write leaves
      wf.fs.remove(path)
    end
  end
  local switches = wanted ~= nil and wanted ~= survey.branch
  if switches then
    local exists = plumbing.resolve(dir, "refs/heads/" .. wanted)
    plumbing.run(dir, exists and { "switch", "--quiet", wanted } or { "switch", "--quiet", "--create", wanted })
  end
  if checkout.project.commits and not survey.head and not plumbing.resolve(dir, "HEAD") then
    local content = { tree = git.run(dir, { "mktree" }), message = "Start the repository" }
    local first = commits.create(checkout, commits.settings(checkout), content)
    plumbing.move(dir, wanted or survey.branch, "", first, "commit (initial): " .. content.message)
  end
  if wanted and wanted ~= checkout.project.state.branch then
    states.update_project(checkout.project, { branch = wanted })
  end
  return switches
end

---@param project workspace.Project
---@return workspace.Workspace[]
local function spaces_of(project)
  local spaces = { project.checkout }
  for _, lane in pairs(project.lanes) do
    table.insert(spaces, lane)
  end
  return spaces
end

---Finishes whatever was being done to a workspace.
---@param space workspace.Workspace
local function recover(space)
  if space.state.vacating then
    parking.vacate(space)
  end
  local survey = space.state.lent and ownership.survey(space)
  if survey and (space.lane or admission.is_as_agent_left_it(space, survey)) then
    loans.take_back(space, survey)
  elseif survey then
    safekeeping.review(space, survey)
    states.update(space, { lent = false, touched = personal.touched(space, survey) })
  end
end

---Parks the work in the lanes, so that any lane, or the checkout, can take it up.
---@param project workspace.Project
local function park_lanes(project)
  for number, lane in pairs(project.lanes) do
    local id = lane.state.holder
    recover(lane)
    if lane.state.holder then
      parking.park(lane, history.look(lane))
    end
    if id then
      states.update_work(lane, id, { lane = number })
    end
  end
end

---Takes the checkout's uncommitted files as a person has left them, or refuses them.
---@param project workspace.Project
---@param allow_dirty boolean?
---@return workspace.Survey
function sessions.admit(project, allow_dirty)
  local checkout = project.checkout
  local unwatched = project.commits and not project.beside and admission.unwatched(checkout) or {}
  checkout.unwatched = nil
  local survey = history.look(checkout)
  checkout.unwatched = unwatched
  ownership.note_ignored(checkout, survey)
  local is_run_under_way = project.state.since ~= nil or wf.run.resumed
  if
    not project.git
    or checkout.state.holder
    or is_run_under_way and not project.commits and not project.edits_personal
  then
    return survey
  end
  local files = admission.personal_files(checkout, survey)
  admission.require_clean(files, allow_dirty or project.beside and is_run_under_way)
  for path in pairs(unwatched) do
    files[path] = not ownership.documents(checkout)[path] and surveys.fingerprint(checkout.dir, path) or nil
  end
  states.update(checkout, { personal = files })
  states.update(checkout, { leftovers = ownership.unclaimed(checkout, survey) })
  return survey
end

---Says which files a person changed, during a stop, among the work in hand: they now count as that work.
---@param checkout workspace.Workspace
---@param name string The holder's.
function sessions.report_edits(checkout, name)
  local survey = ownership.survey(checkout)
  local files = wf.run.stopped_at and ownership.unclaimed(checkout, survey) or {}
  local edited = list.filter(list.keys(files), function(path)
    return admission.is_newer_than_stop(path) and not ownership.is_tooling(path)
  end)
  if edited[1] then
    scope.notice("changed while the run was stopped, and taken as part of %s: %s", name, list.show(edited))
  end
end

---@class workspace.Start
---@field branch string?
---@field is_first_work boolean? The run has done nothing before, so it is meant for the branch that it was started on.
---@field allow_dirty boolean?
---@field landed table<string, string>? The commits of the tasks that are on the branch.
---@field holder_is_done boolean? A person has finished the task in the checkout, so what is there is theirs.
---@field previous table<string, any>? What the run that this one replaces had stored.

---@param project workspace.Project
---@param start workspace.Start
---@return boolean switched Whether the checkout has gone to another branch.
function sessions.begin(project, start)
  local checkout = project.checkout
  if start.is_first_work and not start.branch then
    confirm_branch(project)
  end
  if project.tree then
    states.update_project(project, { tree = project.tree.branch })
  end
  lanes.remove_predecessors(project, start.previous or {})
  lanes.load_all(project)
  for _, space in ipairs(project.state.session and wf.run.stopped_at and spaces_of(project) or {}) do
    locks.clear(space, 0, wf.run.stopped_at)
  end
  places.recover(wf.run.dir)
  sessions.settle(project, start.landed or {})
  recover(checkout)
  if start.holder_is_done and checkout.state.holder then
    states.update(checkout, states.vacant(checkout.state.head))
  end
  park_lanes(project)
  local switched = project.git and prepare_branch(checkout, start.branch)
  surroundings.note(project, sessions.admit(project, start.allow_dirty))
  local session = project.beside and "beside" or "shared"
  states.update_project(project, { session = session, since = project.state.since or checkout.state.head })
  return switched
end

---Finishes a landing that was interrupted, or takes it back.
---@param project workspace.Project
---@param landed table<string, string> The commits of the tasks that are on the branch.
function sessions.settle(project, landed)
  advance.finish(project)
  for _, space in ipairs(spaces_of(project)) do
    local commit = landed[space.state.holder or ""]
    if commit then
      landings.conclude(space, commit)
    end
  end
end

---Leaves no lanes, and notes what is uncommitted, so that it is not taken for a person's next time.
---@param project workspace.Project
---@param is_complete boolean Whether the run has done all that it set out to do.
function sessions.close(project, is_complete)
  local checkout = project.checkout
  park_lanes(project)
  if project.state.lanes then
    lanes.remove_all(project)
  end
  local survey = ownership.survey(checkout)
  if not (project.beside or checkout.state.holder or history.obstacle(checkout, survey)) then
    states.update(checkout, { leftovers = ownership.unclaimed(checkout, survey) })
  end
  if is_complete and project.commits then
    handover.forget_leftovers()
    local left = ownership.untouched(checkout, survey)
    if left[1] then
      handover.note_leftovers(left)
      wf.log("Left uncommitted by a check or a hook: " .. list.show(left))
    end
  end
  surroundings.report(project, survey)
  personal.release(checkout)
  safekeeping.release(checkout)
  places.detach(checkout.dir)
  states.update_project(project, { session = false })
end

return sessions
