-- What a build would do: `--dry-run`, the checks that are named at the start, and the warning that a plan is too long
-- for the iteration limit.

local checks = require("checks")
local context = require("context")
local frontiers = require("wf.plan.frontier")
local gates = require("wf.build.gates")
local graph = require("plan.graph")
local list = require("list")
local placement = require("wf.checks.placement")
local standing = require("wf.build.standing")
local schedule = require("wf.build.schedule")

local forecast = {}

-- Of the phases that are ready, only so many of the most urgent are compared, which keeps a wide plan quick.
local MOST_COMPARED = 32
local ROOT = "the project's root"
local REMEDY = 'name one with --check "COMMAND", or under `## Validation Commands` in the plan'

---A check and its directory. The command that was detected in a package begins by going there.
---@param build build.Build
---@param command string
---@return string name
---@return string place
local function locate(build, command)
  local dir, bare = command:match("^cd '?(.-)'? && (.*)$")
  if dir and command == build.gates.detected then
    return checks.name(bare), dir
  end
  return checks.name(command), placement.of(command, wf.run.project) or ROOT
end

---@param build build.Build
---@return string?
local function show_project_checks(build)
  local shown = list.map(gates.project(build), function(command)
    return ("%s (in %s)"):format(locate(build, command))
  end)
  return shown[1] and table.concat(shown, "; ")
end

---Names the checks at the start of a build, and warns if none judges the project as a whole.
---@param build build.Build
function forecast.name_checks(build)
  local project, by_place = show_project_checks(build), {}
  if project then
    wf.log("Project checks: " .. project)
  elseif not build.agent.adapter.scripted then
    local message = "no project check was found, so nothing will notice if a phase breaks the rest; " .. REMEDY
    wf.emit("unchecked", { level = "warn", message = message })
  end
  for _, phase in ipairs(schedule.remaining(build)) do
    for _, command in ipairs(list.concat(gates.own(build, phase.id))) do
      local name, place = locate(build, command)
      by_place[place] = by_place[place] or {}
      table.insert(by_place[place], name)
    end
  end
  for _, place in ipairs(list.keys(by_place)) do
    wf.log(("Phases' own checks, in %s: %s"):format(place, list.show(list.keys(list.set(by_place[place])), 3)))
  end
end

---The iteration of each of `count` phases, if all go well.
---@param build build.Build
---@param count integer
---@return integer[]
local function iterations(build, count)
  local state, numbers = build.state, {}
  local number, completed = state.iteration + (state.open and 0 or 1), state.open and state.completed or 0
  local continuing = state.summary ~= nil
  for index = 1, count do
    if context.is_full(completed, continuing) then
      number, completed, continuing = number + 1, 0, true
    end
    numbers[index], completed = number, completed + 1
  end
  return numbers
end

---@param build build.Build
function forecast.warn_of_limit(build)
  local numbers, limit = iterations(build, #schedule.remaining(build)), build.state.limit
  if limit > 0 and (numbers[#numbers] or 0) > limit then
    wf.log(
      ("%d phases need about %d iterations, so the run will stop at the limit of %d; --max-iterations 0 lifts it"):format(
        #numbers,
        numbers[#numbers],
        limit
      ),
      "warn"
    )
  end
end

---The phases that would start together, if each took as long as any other.
---@param build build.Build
---@return plan.Phase[][]
function forecast.rounds(build)
  local frontier = frontiers.open(build.plan, function(phase)
    return standing.is_settled(build, phase)
  end, build.jobs > 1 and schedule.urgencies(build) or nil)
  local all, remaining = {}, #schedule.remaining(build)
  while frontier.ready[1] do
    local round = {}
    while #round < build.jobs and frontier.ready[1] do
      local compared = table.move(frontier.ready, 1, build.jobs > 1 and MOST_COMPARED or 1, 1, {})
      local phase = schedule.choose(build, compared, round, remaining) --[[@as plan.Phase]]
      frontier.take(phase)
      table.insert(round, phase)
    end
    for _, phase in ipairs(round) do
      frontier.settle(phase)
    end
    remaining = remaining - #round
    table.insert(all, round)
  end
  return all
end

---@param build build.Build
---@return string[]
local function critical_path(build)
  local _, successors = graph.chains(build.plan, function(phase)
    return not standing.is_settled(build, phase)
  end)
  local path, phase = {}, schedule.most_urgent(build, schedule.remaining(build))
  while phase do
    path[#path + 1] = not standing.is_settled(build, phase) and phase.id or nil
    phase = successors[phase]
  end
  return wf.json.array(path)
end

---@param build build.Build
---@param phase plan.Phase
---@return string
local function describe(build, phase)
  local own = list.map(list.concat(gates.own(build, phase.id)), function(command)
    local name, place = locate(build, command)
    return place == ROOT and name or ("%s, in %s"):format(name, place)
  end)
  local remarks = {}
  if phase.depends_on and phase.depends_on[1] then
    table.insert(remarks, "after " .. table.concat(phase.depends_on, ", "))
  end
  if own[1] then
    table.insert(remarks, "check: " .. table.concat(own, "; "))
  end
  if standing.outcome(build, phase) == "blocked" then
    table.insert(remarks, "needs a person")
  end
  return ("Phase %s: %s%s"):format(
    phase.id,
    phase.title,
    remarks[1] and ("  (%s)"):format(table.concat(remarks, "; ")) or ""
  )
end

---The first lines of a dry run: what is to do, what the run has done already, and the project's checks.
---@param build build.Build
---@param nouns string What the workflow calls its phases.
function forecast.introduce(build, nouns)
  local plan = build.plan
  local kept = list.map(plan.phases, function(phase)
    return standing.is_accepted(build, phase.id) and phase.id or nil
  end)
  local count = ("%d of %d %s to do"):format(#schedule.remaining(build), #plan.phases, nouns)
  for _, remark in ipairs(plan.remarks or {}) do
    wf.log(("%s:%d: %s"):format(remark.path, remark.line, remark.message), "warn")
  end
  print(("%s: %s. This is a dry run; nothing changes."):format(plan.path, count))
  if kept[1] then
    print(("Accepted in this run, and kept: %s"):format(list.show(kept, 30)))
  end
  print("Project checks: " .. (show_project_checks(build) or ("none; " .. REMEDY)))
  if
    list.find(schedule.remaining(build), function(phase)
      return list.concat(gates.own(build, phase.id))[1]
    end)
  then
    print(("A phase's own check runs in %s, unless a folder is named with it"):format(ROOT))
  end
end

---Prints the order, the checks and the number of iterations, and returns them as the result.
---@param build build.Build
---@return table
function forecast.show(build)
  local planned = forecast.rounds(build)
  local order = list.concat(table.unpack(planned))
  local numbers, path = iterations(build, #order), critical_path(build)
  forecast.introduce(build, "phases")
  local position = 0
  for number, round in ipairs(planned) do
    for _, phase in ipairs(round) do
      position = position + 1
      if numbers[position] ~= numbers[position - 1] then
        print("Iteration " .. numbers[position])
      end
      print(("  %s%s"):format(build.jobs > 1 and ("round %d  "):format(number) or "", describe(build, phase)))
    end
  end
  local result = standing.result(build)
  result.iterations, result.order, result.critical_path =
    numbers[#numbers] or build.state.iteration, list.pluck(order, "id"), path
  if path[1] then
    print(
      ("Critical path: %s (%d long; %d round(s) with --jobs %d)"):format(
        list.show(path, 30):gsub(", ", " -> "),
        #path,
        #planned,
        build.jobs
      )
    )
  end
  print(("Forecast: %d iteration%s"):format(result.iterations, result.iterations == 1 and "" or "s"))
  forecast.warn_of_limit(build)
  return result
end

return forecast
