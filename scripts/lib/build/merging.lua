-- Bringing a lane's work into the checkout, one phase at a time.

local acceptance = require("build.acceptance")
local checkout = require("build.checkout")
local checks = require("checks")
local gates = require("build.gates")
local git = require("git")
local list = require("list")
local parking = require("build.parking")
local records = require("build.records")
local trees = require("build.tree")
local turns = require("wf.turns")
local verdicts = require("build.verdict")

local merging = {}

local PATHS_PER_COMMAND = 500
local take_turn = turns.new()

---Parks whatever is in the lane and moves it to `head`.
---@param build build.Build
---@param lane build.Tree
---@param head string
function merging.update(build, lane, head)
  parking.park(build, lane, true)
  git.run(trees.dir(lane), { "checkout", "--quiet", "--force", "--detach", head })
  trees.settle(lane)
end

---The person's files, ignored ones too, that moving the checkout from `base` to `work` would overwrite.
---@param main build.Tree
---@param base string
---@param work string
---@return string[]
local function in_the_way(main, base, work)
  local changed = git.changed(wf.run.project, base, work)
  local is_changed, found, present = list.set(changed), {}, {}
  for _, path in ipairs(changed) do
    found[path] = main.apart[path]
    present[#present + 1] = trees.hashes(main, { path })[path] ~= "" and ":(literal)" .. path or nil
    for position in path:gmatch("()/") do
      local above = path:sub(1, position - 1)
      local ok, stat = pcall(wf.fs.stat, above)
      found[above] = not is_changed[above] and (not ok or stat and stat.kind == "file") or found[above]
    end
  end
  for first = 1, #present, PATHS_PER_COMMAND do
    local paths = table.move(present, first, first + PATHS_PER_COMMAND - 1, 1, {})
    for _, path in
      ipairs(git.split(git.run(wf.run.project, list.concat({ "ls-files", "-z", "--others", "--" }, paths))))
    do
      found[path] = not main.residue[path] or found[path]
    end
  end
  return list.keys(found)
end

---Puts the work on top of the checkout's HEAD, checks it there, and records it.
---@param build build.Build
---@param lane build.Tree
---@param phase plan.Phase
---@param verdict build.Verdict
---@return build.Verdict
function merging.land(build, lane, phase, verdict)
  local _ <close> = take_turn()
  local main, record = build.tree, records.of(build, phase.id)
  local status = trees.status(main)
  while status.head ~= record.base.head do
    merging.update(build, lane, status.head)
    local conflicts = parking.take(build, lane, phase.id, verdict.files)
    records.save(build, { phase = phase, tree = lane, lazily = true })
    if conflicts[1] then
      return {
        kind = "merge",
        problem = "the work conflicts with phases that were merged meanwhile, in " .. list.show(conflicts),
      }
    end
    local passed, failure = gates.judge(build, lane, phase.id)
    if failure then
      return { kind = "merge", problem = "after merging with other phases, " .. checks.explain(failure) }
    end
    verdict.passed, status = wf.json.array(passed), trees.status(main)
  end

  verdict.base, verdict.work = status.head, parking.snapshot(build, lane, status.head)
  -- A person may be editing in the checkout all the while.
  main.apart = trees.hashes(main, (checkout.uncommitted(build, status)))
  verdicts.guard_uncommitted(build, phase.id, in_the_way(main, verdict.base, verdict.work))
  return acceptance.record(build, lane, phase, verdict)
end

return merging
