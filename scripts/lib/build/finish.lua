-- After the last phase: test, and debug if that fails.

local acceptance = require("build.acceptance")
local agent = require("agent")
local checks = require("checks")
local gates = require("build.gates")
local iteration = require("build.iteration")
local list = require("list")
local machine = require("machine")
local oversight = require("build.oversight")
local parking = require("build.parking")
local plans = require("plan")
local prompts = require("prompts")
local records = require("build.records")
local settings = require("build.settings")
local trees = require("build.tree")
local verdicts = require("build.verdict")

local finish = {}

---Holds the checkout while debugging, as a phase would. No plan has a phase of this id.
local DEBUGGING = "(debug)"

---Runs all the project's checks. One that was only detected, and was never green, does not count.
---@param build build.Build
---@return string? problem
function finish.test(build)
  machine.go(build.machine, "test")
  if build.tree.holder ~= DEBUGGING then
    parking.park(build, build.tree)
  end
  local named, problems = list.set(gates.named(build)), {}
  for _, command in ipairs(gates.project(build)) do
    local result = checks.run(command, { env = gates.env(build, build.tree, nil, "verify") })
    wf.log(("Final check `%s` %s"):format(checks.name(command), result.failure or "passed"))
    if not result.ok and (named[command] or build.state.green[command]) then
      gates.log_failure(result)
      problems[#problems + 1] = checks.explain(result)
    end
  end
  if not build.tree.holder then
    trees.settle(build.tree)
  end
  return problems[1] and table.concat(problems, "\n\n")
end

---One round of debugging. Fails the run when there are none left.
---@param build build.Build
---@param problem string
function finish.debug(build, problem)
  machine.go(build.machine, "debug")
  local state, tree = build.state, build.tree
  local round = (state.debug_rounds or 0) + 1
  if round > settings.debug_rounds or build.agent.adapter.scripted then
    state.debug_rounds = nil
    wf.fail({
      kind = "execution_error",
      message = ("after the last phase and %d rounds of debugging, %s"):format(round - 1, wf.text.head(problem, 1500)),
      hint = "mend it yourself, or let the agent try again; either way, then run `wf resume`",
    })
  end
  parking.take(build, tree, DEBUGGING)
  local record = records.of(build, DEBUGGING)
  record.stage, record.attempts = "working", round
  records.save(build, { phase = { id = DEBUGGING }, tree = tree })
  wf.log(("Debugging, round %d of %d"):format(round, settings.debug_rounds))
  local env = gates.env(build, tree, nil, "fix")
  env.WF_ATTEMPT = round
  agent.call(build.agent, {
    role = "fix",
    prompt = wf.render(prompts.debug, { plan = build.plan.path, problem = problem }),
    briefing = iteration.briefing(build),
    conversation = iteration.conversation(build, tree, DEBUGGING),
    env = env,
  })
  oversight.review(build)
  local changes = trees.changes(tree, record.base, build.known.paths)
  state.debug_rounds, record.stage, record.head = round, nil, changes.head
  records.save(build, { phase = { id = DEBUGGING }, tree = tree })
  verdicts.guard_uncommitted(build, DEBUGGING, changes.touched)
end

---Records that the plan is finished, and commits whatever debugging changed.
---@param build build.Build
function finish.conclude(build)
  local tree = build.tree
  local debugged = tree.holder == DEBUGGING
  oversight.review(build)
  local before = wf.json.encode(build.plan.texts)
  local all_done = not list.find(build.plan.phases, function(phase)
    return phase.status ~= "done" and phase.status ~= "skipped"
  end)
  if build.state.iteration > 0 or debugged then
    plans.complete(build.plan, nil, { finished = all_done })
  end
  if debugged then
    local base = records.of(build, DEBUGGING).base --[[@as build.Base]]
    local files = trees.changes(tree, base, build.known.paths).files
    local judging = gates.judging_files(base.head, files, gates.project(build))
    records.notice(
      build,
      ("the final checks passed only after debugging, which changed %s"):format(
        files[1] and list.show(files) or "no file"
      )
    )
    if judging[1] then
      records.notice(build, "debugging changed tests or checks: " .. list.show(judging))
    end
  end
  if tree.commits and (debugged or before ~= wf.json.encode(build.plan.texts)) and trees.status(tree).paths[1] then
    local title = debugged and "Make the project's checks pass" or "Record that the plan is finished"
    local subject = acceptance.subject(debugged and "debug" or "end", title)
    local objection = trees.commit(tree, ("%s\n\nWf-Run: %s"):format(subject, wf.run.id))
    if objection then
      wf.fail({
        kind = "git",
        message = "a git hook refused the last commit:\n" .. objection,
        hint = "mend that, then run `wf resume`",
      })
    end
  end
  tree.holder, build.state.debug_rounds = nil, nil
  records.save(build, { tree = tree })
end

return finish
