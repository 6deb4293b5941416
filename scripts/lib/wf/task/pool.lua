-- Handing work out to several lanes at once.

local finally = require("wf.finally")
local workspaces = require("wf.workspace")

local pool = {}

---@class task.Shift
---@field next fun(): { id: string }? What to start now, if anything.
---@field work fun(item: any, space: workspace.Workspace) It leaves the lane without a holder.

---Works on what `shift.next` gives, in up to `width` lanes, until it gives nothing and nothing is running.
---@param project workspace.Project
---@param width integer
---@param shift task.Shift
function pool.run(project, width, shift)
  local news, running, stopping, choosing = wf.signal(), 0, false, false

  ---@param item { id: string }
  local function work_on(item)
    local lease <close> = workspaces.lease(project, item.id)
    running = running + 1
    news.notify()
    shift.work(item, workspaces.lane(project, lease.number))
    running = running - 1
  end

  local function serve()
    -- However one lane ends, the others finish what is in hand and take no more.
    local _ <close> = finally(function()
      stopping = true
      news.notify()
    end)
    while not stopping do
      local item
      if not choosing then
        choosing = true -- Choosing may wait, and two lanes must not take the same thing.
        item = shift.next()
        choosing = false
      end
      if item then
        work_on(item)
        news.notify()
      elseif choosing or running > 0 then
        news.wait()
      else
        return
      end
    end
  end

  local workers = {}
  for number = 1, width do
    workers[number] = serve
  end
  wf.parallel(workers, { drain = true })
end

return pool
