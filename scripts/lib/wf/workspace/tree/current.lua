-- Which of wf's own work trees the caller is in, if any. There, that tree is the project's checkout.

local current = {}

---@class workspace.Tree
---@field branch string
---@field dir string
---@field folder string Holds the tree, and what is kept of it from one run to the next.
---@field given_folder string Holds the files that were brought along, as the checkout had them.
---@field lane workspace.Workspace The tree as the person's checkout sees it. It is set up and emptied as a lane is.
---@field record workspace.TreeRecord
---@field private_files string[] The files that were brought along, and that the person's checkout ignores.
---@field is_new_branch boolean This session has made the branch.

---@return table<string, workspace.Tree> By directory.
function current.entered()
  local run = wf.scope().root.locals
  run.trees = run.trees or {}
  return run.trees
end

---@return workspace.Tree?
function current.tree()
  return current.entered()[wf.run.project]
end

---Calls `fn` with the person's checkout as the project's root.
---@param tree workspace.Tree
---@param fn function
---@return any
function current.from_outside(tree, fn)
  local _ <close> = wf.relocate(tree.lane.project.checkout.dir)
  local value = fn()
  return value
end

return current
