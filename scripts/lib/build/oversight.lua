-- Reading the plan again while agents have access to it. Its text is theirs and the user's to edit, but what
-- records progress is put back, and the checks that judge them stay as a person left them.

local checkout = require("build.checkout")
local edits = require("build.edits")
local git = require("git")
local list = require("list")
local plans = require("plan")
local records = require("build.records")
local renumbering = require("build.renumbering")
local settings = require("build.settings")

local oversight = {}

---@class build.Known
---@field marks plan.Snapshot
---@field statuses table<string, string>
---@field titles table<string, string>? As this run last saw them.
---@field checks table<string, string[]> In force, by where the plan has them.
---@field disputed table<string, string[]> What the plan says instead, until a person confirms it.
---@field paths string[] The plan's files, with any former ones, and what wf wrote beside them.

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
        records.notice(
          build,
          ("the check text (%s) changed while an agent was working. The earlier text stays in force until you confirm the change with --accept-checks"):format(
            place
          )
        )
      end
    end
  end
  local marks, statuses = plans.snapshot(plan), {}
  for _, phase in ipairs(plan.phases) do
    -- These are wf's own marks. The ones from before are what a failed commit must go back to.
    local keeps = records.is_recorded(build, phase.id) and known.marks[phase.id]
    marks[phase.id] = keeps or marks[phase.id]
    statuses[phase.id] = keeps and known.statuses[phase.id] or phase.status
  end
  known.marks, known.statuses, known.titles = marks, statuses, renumbering.titles(plan)
  known.paths = list.keys(list.set(list.concat(known.paths, plan.paths)))
end

---@param build build.Build
local function save(build)
  local stored = wf.checkpoint.get("known")
  if not stored or wf.json.encode(build.known) ~= wf.json.encode(stored) then
    wf.checkpoint.save({ known = build.known, state = build.state })
  end
  records.publish(build)
end

---What was known of the plan when this run, or the one that it replaces, last looked.
---@param inherited build.Known?
---@param plan plan.Plan
---@return build.Known
function oversight.recall(inherited, plan)
  local known = wf.checkpoint.get("known") or inherited or { marks = {}, statuses = {}, checks = {}, disputed = {} }
  known.titles = known ~= inherited and known.titles or nil
  known.paths = list.concat(wf.run.resumed and known.paths or {}, plan.paths, checkout.written())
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
      if ok and same(ids, list.keys(plans.snapshot(plan))) then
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
      records.notice(build, ("the plan moved from %s to %s, and is followed there"):format(old.path, moved.path))
      build.state.plan = moved.path
      return moved
    end
    for path, text in pairs(old.texts) do
      if not wf.fs.exists(path) then
        wf.fs.write(path, text)
      end
    end
    records.notice(build, ("%s was deleted, and has been put back"):format(old.path))
  end
  local ok, plan, renamed = pcall(oversight.read, old.path, build.known, build.args)
  if ok then
    if renamed[1] then
      local message = "the plan was renumbered. Until this run ends a phase keeps its first id, so "
      records.notice(build, message .. list.show(renamed))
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

---Reads the plan if it has changed, supposing that an agent may have changed it.
---@param build build.Build
---@param always boolean? Even if it is as it was last read.
function oversight.review(build, always)
  if not always and plans.is_current(build.plan) then
    return
  end
  local plan = read_again(build)
  edits.report_deletions(build, plan)
  edits.note_additions(build, plan)
  local undone, only_proofs = plans.restore(plan, edits.marks_to_restore(build, plan))
  build.plan = #undone > 0 and oversight.read(plan.path, build.known, build.args) or plan
  local others = list.filter(undone, function(id)
    return id ~= "" and not build.running[id]
  end)
  if #others > 0 then
    records.notice(
      build,
      ("undid progress marks on phase %s, which wf had not accepted. Your own marks count once the run has stopped in order: after `wf stop` or `wf pause`, but not after a kill"):format(
        list.show(others)
      )
    )
  elseif #undone > 0 and not only_proofs then
    wf.log("  undid the agent's progress marks in the plan; wf marks a phase once it has accepted it")
  end
  local finished = not list.find(build.plan.phases, function(phase)
    return not records.is_settled(build, phase)
  end)
  for _, phase in ipairs(build.plan.phases) do
    local is_reopened = records.is_accepted(records.of(build, phase.id)) and phase.status ~= "done"
    if is_reopened and not edits.added_tasks(build, phase)[1] then
      plans.complete(build.plan, phase, { finished = finished })
    end
  end
  if build.state.recent[1] and not finished then
    plans.complete(build.plan, nil, { finished = false })
  end
  learn(build, false)
  save(build)
end

---Takes back the marks that wf made for a phase whose commit was then refused.
---@param build build.Build
---@param id string
function oversight.withdraw(build, id)
  local wanted = { [id] = build.known.marks[id] }
  if not build.state.recent[1] then
    wanted[""] = build.known.marks[""]
  end
  plans.restore(read_again(build), wanted)
  oversight.review(build, true)
end

---Reads the plan as a person left it, and obeys all of it.
---@param build build.Build
---@param just_read boolean? `build.plan` is that reading already.
function oversight.accept(build, just_read)
  build.plan = just_read and build.plan or read_again(build)
  for _, phase in ipairs(build.plan.phases) do
    if records.is_accepted(records.of(build, phase.id)) and phase.status ~= "done" then
      wf.log(("Phase %s is open in the plan again, so it will be built again"):format(phase.id))
      build.records[phase.id] = { outcome = "pending", attempts = 0 }
      records.save(build, { phase = phase })
    end
  end
  edits.note_additions(build, build.plan)
  learn(build, true)
  save(build)
end

return oversight
