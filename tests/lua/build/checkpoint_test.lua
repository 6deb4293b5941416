local support = require("support")
local test = require("test")

local function checkpoint_with(fields)
  local document = { version = "2.1", timestamp = "now", plan_path = "plan.md", iteration = 1, max_iterations = 5 }
  for name, value in pairs(fields) do
    document[name] = value or nil
  end
  return wf.json.encode(document)
end

test("each fault of a checkpoint is named", function(t)
  for text, problem in pairs({
    ["{"] = "JSON",
    ["7"] = "not a JSON object",
    [checkpoint_with({ version = "3.0" })] = "its version is 3.0",
    [checkpoint_with({ timestamp = false })] = "it has no `timestamp`",
    [checkpoint_with({ schema_version = "2.1" })] = "it has no `checkpoint_id`",
    [checkpoint_with({ iteration = 1.5 })] = "must be whole numbers",
    [checkpoint_with({ max_iterations = -1 })] = "must be whole numbers",
    [checkpoint_with({ iteration = 6 })] = "past its limit of 5",
  }) do
    t.write({ file = text })
    t.contains(select(2, require("wf.build.checkpoint").read("file")), problem)
  end
end)

test("the shell tools' strings are read as lists and as nothing", function(t)
  t.write({ file = checkpoint_with({ work_remaining = "phase_2, phase_3", continuation_context = "null" }) })
  t.equal(
    { require("wf.build.checkpoint").read("file") },
    { { plan_path = "plan.md", iteration = 1, max_iterations = 5, work_remaining = { "phase_2", "phase_3" } } }
  )
end)

test("a checkpoint whose files are gone is not loaded", function(t)
  local checkpoint = require("wf.build.checkpoint")
  t.write({ file = checkpoint_with({ continuation_context = "summary.md" }) })
  t.equal(checkpoint.load("file"), nil)
  t.write({ ["plan.md"] = "" })
  t.equal(checkpoint.load("file"), nil)
  t.write({ ["summary.md"] = "" })
  t.like(checkpoint.load("file"), { iteration = 1 })
end)

test("another tool's checkpoint passes on its plan, its count and its summary", function(t)
  t.commit({
    ["plan.md"] = support.plan(1),
    ["summary.md"] = "The parser is half done.",
    ["old.json"] = checkpoint_with({ iteration = 5, continuation_context = "summary.md" }),
  })
  t.agent(support.worker)
  local run = t.resume("old.json")
  t.like(run, { status = "done", result = { iterations = 6 } })
  t.contains(run.calls[1].prompt, "The parser is half done.")
end)

test("a checkpoint that names no plan, or one outside the project, is refused", function(t)
  t.commit({ ["broken.json"] = "{", ["far.json"] = checkpoint_with({ plan_path = "/elsewhere/plan.md" }) })
  t.commit({ ["other.json"] = checkpoint_with({ plan_path = t.dir .. "/support.lua" }) })
  for words, message in pairs({
    [{}] = "which plan?",
    [{ "--resume", "broken.json" }] = "is of no use",
    [{ "--resume", "far.json" }] = "/elsewhere/plan.md, does not exist",
    [{ "--resume", "other.json" }] = "outside this project",
  }) do
    local run = t.run("build", words)
    t.equal(run.code, 2)
    t.contains(run.output, message)
  end
end)

test("a halt exports a checkpoint, and a resume needs neither it nor the summary", function(t)
  t.settings({ context = { window = 40000 } })
  local run = support.build(t, support.plan(2), nil, "--on-threshold", "halt")
  t.like(run, { code = 0, status = "paused", reason = "context_threshold" })
  local exported = wf.json.decode(wf.fs.read(run.result.checkpoint))
  t.like(
    exported,
    { version = "2.1", iteration = 1, work_remaining = { "phase_2" }, halt_reason = "context_threshold" }
  )

  wf.fs.remove(exported.continuation_context)
  run = t.resume()
  t.contains(run.output, "Falling back to what the plan says")
  t.contains(run.errors, { error_type = "state_error" })
  t.equal({ run.status, support.called(run) }, { "done", "2" })
end)
