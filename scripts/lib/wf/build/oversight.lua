-- Reading the plan again while agents have access to it. Its text is theirs and the user's to edit, but what
-- records progress is put back, and the checks that judge them stay as a person left them.

local branch = require("wf.build.branch")
local edits = require("wf.build.edits")
local git = require("git")
local handover = require("wf.workspace.handover")
local list = require("list")
local marks = require("wf.plan.marks")
local plans = require("plan")
local renumbering = require("wf.build.renumbering")
local scope = require("wf.scope")
local settings = require("wf.build.settings")
local standing = require("wf.build.standing")
local tasks = require("wf.task.loop")

local oversight = {}

---What wf knows of the plan. Only this module changes it.
---@class build.Known
---@field path string Where it is, which an agent may change.
---@field marks plan.Snapshot
---@field statuses table<string, string>
---@field titles table<string, string>? As this run last saw them.
---@field checks table<string, string[]> In force, by where the plan has them.
---@field disputed table<string, string[]> What the plan says instead, until a person confirms it.
---@field paths string[] The plan's files, with any former ones, and what wf wrote beside them.
---@field unseen table<string, string[]>? Tasks that were added to a phase after its last call began.
---@field dropped string[]? Phases that were skipped or deleted in the plan while the run was going.

oversight.PROJECT = "Validation Commands"

---@param kind "Verify"|"Testing"
---@param id string
---@return string
function oversight.place(kind, id)
  return ("%s of phase %s"):format(kind, id)
end

---@param plan plan.Plan
---@return table<string, string[]>
local function checks_in(plan)
  local found = { [oversight.PROJECT] = plan.checks }
  for _, phase in ipairs(plan.phases) do
    found[oversight.place("Verify", phase.id)] = phase.checks
    found[oversight.place("Testing", phase.id)] = phase.examples
  end
  return found
end

---@param a string[]?
---@param b string[]?
---@return boolean
local function same(a, b)
  return table.concat(a or {}, "\0") == table.concat(b or {}, "\0")
end

---A phase that appears as another vanishes inherits its checks, or a new number would be a way to change them.
---@param known build.Known
---@param plan plan.Plan
local function follow_renumbering(known, plan)
  local gone = list.filter(list.keys(known.statuses), function(id)
    return not plan.by_id[id]
  end)
  for _, phase in ipairs(plan.phases) do
    local former = not known.marks[phase.id] and table.remove(gone, 1) or ""
    for _, kind in ipairs(former ~= "" and { "Verify", "Testing" } or {}) do
      known.checks[oversight.place(kind, phase.id)] = known.checks[oversight.place(kind, former)]
    end
  end
end

---@param build build.Build
---@param by_a_person boolean
local function learn(build, by_a_person)
  local known, plan = build.known, build.plan
  if not by_a_person then
    follow_renumbering(known, plan)
  end
  for place, commands in pairs(checks_in(plan)) do
    local id = place:match(" of phase (.*)$")
    local is_new = not (known.marks[id or ""] or known.checks[place])
    local still_disputed = known.disputed[place] and same(commands, known.disputed[place])
    if
      same(commands, known.checks[place])
      or is_new
      or by_a_person and (build.args.accept_checks or not still_disputed)
    then
      known.checks[place], known.disputed[place] = commands[1] and commands or nil, nil
    elseif by_a_person or not still_disputed then
      known.disputed[place] = wf.json.array(commands)
      if settings.plan_checks or not place:find("^Testing") then
        scope.notice(
          "the check text (%s) changed while an agent was working. The earlier text stays in force until you confirm the change with --accept-checks",
          place
        )
      end
    end
  end
  local snapshot, statuses = marks.snapshot(plan), {}
  for _, phase in ipairs(plan.phases) do
    -- The tasks that it had when it was accepted are what later ones are told from.
    local keeps = standing.is_accepted(build, phase.id) and known.marks[phase.id]
    snapshot[phase.id] = keeps or snapshot[phase.id]
    statuses[phase.id] = keeps and known.statuses[phase.id] or phase.status
  end
  known.marks, known.statuses, known.titles = snapshot, statuses, renumbering.titles(plan)
  known.paths = list.keys(list.set(list.concat(known.paths, plan.paths)))
  known.path = plan.path
  marks.read_proofs(plan, build.proofs)
end

---@param build build.Build
local function save(build)
  local stored = scope.get("known")
  if not stored or wf.json.encode(build.known) ~= wf.json.encode(stored) then
    scope.save({ known = build.known }, { sync = true })
  end
  standing.publish(build)
end

---What was known of the plan when this run, or the one that it replaces, last looked.
---@param previous table<string, any> What that one stored.
---@param plan plan.Plan
---@return build.Known
function oversight.recall(previous, plan)
  local known = scope.get("known")
  if not known then
    local inherited, now =
      previous.known or { marks = {}, statuses = {}, checks = {}, disputed = {} }, marks.snapshot(plan)
    known = {
      marks = inherited.marks,
      statuses = inherited.statuses,
      checks = inherited.checks,
      disputed = inherited.disputed,
    }
    for _, phase in ipairs(plan.phases) do
      local state = (previous["task:" .. phase.id] or {}).state
      if state == "accepted" or state == "landing" then
        known.marks[phase.id], known.statuses[phase.id], known.marks[""] = now[phase.id], phase.status, now[""]
      end
    end
  end
  known.path, known.paths = plan.path, list.concat(known.paths or {}, plan.paths, handover.written())
  return known
end

---For a dry run: takes the plan's checks as a build would, and saves nothing.
---@param build build.Build
function oversight.preview(build)
  learn(build, true)
end

---The plan at `path`, its phases called as this run knows them.
---@param path string
---@param known build.Known?
---@param args table
---@return plan.Plan plan
---@return string[] renamed
function oversight.read(path, known, args)
  local plan = plans.read(path, { dialect = args.dialect })
  return plan, renumbering.undo(plan, known and known.titles)
end

---Where a plan that is no longer at `path` has gone: a file of its name, or a new one, that has the same phases.
---@param path string
---@param known build.Known?
---@param args table
---@return plan.Plan?
function oversight.follow(path, known, args)
  local name, extension = path:match("[^/]*$"), path:match("%.%w+$") or ""
  local is_git = git.is_repository(".")
  local new = list.set(is_git and git.status(wf.run.project).paths or {})
  local ids = list.keys(known and known.marks or {})
  for _, file in ipairs(#ids > 0 and wf.fs.walk(".", { skip = { "node_modules", "target" } }) or {}) do
    if file:match("[^/]*$") == name or (new[file] or not is_git) and file:match("%.%w+$") == extension then
      local ok, plan = pcall(oversight.read, file, known, args)
      if ok and same(ids, list.keys(marks.snapshot(plan))) then
        return plan
      end
    end
  end
end

---@param build build.Build
---@return plan.Plan
local function read_again(build)
  local old = build.plan
  if not wf.fs.exists(old.path) then
    local moved = oversight.follow(old.path, build.known, build.args)
    if moved then
      scope.notice("the plan moved from %s to %s, and is followed there", old.path, moved.path)
      return moved
    end
    for path, text in pairs(old.texts) do
      if not wf.fs.exists(path) then
        wf.fs.write(path, text)
      end
    end
    scope.notice("%s was deleted, and has been put back", old.path)
  end
  local ok, plan, renamed = pcall(oversight.read, old.path, build.known, build.args)
  if ok then
    if renamed[1] then
      scope.notice("the plan was renumbered. Until this run ends a phase keeps its first id, so %s", list.show(renamed))
    end
    return plan
  end
  local err = plan --[[@as wf.Error]]
  if err.kind == "plan" then
    wf.pause({
      message = "the plan can no longer be built: " .. err.message,
      hint = ("wf resume, once it is mended (%s)"):format(err.hint),
    })
  end
  return wf.fail(err)
end

---@param build build.Build
---@param plan plan.Plan
local function note_additions(build, plan)
  for id, added in pairs(edits.report_additions(build, plan)) do
    build.known.unseen = build.known.unseen or {}
    build.known.unseen[id] = list.concat(build.known.unseen[id] or {}, added)
  end
end

---@param build build.Build
---@param undone string[]
---@param only_proofs boolean
local function report_undone(build, undone, only_proofs)
  local others = list.filter(undone, function(id)
    return id ~= "" and not build.running[id] and standing.task(build, id).state ~= "landing"
  end)
  if others[1] then
    scope.notice(
      "undid progress marks on phase %s, which wf had not accepted. Your own marks count once the run has stopped in order: after `wf stop` or `wf pause`, but not after a kill",
      list.show(others)
    )
  elseif undone[1] and not only_proofs and next(build.running) then
    wf.log("  undid the agent's progress marks in the plan; wf marks a phase once it has accepted it")
  end
end

---Marks again the accepted phases that the plan shows as open.
---@param build build.Build
local function mark_accepted(build)
  local finished = not list.find(build.plan.phases, function(phase)
    return not standing.is_settled(build, phase)
  end)
  for _, phase in ipairs(build.plan.phases) do
    local is_unmarked = standing.is_accepted(build, phase.id) and phase.status ~= "done"
    if is_unmarked and not edits.added_tasks(build, phase)[1] then
      marks.complete(build.plan, phase, { finished = finished, proof = scope.get("proof:" .. phase.id) })
    end
  end
  if build.state.recent[1] and not finished then
    marks.complete(build.plan, nil, { finished = false })
  end
end

---Reads the plan again, supposing that an agent may have changed it. The caller has the turn to land, or is alone.
---@param build build.Build
---@param held table<string, any>? Phases that were in hand in the run which this one replaces.
function oversight.reread(build, held)
  local plan, known = read_again(build), build.known
  local deleted = edits.report_deletions(build, plan)
  note_additions(build, plan)
  local wanted, skipped = edits.marks_to_restore(build, plan, function(id)
    return held and held[id] or tasks.is_in_hand(standing.task(build, id))
  end)
  if deleted[1] or skipped[1] then
    known.dropped = list.concat(known.dropped or {}, deleted, skipped)
  end
  local undone, only_proofs = marks.restore(plan, wanted, build.proofs)
  build.plan = undone[1] and oversight.read(plan.path, known, build.args) or plan
  report_undone(build, undone, only_proofs)
  mark_accepted(build)
  learn(build, false)
  save(build)
end

---`oversight.reread`, if the plan has changed. That may be because a person has gone to another branch, or reset this one.
---@param build build.Build
function oversight.refresh(build)
  if not marks.is_current(build.plan) then
    branch.require_intact(build)
    oversight.reread(build)
  end
end

---`oversight.refresh`, which first waits for a landing that may be half way through changing the plan.
---@param build build.Build
function oversight.review(build)
  if not marks.is_current(build.plan) then
    local _ <close> = build.project.turn()
    oversight.refresh(build)
  end
end

---Reads the plan as a person left it, and obeys all of it.
---@param build build.Build
function oversight.accept(build)
  if not marks.is_current(build.plan) then
    build.plan = read_again(build)
  end
  local is_lost = list.set(branch.lost(build))
  for _, phase in ipairs(build.plan.phases) do
    if standing.is_accepted(build, phase.id) and phase.status ~= "done" then
      wf.log(("Phase %s is open in the plan again, so it will be built again"):format(phase.id))
      standing.transition(build, phase.id, "reopen")
    elseif is_lost[phase.id] then
      scope.notice("the commit of phase %s is not on the branch; the plan says that the phase is done", phase.id)
      standing.transition(build, phase.id, "reopen")
    end
  end
  note_additions(build, build.plan)
  learn(build, true)
  save(build)
end

---Notes that the phase's agent is being shown all of its tasks.
---@param build build.Build
---@param id string
function oversight.note_shown(build, id)
  if build.known.unseen and build.known.unseen[id] then
    build.known.unseen[id] = nil
    save(build)
  end
end

---The phases that were dropped from the plan during the run. They are reported once.
---@param build build.Build
---@return string[]?
function oversight.take_dropped(build)
  local dropped = build.known.dropped
  if dropped then
    build.known.dropped = nil
    save(build)
  end
  return dropped
end

return oversight
