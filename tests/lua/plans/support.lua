local list = require("list")
local plans = require("plan")

local support = {}

function support.read(t, text, path, options)
  t.write({ [path or "plan.md"] = text })
  return plans.read(path or "plan.md", options or { lenient = true })
end

-- Each phase as ID:STATUS:DONE/TASKS, with <DEPENDENCIES if it states any.
function support.shape(plan)
  return table.concat(
    list.map(plan.phases, function(phase)
      local done = list.filter(phase.tasks, function(task)
        return task.done
      end)
      local needs = phase.depends_on and "<" .. table.concat(phase.depends_on, ",") or ""
      return ("%s:%s:%d/%d%s"):format(phase.id, phase.status, #done, #phase.tasks, needs)
    end),
    " "
  )
end

function support.warnings(plan)
  return table.concat(
    list.map(plan.warnings, function(warning)
      return warning.line .. ": " .. warning.message
    end),
    "\n"
  )
end

-- Completes every open phase, and returns the text of the plan's file.
function support.finish(plan)
  for _, phase in ipairs(plan.order) do
    plans.complete(plan, phase.status ~= "skipped" and phase or nil, { finished = false, account = "Did it." })
  end
  plans.complete(plan, nil, { finished = true })
  return plan.texts[plan.path] and wf.fs.read(plan.path)
end

function support.gsd_plan(fields, tasks)
  return ("---\n%s\n---\n\n<objective>\nBuild a part.\n</objective>\n\n<tasks>\n%s\n</tasks>\n"):format(
    fields,
    tasks or '<task type="auto">\n  <name>Write it</name>\n</task>'
  )
end

support.ROADMAP = [[
# Roadmap

- [ ] **Phase 1: Core** - the engine
- [ ] **Phase 2: Shell** - the interface
- [ ] **Phase 3: Later** - not planned

### Phase 1: Core
**Depends on**: Nothing (first phase)

- [ ] 01-01-PLAN.md - one
- [ ] 01-02-PLAN.md - two
- [ ] 01-03-PLAN.md - three

### Phase 2: Shell
**Depends on**: Phase 1

- [ ] 02-01: four

### Phase 3: Later

- [ ] 03-01: TBD

| Phase | Plans Complete | Status | Completed |
|-------|----------------|--------|-----------|
| 1. Core | 0/3 | Planned | - |
| 2. Shell | 0/1 | Not started | - |
| 3. Later | 0/TBD | Not started | - |
]]

support.STATE = [[
# Project State

## Current Position

Phase: 1 of 3 (Core)
Plan: 0 of 3 in current phase
Status: Ready to execute
Last activity: none

Progress: [----------] 0%

## Next Action

Command: /gsd:execute-phase 1
Description: Execute plan 01-01

## Iteration History

<!-- HISTORY_START -->
<!-- HISTORY_END -->

## Decisions

Status: kept as it is
]]

-- A project in which 01-02 depends on 01-03. `changes` replace or add files below `.planning/`.
function support.gsd_project(t, changes)
  local files = {
    ["ROADMAP.md"] = support.ROADMAP,
    ["STATE.md"] = support.STATE,
    ["phases/01-core/01-01-PLAN.md"] = support.gsd_plan("wave: 1\ndepends_on: []"),
    ["phases/01-core/01-02-PLAN.md"] = support.gsd_plan('wave: 3\ndepends_on: ["01-01", "01-03"]'),
    ["phases/01-core/01-03-PLAN.md"] = support.gsd_plan("wave: 1\ndepends_on: []"),
    ["phases/02-shell/02-01-PLAN.md"] = support.gsd_plan("wave: 1\ndepends_on: []"),
  }
  for path, text in pairs(changes or {}) do
    files[path] = text
  end
  local placed = {}
  for path, text in pairs(files) do
    placed[".planning/" .. path] = text or nil
  end
  t.commit(placed)
end

return support
