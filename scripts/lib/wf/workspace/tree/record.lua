-- What is known of a work tree from one run to the next.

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
function records.save(tree)
  wf.fs.write(tree.folder .. "/tree.json", wf.json.encode(tree.record))
end

return records
