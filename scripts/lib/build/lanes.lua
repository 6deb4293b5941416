-- Where phases run: in the checkout itself, or with `--jobs` in git work trees of their own, several at once.

local checks = require("checks")
local gates = require("build.gates")
local git = require("git")
local hooks = require("hooks")
local list = require("list")
local merging = require("build.merging")
local oversight = require("build.oversight")
local parking = require("build.parking")
local records = require("build.records")
local settings = require("build.settings")
local strays = require("build.strays")
local trees = require("build.tree")
local turns = require("wf.turns")

local lanes = {}

local adding_turn = turns.new()
local opened = {} ---@type table<integer, build.Tree>

---@param number integer
---@return string
local function key(number)
  return ("lane-%d"):format(number)
end

---The lanes that the journal knows and whose work trees are whole.
---@param build build.Build
---@return build.Tree[]
local function existing(build)
  local found = {}
  for number = 1, build.state.lanes or 0 do
    local lane = opened[number] or wf.checkpoint.get(key(number))
    opened[number] = lane and wf.fs.exists(trees.dir(lane) .. "/.git") and lane or nil
    found[#found + 1] = opened[number]
  end
  return found
end

---@param build build.Build
---@param number integer
---@return build.Tree
local function open(build, number)
  if opened[number] then
    return opened[number]
  end
  local lane =
    { key = key(number), lane = number, git = true, commits = true, residue = {}, apart = {}, conversation = {} }
  local dir = trees.dir(lane)
  build.state.lanes = math.max(build.state.lanes or 0, number)
  wf.checkpoint.save({ state = build.state, [lane.key] = wf.json.null })
  wf.fs.remove(dir)
  -- git can trip over a work tree that another git has half made.
  do
    local _ <close> = adding_turn()
    git.run(wf.run.project, { "worktree", "add", "--quiet", "--force", "--force", "--detach", dir, build.tree.head })
  end
  if hooks.setup_worktree then
    hooks.setup_worktree(dir)
    strays.note_ignored(lane.key, dir)
    lane.apart = trees.hashes(lane, trees.status(lane).paths)
  end
  records.save(build, { tree = lane, lazily = true })
  opened[number] = lane
  return lane
end

---Pauses if a check that passes in the checkout fails in a lane, for want of files that git does not carry there:
---every attempt of every phase would fail the same way.
---@param build build.Build
local function require_fit_lanes(build)
  local state = build.state
  local absent = list.concat(strays.all(build.tree.key), list.keys(build.tree.apart))
  local green = list.filter(gates.project(build), function(command)
    return state.green[command]
  end)
  if state.lanes_fit or not (absent[1] and green[1]) then
    return
  end
  local lane = open(build, 1)
  merging.update(build, lane, build.tree.head)
  for _, command in ipairs(green) do
    local result = checks.run(command, { cwd = trees.dir(lane), env = gates.env(build, lane, nil, "verify") })
    if not result.ok then
      gates.log_failure(result)
      wf.pause({
        message = ("a lane lacks what is not committed (%s), and there %s"):format(
          list.show(absent, 4),
          checks.explain(result)
        ),
        hint = "wf resume, once the setting hooks.setup_worktree provides that; or wf resume --jobs 1",
      })
    end
  end
  state.lanes_fit = true
end

---Journals the lanes as they are, for the conversations that an interruption cut into.
---@param build build.Build
function lanes.save(build)
  for _, lane in pairs(opened) do
    records.save(build, { tree = lane, lazily = true })
  end
end

---Parks the work that an earlier session left in lanes, so that any lane, or the checkout, can take it up.
---@param build build.Build
function lanes.recover(build)
  for _, lane in ipairs(existing(build)) do
    local record = lane.holder and records.of(build, lane.holder)
    if record and records.is_accepted(record) then
      lane.holder = nil
    elseif record then
      record.lane = lane.lane -- where its conversation is
    end
    parking.finish_return(build, lane)
    parking.park(build, lane, true)
  end
end

---Parks what the lanes hold and removes their work trees.
---@param build build.Build
function lanes.close(build)
  lanes.recover(build)
  for number = 1, build.state.lanes or 0 do
    local dir = trees.dir({ lane = number })
    wf.fs.remove(dir)
    git.try(wf.run.project, { "worktree", "remove", "--force", "--force", dir })
    opened[number] = nil
  end
  build.state.lanes = nil
end

---Removes the work trees of the run that this one replaces, keeping their work under that run's refs.
---@param build build.Build
function lanes.remove_predecessors(build)
  local state = build.previous.state
  for number = 1, state and build.tree.git and state.lanes or 0 do
    local dir = wf.fs.absolute(("%s/../%s/lanes/%d"):format(wf.run.dir, state.run, number))
    if git.try(wf.run.project, { "-C", dir, "add", "--all" }).ok then
      local ref = ("refs/wf/%s/%s"):format(state.run, key(number))
      git.run(dir, { "update-ref", ref, parking.commit_files(dir, git.run(dir, { "write-tree" }), "HEAD") })
      wf.log(("The work in lane %d of run %s is kept at %s"):format(number, state.run, ref))
    end
    git.try(wf.run.project, { "worktree", "remove", "--force", "--force", dir })
  end
end

---@class build.Crew
---@field next fun(build: build.Build): plan.Phase? The phase to start now, if any.
---@field work fun(build: build.Build, phase: plan.Phase, tree: build.Tree)

---@param build build.Build
---@param crew build.Crew
---@return plan.Phase?
local function take_up(build, crew)
  if wf.pause_requested() then
    wf.pause({ reason = "user_abort", message = "someone asked it to wait" })
  end
  oversight.review(build)
  local phase = crew.next(build)
  local record = phase and records.of(build, phase.id)
  if phase and record then
    if record.iteration ~= build.state.iteration or not record.rejections then
      record.iteration, record.rejections, record.partials, record.set_aside = build.state.iteration, 0, 0, nil
    end
    build.running[phase.id] = true
  end
  return phase
end

---@param build build.Build
---@param crew build.Crew
local function run_in_parallel(build, crew)
  local news, stopping, choosing = wf.signal(), false, false
  local busy = {} ---@type table<integer, boolean?>

  ---The lane that the phase was interrupted in, or else the first that is free, so that few work trees are made.
  ---@param phase plan.Phase
  ---@return integer
  local function lane_for(phase)
    local number = records.of(build, phase.id).lane or 1
    while busy[number] do
      number = number % math.max(settings.jobs, build.state.lanes or 0) + 1
    end
    busy[number] = true
    return number
  end

  local function serve()
    while not stopping do
      local phase
      if not choosing then
        choosing = true -- Reading the plan again may wait, and two lanes must not take one phase.
        phase = take_up(build, crew)
        choosing = false
      end
      if phase then
        news.notify()
        local lane = open(build, lane_for(phase))
        merging.update(build, lane, build.tree.head)
        crew.work(build, phase, lane)
        parking.park(build, lane)
        build.running[phase.id], busy[lane.lane or 0] = nil, nil
        news.notify()
      elseif choosing or next(build.running) then
        news.wait()
      else
        return
      end
    end
  end

  parking.park(build, build.tree, true)
  require_fit_lanes(build)
  local workers = {}
  for number = 1, math.min(settings.jobs, #build.plan.phases) do
    workers[number] = function()
      -- However one lane ends, the others finish the phase in hand and take no more.
      local _ <close> = setmetatable({}, {
        __close = function()
          stopping = true
          news.notify()
        end,
      })
      serve()
    end
  end
  wf.parallel(workers, { drain = true })
end

---Hands phases to `crew.work`, each as soon as there is a lane for it, until none is ready and none is running.
---@param build build.Build
---@param crew build.Crew
function lanes.run(build, crew)
  if settings.jobs > 1 then
    return run_in_parallel(build, crew)
  end
  local phase = take_up(build, crew)
  while phase do
    crew.work(build, phase, build.tree)
    build.running[phase.id] = nil
    phase = take_up(build, crew)
  end
end

return lanes
