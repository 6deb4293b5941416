-- Doing one thing while attending to another.

---@type table<string, any>
local kernel = ...
local api = kernel.api ---@type table<string, any> The table `wf`, whose types are in scripts/lib/types.

local RACE_OVER = "race_over"

---Runs the functions until one returns, and cancels the others.
---@param fns (fun(): any)[]
---@return any
function kernel.race(fns)
  local value, branches = nil, {}
  for index, fn in ipairs(fns) do
    branches[index] = function()
      value = fn()
      kernel.raise(RACE_OVER, "another branch has finished")
    end
  end
  local _, err = kernel.protect(kernel.parallel, branches, nil, true)
  return (err.kind == RACE_OVER or error(err)) and value
end

function api.meanwhile(fn, look)
  return kernel.race({
    fn,
    function()
      while true do
        kernel.await_tick()
        look()
      end
    end,
  })
end
