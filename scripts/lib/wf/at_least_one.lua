-- A kind of setting, for `wf.settings`: a count that cannot be 0.

---@param value any
---@return integer?
---@return string expected
return function(value)
  local count = type(value) == "number" and math.tointeger(value)
  return count and count >= 1 and count or nil, "a whole number, 1 or more"
end
