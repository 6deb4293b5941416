-- `--worktree`: which branch a plan is built on, which files go with it, and how the person takes the result.

local companions = require("wf.build.companions")
local finally = require("wf.finally")
local git = require("git")
local handover = require("wf.workspace.handover")
local hooks = require("hooks")
local list = require("list")
local plans = require("plan")
local plumbing = require("wf.workspace.plumbing")
local settings = require("wf.build.settings")
local states = require("wf.workspace.state")
local trees = require("wf.workspace.tree")

local beside = {}

---The plan that each of wf's own branches was named after.
local OWNERS = "wf.branches"

---@param text string
---@return string
local function branch_named(text)
  local name = text:gsub("([^/])%.%w+$", "%1"):gsub("[^%w_\128-\255-]+", "-"):gsub("^%-+", ""):gsub("%-+$", "")
  return "wf/" .. (name ~= "" and wf.text.head(name, 100) or "plan")
end

---`--branch`, or else `wf/` and the plan's name. If another plan has that, its folders tell the two apart.
---@param path string
---@param args table
---@return string
function beside.branch(path, args)
  local owners = wf.memory.get(OWNERS) or {}
  local whole = branch_named(path)
  local names = { branch_named(path:match("[^/]*$")), whole, whole .. "-" .. wf.text.hash(path):sub(1, 6) }
  local function owned_by(owner)
    return list.find(names, function(name)
      return owners[name] == owner
    end)
  end
  return args.branch or owned_by(path) or owned_by(nil) or names[#names]
end

---A run stays where it began, whatever the setting has become since.
---@return boolean
function beside.is_wanted()
  if wf.run.dir and states.has_begun() then
    return states.begun_tree() ~= nil
  end
  return wf.run.beside or settings.worktree
end

---What a run is about: one plan may be built in the checkout and on several branches.
---@param path string The plan.
---@param args table
---@return string
function beside.subject(path, args)
  return beside.is_wanted() and ("%s on %s"):format(path, beside.branch(path, args)) or path
end

---The plan's own files in the project. Of its companions only new ones count: edits to a committed file that the plan
---merely names are the person's.
---@param plan plan.Plan
---@param is_tracked table<string, true>
---@return string[]
local function own_files(plan, is_tracked)
  local text = plan.texts[plan.path] or ""
  local written = list.filter(handover.written(), function(path)
    return text:find(path:match("[^/]*$"), 1, true)
  end)
  local new = list.filter(companions.own(plan), function(path)
    return not is_tracked[path]
  end)
  return list.filter(list.keys(list.set(list.concat(plan.paths, written, new))), function(path)
    return path:sub(1, 1) ~= "/"
  end)
end

---Those of `paths` that no commit has as they are.
---@param paths string[]
---@param is_tracked table<string, true>
---@return string[]
local function uncommitted(paths, is_tracked)
  local is_changed = list.set(git.status(wf.run.project).paths)
  return list.filter(paths, function(path)
    return is_changed[path] or not is_tracked[path]
  end)
end

---@param path string
---@param args table
---@return string[]
local function files_to_bring(path, args)
  local is_read, plan = pcall(plans.read, path, { dialect = args.dialect })
  -- A run that has begun has its own copy, and so may another commit than the checkout's.
  local has_other_copy = states.has_begun() or args.base and not wf.fs.exists(path)
  if not is_read and not has_other_copy then
    wf.fail(plan --[[@as wf.Error]])
  end
  local is_tracked = plumbing.tracked(wf.run.project)
  local files = is_read and own_files(plan, is_tracked) or {}
  local is_elsewhere = args.base
    and git.is_repository(".")
    and plumbing.resolve(".", args.base) ~= plumbing.resolve(".", "HEAD")
  return is_elsewhere and uncommitted(files, is_tracked) or files
end

---The command that merges a branch into the checkout. Git would refuse while the checkout's own copies of the plan's
---files are uncommitted, so those are stashed first.
---@param branch string
---@param files string[]
---@return string
local function merge_command(branch, files)
  local dir = wf.run.project
  local fork = plumbing.merge_base(dir, "HEAD", "refs/heads/" .. branch) or "HEAD"
  local is_uncommitted = list.set(git.status(dir).paths)
  local is_changed = list.set(git.changed(dir, fork, "refs/heads/" .. branch))
  local in_the_way = list.filter(files, function(path)
    return is_uncommitted[path] and is_changed[path]
  end)
  local merge = wf.text.quote({ "git", "merge", branch })
  local stash = wf.text.quote(list.concat({ "git", "stash", "push", "-u", "--" }, in_the_way))
  -- The stash may take away the folder that the person is in.
  local go_up = wf.run.started_in ~= "." and wf.text.quote({ "cd", dir }) .. " && " or ""
  return in_the_way[1] and ("%s%s && %s"):format(go_up, stash, merge) or merge
end

---@param tree workspace.Tree
---@param is_published boolean?
local function say_how_to_take(tree, is_published)
  if not git.descends(wf.run.project, "refs/heads/" .. tree.branch, "HEAD") then
    local merge = merge_command(tree.branch, tree.record.given)
    local publish = is_published and "wait for CI with `wf pr --watch`" or "open a pull request with `wf pr`"
    wf.suggest(("take the result with `%s`, or %s"):format(merge, publish))
  end
end

---@param tree workspace.Tree
local function announce(tree)
  local range = ("HEAD...refs/heads/%s"):format(tree.branch)
  local counts = git.run(tree.lane.project.checkout.dir, { "rev-list", "--left-right", "--count", range, "--" })
  local behind, ahead = counts:match("(%d+)%s+(%d+)")
  local lag = behind ~= "0" and (", which lacks %s of your checkout's commits"):format(behind) or ""
  local verb = ahead == "0" and "Working" or "Continuing"
  wf.log(("%s on the branch %s%s, in %s; your checkout stays yours"):format(verb, tree.branch, lag, tree.dir))
end

---Moves the caller into the plan's work tree, if one is wanted, until the result is closed.
---@param path string The plan.
---@param args table
---@return table?
function beside.enter(path, args)
  if args.dry_run or not beside.is_wanted() then
    if settings.worktree and not args.dry_run then
      wf.log("this run began in the checkout, so it goes on there; only a new one can have a work tree", "warn")
    end
    return nil
  elseif args.no_commit then
    local hint = "leave out --no-commit, or build in the checkout with --set build.worktree=false"
    wf.fail({ kind = "usage", message = "--worktree needs commits, which are its result", hint = hint })
  end
  local files, branch = files_to_bring(path, args), beside.branch(path, args)
  local is_named_by_wf = not args.branch
  if is_named_by_wf then
    local owners = wf.memory.get(OWNERS) or {}
    owners[branch] = path
    wf.memory.set(OWNERS, owners)
  end
  local stay = trees.enter({
    branch = branch,
    from = args.base,
    catches_up = is_named_by_wf,
    files = files,
    set_up = hooks.setup_worktree,
  })
  announce(stay.tree)
  return finally(function(err)
    stay.leave(err)
    if not err then
      say_how_to_take(stay.tree, args.pr)
    end
  end)
end

return beside
