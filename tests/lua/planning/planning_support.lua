local support = {}

support.TOPIC = "specs/001_greeting_file"
support.PATH = support.TOPIC .. "/plans/001_greeting_file_plan.md"
support.APPROVE = '<plan-feedback verdict="approve">Sound.</plan-feedback>'

function support.reject(why)
  return ('<plan-feedback verdict="reject">%s</plan-feedback>'):format(why)
end

function support.phase(id, marker)
  local form = "### Phase %d: Part %d [%s]\n\n- [%s] Write part %d\n\n**Verify**: `test -f part-%d.txt`\n"
  return form:format(id, id, marker or "NOT STARTED", marker == "COMPLETE" and "x" or " ", id, id)
end

function support.plan(title, ...)
  return ("# %s\n\n%s"):format(title, table.concat(... and { ... } or { support.phase(1) }, "\n"))
end

---Agents that agree at once; `replies` replaces those of some roles.
function support.agents(t, replies)
  local all = {
    name = "greeting_file",
    research = "The project is empty.",
    analyse = "The cause is a typo.",
    plan = support.plan("First"),
    revise = support.plan("Second"),
    review = support.APPROVE,
    verify = "Verdict: APPROVED",
    fix = "Fixed.",
    implement = function(call)
      return {
        text = "<phase-status>done</phase-status>",
        files = { [("part-%s.txt"):format(call.phase)] = call.number .. "\n" },
      }
    end,
  }
  for role, reply in pairs(all) do
    t.agent(role, replies and replies[role] or reply)
  end
end

function support.roles(calls)
  local roles = {}
  for index, call in ipairs(calls) do
    roles[index] = call.role
  end
  return table.concat(roles, " ")
end

return support
