-- Builds several plans, each with --worktree on a branch of its own, from the commit that is checked out now.
-- One that fails or has a question does not hold up the others. The budget is the whole queue's.

local git = require("git")
local list = require("list")
local plans = require("plan")
local builds = require("wf.build")

---@class queue.Entry
---@field plan string
---@field branch string
---@field status "done"|"failed"|"paused"|"waiting"
---@field message string? Why it stopped.
---@field result table? As `wf build --json` gives it.

---Refuses now what would otherwise be found in the night.
---@param paths string[]
---@return string commit What every branch starts from.
local function prepare(paths)
  local head = git.try(".", { "rev-parse", "--verify", "--quiet", "HEAD" })
  if not head.ok then
    wf.fail({ kind = "usage", message = "a queue needs a git repository with a commit", hint = "make a first commit" })
  end
  for _, path in ipairs(paths) do
    plans.read(path)
  end
  return wf.text.trim(head.stdout)
end

---@param entry queue.Entry
---@param base string
---@return wf.Error? pause
local function build(entry, base)
  local failures = "failed/" .. entry.plan
  -- A resume after an answer or a kill does not pay again for a plan that has failed.
  entry.message = wf.checkpoint.get(failures)
  if entry.message then
    entry.status = "failed"
    return nil
  end
  local ok, value = wf.try_call("build", { "--worktree", "--base", base, "--", entry.plan }, { key = entry.plan })
  entry.branch = builds.branch(entry.plan)
  if ok then
    entry.status, entry.result = "done", value
    return nil
  end
  entry.status, entry.message = value.kind == "paused" and "paused" or "failed", value.message
  wf.log(("%s: %s: %s\n%s"):format(entry.plan, entry.status, value.message, value.hint or ""), "warn")
  if entry.status == "failed" then
    wf.checkpoint.save({ [failures] = value.message })
  end
  return entry.status == "paused" and value or nil
end

---@param entries queue.Entry[]
---@return string
local function summarise(entries)
  local lines = list.map(entries, function(entry)
    local why = entry.message and ": " .. entry.message:match("[^\n]*") or ""
    return ("  %-7s  %s on %s%s"):format(entry.status, entry.plan, entry.branch, why)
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
    { "--branch", hidden = true },
  },
  calls = { "build" },
  beside = true,
  subject = function(args)
    return table.concat(args.plans, " ")
  end,
  run = function(args)
    if args.branch or args.jobs < 1 or #list.keys(list.set(args.plans)) < #args.plans then
      local message = "a queue takes each plan once, no --branch, and --jobs of 1 or more"
      wf.fail({ kind = "usage", message = message, hint = "each plan gets the branch wf/ and its name" })
    end
    local base = wf.checkpoint.get("base") or prepare(args.plans)
    wf.checkpoint.save({ base = base })

    local entries, pause = {}, nil ---@type queue.Entry[], wf.Error?
    local turns = list.map(args.plans, function(plan, index)
      entries[index] = { plan = plan, branch = builds.branch(plan), status = "waiting" }
      return function()
        local is_spent = pause and pause.reason == "budget"
        local stop = not is_spent and build(entries[index], base)
        pause = pause and pause.reason == "budget" and pause or stop or pause
        wf.result({ plans = entries })
      end
    end)
    wf.parallel(turns, { limit = args.jobs, drain = true })

    wf.emit("summary", { level = "output", message = summarise(entries) })
    if pause then
      wf.pause({ message = pause.message, hint = pause.hint, reason = pause.reason })
    end
    require_success(entries)
    wf.suggest("wf report; then take a branch with `git merge BRANCH`, or `wf pr --branch BRANCH`")
    return { plans = entries }
  end,
}
