-- What the tests of lanes share.

local support = {}

support.DONE = "Did it. <phase-status>done</phase-status>"

function support.does(command)
  return { text = support.DONE, sh = command }
end

-- A phase for each item, which holds the lines under its heading.
function support.plan(...)
  local text = "# Plan\n\n"
  for id, lines in ipairs({ ... }) do
    text = text .. ("### Phase %d: Part %d [NOT STARTED]\n%s\n\n- [ ] Write part %d\n\n"):format(id, id, lines, id)
  end
  return text
end

function support.verify(command)
  return ("\n**Verify**: `%s`"):format(command)
end

function support.build(t, plan, agent, ...)
  t.commit({ ["plan.md"] = plan })
  t.agent(agent or support.does("echo work > phase-$WF_PHASE"))
  return t.run("build", "plan.md", "--jobs", 2, ...)
end

function support.committed(t)
  return t.sh("git log --format= --name-only -- ':!.wf' | sort -u | xargs")
end

return support
