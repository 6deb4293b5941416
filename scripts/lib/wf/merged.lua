-- Joining tables of named fields.

---A new table with the fields of all those given. Of two with one name, the later counts.
---@param ... table
---@return table
return function(...)
  local merged = {}
  for _, fields in ipairs({ ... }) do
    for name, value in pairs(fields) do
      merged[name] = value
    end
  end
  return merged
end
