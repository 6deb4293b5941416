-- What is known of a work tree from one run to the next, and the only functions that change it.

local list = require("list")

local records = {}

local VERSION = 1

---@class workspace.TreeRecord
---@field version integer
---@field owner string? The run, and the call in it, that has made the tree ready.
---@field started_on string? The person's branch at that time.
---@field recipe string? What it was set up with.
---@field supplied workspace.Fingerprints The uncommitted and ignored files that wf has put there.
---@field given string[] The files that were brought along from the person's checkout.

---@param folder string
---@return workspace.TreeRecord
function records.read(folder)
  local path = folder .. "/tree.json"
  local record = wf.fs.exists(path) and wf.json.decode(wf.fs.read(path))
  if record and record.version > VERSION then
    wf.fail({ kind = "needs", message = ("%s was stored by a later wf"):format(path), hint = "upgrade wf" })
  end
  return record or { version = VERSION, supplied = {}, given = {} }
end

---@param tree workspace.Tree
local function save(tree)
  wf.fs.write(tree.folder .. "/tree.json", wf.json.encode(tree.record))
end

---@param tree workspace.Tree
---@param files workspace.Fingerprints What wf has just put there.
---@param recipe string? If its set-up did.
function records.note_supplied(tree, files, recipe)
  for entry, fingerprint in pairs(files) do
    tree.record.supplied[entry] = fingerprint
  end
  tree.record.recipe = recipe or tree.record.recipe
  save(tree)
end

---@param tree workspace.Tree
---@param paths string[] Files of the checkout that are about to be brought along.
function records.note_given(tree, paths)
  tree.record.given = list.keys(list.set(list.concat(tree.record.given, paths)))
  save(tree)
end

---@param tree workspace.Tree
function records.forget_given(tree)
  tree.record.given = wf.json.array()
  save(tree)
end

---@param tree workspace.Tree
---@param owner string
---@param started_on string
function records.note_ready(tree, owner, started_on)
  tree.record.owner = owner
  tree.record.started_on = started_on
  save(tree)
end

---A tree that is half removed must not pass for one that is ready.
---@param tree workspace.Tree
function records.note_removing(tree)
  tree.record.owner = nil
  save(tree)
end

---@param tree workspace.Tree
function records.note_removed(tree)
  tree.record.supplied = {}
  save(tree)
end

return records
