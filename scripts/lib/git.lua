-- The `git` command, so that the user's hooks and configuration apply.

local list = require("list")
local places = require("wf.places")

local git = {}

---Internal. A copy of this library from wf 0.1 does not.
git.uses_places = true

---How wf runs git. See docs/git.md.
local settings = wf.settings("git", {
  ---The time limit for one git command, its hooks included.
  timeout = "30m",
}, { timeout = "duration" })

---Internal.
git.settings = settings

-- Whatever git leaves in the background would be ended with it, perhaps while holding a lock.
local GIT = { "git", "-c", "maintenance.auto=false", "-c", "gc.auto=0", "-c", "core.fsmonitor=false" }
local OUTPUT_LIMIT = 32 << 20

---@class git.Options
---@field stdin string? Git's standard input.
---@field env table<string, string>? More environment variables.

local OPTIONS = { stdin = "string", env = "table" }

---Runs git in `dir`. A failure is a result.
---@param dir string
---@param args string[]
---@param options git.Options?
---@return wf.ExecResult
function git.try(dir, args, options)
  wf.check_options("git", options, OPTIONS)
  local env = { GIT_TERMINAL_PROMPT = "0", GIT_OPTIONAL_LOCKS = "0" }
  for name, value in pairs(options and options.env or {}) do
    env[name] = value
  end
  return wf.exec(list.concat(GIT, places.git_precautions(dir, args), args), {
    cwd = dir,
    env = env,
    stdin = options and options.stdin,
    timeout = settings.timeout,
    keep = OUTPUT_LIMIT,
    log = false,
  })
end

---Stops the run over a git command that failed.
---@param args string[]
---@param result wf.ExecResult
function git.fail(args, result)
  local said = result.truncated and "it printed more than 32 MiB"
    or result.timed_out and "it timed out"
    or result.stderr
  wf.fail({
    kind = "git",
    message = ("`git %s` failed: %s"):format(args[1], wf.text.tail(wf.text.trim(said), 2000)),
    hint = said:find("No space left") and "the disk is full; free some space, then run `wf resume`"
      or "mend that, then run `wf resume`",
  })
end

---Runs git in `dir`. A failure stops the run.
---@param dir string
---@param args string[]
---@param options git.Options?
---@return string output Without its last line feed.
function git.run(dir, args, options)
  local result = git.try(dir, args, options)
  if not result.ok or result.truncated then
    git.fail(args, result)
  end
  return result.stdout:sub(-1) == "\n" and result.stdout:sub(1, -2) or result.stdout
end

---The fields of output that `-z` separated.
---@param output string
---@return string[]
function git.split(output)
  local fields = {}
  for field in output:gmatch("[^\0]+") do
    fields[#fields + 1] = field
  end
  return fields
end

---Arguments and options that give a command its paths on standard input, where nothing limits or expands them.
---@param args string[]
---@param paths string[]
---@param except string[]?
---@return string[] args
---@return git.Options options
function git.with_paths(args, paths, except)
  local specs = {}
  for magic, names in pairs({ [":(literal)"] = paths, [":(exclude,literal)"] = except or {} }) do
    for _, name in ipairs(names) do
      specs[#specs + 1] = magic .. name
    end
  end
  return list.concat(args, { "--pathspec-from-file=-", "--pathspec-file-nul" }), { stdin = table.concat(specs, "\0") }
end

---@class git.Status
---@field output string? As git printed it.
---@field head string? The commit; absent before the first one.
---@field branch string? The branch; absent when HEAD is detached.
---@field paths string[] Everything that differs from HEAD and is not ignored.
---@field untracked table<string, true> Those of them that git does not know.
---@field submodules string[] Those that have uncommitted changes inside.
---@field unmerged boolean Whether some file has a merge conflict.

local FIELDS_BEFORE_PATH = { ["1"] = 8, u = 10, ["?"] = 1 }

---Where HEAD is, and what is uncommitted.
---@param dir string
---@param output string? Read this, from an earlier status, instead of asking git.
---@return git.Status
function git.status(dir, output)
  local status = { paths = {}, untracked = {}, submodules = {}, unmerged = false }
  local args = {
    "status",
    "--porcelain=v2",
    "--branch",
    "--no-ahead-behind",
    "-z",
    "-uall",
    "--no-renames",
    "--ignore-submodules=untracked",
  }
  status.output = output or git.run(dir, args)
  for _, entry in ipairs(git.split(status.output)) do
    local kind = entry:sub(1, 1)
    status.head = entry:match("^# branch%.oid (%x+)$") or status.head
    status.branch = entry ~= "# branch.head (detached)" and entry:match("^# branch%.head (.+)$") or status.branch
    status.unmerged = status.unmerged or kind == "u"
    if FIELDS_BEFORE_PATH[kind] then
      local path = entry:match("^" .. ("%S+ "):rep(FIELDS_BEFORE_PATH[kind]) .. "(.*)$")
      status.paths[#status.paths + 1], status.untracked[path] = path, kind == "?" or nil
      status.submodules[#status.submodules + 1] = entry:find("^1 .. S.M") and path or nil
    end
  end
  return status
end

---Internal. Whether `dir` is the top of a work tree. It is listed, since its `.git` may be a link out of the project.
---@param dir string
---@return boolean
function git.is_repository(dir)
  return list.set(wf.fs.list(dir))[".git"] == true
end

---Internal. Whether a path of `git.status` is a repository that git does not track: only those are listed as directories.
---@param path string
---@return boolean
function git.is_nested(path)
  return path:sub(-1) == "/"
end

---The paths that differ between two commits.
---@param dir string
---@param from string
---@param to string
---@return string[]
function git.changed(dir, from, to)
  return git.split(git.run(dir, { "diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to }))
end

---@param dir string
---@param ancestor string
---@param commit string
---@return boolean
function git.descends(dir, ancestor, commit)
  return ancestor == commit or git.try(dir, { "merge-base", "--is-ancestor", ancestor, commit }).ok
end

---Refuses a git that is absent, too old, or unable to commit.
---@param dir string
---@param commits boolean
function git.require(dir, commits)
  if not wf.which("git") then
    wf.fail({
      kind = "needs",
      message = "this project is a git checkout, but `git` is not on PATH",
      hint = "install git 2.38 or later",
    })
  end
  local version = git.run(dir, { "version" })
  local major, minor = version:match("(%d+)%.(%d+)")
  if commits and tonumber(major) * 1000 + tonumber(minor) < 2038 then
    wf.fail({
      kind = "needs",
      message = version .. " is too old to set a failed phase's work aside",
      hint = "install git 2.38 or later, or pass --no-commit",
    })
  elseif commits and not git.try(dir, { "var", "GIT_COMMITTER_IDENT" }).ok then
    wf.fail({
      kind = "needs",
      message = "git does not know who you are, so it cannot commit",
      hint = "set user.name and user.email with `git config`, or pass --no-commit",
    })
  end
end

return git
