---Runs two functions at once, and returns both results. Neither is cut short if the other fails.
---@generic A, B
---@param first fun(): A
---@param second fun(): B?
---@return A
---@return B
return function(first, second)
  local results = wf.parallel({ first, second }, { drain = true })
  return results[1], results[2]
end
