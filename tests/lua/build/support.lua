-- Plans and agents that the tests of the build share.

local support = {}

support.FREE = "dependencies: []"
support.DONE = "Did it. <phase-status>done</phase-status>"

function support.claim(status, words)
  return ("%s <phase-status>%s</phase-status>"):format(words or "", status)
end

-- A phase with one task. `lines` stand under its heading.
function support.phase(id, lines, marker)
  return ("### Phase %s: Part %s [%s]\n%s\n\n- [ ] Write part %s\n\n"):format(
    id,
    id,
    marker or "NOT STARTED",
    lines or "",
    id
  )
end

function support.plan_of(phases)
  return "# Plan\n\n- **Status**: [NOT STARTED]\n\n" .. table.concat(phases)
end

-- `count` phases, each after the one before, or with `lines` under each heading.
function support.plan(count, lines)
  local phases = {}
  for id = 1, count do
    phases[id] = support.phase(id, lines)
  end
  return support.plan_of(phases)
end

-- Does each phase by writing a file.
function support.worker(call)
  return { text = support.DONE, files = { [("phase-%s.txt"):format(call.phase)] = "call " .. call.number } }
end

-- The worker, except for the phases that `special` has a reply for.
function support.except(special)
  return function(call)
    local reply = special[call.phase] or support.worker
    return type(reply) == "function" and reply(call) or reply
  end
end

-- Each phase of a run as `ID:OUTCOME:ATTEMPTS`.
function support.outcomes(run)
  local parts = {}
  for index, phase in ipairs(run.result.phases) do
    parts[index] = ("%s:%s:%d"):format(phase.id, phase.outcome, phase.attempts)
  end
  return table.concat(parts, " ")
end

-- The phase of each call.
function support.called(run)
  return table.concat(require("list").pluck(run.calls, "phase"), " ")
end

-- The phase of each commit that has one, oldest first.
function support.committed(t)
  return (t.sh("git log --reverse --format='%(trailers:key=Wf-Phase,valueonly)'"):gsub("%s+", " "))
end

-- Commits the plan, scripts the agent (the worker by default) and builds.
function support.build(t, plan, agent, ...)
  t.commit({ ["plan.md"] = plan })
  t.agent(agent or support.worker)
  return t.run("build", "plan.md", ...)
end

-- Replaces the first `old` in the plan, as a person or an agent might.
function support.edit_plan(old, new)
  local text = wf.fs.read("plan.md")
  local from, to = text:find(old, 1, true)
  wf.fs.write("plan.md", text:sub(1, assert(from, old) - 1) .. new .. text:sub(to + 1))
end

-- The worker, after `fn` has done something else.
function support.after(fn)
  return function(call)
    fn(call)
    return support.worker(call)
  end
end

-- A shell command that waits until the checkout has a commit of phase `id`. It works from a lane too.
function support.await_commit(id)
  return ("until git log main | grep -q 'Wf-Phase: %s$'; do sleep 0.02; done"):format(id)
end

return support
