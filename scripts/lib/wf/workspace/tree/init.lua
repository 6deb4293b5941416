-- A work tree of wf's own, on a branch of its own, which stands in for the checkout while the person keeps theirs.
-- It is removed when its work is done, and stays where a run stopped short, so that the run can go on.

local admission = require("wf.workspace.admission")
local commits = require("wf.workspace.commit")
local current = require("wf.workspace.tree.current")
local git = require("git")
local list = require("list")
local luggage = require("wf.workspace.tree.luggage")
local plumbing = require("wf.workspace.plumbing")
local provision = require("wf.workspace.provision")
local records = require("wf.workspace.tree.record")
local removal = require("wf.workspace.tree.removal")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")
local turns = require("wf.turns")
local workspaces = require("wf.workspace")

local trees = {}

---@class workspace.TreeOptions
---@field branch string
---@field from string? Where a new branch starts; HEAD by default.
---@field catches_up boolean? A branch that `from` contains is moved up to it.
---@field files string[]? Files of the checkout that go along as they are.
---@field set_up fun(dir: string)?

---@param message string
---@param hint string
local function refuse(message, hint)
  wf.fail({ kind = "usage", message = message, hint = hint })
end

---@param branch string
local function require_possible(branch)
  local dir = wf.run.project
  if not git.is_repository(".") then
    refuse(("%s is not a git repository, so it can have no work tree"):format(dir), "run `git init`, and commit")
  end
  admission.require_undirected("the work tree")
  if not plumbing.resolve(dir, "HEAD") then
    refuse("the repository has no commit for a work tree to start from", "make a first commit")
  elseif git.try(dir, { "check-ref-format", "--branch", branch }).stdout ~= branch .. "\n" then
    refuse(("`%s` is no valid name for a branch"):format(branch), "choose another with --branch")
  elseif states.has_begun() and states.begun_tree() ~= branch then
    local hint = "give each branch a `wf.call` of its own; for a stopped run, use --restart"
    refuse(("this work has begun elsewhere, and cannot move to a work tree of %s"):format(branch), hint)
  end
end

---Refuses a branch that another work tree has, or that git could not make.
---@param tree workspace.Tree
local function require_free(tree)
  local ref, place = "refs/heads/" .. tree.branch, nil
  for _, field in ipairs(git.split(git.run(wf.run.project, { "worktree", "list", "--porcelain", "-z" }))) do
    place = field:match("^worktree (.*)") or place
    if field == "branch " .. ref and place ~= tree.dir then
      local hint = "switch to another branch there, or name another with --branch"
      refuse(("the branch %s is in use: it is checked out in %s"):format(tree.branch, place), hint)
    end
  end
  for _, other in ipairs(plumbing.lines(wf.run.project, { "for-each-ref", "--format=%(refname)", "refs/heads" })) do
    if ref:find(other .. "/", 1, true) == 1 or other:find(ref .. "/", 1, true) == 1 then
      local message = ("git cannot have a branch %s beside your %s"):format(tree.branch, other:sub(#"refs/heads/" + 1))
      refuse(message, "name another with --branch")
    end
  end
end

---@param options workspace.TreeOptions
---@param reservation wf.Reservation
---@return workspace.Tree
local function load(options, reservation)
  local origin = workspaces.open_origin(options.set_up)
  local lane = states.load(origin, "tree", reservation.work, plumbing.linked_git_dir(reservation.work, origin.git_dir))
  lane.lane = 0
  return {
    branch = options.branch,
    dir = reservation.work,
    folder = reservation.folder,
    given_folder = reservation.given,
    lane = lane,
    record = records.read(reservation.folder),
    private_files = {},
    is_new_branch = false,
  }
end

---Makes the branch, or brings it up to date.
---@param tree workspace.Tree
---@param options workspace.TreeOptions
---@return boolean is_level Whether it has no commit of its own.
local function prepare_branch(tree, options)
  local dir = wf.run.project
  local start = plumbing.resolve(dir, (options.from or "HEAD") .. "^{commit}")
  if not start then
    local message = ("there is no commit `%s` to start from"):format(options.from)
    return wf.fail({ kind = "usage", message = message, hint = "name a branch, a tag or a commit" })
  end
  local tip = plumbing.resolve(dir, "refs/heads/" .. tree.branch)
  if not tip then
    luggage.forget(tree)
    plumbing.move(dir, tree.branch, "", start, "branch: created for a work tree")
    tree.is_new_branch = true
  elseif tip ~= start and options.catches_up and not states.has_begun() and git.descends(dir, tip, start) then
    plumbing.move(dir, tree.branch, tip, start, "branch: brought up to the checkout")
  elseif tip ~= start then
    return false
  end
  return true
end

---@param tree workspace.Tree
---@return string[] entries Its uncommitted and ignored files.
local function extras(tree)
  local survey = surveys.take(tree.dir, true)
  return list.concat(list.keys(survey.hashes), survey.ignored)
end

---Gives the tree what a lane gets. The set-up's changes to tracked files are undone, as no commit is to have them.
---@param tree workspace.Tree
local function set_up(tree)
  local was_there = list.set(tree.record.owner and extras(tree) or {})
  commits.provide_hooks(tree.lane, commits.settings(tree.lane))
  provision.supply(tree.lane)
  local changed = git.split(git.run(tree.dir, { "diff", "-z", "--name-only", "--ignore-submodules", "HEAD", "--" }))
  local spoiled = list.filter(changed, function(path)
    return not was_there[path]
  end)
  if spoiled[1] then
    plumbing.run(tree.dir, git.with_paths({ "restore", "--source=HEAD", "--staged", "--worktree" }, spoiled))
  end
  local supplied = {}
  for _, entry in ipairs(extras(tree)) do
    if not was_there[entry] then
      supplied[entry] = removal.fingerprint(tree.dir, entry)
    end
  end
  records.note_supplied(tree, supplied, provision.recipe())
end

---Git can trip over a work tree that another git has half made.
---@return table
local function take_turn()
  local run = wf.scope().root.locals
  run.tree_turn = run.tree_turn or turns.new()
  return run.tree_turn()
end

---@param tree workspace.Tree
---@param options workspace.TreeOptions
---@return boolean is_level
local function create(tree, options)
  local _ <close> = take_turn()
  removal.remove(tree)
  local is_level = prepare_branch(tree, options)
  plumbing.run(wf.run.project, { "worktree", "add", "--quiet", tree.dir, tree.branch })
  tree.lane.git_dir = plumbing.linked_git_dir(tree.dir, tree.lane.project.git_dir)
  return is_level
end

---Makes the tree, or takes it up again if the caller's scope left it.
---@param tree workspace.Tree
---@param options workspace.TreeOptions
local function make_ready(tree, options)
  local record, owner = tree.record, ("%s/%s"):format(wf.run.id, wf.scope().name)
  local checked_out = wf.text.trim(git.try(wf.run.project, { "branch", "--show-current" }).stdout)
  if record.owner == owner and tree.lane.git_dir then
    if (record.recipe or "") ~= provision.recipe() then
      set_up(tree)
    end
    -- Another branch's version of a file is no edit of it.
    return luggage.bring(tree, checked_out == record.started_on and options.files or {}, false)
  end
  local is_level = create(tree, options)
  set_up(tree)
  luggage.bring(tree, options.files or {}, is_level)
  records.note_ready(tree, owner, checked_out)
end

---Removes a tree whose work is done, or in which none has begun. A branch that was made for nothing goes too.
---@param tree workspace.Tree
---@param err wf.Error?
local function tidy(tree, err)
  local has_begun = states.has_begun() or tree.record.owner and wf.run.resumed
  if err and (has_begun or err.kind == "cancelled" or err.kind == "paused" or not tree.lane.git_dir) then
    if tree.lane.git_dir then
      wf.log(("The work tree of %s stays at %s"):format(tree.branch, tree.dir))
    end
    return
  end
  local _ <close> = take_turn()
  removal.remove(tree)
  if err and tree.is_new_branch then
    -- Git refuses if it has commits of its own.
    git.try(wf.run.project, { "branch", "--delete", tree.branch })
  end
end

---Calls `tidy`, without hiding the error that ended the work.
---@param tree workspace.Tree
---@param err wf.Error?
local function leave(tree, err)
  current.entered()[tree.dir] = nil
  local ok, failure = pcall(tidy, tree, err)
  if not ok then
    wf.fail(err or failure --[[@as wf.Error]])
  end
end

---@param options workspace.TreeOptions
---@param reservation wf.Reservation
---@return workspace.Tree
local function take(options, reservation)
  local tree = load(options, reservation)
  require_free(tree)
  removal.require_abandoned(tree)
  local is_ready, failure = pcall(make_ready, tree, options)
  if not is_ready then
    leave(tree, failure)
    wf.fail(failure --[[@as wf.Error]])
  end
  return tree
end

---@class workspace.Stay
---@field tree workspace.Tree
---@field leave fun(err: wf.Error?) Goes back to the checkout. Without an error, the work is done.

---Moves the caller into the work tree of a branch.
---@param options workspace.TreeOptions
---@return workspace.Stay
function trees.enter(options)
  require_possible(options.branch)
  local reservation = wf.reserve_tree(options.branch)
  local is_ready, tree = pcall(take, options, reservation)
  if not is_ready then
    local _ <close> = reservation
    wf.fail(tree --[[@as wf.Error]])
  end
  current.entered()[tree.dir] = tree
  local relocation = wf.relocate(tree.dir)
  return {
    tree = tree,
    leave = function(err)
      local _ <close> = reservation
      do
        local _ <close> = relocation
      end
      leave(tree, err)
    end,
  }
end

return trees
