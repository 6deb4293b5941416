-- The files that go from the person's checkout into a work tree as they are, committed or not: a plan and its own.
-- The tree's copies gain marks while the checkout's may gain edits, so a later visit merges the two.

local git = require("git")
local plumbing = require("wf.workspace.plumbing")
local records = require("wf.workspace.tree.record")
local surveys = require("wf.workspace.survey")

local luggage = {}

-- Git calls changes to neighbouring lines a conflict. A line between every two lets a tick stand beside an edit.
local SPACER = "\30\n"

---@param path string
---@return string?
local function read(path)
  local stat = wf.fs.stat(path)
  return stat and stat.kind == "file" and wf.fs.read(path) or nil
end

---Where the file is kept as the checkout had it last time.
---@param tree workspace.Tree
---@param path string
---@return string
local function given_copy(tree, path)
  return ("%s/%s"):format(tree.given_folder, path)
end

---Where the file is kept as the last tree had it, if no commit has it so.
---@param tree workspace.Tree
---@param path string
---@return string
local function left_copy(tree, path)
  return ("%s/left/%s"):format(tree.folder, path)
end

---@param tree workspace.Tree
---@param versions { theirs: string, base: string, mine: string }
---@return string? merged Nothing if they conflict.
local function merge(tree, versions)
  local folder = tree.folder .. "/merge"
  for name, text in pairs(versions) do
    wf.fs.write(folder .. "/" .. name, (text:gsub("\n", "\n" .. SPACER)))
  end
  local is_merged = git.try(folder, { "merge-file", "--quiet", "theirs", "base", "mine" }).ok
  local merged = wf.fs.read(folder .. "/theirs"):gsub(SPACER, "")
  wf.fs.remove(folder)
  return is_merged and merged or nil
end

---The file as it was where the branch left the checkout's.
---@param tree workspace.Tree
---@param path string
---@return string?
local function at_fork(tree, path)
  local fork = plumbing.merge_base(wf.run.project, "HEAD", "refs/heads/" .. tree.branch)
  local shown = fork and git.try(wf.run.project, { "cat-file", "--filters", ("%s:%s"):format(fork, path) })
  return shown and shown.ok and shown.stdout or nil
end

---What the tree is to have at `path`.
---@param tree workspace.Tree
---@param path string
---@param mine string The checkout's text.
---@param is_level boolean The branch has no commit of its own.
---@return string
local function reconcile(tree, path, mine, is_level)
  local left = read(left_copy(tree, path))
  local theirs = left or read(tree.dir .. "/" .. path)
  if not theirs or theirs == mine or is_level and not left then
    return mine
  end
  local base = read(given_copy(tree, path)) or at_fork(tree, path) or ""
  local merged = base == mine and theirs or merge(tree, { theirs = theirs, base = base, mine = mine })
  if not merged and not is_level then
    wf.fail({
      kind = "usage",
      message = ("your %s and the one on %s have been changed in the same lines"):format(path, tree.branch),
      hint = "undo your change to those lines, which wf has marked as built; for another plan, name a new --branch",
    })
  elseif merged and merged ~= theirs then
    wf.log(("Your edits of %s are taken over to %s"):format(path, tree.branch))
  end
  return merged or mine
end

---@param paths string[]
---@return string[]
local function ignored_among(paths)
  local options = { stdin = table.concat(paths, "\0") }
  return paths[1] and git.split(git.try(wf.run.project, { "check-ignore", "-z", "--stdin" }, options).stdout) or {}
end

---Brings the checkout's files into the tree. Call it from the checkout.
---@param tree workspace.Tree
---@param paths string[]
---@param is_level boolean The tree is new, and the branch has no commit of its own.
function luggage.bring(tree, paths, is_level)
  local record, mine, texts = tree.record, {}, {}
  for _, path in ipairs(record.given) do
    texts[path] = read(left_copy(tree, path))
  end
  for _, path in ipairs(paths) do
    mine[path] = read(path)
    texts[path] = mine[path] and reconcile(tree, path, mine[path], is_level) or texts[path]
  end
  records.note_given(tree, paths)
  local supplied = {}
  for path, text in pairs(texts) do
    if read(tree.dir .. "/" .. path) ~= text then
      wf.fs.write(tree.dir .. "/" .. path, text)
      supplied[path] = surveys.fingerprint(tree.dir, path)
    end
  end
  records.note_supplied(tree, supplied)
  wf.fs.remove(tree.folder .. "/left")
  for path, text in pairs(mine) do
    wf.fs.write(given_copy(tree, path), text)
  end
  tree.private_files = ignored_among(record.given)
end

---Keeps the files that no commit has as they are, before the tree is removed.
---@param tree workspace.Tree
---@param survey workspace.Survey Of the tree.
function luggage.take_out(tree, survey)
  local tracked = plumbing.tracked(tree.dir)
  for _, path in ipairs(tree.record.given) do
    local text = read(tree.dir .. "/" .. path)
    local is_uncommitted = survey.hashes[path] or not tracked[path]
    if text and is_uncommitted and text ~= read(given_copy(tree, path)) then
      wf.fs.write(left_copy(tree, path), text)
    end
  end
end

---Forgets the progress of a branch that a person has deleted.
---@param tree workspace.Tree
function luggage.forget(tree)
  wf.fs.remove(tree.given_folder)
  wf.fs.remove(tree.folder .. "/left")
  records.forget_given(tree)
end

return luggage
