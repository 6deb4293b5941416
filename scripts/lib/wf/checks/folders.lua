-- Looking into a project's folders. What is absent, unreadable or behind a link out of the project counts as empty.

local list = require("list")

local folders = {}

---@param dir string
---@return string[]
function folders.names(dir)
  local ok, names = pcall(wf.fs.list, dir)
  return ok and names or {}
end

---The first of `names` that `dir` has. It may be a link to anywhere, as a virtual environment's `python` is.
---@param dir string
---@param names string[]
---@return string?
function folders.first(dir, names)
  return list.find(names, function(name)
    local is_reachable, exists = pcall(wf.fs.exists, dir .. "/" .. name)
    if is_reachable then
      return exists
    end
    return list.set(folders.names(dir))[name]
  end)
end

---The names in `dir` that match a regular expression.
---@param dir string
---@param pattern string
---@return string[]
function folders.matching(dir, pattern)
  local line = ("(?m)^.*(?:%s).*$"):format(pattern)
  return list.pluck(wf.re.find_all(table.concat(folders.names(dir), "\n"), line), "text")
end

---@param text string
---@return string
function folders.normalize(text)
  return (text:gsub("^\239\187\191", ""):gsub("\r\n", "\n"))
end

---@param path string
---@return string
function folders.text(path)
  local ok, text = pcall(wf.fs.read, path)
  return ok and folders.normalize(text) or ""
end

---The table at `key` in a JSON document, or the document itself.
---@param text string
---@param key string?
---@return table
function folders.json(text, key)
  local ok, value = pcall(wf.json.decode, text)
  if ok and key and type(value) == "table" then
    value = value[key]
  end
  return ok and type(value) == "table" and value or {}
end

---`path` as seen from the root, if it is relative to `dir`. The root itself is `.`.
---@param dir string
---@param path string
---@return string
function folders.join(dir, path)
  local parts = {}
  for part in (dir .. "/" .. path):gmatch("[^/]+") do
    if part == ".." and parts[1] and parts[#parts] ~= ".." then
      table.remove(parts)
    elseif part ~= "." then
      table.insert(parts, part)
    end
  end
  return parts[1] and table.concat(parts, "/") or "."
end

---A folder and those above it, up to the root.
---@param dir string From the root.
---@return string[]
function folders.upwards(dir)
  local all = { dir }
  while dir ~= "." do
    dir = dir:match("^(.+)/") or "."
    table.insert(all, dir)
  end
  return all
end

return folders
