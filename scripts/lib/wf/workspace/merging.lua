-- A lane's way through the merge queue: its work is checked on top of those ahead of it while it waits, and checked
-- no more if they land as they were offered.

local changes = require("wf.workspace.change")
local checks = require("checks")
local git = require("git")
local list = require("list")
local ownership = require("wf.workspace.ownership")
local provision = require("wf.workspace.provision")
local queues = require("wf.workspace.queue")
local stacks = require("wf.workspace.stack")

local merging = {}

---@class workspace.Passage
---@field lane workspace.Workspace
---@field landing workspace.Landing
---@field ticket workspace.Ticket
---@field stack workspace.Stack? While the lane holds a copy of the work.
---@field results table<string, table> What the checks found on top of each stamp.

---Runs the checks that `results` lacks, on the files as they are.
---@param space workspace.Workspace
---@param landing workspace.Landing
---@param results table
---@param is_guess boolean? The files hold work that has not landed.
---@return workspace.Refusal?
---@return boolean is_altered Whether the checks changed what they checked.
function merging.check(space, landing, results, is_guess)
  local problem, cause, altered
  local head, known = landing.survey.head, #list.keys(results)
  landing.survey, altered = changes.observe(space, landing.survey, function()
    problem = provision.refresh(space, is_guess)
    if not problem then
      problem, cause = landing.check(results)
    end
    local has_run = #list.keys(results) > known or provision.has_set_up(space.project)
    return not has_run
  end)
  landing.results = landing.survey.head == head and results or nil
  local is_altered = list.find(altered, function(path)
    return not space.state.personal[path]
  end) ~= nil
  return problem and { by = "check", problem = problem, cause = cause }, is_altered
end

---Joins the queue. Hold the result in a `<close>` variable.
---@param lane workspace.Workspace
---@param landing workspace.Landing
---@return workspace.Passage
function merging.begin(lane, landing)
  local ticket = queues.draw(lane, landing.name, landing.files)
  return setmetatable({ lane = lane, landing = landing, ticket = ticket, results = {} }, {
    __close = function()
      queues.leave(ticket)
    end,
  })
end

---@param passage workspace.Passage
---@return workspace.Stack
local function stack_of(passage)
  if not passage.stack then
    local lane, landing = passage.lane, passage.landing
    local stamp = queues.footing(lane.project.queue, lane.state.base).stamp
    passage.stack = stacks.open(lane, landing.survey, stamp)
    passage.results = { [stamp] = landing.results }
  end
  return passage.stack
end

---@param passage workspace.Passage
---@param footing workspace.Footing
---@param merged workspace.Merged
local function announce(passage, footing, merged)
  local stamp = wf.text.hash(footing.stamp .. passage.stack.work.commit)
  local offer = merged.conflicts[1] and "conflict" or { commit = merged.commit, stamp = stamp }
  queues.announce(passage.ticket, footing, offer)
end

---@param passage workspace.Passage
---@param footing workspace.Footing
---@param merged workspace.Merged
local function place(passage, footing, merged)
  local stack, landing = stack_of(passage), passage.landing
  local former = stack.stamp
  local survey, has_dropped = stacks.place(stack, landing.survey, merged, footing.stamp)
  landing.survey = survey
  if has_dropped then
    passage.results[former] = nil
  end
end

---@param passage workspace.Passage
---@param footing workspace.Footing What the work has been put on.
---@param is_guess boolean?
---@return workspace.Refusal?
local function check_on(passage, footing, is_guess)
  local lane, landing = passage.lane, passage.landing
  local refusal, is_altered = merging.check(lane, landing, passage.results[footing.stamp] or {}, is_guess)
  if is_altered and not refusal then
    refusal = merging.check(lane, landing, {}, is_guess)
  end
  passage.results[footing.stamp] = landing.results
  if refusal then
    queues.announce(passage.ticket, footing, "nothing")
  end
  return refusal
end

---Waits until the lane is the next to land, and checks its work meanwhile. Whether a failure or a conflict found now
---is this task's to mend shows only when those ahead have landed or gone back.
---@param passage workspace.Passage
function merging.await_turn(passage)
  local project = passage.lane.project
  local depth = passage.landing.has_checks and checks.most_at_once and checks.most_at_once() or 1
  while true do
    local guess = queues.wait(passage.ticket, depth)
    if not guess or project.halted then
      return
    end
    local merged = stacks.merge(stack_of(passage), guess)
    announce(passage, guess, merged)
    if not merged.conflicts[1] then
      wf.log(("  %s waits to land, and is checked on top of the work ahead of it"):format(passage.landing.name))
      place(passage, guess, merged)
      check_on(passage, guess, true)
    end
  end
end

---Puts the work on top of the branch, and runs whatever checks have not seen it there.
---@param passage workspace.Passage It is the next to land.
---@param tip string
---@return workspace.Refusal?
function merging.catch_up(passage, tip)
  local footing = queues.footing(passage.lane.project.queue, tip)
  local stack = stack_of(passage)
  local merged = stacks.merge(stack, footing)
  announce(passage, footing, merged)
  place(passage, footing, merged)
  stacks.close(stack, passage.landing.files)
  passage.stack = nil
  if merged.conflicts[1] then
    local problem = "the work conflicts with phases that were merged meanwhile, in " .. list.show(merged.conflicts)
    return { by = "merge", problem = problem }
  end
  local refusal = check_on(passage, footing)
  if refusal and tip ~= stack.work.base then
    refusal.by, refusal.problem = "merge", "after merging with other phases, " .. refusal.problem
  end
  return refusal
end

---@param passage workspace.Passage
---@param tip string
---@return boolean
function merging.is_behind(passage, tip)
  return passage.stack ~= nil or passage.lane.state.base ~= tip
end

---Tells those behind whether their checks still hold. They do not if a check or a hook has changed what landed.
---@param passage workspace.Passage
---@param commit string
function merging.note_landing(passage, commit)
  local lane, offer = passage.lane, passage.ticket.offer
  local is_document = ownership.documents(lane)
  local surprise = offer
    and list.find(git.changed(lane.dir, offer.commit, commit), function(path)
      return not is_document[path]
    end)
  queues.note_landing(passage.ticket, commit, not surprise)
end

return merging
