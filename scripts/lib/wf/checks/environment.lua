-- The project's Python environment, for a person who has not activated it.

local current = require("wf.workspace.tree.current")
local folders = require("wf.checks.folders")
local placement = require("wf.checks.placement")

local environment = {}

---The virtual environment nearest to the package, in one copy of the project.
---@param root string
---@param package string? From the root; the one that wf was started in by default.
---@return string? path
function environment.find(root, package)
  for _, dir in ipairs(folders.upwards(package or placement.packages(root)[1])) do
    for _, name in ipairs({ ".venv", "venv" }) do
      local path = ("%s/%s"):format(root, folders.join(dir, name))
      if folders.first(path, { "pyvenv.cfg" }) then
        return path
      end
    end
  end
end

---Whether the environment imports code from the checkout, as it does after an editable install there.
---@param venv string
---@param dir string? The checkout, if it is not the project's root.
---@return boolean
local function points_at_checkout(venv, dir)
  local checkout = wf.re.escape(dir or wf.fs.absolute(".")) .. [[(/|["'\s]|$)]]
  for _, python in ipairs(folders.names(venv .. "/lib")) do
    local site = ("%s/lib/%s/site-packages"):format(venv, python)
    for _, name in ipairs(folders.matching(site, [[\.(pth|egg-link)$|^_+editable.*\.py$]])) do
      if wf.re.find(folders.text(site .. "/" .. name), checkout) then
        return true
      end
    end
  end
  return false
end

---The checkout's environment, unless it would have a check elsewhere test the checkout's code.
---@param checkout string?
---@return string? path
local function borrow(checkout)
  local venv = checkout and environment.find(checkout)
  return venv and not points_at_checkout(venv, checkout) and venv or nil
end

---A lane or a work tree uses its own environment, or else borrows one.
---@param space { dir: string, lane: integer? }
---@return string? path
local function choose(space)
  local checkout = wf.fs.absolute(".")
  local tree = current.tree()
  local active = wf.env("VIRTUAL_ENV") or ""
  local origin = tree and tree.lane.project.checkout.dir
  local is_project_active = active:find((origin or checkout) .. "/", 1, true) == 1
  -- What the person activated stays, unless it is the project's own and the work is in another copy of the project.
  if active ~= "" and not ((space.lane or tree) and is_project_active) then
    return nil
  end
  local own = environment.find(space.dir)
  if not space.lane then
    return own or borrow(origin)
  elseif own then
    return not points_at_checkout(own) and own or nil
  end
  return borrow(checkout) or borrow(origin)
end

---The variables that activate the environment for a check, an agent or a hook in `space`. It starts no process.
---@param space workspace.Workspace
---@return table<string, string>
function environment.variables(space)
  local venv = choose(space.trial_of or space)
  local variables = venv and { VIRTUAL_ENV = venv, PATH = ("%s/bin:%s"):format(venv, wf.env("PATH") or "/bin") } or {}
  if space.trial_of then
    -- It borrows an environment, whose editable install would otherwise lead back to the original.
    local home = space.dir .. "/" .. placement.packages(space.dir)[1]
    variables.PYTHONPATH = table.concat({ home .. "/src", home, wf.env("PYTHONPATH") }, ":")
  end
  return variables
end

---Whether `program` is installed in the environment.
---@param program string
---@param venv string? The checkout's by default.
---@return boolean
function environment.provides(program, venv)
  venv = venv or environment.find(wf.fs.absolute(".")) or choose({ dir = wf.fs.absolute(".") })
  return venv ~= nil and folders.first(venv .. "/bin", { program }) ~= nil
end

---Whether a check would find `program`, in the environment or on PATH.
---@param program string
---@param venv string? The checkout's by default.
---@return boolean
function environment.has_program(program, venv)
  return environment.provides(program, venv) or wf.which(program) ~= nil
end

return environment
