-- `t.replay`: the start and the calls of a run, as `wf test --from-run` wrote them down.

---@type table<string, any>
local kernel = ...
local t = kernel.t ---@type table<string, any>

local VERSION = 1

-- The commit's objects are borrowed from the real repository, which is only read. `.wf` stays the one under test.
local CHECK_OUT = [[
real=$(git -c 'safe.directory=*' -C "$dir" rev-parse --path-format=absolute --git-common-dir)
echo "$real/objects" > .git/objects/info/alternates
[ ! -f "$real/shallow" ] || cp "$real/shallow" .git/
git cat-file -e "$head" || { echo "the run began at commit $head, which the repository no longer has"; exit 1; }
[ ! -d .wf ] || mv .wf ../scripts
git checkout -q --force -B "$branch" "$head"
[ "$branch" = main ] || git branch -q -D main
rm -rf .wf
[ ! -d ../scripts ] || mv ../scripts .wf
git add -A
git diff --cached --quiet || git commit -q -m "Use the scripts under test"
]]

local recording, directory ---@type table?, string

---A script that gives the files the contents that were recorded.
---@param files table<string, { kind: string, hash: string? }>
---@return string[]
local function restore(files)
  local lines = {}
  for _, path in ipairs(kernel.keys(files)) do
    local file, quoted = files[path], wf.text.quote({ "./" .. path })
    lines[#lines + 1] = "rm -rf " .. quoted
    if file.hash then
      local source = wf.text.quote({ ("%s/%s/files/%s"):format(t.dir, directory, file.hash) })
      local write = file.kind == "link" and 'ln -s -- "$(cat %s)" %s' or "cat %s > %s"
      lines[#lines + 1] = ("mkdir -p %s"):format(wf.text.quote({ ("./" .. path):match("^(.*)/") }))
      lines[#lines + 1] = write:format(source, quoted)
      lines[#lines + 1] = file.kind == "executable" and "chmod +x " .. quoted or nil
    end
  end
  return lines
end

---A command that runs `lines`, of which there may be too many for one argument.
---@param lines string[]
---@param name string|integer
---@return string
local function as_command(lines, name)
  local path = ("%s/calls/%s.replay"):format(kernel.facts.scratch, name)
  kernel.write_quickly(path, table.concat(lines, "\n"))
  return ". " .. wf.text.quote({ path })
end

---The default agent is the first on PATH, and in a test that is always claude.
---@param programs table<string, boolean>
local function choose_agent(programs)
  local agent
  for _, name in ipairs(programs.claude and {} or { "codex", "gemini", "opencode", "copilot" }) do
    agent = agent or programs[name] and name
  end
  if
    agent
    and pcall(require, "wf.agent.settings")
    and not (kernel.setting("agent.name") or kernel.setting("agent.command"))
  then
    t.settings({ agent = { name = agent } })
  end
end

function t.replay(path)
  kernel.expect("t.replay: the recording", path, "string")
  local read = wf.json.decode(t.fixture(path .. "/recording.json"))
  if read.version > VERSION then
    kernel.raise(
      "api",
      ("the recording has format version %s, which is newer than this wf"):format(read.version),
      "upgrade wf"
    )
  end
  recording, directory = read, path
  local start, programs = read.start or { files = {} }, {}
  if start.head then
    local quote = wf.text.quote
    local variables = ("dir=%s head=%s branch=%s"):format(
      quote({ t.dir }),
      quote({ start.head }),
      quote({ start.branch or "main" })
    )
    t.sh(as_command({ variables, CHECK_OUT }, "commit"))
  end
  t.sh(as_command(restore(start.files), "files"))
  for key, value in pairs(read.memory or {}) do
    wf.memory.set(key, value)
  end
  for _, program in ipairs(read.programs) do
    programs[program] = true
    kernel.stand_in(program, true)
  end
  choose_agent(programs)
  kernel.set_clock(read.started)
end

---An agent that the run was given but never called must not really run when an edited script does call it.
---@param words string[]
function kernel.guard_replay(words)
  for _, word in ipairs(recording and words or {}) do
    local command = word:match("^%-%-agent%-cmd=(.+)") or word:match("^%-%-set=agent%.[%w_.]*command=(.+)")
    command = command or word:match("^%-%-agent=acp:%s*(.+)") or word:match("^%-%-set=agent%.[%w_.]*name=acp:%s*(.+)")
    if command then
      kernel.stand_in(command, true)
    end
  end
end

---@return boolean
function kernel.replays()
  return recording ~= nil
end

---The first unused call of that program and label; one that had the very same input comes before the others.
---@param calls table[]
---@param call table
---@return table?
local function match(calls, call)
  local input, first = wf.text.hash(call.prompt), nil
  for _, recorded in ipairs(calls) do
    if not recorded.used and recorded.program == call.program and recorded.label == call.env.WF_TEST_LABEL then
      if recorded.input == input then
        return recorded
      end
      first = first or recorded
    end
  end
  return first
end

---@param call table
---@return table? reply
function kernel.recorded_reply(call)
  local recorded = recording and match(recording.calls, call)
  if not recorded then
    return recording and recording.interrupted and { interrupt = "INT" } or nil
  end
  recorded.used = true
  local lines, commit = restore(recorded.files), recorded.commit
  table.insert(lines, 1, "cd ./" .. ("../"):rep(recorded.depth))
  if commit then
    for _, path in ipairs(commit.paths) do
      lines[#lines + 1] = "git update-index --add --remove -- " .. wf.text.quote({ path })
    end
    lines[#lines + 1] = "git commit -q --allow-empty --allow-empty-message -m " .. wf.text.quote({ commit.message })
  end
  return {
    sh = lines[2] and as_command(lines, call.number),
    events = recorded.stdout and t.fixture(directory .. "/" .. recorded.stdout) or "",
    stderr = recorded.stderr and t.fixture(directory .. "/" .. recorded.stderr),
    code = recorded.code,
    error = recorded.timed_out and "timeout" or nil,
    takes = not recorded.timed_out and recorded.seconds or nil,
  }
end
