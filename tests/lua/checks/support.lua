-- What the tests of checks share.

local support = {}

function support.plan(...)
  local phases = {}
  for id, verify in ipairs({ ... }) do
    local line = verify ~= "" and ("**Verify**: `%s`\n\n"):format(verify) or ""
    phases[id] = ("### Phase %d: Part %d\n\n- [ ] Write part %d\n\n%s"):format(id, id, id, line)
  end
  return table.concat(phases)
end

function support.done(files)
  return { text = "Did it. <phase-status>done</phase-status>", files = files }
end

function support.worker(call)
  return support.done({ [("phase-%s.txt"):format(call.phase)] = "call " .. call.number })
end

function support.build(t, plan, agent, ...)
  t.commit({ ["plan.md"] = plan })
  t.agent(agent or support.worker)
  return t.run("build", "plan.md", ...)
end

function support.outcomes(run)
  return table.concat(require("list").pluck(run.result.phases, "outcome"), " ")
end

-- Writes the files into a new folder, and returns its name.
function support.folder(t, files)
  local name = "case-" .. #wf.fs.list(".")
  for path, text in pairs(files) do
    t.write({ [name .. "/" .. path] = text })
  end
  return name
end

return support
