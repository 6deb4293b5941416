-- What workflows ejected from wf 0.1 get for the libraries whose successors have another interface.
-- Each is made when it is first asked for, since a user's copy of a library that the build needs may be the one asking.

local list = require("list")

---The library `name`, with some functions replaced.
---@param name string
---@param replacements table<string, function>?
---@return table
local function adapt(name, replacements)
  local adapted = replacements or {}
  for key, value in pairs(require(name)) do
    adapted[key] = adapted[key] or value
  end
  return adapted
end

---A phase's record, as a copy. Whatever a workflow changed in it, the task's transitions now do.
---@param build build.Build
---@param id string
---@return table
local function record_of(build, id)
  local task = require("wf.build.standing").task(build, id)
  local tasks = require("wf.task.loop")
  local record = { outcome = build.skipped[id] and "skipped" or tasks.status(task) }
  for name, value in pairs(task) do
    record[name] = value
  end
  record.stage = tasks.is_in_hand(task) and (task.state == "working" and "working" or "claimed") or nil
  record.iteration = task.round
  return record
end

---Brings over what a workflow set on the build, and gives its judges the evidence that they were written for.
---@param build table
local function adopt_settings(build)
  build.options.timeout, build.options.tries_once = build.timeout, build.gives_up ~= nil
  build.judges = list.map(build.judges, function(judge)
    return function(_, change)
      change.record, change.tree = record_of(build, change.phase.id), change.space
      change.record.proof = change.proof
      return judge(build, change)
    end
  end)
end

---Such a workflow goes through its states by itself, and would pass over the user's.
local function refuse_own_states()
  if next(require("machine").states or {}) then
    wf.fail({
      kind = "settings",
      message = "`machine.states` has no effect on a workflow that was ejected from wf 0.1",
      hint = "delete your copy of the workflow, or port its changes to what `wf eject` writes now",
    })
  end
end

local MAKERS = {
  build = function()
    local builds = require("wf.build.session")
    return adapt("wf.build.session", {
      open = function(args)
        local verifies_afterwards = wf.scope().locals.verifies_afterwards
        local function question(plan)
          return require("wf.gsd.checkpoints").before(plan.document, true)
        end
        return builds.open(args, { question = verifies_afterwards and question or nil })
      end,
      begin = function(build)
        adopt_settings(build)
        refuse_own_states()
        return builds.begin(build)
      end,
      introduce = function(build)
        require("machine").go(build.machine, "implement")
        builds.introduce(build)
      end,
    })
  end,
  ["build.finish"] = function()
    local finish, machine = require("wf.build.finish"), require("machine")
    return adapt("wf.build.finish", {
      test = function(build)
        machine.go(build.machine, "test")
        return finish.test(build)
      end,
      debug = function(build, problem)
        machine.go(build.machine, "debug")
        finish.debug(build, problem)
      end,
    })
  end,
  ["build.checkout"] = function()
    return adapt("wf.workspace.handover", { note_residue = require("wf.workspace.handover").note_leftovers })
  end,
  ["build.phase"] = function()
    return {
      implement = function(build, phase, space)
        if build.options.tries_once then
          require("wf.build.dispatch").join_iteration(build, phase)
        end
        require("wf.build.phase").implement(build, phase, space)
        return record_of(build, phase.id)
      end,
    }
  end,
  ["build.people"] = function()
    return adapt("wf.build.people", {
      ask = function(_, phase, question)
        return require("wf.build.people").ask(phase, question)
      end,
    })
  end,
  ["build.records"] = function()
    return adapt("wf.build.standing", {
      of = record_of,
      save = function() end,
      notice = function(_, message)
        require("wf.scope").notice(message)
      end,
    })
  end,
  ["gsd.checkpoints"] = function()
    return adapt("wf.gsd.checkpoints", {
      verify_afterwards = function()
        wf.scope().locals.verifies_afterwards = true
      end,
    })
  end,
  ["ralph.pause"] = function()
    return adapt("wf.ralph.pause", { keep_uncommitted = function() end })
  end,
}

return setmetatable({}, {
  __index = function(made, name)
    made[name] = MAKERS[name] and MAKERS[name]()
    return rawget(made, name)
  end,
})
