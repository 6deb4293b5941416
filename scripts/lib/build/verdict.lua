-- Weighing a claim against the evidence.

local checks = require("checks")
local gates = require("build.gates")
local git = require("git")
local list = require("list")
local records = require("build.records")
local trees = require("build.tree")

local verdicts = {}

---@class build.Verdict
---@field kind "accept"|"reject"|"merge"|"partial"|"blocked" `merge` sends it back through no fault of the agent's.
---@field outcome build.Outcome? For `accept`.
---@field files string[]?
---@field passed string[]? The checks that passed.
---@field problem string? For `reject` and `merge`; the first line is the headline.
---@field question string? For `blocked`.
---@field acceptable boolean?
---@field work string? A commit of the work, on its way from a lane to the checkout.
---@field base string? What that commit starts from.

---@class build.Evidence
---@field phase plan.Phase
---@field dir string The work tree, with the phase's work in it.
---@field base string? The commit that the phase started from.
---@field files string[]
---@field record build.Record
---@field tree build.Tree

---A further condition on a phase whose checks have passed. It returns what is wrong, if anything is.
---@alias build.Judge fun(build: build.Build, evidence: build.Evidence): string?

---@param id string
---@param problem string
---@return build.Verdict
local function reject(id, problem)
  wf.errors.record({
    type = "validation_error",
    message = ("phase %s: %s"):format(id, problem:match("[^\n]*")),
    source = "claim",
    context = { phase = id },
  })
  return { kind = "reject", problem = problem }
end

---@param tree build.Tree
---@param record build.Record
---@param changes build.Changes
---@return string?
local function damage(tree, record, changes)
  local dir, base = trees.dir(tree), record.base --[[@as build.Base]]
  local unresolved = list.filter(record.conflicts or {}, function(path)
    local ok, text = pcall(wf.fs.read, dir .. "/" .. path)
    return ok and ("\n" .. text):find("\n<<<<<<< ", 1, true)
  end)
  local is_nested = list.set(tree.nested or {})
  local nested = list.filter(changes.files, function(path)
    return is_nested[path]
  end)
  if changes.unmerged or unresolved[1] then
    return "a merge conflict is not resolved"
      .. (unresolved[1] and ": markers remain in " .. list.show(unresolved) or "")
  elseif tree.commits and changes.submodules[1] then
    return ("the changes inside the submodule %s would be in no commit; commit them there"):format(
      list.show(changes.submodules)
    )
  elseif tree.commits and nested[1] then
    return ("%s is a git repository of its own, so its files would be in no commit; remove its .git, ignore it, or make it a submodule"):format(
      list.show(nested)
    )
  elseif tree.commits and changes.branch ~= base.branch then
    return ("HEAD has left %s and lacks its commits; go back there with your work"):format(base.branch or base.head)
  elseif tree.commits and not (changes.head and git.descends(dir, base.head, changes.head)) then
    return ("HEAD no longer descends from %s, so earlier work would be lost; put your work on top of that commit"):format(
      base.head
    )
  end
end

---@param build build.Build
---@param tree build.Tree
---@param record build.Record
---@param changes build.Changes
---@param id string
---@return build.Verdict
local function weigh_partial(build, tree, record, changes, id)
  local before = record.progress
  record.progress = trees.fingerprint(tree, changes)
  if #changes.files == 0 or record.progress == before then
    return reject(id, "the agent claimed partial progress, but no file changed")
  end
  build.state.progressed = true
  return { kind = "partial" }
end

---Says what the tree holds that will be in no commit.
---@param build build.Build
---@param tree build.Tree
---@param changes build.Changes
---@param id string
local function report_left_out(build, tree, changes, id)
  if tree.exposed then
    records.notice(build, "no longer ignored by git, and left out of the commits: " .. list.show(tree.exposed))
  end
  if tree.commits and changes.left_inside[1] then
    records.notice(build, "changes inside these repositories are in no commit: " .. list.show(changes.left_inside))
  end
  for _, path in ipairs(tree.lane and changes.ignored or {}) do
    local edited = trees.dir(tree) .. "/" .. path
    if build.plan.texts[path] and wf.fs.exists(edited) then
      local copy = ("%s/plan-edits/%s/%s"):format(wf.run.dir, wf.text.hash(id):sub(1, 8), path)
      wf.fs.write(copy, wf.fs.read(edited))
      wf.log(("  phase %s edited its lane's copy of the plan, which is not merged; it is kept in %s"):format(id, copy))
    end
  end
end

---The run's recording has copies of the files that were uncommitted at its start.
---@param build build.Build
---@param paths string[]
local function point_to_copies(build, paths)
  local directory, by_hash = wf.run.dir .. "/files/", {}
  for _, name in ipairs(wf.fs.exists(directory) and wf.fs.list(directory) or {}) do
    by_hash[wf.fs.hash(directory .. name)] = directory .. name
  end
  for _, path in ipairs(paths) do
    local copy = by_hash[build.tree.apart[path]]
    if copy then
      records.notice(build, ("your version of %s is kept in %s"):format(path, copy))
    end
  end
end

---Stops for a person if the phase changed a file that has their uncommitted changes.
---@param build build.Build
---@param id string
---@param touched string[]
---@param base string? Given if the agent has made commits since then.
function verdicts.guard_uncommitted(build, id, touched, base)
  local theirs = list.filter(touched, function(path)
    return not path:find("^%.wf/")
  end)
  if theirs[1] then
    point_to_copies(build, theirs)
    wf.pause({
      message = ("phase %s touched %s, where you had uncommitted changes"):format(id, list.show(theirs)),
      hint = base
          and ("wf resume, once you have looked; the agent's own commits may hold them, and `git reset %s` takes those back"):format(
            base:sub(1, 12)
          )
        or "wf resume, once you have looked; what you leave uncommitted there stays out of every commit",
    })
  end
end

---@param build build.Build
---@param tree build.Tree
---@param phase plan.Phase
---@return build.Verdict
function verdicts.weigh(build, tree, phase)
  local id, record = phase.id, records.of(build, phase.id)
  local claim = record.claim --[[@as build.Claim]]
  local changes = trees.changes(tree, record.base, build.known.paths)
  if
    tree.commits
    and changes.head
    and changes.branch ~= record.base.branch
    and trees.reattach(tree, record.base, changes.head)
  then
    wf.log(
      ("  the agent went to %s; its work stays on %s"):format(
        changes.branch or "a detached HEAD",
        record.base.branch or "a detached HEAD"
      )
    )
    changes = trees.changes(tree, record.base, build.known.paths)
  end
  report_left_out(build, tree, changes, id)
  record.head = changes.head
  verdicts.guard_uncommitted(
    build,
    id,
    tree.lane and {} or changes.touched,
    changes.head ~= record.base.head and record.base.head or nil
  )

  if claim.status == "error" then
    return { kind = "reject", problem = ("the agent failed: %s"):format(claim.text) }
  elseif claim.status == "none" then
    return reject(id, "the agent gave no phase-status tag, though it was asked twice")
  elseif claim.status == "blocked" then
    return {
      kind = "blocked",
      question = claim.text ~= "" and claim.text or "The agent gave no reason. How should it go on?",
    }
  elseif claim.status == "partial" then
    return weigh_partial(build, tree, record, changes, id)
  elseif claim.status == "done" and not changes.any and not build.agent.adapter.scripted then
    return reject(
      id,
      "the agent claimed to be done, but nothing changed apart from the plan and any files that git ignores"
    )
  elseif claim.status == "no-change" and claim.text == "" and not changes.any then
    return reject(id, "the agent claimed that no change was needed, but gave no reason")
  end

  local problem = damage(tree, record, changes)
  if problem then
    return reject(id, problem)
  end
  local passed, failure = gates.judge(build, tree, id)
  if not changes.any and (failure or passed[1]) then
    trees.settle(tree) -- What the checks left must not pass for the next attempt's work.
  end
  if failure then
    return { kind = "reject", problem = checks.explain(failure) }
  end
  local unchanged = claim.status == "no-change" and not changes.any
  if unchanged and not passed[1] and not record.approved then
    return {
      kind = "blocked",
      acceptable = true,
      question = "The agent says that nothing needs changing, and no check has confirmed it: " .. claim.text,
    }
  end
  local evidence = {
    phase = phase,
    dir = trees.dir(tree),
    base = record.base.head,
    files = changes.files,
    record = record,
    tree = tree,
  }
  for _, judge in ipairs(build.judges) do
    problem = judge(build, evidence)
    if problem then
      return reject(id, problem)
    end
  end
  local outcome = unchanged and "unchanged" or passed[1] and "verified" or "unverified"
  return { kind = "accept", outcome = outcome, files = wf.json.array(changes.files), passed = wf.json.array(passed) }
end

return verdicts
