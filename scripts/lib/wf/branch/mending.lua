-- Checked work on a branch that has been built, and what that does to its verified commit.

local batches = require("wf.task.batch")
local branches = require("wf.branch")
local build_settings = require("wf.build.settings")
local checks = require("checks")
local gates = require("wf.build.gates")
local list = require("list")
local phases = require("wf.build.phase")
local places = require("wf.places.choice")
local records = require("wf.branch.record")
local specs = require("wf.task.spec")

local mending = {}

---The checks that were given, else those that the branch has passed, else the project's. The last are read from the
---files, so the branch must have been entered.
---@param record branch.Record
---@param given string[]
---@return string[]
function mending.checks(record, given)
  local named = list.find({ given, record.checks, checks.configured }, function(commands)
    return commands[1]
  end)
  return named or wf.json.array({ checks.settings.detect and gates.detect(wf.run.project) or nil })
end

---The agent that was typed, or else the one that was typed for the branch's build.
---@param record branch.Record
---@param args table
---@return branch.Choice
function mending.choice(record, args)
  local named = not (args.agent or args.agent_cmd) and record.agent or args
  return { agent = named.agent, agent_cmd = named.agent_cmd, model = args.model or named.model }
end

---The build's agent and checks are taken over, so what confined them must not be dropped by an oversight.
---@param record branch.Record
---@param args table
function mending.require_place(record, args)
  if record.place and not places.main() and args.on ~= "" then
    wf.fail({
      kind = "usage",
      message = ("%s was built with %s, and its agent and checks would now run unconfined"):format(
        record.branch,
        record.place
      ),
      hint = ("pass %s again, or --set places.on= to run them on this machine as they are"):format(record.place),
    })
  end
end

---The title of a task outside a build. A subject that a person has set is there to please a hook.
---@param id string
---@param title string
---@return string
function mending.title(id, title)
  return build_settings.commit_subject:find("^Phase ") and title or phases.subject(id, title, title)
end

---Records that this run has brought the branch to `commit`.
---@param branch string
---@param commit string
---@param passed string[]? The checks, if they verify it.
function mending.note(branch, commit, passed)
  local record = branches.record(branch)
  record.built, record.is_unfinished = commit, nil
  if passed then
    record.verified, record.checks = commit, passed
  end
  if not list.set(record.runs)[wf.run.id] then
    table.insert(record.runs, wf.run.id)
  end
  records.write(record)
end

---@param branch string
---@param verdict branch.Verdict
---@param run string? That of `wf review`, if it was no part of a build.
function mending.note_review(branch, verdict, run)
  local record = branches.record(branch)
  record.verdict = verdict
  record.review = run
  records.write(record)
end

---Runs the checks on the branch as it is, which then has its tip as its verified commit, unless one is red.
---@param branch string
---@param given string[]
---@param before fun() Called once nothing is left to refuse.
---@return string? problem
function mending.verify_tip(branch, given, before)
  local _ <close> = branches.enter(branch)
  local tip, commands = branches.tip(branch), mending.checks(branches.record(branch), given)
  if not commands[1] then
    local hint = "name one with --check CMD, or pass --allow-unverified"
    wf.fail({ kind = "usage", message = ("there is no check to verify %s with"):format(branch), hint = hint })
  end
  before()
  -- A task that does nothing is weighed as any other: in the project's environment, and in a clean copy if need be.
  local id = "check-" .. branches.short(tip)
  local spec = { id = id, title = mending.title(id, "Check the branch as it is"), checks = commands }
  local orders = specs.read("wf pr", { spec }, function() end)
  orders[1].in_checkout = true
  local result = batches.run(orders, {})[1]
  if result.outcome ~= "verified" then
    return wf.text.head(result.summary, 1500)
  end
  mending.note(branch, result.commit or tip, commands)
end

return mending
