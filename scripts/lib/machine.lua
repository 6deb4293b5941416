-- The states that a workflow passes through, and which may follow which.

---@class machine
local machine = {
  ---For each state, the states that may follow it.
  ---@type table<string, string[]>
  transitions = {
    initialize = { "research", "implement" },
    research = { "plan", "complete" },
    plan = { "implement", "complete", "debug" },
    implement = { "test" },
    test = { "debug", "document", "complete" },
    debug = { "test", "complete", "document" },
    document = { "complete" },
    complete = {},
  },
  ---Your own states, as functions by name.
  ---@type table<string, build.StateFunction>
  states = {},
}

---@class machine.Position
---@field state string The name of the current state.

---A position in the state `initialize`.
---@return machine.Position
function machine.start()
  return { state = "initialize" }
end

---The states on the shortest way from `from` to `to`, with both ends.
---@param from string
---@param to string
---@return string?
local function route(from, to)
  local ways, queue = { [from] = from }, { from }
  for _, state in ipairs(queue) do
    for _, next_state in ipairs(machine.transitions[state] or {}) do
      if not ways[next_state] then
        ways[next_state], queue[#queue + 1] = ways[state] .. " -> " .. next_state, next_state
      end
    end
  end
  return from ~= to and ways[to] or nil
end

---Moves to the state `to`, or fails the run if the table does not allow that.
---@param position machine.Position
---@param to string
function machine.go(position, to)
  local from = position.state
  local valid = machine.transitions[from] or {}
  for _, state in ipairs(valid) do
    if state == to then
      position.state = to
      wf.emit("state", { level = "detail", message = ("state: %s -> %s"):format(from, to), from = from, to = to })
      return
    end
  end
  local way = route(from, to)
  local allow = ('add "%s" to `transitions.%s` in lib/machine.lua or in your settings'):format(to, from)
  wf.fail({
    kind = "state_error",
    message = ("invalid state transition: the current state is %s, the requested state is %s, and the valid next states are: %s"):format(
      from,
      to,
      #valid > 0 and table.concat(valid, ", ") or "none"
    ),
    hint = way and ("go by way of %s, or %s"):format(way, allow) or allow,
    context = { current_state = from, requested_state = to, valid_states = wf.json.array({ table.unpack(valid) }) },
  })
end

---The states of a build, and their order. See docs/change-the-build.md.
wf.settings(
  "machine",
  { transitions = machine.transitions, states = machine.states },
  { transitions = "map", states = "map" }
)

return machine
