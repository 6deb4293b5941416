-- The state machine that drives a build: each state is a function, and `machine.transitions` says what may follow it.

local list = require("list")
local machine = require("machine")
local own_state = require("wf.build.own_state")

local states = {}

---It returns the next state, or nothing for the first that the table allows.
---@alias build.StateFunction fun(build: build.Build, dir: string): string?

---The build's own, which leave nothing to check or to remember.
local BUILT_IN = list.set({ "initialize", "implement", "test", "debug", "document" })
local IRREPLACEABLE = list.set({ "initialize", "implement", "complete" })
---The table also serves the planning workflows.
local PLANNING = list.set({ "research", "plan" })

---@param message string
---@param hint string
local function refuse(message, hint)
  wf.fail({ kind = "settings", message = "the build's states cannot work: " .. message, hint = hint })
end

---@param names string[]
---@param name string
---@return boolean
local function has(names, name)
  return list.set(names)[name] == true
end

---The user's. A copy of `machine` from wf 0.1 has none.
---@return table<string, build.StateFunction>
local function configured()
  return machine.states or {}
end

---@param name string
---@param given table<string, build.StateFunction> The workflow's.
---@return boolean
local function is_own(name, given)
  return configured()[name] ~= nil or given[name] ~= nil and not BUILT_IN[name]
end

---The states that may follow `from` in a build.
---@param from string
---@param given table<string, build.StateFunction>
---@return string[]
local function allowed(from, given)
  return list.filter(machine.transitions[from] or {}, function(to)
    return not PLANNING[to] or is_own(to, given)
  end)
end

---@param from string
---@param given table<string, build.StateFunction>
---@return string?
local function usual_next(from, given)
  return list.find(allowed(from, given), function(to)
    return from ~= "test" or to ~= "debug"
  end)
end

---@return boolean
function states.allows_debugging()
  return has(machine.transitions.test or {}, "debug")
end

---Where the build may go from `from`. Only a user's function can choose any but the usual state.
---@param from string
---@param given table<string, build.StateFunction>
---@return string[]
local function exits(from, given)
  if is_own(from, given) then
    return allowed(from, given)
  end
  return list.concat({ usual_next(from, given) }, from == "test" and states.allows_debugging() and { "debug" } or {})
end

---@param start string
---@param given table<string, build.StateFunction>
---@return string[] reached `start` first.
local function reach(start, given)
  local reached, seen = { start }, { [start] = true }
  for _, from in ipairs(reached) do
    for _, to in ipairs(from ~= "complete" and exits(from, given) or {}) do
      if not seen[to] then
        seen[to] = true
        table.insert(reached, to)
      end
    end
  end
  return reached
end

local function require_well_formed()
  for name, following in pairs(machine.transitions) do
    if type(following) ~= "table" then
      refuse(("`machine.transitions.%s` is no list"):format(name), ('write %s = { "document" }'):format(name))
    end
  end
  for name, value in pairs(configured()) do
    if type(value) ~= "function" then
      refuse(("`machine.states.%s` is no function"):format(name), "write function(build, dir) ... end")
    elseif IRREPLACEABLE[name] then
      refuse(("`%s` cannot be replaced"):format(name), "add a state before or after it, or run `wf eject build`")
    end
  end
end

---Refuses a table by which the build would come to a state that it cannot run or leave, or would miss one.
---@param given table<string, build.StateFunction>
function states.check(given)
  require_well_formed()
  local reached = reach("initialize", given)
  for _, name in ipairs(reached) do
    if name ~= "complete" and not (configured()[name] or given[name]) then
      local hint = ("add machine = { states = { %s = function(build, dir) ... end } }, or correct the name"):format(
        name
      )
      refuse(("`%s` has no function"):format(name), hint)
    end
  end
  local trapped = list.filter(reached, function(name)
    return not has(reach(name, given), "complete")
  end)
  local name = list.find(trapped, function(candidate)
    return is_own(candidate, given)
  end) or list.find(trapped, function(candidate)
    return #reach(candidate, given) == 1
  end) or trapped[#trapped]
  if name then
    refuse(("no way leads from `%s` to `complete`"):format(name), "see to what may follow it in `machine.transitions`")
  end
  local is_reached = list.set(reached)
  for _, wanted in ipairs(list.concat(list.keys(configured()), list.keys(given))) do
    if not is_reached[wanted] and (wanted == "implement" or is_own(wanted, given)) then
      local hint = "list it in `machine.transitions`, before any other state that may follow the one before it"
      refuse(("the build would never come to `%s`"):format(wanted), hint)
    end
  end
end

---Goes from state to state until the build is complete.
---@param build build.Build
---@param given table<string, build.StateFunction>
function states.drive(build, given)
  local position = build.machine
  while position.state ~= "complete" do
    local name, chosen = position.state, nil
    if is_own(name, given) then
      chosen = own_state.visit(build, name, configured()[name] or given[name])
    else
      chosen = given[name](build, wf.run.project)
    end
    machine.go(position, chosen or usual_next(name, given) or "complete")
  end
end

return states
