-- The files that a plan is made of.

local sources = {}

---A file or a folder of a plan.
---@class plan.Source
---@field path string Its path.
---@field text string Its content; empty for a directory.
---@field names string[]? What a directory holds.
---@field blocks wf.Block[] Its CommonMark outline, made when it is first asked for.

local LARGEST = 4 << 20

local lazy = {
  __index = function(source, key)
    if key == "blocks" then
      -- Text that is pasted from a web page has no-break spaces, which CommonMark does not take after `#` or a bullet.
      local has_any = source.text:find("\u{a0}", 1, true)
      source.blocks = wf.markdown.outline(has_any and source.text:gsub("([#*+-])\u{a0}", "%1  ") or source.text)
      return source.blocks
    end
  end,
}

---Refuses the plan, with a message and a remedy.
---@param message string
---@param hint string
---@return any
function sources.refuse(message, hint)
  return wf.fail({ kind = "plan", message = message, hint = hint })
end

---The number of the line that has the byte at `position`.
---@param text string
---@param position integer
---@return integer
function sources.line_at(text, position)
  return select(2, text:sub(1, position - 1):gsub("\n", "")) + 1
end

---Like `wf.fs.stat`, but nil too for a path that scripts may not reach.
---@param path string
---@return { kind: string, size: integer }?
function sources.stat(path)
  local reachable, stat = pcall(wf.fs.stat, path)
  return reachable and stat or nil
end

---@param directory string
---@param name string
---@return string
function sources.join(directory, name)
  return (directory == "." or directory == "") and name or directory .. "/" .. name
end

---@param path string
---@return string directory
---@return string name
function sources.split(path)
  local directory, name = path:match("^(.*)/([^/]*)$")
  return directory or ".", name or path
end

---@param path string
---@param text string
local function require_text(path, text)
  local is_utf8, first_invalid = utf8.len(text)
  local offset = first_invalid or text:find("\0", 1, true)
  if offset then
    local line = sources.line_at(text, offset)
    local cause = is_utf8 and ": it has a NUL byte" or ""
    sources.refuse(("%s:%d: the plan is not UTF-8 text%s"):format(path, line, cause), "save it as UTF-8")
  end
end

---@param path string
---@param optional boolean? A file that is absent reads as empty.
---@return plan.Source
function sources.open(path, optional)
  local stat = wf.fs.stat(path)
  if not stat and not optional then
    sources.refuse(("%s: there is no such plan file"):format(path), "check the path")
  elseif not stat or stat.kind == "directory" then
    return setmetatable({ path = path, text = "", names = stat and wf.fs.list(path) }, lazy)
  elseif stat.size > LARGEST then
    sources.refuse(("%s: a plan may be 4 MiB at most"):format(path), "check that this is the right file, or split it")
  end
  local text = wf.fs.read(path)
  require_text(path, text)
  return setmetatable({ path = path, text = text }, lazy)
end

---`text`, whose lines end in line feeds, with the line ends that `source` uses.
---@param source plan.Source
---@param text string
---@return string
function sources.with_line_ends(source, text)
  return source.text:find("\r\n", 1, true) and text:gsub("\n", "\r\n") or text
end

---A mark for the bytes `from` to `to`; see `plan.Mark`.
---@param source plan.Source
---@param key string
---@param from integer
---@param to integer
---@param fields { done: any, blank: string?, now: function? }?
---@return plan.Mark
function sources.mark(source, key, from, to, fields)
  local mark = { key = key, path = source.path, from = from, to = to, text = source.text:sub(from, to) }
  for name, value in pairs(fields or {}) do
    mark[name] = value
  end
  return mark
end

---Each line that is not empty, with where it starts and how many line feeds come before it.
---@param text string
---@return fun(): string?, integer, integer
function sources.lines(text)
  local position, feeds = 1, 0
  return function()
    local from, to = text:find("[^\r\n]+", position)
    if not from then
      return nil, position, feeds
    end
    for at = position, from - 1 do
      feeds = feeds + (text:byte(at) == 10 and 1 or 0)
    end
    position = to + 1
    return text:sub(from, to), from, feeds
  end
end

return sources
