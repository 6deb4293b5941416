-- Noticing when an agent that was only to read has changed files.

local agent = require("agent")
local list = require("list")
local trees = require("build.tree")

local watch = {}

---The adapters that enforce `read_only`. While one of those works, a change is a person's.
local ENFORCING = list.set({ "claude", "codex", "gemini" })

---How the checkout stands, or a build's lane.
---@param lane integer?
---@return table<string, string>
function watch.snapshot(lane)
  local tree = {
    key = lane and "lane-" .. lane or "checkout",
    lane = lane,
    git = list.set(wf.fs.list("."))[".git"] and wf.which("git") ~= nil,
  }
  ---@cast tree build.Tree
  local status = trees.status(tree)
  local hashes = trees.hashes(tree, status.paths)
  hashes["git's HEAD"] = status.head
  return hashes
end

---What has changed since a snapshot.
---@param before table<string, string>
---@param lane integer?
---@return string[]
function watch.changes(before, lane)
  local after = watch.snapshot(lane)
  return list.filter(list.keys(list.set(list.concat(list.keys(before), list.keys(after)))), function(path)
    return before[path] ~= after[path]
  end)
end

---`agent.call`, which also warns of what changed during a read-only call.
---@param chosen agent.Agent
---@param call agent.Call
---@return agent.Reply
---@return string[] changed
function watch.call(chosen, call)
  local lane = call.cwd and call.lane
  local before = call.read_only and not ENFORCING[chosen.name] and watch.snapshot(lane)
  local reply = agent.call(chosen, call)
  local changed = before and watch.changes(before, lane) or {}
  if changed[1] then
    local message = ("files changed while the %s agent was working, though it was only to read: %s"):format(
      call.role,
      list.show(changed)
    )
    wf.emit("notice", { level = "warn", message = message })
    wf.errors.record({ type = "validation_error", message = message, source = "agent", context = { role = call.role } })
  end
  return reply, changed
end

return watch
