local test = require("test")

local NOTES = "# Faster start\n\nCache the index, {{ then }} load it lazily.\n"
local PLAN = "# Faster start\n\n### Phase 1: Cache\n- [ ] Cache\n\n**Verify**: `test -f cache`\n"

test("the plan is written beside the document, shown, and not built", function(t)
  t.commit({ ["docs/notes.md"] = NOTES })
  t.agent(function(call)
    return { text = call.number == 1 and PLAN:gsub("test %-f cache", "true") or PLAN }
  end)
  local run = t.run("import", "docs/notes.md")
  t.like(run, { code = 0, result = { plan = "docs/notes.phases.md", source = "docs/notes.md" } })
  t.contains(run.calls[1].prompt, NOTES)
  t.contains(run.calls[2].prompt, "the check `true` cannot fail")
  t.contains(run.output, "0 of 1 phases done")
  t.contains(run.output, "wf build docs/notes.phases.md")
  t.equal({ wf.fs.read("docs/notes.phases.md"), t.sh("git status --short") }, { PLAN, "?? docs/notes.phases.md" })
end)

test("nothing is overwritten, and no agent is called for what cannot be imported", function(t)
  t.commit({ ["notes.md"] = NOTES, ["notes.phases.md"] = "Mine.\n", ["empty.md"] = "\n", ["dir/a"] = "" })
  t.agent({ text = PLAN })
  for path, message in pairs({ ["notes.md"] = "notes.phases.md exists", ["empty.md"] = "is empty", dir = "is a folder" }) do
    local run = t.run("import", path)
    t.like(run, { code = 2, calls = {} })
    t.contains(run.output, message)
  end
  t.equal(t.run("import", "notes.md", "--output", "other.md").code, 0)
  t.equal({ wf.fs.read("other.md"), wf.fs.read("notes.phases.md") }, { PLAN, "Mine.\n" })
end)
