-- The values that wf 0.1 journalled for a build, in today's form. They had no version, and stood among the user's.

local list = require("list")

local journal = {}

local DEBUGGING = "(debug)"
local STATES = { working = "working", claimed = "claimed", accepting = "landing" }
local ACCEPTED = list.set({ "verified", "unverified", "unchanged" })

---@param source table
---@param names string
---@return table
local function pick(source, names)
  local picked = {}
  for name in names:gmatch("%S+") do
    picked[name] = source[name]
  end
  return picked
end

---@param id string
---@param record table
---@param state table
---@return task.Task
local function task_of(id, record, state)
  local task =
    pick(record, "attempts continues claim problem question answer approved commit account cost tokens growth")
  task.id, task.round, task.approvable = id, record.iteration, record.acceptable
  task.rejections, task.partials = record.rejections or 0, record.partials or 0
  task.state = STATES[record.stage] or "ready"
  task.acceptance = record.verdict and pick(record.verdict, "outcome files passed")
  if ACCEPTED[record.outcome] then
    task.state, task.outcome = "accepted", record.outcome
  elseif not record.stage and record.outcome == "failed" then
    task.state = "failed"
  elseif not record.stage and record.question and not record.answer then
    task.state = "blocked"
  elseif id == DEBUGGING then
    task.rejections = state.debug_rounds or 0
    task.state = record.stage and "working" or "claimed"
    task.claim = { status = "done", text = "", is_free = true }
  end
  return task
end

---@param tree table
---@param record table? Its holder's.
---@param is_closed boolean?
---@return workspace.State
local function workspace_of(tree, record, is_closed)
  local space =
    { holder = tree.holder, base = tree.head, head = tree.head, leftovers = tree.residue, personal = tree.apart }
  if not record then
    return space
  end
  space.base = record.base.head
  space.head = record.head or space.base
  -- HEAD was not noted as each call ended, so a session that was killed may have left any moves of its agent's.
  space.lent = not is_closed and (record.stage == "working" or not record.head) and 0 or nil
  if record.parked then
    local commit = record.parked.commit
    space.vacating = { commit = commit, head = space.head, branch = tree.branch, tip = space.head, home = space.base }
  end
  return space
end

---@param values table<string, any>
---@param get fun(key: string): any
---@param id string
local function migrate_phase(values, get, id)
  local record = get("phase:" .. id)
  if not record then
    return
  end
  values["task:" .. id] = task_of(id, record, get("state"))
  values["proof:" .. id] = record.proof
  values["ralph:failures:" .. id] = { count = record.failures, is_decided = record.sent_back }
  local answered = record.questions or 0
  values["questions:phase/" .. id] = { answered = answered, pending_key = { "phase", id, answered + 1 } }
  values.known.unseen[id] = record.unseen
  local work = pick(record.parked or {}, "ref commit base")
  work.parked = record.parked and not record.empty or nil
  work.conflicts, work.lane = record.conflicts, record.lane
  if record.had_ref and not work.ref then
    work.ref = ("refs/wf/%s/%s"):format(values.scope.run, require("wf.scope").escape(id))
  end
  values["work:" .. id] = not ACCEPTED[record.outcome] and work or nil
end

---@param values table<string, any>
---@param get fun(key: string): any
---@param name string
local function migrate_tree(values, get, name)
  local tree = get(name)
  if not tree then
    return
  end
  local record = tree.holder and get("phase:" .. tree.holder)
  values["workspace:" .. name] = workspace_of(tree, record, get("state").closed)
  values["conversation:" .. name] = {
    name = name,
    topic = tree.conversation_owner,
    finished = tree.conversation_phases or 0,
    thread = tree.conversation,
  }
  local ignored = {}
  for _, entry in ipairs(get("strays:" .. name) or {}) do
    ignored[entry] = wf.now()
  end
  values["ignored:" .. name] = ignored
  local verdict = record and record.verdict
  if verdict and verdict.work then
    -- It was on its way from this lane to the checkout.
    values.project.advancing = { from = verdict.base, to = verdict.work, documents = values.known.paths }
  end
end

---@param get fun(key: string): any Reads the journal.
---@return table<string, any> values None unless it is that of a build by wf 0.1.
function journal.migrate(get)
  local state = get("state")
  if type(state) ~= "table" or not (state.secret and state.run and state.growth) then
    return {}
  end
  local checkout = get("checkout") or {}
  local known = get("known") or { marks = {}, statuses = {}, checks = {}, disputed = {} }
  known.path, known.dropped, known.unseen = state.plan, state.dropped, {}
  local values = {
    scope = { run = state.run },
    build = pick(state, "iteration open completed progressed idle allowance limit summary recent growth"),
    gates = pick(state, "green detected lanes_fit"),
    known = known,
    project = { secret = state.secret, branch = checkout.branch, since = state.head, lanes = state.lanes },
    remaining = get("remaining"),
    ["ralph:skipped"] = get("ralph.skipped"),
  }
  values.build.stopped = state.closed and state.reason or nil
  values.project.session = not state.closed and (state.lanes and "beside" or "shared") or nil
  for _, id in ipairs(list.concat(list.keys(known.marks), { checkout.holder == DEBUGGING and DEBUGGING or nil })) do
    migrate_phase(values, get, id)
  end
  migrate_tree(values, get, "checkout")
  for number = 1, state.lanes or 0 do
    migrate_tree(values, get, "lane-" .. number)
  end
  local count = 1
  while get("notice:" .. count) do
    values["notice:" .. count] = get("notice:" .. count)
    count = count + 1
  end
  return values
end

return journal
