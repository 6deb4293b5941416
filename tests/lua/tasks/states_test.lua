local support = require("support")
local test = require("test")

local WORKER, build, does = support.WORKER, support.build, support.does
local AFTER_TEST = 'test = { "debug", "mine" }, mine = { "document", "test" }'

local function add_state(t, body, transitions)
  local settings = "{ machine = { transitions = { %s }, states = { mine = function(build, dir) %s end } } }"
  support.configure(t, settings:format(transitions or AFTER_TEST, body))
end

local function states(ran)
  return table.concat(
    require("list").map(ran.events, function(event)
      return event.type == "state" and event.data.to
    end),
    " "
  )
end

for jobs = 1, 2 do
  test("what a state changes lands in turn with its tasks, under the project's checks, with jobs " .. jobs, function(t)
    add_state(
      t,
      [[wf.fs.write(dir .. "/before", "")
      require("wf.task").each({ { id = "x", title = "X", prompt = "x", checks = { "test -f before" } } }, { jobs = 2 })
      wf.fs.write(dir .. "/bad", wf.fs.read(dir .. "/x.txt"))]]
    )
    local ran = build(t, 1, { WORKER, WORKER, does("mv bad good") }, "--check", "test ! -e bad", "--jobs", jobs)
    t.equal({ ran.code, states(ran) }, { 0, "implement test mine document complete" })
    local own = "Changes of the state mine"
    t.equal(support.history(t), ("Phase 1: Part, %s, X, %s"):format(own, own))
    t.like(ran.calls[3], { role = "fix" })
    t.equal(t.sh("git show HEAD:good"), "1")
    support.is_tidy(t)
  end)

  test("a state is taken up again after a kill, and not once it has finished, with jobs " .. jobs, function(t)
    add_state(
      t,
      [[wf.exec({ "sh", "-c", 'echo run >> "$TMPDIR/visits"' })
      require("wf.task").run({ id = "x", title = "X", prompt = "x" })
      wf.fs.write(dir .. "/late", "")
      wf.exec({ "sh", "-c", 'mkdir "$TMPDIR/once" && kill -9 $WF_TEST_PID' })
      wf.exec({ "rm", dir .. "/1.txt" })]]
    )
    t.equal(
      build(
        t,
        1,
        { WORKER, { interrupt = "KILL" }, WORKER, { interrupt = "KILL" }, does("touch 1.txt") },
        "--jobs",
        jobs
      ).code,
      nil
    )
    t.equal({ t.resume().code, t.resume().code }, {})
    local ran = t.resume()
    t.equal({ ran.code, #ran.calls, t.sh('wc -l < "$TMPDIR/visits"') }, { 0, 1, "3" })
    t.equal(t.sh("git ls-files 1.txt late x.txt | xargs"), "1.txt late x.txt")
    support.is_tidy(t)
  end)
end

test("a state chooses what follows, and one that always goes back is stopped", function(t)
  add_state(t, 'if build.plan.path == "plan.md" and not wf.run.resumed then return "test" end')
  t.contains(build(t, 1).output, "has come to the state mine 20 times")
  t.equal(t.resume().code, 0)
end)

test("on another visit a state's task is done anew", function(t)
  add_state(
    t,
    [[local result = require("wf.task").run({ id = "x", title = "X", prompt = "x" })
    return wf.fs.read("x.txt") == "once\n" and "test" or nil]]
  )
  local ran = build(t, 1, { WORKER, does("echo once > x.txt"), does("echo twice > x.txt") })
  t.equal({ ran.code, support.history(t) }, { 0, "Phase 1: Part, X, X" })
  t.contains(ran.output, "  task x (unverified)")
end)

test("a copy of the workflow may have a state that the bundled ones lack", function(t)
  local copy = t.fixture("../../../scripts/workflows/build.lua"):gsub("STATES = {\n", "%0  mine = function() end,\n")
  t.commit({ [".wf/workflows/build.lua"] = copy })
  t.contains(t.wf("check").output, "never come to `mine`")
  local lead =
    'local transitions = require("machine").transitions transitions.test[2], transitions.mine = "mine", { "document" }\n'
  t.commit({ [".wf/workflows/build.lua"] = lead .. copy })
  t.equal({ t.wf("check").code, states(build(t, 1)) }, { 0, "implement test mine document complete" })
end)

test("a state may come before the phases, in ralph too", function(t)
  add_state(t, 'wf.fs.write("first", "")', 'initialize = { "research", "mine" }, mine = { "implement" }')
  local task = "<tasks><task type='auto'><name>A</name></task></tasks>"
  t.commit({ [".planning/phases/01-a/01-01-PLAN.md"] = "---\nphase: 01-a\nplan: 01\n---\n" .. task })
  t.agent(does("cat first; touch a; echo Done > .planning/phases/01-a/01-01-SUMMARY.md"))
  local ran = t.run("ralph")
  t.equal({ ran.code, states(ran) }, { 0, "mine implement test document complete" })
end)

test("changes that stay red fail the run and are parked, and the resume mends them", function(t)
  add_state(t, 'wf.fs.write("bad", "")')
  local ran = build(t, 1, WORKER, "--check", "test ! -e bad", "--set", "build.attempts=1")
  t.contains(ran.output, "what the state mine changed is not accepted")
  support.is_tidy(t)
  t.agent(does("mv bad good"))
  t.equal({ t.resume().code, t.sh("git ls-files good") }, { 0, "good" })
end)

test("the table can leave states out, but never the final checks", function(t)
  support.configure(t, '{ machine = { transitions = { implement = { "complete" }, test = { "document" } } } }')
  local ran = build(t, 2, { WORKER, does("mv 1.txt 2.txt") })
  t.equal({ ran.code, states(ran) }, { 1, "implement complete" })
  t.contains(ran.output, "0 rounds of debugging")
end)

test("an error in a state stops the run, and so does an answer that is no state", function(t)
  add_state(t, 'wf.fs.write("half", "") return wf.run.resumed and 1 or wf.fail("Not today")')
  t.contains(build(t, 1).output, "Not today")
  t.contains(t.resume().output, "returned a number")
end)

test("a hook cannot start a task in the middle of a build", function(t)
  support.configure(
    t,
    '{ hooks = { after_phase = function() require("wf.task").run({ id = "x", title = "X", prompt = "x" }) end } }'
  )
  t.contains(build(t, 1).output, "call it in a state of your own")
end)

test("a table that cannot work is refused before any work, and by wf check", function(t)
  for machine, said in pairs({
    ['transitions = { test = { "debug", "mine" }, mine = { "document" } }'] = "`mine` has no function",
    ['transitions = { test = { "debug", "mine" } }, states = { mine = print }'] = "no way leads from `mine`",
    ['transitions = { test = { "debug", "implement" } }'] = "no way leads from",
    ['transitions = { test = { "document", "mine" }, mine = { "document" } }, states = { mine = print }'] = "never come to `mine`",
    ['transitions = { initialize = { "test" } }'] = "never come to `implement`",
    ['transitions = { mine = "document" }'] = "is no list",
    ['states = { mine = "lint" }'] = "is no function",
    ["states = { implement = print }"] = "cannot be replaced",
  }) do
    support.configure(t, "{ machine = { " .. machine .. " } }")
    for _, ran in ipairs({ build(t, 1), t.wf("check") }) do
      t.like(ran, { code = 2, calls = {} })
      t.contains(ran.output, said)
    end
  end
end)

test("states that only another workflow uses do not concern a build", function(t)
  support.configure(
    t,
    '{ machine = { transitions = { initialize = { "implement", "lint" }, lint = { "complete" } } } }'
  )
  t.equal(build(t, 1).code, 0)
end)
