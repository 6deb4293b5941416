local support = require("support")
local test = require("test")

test("hooks are told of each phase, a failure and the finish", function(t)
  t.commit({
    [".wf/config.lua"] = [[
      local function say(name)
        return function(about) print("hook", name, about.id or about.reason, about.outcome or "") end
      end
      return {
        build = { attempts = 1, stuck_after = 1 },
        hooks = { before_phase = say("before"), after_phase = say("after"), on_failure = say("failure"), on_finish = say("finish") },
      }]],
  })
  local run = support.build(t, support.plan(2), support.except({ ["2"] = support.DONE }))
  local said = {}
  for line in run.output:gmatch("hook\t([^\n]*)") do
    said[#said + 1] = wf.text.trim((line:gsub("\t", " ")))
  end
  t.equal(said, {
    "before 1 pending",
    "after 1 unverified",
    "before 2 pending",
    "failure 2 failed",
    "before 2 failed",
    "failure 2 failed",
    "finish stuck",
  })
end)

test("an error in the last hook fails a run whose work is safe", function(t)
  t.commit({ [".wf/config.lua"] = 'return { hooks = { on_finish = function() error("no mail") end } }' })
  local run = support.build(t, support.plan(1))
  t.like(run, { code = 1, error = { message = "no mail", file = ".wf/config.lua" } })
  t.equal(support.committed(t), "1")
end)
