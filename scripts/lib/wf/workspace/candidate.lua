-- What a landing is about to commit: a snapshot of the files, and what the person's git hooks make of it.

local changes = require("wf.workspace.change")
local commits = require("wf.workspace.commit")
local git = require("git")
local list = require("list")
local own_commits = require("wf.workspace.own_commits")
local ownership = require("wf.workspace.ownership")
local plumbing = require("wf.workspace.plumbing")
local snapshots = require("wf.workspace.snapshot")
local surveys = require("wf.workspace.survey")

local candidates = {}

local MOST_HOOK_RUNS = 3

---@class workspace.Candidate
---@field survey workspace.Survey
---@field tree string
---@field index git.Options One that holds the tree.
---@field message string
---@field plainer string[]
---@field documents string[] Those that were written for it.
---@field left_out string[] The documents that stay as the branch has them.
---@field is_altered boolean? A hook has changed it.
---@field objection string?

---@param space workspace.Workspace
---@param candidate workspace.Candidate
function candidates.snapshot(space, candidate)
  local survey = surveys.with_written(candidate.survey, candidate.documents)
  candidate.tree, candidate.index =
    snapshots.take(space, survey, space.lane and space.state.base or nil, candidate.left_out)
end

---Shows the snapshot to the person's hooks. One that mends files and refuses is shown the mended ones.
---@param space workspace.Workspace
---@param candidate workspace.Candidate
function candidates.run_hooks(space, candidate)
  local first_tree, messages = candidate.tree, list.concat({ candidate.message }, candidate.plainer)
  candidate.survey = ownership.survey(space)
  for _ = 1, MOST_HOOK_RUNS do
    local before, tree, index, altered = candidate.survey, candidate.tree, candidate.index, nil
    local view = before.head ~= space.state.base and own_commits.from_base(space, index) or index
    candidate.survey, altered = changes.observe(space, before, function()
      candidate.message, candidate.objection = commits.run_hooks(space, messages, view)
    end)
    if candidate.survey.head ~= before.head then
      return
    end
    local is_in_commit = list.set(git.changed(space.dir, space.state.base, tree))
    local mended = list.filter(altered, function(path)
      return is_in_commit[path]
    end)
    if not candidate.objection then
      local paths = { env = index.env, stdin = table.concat(mended, "\0") }
      plumbing.run(space.dir, { "update-index", "--remove", "-z", "--stdin" }, paths)
      candidate.tree = plumbing.run(space.dir, { "write-tree" }, index)
      candidate.is_altered = candidate.tree ~= first_tree
    end
    if not (candidate.objection and mended[1]) then
      return
    end
    candidates.snapshot(space, candidate)
  end
end

return candidates
