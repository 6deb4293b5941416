-- Claude Code's background work. It sends a result when its turn ends, even if a command or a subagent is still
-- running, and takes another turn when that has finished. So a result is the last only if nothing is left running.

local scope = require("wf.scope")

local background = {}

---@class claude.Task
---@field description string
---@field since number
---@field is_deliberate boolean? The model asked for the background, as it does for a server.

-- Seconds for such a task, once the model has claimed a status and so is not waiting for it.
local AFTER_CLAIM = 15

---@class claude.Background
---@field running table<string, claude.Task> By id.
---@field asked table<string, boolean> The tool calls that asked for the background.
---@field awaited claude.Task?

---@param state claude.Background
---@param tasks table[]
local function replace_running(state, tasks)
  local running = {}
  for _, task in ipairs(tasks) do
    running[task.task_id] = state.running[task.task_id] or { description = task.description or "?", since = wf.now() }
  end
  state.running = running
end

---@param state claude.Background
---@param reply agent.Reply
---@param timeout number
---@return number? time
---@return claude.Task? last The one that is waited for longest.
local function deadline(state, reply, timeout)
  local has_claim = reply.text:lower():find("</phase-status>", 1, true)
  local latest, last
  for _, task in pairs(state.running) do
    local time = timeout > 0 and task.since + timeout or wf.now() + 24 * 3600
    if has_claim and task.is_deliberate then
      time = math.min(time, wf.now() + AFTER_CLAIM)
    end
    if not latest or time > latest then
      latest, last = time, task
    end
  end
  -- Even a task that is overdue leaves the program time to exit by itself.
  return latest and math.max(latest, wf.now() + 1), last
end

---@param event table The adapter has read it already.
---@param reply agent.Reply
---@param report agent.Report
---@param timeout number
function background.read(event, reply, report, timeout)
  reply.facts.background = reply.facts.background or { running = {}, asked = {} }
  local state = reply.facts.background ---@type claude.Background
  if event.type == "assistant" then
    for _, block in ipairs(event.message and event.message.content or {}) do
      if block.name == "Bash" and block.id and block.input and block.input.run_in_background then
        state.asked[block.id] = true
      end
    end
  elseif event.subtype == "task_started" and state.running[event.task_id] then
    state.running[event.task_id].is_deliberate = state.asked[event.tool_use_id]
  elseif event.subtype == "background_tasks_changed" then
    replace_running(state, event.tasks)
  end

  if not reply.complete or reply.error then
    reply.wait_until = nil
  elseif reply.wait_until and wf.now() >= reply.wait_until then
    return -- It is being stopped, and reports its tasks as ended.
  elseif event.type == "result" or event.subtype == "background_tasks_changed" then
    reply.wait_until, state.awaited = deadline(state, reply, timeout)
    if state.awaited then
      report("waiting for", state.awaited.description)
    end
  end
end

---Says what was cut off. The end of a server is ordinary; that of a slow command may have left its work half done.
---@param result wf.ExecResult
---@param reply agent.Reply
function background.finish(result, reply)
  local task = reply.facts.background and reply.facts.background.awaited
  if not (task and reply.wait_until and result.lingered) then
    return
  end
  local description = wf.text.head(task.description:match("[^\n]*"), 100)
  if task.is_deliberate then
    wf.log(("  claude left `%s` running, and it was ended"):format(description))
  else
    scope.notice("claude's `%s` was still running at claude.background_timeout, and was ended", description)
  end
end

return background
