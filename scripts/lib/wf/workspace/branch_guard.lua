-- Whether the person's pre-commit hook forbids a branch. It is asked at the start, since no agent could satisfy it,
-- and since a lane's detached HEAD would slip past it.

local git = require("git")
local hook_files = require("wf.workspace.hook_files")
local list = require("list")
local places = require("wf.places")

local branch_guards = {}

local GUARD = "no-commit-to-branch"
local OTHER_BRANCH = "feature/wf"
local READS_BRANCH = [[symbolic-ref|abbrev-ref|show-current|name-rev|git\W+branch|active_branch|\.git/HEAD|]] .. GUARD
local FORBIDS = [[(?i)not (allowed|permitted)|invalid|must|forbid|protect|prohibit|can.?not|can.t|do not|don.t|refus]]
-- A guard comes before the slow part of a hook, so one that is still running has let the branch through.
local PROBE_TIMEOUT = 10

---Whether the arguments of pre-commit's `no-commit-to-branch` protect `branch`.
---@param words string
---@param branch string
---@return boolean
local function protects(words, branch)
  local names = {}
  for _, option in ipairs(wf.re.find_all(words, [[(?:^|\s)(?:(--branch|-b)|--pattern|-p)[=\s]*(\S+)]])) do
    if option[1] then
      names[option[2]] = true
    else
      local is_valid, found = pcall(wf.re.find, branch, ("^(?:%s)"):format(option[2]))
      if is_valid and found then
        return true
      end
    end
  end
  return (next(names) and names or { main = true, master = true })[branch] == true
end

---Reads pre-commit's configuration, since running it would set the person's unstaged changes aside.
---@param branch string
---@return string? objection
local function ask_configuration(branch)
  local readable, objection = pcall(function()
    local config = wf.yaml.decode(wf.fs.read(".pre-commit-config.yaml"))
    local skipped = (",%s,"):format((wf.env("SKIP") or ""):gsub(" ", ""))
    for _, hook in ipairs(list.concat(table.unpack(list.pluck(config.repos, "hooks")))) do
      local words = table.concat(list.concat({ hook.entry or hook.id }, hook.args or {}), " ")
      local stages = list.set(hook.stages or config.default_stages or { "commit" }) ---@type table<string, true>
      local runs = (stages["commit"] or stages["pre-commit"]) and not skipped:find("," .. hook.id .. ",", 1, true)
      if runs and words:find(GUARD, 1, true) and protects(words, branch) then
        return ("`%s` is in .pre-commit-config.yaml"):format(GUARD)
      end
    end
  end)
  return readable and objection or nil
end

---Runs the hook in a scratch clone, with one new file staged.
---@param clone string
---@param hook workspace.HookFile
---@param branch string? Without one, on a detached HEAD.
---@return string? output If it objects.
local function probe(clone, hook, branch)
  local switch = branch and { "-B", branch } or { "--detach" }
  git.try(clone, list.concat({ "-c", "core.hooksPath=/dev/null", "checkout", "--quiet" }, switch))
  local argv = { "git", "-c", "core.hooksPath=" .. hook.folder, "hook", "run", "pre-commit" }
  local options = { cwd = clone, timeout = PROBE_TIMEOUT, merge_stderr = true, log = false }
  local ran = places.exec(argv, options, { role = "hook", writes = { clone } })
  return not ran.ok and not ran.timed_out and wf.text.trim(wf.text.printable(ran.stdout)) or nil
end

---@param checkout workspace.Workspace
---@param clone string
---@return boolean made
local function make_clone(checkout, clone)
  local config = "include.path=" .. checkout.project.git_dir .. "/config"
  local args = { "-c", "core.hooksPath=/dev/null", "clone", "--quiet", "--shared", "--config", config, ".", clone }
  if not git.try(checkout.dir, args).ok then
    return false
  end
  wf.fs.write(clone .. "/wf-probe.txt", "probe\n")
  git.try(clone, { "add", "--force", "wf-probe.txt" })
  return true
end

---The line of a hook's output that forbids the branch.
---@param output string
---@param branch string
---@return string?
local function forbidding_line(output, branch)
  local names_it = ([[(?i)\bbranch|\bcommit.*[\s'"`]%s\b]]):format(wf.re.escape(branch))
  for line in output:gmatch("[^\n]+") do
    if wf.re.find(line, names_it) and wf.re.find(line, FORBIDS) then
      return line
    end
  end
end

---@class workspace.Ban
---@field said string
---@field is_of_lanes boolean? It objects only to their detached HEAD.

---A hook may fail for other reasons, so a refusal counts only if another branch passes, or if it speaks of the branch.
---@param checkout workspace.Workspace
---@param hook workspace.HookFile
---@param branch string
---@return workspace.Ban?
local function ask_hook(checkout, hook, branch)
  local scratch <close> = wf.fs.temporary()
  local clone = scratch.path .. "/clone"
  if not make_clone(checkout, clone) then
    return nil
  end
  local objection = probe(clone, hook, branch)
  if not objection then
    local detached = checkout.project.beside and probe(clone, hook, nil)
    return detached and { said = detached, is_of_lanes = true } or nil
  end
  local elsewhere = probe(clone, hook, OTHER_BRANCH)
  local said = not elsewhere and objection or forbidding_line(objection, branch)
  return said and { said = said } or nil
end

---@param checkout workspace.Workspace
---@param hook workspace.HookFile
---@param branch string
---@return workspace.Ban?
function branch_guards.ask(checkout, hook, branch)
  local text = hook_files.whole_text(hook)
  if hook.text:find("pre-commit-config", 1, true) or text:find("pre%-commit run") then
    local said = ask_configuration(branch)
    if said then
      return { said = said }
    end
    text = wf.re.replace(text, GUARD, "")
  end
  return wf.re.find(text, READS_BRANCH) and ask_hook(checkout, hook, branch) or nil
end

return branch_guards
