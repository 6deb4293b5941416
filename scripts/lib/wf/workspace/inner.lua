-- Repositories inside a workspace. A commit of the workspace holds at most a pointer to one, so their contents are
-- kept, moved and brought back here.

local git = require("git")
local list = require("list")
local plumbing = require("wf.workspace.plumbing")
local scope = require("wf.scope")

local inner = {}

---Files are dated by a coarser clock than wf's.
local CLOCK_GRAIN = 0.02

---@class workspace.ParkedRepository
---@field folder string? Where a repository that git does not track has been moved to, whole.
---@field store string? For a submodule: the repository that has `ref`.
---@field ref string? Its files, on top of its HEAD.

---@param entry { mode: string }
---@return boolean
function inner.is_link(entry)
  return entry.mode == "160000"
end

---@param dir string
---@return boolean
local function is_checked_out(dir)
  return select(2, pcall(git.is_repository, dir)) == true
end

---@param into string
---@param from string
---@param ref string
local function fetch(into, from, ref)
  local options = { "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--update-shallow" }
  plumbing.run(into, list.concat({ "fetch" }, options, { from, ("+%s:%s"):format(ref, ref) }))
end

---Moves a folder into the scope's own.
---@param dir string
---@return string folder
function inner.set_aside(dir)
  local number = 1
  while wf.fs.exists(scope.path("kept/" .. number)) do
    number = number + 1
  end
  local folder = scope.path(("kept/%d/%s"):format(number, dir:match("([^/]*)/?$")))
  inner.move(dir, folder)
  return folder
end

---@param from string
---@param to string
function inner.move(from, to)
  local moved = wf.exec({ "sh", "-c", 'mkdir -p "${2%/*}" && mv "$1" "$2"', "sh", from, to }, { log = false })
  if not moved.ok then
    wf.fail({ message = ("cannot move %s: %s"):format(from, moved.stderr), hint = "mend that, then run `wf resume`" })
  end
end

---Gives a lane its `.git` file again, if an agent has removed it or made a repository there.
---@param space workspace.Workspace
function inner.relink(space)
  local link = space.dir .. "/.git"
  local stat = space.lane and wf.fs.stat(link)
  if space.lane and not (stat and stat.kind == "file") then
    if stat then
      scope.notice("an agent made a new repository in its lane; that is kept in %s", inner.set_aside(link))
    end
    wf.fs.write(link, ("gitdir: %s\n"):format(space.git_dir))
  end
end

---The files that have been written, since `since`, in submodules' folders and that neither repository tracks.
---@param space workspace.Workspace
---@param since number
---@return string[]
function inner.strays(space, since)
  local args = { "config", "-z", "--file", ".gitmodules", "--get-regexp", [[\.path$]] }
  local declared = wf.fs.exists(space.dir .. "/.gitmodules") and git.try(space.dir, args).stdout or ""
  local strays = {}
  for path in declared:gmatch("\n([^\0]+)") do
    local dir = space.dir .. "/" .. path
    local is_listed, names = pcall(wf.fs.list, dir)
    if is_checked_out(dir) then
      names = git.split(git.try(dir, { "ls-files", "-z", "--others", "--exclude-standard" }).stdout)
    end
    for _, name in ipairs(is_listed and names or {}) do
      local reachable, stat = pcall(wf.fs.stat, dir .. "/" .. name)
      table.insert(strays, reachable and stat and stat.modified >= since - CLOCK_GRAIN and path .. "/" .. name or nil)
    end
  end
  return strays
end

---A lane's submodules go when it does, so their commits are kept in the checkout's, or else in a store beside those.
---@param space workspace.Workspace
---@param path string
---@return string
local function store_for(space, path)
  local own = space.project.checkout.dir .. "/" .. path
  if is_checked_out(own) then
    return own
  end
  local store = space.project.git_dir .. "/wf-submodules"
  plumbing.run(space.dir, { "init", "--quiet", "--bare", store })
  return store
end

---Keeps a submodule's files, on top of its HEAD, with its branches and its stash.
---@param space workspace.Workspace
---@param path string
---@return workspace.ParkedRepository
local function keep_submodule(space, path)
  local dir = space.dir .. "/" .. path
  local git_dir = plumbing.run(dir, { "rev-parse", "--absolute-git-dir" })
  local index = plumbing.scratch_index({ name = space.name .. ".submodule", git_dir = git_dir })
  plumbing.run(dir, { "add", "--all" }, index)
  local tips = plumbing.lines(dir, { "rev-list", "--no-walk", "--branches", "--glob=refs/stas[h]" })
  local commit = plumbing.hold(dir, plumbing.run(dir, { "write-tree" }, index), list.concat({ "HEAD" }, tips))
  local parked = { store = store_for(space, path), ref = scope.ref("submodule." .. commit:sub(1, 12)) }
  plumbing.run(dir, { "update-ref", parked.ref, commit })
  if parked.store ~= dir then
    fetch(parked.store, dir, parked.ref)
  end
  return parked
end

---The submodules that differ from `base` in any way.
---@param space workspace.Workspace
---@param base string
---@return string[]
local function changed_submodules(space, base)
  local entries = plumbing.differences(space.dir, { "diff-index", "--ignore-submodules=none", base })
  return list.map(entries, function(entry)
    return inner.is_link(entry) and is_checked_out(space.dir .. "/" .. entry.path) and entry.path or nil
  end)
end

---Keeps what differs from `base` inside repositories. In the checkout a nested one stays where it is.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param base string
---@param left_out table<string, any>
---@param entries plumbing.Entry[]? How the files differ from `base`, if that is known.
---@return table<string, workspace.ParkedRepository>
function inner.keep(space, survey, base, left_out, entries)
  local kept = {}
  -- A lane starts with no submodule checked out, and looking for them takes long in a large tree.
  local has_none = space.lane
    and entries
    and not (list.find(entries, inner.is_link) or wf.fs.exists(space.dir .. "/.gitmodules"))
  for _, path in ipairs(has_none and {} or changed_submodules(space, base)) do
    if not left_out[path] and (space.lane or survey.hashes[path] or survey.head ~= base) then
      kept[path] = keep_submodule(space, path)
    end
  end
  for path in pairs(space.lane and survey.hashes or {}) do
    if git.is_nested(path) and not left_out[path] and wf.fs.exists(space.dir .. "/" .. path) then
      kept[path] = { folder = inner.set_aside(space.dir .. "/" .. path) }
      scope.notice("the repository %s was in a lane, and has been moved to %s", path, kept[path].folder)
    end
  end
  return kept
end

---Takes the uncommitted changes that were kept out of the submodules.
---@param space workspace.Workspace
---@param kept table<string, workspace.ParkedRepository>?
function inner.clean(space, kept)
  for path, parked in pairs(kept or {}) do
    local dir = space.dir .. "/" .. path
    if
      parked.ref
      and is_checked_out(dir)
      and plumbing.resolve(dir, parked.ref .. "^") == plumbing.resolve(dir, "HEAD")
    then
      plumbing.run(dir, { "reset", "--quiet", parked.ref, "--", "." })
      plumbing.try(dir, { "read-tree", "-m", "-u", "--no-recurse-submodules", parked.ref, "HEAD" })
    end
  end
end

---Brings back what `inner.keep` kept.
---@param space workspace.Workspace
---@param kept table<string, workspace.ParkedRepository>?
function inner.bring_back(space, kept)
  for path, parked in pairs(kept or {}) do
    local dir = (space.dir .. "/" .. path):gsub("/$", "")
    if parked.folder and wf.fs.exists(parked.folder) and not wf.fs.exists(dir) then
      inner.move(parked.folder, dir)
    elseif parked.ref then
      if not is_checked_out(dir) then
        git.try(space.dir, { "submodule", "--quiet", "update", "--init", "--no-fetch", "--", path })
      end
      if is_checked_out(dir) then
        fetch(dir, parked.store --[[@as string]], parked.ref)
        git.try(dir, { "checkout", "--quiet", "--no-recurse-submodules", "--detach", parked.ref .. "^" })
        git.try(dir, { "read-tree", "-m", "-u", "--no-recurse-submodules", "HEAD", parked.ref })
      end
    end
  end
end

---Keeps the commits that a lane's submodules are at, before the branch points to them.
---@param space workspace.Workspace
---@param entries plumbing.Entry[]
function inner.publish(space, entries)
  for _, entry in ipairs(entries) do
    if inner.is_link(entry) and is_checked_out(space.dir .. "/" .. entry.path) then
      local parked = keep_submodule(space, entry.path)
      if not is_checked_out(parked.store) then
        scope.notice("the commits of the submodule %s are kept in %s, at %s", entry.path, parked.store, parked.ref)
      end
    end
  end
end

---Moves the submodules that stand where `entries` replace, as git does with files. It refuses to overwrite an edit.
---@param space workspace.Workspace
---@param entries plumbing.Entry[]
function inner.follow(space, entries)
  for _, entry in ipairs(entries) do
    local dir = space.dir .. "/" .. entry.path
    if inner.is_link(entry) and is_checked_out(dir) and plumbing.resolve(dir, "HEAD") == entry.was.id then
      if space.lane then
        git.try(dir, { "fetch", "--quiet", "--no-tags", store_for(space, entry.path), entry.id })
      end
      git.try(dir, { "checkout", "--quiet", "--no-recurse-submodules", "--no-overwrite-ignore", "--detach", entry.id })
    end
  end
end

return inner
