-- The command line that builds a phase again as its plan was last built.

local again = require("wf.build.again")
local git = require("git")
local latest = require("wf.build.latest")
local list = require("list")
local plans = require("plan")
local plumbing = require("wf.workspace.plumbing")

local redo = {}

---@param plan string?
---@return build.Precedent
local function precedent_for(plan)
  local precedent = latest.of(plan) or plan and { plan = plan, workflow = "build", options = {}, sets = {} }
  if not precedent then
    local hint = "name the plan with --plan PLAN, or build it with `wf build PLAN`"
    wf.fail({ kind = "usage", message = "no build is remembered in this checkout", hint = hint })
  end
  return precedent --[[@as build.Precedent]]
end

---Refuses an unknown phase before anything is recorded. A plan that cannot be read here is left to the build.
---@param precedent build.Precedent
---@param id string
local function require_phase(precedent, id)
  local is_read, plan = pcall(plans.read, precedent.plan, { dialect = precedent.dialect })
  if is_read then
    again.require_phase(plan, id)
  end
end

---A script that was run by its path is not among those that a run may call.
---@param reference string
---@return string
local function callable(reference)
  local name = reference:match("([^/]*)%.lua$") or reference
  if name ~= reference then
    wf.log(("The last build ran %s; this uses the workflow `%s`"):format(reference, name))
  end
  return name
end

---A build that had a work tree gets one again, unless the person has since checked its branch out, or deleted it.
---@param branch string?
---@return boolean
local function needs_tree(branch)
  if not (branch and plumbing.resolve(".", "refs/heads/" .. branch)) then
    return false
  end
  return git.run(".", { "branch", "--show-current" }) ~= branch
end

---@param phase string
---@param args { why: string?, plan: string? }
---@return { workflow: string, words: string[] }
function redo.command(phase, args)
  local precedent = precedent_for(args.plan)
  require_phase(precedent, phase)
  local in_tree = needs_tree(precedent.tree)
  local words = list.filter(precedent.options, function(word)
    return in_tree or not (precedent.tree and word:find("^%-%-branch="))
  end)
  for _, set in ipairs(list.concat(precedent.sets, { "build.worktree=" .. tostring(in_tree) }, wf.invocation().sets)) do
    table.insert(words, "--set=" .. set)
  end
  table.insert(words, "--rebuild=" .. phase)
  table.insert(words, args.why and "--because=" .. args.why or nil)
  return { workflow = callable(precedent.workflow), words = list.concat(words, { "--", precedent.plan }) }
end

return redo
