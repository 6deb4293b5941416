-- Workspaces: the checkout and its lanes. Everything that reads or changes a work tree goes through this module and
-- those below it, which know nothing of agents or plans. docs/architecture.md has the words and the rules.

local admission = require("wf.workspace.admission")
local backlinks = require("wf.workspace.backlinks")
local borrowed = require("wf.workspace.borrowed")
local changes = require("wf.workspace.change")
local checks = require("checks")
local commits = require("wf.workspace.commit")
local current = require("wf.workspace.tree.current")
local documents = require("wf.workspace.documents")
local fitness = require("wf.workspace.fitness")
local git = require("git")
local history = require("wf.workspace.history")
local landings = require("wf.workspace.landing")
local lanes = require("wf.workspace.lanes")
local list = require("list")
local loans = require("wf.workspace.loan")
local locks = require("wf.workspace.locks")
local outside = require("wf.workspace.outside")
local ownership = require("wf.workspace.ownership")
local parking = require("wf.workspace.parking")
local personal = require("wf.workspace.personal")
local placement = require("wf.checks.placement")
local places = require("wf.places")
local plumbing = require("wf.workspace.plumbing")
local provision = require("wf.workspace.provision")
local queues = require("wf.workspace.queue")
local readiness = require("wf.workspace.readiness")
local safekeeping = require("wf.workspace.safekeeping")
local scope = require("wf.scope")
local sessions = require("wf.workspace.session")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")
local trials = require("wf.workspace.trial")
local turns = require("wf.turns")

local workspaces = {
  occupy = sessions.occupy,
  begin = sessions.begin,
  admit = sessions.admit,
  report_edits = sessions.report_edits,
  settle = sessions.settle,
  close = sessions.close,
  lane = lanes.open,
  lease = lanes.lease,
  require_separable = fitness.require_separable,
  try_lane = fitness.try_lane,
  try_tree = fitness.try_tree,
  ignored_outside = fitness.ignored_outside,
  lacking_in = fitness.lacking_in,
  require_committable = readiness.require_committable,
  look = history.look,
  lend = loans.lend,
  open_loan = loans.open,
  change = changes.of,
  keep_document_edits = documents.keep_edits,
  land = landings.land,
  leave_queue = queues.withdraw,
  trial = trials.open,
  work = states.work,
  expect_changes = ownership.forget,
}

---@class workspace.Options
---@field commits boolean? Where there is git.
---@field beside boolean?
---@field edits_personal boolean?
---@field branch string?
---@field documents fun(): string[]
---@field unseen string[]?
---@field set_up fun(dir: string)?

---@param options workspace.Options
---@return workspace.Project
local function load(options)
  local is_git, tree = git.is_repository("."), current.tree()
  local project = {
    git = is_git,
    commits = is_git and options.commits == true,
    beside = options.beside == true or places.is_remote(),
    edits_personal = options.edits_personal == true,
    documents = options.documents,
    tree = tree,
    unseen = list.concat(options.unseen or {}, tree and tree.private_files or {}),
    set_up = options.set_up,
    state = states.load_project(),
    lanes = {},
    leased = {},
    turn = turns.new(),
    queue = queues.new(),
    adding_turn = turns.new(),
  }
  admission.require_options(project, options.branch)
  local args = { "rev-parse", "--git-dir", "--git-common-dir" }
  local dirs = list.map(is_git and plumbing.lines(wf.run.project, args) or {}, wf.fs.absolute)
  project.git_dir = dirs[2]
  project.checkout = states.load(project, "checkout", wf.fs.absolute("."), dirs[1])
  places.attach({ dir = project.checkout.dir, documents = options.documents })
  return project
end

---Reads what is stored, and refuses options that cannot be met. It changes nothing.
---@param options workspace.Options
---@return workspace.Project
function workspaces.open(options)
  local project = load(options)
  admission.require_same_place(project)
  return project
end

---The person's checkout, for making a work tree beside it. Nothing of it is stored.
---@param set_up fun(dir: string)?
---@return workspace.Project
function workspaces.open_origin(set_up)
  local origin = load({ commits = true, documents = list.concat, set_up = set_up })
  local checkout = origin.checkout
  origin.is_origin, checkout.state, checkout.ignored = true, { leftovers = {}, personal = {} }, {}
  for _, entry in ipairs(surveys.take(checkout.dir, true).ignored) do
    checkout.ignored[entry] = wf.now()
  end
  return origin
end

---Refuses now what `workspaces.begin` would, so that a refused run has changed nothing.
---@param project workspace.Project
---@param start workspace.Start
function workspaces.require_ready(project, start)
  local checkout = project.checkout
  places.require_working()
  if not project.git then
    return
  end
  local survey = ownership.survey(checkout)
  admission.require_history(checkout, survey, start.branch)
  if not wf.run.resumed then
    local was_unfinished = ((start.previous or {})["workspace:checkout"] or {}).holder
    local remark = was_unfinished and "; they may be the work of the unfinished run, which `wf resume` continues"
    admission.require_clean(admission.personal_files(checkout, survey), start.allow_dirty, remark)
  elseif
    project.commits
    and not (project.beside or project.state.advancing or checkout.state.holder and not start.holder_is_done)
  then
    admission.require_clean(admission.personal_files(checkout, survey), start.allow_dirty)
  end
end

---The uncommitted files for which a run would be refused without `--allow-dirty`.
---@param project workspace.Project
---@return string[]
function workspaces.unexpected_files(project)
  local checkout = project.checkout
  return project.git and admission.unexpected(admission.personal_files(checkout, ownership.survey(checkout))) or {}
end

---What the checkout has and git does not carry to a lane, folders of dependencies first.
---@param project workspace.Project
---@return string[]
function workspaces.uncarried_files(project)
  local checkout = project.checkout
  local all = list.concat(list.keys(checkout.ignored), list.keys(checkout.withheld), list.keys(checkout.state.personal))
  local dependencies = borrowed.folders(all)
  local others = list.filter(all, function(path)
    return not borrowed.folders({ path })[1] and not ownership.is_tooling(path)
  end)
  return list.concat(dependencies, others)
end

---The files outside the commits that checks might rely on. What a build writes counts only if `commands` name it.
---@param space workspace.Workspace
---@param commands string
---@return string[]
function workspaces.suspects(space, commands)
  return list.filter(outside.entries(space), function(entry)
    local is_named = commands:find(entry, 1, true)
    local is_output = not space.state.personal[entry] and outside.is_output(space.dir, entry)
    return is_named or not (is_output or ownership.is_tooling(entry))
  end)
end

---Why the run cannot use the checkout now, if a person is in its way.
---@param project workspace.Project
---@return workspace.Obstacle?
function workspaces.obstacle(project)
  return project.commits and history.obstacle(project.checkout, ownership.survey(project.checkout)) or nil
end

---What the person's `commit-msg` hook says against a message.
---@param project workspace.Project
---@param message string
---@return string? objection
function workspaces.try_message(project, message)
  local path = scope.path("sample-message")
  wf.fs.write(path, message .. "\n")
  local objection = commits.run_hook(project.checkout, { "commit-msg", path })
  wf.fs.remove(path)
  return objection
end

---What a commit's message must hold for `workspaces.sealed` to know it.
---@param project workspace.Project
---@param key string
---@return string
function workspaces.seal(project, key)
  return wf.text.hash(project.state.secret .. key):sub(1, 12)
end

---The run's commits that are on its branch now, by their seals. A rebase changes a commit, but not its seal.
---@param project workspace.Project
---@return table<string, { commit: string, message: string }>
function workspaces.sealed(project)
  local state, found = project.state, {}
  if project.commits and state.since then
    local range = ("%s..%s"):format(state.since, state.branch and "refs/heads/" .. state.branch or "HEAD")
    local args = { "log", "--reverse", "-z", "--no-show-signature", "--format=%H%n%B", "--grep=^Wf-Seal:", range, "--" }
    for _, entry in ipairs(git.split(git.try(project.checkout.dir, args).stdout)) do
      for seal in entry:gmatch("\nWf%-Seal: (%x+)") do
        found[seal] = { commit = entry:match("^%x+"), message = entry }
      end
    end
  end
  return found
end

---Parks the holder's work, if there is a holder. Where nothing is committed, its files stay.
---@param space workspace.Workspace
---@return workspace.Work?
function workspaces.park(space)
  if space.state.vacating then
    parking.vacate(space)
  elseif space.state.holder and space.project.commits then
    local survey = history.look(space)
    history.leave_published(space, survey)
    return parking.park(space, survey)
  elseif space.state.holder then
    states.update(space, states.vacant(space.state.head))
  end
end

---Gives the workspace to task `id`, with whatever work it had parked on top of HEAD.
---@param space workspace.Workspace
---@param id string
---@return workspace.Survey
function workspaces.take(space, id)
  if space.state.holder == id then
    return history.look(space)
  end
  workspaces.park(space)
  local survey = history.look_with_refs(space)
  ownership.note_ignored(space, survey)
  provision.make_way(space, states.work(id))
  local leftovers = ownership.unclaimed(space, survey)
  if not states.work(id).parked then
    states.update(space, { holder = id, leftovers = leftovers })
    return survey
  end
  states.update(space, { leftovers = leftovers })
  parking.bring_back(space, survey, id)
  survey = ownership.survey(space)
  safekeeping.note_work(space, survey)
  return survey
end

---Pauses, once, if the holder's agent has changed a person's uncommitted files.
---@param space workspace.Workspace
---@param name string The holder's.
function workspaces.stop_if_touched(space, name)
  local touched = space.state.touched
  if touched and touched[1] then
    states.update(space, { touched = false, has_touched = true })
    personal.stop_for(name, touched)
  end
end

---Runs checks. See `changes.observe`.
---@param space workspace.Workspace
---@param survey workspace.Survey? If one has just been taken.
---@param run fun()
---@return workspace.Survey after
---@return string[] altered
---@return string[] changed
function workspaces.observe(space, survey, run)
  survey = survey or history.look(space)
  personal.protect(space, survey)
  return changes.observe(space, survey, run)
end

---Holds a place in the merge queue for a lane's task, if an earlier session left it with a conflict to resolve.
---@param space workspace.Workspace
---@param name string The holder's.
function workspaces.keep_place(space, name)
  local work = states.work(space.state.holder)
  local files = work.conflicts and (work.carried or work.conflicts)
  if space.lane and files then
    queues.draw(space, name, files).keeps_place = true
  end
end

---Whether the checks that are being run have changed a file so far, new ones apart.
---@param space workspace.Workspace
---@return boolean
function workspaces.is_rewritten(space)
  local before, after = assert(space.observed), ownership.survey(space)
  local rewritten = list.find(surveys.changed(space.dir, before, after), function(path)
    return before.hashes[path] or space.project.git and not after.status.untracked[path]
  end)
  return rewritten ~= nil
end

---Runs a check at the root of the workspace, or in the package that it is meant for.
---@param space workspace.Workspace
---@param command string
---@param options checks.Options
---@return checks.Result
function workspaces.check(space, command, options)
  local unfit = provision.refresh(space)
    or not (space.trial_of or places.is_remote()) and backlinks.objection(space, command)
  if unfit then
    return { command = command, ok = false, kind = "environment", failure = "was not run", output = unfit }
  end
  local began = wf.now()
  options.folder = placement.of(command, space.dir)
  options.cwd = options.folder and space.dir .. "/" .. options.folder or space.dir
  options.is_trial = space.trial_of ~= nil
  local result = checks.run(command, options)
  if result.kind == "timeout" or result.kind == "signal" then
    locks.clear(space, began, wf.now())
  end
  return result
end

return workspaces
