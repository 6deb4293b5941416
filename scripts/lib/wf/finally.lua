-- Cleanup that happens however a block ends.

---Hold the result in a `<close>` variable. `action` gets the error that ends the block, if one does.
---@param action fun(err: wf.Error?)
---@return table
return function(action)
  return setmetatable({}, {
    __close = function(_, err)
      action(err)
    end,
  })
end
