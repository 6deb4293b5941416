-- One phase: prompt, agent, claim, checks, record, commit.

local acceptance = require("build.acceptance")
local agent = require("agent")
local budget = require("wf.agent.budget")
local checks = require("checks")
local claims = require("build.claim")
local gates = require("build.gates")
local hooks = require("hooks")
local iteration = require("build.iteration")
local list = require("list")
local merging = require("build.merging")
local oversight = require("build.oversight")
local parking = require("build.parking")
local prompts = require("prompts")
local records = require("build.records")
local settings = require("build.settings")
local trees = require("build.tree")
local verdicts = require("build.verdict")

local phases = {}

---@param hook fun(phase: hooks.Phase)?
---@param tree build.Tree
---@param phase plan.Phase
---@param record build.Record
local function call_hook(hook, tree, phase, record)
  if hook then
    hook({
      id = phase.id,
      title = phase.title,
      dir = trees.dir(tree),
      outcome = record.outcome,
      commit = record.commit,
      problem = record.problem,
    })
    -- What a hook changes is no evidence of the next phase. Beside lanes, the checkout is read at each merge.
    if not tree.holder and (tree.lane or settings.jobs == 1) then
      trees.settle(tree)
    end
  end
end

---@param build build.Build
---@param phase plan.Phase
---@param feedback string?
---@param interrupted boolean?
---@return string
local function prompt_for(build, phase, feedback, interrupted)
  local record = records.of(build, phase.id)
  local own, illustrative = gates.own(build, phase.id)
  if record.conflicts then
    feedback = ("%s\n\nYour work has been merged with newer commits. Resolve the conflicts in: %s."):format(
      feedback or "",
      table.concat(record.conflicts, ", ")
    )
  end
  local counting = list.filter(gates.project(build), function(command)
    return build.state.green[command]
  end)
  return wf.render(prompts.phase, {
    id = phase.id,
    title = phase.title,
    body = phase.body,
    plan = build.plan.path,
    attempt = record.attempts,
    checks = list.concat(own, list.map(illustrative, checks.name), counting),
    feedback = feedback and wf.text.trim(feedback),
    interrupted = interrupted,
    question = record.answer and record.question,
    answer = record.answer,
    claim = wf.text.trim(prompts.claim),
  })
end

---@param build build.Build
---@param tree build.Tree
---@param phase plan.Phase
---@param prompt string
---@return build.Claim
local function call_agent(build, tree, phase, prompt)
  local record = records.of(build, phase.id)
  local reply = agent.call(build.agent, {
    role = "implement",
    prompt = prompt,
    briefing = function()
      return iteration.briefing(build)
    end,
    conversation = tree.conversation,
    cwd = trees.dir(tree),
    env = gates.env(build, tree, phase.id),
    timeout = build.timeout,
    task = phase.id,
    lane = tree.lane,
    lanes = tree.lane and settings.jobs,
    blocks = phase.blocks,
    statuses = trees.share_statuses(tree, not record.had_ref),
  })
  record.cost = reply.cost and reply.cost + (record.cost or 0) or record.cost
  record.tokens = reply.tokens > 0 and reply.tokens + (record.tokens or 0) or record.tokens
  record.growth = reply.growth and reply.growth + (record.growth or 0) or record.growth
  local proof = phase.proof and (phase.proof:sub(1, 1) == "/" and phase.proof or trees.dir(tree) .. "/" .. phase.proof)
  record.proof = proof and wf.fs.exists(proof) and wf.text.trim(wf.fs.read(proof)) .. "\n" or record.proof
  return claims.read(reply)
end

---Has the agent work on the phase, and leaves its claim in the record.
---@param build build.Build
---@param tree build.Tree
---@param phase plan.Phase
local function work(build, tree, phase)
  local record = records.of(build, phase.id)
  local interrupted = record.stage == "working"
  iteration.conversation(build, tree, phase.id)
  budget.enforce()
  record.attempts = record.attempts + ((interrupted or record.continues) and 0 or 1)
  record.stage, record.outcome, record.continues, record.unseen = "working", "pending", nil, nil
  records.save(build, { phase = phase, tree = tree })
  local how = interrupted and ", resumed" or ""
  local message = ("Phase %s: %s (attempt %d%s)"):format(phase.id, phase.title, record.attempts, how)
  records.announce(build, phase, { status = "running", message = message, lane = tree.lane })

  local claim = call_agent(build, tree, phase, prompt_for(build, phase, record.feedback, interrupted))
  if claim.status == "none" then
    iteration.conversation(build, tree, phase.id)
    claim = call_agent(build, tree, phase, prompt_for(build, phase, prompts.no_claim))
  end
  record.stage, record.claim = "claimed", claim
  records.save(build, { phase = phase, tree = tree, lazily = true })
  oversight.review(build)
end

---Acts on any verdict but acceptance.
---@param build build.Build
---@param tree build.Tree
---@param phase plan.Phase
---@param verdict build.Verdict
local function send_back(build, tree, phase, verdict)
  local record, fields = records.of(build, phase.id), { lane = tree.lane }
  record.stage, record.approved = nil, nil
  if verdict.kind == "partial" then
    record.partials, record.continues, record.feedback = record.partials + 1, true, prompts.partial
    record.set_aside = record.partials >= settings.partials or nil
    fields.message = ("  phase %s is partly done"):format(phase.id)
  elseif verdict.kind == "blocked" then
    record.outcome, record.question, record.acceptable = "blocked", verdict.question, verdict.acceptable
    record.answer, record.feedback = nil, nil
    fields.message, fields.note = ("  phase %s is blocked: %s"):format(phase.id, verdict.question), verdict.question
  else
    record.problem, record.feedback = verdict.problem, wf.render(prompts.rejected, { problem = verdict.problem })
    record.rejections = record.rejections + (verdict.kind == "reject" and 1 or 0)
    if record.rejections >= settings.attempts or build.gives_up and build.gives_up(record) then
      record.outcome, record.set_aside = "failed", true
    end
    local headline, detail = verdict.problem:match("^([^\n]*)\n?(.*)$")
    local last_lines = detail ~= "" and ("\n" .. wf.text.tail(detail, 400)):gsub("\n", "\n    | ") or ""
    local result = record.set_aside and "has failed" or "goes back to the agent"
    fields.message, fields.note =
      ("  phase %s %s: %s%s"):format(phase.id, result, headline, last_lines), verdict.problem
  end
  records.save(build, { phase = phase, tree = tree })
  records.announce(build, phase, fields)
end

---Works on the phase until it is accepted, blocked, or out of attempts for this iteration.
---@param build build.Build
---@param phase plan.Phase
---@param tree build.Tree
---@return build.Record
function phases.implement(build, phase, tree)
  local id, record = phase.id, records.of(build, phase.id)
  if tree.holder ~= id then
    parking.park(build, tree)
  end
  call_hook(hooks.before_phase, tree, phase, record)
  parking.take(build, tree, id)
  while not record.set_aside and record.outcome ~= "blocked" do
    if record.stage ~= "claimed" then
      work(build, tree, build.plan.by_id[id] or phase)
    end
    phase = build.plan.by_id[id] or phase
    local verdict = build.plan.by_id[id] and verdicts.weigh(build, tree, phase)
    if not verdict then
      record.stage = nil
      records.save(build, { phase = phase, tree = tree })
      break
    elseif verdict.kind == "accept" then
      verdict = (tree.lane and merging.land or acceptance.record)(build, tree, phase, verdict)
    end
    if verdict.kind == "accept" then
      call_hook(hooks.after_phase, build.tree, phase, records.of(build, id))
      return records.of(build, id)
    end
    send_back(build, tree, phase, verdict)
  end
  call_hook(record.outcome == "failed" and hooks.on_failure or nil, tree, phase, record)
  return record
end

return phases
