-- GitHub, through `gh`. It reads JSON and never an exit code of `gh pr checks`, and uses only what gh 2.23 has.

local cli = require("wf.pr.cli")
local list = require("list")

local github = {}

---A check run's conclusion, or a commit status's state. Anything else has stalled.
local STATES = {
  SUCCESS = "passed",
  FAILURE = "failed",
  ERROR = "failed",
  TIMED_OUT = "failed",
  STARTUP_FAILURE = "failed",
  NEUTRAL = "skipped",
  SKIPPED = "skipped",
  PENDING = "pending",
  EXPECTED = "pending",
}

---@param entry table Of `statusCheckRollup`.
---@return pr.Check
local function read_check(entry)
  local is_running = entry.status and entry.status ~= "COMPLETED"
  local workflow = (entry.workflowName or "") ~= "" and entry.workflowName .. " / " or ""
  local url = entry.detailsUrl or entry.targetUrl
  return {
    name = workflow .. (entry.name or entry.context),
    state = is_running and "pending" or STATES[entry.conclusion or entry.state] or "stalled",
    url = url,
    job = url and url:match("/actions/runs/%d+/jobs?/(%d+)"),
  }
end

---A run that a newer one has cancelled stays in the list beside it.
---@param checks pr.Check[]
---@return pr.Check[]
local function without_replaced(checks)
  local has_run = {}
  for _, check in ipairs(checks) do
    has_run[check.name] = has_run[check.name] or check.state ~= "stalled"
  end
  return list.filter(checks, function(check)
    return check.state ~= "stalled" or not has_run[check.name]
  end)
end

---@param request pr.Request
---@param commit string
---@return pr.Status
local function status(request, commit)
  local view =
    cli.json({ "gh", "pr", "view", request.number, "--json", "state,headRefOid,mergeable,statusCheckRollup" })
  local entries = view.headRefOid == commit and view.statusCheckRollup or {}
  return {
    is_open = view.state == "OPEN",
    has_conflicts = view.mergeable == "CONFLICTING",
    checks = without_replaced(list.map(entries, read_check)),
  }
end

---@param check pr.Check
---@return wf.ExecResult
local function log(check)
  local argv = { "gh", "api", ("repos/{owner}/{repo}/actions/jobs/%s/logs"):format(check.job) }
  local result = cli.try(argv)
  -- A new gh prints a log with colours only given this option, which an old one refuses.
  local option = "--allow-escape-sequences"
  return not result.ok and result.stderr:find(option, 1, true) and cli.try(list.concat(argv, { option })) or result
end

---`gh pr edit` fails in the versions that Debian and Ubuntu have, since it asks for GitHub's retired projects.
---@param request pr.Request
---@param body string
local function update(request, body)
  cli.run({ "gh", "api", "-X", "PATCH", "repos/{owner}/{repo}/pulls/" .. request.number, "-F", "body=@-" }, body)
end

---The request goes to the repository that gh chooses, which for a fork is the one that it was made from.
---@param remote pr.Remote
---@return pr.Forge
function github.open(remote)
  local repository = cli.json({ "gh", "repo", "view", "--json", "owner,defaultBranchRef" })
  local owner = not remote.is_alone and remote.url:match("([^/:]+)/[^/]+/?$") or repository.owner.login
  local is_fork = owner:lower() ~= repository.owner.login:lower()
  local forge = { status = status, log = log, update = update, longest_body = 65536, is_fork = is_fork }
  forge.default_branch = repository.defaultBranchRef.name

  function forge.find(branch)
    local fields = "number,url,body,baseRefName,isCrossRepository,headRepositoryOwner"
    local open = cli.json({ "gh", "pr", "list", "--head=" .. branch, "--state=open", "--limit=100", "--json", fields })
    -- Other people's forks may have branches of the same name.
    local own = list.find(open, function(found)
      local from = found.isCrossRepository and (found.headRepositoryOwner or {}).login or repository.owner.login
      return from:lower() == owner:lower()
    end)
    return own and { number = own.number, url = own.url, body = own.body or "", base = own.baseRefName }
  end

  function forge.create(draft)
    local head = is_fork and owner .. ":" .. draft.branch or draft.branch
    local options =
      { "--draft", "--head=" .. head, "--base=" .. draft.base, "--title=" .. draft.title, "--body-file=-" }
    return cli.created(cli.run(list.concat({ "gh", "pr", "create" }, options), draft.body))
  end

  return forge
end

return github
