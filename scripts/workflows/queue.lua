-- Builds several plans, each with --worktree on a branch of its own, from the commit that is checked out now.
-- One that fails or has a question does not hold up the others. The budget is the whole queue's.

local git = require("git")
local list = require("list")
local plans = require("plan")
local builds = require("wf.build")

---@class queue.Entry
---@field plan string
---@field branch string? Once it has been taken up.
---@field status "done"|"failed"|"paused"|"waiting"
---@field message string? Why it stopped.
---@field result table? As `wf build --json` gives it.

---@param message string
---@param hint string
local function refuse(message, hint)
  wf.fail({ kind = "usage", message = message, hint = hint })
end

---Refuses now what would otherwise be found in the night.
---@param args table
---@return string commit What every branch starts from.
local function prepare(args)
  local base = git.try(".", { "rev-parse", "--verify", "--quiet", (args.base or "HEAD") .. "^{commit}" })
  if not base.ok then
    refuse(("there is no commit `%s` to start from"):format(args.base or "HEAD"), "a queue needs a git repository")
  elseif args.branch then
    refuse("a queue takes no --branch", "each plan gets the branch wf/ and its name")
  elseif args.jobs < 1 then
    refuse("--jobs must be 1 or more", "leave it out to build one plan after another")
  elseif #list.keys(list.set(args.plans)) < #args.plans then
    refuse("a plan is named twice", "name each once")
  end
  for _, path in ipairs(args.plans) do
    plans.read(path)
  end
  return wf.text.trim(base.stdout)
end

---@param entry queue.Entry
---@param base string
---@return wf.Error? pause
local function build(entry, base)
  local failure = "failed/" .. entry.plan
  entry.branch = builds.branch(entry.plan)
  -- A resume after an answer or a kill does not pay again for a plan that has failed.
  entry.message = wf.checkpoint.get(failure)
  if entry.message then
    entry.status = "failed"
    return nil
  end
  local words = { "--worktree", "--base", base, "--", entry.plan }
  local ok, value = wf.try_call("build", words, { key = entry.plan:match("^/*(.*)") })
  if ok then
    entry.status, entry.result = "done", value
    return nil
  end
  entry.status, entry.message = value.kind == "paused" and "paused" or "failed", value.message
  wf.log(("%s has %s: %s\n%s"):format(entry.plan, entry.status, value.message, value.hint or ""))
  if entry.status == "failed" then
    wf.checkpoint.save({ [failure] = value.message })
  end
  return entry.status == "paused" and value or nil
end

---Builds the plans until the budget is used up.
---@param args table
---@param base string
---@return queue.Entry[]
---@return wf.Error? pause For the budget, or else the latest, since `wf answer` goes to the latest question.
local function work_through(args, base)
  local entries, latest, spent = {}, nil, nil
  local turns = list.map(args.plans, function(plan, index)
    entries[index] = { plan = plan, status = "waiting" }
    return function()
      local pause = not spent and build(entries[index], base) or nil
      if pause and pause.reason == "budget" then
        spent = pause
      end
      latest = pause or latest
      wf.result({ plans = entries })
    end
  end)
  wf.parallel(turns, { limit = args.jobs, drain = true })
  return entries, spent or latest
end

---@param entries queue.Entry[]
---@return string
local function summarise(entries)
  local lines = list.map(entries, function(entry)
    local why = entry.message and ": " .. entry.message:match("[^\n]*") or ""
    local where = entry.branch and " on " .. entry.branch or ""
    return ("  %-7s  %s%s%s"):format(entry.status, entry.plan, where, why)
  end)
  return "\nThe queue:\n" .. table.concat(lines, "\n")
end

---Fails the run if any plan has. A resume then gives those another try.
---@param entries queue.Entry[]
local function require_success(entries)
  local failed = list.map(entries, function(entry)
    wf.checkpoint.save({ ["failed/" .. entry.plan] = wf.json.null })
    return entry.status == "failed" and entry.plan or nil
  end)
  if failed[1] then
    local message = ("%d of %d plans failed: %s"):format(#failed, #entries, list.show(failed))
    wf.fail({ message = message, hint = "`wf report` says why; `wf resume` tries those again" })
  end
end

---@type wf.Workflow
return {
  description = "Build several plans, each on a branch of its own",
  args = {
    { "plans", type = "path", siblings = true, many = true, help = "The plans, in order" },
    { "--jobs", type = "integer", value = "N", default = 1, help = "Build this many plans at once" },
    { "--base", value = "COMMIT", help = "Where the branches start, instead of here" },
    { "--branch", hidden = true },
  },
  calls = { "build" },
  beside = true,
  subject = function(args)
    return table.concat(args.plans, " ")
  end,
  run = function(args)
    local base = wf.checkpoint.get("base") or prepare(args)
    wf.checkpoint.save({ base = base })

    local entries, pause = work_through(args, base)
    print(summarise(entries))
    if pause then
      wf.pause({ message = pause.message, hint = pause.hint, reason = pause.reason })
    end
    require_success(entries)
    wf.suggest("wf report; then take a branch with `git merge BRANCH`, or `wf pr --branch BRANCH`")
    return { plans = entries }
  end,
}
