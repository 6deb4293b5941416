-- Opening and closing handles on other machines. Each is noted in the run's directory before it is opened and until it
-- is closed, so that a resume or `wf gc` can tidy up after a kill.

local choice = require("wf.places.choice")
local finally = require("wf.finally")
local list = require("list")
local mirrors = require("wf.places.mirror")
local surveys = require("wf.places.survey")

local posts = {}

local VERSION = 1
-- The far guard's 2 seconds of grace, and one for a heartbeat on its way.
local MARGIN = 3

---@class places.Note: places.Mirror
---@field version integer

local is_live = {} ---@type table<string, true> The names of this session's handles.
local known = {} ---@type table<string, places.Facts> Of machines that keep their files, by their names in reports.

---@param post places.Note
function posts.save(post)
  if not post.run_dir then
    return
  end
  local note = { facts = post.facts and { wf = post.facts.wf } }
  for _, field in ipairs({ "version", "place", "handle", "dir", "far_dir", "state", "submodules", "is_ahead" }) do
    note[field] = post[field]
  end
  local path, text = mirrors.stem(post), wf.json.encode(note) .. "\n"
  if post.run_dir == wf.run.dir then
    wf.fs.write(path .. ".json", text)
  else
    -- `wf.fs` does not reach another run's directory.
    wf.exec({ "sh", "-c", 'cat >"$0.new" && mv "$0.new" "$0.json"', path }, { stdin = text, log = false })
  end
end

---@param post { place: string, handle: places.Handle }
---@return string
function posts.describe(post)
  return choice.describe({ name = post.place }, post.handle)
end

---Waits until the commands of a machine that is out of reach are sure to have ended.
---@param cut_off number A time since which it has heard nothing.
function posts.outwait(cut_off)
  wf.sleep(math.max(cut_off + choice.settings.patience + MARGIN - wf.now(), 0))
end

---Removes its files and closes it. If something is left, so is its note.
---@param post places.Note
---@param is_lost boolean? It is out of reach.
---@return boolean is_gone
function posts.close(post, is_lost)
  local kind = choice.load(post.place)
  local has_files = post.far_dir ~= nil and (is_lost or mirrors.remove(post) ~= nil)
  local is_closed = not kind.close or kind.close(post.handle, is_lost)
  local is_gone = is_closed and not (has_files and kind.keeps_files)
  if not is_gone then
    posts.save(post)
  elseif post.run_dir then
    wf.exec({ "sh", "-c", 'rm -f "$0".*', mirrors.stem(post) }, { log = false })
  end
  return is_gone
end

---@param place places.Place
---@param target string
---@return places.Note?
---@return string? problem
---@return string? remedy
function posts.open(place, target)
  local kind = place.kind
  local handle = { target = target, name = ("wf-%012x"):format(math.random(0) >> 16) }
  local post = { version = VERSION, place = place.name, handle = handle, run_dir = wf.run.dir }
  is_live[handle.name] = true
  posts.save(post)
  local _ <close> = finally(function()
    if post.facts then
      posts.save(post)
    else
      posts.close(post, true)
    end
  end)
  local problem, remedy = kind.open and kind.open(handle), nil
  if problem then
    return nil, wf.text.tail(wf.text.trim(wf.text.printable(problem)), 600)
  end
  posts.save(post)
  local machine = posts.describe(post)
  post.facts = known[machine]
  if not post.facts then
    post.facts, problem, remedy = surveys.take(kind, handle, { mounts = {} })
    known[machine] = kind.keeps_files and post.facts or nil
  end
  return post.facts and post, problem, remedy
end

---What earlier sessions of a run have left open.
---@param run_dir string
---@return places.Note[]
function posts.left_by(run_dir)
  local notes, text = {}, wf.exec({ "sh", "-c", 'cat "$0"/places/*.json', run_dir }, { log = false }).stdout
  for line in text:gmatch("[^\n]+") do
    local is_readable, note = pcall(wf.json.decode, line)
    if is_readable and note.version == VERSION and not is_live[note.handle.name] then
      note.run_dir = run_dir
      table.insert(notes, note)
    end
  end
  return notes
end

---Brings home what a command had done when the session was cut off, and closes the handle.
---@param post places.Note
---@param goes_on boolean Whether its lane is about to be used again, with or without that work.
---@return boolean is_gone
local function release(post, goes_on)
  local began, kind = wf.now(), choice.load(post.place)
  local has_lane = post.is_ahead and wf.exec({ "test", "-e", post.dir .. "/.git" }, { log = false }).ok
  local problem ---@type string?
  if has_lane then
    problem = mirrors.pull(post)
  elseif post.is_ahead then
    problem = mirrors.remove(post) -- Like a pull, this waits for the command's end.
  end
  if problem and kind.keeps_files and not goes_on then
    return false
  elseif problem and goes_on then
    local message = "%s is out of reach (%s), so its lane goes on from its last snapshot"
    wf.emit("notice", { level = "warn", message = message:format(posts.describe(post), problem) })
    posts.outwait(began)
  end
  if problem and has_lane then
    mirrors.restore_snapshot(post)
  end
  post.is_ahead = nil
  posts.save(post)
  return posts.close(post, problem ~= nil)
end

---@param notes places.Note[]
---@param goes_on boolean
---@return boolean[] is_gone
function posts.release(notes, goes_on)
  return wf.parallel(list.map(notes, function(note)
    is_live[note.handle.name] = true
    return function()
      return release(note, goes_on)
    end
  end))
end

return posts
