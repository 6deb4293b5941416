-- Noticing which files an agent has changed, and putting back a plan that it was only to read.

local agent = require("agent")
local git = require("git")
local list = require("list")
local surveys = require("wf.workspace.survey")

local watch = {}

---The adapters that enforce `read_only`. While one of those works, a change is a person's.
local ENFORCING = list.set({ "claude", "codex", "gemini" })

---@param dir string
---@return workspace.Survey
local function survey(dir)
  return surveys.take(dir, git.is_repository(dir) and wf.which("git") ~= nil)
end

---The texts of files, with `false` for one that is absent.
---@alias consult.Files table<string, string|false>

---@param paths string[]
---@return consult.Files
function watch.read(paths)
  local files = {}
  for _, path in ipairs(paths) do
    files[path] = wf.fs.exists(path) and wf.fs.read(path)
  end
  return files
end

---Makes the files as they are given.
---@param files consult.Files
function watch.write(files)
  for path, text in pairs(files) do
    if text then
      wf.fs.write(path, text)
    else
      wf.fs.remove(path)
    end
  end
end

---Nothing is lost by this: the change may be a person's, so it is kept in the run's directory.
---@param guarded consult.Files
local function put_back(guarded)
  for path, text in pairs(watch.read(list.keys(guarded))) do
    if text ~= guarded[path] then
      local aside = ("%s/drafts/changed_%s_%s"):format(
        wf.run.dir,
        wf.text.hash(text or ""):sub(1, 8),
        path:match("[^/]*$")
      )
      watch.write({ [aside] = text or "" })
      watch.write({ [path] = guarded[path] })
      wf.log(("%s is put back as it was; the changed text is in %s"):format(path, aside), "warn")
    end
  end
end

---`agent.call`, which also warns of what changed during a read-only call.
---@param chosen agent.Agent
---@param call agent.Call
---@param guarded consult.Files? These are put back if they change, even where git ignores them.
---@return agent.Reply
---@return string[] changed
function watch.call(chosen, call, guarded)
  if not call.read_only or ENFORCING[chosen.name] then
    return agent.call(chosen, call), {}
  end
  local dir = call.cwd or wf.run.project
  local before = survey(dir)
  local reply = agent.call(chosen, call)
  local changed = surveys.changed(dir, before, survey(dir))
  if changed[1] then
    local message = ("files changed while the %s agent was working, though it was only to read: %s"):format(
      call.role,
      list.show(changed)
    )
    wf.emit("notice", { level = "warn", message = message })
    wf.errors.record({ type = "validation_error", message = message, source = "agent", context = { role = call.role } })
  end
  put_back(guarded or {})
  return reply, changed
end

return watch
