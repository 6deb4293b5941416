-- What a build hands on to `wf review` and `wf pr`: its branch, its objective, its checks and its verified commit.

local gates = require("wf.build.gates")
local git = require("git")
local list = require("list")
local places = require("wf.places.choice")
local recheck = require("wf.build.recheck")
local records = require("wf.branch.record")
local standing = require("wf.build.standing")

local delivery = {}

local LONGEST_OBJECTIVE = 60000

---The plan's text, its main file first.
---@param plan plan.Plan
---@return string
function delivery.objective(plan)
  local others = list.map(list.keys(plan.texts), function(path)
    return path ~= plan.path and plan.texts[path] or nil
  end)
  return wf.text.head(table.concat(list.concat({ plan.texts[plan.path] }, others), "\n\n"), LONGEST_OBJECTIVE)
end

---The checks as commands that mean the same outside the build. Those that count for nothing are left out, as are
---those that need more of its variables than the phase's id.
---@param build build.Build
---@param all task.Check[]
---@return string[]
local function portable(build, all)
  local is_out = {}
  for _, phase in ipairs(build.plan.phases) do
    local doubt = standing.task(build, phase.id).doubt
    is_out[doubt and doubt.command or ""] = true
  end
  return list.map(all, function(check)
    local command = check.command
    if check.advisory or check.illustrative or is_out[command] or wf.re.find(command, [[\bWF_(PLAN|BASE)\b]]) then
      return nil
    elseif check.phase and command:find("WF_PHASE", 1, true) then
      return ("export WF_PHASE=%s; %s"):format(wf.text.quote({ check.phase }), command)
    end
    is_out[command] = true
    return command
  end)
end

---The accepted phases' own checks.
---@param build build.Build
---@return string[]
function delivery.phase_checks(build)
  return portable(build, recheck.all(build))
end

---@param build build.Build
---@return branch.Record? record Absent if the build commits on no branch.
function delivery.record(build)
  local project = build.project
  return project.commits and project.state.branch and records.read(project.state.branch, project.git_dir) or nil
end

---Records that the build is under way. What an earlier build of the plan verified on this branch still holds.
---@param build build.Build
function delivery.note_start(build)
  local project = build.project
  local branch, since = project.state.branch, project.state.since
  if not (project.commits and branch and since) then
    return
  end
  local record = delivery.record(build)
  local pushed, reached = record and record.pushed, record and (record.built or record.start)
  local goes_on = record
    and record.plan == build.plan.path
    and (record.runs[1] == wf.run.id or reached and git.descends(wf.run.project, reached, since))
  if not (record and goes_on) then
    record = { branch = branch, start = since, plan = build.plan.path, checks = wf.json.array(), runs = {}, time = 0 }
  end
  if record.runs[1] ~= wf.run.id then
    record.verdict = nil
  end
  record.runs, record.review = { wf.run.id }, nil
  record.time, record.pushed = wf.now(), pushed
  record.objective = delivery.objective(build.plan)
  record.is_unfinished = true
  record.is_apart = project.tree and true
  local choice = { agent = build.args.agent, agent_cmd = build.args.agent_cmd, model = build.args.model }
  record.agent = next(choice) and not build.agent.adapter.scripted and choice or nil
  record.place = (places.main() or {}).flag
  record.base = build.args.base or record.base
  records.write(record, project.git_dir)
end

---The commit that was tested, or the one on top of it that only marks the plan as finished. The branch's tip will not
---do, since a person may have committed after the test.
---@param build build.Build
---@return string?
local function last_commit(build)
  local tested, concluding = build.tested_commit, build.concluding_commit
  local follows = concluding and git.run(wf.run.project, { "rev-parse", concluding .. "^" }) == tested
  return follows and concluding or tested
end

---Records where the build has ended.
---@param build build.Build
function delivery.note_end(build)
  local record = delivery.record(build)
  if not record then
    return
  end
  local passed = portable(build, list.concat(gates.final(build), recheck.all(build)))
  record.built = last_commit(build)
  record.is_unfinished = nil
  record.time = wf.now()
  record.objective = delivery.objective(build.plan)
  if build.is_tested and passed[1] then
    record.verified, record.checks = record.built, passed
  end
  records.write(record, build.project.git_dir)
end

return delivery
