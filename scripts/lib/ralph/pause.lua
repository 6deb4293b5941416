-- `.planning/.pause`: no plan starts while it exists.

local checkout = require("build.checkout")
local list = require("list")
local oversight = require("build.oversight")
local trees = require("build.tree")

local pause = {}

---@param build build.Build
---@return string?
local function file(build)
  local path = list.find(build.plan.paths, function(path)
    return ("/" .. path):find("/%.pause$")
  end)
  return path and wf.fs.exists(path) and path or nil
end

---Waits until the file is gone. Meanwhile the plans and the checkout are the person's to change.
---@param build build.Build
function pause.wait(build)
  local path = file(build)
  if not path then
    return
  end
  wf.log(("Paused while %s exists; remove it to go on"):format(path), "warn")
  while wf.fs.exists(path) do
    wf.sleep(1)
  end
  build.tree.apart[path] = nil
  if not next(build.running) then
    oversight.accept(build)
    checkout.admit_changes(build)
    checkout.catch_up(build)
  end
end

---Keeps the file out of the commit of the plan that was in hand when it appeared. A `build.Judge` that never objects.
---@param build build.Build
function pause.keep_uncommitted(build)
  local path = file(build)
  if path and build.tree.commits and list.set(trees.status(build.tree).paths)[path] then
    build.tree.apart[path] = wf.fs.hash(path)
  end
end

return pause
