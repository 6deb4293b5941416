-- What a task has done to its workspace, as evidence.

local flaws = require("wf.workspace.flaws")
local git = require("git")
local history = require("wf.workspace.history")
local list = require("list")
local outside = require("wf.workspace.outside")
local ownership = require("wf.workspace.ownership")
local plumbing = require("wf.workspace.plumbing")
local scope = require("wf.scope")
local snapshots = require("wf.workspace.snapshot")
local states = require("wf.workspace.state")
local surveys = require("wf.workspace.survey")

local changes = {}

---@class workspace.Change
---@field dir string
---@field base string? The commit that it starts from.
---@field files string[] Committed or not.
---@field any boolean Whether files, refs or history changed.
---@field fingerprint string Tells one stage of the work from the next.
---@field flaw string? Why it could not be committed as it is.
---@field diff fun(): string? Absent outside git.
---@field count_lines fun(): integer, integer Those added, and those removed.

---Says what the workspace holds that will be in no commit.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@param is_own table<string, true>
local function report_left_out(space, survey, is_own)
  local exposed = ownership.exposed(space, survey)
  if exposed[1] then
    scope.notice("no longer ignored by git, and left out of the commits: %s", list.show(exposed))
  end
  local inside = list.filter(list.concat(ownership.inner(survey)), function(path)
    return not is_own[path] and not space.state.personal[path]
  end)
  if space.project.commits and inside[1] then
    scope.notice("changes inside these repositories are in no commit: %s", list.show(inside))
  end
end

---@param space workspace.Workspace
---@param survey workspace.Survey
---@return workspace.Change
function changes.of(space, survey)
  local state, own = space.state, ownership.own(space, survey)
  local files, is_own = own[1] and own or states.work(state.holder).carried or own, list.set(own)
  report_left_out(space, survey, is_own)
  local versions = list.map(own, function(path)
    return path .. (survey.hashes[path] or surveys.fingerprint(space.dir, path))
  end)
  local has_other_effect = (state.moved_refs or state.has_touched or next(outside.newly_withheld(space, survey))) ~= nil
  local tree
  local function compare(format)
    if state.base then
      local left_out = list.concat(space.project.documents(), ownership.untouched(space, survey))
      tree = tree or snapshots.take(space, survey, state.base, left_out)
      return git.try(space.dir, { "diff-tree", "-r", format, "-M", state.base, tree }).stdout
    end
  end
  return {
    dir = space.dir,
    base = state.base,
    files = files,
    any = files[1] ~= nil or has_other_effect,
    fingerprint = wf.text.hash(table.concat(versions, "\0")),
    flaw = flaws.find(space, survey, own),
    diff = function()
      return compare("--patch")
    end,
    count_lines = function()
      local summary = compare("--numstat") or ""
      local added, removed = 0, 0
      for more, fewer in ("\n" .. summary):gmatch("\n(%d+)\t(%d+)\t") do
        added, removed = added + tonumber(more), removed + tonumber(fewer)
      end
      return added, removed
    end,
  }
end

---Leaves out what moves by itself: remotes, and a branch that is checked out in another work tree.
---@param refs string[]
---@return string
local function settled_refs(refs)
  local settled = list.filter(refs, function(line)
    return not line:find(" refs/remotes/", 1, true) and not line:find(" %*$")
  end)
  return table.concat(settled, "\n")
end

---Whether the agent that has just had the workspace changed refs or history, for a task that changed no file.
---@param space workspace.Workspace
---@param survey workspace.Survey
---@return boolean
function changes.moved_refs(space, survey)
  if not space.project.git then
    return false
  elseif survey.head ~= space.state.base then
    -- A commit that only ticks the plan is no more evidence than the ticks.
    return not (space.state.base and survey.head and plumbing.diff(space.dir, space.state.base, survey.head)[1])
  end
  local shares_refs = space.lane or space.project.tree
  return not shares_refs and settled_refs(history.other_refs(space)) ~= settled_refs(space.refs)
end

---Runs checks or hooks. What they leave behind is no evidence of the task, though it lands with it.
---@param space workspace.Workspace
---@param before workspace.Survey
---@param run fun(): boolean? Returns true if it found nothing to run.
---@return workspace.Survey after
---@return string[] altered The files of the task, or of its base, that are no longer as they were.
---@return string[] changed Those, and what was left behind.
function changes.observe(space, before, run)
  local is_own = list.set(space.state.holder and ownership.own(space, before) or {})
  space.observed = before
  if run() then
    return before, {}, {}
  end
  local after = history.look(space)
  local leftovers, altered = space.state.leftovers, {}
  local unclaimed = ownership.unclaimed(space, after)
  local changed = surveys.changed(space.dir, before, after)
  for _, path in ipairs(changed) do
    local is_output = after.status.untracked[path] or leftovers[path] or not space.project.git
    if is_own[path] or not is_output then
      table.insert(altered, path)
    end
    if not is_own[path] then
      leftovers[path] = unclaimed[path]
    end
  end
  if changed[1] then
    states.update(space, { leftovers = leftovers })
  end
  return after, altered, changed
end

return changes
