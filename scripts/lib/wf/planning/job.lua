-- The start and the end of `wf plan`: everything that can refuse it, and the build that may follow.

local agent = require("agent")
local config = require("wf.migration.config")
local consult = require("wf.consult")
local handover = require("wf.workspace.handover")
local import = require("wf.migration.session")
local list = require("list")
local panels = require("wf.review.panel")
local settings = require("wf.consult.settings")
local topics = require("wf.planning.topic")
local workspaces = require("wf.workspace")

local jobs = {}

---@class planning.Job
---@field args table The workflow's arguments.
---@field objective string What is to be planned.
---@field name string? The topic's, if no agent need be asked for one.
---@field imported migration.Session? Set with `--from`.
---@field planner consult.Seat Writes and revises the plan.
---@field namer consult.Seat
---@field researcher consult.Seat Researches the project.
---@field panel review.Panel
---@field limit integer The most rounds of review.
---@field verifies boolean? Verification follows the build.

---The reviewers: those of the flags, else of the YAML file, else of the settings, else the planner's agent.
---@param args table
---@param file migration.Config
---@param planner consult.Seat
---@return review.Panel
local function choose_panel(args, file, planner)
  local reviewers = panels.named(args.reviewer, planner.agent, args)
  if not reviewers[1] then
    reviewers = list.map(file.reviewers, function(entry)
      local seat = args.agent_cmd and consult.seat("review", args)
        or config.seat(file, "review", { agent = entry.agent })
      return { id = tostring(entry.id or entry.agent), seat = seat, focus = entry.prompt }
    end)
  end
  if not reviewers[1] then
    reviewers = panels.named(settings.review.reviewers, planner.agent, args)
  end
  if not reviewers[1] then
    local seat = consult.beside("review", planner, args)
    reviewers[1] = { id = seat.agent.name, seat = seat }
  end
  for _, reviewer in ipairs(reviewers) do
    reviewer.seat.policy = file.policy
  end
  file.rules.aggregation = args.aggregation or file.rules.aggregation
  return panels.assemble(reviewers, file.rules)
end

---The options that pass the choice of agent on to a build.
---@param args table
---@param planner consult.Seat
---@return { agent: string?, agent_cmd: string?, model: string? }
local function builder(args, planner)
  local is_only_agent = planner.agent.command and not pcall(agent.choose, "implement", args)
  return {
    agent = args.agent,
    agent_cmd = is_only_agent and planner.agent.command or args.agent_cmd,
    model = args.model,
  }
end

---Refuses now what would refuse the build once the person has gone.
---@param args table
---@param planner consult.Seat
local function preflight_build(args, planner)
  agent.choose("implement", builder(args, planner))
  local project = workspaces.open({ commits = true, documents = handover.written })
  workspaces.require_ready(project, { allow_dirty = true })
  local unexpected = workspaces.unexpected_files(project)
  if unexpected[1] and not args.allow_dirty then
    wf.fail({
      kind = "usage",
      message = "the build would refuse these uncommitted changes: " .. list.show(unexpected),
      hint = "commit or stash them, or pass --allow-dirty to leave them out of every commit",
    })
  end
end

---@param args table
---@return planning.Job
function jobs.open(args)
  local file = config.read(args.config)
  local imported = args.from and import.read(args.from)
  local words = imported and not (args.objective[1] or args.file) and { imported.objective } or args.objective
  local objective = topics.request(words, args.file, 'wf plan "add rate limiting to the API"')
  local planner = config.lead(file, "plan", file.planning, args)
  local name = args.name or imported and imported.name
  local job = {
    args = args,
    objective = objective,
    name = name and topics.chosen_name(name),
    imported = imported and imported.plan and imported or nil,
    planner = planner,
    namer = consult.beside("name", planner, args),
    researcher = consult.beside("research", planner, args),
    panel = choose_panel(args, file, planner),
    limit = settings.rounds(args.max_iterations, settings.planning.max_iterations),
    verifies = file.verification.enabled,
  }
  topics.require_directory()
  if not wf.checkpoint.get("request") then
    if args.build then
      preflight_build(args, planner)
    end
    wf.checkpoint.save({ request = objective, import = imported })
  end
  return job
end

---Builds the plan, and verifies it if the YAML file asks for that.
---@param job planning.Job
---@param path string
---@param result table
function jobs.build(job, path, result)
  local choice = builder(job.args, job.planner)
  local words = { wf.fs.absolute(path) }
  for _, name in ipairs(list.keys(choice)) do
    words[#words + 1] = ("--%s=%s"):format(name:gsub("_", "-"), choice[name])
  end
  result.build = wf.call("build", list.concat(words, job.args.allow_dirty and { "--allow-dirty" } or {}))
  if job.verifies then
    wf.result(result)
    result.verification = wf.call("verify", list.concat(words, { "--config", wf.fs.absolute(job.args.config) }))
  end
end

return jobs
