-- `wf build --review`: another agent reads each phase's diff before the phase is accepted.

local gates = require("wf.build.gates")
local list = require("list")
local scope = require("wf.scope")
local workspaces = require("wf.workspace")

local phase_review = {}

local LONGEST_DIFF = 200000

---@type wf.Argument
phase_review.arg = {
  "--review",
  many = true,
  value = "AGENT[:FOCUS]",
  help = "Have this agent review each phase's diff before it is accepted (repeatable)",
}

---@param change build.Change
---@return string?
local function shown_diff(change)
  local patch = change.diff()
  if patch and #patch > LONGEST_DIFF then
    return wf.text.head(patch, LONGEST_DIFF) .. "\n(The diff is cut short: read the files.)"
  end
  return patch
end

---The reviews that have rejected the phase in this run, other than the one with this key, which a resume repeats.
---@param id string
---@param key string
---@return { key: string, feedback: string }[]
local function earlier_rejections(id, key)
  return list.filter(scope.get("rejections:" .. id) or {}, function(rejection)
    return rejection.key ~= key
  end)
end

---@param panel review.Panel
---@param build build.Build
---@param change build.Change
---@param key string
---@param prompt string
---@return string? problem
local function review(panel, build, change, key, prompt)
  local phase, space = change.phase, change.space
  wf.log(("  phase %s goes to %s for review"):format(phase.id, list.show(list.pluck(panel.reviewers, "id"))))
  local rejections = earlier_rejections(phase.id, key)
  local matter = {
    key = key,
    prompt = prompt,
    earlier = list.pluck(rejections, "feedback"),
    plan = phase.body,
    folder = scope.path("reviews"),
    label = ("%s_%d"):format(phase.id:gsub("[^%w.-]", "_"), change.attempt),
    call = function()
      return { task = phase.id, lane = space.lane, cwd = space.dir, env = gates.env(build, space, phase.id, "review") }
    end,
  }
  local outcome
  -- Not every agent can be kept from writing.
  workspaces.lend(space, nil, function()
    outcome = require("wf.review.panel").review(panel, matter)
  end)
  workspaces.stop_if_touched(space, "the review of phase " .. phase.id)
  if outcome.failed[1] then
    scope.notice("phase %s had no review from %s", phase.id, list.show(outcome.failed))
  end
  if outcome.changed[1] then
    scope.notice("the review of phase %s changed %s", phase.id, list.show(outcome.changed))
  end
  if outcome.verdict ~= "reject" then
    return nil
  end
  table.insert(rejections, { key = key, feedback = outcome.feedback })
  scope.save({ ["rejections:" .. phase.id] = rejections })
  return "the review rejected it\n" .. outcome.feedback
end

---The judges that `--review` asks for. It fails now if a reviewer is not installed.
---@param args table
---@param builder agent.Agent
---@return build.Judge[]
function phase_review.judges(args, builder)
  if not args.review[1] then
    return {}
  end
  -- Loaded only here, since most builds have no review and all pay for what is loaded.
  local panels, prompts = require("wf.review.panel"), require("wf.consult.prompts")
  local panel, judged = panels.assemble(panels.named(args.review, builder, args)), {}
  return {
    function(build, change)
      local phase = change.phase
      local prompt = wf.render(prompts.review_phase, {
        id = phase.id,
        path = build.plan.path,
        body = phase.body,
        files = change.files[1] and change.files or { "none" },
        diff = shown_diff(change),
      })
      -- One attempt may be weighed again, after a merge or an answer; only different work needs another review.
      local key = ("review/%s/%d/%s"):format(phase.id, change.attempt, wf.text.hash(prompt):sub(1, 8))
      judged[key] = judged[key] or { problem = review(panel, build, change, key, prompt) }
      return judged[key].problem
    end,
  }
end

return phase_review
