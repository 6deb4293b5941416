-- `wf build --review`: another agent reads each phase's diff before the phase is accepted.

local checks = require("checks")
local gates = require("build.gates")
local git = require("git")
local list = require("list")
local panels = require("wf.review.panel")
local prompts = require("wf.consult.prompts")
local records = require("build.records")

local phase_review = {}

local LONGEST_DIFF = 200000

---@type wf.Argument
phase_review.arg = {
  "--review",
  many = true,
  value = "AGENT[:FOCUS]",
  help = "Have this agent review each phase's diff before it is accepted (repeatable)",
}

---The phase's work, new files included, by way of an index of its own so that the real one is left alone.
---@param evidence build.Evidence
---@return string?
local function diff(evidence)
  if not (evidence.tree.git and evidence.base) then
    return nil
  end
  local index = ("%s/review-%d.index"):format(wf.run.dir, evidence.tree.lane or 0)
  local env = { GIT_INDEX_FILE = index }
  wf.fs.remove(index .. ".lock")
  git.run(evidence.dir, { "read-tree", evidence.base }, { env = env })
  local paths = table.concat(evidence.files, "\0")
  git.run(
    evidence.dir,
    { "update-index", "--add", "--remove", "--replace", "-z", "--stdin" },
    { env = env, stdin = paths }
  )
  local patch = git.try(evidence.dir, { "diff-index", "--cached", "--patch", "-M", evidence.base }, { env = env })
  wf.fs.remove(index)
  local is_cut = #patch.stdout > LONGEST_DIFF
  return wf.text.head(patch.stdout, LONGEST_DIFF) .. (is_cut and "\n(The diff is cut short: read the files.)" or "")
end

---@param panel review.Panel
---@param build build.Build
---@param evidence build.Evidence
---@param key string
---@param prompt string
---@return string? problem
local function review(panel, build, evidence, key, prompt)
  local phase, tree = evidence.phase, evidence.tree
  wf.log(("  phase %s goes to %s for review"):format(phase.id, list.show(list.pluck(panel.reviewers, "id"))))
  local outcome = panels.review(panel, {
    key = key,
    prompt = prompt,
    plan = phase.body,
    folder = wf.run.dir .. "/reviews",
    label = ("%s_%d"):format(phase.id:gsub("[^%w.-]", "_"), evidence.record.attempts),
    call = function()
      return { task = phase.id, lane = tree.lane, cwd = evidence.dir, env = gates.env(build, tree, phase.id, "review") }
    end,
  })
  if outcome.failed[1] then
    records.notice(build, ("phase %s had no review from %s"):format(phase.id, list.show(outcome.failed)))
  end
  if outcome.changed[1] then
    records.notice(build, ("the review of phase %s changed %s"):format(phase.id, list.show(outcome.changed)))
  end
  if outcome.verdict == "reject" then
    return "the review rejected it\n" .. outcome.feedback
  end
  -- What passed the checks is no longer what would be committed.
  local failure = outcome.changed[1] and select(2, gates.judge(build, tree, phase.id))
  return failure and checks.explain(failure) or nil
end

---The judges that `--review` asks for. It fails now if a reviewer is not installed.
---@param args table
---@param builder agent.Agent
---@return build.Judge[]
function phase_review.judges(args, builder)
  if not args.review[1] then
    return {}
  end
  local panel, judged = panels.assemble(panels.named(args.review, builder, args)), {}
  return {
    function(build, evidence)
      local phase = evidence.phase
      local prompt = wf.render(prompts.review_phase, {
        id = phase.id,
        path = build.plan.path,
        body = phase.body,
        files = evidence.files[1] and evidence.files or { "none" },
        diff = diff(evidence),
      })
      -- One attempt may be weighed again, after a merge or an answer; only different work needs another review.
      local key = ("review/%s/%d/%s"):format(phase.id, evidence.record.attempts, wf.text.hash(prompt):sub(1, 8))
      judged[key] = judged[key] or { problem = review(panel, build, evidence, key, prompt) }
      return judged[key].problem
    end,
  }
end

return phase_review
