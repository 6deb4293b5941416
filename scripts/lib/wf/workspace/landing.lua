-- Landing: the one way by which work becomes a commit on the run's branch.
--
--   in a lane, wait in the merge queue and catch up with the branch -> check what has changed -> write the documents
--   -> hooks -> check what they changed -> commit -> move the branch from where it was; if a person moved it, again

local advance = require("wf.workspace.advance")
local candidates = require("wf.workspace.candidate")
local commits = require("wf.workspace.commit")
local documents = require("wf.workspace.documents")
local finally = require("wf.finally")
local git = require("git")
local history = require("wf.workspace.history")
local list = require("list")
local merging = require("wf.workspace.merging")
local own_commits = require("wf.workspace.own_commits")
local ownership = require("wf.workspace.ownership")
local parking = require("wf.workspace.parking")
local plumbing = require("wf.workspace.plumbing")
local rewriting = require("wf.workspace.rewriting")
local scope = require("wf.scope")
local snapshots = require("wf.workspace.snapshot")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")
local together = require("wf.together")

local landings = {}

local MOST_TRIES = 5
local MANY_DELETIONS = 20

---@class workspace.Description
---@field message string
---@field plainer string[]? Messages to try in turn if the `commit-msg` hook refuses that.
---@field documents workspace.Texts? What these read in the commit.
---@field optional boolean? Make no commit if it would be empty.

---@class workspace.Landing
---@field name string The task's, for messages.
---@field survey workspace.Survey The latest.
---@field files string[] Those that the task has changed.
---@field has_checks boolean?
---@field results table? What the checks found, by a key for each, if they have seen the files as they are.
---@field check fun(results: table): string?, any Adds what `results` lacks, and returns what is wrong and its cause.
---@field describe fun(): workspace.Description?, string? Or says why it must not land after all.
---@field confirm (fun(): string?)? Likewise, once the hooks have taken their time.
---@field landed fun(commit: string?) Is called before anything else can land.

---@class workspace.Refusal
---@field by "merge"|"check"|"hook"|"caller" `merge` is through no fault of the task's.
---@field problem string
---@field cause any What `check` gave as that.

---Forgets the holder, whose work is on the branch as `commit`.
---@param space workspace.Workspace
---@param commit string?
---@param index git.Options? One that holds the commit's files.
function landings.conclude(space, commit, index)
  local id = space.state.holder --[[@as string]]
  local work = states.work(id)
  if commit and space.lane then
    states.note_landed(commit, space.state.base)
  end
  if space.lane and commit then
    parking.go_home(space, { home = commit })
    if index then
      plumbing.adopt_index(space, index)
    else
      plumbing.run(space.dir, { "reset", "--quiet", "--refresh", "--", "." })
    end
  end
  if work.ref then
    plumbing.run(space.dir, { "update-ref", "-d", work.ref })
  end
  if next(work) then
    states.forget_work(id)
  end
  states.update(space, states.vacant(commit or space.state.head))
end

---Whether the commit takes every uncommitted file of the workspace, and no hook will make another.
---@param space workspace.Workspace
---@param settings workspace.CommitSettings
---@return boolean
local function is_left_clean(space, settings)
  local has_hooks = commits.has_hooks(settings)
    or list.find({ "post-commit", "reference-transaction" }, settings.may_have)
  local has_others = next(space.state.personal) or next(space.unwatched or {}) or space.project.unseen[1]
  return not (has_hooks or has_others)
end

---Spares the next task a look at a workspace that the commit has left clean.
---@param space workspace.Workspace
---@param candidate workspace.Candidate
---@param commit string
---@param refs string[]?
local function note_clean(space, candidate, commit, refs)
  local survey = surveys.after_commit(space.dir, candidate.survey, commit)
  if survey then
    survey.refs = refs
    ownership.remember(space, survey)
  end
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
    local has_advanced = advance.to(space, commit, landing.name, reason)
    local edited_document = list.find(candidate.left_out, function(path)
      return candidate.survey.hashes[path]
    end)
    if has_advanced and is_left_clean(space, settings) and not edited_document then
      note_clean(space, candidate, commit)
    end
    return has_advanced and commit or nil
  end
  local commit = together(create, function()
    rewriting.reset_index(space, candidate.survey, candidate.tree, candidate.documents)
  end)
  local has_moved, refs = together(function()
    return plumbing.move(space.dir, space.project.state.branch, head --[[@as string]], commit, reason)
  end, function()
    return is_left_clean(space, settings) and history.other_refs(space) or nil
  end)
  if has_moved and refs then
    note_clean(space, candidate, commit, refs)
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
    left_out = placed.others,
  }
  local settings = together(function()
    return commits.settings(space)
  end, function()
    candidates.snapshot(space, candidate)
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
    candidates.run_hooks(space, candidate)
    landing.survey = candidate.survey
  end
  local base = space.state.base --[[@as string]]
  if candidate.objection and landing.survey.head == head then
    if head ~= base then
      scope.notice("a git hook refused the work of %s, part of which its agent had committed already", landing.name)
    end
    return { by = "hook", problem = "a git hook refused the commit\n" .. candidate.objection }
  end
  local refusal = candidate.is_altered and merging.check(space, landing, {})
  if refusal then
    refusal.problem = "after a git hook changed the files, " .. refusal.problem
    return refusal
  elseif landing.survey.head ~= head then
    return false
  end
  local problem = landing.confirm and landing.confirm()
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
  landings.conclude(space, commit, candidate.index)
  landing.landed(commit)
  if settings.may_have("post-commit") then
    commits.run_hook(space, { "post-commit" })
  end
  return true
end

---@param space workspace.Workspace
---@param landing workspace.Landing
---@param passage workspace.Passage? In a lane.
---@return boolean|workspace.Refusal landed
local function try(space, landing, passage)
  local checkout_survey = passage and history.look(space.project.checkout, space.project.documents()) or landing.survey
  local tip = checkout_survey.head --[[@as string]]
  local refusal
  if passage and merging.is_behind(passage, tip) then
    refusal = merging.catch_up(passage, tip)
  elseif not landing.results then
    refusal = merging.check(space, landing, {})
  end
  if refusal or not landing.results then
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
  local passage <close> = space.lane and merging.begin(space, landing) or nil
  local function halt_on(err)
    project.halted = project.halted or err
  end
  if passage then
    local _ <close> = finally(halt_on)
    merging.await_turn(passage)
  end
  local _ <close> = project.turn()
  local _ <close> = finally(halt_on)
  if project.halted then
    wf.fail(project.halted)
  end
  for _ = 1, MOST_TRIES do
    local landed = try(space, landing, passage)
    if landed == true and passage then
      merging.note_landing(passage, space.state.head --[[@as string]])
    end
    if landed then
      return landed ~= true and landed --[[@as workspace.Refusal]] or nil
    end
    landing.survey, landing.results = history.look(space), nil
  end
  wf.pause({
    message = ("%s cannot land, since the branch or the checkout keeps changing"):format(landing.name),
    hint = "wf resume, when they are at rest",
  })
end

return landings
