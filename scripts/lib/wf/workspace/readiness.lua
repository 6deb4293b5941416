-- Refusing a run whose first commit can be known to fail, whatever the work is.

local branch_guards = require("wf.workspace.branch_guard")
local commits = require("wf.workspace.commit")
local git = require("git")
local hook_files = require("wf.workspace.hook_files")
local shell = require("wf.shell")

local readiness = {}

-- Long enough to type a passphrase.
local SIGNING_TIMEOUT = 30

---@param message string
---@param hint string
local function refuse(message, hint)
  wf.fail({ kind = "needs", message = message, hint = hint })
end

---Signs a commit that no branch has. A signer may fail once.
---@param dir string
local function require_signer(dir)
  local argv = { "git", "commit-tree", "--gpg-sign", "-m", "Try the signer", git.run(dir, { "mktree" }) }
  local options = { cwd = dir, timeout = SIGNING_TIMEOUT, log = false }
  local signed = wf.exec(argv, options)
  if not signed.ok and not signed.timed_out then
    signed = wf.exec(argv, options)
  end
  if not signed.ok then
    local _, how = shell.failure(signed)
    local said = wf.text.tail(wf.text.printable(signed.stderr), 1000)
    refuse(
      wf.text.trim(("commit.gpgsign is on, but signing a commit %s\n%s"):format(how, said)),
      "unlock the key so that it signs without asking, or run `git config commit.gpgsign false`"
    )
  end
end

---@param checkout workspace.Workspace
---@param wanted string?
local function require_willing_hook(checkout, wanted)
  local hook = hook_files.find(checkout, "pre-commit")
  if not hook then
    return
  end
  local interpreter = hook_files.missing_interpreter(hook)
  if interpreter then
    local message = "the hook %s cannot run, since there is no %q"
    refuse(message:format(wf.fs.relative(hook.path), interpreter), "install that, or mend the hook's first line")
  end
  local branch = wanted or git.run(checkout.dir, { "branch", "--show-current" })
  local ban = branch ~= "" and branch_guards.ask(checkout, hook, branch)
  if not ban then
    return
  end
  local said = ban.said ~= "" and ": " .. wf.text.tail(ban.said, 1000) or ""
  if ban.is_of_lanes then
    refuse("the pre-commit hook refuses a detached HEAD, which lanes have" .. said, "let it pass one, or use --jobs 1")
  end
  refuse(
    ("the pre-commit hook forbids commits on the branch %s%s"):format(branch, said),
    "pass --branch NAME, with a name that it accepts"
  )
end

---@param project workspace.Project
---@param branch string? The one that was asked for.
function readiness.require_committable(project, branch)
  local checkout = project.checkout
  local settings = commits.settings(checkout)
  -- `git.require` has asked for the committer, whom the environment can name alone.
  if wf.env("GIT_COMMITTER_EMAIL") and not git.try(checkout.dir, { "var", "GIT_AUTHOR_IDENT" }).ok then
    refuse("git does not know the author of your commits", "set user.name and user.email with `git config`")
  end
  if settings.signs then
    require_signer(checkout.dir)
  end
  if settings.may_have("pre-commit") then
    require_willing_hook(checkout, branch)
  end
end

return readiness
