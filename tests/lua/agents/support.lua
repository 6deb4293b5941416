-- Calls made from the test itself, to the stand-in CLIs.

local agent = require("agent")

local support = {}

function support.call(name, fields)
  fields = fields or {}
  fields.role, fields.prompt = fields.role or "review", fields.prompt or "Go."
  return agent.call(agent.choose(fields.role, { agent = name }), fields)
end

-- The command line of the last call, as one string.
function support.argv(t)
  return table.concat(t.calls[#t.calls].argv, " ")
end

-- The reply, with no waits or second tries, of a CLI that behaves as `behaviour` says.
function support.replay(t, name, behaviour, fields)
  t.agent(behaviour)
  fields = fields or {}
  fields.role, fields.prompt = "review", "Go."
  local chosen = agent.choose("review", { agent = name })
  return require("wf.agent.process").run(chosen, fields, fields.conversation or {})
end

-- Adds the workflow `ask`, which makes `--calls` calls and returns the last answer.
function support.add_workflow(t)
  t.commit({
    [".wf/workflows/ask.lua"] = [[
      local agent = require("agent")
      return { args = { agent.args, { "--calls", type = "integer", default = 1 } }, run = function(args)
        local chosen, reply = agent.choose("review", args), nil
        for _ = 1, args.calls do
          reply = agent.call(chosen, { role = "review", prompt = "Go." })
        end
        return reply.text
      end }]],
  })
end

-- A plan whose phases depend on nothing.
function support.add_plan(t, phases)
  local parts = {}
  for id = 1, phases do
    parts[id] = ("### Phase %d: Part\ndependencies: []\n\n- [ ] Do it\n"):format(id)
  end
  t.commit({ ["plan.md"] = table.concat(parts, "\n") })
end

-- A scripted reply that builds the phase, with `fields` besides.
function support.builds(fields)
  return function(call)
    local reply = { text = "<phase-status>done</phase-status>", files = { [call.phase .. ".txt"] = "" } }
    for name, value in pairs(fields or {}) do
      reply[name] = value
    end
    return reply
  end
end

support.TOOLS = { { name = "note", description = "Notes something", run = print } }

return support
