-- `.planning/.pause`: no plan starts while it exists.

local list = require("list")
local people = require("wf.build.people")

local pause = {}

---Waits until the file is gone. Meanwhile the plans and the checkout are the person's to change.
---@param build build.Build
function pause.wait(build)
  local path = list.find(build.plan.paths, function(candidate)
    return ("/" .. candidate):find("/%.pause$") and wf.fs.exists(candidate)
  end)
  if not path then
    return
  end
  wf.log(("Paused while %s exists; remove it to go on"):format(path), "warn")
  while wf.fs.exists(path) do
    wf.sleep(1)
  end
  people.catch_up(build)
end

return pause
