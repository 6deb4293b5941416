-- Workflows that run tasks, and agents for them.

local list = require("list")

local support = {}

support.DONE = "Did it. <phase-status>done</phase-status>"

local WORKFLOW = [[
local agent, task, worktree = require("agent"), require("wf.task"), require("wf.worktree")
local function spec(id, more)
  local fields = { id = id, title = "Part " .. id, prompt = "Write it", checks = { "test -f " .. id .. ".txt" } }
  for name, value in pairs(more or {}) do fields[name] = value end
  return fields
end
return { args = { agent.args }, run = function(args) %s end }]]

function support.does(command)
  return { text = support.DONE, sh = command }
end

support.WORKER = support.does('echo "$WF_ATTEMPT" > "$WF_PHASE.txt"')

-- Runs `body` as the workflow `mine`.
function support.run(t, body, agent, ...)
  t.commit({ [".wf/workflows/mine.lua"] = WORKFLOW:format(body) })
  t.agent(agent or support.WORKER)
  return t.run("mine", ...)
end

function support.outcomes(results)
  return table.concat(list.pluck(results, "outcome"), " ")
end

-- The subjects of wf's commits, oldest first.
function support.history(t)
  return (t.sh("git log --reverse --grep=Wf-Run --format=%s"):gsub("\n", ", "))
end

function support.is_tidy(t)
  t.equal(t.sh("git status --short; git worktree list | wc -l"), "1")
end

function support.configure(t, settings)
  t.commit({ [".wf/config.lua"] = "return " .. settings })
end

-- Builds a plan of `count` phases, each of which must write its file.
function support.build(t, count, agent, ...)
  local phases = {}
  for id = 1, count do
    phases[id] = ("### Phase %d: Part\n\n- [ ] Do it\n\n**Verify**: `test -f %d.txt`\n\n"):format(id, id)
  end
  t.commit({ ["plan.md"] = table.concat(phases) })
  t.agent(agent or support.WORKER)
  return t.run("build", "plan.md", ...)
end

return support
