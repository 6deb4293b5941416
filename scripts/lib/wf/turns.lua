-- Lets branches of `wf.parallel` do something one at a time.

local turns = {}

---Returns a function that waits for its caller's turn. Hold its result in a `<close>` variable.
---@return fun(): table
function turns.new()
  local busy, freed = false, wf.signal()
  local turn = setmetatable({}, {
    __close = function()
      busy = false
      freed.notify()
    end,
  })
  return function()
    while busy do
      freed.wait()
    end
    busy = true
    return turn
  end
end

return turns
