-- Landing: the one way by which work becomes a commit on the run's branch.
--
--   catch up with the branch -> check what has changed -> write the documents -> hooks -> check what they changed
--   -> commit -> move the branch from where it was; and if a person moved it first, again

local advance = require("wf.workspace.advance")
local changes = require("wf.workspace.change")
local commits = require("wf.workspace.commit")
local documents = require("wf.workspace.documents")
local finally = require("wf.finally")
local git = require("git")
local history = require("wf.workspace.history")
local list = require("list")
local own_commits = require("wf.workspace.own_commits")
local ownership = require("wf.workspace.ownership")
local parking = require("wf.workspace.parking")
local plumbing = require("wf.workspace.plumbing")
local provision = require("wf.workspace.provision")
local rewriting = require("wf.workspace.rewriting")
local scope = require("wf.scope")
local snapshots = require("wf.workspace.snapshot")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")
local together = require("wf.together")

local landings = {}

local MOST_TRIES = 5
local MOST_HOOK_RUNS = 3
local MANY_DELETIONS = 20

---@class workspace.Description
---@field message string
---@field plainer string[]? Messages to try in turn if the `commit-msg` hook refuses that.
---@field documents workspace.Texts? What these read in the commit.
---@field optional boolean? Make no commit if it would be empty.

---@class workspace.Landing
---@field name string The task's, for messages.
---@field survey workspace.Survey The latest.
---@field is_checked boolean Whether the checks have seen the files as they are.
---@field check fun(): string? Runs them again, and returns what is wrong.
---@field describe fun(): workspace.Description?, string? Or says why it must not land after all.
---@field confirm (fun(): string?)? Likewise, once the hooks have taken their time.
---@field landed fun(commit: string?) Is called before anything else can land.

---@class workspace.Refusal
---@field by "merge"|"check"|"hook"|"caller" `merge` is through no fault of the task's.
---@field problem string

---@class workspace.Candidate
---@field survey workspace.Survey
---@field tree string
---@field index git.Options One that holds the tree.
---@field message string
---@field plainer string[]
---@field documents string[] Those that were written for it.
---@field is_altered boolean? A hook has changed it.
---@field objection string?

---@param space workspace.Workspace
---@param candidate workspace.Candidate
---@param left_out string[]
local function take_snapshot(space, candidate, left_out)
  candidate.tree, candidate.index =
    snapshots.take(space, candidate.survey, space.lane and space.state.base or nil, left_out)
end

---Shows the snapshot to the person's hooks. One that mends files and refuses is shown the mended ones.
---@param space workspace.Workspace
---@param candidate workspace.Candidate
---@param left_out string[]
local function run_hooks(space, candidate, left_out)
  local first_tree, messages = candidate.tree, list.concat({ candidate.message }, candidate.plainer)
  candidate.survey = ownership.survey(space)
  for _ = 1, MOST_HOOK_RUNS do
    local before, tree, index, altered = candidate.survey, candidate.tree, candidate.index, nil
    local view = before.head ~= space.state.base and own_commits.from_base(space, index) or index
    candidate.survey, altered = changes.observe(space, before, function()
      candidate.message, candidate.objection = commits.run_hooks(space, messages, view)
    end)
    if candidate.survey.head ~= before.head then
      return
    end
    local is_in_commit = list.set(git.changed(space.dir, space.state.base, tree))
    local mended = list.filter(altered, function(path)
      return is_in_commit[path]
    end)
    if not candidate.objection then
      local paths = { env = index.env, stdin = table.concat(mended, "\0") }
      plumbing.run(space.dir, { "update-index", "--remove", "-z", "--stdin" }, paths)
      candidate.tree = plumbing.run(space.dir, { "write-tree" }, index)
      candidate.is_altered = candidate.tree ~= first_tree
    end
    if not (candidate.objection and mended[1]) then
      return
    end
    take_snapshot(space, candidate, left_out)
  end
end

---@param space workspace.Workspace
---@param landing workspace.Landing
---@return string? problem
local function check(space, landing)
  local problem
  local head = landing.survey.head
  landing.survey = changes.observe(space, landing.survey, function()
    problem = provision.refresh(space) or landing.check()
  end)
  landing.is_checked = landing.survey.head == head
  return problem
end

---Puts a lane's work on top of what has landed since it began, and checks whatever the checks have not seen.
---@param space workspace.Workspace
---@param landing workspace.Landing
---@param tip string?
---@return workspace.Refusal?
local function catch_up(space, landing, tip)
  local is_behind, id = space.lane and tip ~= space.state.base, space.state.holder --[[@as string]]
  if is_behind then
    local work = parking.park(space, landing.survey)
    parking.move_lane(space, tip --[[@as string]])
    provision.follow_base(space)
    states.update(space, { leftovers = {} })
    local conflicts = work.parked and parking.bring_back(space, ownership.survey(space), id) or {}
    states.update(space, { holder = id })
    if conflicts[1] then
      return {
        by = "merge",
        problem = "the work conflicts with phases that were merged meanwhile, in " .. list.show(conflicts),
      }
    end
    landing.survey, landing.is_checked = ownership.survey(space), false
  end
  local problem = not landing.is_checked and check(space, landing)
  if problem and is_behind then
    return { by = "merge", problem = "after merging with other phases, " .. problem }
  end
  return problem and { by = "check", problem = problem } or nil
end

---Forgets the holder, whose work is on the branch as `commit`.
---@param space workspace.Workspace
---@param commit string?
function landings.conclude(space, commit)
  local id = space.state.holder --[[@as string]]
  local work = states.work(id)
  if commit and space.lane then
    states.note_landed(commit, space.state.base)
  end
  if space.lane and commit then
    parking.go_home(space, { home = commit })
    plumbing.run(space.dir, { "reset", "--quiet", "--refresh", "--", "." })
  end
  if work.ref then
    plumbing.run(space.dir, { "update-ref", "-d", work.ref })
  end
  if next(work) then
    states.forget_work(id)
  end
  states.update(space, states.vacant(commit or space.state.head))
end

---Whether the commit takes every uncommitted file of the checkout, and no hook will make another.
---@param space workspace.Workspace
---@param settings workspace.CommitSettings
---@return boolean
local function is_left_clean(space, settings)
  local has_hooks = commits.has_hooks(settings)
    or list.find({ "post-commit", "reference-transaction" }, settings.may_have)
  local has_others = next(space.state.personal) or next(space.unwatched or {}) or space.project.unseen[1]
  return not (has_hooks or has_others)
end

---@param space workspace.Workspace
---@param landing workspace.Landing
---@param candidate workspace.Candidate
---@param settings workspace.CommitSettings
---@return string? commit Absent if the branch was no longer where it was expected.
local function commit_and_move(space, landing, candidate, settings)
  local head, reason = candidate.survey.head, "commit: " .. candidate.message:match("[^\n]*") --[[@as string]]
  local function create()
    return commits.create(space, settings, { tree = candidate.tree, parent = head, message = candidate.message })
  end
  if space.lane then
    local commit = create()
    snapshots.keep_staged(space, candidate.survey, ownership.unclaimed(space, candidate.survey))
    return advance.to(space, commit, landing.name, reason) and commit or nil
  end
  local commit = together(create, function()
    rewriting.reset_index(space, candidate.survey, candidate.tree, candidate.documents)
  end)
  local has_moved, refs = together(function()
    return plumbing.move(space.dir, space.project.state.branch, head --[[@as string]], commit, reason)
  end, function()
    return is_left_clean(space, settings) and history.other_refs(space) or nil
  end)
  local survey = has_moved and refs and surveys.after_commit(space.dir, candidate.survey, commit)
  if survey then
    survey.refs = refs
    space.landed = { survey = survey, time = wf.now() }
  end
  return has_moved and commit or nil
end

---@param space workspace.Workspace
---@param commit string
---@param name string The task's.
local function report_deletions(space, commit, name)
  local args = { "diff-tree", "-r", "-z", "--name-only", "-M", "--diff-filter=D", space.state.base, commit }
  local deleted = #(space.state.files or {}) >= MANY_DELETIONS and git.split(git.run(space.dir, args)) or {}
  if #deleted >= MANY_DELETIONS then
    scope.notice("%s deleted %d files: %s", name, #deleted, list.show(deleted))
  end
end

---What a check writes lands with the work. That is right for a lock file, and seldom for a program.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param name string The task's.
local function report_built_programs(space, survey, name)
  local programs = list.filter(ownership.untouched(space, survey), function(path)
    local reachable, stat = pcall(wf.fs.stat, space.dir .. "/" .. path)
    return survey.status.untracked[path] and reachable and stat and stat.kind == "file" and stat.executable
  end)
  if programs[1] then
    scope.notice("%s committed programs that a check built: %s; have git ignore them", name, list.show(programs))
  end
end

---@param space workspace.Workspace
---@param landing workspace.Landing
---@param description workspace.Description
---@param checkout_survey workspace.Survey
---@return boolean|workspace.Refusal landed False if it must be tried again.
local function commit_work(space, landing, description, checkout_survey)
  local head = landing.survey.head
  local placed <close> = documents.place(space, checkout_survey, description.documents or {})

  local candidate = {
    survey = landing.survey,
    message = description.message,
    plainer = description.plainer or {},
    documents = placed.paths,
  }
  local settings = together(function()
    return commits.settings(space)
  end, function()
    take_snapshot(space, candidate, placed.others)
  end)
  if description.optional and candidate.tree == plumbing.resolve(space.dir, space.state.base .. "^{tree}") then
    placed.keep()
    landings.conclude(space, nil)
    landing.landed(nil)
    return true
  elseif commits.has_hooks(settings) then
    if space.lane then
      commits.provide_hooks(space, settings)
    end
    run_hooks(space, candidate, placed.others)
    landing.survey = candidate.survey
  end
  local base = space.state.base --[[@as string]]
  if candidate.objection and landing.survey.head == head then
    if head ~= base then
      scope.notice("a git hook refused the work of %s, part of which its agent had committed already", landing.name)
    end
    return { by = "hook", problem = "a git hook refused the commit\n" .. candidate.objection }
  end
  local problem = candidate.is_altered and check(space, landing)
  if problem then
    return { by = "check", problem = "after a git hook changed the files, " .. problem }
  elseif landing.survey.head ~= head then
    return false
  end
  problem = landing.confirm and landing.confirm()
  if problem then
    return { by = "caller", problem = problem }
  end

  if head and head ~= base and settings.may_have("commit-msg") then
    own_commits.report_messages(space, head, landing.name)
  end
  local commit = commit_and_move(space, landing, candidate, settings)
  if not commit then
    return false
  end
  placed.keep()
  report_deletions(space, commit, landing.name)
  report_built_programs(space, candidate.survey, landing.name)
  landings.conclude(space, commit)
  landing.landed(commit)
  if settings.may_have("post-commit") then
    commits.run_hook(space, { "post-commit" })
  end
  return true
end

---@param space workspace.Workspace
---@param landing workspace.Landing
---@return boolean|workspace.Refusal landed
local function try(space, landing)
  local checkout_survey = space.lane and history.look(space.project.checkout) or landing.survey
  local refusal = catch_up(space, landing, checkout_survey.head)
  if refusal or not landing.is_checked then
    return refusal or false
  end
  local description, problem = landing.describe()
  if not description then
    return { by = "caller", problem = problem }
  elseif space.project.commits then
    return commit_work(space, landing, description, checkout_survey)
  end
  if space.state.base and not space.project.edits_personal then
    -- Nothing else would bring the work back after a later agent's `git clean`.
    local tree = snapshots.take(space, landing.survey, nil, {})
    snapshots.keep(space, plumbing.hold(space.dir, tree, { space.state.base }))
  end
  landing.landed(nil)
  landings.conclude(space, nil)
  return true
end

---Lands the holder's work, or says why not. Where nothing is committed, it only checks the work and lets it go.
---@param space workspace.Workspace
---@param landing workspace.Landing
---@return workspace.Refusal?
function landings.land(space, landing)
  local project = space.project
  local _ <close> = project.turn()
  local _ <close> = finally(function(err)
    project.halted = project.halted or err
  end)
  if project.halted then
    wf.fail(project.halted)
  end
  for _ = 1, MOST_TRIES do
    local landed = try(space, landing)
    if landed then
      return landed ~= true and landed --[[@as workspace.Refusal]] or nil
    end
    landing.survey, landing.is_checked = history.look(space), false
  end
  wf.pause({
    message = ("%s cannot land, since the branch or the checkout keeps changing"):format(landing.name),
    hint = "wf resume, when they are at rest",
  })
end

return landings
