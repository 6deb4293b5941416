-- A vocabulary, written as running text.

---@param words string Separated by white space.
---@return table<string, true>
return function(words)
  local set = {}
  for word in words:gmatch("%S+") do
    set[word] = true
  end
  return set
end
