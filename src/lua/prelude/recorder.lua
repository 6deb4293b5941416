-- Notes what `wf test --from-run` needs beside the logs: how the work tree began, how each logged command ended, and
-- what those with `record_changes` did to files. A note that cannot be made never stops the run,
-- and no run reads one.

---@type table<string, any>
local kernel = ...

---What a run keeps for `wf test --from-run`. See docs/testing.md.
local settings = wf.settings("recording", {
  ---Keep the run's uncommitted files, and the changes that its agents make.
  files = true,
})

local STATUS = {
  "status",
  "--porcelain=v2",
  "--branch",
  "--no-ahead-behind",
  "-z",
  "-uall",
  "--no-renames",
  "--ignore-submodules=untracked",
}

---@class kernel.Survey
---@field head string?
---@field files table<string, string>

local has_begun = false

---@param top string
---@param args string[]
---@return string
local function git(top, args)
  local argv = { "git", "--no-optional-locks", "-c", "core.fsmonitor=false", table.unpack(args) }
  local result = wf.exec(argv, { cwd = top, log = false, timeout = 30 })
  assert(result.ok and not result.truncated)
  return result.stdout
end

---@param top string
---@param status string?
---@return kernel.Survey
local function survey(top, status)
  return kernel.survey(top, status or git(top, STATUS), {})
end

---@param top string
---@param before kernel.Survey
---@param status string
---@return table
local function survey_changes(top, before, status)
  local paths = kernel.keys(before.files)
  local commit
  local head = status:match("^# branch%.oid (%x+)")
  if head and before.head and head ~= before.head then
    commit = { message = git(top, { "log", "-1", "--no-show-signature", "--format=%B" }), paths = wf.json.array() }
    for path in git(top, { "diff-tree", "-r", "-z", "--name-only", before.head, head }):gmatch("[^\0]+") do
      paths[#paths + 1], commit.paths[#commit.paths + 1] = path, path
    end
  end
  return { tree = kernel.survey(top, status, paths), commit = commit }
end

---@param fn function
---@return any
local function if_possible(fn, ...)
  local ok, value = pcall(fn, ...)
  return ok and value or nil
end

local function record_start()
  local memory, top = kernel.memory(), settings.files and kernel.work_tree()
  if next(memory) then
    kernel.record({ memory = memory })
  end
  return top and kernel.record({ start = survey(top) })
end

---A caller that runs `git status` itself passes the output on, which spares the recorder its own.
---@class kernel.SharedStatus
---@field status string? From just before the command.
---@field defer fun(finish: fun(status: string?))? Promises to call `finish` with the one after it.

---Called before a command starts. What it returns is called once it has started, and that result once it has ended.
---@param options table
---@return (fun(command: table): fun(result: wf.ExecResult))?
function kernel.prepare_record(options)
  if not kernel.is_recording() then
    return nil
  elseif not has_begun and not wf.run.resumed then
    has_begun = true
    if_possible(record_start)
  end
  local shared = type(options.record_changes) == "table" and options.record_changes or {} ---@type kernel.SharedStatus
  local top, depth, before
  if options.record_changes and options.log ~= false and settings.files then
    top, depth = kernel.work_tree(type(options.cwd) == "string" and options.cwd or nil)
    before = top and if_possible(survey, top, type(shared.status) == "string" and shared.status or nil)
  end
  return function(command)
    command.tree, command.top, command.depth = before, top and wf.text.hash(top):sub(1, 12), depth
    if_possible(kernel.record, { begun = command })
    return function(result)
      local function finish(status)
        status = before and (status or if_possible(git, top, STATUS))
        local ended = status and if_possible(survey_changes, top, before, status) or {}
        ended.log, ended.seconds, ended.timed_out = command.log, result.seconds, result.timed_out
        ended.code = result.lingered and 0 or result.code or 128 + result.signal
        if_possible(kernel.record, { ended = ended })
      end
      -- A command that failed may be run again before the caller looks at the files.
      if result.ok and type(shared.defer) == "function" then
        shared.defer(finish)
      else
        finish()
      end
    end
  end
end
