-- What lies around the work and is in no commit: the stash, other branches, git's configuration and hooks, a person's
-- ignored files, and beside lanes the checkout itself. The person is told what a session has changed there.

local git = require("git")
local list = require("list")
local outside = require("wf.workspace.outside")
local ownership = require("wf.workspace.ownership")
local scope = require("wf.scope")
local states = require("wf.workspace.state")

local surroundings = {}

---@class workspace.Surroundings
---@field stash table<string, string> Subjects by commit.
---@field branches table<string, string> Commits by name.
---@field config workspace.Fingerprints By name. Values may be secret.
---@field hooks workspace.Fingerprints
---@field ignored string[]
---@field files workspace.Fingerprints? Beside lanes: what was uncommitted.
---@field head string? Beside lanes: the last commit that has been accounted for.

---Git writes these by itself in ordinary work.
local ROUTINE_CONFIG = [[^(branch|submodule|lfs|extensions)\.|^core\.repositoryformatversion$]]
local HOOK_CONFIGS = { ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml" }
local MOST_LISTED = 200

---@param dir string
---@return string[] names None if it is absent or out of reach.
local function list_folder(dir)
  local is_listed, names = pcall(wf.fs.list, dir)
  return is_listed and names or {}
end

---@param dir string
---@return table<string, string>
local function read_stash(dir)
  local stash = {}
  for commit, subject in
    git.try(dir, { "stash", "list", "--no-show-signature", "--format=%h %gs" }).stdout:gmatch("(%x+) ([^\n]*)")
  do
    stash[commit] = subject
  end
  return stash
end

---@param dir string
---@return table<string, string>
local function read_branches(dir)
  local listing = git.run(dir, { "for-each-ref", "--format=%(objectname:short) %(refname:lstrip=2)", "refs/heads" })
  local branches = {}
  for commit, name in listing:gmatch("(%x+) ([^\n]*)") do
    branches[name] = commit
  end
  return branches
end

---@param dir string
---@return workspace.Fingerprints
local function read_config(dir)
  local config = {}
  for _, field in ipairs(git.split(git.try(dir, { "config", "--list", "-z" }).stdout)) do
    -- The middle of a name may be an address with a token in it.
    local name = field:match("^[^\n]*"):gsub("%..*://.*%.", ".*.")
    if not wf.re.find(name, ROUTINE_CONFIG) then
      config[name] = wf.text.hash((config[name] or "") .. field):sub(1, 12)
    end
  end
  return config
end

---@param dir string
---@return workspace.Fingerprints
local function read_hooks(dir)
  local folder = git.run(dir, { "rev-parse", "--git-path", "hooks" })
  local paths, hooks = list.concat(HOOK_CONFIGS), {}
  -- Husky's folder only passes on to the scripts above it.
  for _, place in ipairs({ folder, folder:match("^(.*)/_$") }) do
    for _, name in ipairs(list_folder(place)) do
      table.insert(paths, name ~= "_" and not name:find("%.sample$") and place .. "/" .. name or nil)
    end
  end
  for _, path in ipairs(paths) do
    local is_read, hash = pcall(wf.fs.hash, path)
    hooks[path] = is_read and hash or nil
  end
  return hooks
end

---The ignored files that nothing would make again, and what the first level of such a folder holds.
---@param checkout workspace.Workspace
---@param survey workspace.Survey
---@return string[]
local function list_ignored(checkout, survey)
  local paths = {}
  for _, entry in ipairs(list.concat(survey.ignored, list.keys(survey.withheld))) do
    if not outside.is_output(checkout.dir, entry) then
      local names = entry:sub(-1) == "/" and list_folder(entry) or {}
      table.insert(paths, entry)
      for index = 1, math.min(#names, MOST_LISTED) do
        table.insert(paths, entry .. names[index])
      end
    end
  end
  return paths
end

---@param checkout workspace.Workspace
---@param survey workspace.Survey
---@return workspace.Fingerprints
local function uncommitted(checkout, survey)
  local documents, files = ownership.documents(checkout), {}
  for path, hash in pairs(survey.hashes) do
    files[path] = not documents[path] and hash or nil
  end
  return files
end

---@param before table<string, string>
---@param after table<string, string>
---@return string[] keys
local function differing(before, after)
  return list.filter(list.keys(list.set(list.concat(list.keys(before), list.keys(after)))), function(key)
    return before[key] ~= after[key]
  end)
end

---@param message string
---@param items string[]
local function tell(message, items)
  if items[1] then
    scope.notice(message, list.show(items))
  end
end

---@param dir string
---@return workspace.Surroundings
local function read_git(dir)
  local found = {}
  local readers = { stash = read_stash, branches = read_branches, config = read_config, hooks = read_hooks }
  local branches = list.map(list.keys(readers), function(name)
    return function()
      found[name] = readers[name](dir)
    end
  end)
  wf.parallel(branches, { limit = 2, drain = true })
  return found
end

---Takes note of how things stand, unless a session that was cut off has.
---@param project workspace.Project
---@param survey workspace.Survey Of the checkout.
function surroundings.note(project, survey)
  if not project.git or scope.get("surroundings") then
    return
  end
  local checkout = project.checkout
  local noted = read_git(checkout.dir)
  noted.ignored = list_ignored(checkout, survey)
  if project.beside then
    noted.files, noted.head = uncommitted(checkout, survey), survey.head
  end
  scope.save({ surroundings = noted })
end

---Tells of the commits that reached the branch from the checkout while lanes worked.
---@param project workspace.Project
---@param from string
local function report_commits(project, from)
  local args = { "log", "--first-parent", "--no-show-signature", "--format=%H %s", from .. "..HEAD" }
  local foreign, lane_base = {}, nil
  for commit, subject in git.try(project.checkout.dir, args).stdout:gmatch("(%x+) ([^\n]*)") do
    lane_base = states.landed_from(commit) or lane_base ~= commit and lane_base or nil
    table.insert(foreign, not lane_base and ("%s %s"):format(commit:sub(1, 7), wf.text.head(subject, 60)) or nil)
  end
  tell("committed in the checkout while lanes worked: %s", foreign)
end

---@param before table<string, string>
---@param after table<string, string>
local function report_stash(before, after)
  local gained, lost = {}, {}
  for _, commit in ipairs(differing(before, after)) do
    table.insert(after[commit] and gained or lost, ("%s (%s)"):format(commit, after[commit] or before[commit]))
  end
  tell("put in git's stash during the run, and so in no commit: %s", gained)
  tell("taken out of git's stash during the run: %s; `git stash store COMMIT` puts one back", lost)
end

---The entries of the stash that the run's agents may have made: in a work tree of wf's, those of its branch.
---@param project workspace.Project
---@param stash table<string, string>
---@return table<string, string>
local function on_own_branch(project, stash)
  local own = {}
  for commit, subject in pairs(stash) do
    local branch = subject:match("[Oo]n ([^:]+):")
    local is_persons = project.tree and branch ~= project.tree.branch and branch ~= "(no branch)"
    own[commit] = not is_persons and subject or nil
  end
  return own
end

---@param dir string
---@param before table<string, string>
---@param after table<string, string>
local function report_branches(dir, before, after)
  local lost = list.map(list.keys(before), function(name)
    local is_lost = not after[name] and git.try(dir, { "branch", "--all", "--contains", before[name] }).stdout == ""
    return is_lost and ("%s (it was at %s)"):format(name, before[name]) or nil
  end)
  tell("branches were deleted during the run, with commits that no other has: %s", lost)
end

---@param paths string[]
---@return string[] missing A folder stands for all that was in it.
local function find_missing(paths)
  local missing = {}
  for _, path in ipairs(paths) do
    local last = missing[#missing]
    local is_inside_last = last and last:sub(-1) == "/" and path:sub(1, #last) == last
    if not is_inside_last and select(2, pcall(wf.fs.exists, path)) == false then
      table.insert(missing, path)
    end
  end
  return missing
end

---Tells the person what has changed since `surroundings.note`.
---@param project workspace.Project
---@param survey workspace.Survey Of the checkout.
function surroundings.report(project, survey)
  local before, dir = scope.get("surroundings"), project.checkout.dir ---@type workspace.Surroundings?, string
  if not before then
    return
  end
  local after = read_git(dir)
  report_stash(on_own_branch(project, before.stash), on_own_branch(project, after.stash))
  report_branches(dir, before.branches, after.branches)
  tell("git's configuration was changed during the run: %s", differing(before.config, after.config))
  tell("git hooks were changed during the run: %s", differing(before.hooks, after.hooks))
  tell("ignored files were deleted during the run, and git has no copy: %s", find_missing(before.ignored))
  if before.files and project.beside then
    local now = uncommitted(project.checkout, survey)
    local edited = list.filter(differing(before.files, now), function(path)
      return now[path]
    end)
    tell(
      "changed in the checkout while lanes worked, and in no commit: %s; if not by you, an agent left its lane",
      edited
    )
    report_commits(project, before.head --[[@as string]])
  end
  scope.save({ surroundings = wf.json.null })
end

return surroundings
