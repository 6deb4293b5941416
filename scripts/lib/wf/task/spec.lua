-- Reading what a script asks for. Whatever is wrong with it is refused before any work.

local agent = require("agent")
local list = require("list")
local results = require("wf.task.result")
local settings = require("wf.build.settings")
local sites = require("wf.task.site")

local specs = {}

---A spec with its defaults filled in.
---@class task.Order
---@field id string
---@field title string
---@field prompt string?
---@field work (fun(tree: worktree.Tree): false?)? Takes the place of the prompt and the agent.
---@field in_checkout boolean? That function needs no lane.
---@field checks string[]
---@field judges (fun(change: task.Change): string?)[]
---@field agent agent.Agent?
---@field role string
---@field attempts integer
---@field after string[]

local COMMON = { id = "string|number", title = "string", checks = "table", judges = "table", attempts = "number" }
local FOR_AGENTS = { prompt = "string", agent = "table|string", role = "string", after = "table" }
for name, kind in pairs(COMMON) do
  FOR_AGENTS[name] = kind
end

---@param caller string
---@param message string
---@param hint string?
local function refuse(caller, message, hint)
  wf.fail({ kind = "api", message = ("%s: %s"):format(caller, message), hint = hint })
end

---@param items any
---@param types string Such as "string|number".
---@return boolean
local function is_list_of(items, types)
  local count = 0
  for _, item in pairs(type(items) == "table" and items or {}) do
    count = count + 1
    if not types:find(type(item), 1, true) then
      return false
    end
  end
  return type(items) == "table" and count == #items
end

---@param value string|number
---@return boolean
local function is_blank(value)
  return not tostring(value):find("%S")
end

---@param id string|number
---@return string
local function as_id(id)
  return tostring(type(id) == "number" and math.tointeger(id) or id)
end

---@param spec task.Spec
---@param role string
---@return agent.Agent
local function choose_agent(spec, role)
  local given, host = spec.agent, sites.host()
  if type(given) == "table" then
    return given
  elseif given then
    return agent.choose(role, { agent = tostring(given) })
  end
  return host and not spec.role and host.agent or agent.choose(role, wf.scope().inheritance)
end

---@param caller string
---@param spec task.Spec
---@param work function?
local function require_well_formed(caller, spec, work)
  wf.check_options(caller, spec, work and COMMON or FOR_AGENTS)
  for _, field in ipairs({ "id", "title", not work and "prompt" or nil }) do
    if is_blank(spec[field] or "") then
      refuse(caller, ("a task needs its `%s`"):format(field))
    end
  end
  for field, types in pairs({ checks = "string", judges = "function", after = "string|number" }) do
    if not is_list_of(spec[field] or {}, types) then
      refuse(caller, ("`%s` must be a list of %ss"):format(field, types:match("%a+")))
    end
  end
  if list.find(spec.checks or {}, is_blank) then
    refuse(caller, "one of the `checks` is empty")
  elseif as_id(spec.id):find("%c") then
    refuse(caller, "an `id` must be one line of text")
  elseif spec.attempts and (math.tointeger(spec.attempts) or 0) < 1 then
    refuse(caller, "`attempts` must be a whole number, 1 or more")
  elseif type(spec.agent) == "table" and not spec.agent.adapter then
    refuse(caller, "`agent` must be a name, or what agent.choose returns")
  end
end

---Refuses an order that waits for a task that there is not, or for itself by way of others.
---@param caller string
---@param orders task.Order[]
local function require_startable(caller, orders)
  local is_here, can_start = list.set(list.pluck(orders, "id")), {}
  local function is_awaited(id)
    if not is_here[id] and not results.is_known(id) then
      refuse(caller, ("`after` names `%s`, which is no task"):format(id))
    end
    return is_here[id] and not can_start[id]
  end
  local waiting = orders
  repeat
    local before = #waiting
    waiting = list.filter(waiting, function(order)
      can_start[order.id] = not list.find(order.after, is_awaited)
      return not can_start[order.id]
    end)
  until #waiting == before
  if waiting[1] then
    refuse(caller, "`after` forms a cycle among " .. list.show(list.pluck(waiting, "id")))
  end
end

---@param caller string
---@param given (task.Spec|worktree.Spec)[]
---@param work function? Does the work, in place of an agent.
---@return task.Order[]
function specs.read(caller, given, work)
  if not is_list_of(given, "table") then
    refuse(caller, "each task must be a table, as in { id = ..., title = ..., prompt = ... }")
  elseif not wf.run.id then
    refuse(caller, "a task needs a run that is recorded", "call it in `run`, in a workflow that is not `ephemeral`")
  end
  local orders = list.map(given, function(spec)
    ---@cast spec task.Spec
    require_well_formed(caller, spec, work)
    local role = spec.role or "implement"
    local chosen = not work and choose_agent(spec, role) or nil
    if chosen and chosen.adapter.scripted then
      local message = ("the agent %s has no model, so it cannot do the task `%s`"):format(chosen.name, spec.id)
      wf.fail({ kind = "usage", message = message, hint = "choose another with --agent, or give the task an `agent`" })
    end
    return {
      id = as_id(spec.id),
      title = wf.text.trim((spec.title:gsub("%s+", " "))),
      prompt = spec.prompt,
      work = work,
      checks = spec.checks or {},
      judges = spec.judges or {},
      agent = chosen,
      role = role,
      attempts = spec.attempts or work and 1 or settings.attempts,
      after = list.map(spec.after or {}, as_id),
    }
  end)
  require_startable(caller, orders)
  sites.reserve(caller, list.pluck(orders, "id"))
  return orders
end

return specs
