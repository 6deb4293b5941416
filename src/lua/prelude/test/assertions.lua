-- What a test can assert. `kernel.t` is the table that every test is given; its types are in scripts/lib/types.

---@type table<string, any>
local kernel = ...
local t = {} ---@type table<string, any>
kernel.t = t

local LONGEST_SHOWN = 3000

---@param value any
---@param depth integer?
---@return string
local function show(value, depth)
  depth = depth or 0
  if type(value) == "string" then
    return (("%q"):format(value):gsub("\\\n", "\\n"))
  elseif type(value) ~= "table" or depth > 4 then
    return tostring(value)
  end
  local items, fields = {}, {}
  for key, member in pairs(value) do
    if math.type(key) == "integer" and key >= 1 and key <= #value then
      items[key] = show(member, depth + 1)
    else
      fields[#fields + 1] = ("%s = %s"):format(key, show(member, depth + 1))
    end
  end
  table.sort(fields)
  table.move(fields, 1, #fields, #items + 1, items)
  return items[1] and ("{ %s }"):format(table.concat(items, ", ")) or "{}"
end

---@param format string
---@param ... any Shown as Lua would write them.
---@return string
local function describe(format, ...)
  local shown = table.pack(...)
  for index = 1, shown.n do
    shown[index] = wf.text.head(show(shown[index]), LONGEST_SHOWN)
  end
  return format:format(table.unpack(shown, 1, shown.n))
end

---Says where `actual` first differs from `expected`. If `partly`, it may have more named fields.
---@param actual any
---@param expected any
---@param partly boolean
---@param path string
---@return string?
local function difference(actual, expected, partly, path)
  local where = path == "" and "" or ("at %s: "):format(path:gsub("^%.", ""))
  if actual == expected then
    return nil
  elseif type(actual) ~= "table" or type(expected) ~= "table" or #actual ~= #expected then
    return where .. describe("expected %s, got %s", expected, actual)
  end
  local problems = {}
  for _, side in ipairs({ expected, not partly and actual or nil }) do
    for key in pairs(side) do
      local step = type(key) == "string" and "." .. key or ("[%s]"):format(key)
      problems[difference(actual[key], expected[key], partly, path .. step) or ""] = true
    end
  end
  problems[""] = nil
  return next(problems) and table.concat(kernel.keys(problems), "\n") or nil
end

---@param problem string|false|nil
local function object_to(problem)
  if problem then
    kernel.raise("assertion", problem)
  end
end

function t.equal(actual, expected)
  object_to(difference(actual, expected, false, ""))
end

function t.like(actual, expected)
  object_to(difference(actual, expected, true, ""))
end

---@param name string
---@param whole string|any[]
---@param part any
---@return boolean
local function holds(name, whole, part)
  kernel.expect(name .. ": the first argument", whole, "string|table")
  if type(whole) == "string" or getmetatable(whole) == kernel.Error then
    kernel.expect(name .. ": the second argument", part, "string")
    return tostring(whole):find(part, 1, true) ~= nil
  elseif next(whole) ~= nil and whole[1] == nil then
    kernel.raise("api", name .. " looks in a string or a list, not in a table of fields", "name one: `run.output`")
  end
  for _, item in ipairs(whole) do
    if not difference(item, part, true, "") then
      return true
    end
  end
  return false
end

function t.contains(whole, part)
  object_to(not holds("t.contains", whole, part) and describe("expected %s in %s", part, whole))
end

function t.lacks(whole, part)
  object_to(holds("t.lacks", whole, part) and describe("did not expect %s in %s", part, whole))
end

function t.raises(fn, part)
  kernel.expect("t.raises: the first argument", fn, "function")
  local ok, err = kernel.protect(fn)
  object_to(ok and "expected an error, but the function returned")
  if err.kind == "cancelled" then
    error(err)
  end
  t.contains(err.message, part or "")
  return err
end
