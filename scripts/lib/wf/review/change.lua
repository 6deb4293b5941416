-- What a branch has changed: where it starts, and its diff in parts that a reviewer can take.

local branches = require("wf.branch")
local git = require("git")
local list = require("list")
local settings = require("wf.review.settings")

local changes = {}

local DIFF = { "-c", "core.quotePath=false", "diff", "--no-color", "--no-ext-diff", "--no-textconv", "--find-renames" }
local LONGEST_LIST = 20000

---@class review.Change
---@field commits string
---@field files string
---@field parts string[]

---Where `tip` left the revision that a person named.
---@param name string
---@param tip string
---@return string commit
function changes.named_base(name, tip)
  local commit = branches.ask_git({ "rev-parse", "--verify", "--quiet", "--end-of-options", name .. "^{commit}" })
  return commit and branches.ask_git({ "merge-base", commit, tip })
    or wf.fail({
      kind = "usage",
      message = (commit and "`%s` shares no history with the branch" or "there is no branch or commit `%s`"):format(
        name
      ),
      hint = commit and "in a shallow clone, run `git fetch --unshallow`" or "name what the branch started from",
    })
end

---What the project's main branch may be called.
---@return string[]
function changes.trunk_names()
  local default = branches.ask_git({ "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD" })
  return default and { default:match("^refs/remotes/origin/(.*)") } or { "main", "master", "trunk" }
end

---The refs of the project's main branch, here and on its remotes.
---@param branch string It is left out.
---@return string[]
local function trunks(branch)
  local patterns = {}
  for _, name in ipairs(changes.trunk_names()) do
    table.insert(patterns, "refs/remotes/*/" .. name)
    table.insert(patterns, name ~= branch and "refs/heads/" .. name or nil)
  end
  local refs = git.run(wf.run.project, list.concat({ "for-each-ref", "--format=%(refname)" }, patterns))
  return list.pluck(wf.re.find_all(refs, [[\S+]]), "text")
end

---Where the branch left the main one, or the base that its build was given.
---On the main one that is the last push, or else where its plan was begun.
---@param record branch.Record
---@param tip string
---@return string? commit
function changes.usual_base(record, tip)
  local refs = record.base and { record.start } or trunks(record.branch)
  local fork = refs[1] and branches.ask_git(list.concat({ "merge-base", tip }, refs))
  return fork or record.start and branches.ask_git({ "merge-base", record.start, tip })
end

---Splits between files where it can, and otherwise between lines.
---@param diff string
---@return string[]
local function split(diff)
  local parts, from = {}, 1
  while from <= #diff do
    local limit = from + settings.part_bytes - 1
    local last_file = limit < #diff and diff:sub(from, limit):match("^.*()\ndiff %-%-git ")
    local to = last_file and from + last_file - 1 or diff:find("\n", limit, true) or #diff
    table.insert(parts, diff:sub(from, to))
    from = to + 1
  end
  return parts
end

---The commits' messages, which say why the work departs from its plan. Where they are too long, only their subjects.
---@param base string
---@param head string
---@return string
function changes.commits(base, head)
  local function log(format)
    local args =
      { "log", "--reverse", "--no-show-signature", "--no-color", "--format=" .. format, base .. ".." .. head }
    return git.run(wf.run.project, args)
  end
  local messages = wf.text.trim((log("%h %B"):gsub("\nWf%-%a+: [^\n]*", "")))
  return #messages <= LONGEST_LIST and messages or wf.text.tail(log("%h %s"), LONGEST_LIST)
end

---@param base string
---@param head string
---@return review.Change
function changes.read(base, head)
  local dir = wf.run.project
  local left_out = list.map(settings.leave_out, function(pattern)
    return ":(exclude)" .. pattern
  end)
  local diff = git.try(dir, list.concat(DIFF, { "--irreversible-delete", base, head, "--", "." }, left_out))
  local most = settings.part_bytes * settings.max_parts
  if diff.truncated or #diff.stdout > most then
    wf.fail({
      kind = "usage",
      message = ("the diff since %s is over %d bytes, too long to review"):format(branches.short(base), most),
      hint = "name a nearer base, list generated files in branch_review.leave_out, or raise branch_review.max_parts",
    })
  elseif not diff.ok then
    git.fail({ "diff" }, diff)
  end
  return {
    commits = changes.commits(base, head),
    files = wf.text.head(git.run(dir, list.concat(DIFF, { "--name-status", base, head, "--" })), LONGEST_LIST),
    parts = diff.stdout == "" and { "" } or split(diff.stdout),
  }
end

return changes
