-- What Lua's `table` lacks.

local list = {}

---The results of `fn` that are not nil or false.
---@generic T, R
---@param items T[]
---@param fn fun(item: T, index: integer): R?
---@return R[]
function list.map(items, fn)
  local results = wf.json.array()
  for index, item in ipairs(items) do
    results[#results + 1] = fn(item, index) or nil
  end
  return results
end

---The items for which `test` returns a true value.
---@generic T
---@param items T[]
---@param test fun(item: T): any
---@return T[]
function list.filter(items, test)
  return list.map(items, function(item)
    return test(item) and item or nil
  end)
end

---The first item for which `test` returns a true value.
---@generic T
---@param items T[]
---@param test fun(item: T): any
---@return T?
function list.find(items, test)
  for _, item in ipairs(items) do
    if test(item) then
      return item
    end
  end
end

---The field `name` of each item that has it.
---@param items table[]
---@param name string
---@return any[]
function list.pluck(items, name)
  return list.map(items, function(item)
    return item[name]
  end)
end

---A new list with the items of all the lists, in order.
---@generic T
---@param ... T[]
---@return T[]
function list.concat(...)
  local all = wf.json.array()
  for _, items in ipairs({ ... }) do
    table.move(items, 1, #items, #all + 1, all)
  end
  return all
end

---A table that has `true` under each item.
---@generic T
---@param items T[]
---@return table<T, true>
function list.set(items)
  local set = {}
  for _, item in ipairs(items) do
    set[item] = true
  end
  return set
end

---The keys of a table, sorted.
---@param map table<string, any>
---@return string[] sorted
function list.keys(map)
  local keys = wf.json.array()
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---The items for a message: "a, b, c and 4 more".
---@param items string[]
---@param most integer?
---@return string
function list.show(items, most)
  most = most or 8
  local shown = table.concat(items, ", ", 1, math.min(#items, most))
  return #items > most and ("%s and %d more"):format(shown, #items - most) or shown
end

return list
