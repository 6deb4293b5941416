-- Taking up a build where the session before, or another tool's checkpoint, left it.

local acceptance = require("build.acceptance")
local checkout = require("build.checkout")
local checkpoint = require("wf.build.checkpoint")
local iteration = require("build.iteration")
local lanes = require("build.lanes")
local list = require("list")
local oversight = require("build.oversight")
local parking = require("build.parking")
local records = require("build.records")
local settings = require("build.settings")

local recovery = {}

---Whether the session before died with a phase in hand; with `stage`, whether it stopped with one at that stage.
---@param build build.Build
---@param stage string?
---@return boolean
function recovery.was_cut_off(build, stage)
  return (stage ~= nil or not build.state.closed)
    and list.find(list.concat(list.keys(build.known.marks), { build.tree.holder }), function(id)
        local reached = records.of(build, id).stage
        return reached and reached == (stage or reached)
      end)
      ~= nil
end

---Validates the checkpoint. One from another run or tool passes on its counters and its summary.
---@param build build.Build
function recovery.load_checkpoint(build)
  local state, own = build.state, wf.run.dir .. "/checkpoint.json"
  local path = build.args.resume or wf.fs.exists(own) and own
  local fields = path and checkpoint.load(path)
  if state.summary and not wf.fs.exists(wf.run.dir .. "/" .. state.summary) then
    state.summary = nil
  end
  if not fields or wf.run.resumed then
    return
  end
  state.iteration, state.reason = fields.iteration, "max_iterations"
  state.limit = settings.max_iterations > 0 and math.max(fields.max_iterations or 0, settings.max_iterations) or 0
  iteration.set_limit(state)
  if fields.continuation_context then
    state.summary = "imported_summary.md"
    wf.fs.write(
      wf.run.dir .. "/" .. state.summary,
      wf.exec({ "cat", "--", fields.continuation_context }, { keep = 20000, log = false }).stdout
    )
  end
  wf.log(
    ("Continuing after iteration %d of the checkpoint; the plan says which phases are done"):format(state.iteration)
  )
end

---A new run must not believe the marks and checks that an agent left in the plan when the run before it died.
---@param build build.Build
local function review_for_predecessor(build)
  local previous = build.previous
  if not previous.state or previous.state.closed then
    return
  end
  local before = setmetatable({ records = {}, state = previous.state }, { __index = build })
  for _, id in ipairs(list.keys(build.known.marks)) do
    before.records[id] = previous["phase:" .. id]
  end
  if recovery.was_cut_off(before) then
    oversight.review(before, true)
  end
end

---Picks up whatever the session before left half done.
---@param build build.Build
function recovery.recover(build)
  local state, cut_off = build.state, recovery.was_cut_off(build)
  if wf.run.resumed then
    acceptance.recover_commits(build)
  end
  review_for_predecessor(build)
  lanes.remove_predecessors(build)
  if cut_off then
    oversight.review(build, true)
  end
  local switched = checkout.prepare(build)
  if switched or not cut_off or build.args.accept_checks then
    oversight.accept(build, not (switched or cut_off or build.previous.state))
  end
  local edited = checkout.report_edits(build)
  parking.finish_return(build, build.tree)
  for _, phase in ipairs(build.plan.phases) do
    local record = records.of(build, phase.id)
    if record.stage == "accepting" and edited then
      record.stage, record.verdict = "claimed", nil -- The checks have not seen those edits.
      records.save(build, { phase = phase })
      oversight.withdraw(build, phase.id)
    elseif record.stage == "accepting" then
      acceptance.record(build, build.tree, phase, record.verdict)
    elseif record.outcome == "skipped" then
      record.outcome = record.question and not record.answer and "blocked" or "pending"
      record.set_aside, record.rejections = nil, nil
    end
  end
  lanes.recover(build)
  checkout.catch_up(build, not state.closed)
  state.idle = state.reason == "stuck" and 0 or state.idle
  state.head, state.closed, state.reason =
    build.tree.holder and records.of(build, build.tree.holder).base.head or build.tree.head, nil, nil
  records.save(build, { tree = build.tree })
end

return recovery
