-- Keeping a work tree on another machine the same as one here. Its repository and each submodule travel on their own.

local exchange = require("wf.places.exchange")
local git = require("git")
local links = require("wf.places.link")
local list = require("list")
local submodules = require("wf.places.submodules")
local surveys = require("wf.places.survey")

local mirrors = {}

---@class places.Repository
---@field path string? From the work tree's root, if it is a submodule.
---@field state string? What both sides last agreed on.

---@class places.Mirror: places.Post, places.Repository
---@field run_dir string? Absent if the run is not recorded.
---@field submodules places.Repository[]? Outer ones first.
---@field is_ahead boolean? A command may have changed the far side since they agreed.

local FAR_TIMEOUT = "1h"

---Begins the names of this side's own files.
---@param mirror places.Mirror
---@return string
function mirrors.stem(mirror)
  return ("%s/places/%s"):format(mirror.run_dir, mirror.handle.name)
end

---@param mirror places.Mirror
---@return string path There.
function mirrors.ledger(mirror)
  return mirror.far_dir .. ".ledger"
end

---@param stem string
---@param repository places.Repository
---@param ending string
---@return string
local function file_of(stem, repository, ending)
  local part = repository.path and "." .. wf.text.hash(repository.path):sub(1, 8) or ""
  return ("%s%s.%s"):format(stem, part, ending)
end

---@param repository places.Repository
---@return string
local function path_of(repository)
  return repository.path and "./" .. repository.path or "."
end

---The arguments that the scripts of `exchange` share.
---@param repository places.Repository
---@param index string
---@return string[]
local function arguments(repository, index)
  return { path_of(repository), index, repository.state or "" }
end

---Inner ones first, since the repository around a submodule records its HEAD.
---@param mirror places.Mirror
---@return places.Repository[]
local function inside_out(mirror)
  local repositories = { mirror } ---@type places.Repository[]
  for _, submodule in ipairs(mirror.submodules or {}) do
    table.insert(repositories, 1, submodule)
  end
  return repositories
end

---@class places.Streams
---@field cwd string?
---@field stdin string?
---@field input string? A file here.
---@field output string? Likewise.
---@field is_beside_command boolean? Otherwise it starts only when whatever ran there before has ended.

---@param mirror places.Mirror
---@param argv string[] The script and its arguments.
---@param streams places.Streams
---@return string? problem
local function run_there(mirror, argv, streams)
  local route = links.route(mirror, streams.cwd or mirror.far_dir)
  route.input, route.output = streams.input, streams.output
  route.ledger = not streams.is_beside_command and mirrors.ledger(mirror) or nil
  local options = { through = route, stdin = streams.stdin, log = false, timeout = FAR_TIMEOUT }
  local ran = wf.exec(list.concat({ "sh", "-c" }, argv), options)
  return not ran.ok and surveys.complaint(ran) or nil
end

---@param mirror places.Mirror
---@param repository places.Repository
---@param script string
---@param file string
---@return wf.ExecResult
local function run_here(mirror, repository, script, file)
  local index = file_of(mirrors.stem(mirror), repository, "index")
  local argv = list.concat({ "sh", "-c", script, file }, arguments(repository, index))
  return wf.exec(argv, { cwd = mirror.dir, log = false })
end

---@param mirror places.Mirror
---@param repository places.Repository
---@return string? problem
local function create(mirror, repository)
  local path = repository.path and "/" .. repository.path or ""
  local about = wf.exec({ "sh", "-c", exchange.DESCRIBE }, { cwd = mirror.dir .. path, log = false }).stdout
  local format, name, email, shallow, excluded = about:match("^(.-)\n(.-)\n(.-)\n([%x\n]*)%.\n(.*)$")
  local index = file_of(mirror.far_dir, repository, "index")
  local argv = { exchange.CREATE, mirror.far_dir .. path, index, format, name, email, wf.text.trim(shallow) }
  return run_there(mirror, argv, { cwd = "/", stdin = excluded })
end

---@param mirror places.Mirror
---@param repository places.Repository
---@return string? problem
local function push(mirror, repository)
  local pack = file_of(mirrors.stem(mirror), repository, "pack")
  local packed = run_here(mirror, repository, exchange.PACK, pack)
  if not packed.ok then
    git.fail({ "pack-objects" }, packed)
  end
  local state = wf.text.trim(packed.stdout)
  if state == repository.state then
    return nil
  end
  local index = file_of(mirror.far_dir, repository, "index")
  local problem = not repository.state and create(mirror, repository)
    or run_there(mirror, list.concat({ exchange.RECEIVE, "sh" }, arguments(repository, index)), { input = pack })
  if not problem then
    repository.state = state
  end
  return problem
end

---Makes the far side the same as this one.
---@param mirror places.Mirror
---@return string? problem
function mirrors.push(mirror)
  local known = {}
  for _, submodule in ipairs(mirror.submodules or {}) do
    known[submodule.path] = submodule
  end
  mirror.submodules = list.map(submodules.checked_out(mirror.dir), function(path)
    return known[path] or { path = path }
  end)
  for _, repository in ipairs(list.concat({ mirror }, mirror.submodules)) do
    local problem = push(mirror, repository)
    if problem then
      return problem
    end
  end
end

---Takes in the files with this ending, which have come from there.
---@param mirror places.Mirror
---@param script string
---@param ending string
---@return string? problem
local function unpack(mirror, script, ending)
  for _, repository in ipairs(inside_out(mirror)) do
    local ran = run_here(mirror, repository, script, file_of(mirrors.stem(mirror), repository, ending))
    if not ran.ok then
      return "its files cannot be brought here: " .. surveys.complaint(ran)
    end
    repository.state = wf.text.trim(ran.stdout)
  end
end

-- A snapshot is out of date once the command's whole work has arrived.
local UNPACK_WORK = '[ ! -e "${0%.*}.snapshot" ] || rm -f "${0%.*}.snapshot"\n' .. exchange.UNPACK
local UNPACK_SNAPSHOT = '[ -e "$0" ] || { echo "$3"; exit; }\n' .. exchange.UNPACK

---Makes this side the same as the far one. Nothing changes here until all has arrived.
---@param mirror places.Mirror
---@return string? problem
function mirrors.pull(mirror)
  local mirrored = ("\n%s\n"):format(table.concat(list.map(mirror.submodules or {}, path_of), "\n"))
  for _, repository in ipairs(inside_out(mirror)) do
    local index = file_of(mirror.far_dir, repository, "index")
    local argv = list.concat({ exchange.SEND_BACK, "sh" }, arguments(repository, index), { mirrored })
    local problem = run_there(mirror, argv, { output = file_of(mirrors.stem(mirror), repository, "pack") })
    if problem then
      return problem
    end
  end
  return unpack(mirror, UNPACK_WORK, "pack")
end

---Lets the link of the next command bring its work back too. `mirrors.pull_postscript` finds out whether it has.
---@param mirror places.Mirror
---@return table? postscript For the command's route.
function mirrors.postscript(mirror)
  local output, index = mirrors.stem(mirror) .. ".postscript", file_of(mirror.far_dir, mirror, "index")
  wf.fs.remove(output)
  local argv = list.concat({ "sh", "-c", exchange.SEND_BACK_IF_TIDY, mirror.far_dir }, arguments(mirror, index))
  return not mirror.submodules[1] and { argv = argv, output = output } or nil
end

---`mirrors.pull`, with no link of its own if the command's has brought the work.
---@param mirror places.Mirror
---@return string? problem
function mirrors.pull_postscript(mirror)
  if wf.fs.exists(mirrors.stem(mirror) .. ".postscript") then
    return unpack(mirror, UNPACK_WORK, "postscript")
  end
  return mirrors.pull(mirror)
end

---Fetches what a running command has done so far, and only keeps it. If that fails, the snapshot before stays.
---@param mirror places.Mirror
function mirrors.take_snapshot(mirror)
  for _, repository in ipairs(inside_out(mirror)) do
    local part = file_of(mirrors.stem(mirror), repository, "part")
    local index = file_of(mirror.far_dir, repository, "snapshot")
    local argv = list.concat({ exchange.SEND_SNAPSHOT, "sh" }, arguments(repository, index))
    if run_there(mirror, argv, { output = part, is_beside_command = true }) then
      return
    end
    wf.exec({ "mv", part, file_of(mirrors.stem(mirror), repository, "snapshot") }, { log = false })
  end
end

---Gives this side the last snapshot, if there is one, when the far side is lost.
---@param mirror places.Mirror
function mirrors.restore_snapshot(mirror)
  local problem = unpack(mirror, UNPACK_SNAPSHOT, "snapshot")
  if problem then
    wf.log("the last snapshot is of no use: " .. problem, "warn")
  end
end

---Sends those of the files that git ignores, and so does not carry.
---@param mirror places.Mirror
---@param paths string[]
---@return string? problem
function mirrors.send_ignored(mirror, paths)
  if not paths[1] then
    return nil
  end
  local asked = git.try(mirror.dir, { "check-ignore", "-z", "--stdin" }, { stdin = table.concat(paths, "\0") })
  local present = list.filter(git.split(asked.stdout), function(path)
    return select(2, pcall(wf.fs.exists, mirror.dir .. "/" .. path)) ~= false
  end)
  if not present[1] then
    return nil
  end
  local archive = mirrors.stem(mirror) .. ".pack"
  local options = { cwd = mirror.dir, stdin = table.concat(present, "\0") .. "\0", log = false }
  local packed = wf.exec({ "tar", "-cf", archive, "--null", "-T", "-" }, options)
  if not packed.ok then
    local message = "the files of lanes.copy cannot be packed: " .. surveys.complaint(packed)
    wf.fail({ message = message, hint = "mend that, then run `wf resume`" })
  end
  return run_there(mirror, { "tar -xof -" }, { input = archive })
end

---@param mirror places.Mirror
---@return string? problem
function mirrors.remove(mirror)
  local script = 'rm -rf "$0" 2>/dev/null || { chmod -R u+rwx "$0"; rm -rf "$0"; } && rm -f "$0".*'
  return run_there(mirror, { script, mirror.far_dir }, { cwd = "/" })
end

return mirrors
