-- What wf knows of a branch: what was built on it, and which of its commits the checks have passed.
-- It is kept in the repository's git directory, where every work tree finds it, and one file for each branch lets
-- several builds write at once.

local git = require("git")
local list = require("list")
local scope = require("wf.scope")

local records = {}

local VERSION = 1

---@alias branch.Choice { agent: string?, agent_cmd: string?, model: string? }

---How the latest review of the whole branch ended.
---@class branch.Verdict
---@field verdict "approve"|"reject"|"unreviewed"
---@field commit string The branch's tip then.
---@field tally string Its rounds and findings, in words.

---@class branch.Record
---@field version integer?
---@field branch string
---@field time number When a build last began or ended on it.
---@field runs string[] The latest build, and then the runs that have added to its work.
---@field review string? The latest run of `wf review` since that build.
---@field verdict branch.Verdict? Since that build began.
---@field checks string[] The commands that `verified` has passed.
---@field verified string? A commit.
---@field built string? The commit that the build ended at, whether or not a check covered it.
---@field start string? The commit that the plan's first build began at.
---@field base string? What that build was told to start from, as it was typed.
---@field plan string? Its path.
---@field objective string? The plan's text.
---@field agent branch.Choice? As it was typed for the latest build.
---@field place string? The option that said where its agents and checks ran, if not simply on this machine.
---@field is_unfinished boolean? The latest build has not come to its end.
---@field is_apart boolean? It was built in a work tree of its own.
---@field pushed table<string, string>? The commit that wf last pushed, by remote.

---@param git_dir string?
---@return string
local function folder(git_dir)
  return (git_dir or git.run(wf.run.project, { "rev-parse", "--path-format=absolute", "--git-common-dir" }))
    .. "/wf-branches"
end

---A file that is damaged, or from a later wf, says nothing: the checks can always be run again.
---@param path string
---@return branch.Record?
local function load(path)
  local ok, record = pcall(function()
    return wf.json.decode(wf.fs.read(path))
  end)
  return ok and type(record) == "table" and record.version == VERSION and record or nil
end

---@param branch string
---@param git_dir string?
---@return string
local function path_of(branch, git_dir)
  return ("%s/%s.json"):format(folder(git_dir), scope.escape(branch))
end

---@param branch string
---@param git_dir string? The one that all work trees share, if it is known.
---@return branch.Record?
function records.read(branch, git_dir)
  return load(path_of(branch, git_dir))
end

---@param record branch.Record
---@param git_dir string?
function records.write(record, git_dir)
  record.version = VERSION
  wf.fs.write(path_of(record.branch, git_dir), wf.json.encode(record, { pretty = true }) .. "\n")
end

---@return branch.Record[] records The latest first.
function records.all()
  local dir = folder()
  ---@type branch.Record[]
  local all = list.map(wf.fs.exists(dir) and wf.fs.list(dir) or {}, function(name)
    return name:find("%.json$") and load(dir .. "/" .. name) or nil
  end)
  table.sort(all, function(a, b)
    return a.time > b.time
  end)
  return all
end

return records
