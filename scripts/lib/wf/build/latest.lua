-- How each plan was last built, which the project remembers for `wf redo`.

local list = require("list")

local latest = {}

local KEY = "wf.builds"
local VERSION = 1
local MOST_PLANS = 50
-- They say where one particular run began.
local NOT_REPEATED = list.set({ "--base", "--pr", "--worktree" })

---@class build.Precedent
---@field plan string
---@field dialect string?
---@field workflow string Its name, or the path of its script.
---@field options string[] As words.
---@field sets string[]
---@field tree string? The branch, if it was built in a work tree of wf's own.

---@return build.Precedent[] Newest first.
local function all()
  local stored = wf.memory.get(KEY)
  return stored and stored.version <= VERSION and stored.builds or {}
end

---@param build build.Build
function latest.note(build)
  local invocation, options = wf.invocation(), wf.json.array()
  if build.args.rebuild or not invocation.workflow then
    return
  end
  for _, name in ipairs(list.keys(invocation.options)) do
    if not NOT_REPEATED[name] then
      options = list.concat(options, invocation.options[name])
    end
  end
  local precedent = {
    plan = build.plan.path,
    dialect = build.args.dialect,
    workflow = invocation.workflow,
    options = options,
    sets = invocation.sets,
    tree = build.project.tree and build.project.tree.branch,
  }
  local others = list.filter(all(), function(other)
    return other.plan ~= precedent.plan
  end)
  local builds = table.move(others, 1, MOST_PLANS - 1, 2, { precedent })
  wf.memory.set(KEY, { version = VERSION, builds = builds })
end

---@param plan string? The latest of any plan without it.
---@return build.Precedent?
function latest.of(plan)
  return list.find(all(), function(precedent)
    return plan == nil or precedent.plan == plan
  end)
end

return latest
