-- Lets branches of `wf.parallel` do something one at a time, or a few at a time.

local turns = {}

---Returns a function that waits until fewer than `most` others (by default 1) have a turn. Hold its result in a
---`<close>` variable.
---@return fun(most: number?): table
function turns.new()
  local taken, freed = 0, wf.signal()
  local turn = setmetatable({}, {
    __close = function()
      taken = taken - 1
      freed.notify()
    end,
  })
  return function(most)
    while taken >= (most or 1) do
      freed.wait()
    end
    taken = taken + 1
    return turn
  end
end

return turns
