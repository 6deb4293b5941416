-- Recording an accepted phase: in the journal, then the plan, then git. After a crash it is simply done again.

local checks = require("checks")
local gates = require("build.gates")
local git = require("git")
local iteration = require("build.iteration")
local list = require("list")
local oversight = require("build.oversight")
local parking = require("build.parking")
local plans = require("plan")
local records = require("build.records")
local settings = require("build.settings")
local trees = require("build.tree")

local acceptance = {}

local FILES_SHOWN = 200

---@param build build.Build
---@param id string
---@return string
local function seal(build, id)
  return wf.text.hash(build.state.secret .. id):sub(1, 12)
end

---@param id string
---@param title string
---@return string
function acceptance.subject(id, title)
  return wf.text.head(wf.render(settings.commit_subject, { id = id, title = title }), 200)
end

---Refuses a `commit-msg` hook that objects to wf's messages, which no agent could do anything about.
---@param build build.Build
function acceptance.require_acceptable_message(build)
  local path, phase = wf.run.dir .. "/sample-message", build.plan.phases[1]
  wf.fs.write(path, acceptance.subject(phase.id, phase.title) .. "\n")
  local hook = git.try(wf.run.project, { "hook", "run", "--ignore-missing", "commit-msg", "--", path })
  wf.fs.remove(path)
  if not hook.ok then
    wf.fail({
      kind = "settings",
      message = ("the commit-msg hook refuses the subject `%s`\n%s"):format(
        acceptance.subject(phase.id, phase.title),
        wf.text.tail(wf.text.trim(hook.stderr), 1000)
      ),
      hint = "choose one that it accepts, such as --set 'build.commit_subject=feat: phase {{ id }}, {{ title | lower }}'",
    })
  end
end

---@param build build.Build
---@param phase plan.Phase
---@param verdict build.Verdict
---@return string
local function commit_message(build, phase, verdict)
  local passed = list.map(verdict.passed, function(command)
    return "Passed: " .. checks.name(command)
  end)
  return wf.text.printable(table.concat({
    acceptance.subject(phase.id, phase.title),
    passed[1] and table.concat(passed, "\n") or "No check covered this phase.",
    ("Wf-Run: %s\nWf-Phase: %s\nWf-Outcome: %s\nWf-Seal: %s"):format(
      wf.run.id,
      phase.id,
      verdict.outcome,
      seal(build, phase.id)
    ),
  }, "\n\n"))
end

---Whether the plan is done once `id` is: every other phase is, and no check that a person named is red.
---@param build build.Build
---@param id string
---@param passed string[]
---@return boolean
local function finishes_plan(build, id, passed)
  local phases, has_passed = build.plan.phases, list.set(passed)
  for index = #phases, 1, -1 do
    if phases[index].id ~= id and phases[index].status ~= "done" and phases[index].status ~= "skipped" then
      return false
    end
  end
  return not list.find(gates.named(build), function(command)
    return not has_passed[command]
  end)
end

---@param build build.Build
---@param tree build.Tree Where it was built.
---@param phase plan.Phase
---@param verdict build.Verdict
---@param commit string?
local function conclude(build, tree, phase, verdict, commit)
  local old, files = records.of(build, phase.id), verdict.files or {}
  if old.had_ref or old.parked then
    parking.forget(phase.id)
  end
  gates.note_green(build, verdict.passed or {})
  iteration.count(build, tree, phase.id)
  local account = old.claim and wf.text.head(old.claim.text:gsub("%s+", " "), 300)
  build.records[phase.id] = {
    outcome = verdict.outcome,
    attempts = math.max(old.attempts, 1),
    commit = commit,
    cost = old.cost,
    tokens = old.tokens,
    account = account,
  }
  tree.holder = tree.holder ~= phase.id and tree.holder or nil
  records.save(build, { phase = phase, tree = tree, lazily = commit ~= nil })

  local details = {}
  details[#details + 1] = commit and commit:sub(1, 7)
  details[#details + 1] = verdict.outcome == "unchanged" and account
    or ("%d file%s"):format(#files, #files == 1 and "" or "s")
  details[#details + 1] = old.cost and ("$%.2f"):format(old.cost)
  records.announce(build, phase, {
    message = ("  phase %s is %s: %s"):format(phase.id, verdict.outcome, table.concat(details, ", ")),
    commit = commit,
    lane = tree.lane,
    note = account,
    files = wf.json.array(table.move(files, 1, FILES_SHOWN, 1, {})),
    file_count = #files,
  })
  local judging =
    gates.judging_files(old.base and build.tree.commits and old.base.head or nil, files, verdict.passed or {})
  if judging[1] then
    records.notice(build, ("phase %s changed tests or checks: %s"):format(phase.id, list.show(judging)))
  end
end

---Marks the phase done and commits it, unless a commit hook objects.
---@param build build.Build
---@param tree build.Tree Where it was built.
---@param phase plan.Phase
---@param verdict build.Verdict
---@return build.Verdict
function acceptance.record(build, tree, phase, verdict)
  local checkout, record = build.tree, records.of(build, phase.id)
  oversight.review(build)
  if record.unseen then
    return { kind = "reject", problem = "tasks were added to the phase meanwhile: " .. list.show(record.unseen) }
  end
  record.stage, record.verdict = "accepting", verdict
  records.save(build, { phase = phase, tree = checkout })
  if verdict.work then
    parking.place(checkout, verdict.base, verdict.work, verdict.work .. "^")
  end
  oversight.review(build)
  local completion = {
    finished = finishes_plan(build, phase.id, verdict.passed),
    proof = record.proof,
    account = record.claim and record.claim.text,
  }
  plans.complete(build.plan, build.plan.by_id[phase.id], completion)

  local objection = checkout.commits and trees.commit(checkout, commit_message(build, phase, verdict))
  if objection then
    if verdict.work then
      parking.place(checkout, verdict.work, verdict.base, verdict.base)
    end
    record.stage, record.verdict = "claimed", nil
    oversight.withdraw(build, phase.id)
    -- Or the next plain `git commit`, by anyone, would record the phase as complete.
    git.run(wf.run.project, git.with_paths({ "reset", "--quiet" }, { "." }, list.keys(checkout.apart)))
    wf.errors.record({
      type = "execution_error",
      message = ("phase %s: a git hook refused the commit"):format(phase.id),
      source = "git",
      context = { phase = phase.id, output = objection },
    })
    return { kind = "reject", problem = "a git hook refused the commit\n" .. objection }
  end
  if not checkout.commits then
    trees.settle(checkout)
  end
  conclude(build, tree, phase, verdict, checkout.commits and checkout.head or nil)
  return verdict
end

---Takes note of the commits that the session before made but did not live to journal.
---@param build build.Build
function acceptance.recover_commits(build)
  local tree, since = build.tree, build.state.head
  if not (tree.commits and since) then
    return
  end
  local log = git.try(
    wf.run.project,
    { "log", "--reverse", "-z", "--no-show-signature", "--format=%H%n%B", "--grep=^Wf-Seal:", since .. "..HEAD" }
  )
  for _, entry in ipairs(git.split(log.stdout)) do
    local id, outcome, its_seal = entry:match("\nWf%-Phase: ([^\n]*)\nWf%-Outcome: (%a+)\nWf%-Seal: (%x+)")
    local phase = id and its_seal == seal(build, id) and build.plan.by_id[id]
    if phase and not records.is_accepted(records.of(build, id)) then
      local verdict = records.of(build, id).verdict or { kind = "accept", outcome = outcome }
      conclude(build, tree, phase, verdict, entry:match("^%x+"))
    end
  end
end

return acceptance
