-- What a lane borrows from among the checkout's ignored files: folders of dependencies, and documents.

local list = require("list")

local borrowed = {}

---The usual folders of installed dependencies.
local FOLDERS = list.set({ ".venv", "venv", "node_modules" })

---The outermost folders of dependencies that `paths` are, or are in.
---@param paths string[]
---@return string[]
function borrowed.folders(paths)
  local found = {}
  for _, path in ipairs(paths) do
    for name, after in path:gmatch("([^/]+)()") do
      if FOLDERS[name] then
        found[path:sub(1, after - 1)] = true
        break
      end
    end
  end
  return list.keys(found)
end

---Those of `folders` that the lane has. A link out of the project counts, though it cannot be followed.
---@param lane workspace.Workspace
---@param folders string[]
---@return string[]
function borrowed.present(lane, folders)
  return list.filter(folders, function(folder)
    local reachable, exists = pcall(wf.fs.exists, lane.dir .. "/" .. folder)
    return exists or not reachable
  end)
end

---Whether it is a link in place of a folder of dependencies. A rule such as `.venv/` matches only a real folder.
---@param lane workspace.Workspace
---@param path string
---@return boolean
local function is_link(lane, path)
  local place = lane.dir .. "/" .. path
  local stands_for_folder = FOLDERS[path:match("[^/]*$")] or lane.project.checkout.ignored[path .. "/"]
  return stands_for_folder ~= nil and select(2, pcall(wf.fs.absolute, place)) ~= place
end

---Whether it is a document that the checkout ignores, by a rule that may itself be uncommitted.
---@param lane workspace.Workspace
---@param path string
---@return boolean
local function is_private_document(lane, path)
  local ignored = lane.project.checkout.ignored
  if not (lane.carried or {})[path] then
    return false
  end
  for position in path:gmatch("()/") do
    if ignored[path:sub(1, tonumber(position))] then
      return true
    end
  end
  return ignored[path] ~= nil
end

---Whether it counts as ignored in the lane, even if git shows it there.
---@param lane workspace.Workspace
---@param path string
---@return boolean
function borrowed.is_ignored(lane, path)
  return is_link(lane, path) or is_private_document(lane, path)
end

return borrowed
