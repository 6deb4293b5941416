-- Removing one of wf's own work trees. Whatever is in it and on no branch is kept first.

local git = require("git")
local inner = require("wf.workspace.inner")
local list = require("list")
local luggage = require("wf.workspace.tree.luggage")
local outside = require("wf.workspace.outside")
local ownership = require("wf.workspace.ownership")
local parking = require("wf.workspace.parking")
local records = require("wf.workspace.tree.record")
local scope = require("wf.scope")
local surveys = require("wf.workspace.survey")

local removal = {}

---What tells whether a file, or a folder that git ignores, is still the one that wf supplied.
---@param dir string
---@param entry string
---@return string
function removal.fingerprint(dir, entry)
  return entry:sub(-1) == "/" and "folder" or surveys.fingerprint(dir, entry)
end

---Sets aside the files that git would not keep, unless wf supplied them or a build would make them again.
---@param tree workspace.Tree
---@param survey workspace.Survey
local function rescue_ignored(tree, survey)
  local given = list.set(tree.record.given)
  local function is_worth_keeping(entry)
    local is_supplied = given[entry] or tree.record.supplied[entry] == removal.fingerprint(tree.dir, entry)
    local is_large = survey.withheld[entry] and entry:sub(-1) ~= "/"
    return not is_supplied and (is_large or not outside.is_output(tree.dir, entry))
  end
  local function holds_more_than_given(entry)
    return not list.find(tree.record.given, function(path)
      return path:sub(1, #entry) == entry
    end) or list.find(wf.fs.walk(tree.dir .. "/" .. entry), function(path)
      return not given[path:sub(#tree.dir + 2)]
    end)
  end
  for _, entry in ipairs(list.concat(survey.ignored, list.keys(survey.withheld))) do
    local path = tree.dir .. "/" .. entry:gsub("/$", "")
    if is_worth_keeping(entry) and holds_more_than_given(entry) then
      scope.notice(
        "%s was written in the work tree and is in no commit; it is kept in %s",
        entry,
        inner.set_aside(path)
      )
    end
  end
end

---Surveys the tree as a lane whose set-up has made all that wf put there.
---@param tree workspace.Tree
---@return workspace.Survey
---@return string[] uncommitted The other files that are.
local function look(tree)
  local personal = {}
  for path, hash in pairs(tree.record.supplied) do
    personal[path] = hash
  end
  tree.lane.state.personal = personal
  local survey = ownership.survey(tree.lane)
  for _, path in ipairs(tree.record.given) do
    personal[path] = survey.hashes[path]
  end
  return survey,
    list.filter(list.keys(survey.hashes), function(path)
      return survey.hashes[path] ~= personal[path]
    end)
end

---Refuses to take the tree from under a stopped run that has work in hand, unless this run replaces that one.
---@param tree workspace.Tree
function removal.require_abandoned(tree)
  local run = tree.lane.git_dir and (tree.record.owner or ""):match("^[^/]+")
  if not run or run == wf.run.id or run == (scope.previous().scope or {}).run then
    return
  end
  local _, uncommitted = look(tree)
  if uncommitted[1] then
    local discard = wf.text.quote({ "git", "worktree", "remove", "--force", tree.dir })
    wf.fail({
      kind = "usage",
      message = ("the branch %s is in use: run %s has uncommitted work on it, in %s"):format(
        tree.branch,
        run,
        list.show(uncommitted)
      ),
      hint = ("finish that with `wf resume %s`, or throw it away with `%s`"):format(run, discard),
    })
  end
end

---@param tree workspace.Tree
local function empty(tree)
  local lane, survey, uncommitted = tree.lane, look(tree)
  luggage.take_out(tree, survey)
  rescue_ignored(tree, survey)
  parking.empty(lane)
  if uncommitted[1] then
    local message = "uncommitted in the work tree of %s, and kept at %s: %s"
    wf.log(message:format(tree.branch, scope.ref("kept." .. lane.name), list.show(uncommitted)))
  end
end

---Removes the tree, if there is one. The branch stays. Call it from the person's checkout.
---@param tree workspace.Tree
function removal.remove(tree)
  records.note_removing(tree)
  if tree.lane.git_dir then
    empty(tree)
  elseif wf.fs.exists(tree.dir) then
    scope.notice("%s is no longer a git work tree; its files are kept in %s", tree.dir, inner.set_aside(tree.dir))
  end
  -- One rename, so that a kill leaves no tree with half of its files.
  local trash = tree.folder .. "/trash"
  wf.fs.remove(trash)
  if wf.fs.exists(tree.dir) then
    inner.move(tree.dir, trash)
  end
  git.try(wf.run.project, { "worktree", "remove", "--force", "--force", tree.dir })
  wf.fs.remove(trash)
  tree.lane.git_dir = nil
  records.note_removed(tree)
end

return removal
