-- Checked work by an agent, as a function. docs/tasks.md has examples.

local batches = require("wf.task.batch")
local contests = require("wf.task.contest")
local specs = require("wf.task.spec")

local task = {}

---One piece of work for an agent.
---@class task.Spec
---@field id string|integer Names the task, for a resume and in `WF_PHASE`. It may be used once in a run.
---@field title string The subject of its commit.
---@field prompt string What the agent is to do.
---@field checks string[]? Shell commands that must pass. With none, it is `unverified` at best.
---@field judges (fun(change: task.Change): string?)[]? Called after the checks. Text goes back to the agent.
---@field agent agent.Agent|string|nil The agent or its name; the run's by default.
---@field role string? Selects `agent.roles`; `implement` by default.
---@field attempts integer? How many attempts it gets; `build.attempts` by default.
---@field after (string|integer)[]? Tasks that must have landed first.

---What a task has done so far, its agent's own commits included.
---@class task.Change
---@field id string The task's id.
---@field dir string The work tree that holds it.
---@field base string? The commit that it starts from.
---@field files string[] The paths that it has added, changed or removed.
---@field added integer How many lines it has added.
---@field removed integer How many lines it has removed.
---@field diff (fun(): string?) Gives the diff as text, or nil outside git.

---How a task has ended.
---@class task.Result
---@field id string The task's id.
---@field outcome "verified"|"unverified"|"unchanged"|"failed"|"blocked"|"skipped"|"parked" See docs/tasks.md.
---@field ok boolean The outcome is one of the first three.
---@field commit string? The commit that holds its work.
---@field files string[] The paths that it changed.
---@field attempts integer How many attempts it took.
---@field cost_usd number? What its agent calls cost, if that is known.
---@field summary string What the agent said that it did, or why the work did not land.
---@field parked string? The git ref that has work which did not land.
---@field score number? Its score in `task.best`.

---@class task.Options
---@field jobs integer? How many run at once, each in a lane. With 1 they take turns in the checkout.
---@field branch string? Commit on this branch, creating it if need be.

---@class task.BestOptions: task.Options
---@field score fun(change: task.Change): number? The highest wins; nil rules the change out.

local OPTIONS = { jobs = "number", branch = "string" }

---Has an agent do the work until its checks and judges accept it, and commits it. A task that fails is a result.
---@param spec task.Spec
---@param options task.Options?
---@return task.Result
function task.run(spec, options)
  wf.check_options("task.run", options, OPTIONS)
  return batches.run(specs.read("task.run", { spec }), options or {})[1]
end

---Runs all the tasks, `build.jobs` at a time by default. Each lands as it is accepted; the results are in order.
---@param list task.Spec[]
---@param options task.Options?
---@return task.Result[]
function task.each(list, options)
  wf.check_options("task.each", options, OPTIONS)
  return batches.run(specs.read("task.each", list), options or {})
end

---Runs all the tasks from the same commit, at once by default. The one with the highest score lands, and the others
---are parked. If none can win, the first's result is returned.
---@param list task.Spec[]
---@param options task.BestOptions
---@return task.Result winner
---@return task.Result[] all
function task.best(list, options)
  wf.check_options("task.best", options, { jobs = "number", branch = "string", score = "function" })
  if not (options and options.score and type(list) == "table" and list[1]) then
    wf.fail({ kind = "api", message = "task.best needs a list of tasks, and the option `score`" })
  end
  return contests.run(specs.read("task.best", list), options)
end

return task
