-- Turning a command for this machine into one for a place.

local choice = require("wf.places.choice")
local list = require("list")

local links = {}

-- A container may be slow to start, and cannot be cut off.
local PATIENCE_HERE = 600

---An open place, and where a work tree is in it.
---@class places.Post
---@field place string The name of its kind.
---@field handle places.Handle
---@field facts places.Facts
---@field dir string The work tree here.
---@field far_dir string The same there.

---The `through` option of `wf.exec`.
---@param post places.Post
---@param cwd string There.
---@param view places.View?
---@return table
function links.route(post, cwd, view)
  local kind = choice.load(post.place)
  return {
    carrier = kind.command(post.handle, { post.facts.wf, "__far" }, view or { mounts = {} }),
    cwd = cwd,
    patience = kind.shares_files and PATIENCE_HERE or choice.settings.patience,
  }
end

---Has `text` name the work tree by its path there.
---@param post places.Post
---@param text string
---@return string
function links.translate(post, text)
  if post.dir == post.far_dir then
    return text
  end
  local pattern = post.dir:gsub("%p", "%%%0") .. "%f[^%w_-]"
  return (text:gsub(pattern, function()
    return post.far_dir
  end))
end

---@param post places.Post
---@param argv (string|number)[]
---@return string[]
function links.argv(post, argv)
  local words = list.map(argv, function(word)
    return links.translate(post, tostring(word))
  end)
  if words[1] == "bash" and not post.facts.programs.bash then
    words[1] = "sh"
    words = list.map(words, function(word)
      return word == "bash" and "sh" or word
    end)
  end
  return words
end

---@param names string[] Each is NAME or NAME=VALUE.
---@return table<string, string|number|false>
local function named_variables(names)
  local env = {}
  for _, entry in ipairs(names) do
    local name, value = entry:match("^([^=]+)=(.*)$")
    env[name or entry] = value or wf.env(entry)
  end
  return env
end

---The variables for a command on a system that is not this one, where only what is named arrives.
---@param post places.Post
---@param given table<string, string|number|false>
---@param also string[] The names of more to send.
---@param is_lane boolean
---@return table<string, string|number|false>
function links.foreign_env(post, given, also, is_lane)
  local env = named_variables(list.concat(also, choice.settings.env))
  local search_path = env.PATH or post.facts.path
  for name, value in pairs(given) do
    env[name] = type(value) == "string" and links.translate(post, value) or value
  end
  -- This machine's programs and Python environments are of no use there. One that a lane's set-up has made is.
  env.PATH = is_lane and ("%s/.venv/bin:%s"):format(post.far_dir, search_path) or search_path
  env.VIRTUAL_ENV = nil
  return env
end

return links
