-- What the workflows that research, write and change plans are made of. The rest of this folder is internal.
-- Each call of an agent here is a step, so a resume does not repeat it.

local config = require("wf.migration.config")
local consult = require("wf.consult")
local difference = require("wf.planning.difference")
local drafts = require("wf.planning.draft")
local import = require("wf.migration.session")
local jobs = require("wf.planning.job")
local list = require("list")
local prompts = require("wf.consult.prompts")
local revision = require("wf.planning.revision")
local rounds = require("wf.planning.rounds")
local settings = require("wf.consult.settings")
local splitting = require("wf.planning.split")
local topics = require("wf.planning.topic")

local planning = {}

---`--file`, and the options for research.
---@type wf.Argument[]
planning.args = topics.args

---`--config`, for a `workflow.yaml`.
---@type wf.Argument
planning.config_arg = config.arg

---The choices of `--aggregation`.
---@type string[]
planning.aggregations = settings.AGGREGATIONS

---The templates of the settings `cycle_prompts`.
---@type table<string, string>
planning.prompts = prompts

---The parts of a request in one line, as a workflow's `subject`.
---@param ... string|nil
---@return string
function planning.subject(...)
  return topics.subject(...)
end

---What was asked for: the words, and then the text of the file. With neither, it refuses and shows `example`.
---@param words string[]
---@param file string?
---@param example string
---@return string
function planning.request(words, file, example)
  return topics.request(words, file, example)
end

---The agent for a role, which must have a model. With `lead`, that one's agent serves unless the role has its own.
---@param role string
---@param args table
---@param lead consult.Seat?
---@return consult.Seat
function planning.seat(role, args, lead)
  return lead and consult.beside(role, lead, args) or consult.seat(role, args)
end

---Asks an agent that may only read, and returns its answer. With none the run fails, and a resume asks afresh.
---@param key string The step's.
---@param seat consult.Seat
---@param request { role: string, prompt: string|fun(): string, doing: string? }
---@return string
function planning.ask(key, seat, request)
  wf.check_options("planning.ask", request, { role = "string", prompt = "string|function", doing = "string" })
  return consult.ask(key, seat, request --[[@as consult.Request]])
end

---@class planning.TopicOptions
---@field objective string What is to be planned.
---@field request string? The person's own words, which a resume keeps.
---@field name string? Any text to name the folder after.
---@field namer consult.Seat? Is asked for a name, if there is none.

---Makes the next numbered folder, `specs/NNN_name/`.
---@param options planning.TopicOptions
---@return planning.Topic
function planning.new_topic(options)
  wf.check_options(
    "planning.new_topic",
    options,
    { objective = "string", request = "string", name = "string", namer = "table" }
  )
  topics.require_directory()
  local request = options.request or options.objective
  topics.keep_request(request)
  local name = not options.name and options.namer and topics.name(options.namer, request)
  return topics.create(name or topics.slug(options.name or request), options.objective)
end

---The topic that a plan belongs to, for working on `request`.
---@param path string
---@param request string
---@return planning.Topic
function planning.topic_of(path, request)
  topics.keep_request(request)
  return topics.around(path)
end

---Has the agent research the objective, unless the options in `args` say not to. Its reports join the topic's.
---@param topic planning.Topic
---@param seat consult.Seat
---@param objective string
---@param args table
function planning.research(topic, seat, objective, args)
  topics.research(topic, seat, objective, args)
end

---Keeps a report in a folder of the topic's, and for the prompts that follow. Returns its path.
---@param topic planning.Topic
---@param folder string
---@param name string
---@param text string
---@return string
function planning.add_report(topic, folder, name, text)
  return topics.add_report(topic, folder, name, text)
end

---Has the agent write the topic's plan, again until it is one that wf can build.
---@param seat consult.Seat
---@param topic planning.Topic
---@param name string? The file's, without number or extension.
---@param options { may_ask: boolean? }? With `may_ask`, the agent may first put questions to the person.
---@return planning.Draft
function planning.write(seat, topic, name, options)
  wf.check_options("planning.write", options, { may_ask = "boolean" })
  local draft = drafts.begin(seat, topic, name)
  drafts.write(draft, options and options.may_ask)
  return draft
end

---Has the agent change a plan, keeping a backup and the completed phases, and prints the diff.
---@param seat consult.Seat
---@param plan plan.Plan
---@param change string
---@param topic planning.Topic
---@return { backup: string, changed: string[] }
function planning.change(seat, plan, change, topic)
  local files = revision.request(seat, plan, change, topic.reports)
  local backup = revision.back_up(plan)
  local diff = difference.take(files)
  revision.save(files)
  difference.show(diff)
  return { backup = backup, changed = list.keys(files) }
end

---Has the agent split any document into phases, and writes that plan to `path`, which must be new.
---@param seat consult.Seat
---@param document string Its path.
---@param path string
function planning.split(seat, document, path)
  splitting.split(seat, document, path)
end

---Says where the plan is and how to build it.
---@param path string
function planning.hand_over(path)
  drafts.hand_over(path)
end

---Reads the arguments of `wf plan`, and makes every check that can refuse it.
---@param args table
---@return planning.Job
function planning.open(args)
  return jobs.open(args)
end

---Makes the job's topic.
---@param job planning.Job
---@return planning.Topic
function planning.begin(job)
  return topics.create(job.name or topics.name(job.namer, job.objective), job.objective)
end

---Takes the plan of the session that `--from` names as the topic's.
---@param job planning.Job
---@param topic planning.Topic
---@return planning.Draft
function planning.adopt(job, topic)
  local draft = drafts.begin(job.planner, topic)
  import.adopt(job.imported, draft)
  return draft
end

---One round of review, by all the job's reviewers at once.
---@param job planning.Job
---@param draft planning.Draft
---@param round integer
---@return review.Outcome
function planning.review(job, draft, round)
  return rounds.review(job.panel, draft, round)
end

---What follows a round, asking a person where that is needed. `yes` accepts an approved plan without asking.
---@param draft planning.Draft
---@param outcome review.Outcome
---@param round integer
---@param options { at_limit: boolean, yes: boolean? }
---@return planning.Decision
function planning.decide(draft, outcome, round, options)
  wf.check_options("planning.decide", options, { at_limit = "boolean", yes = "boolean" })
  return rounds.decide(draft, outcome, round, options)
end

---Has the planner revise the draft, in its own conversation.
---@param draft planning.Draft
---@param round integer
---@param feedback string
function planning.revise(draft, round, feedback)
  drafts.revise(draft, round, feedback)
end

---Builds the plan, and verifies it if the YAML file asks for that. Their results are put in `result`.
---@param job planning.Job
---@param path string
---@param result table
function planning.build(job, path, result)
  jobs.build(job, path, result)
end

return planning
