-- What wf asks of a forge, and finding out which one a remote is on.

local list = require("list")
local settings = require("wf.pr.settings")

local forges = {}

---A pull request, or GitLab's merge request.
---@class pr.Request
---@field number integer Its number on the forge.
---@field url string Its web page.
---@field body string
---@field base string? The branch that it would be merged into.

---One check of CI.
---@class pr.Check
---@field name string As the forge shows it.
---@field state "passed"|"failed"|"pending"|"skipped"|"stalled" One that is stalled was cancelled, or awaits a person.
---@field url string? Its web page.
---@field job string|integer|nil The id by which the forge gives its log.

---@class pr.Status
---@field is_open boolean
---@field has_conflicts boolean
---@field checks pr.Check[] None, until the forge has some for the commit that was asked about.

---@class pr.Draft
---@field branch string
---@field base string
---@field title string
---@field body string

---A project on a forge.
---@class pr.Forge
---@field default_branch string
---@field is_fork boolean? The remote is not the project that the request goes to.
---@field longest_body integer In bytes, which are no fewer than the characters that forges count.
---@field find fun(branch: string): pr.Request? The open one. A look-up that fails raises an error.
---@field create fun(draft: pr.Draft): pr.Request
---@field update fun(request: pr.Request, body: string)
---@field status fun(request: pr.Request, commit: string): pr.Status
---@field log fun(check: pr.Check): wf.ExecResult

local KNOWN = {
  { name = "github", program = "gh", variable = "GH_HOST", home = "https://cli.github.com" },
  { name = "gitlab", program = "glab", variable = "GITLAB_HOST", home = "https://gitlab.com/gitlab-org/cli" },
}

---@param address string A URL, or git's `user@host:path`.
---@return string
local function host_of(address)
  return wf.re.replace(address, [[^(?:\w+://)?(?:[^/@]*@)?([^/:]*).*]], "${1}"):lower()
end

---The forge that the setting or the remote's host names, or else all of them.
---@param remote pr.Remote
---@return { name: string, program: string, home: string }[]
local function candidates(remote)
  local host = host_of(remote.url)
  local named = list.filter(KNOWN, function(forge)
    if settings.forge then
      return forge.name == settings.forge
    end
    return host:find(forge.name, 1, true) or host ~= "" and host == host_of(wf.env(forge.variable) or "")
  end)
  return named[1] and named or KNOWN
end

---Asks the forge about the project, which also shows that its command is logged in.
---@param remote pr.Remote
---@return pr.Forge
function forges.open(remote)
  local possible = candidates(remote)
  local installed = list.filter(possible, function(forge)
    return wf.which(forge.program)
  end)
  if not installed[1] then
    local programs = table.concat(list.pluck(possible, "program"), "` or `")
    wf.fail({
      kind = "needs",
      message = ("a pull request needs `%s`, which is not on PATH"):format(programs),
      hint = ("install it from %s, and log in"):format(table.concat(list.pluck(possible, "home"), " or ")),
    })
  end
  local failures = {}
  for _, forge in ipairs(installed) do
    local ok, opened = pcall(require("wf.pr." .. forge.name).open, remote)
    if ok then
      return opened
    elseif #possible == 1 then
      wf.fail(opened --[[@as wf.Error]])
    end
    table.insert(failures, (opened --[[@as wf.Error]]).message)
  end
  return wf.fail({
    kind = "needs",
    message = ("cannot tell which forge the remote %s is on:\n%s"):format(remote.name, table.concat(failures, "\n")),
    hint = "log in to its host with `gh auth login` or `glab auth login`; the setting pr.forge chooses between them",
  })
end

return forges
