local support = require("support")
local test = require("test")

for _, signal in ipairs({ "INT", "KILL" }) do
  test(("after SIG%s the attempt goes on with its work, and its marks count for nothing"):format(signal), function(t)
    local run = support.build(t, support.plan(2), {
      support.worker,
      function()
        support.edit_plan("Part 2 [NOT STARTED]", "Part 2 [COMPLETE]")
        return { files = { half = "", [".wf-tmp-abc123"] = "" }, interrupt = signal }
      end,
      support.DONE,
    })
    t.equal(run.code, signal == "INT" and 130 or nil)
    run = t.run("build", "plan.md")
    t.contains(run.calls[1].prompt, "An earlier try was interrupted")
    t.equal(support.outcomes(run), "1:unverified:1 2:unverified:1")
    t.equal(t.sh("git ls-files ':!.wf'"), "half\nphase-1.txt\nplan.md")
  end)
end

for _, hook in ipairs({ "pre-commit", "post-commit" }) do
  test(("a kill in the %s hook leaves one commit and no further call"):format(hook), function(t)
    t.commit({ ["plan.md"] = support.plan(1) })
    t.write({ [".git/hooks/" .. hook] = '#!/bin/sh\nrm "$0"; kill -9 "$WF_TEST_PID"; exit 1' })
    t.agent({ support.worker })
    t.equal(t.run("build", "plan.md").code, nil)
    local run = t.resume()
    t.equal({ support.outcomes(run), support.committed(t) }, { "1:unverified:1", "1" })
    t.equal(run.result.phases[1].commit, t.sh("git rev-parse HEAD"))
  end)
end

test("a new run does not believe the marks that a killed run's agent left", function(t)
  support.build(t, support.plan(1), function()
    support.edit_plan("Part 1 [NOT STARTED]", "Part 1 [COMPLETE]")
    return { interrupt = "KILL" }
  end)
  t.agent(support.worker)
  t.equal(support.called(t.run("build", "plan.md", "--restart")), "1")
end)

test("a commit that a person makes during a stop is never parked", function(t)
  t.settings({ build = { attempts = 1, stuck_after = 1 } })
  support.build(t, support.plan(1), { { interrupt = "INT" }, { error = "failed", files = { half = "" } } })
  t.commit({ mine = "" }, "Mine")
  t.equal(t.resume().reason, "stuck")
  t.equal(t.sh("git log -1 --format=%s; ls"), "Mine\nmine\nplan.md")
end)

test("a phase that a person finishes during a stop is not built again", function(t)
  support.build(t, support.plan(2), { { files = { half = "" }, interrupt = "INT" }, support.worker })
  support.edit_plan("Part 1 [NOT STARTED]", "Part 1 [COMPLETE]")
  t.commit()
  t.equal(support.called(t.resume()), "2")
end)

test("wf pause lets the phase in hand finish", function(t)
  local run = support.build(t, support.plan(2), { { text = support.DONE, sh = "touch one; wf pause" }, support.worker })
  t.like(run, { code = 3, reason = "user_abort" })
  t.equal(support.committed(t), "1")
  t.equal(support.called(t.resume()), "2")
end)
