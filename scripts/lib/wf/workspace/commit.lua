-- Making a commit as `git commit` would, with the person's hooks and signature, but without moving any branch.

local confined_hooks = require("wf.workspace.confined_hook")
local environment = require("wf.checks.environment")
local git = require("git")
local hook_files = require("wf.workspace.hook_files")
local list = require("list")
local places = require("wf.places")
local plumbing = require("wf.workspace.plumbing")
local scope = require("wf.scope")

local commits = {}

local RETRY_WAITS = { 0.5, 2 }
local CANNOT_RUN = [[(?m)\A(fatal|error): cannot (exec|run) |^(Executable )?`[^`]+` (not found|is not executable)]]

---@class workspace.CommitSettings
---@field signs boolean
---@field hooks_path string?
---@field may_have fun(hook: string): boolean

---An agent may change the configuration, so it is read for each commit.
---@param space workspace.Workspace
---@return workspace.CommitSettings
function commits.settings(space)
  local args =
    { "config", "-z", "--type=bool-or-str", "--get-regexp", [[^(core\.hookspath|commit\.gpgsign|hook\..*)$]] }
  local config, is_configured = {}, false
  for _, field in ipairs(git.split(git.try(space.dir, args).stdout)) do
    local name, value = field:match("^([^\n]*)\n?(.*)$")
    config[name] = value
    is_configured = is_configured or name ~= "commit.gpgsign"
  end
  return {
    signs = config["commit.gpgsign"] == "true",
    hooks_path = config["core.hookspath"],
    may_have = function(hook)
      local reachable, exists = pcall(wf.fs.exists, ("%s/hooks/%s"):format(space.project.git_dir, hook))
      return is_configured or not reachable or exists
    end,
  }
end

---Gives a lane the hooks that the checkout has in a folder which git does not carry, as husky's are.
---@param lane workspace.Workspace
---@param settings workspace.CommitSettings
function commits.provide_hooks(lane, settings)
  local folder = settings.hooks_path
  if not folder or folder:find("^[/~]") or not select(2, pcall(wf.fs.exists, folder)) then
    return
  end
  local untracked = plumbing.run(lane.project.checkout.dir, { "ls-files", "-z", "--others", "--", folder })
  for _, path in ipairs(git.split(untracked)) do
    if not wf.fs.exists(lane.dir .. "/" .. path) then
      wf.fs.copy(path, lane.dir .. "/" .. path)
    end
  end
end

---Whether the hook, or a tool of its, could not be started. Git and pre-commit say so with exit code 1.
---@param result wf.ExecResult
---@return boolean
local function could_not_run(result)
  return result.code == 126 or result.code == 127 or wf.re.find(result.stderr, CANNOT_RUN) ~= nil
end

---Runs a hook. One that cannot run at all pauses the run, since that says nothing about the work.
---@param space workspace.Workspace
---@param words string[] The hook's name, and its arguments.
---@param index git.Options?
---@return string? objection
function commits.run_hook(space, words, index)
  local args = list.concat({ "hook", "run", "--ignore-missing", words[1], "--" }, { table.unpack(words, 2) })
  local env = environment.variables(space)
  env.GIT_EDITOR = ":"
  for name, value in pairs(index and index.env or {}) do
    env[name] = value
  end
  local result = places.confine_hooks() and confined_hooks.run(space, words, env)
    or git.try(space.dir, list.concat(hook_files.git_options(space), args), { env = env })
  if result.timed_out or result.stderr:find("No space left") then
    git.fail(args, result)
  end
  local objection = not result.ok and wf.text.tail(wf.text.trim(result.stdout .. result.stderr), 4000) or nil
  if objection and words[1] ~= "post-commit" and could_not_run(result) then
    local remedy = space.lane and "lanes.setup gives lanes what the hook needs" or "the hook works"
    wf.pause({
      message = ("the %s hook cannot run: %s"):format(words[1], wf.text.tail(objection, 1000)),
      hint = ("wf resume, once %s; any finished work is kept"):format(remedy),
    })
  end
  return objection
end

---@param settings workspace.CommitSettings
---@return boolean
function commits.has_hooks(settings)
  return list.find({ "pre-commit", "prepare-commit-msg", "commit-msg" }, settings.may_have) ~= nil
end

---Runs the hooks that come before a commit. They may change the files, the index and the message.
---@param space workspace.Workspace
---@param messages string[] The first that the hooks accept is taken.
---@param index git.Options
---@return string message
---@return string? objection
function commits.run_hooks(space, messages, index)
  local objection = commits.run_hook(space, { "pre-commit" }, index)
  if objection then
    return messages[1], objection
  end
  local path, first_objection = scope.path(space.name .. ".message"), nil
  for _, message in ipairs(messages) do
    wf.fs.write(path, message .. "\n")
    objection = commits.run_hook(space, { "prepare-commit-msg", path, "message" }, index)
      or commits.run_hook(space, { "commit-msg", path }, index)
    if not objection then
      break
    end
    first_objection = first_objection or objection
  end
  if first_objection and not objection then
    wf.log(
      "  a hook refused the agent's words in the commit's message, so they are left out: "
        .. wf.text.head(first_objection, 300),
      "warn"
    )
  end
  return plumbing.run(space.dir, { "stripspace" }, { stdin = wf.fs.read(path) }), objection
end

---A commit that is signed if the person's are. A signer may fail once; one that keeps failing pauses the run.
---@param space workspace.Workspace
---@param settings workspace.CommitSettings
---@param content { tree: string, parent: string?, message: string, author: table<string, string>? }
---@return string commit
function commits.create(space, settings, content)
  local args = { "commit-tree", settings.signs and "--gpg-sign" or "--no-gpg-sign", content.tree }
  args = list.concat(args, content.parent and { "-p", content.parent } or {})
  local options = { stdin = content.message:gsub("\n*$", "\n", 1), env = content.author }
  local result = git.try(space.dir, args, options)
  for _, seconds in ipairs(RETRY_WAITS) do
    if not result.ok and not result.timed_out then
      wf.sleep(seconds)
      result = git.try(space.dir, args, options)
    end
  end
  if result.stderr:find("No space left") then
    git.fail(args, result)
  elseif not result.ok then
    wf.pause({
      message = "git cannot commit: " .. wf.text.tail(wf.text.trim(result.stderr), 1000),
      hint = "wf resume, once `git commit` works again; the finished work is kept",
    })
  end
  return wf.text.trim(result.stdout)
end

return commits
