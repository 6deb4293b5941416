local list = require("list")
local support = require("support")
local test = require("test")

local PLAN = "### Phase 1: Part\n\n- [ ] Do it\n"
local RISK = { type = "object", required = { "risk" }, properties = { risk = { type = "integer" } } }

local function add(t, name, body, top)
  local text = "%s return { args = { require('agent').args }, run = function(args) %s end }"
  t.commit({ [(".wf/workflows/%s.lua"):format(name)] = text:format(top or "", body) })
end

test("a call inherits the agent and the model, unless it names an agent of its own", function(t)
  add(
    t,
    "ask",
    "local agent = require('agent') agent.call(agent.choose('review', args), { role = 'review', prompt = '?' })"
  )
  t.commit({ [".wf/workflows/between.lua"] = 'return { run = function() wf.call("ask") end }' })
  add(
    t,
    "mine",
    'wf.call("between") wf.call("ask", { "--model", "b" }) wf.call("ask", { "--agent", "gemini" }, { key = "2" })'
  )
  t.agent("Yes.")
  local used = list.map(t.run("mine", "--agent", "codex", "--model", "a").calls, function(call)
    return ("%s %s"):format(call.program, call.model)
  end)
  t.equal(used, { "codex a", "codex b", "gemini nil" })
end)

test("a call takes settings, which end with it", function(t)
  local show =
    "local c = require('context') return { c.base, c.window, require('agents.claude') and require('checks').configured[1] }"
  add(t, "show", show)
  add(
    t,
    "mine",
    [[local settings = { context = { base = 1 }, checks = { "true" }, claude = { price = 9 } }
    return { wf.call("show", { "--set", "context.window=2" }, { settings = settings }), wf.call("show", {}, { key = "2" }) }]]
  )
  t.equal(t.run("mine").result, { { 1, 2, "true" }, { 20000, 200000 } })
  add(t, "mine", 'wf.call("show", {}, { settings = { context = { bse = 1 } } })')
  t.contains(t.run("mine").output, "did you mean `context.base`?")
end)

test("the hints of a called workflow work from its caller, and from a resume", function(t)
  t.commit({ ["plan.md"] = PLAN })
  add(t, "mine", 'return wf.call("build", { "plan.md", "--check", "false", "--set", "build.debug_rounds=0" })')
  t.write({ notes = "mine" })
  t.agent(support.WORKER)
  t.contains(t.run("mine").output, "pass --allow-dirty")
  t.equal(t.run("mine", "--allow-dirty").code, 1)
  t.equal(t.resume("--check", "true").code, 0)
  t.equal(t.run("mine", "--dry-run").code, 2)
end)

test("a workflow that hides a bundled one can call it, and endless calls are named", function(t)
  t.commit({ ["plan.md"] = PLAN })
  add(t, "outline", 'return #wf.call("outline", { "plan.md" }).phases')
  t.equal(t.run("outline").result, 1)
  add(t, "mine", 'wf.call("mine")')
  t.contains(t.run("mine").output, "calls itself without end")
end)

test("calls in flight share the budget, however deep", function(t)
  add(
    t,
    "mine",
    [[local agent = require("agent")
    local function ask() agent.call(agent.choose("review", args), { role = "review", prompt = "?" }) end
    wf.parallel({ ask, function() wf.parallel({ ask, ask }) end })]]
  )
  t.agent({ sh = 'touch "$TMPDIR/at-$$"; until [ "$(ls "$TMPDIR" | grep -c ^at-)" = 3 ]; do sleep 0.02; done' })
  local sum = 0
  for _, call in ipairs(t.run("mine", "--max-cost", 12).calls) do
    local share = tonumber(table.concat(call.argv, " "):match("%-%-max%-budget%-usd (%S+)"))
    t.equal(share >= 2, true)
    sum = sum + share
  end
  t.equal(sum <= 12.001, true)
end)

test("an answer is read from wherever its JSON stands, and asked for again until it fits", function(t)
  local agent = require("agent")
  local function ask(name, schema)
    return agent.call(
      agent.choose("review", { agent = name }),
      { role = "review", prompt = "Rate it", schema = schema }
    )
  end
  t.agent({ { value = { risk = "high" }, cost = 1 }, { text = 'Not {this}.\n```json\n{"risk": 3}\n```\n', cost = 1 } })
  t.like(ask("claude", RISK), { value = { risk = 3 }, cost = 2 })
  t.like(t.calls[2], { resumed = true })
  t.contains(t.calls[2].prompt, 'at /risk: "high" is not of type "integer"')
  t.contains(t.calls[1].argv, "--json-schema")

  t.agent('I say {"risk": null}.')
  t.equal(ask("codex", RISK).error.kind, "invalid")
  t.lacks(t.calls[5].argv, "--output-schema")
  t.agent({ value = { risk = 1 } })
  ask("codex", { type = "object", additionalProperties = false, required = { "risk" }, properties = RISK.properties })
  t.contains(t.calls[6].argv, "--output-schema")
  t.agent({ value = false })
  t.equal(ask("gemini", { type = "boolean" }).value, false)
  t.raises(function()
    ask("claude", { type = "integr" })
  end, "the schema is not valid")
  t.equal(#t.calls, 7)
end)

test("a tool gets only input that fits its schema", function(t)
  add(
    t,
    "mine",
    ([[local agent, seen = require("agent"), {}
    local tool = { name = "rate", description = "?", schema = wf.json.decode(%q), run = function(input) table.insert(seen, input.risk) end }
    agent.call(agent.choose("review", args), { role = "review", prompt = "?", tools = { tool } })
    return seen]]):format(wf.json.encode(RISK))
  )
  t.agent({ tools = { { name = "rate", input = { risk = "x" } }, { name = "rate", input = { risk = 2 } } } })
  local ran = t.run("mine")
  t.equal(ran.result, { 2 })
  t.like(ran.calls[1].tool_results, { { ok = false }, { ok = true, text = "Done." } })
end)

test("the libraries refuse an unknown option", function(t)
  for _, call in ipairs({
    { require("checks").run, "true", { cdw = "sub" } },
    { require("git").run, ".", { "status" }, { cdw = "sub" } },
    { require("plan").read, "plan.md", { cdw = "sub" } },
  }) do
    t.raises(function()
      call[1](table.unpack(call, 2))
    end, "unknown option `cdw`")
  end
end)

test("a shared folder's workflows and libraries are found, with the files beside them", function(t)
  t.write({
    ["../home/team/lib/rules.lua"] = "return { base = tonumber(wf.fs.read_beside('../base.txt')) }",
    ["../home/team/base.txt"] = "7",
    ["../home/team/workflows/note.txt"] = "beside",
    ["../home/team/workflows/shared.lua"] = [[wf.requires("0.2") return { args = { "name" }, run = function(args)
      return { require("context").base, wf.fs.read_beside(args.name) } end }]],
  })
  support.configure(
    t,
    '{\n-- script_folders = { "no" },\nscript_folders = {\n"~/team", -- "no"\n}, context = require("rules") }'
  )
  t.equal(t.run("shared", "note.txt").result, { 7, "beside" })
  t.contains(t.run("shared", "../../.gitconfig").output, "outside the script's folder")
  support.configure(t, '{ script_folders = { "gone" } }')
  t.contains(t.run("shared").output, "lists gone, which has no workflows/ or lib/")
  support.configure(t, '{ ["script_folders"] = { "~/team" } }')
  t.contains(t.run("outline", "x").output, "it cannot be computed")
end)

test("a script can ask for a later wf", function(t)
  add(t, "mine", "", 'wf.requires("99.1")')
  local ran = t.run("mine")
  t.equal(ran.code, 2)
  t.contains(ran.output, ".wf/workflows/mine.lua needs wf 99.1 or later, and this is wf " .. wf.version)
end)

test("the user's settings may be for another project's workflow, but not misspelt", function(t)
  t.write({ ["../home/.config/wf/config.lua"] = "return { notes = { most = 3 } }" })
  t.equal(t.wf("check").code, 0)
  t.write({ ["../home/.config/wf/config.lua"] = "return { contxt = { base = 3 } }" })
  t.contains(t.wf("check").output, "did you mean `context`?")
end)

test("a script keeps a section of settings whose name wf has taken since", function(t)
  t.commit({ ["plan.md"] = PLAN, [".wf/config.lua"] = "return { commit = { style = 'short' } }" })
  add(
    t,
    "mine",
    'wf.call("build", { "plan.md" }) return own.style',
    'local own = wf.settings("commit", { style = "long" })'
  )
  t.agent(support.WORKER)
  t.equal(t.run("mine").result, "short")
end)
