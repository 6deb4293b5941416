-- A managed work tree, for work that a script does by itself.

local batches = require("wf.task.batch")
local finally = require("wf.finally")
local hooks = require("hooks")
local specs = require("wf.task.spec")
local trees = require("wf.workspace.tree")

local worktree = {}

---@class worktree.Spec
---@field id string|integer Its key for a resume. It may be used once in a run.
---@field title string The subject of its commit.
---@field checks string[]? Shell commands that must pass.
---@field judges (fun(change: task.Change): string?)[]? Called after the checks. Text that one returns rejects the work.
---@field attempts integer? How often `work` may be called; 1 by default.

---@class worktree.Tree
---@field dir string The directory to work in.
---@field base string The commit that it starts from.
---@field problem string? Why the work that is in it was sent back, or which files have conflicts.

---Calls `work` in a git work tree of its own, and then checks and commits what it has changed there, as a task's work.
---If `work` returns `false`, that is parked instead. After an interruption it is called again, on the files as they were.
---@param spec worktree.Spec
---@param work fun(tree: worktree.Tree): false?
---@return task.Result
function worktree.use(spec, work)
  if type(work) ~= "function" then
    wf.fail({ kind = "api", message = "worktree.use: the second argument must be a function" })
  end
  return batches.run(specs.read("worktree.use", { spec }, work), {})[1]
end

---Moves the caller into a work tree of `branch`, which is made from HEAD if it is new, until the result is closed.
---Meanwhile paths, commands and tasks start from there, and the checkout is left alone. Call it before any task.
---If the work ends in an error, the tree stays for a resume.
---@param branch string
---@return table
function worktree.enter(branch)
  if type(branch) ~= "string" then
    wf.fail({ kind = "api", message = "worktree.enter: the branch must be a string" })
  end
  local stay = trees.enter({ branch = branch, set_up = hooks.setup_worktree })
  return finally(function(err)
    local _ <close> = finally(function(later)
      stay.leave(err or later)
    end)
    if not err then
      batches.finish()
    end
  end)
end

return worktree
