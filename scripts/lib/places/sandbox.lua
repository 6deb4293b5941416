-- `--sandbox`: this machine under bubblewrap. Everything is read-only, and the home folder and wf's state are hidden.

local list = require("list")
local toolchains = require("wf.places.toolchains")

local ISOLATION = { "--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL" }
local SYSTEM = { "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc" }
-- Root without capabilities could not start Codex's own sandbox, and Claude Code will not run unprompted as root.
local NOT_ROOT = { "--uid", "1000", "--gid", "1000" }

-- Holds the caches that the person does not have.
local FRESH_CACHES = "/run/wf-caches"

-- Agents run commands in login shells, where /etc/profile may replace PATH.
local PROFILE = 'export PATH="$WF_SANDBOX_PATH"\n'

---@type places.Kind
local sandbox = {
  program = "bwrap",
  install = "install bubblewrap, as with `sudo apt install bubblewrap`; off Linux, use --on podman:IMAGE",
  confines = true,
  shares_files = true,
  is_this_system = true,
  command = function(handle, argv, view)
    return list.concat({ "bwrap" }, handle.options(view), { "--" }, argv)
  end,
}

---Whether bubblewrap can lay a folder of the run's over another, which it has learnt in version 0.11.
---@return boolean
local function has_overlays()
  local scratch <close> = wf.fs.temporary()
  local upper, work = scratch.path .. "/upper", scratch.path .. "/work"
  wf.exec({ "mkdir", upper, work }, { log = false })
  local overlay = { "--overlay-src", "/etc", "--overlay", upper, work, "/etc", "true" }
  local works = wf.exec(list.concat({ "bwrap" }, ISOLATION, SYSTEM, overlay), { log = false }).ok
  wf.fs.remove(work)
  return works
end

---@param path string
---@param folders string[]
---@return boolean
local function is_in_any(path, folders)
  return list.find(folders, function(folder)
    return path:find(folder .. "/", 1, true) == 1
  end) ~= nil
end

---Each work tree has caches of its own, which begin as the person's if they can be laid over those.
---@param machine places.Machine
---@param view places.View
---@param can_overlay boolean
---@return table<string, string[]> words By the path that they provide.
local function cache_options(machine, view, can_overlay)
  local shown, writable = list.concat(machine.readable), {}
  for _, mount in ipairs(view.mounts) do
    table.insert(mount.is_writable and writable or shown, mount.path)
  end
  local fresh = view.caches .. "/fresh"
  local words_for, folders = { [FRESH_CACHES] = { "--bind", fresh, FRESH_CACHES } }, { fresh }
  local wanted = list.filter(machine.caches, function(path)
    return not is_in_any(path, writable) and (machine.has_cache[path] or not is_in_any(path, shown))
  end)
  for _, path in ipairs(wanted) do
    local name = wf.text.hash(path):sub(1, 8)
    local own = ("%s/%s"):format(machine.has_cache[path] and view.caches or fresh, name)
    if not machine.has_cache[path] then
      words_for[path] = { "--symlink", FRESH_CACHES .. "/" .. name, path } -- A mount would take longer.
    elseif not can_overlay then
      words_for[path] = { "--bind", own, path }
    elseif view.is_crowded then
      words_for[path] = { "--overlay-src", path, "--tmp-overlay", path } -- Only one mount may write to a layer.
    else
      words_for[path] = { "--overlay-src", path, "--overlay", own, own .. ".work", path }
      table.insert(folders, own .. ".work")
    end
    table.insert(folders, own)
  end
  -- It is written last, and named for the folders, which a later command may find to be others.
  local profile = ("%s/profile-%s"):format(view.caches, wf.text.hash(table.concat(folders)):sub(1, 8))
  if not wf.fs.exists(profile) then
    wf.exec(list.concat({ "mkdir", "-p" }, folders), { log = false })
    wf.fs.write(profile, PROFILE)
  end
  words_for[machine.home .. "/.profile"] = { "--ro-bind", profile, machine.home .. "/.profile" }
  return words_for
end

---@param machine places.Machine
---@param view places.View
---@param can_overlay boolean
---@return string[]
local function mounts(machine, view, can_overlay)
  local words_for = view.caches and cache_options(machine, view, can_overlay) or {}
  for _, path in ipairs(machine.hidden) do
    words_for[path] = { "--tmpfs", path }
  end
  for _, path in ipairs(machine.readable) do
    words_for[path] = words_for[path] or { "--ro-bind-try", path, path }
  end
  for _, mount in ipairs(view.mounts) do
    words_for[mount.path] = { mount.is_writable and "--bind-try" or "--ro-bind-try", mount.path, mount.path }
  end
  for _, path in ipairs(view.disposable or {}) do
    words_for[path] = can_overlay and { "--overlay-src", path, "--tmp-overlay", path } or { "--tmpfs", path }
  end
  -- In this order a folder comes before what is in it.
  return list.concat(table.unpack(list.map(list.keys(words_for), function(path)
    return words_for[path]
  end)))
end

function sandbox.open(handle)
  local machine = toolchains.look(wf.run.dir and wf.run.dir:match("^(.*)/projects/[^/]+/runs/"))
  if (machine.home .. "/"):sub(1, #wf.run.project + 1) == wf.run.project .. "/" then
    return "the project holds your whole home folder"
  end
  local can_overlay = has_overlays()
  ---@param view places.View
  function handle.options(view)
    return list.concat(
      ISOLATION,
      machine.is_root and NOT_ROOT or {},
      view.is_offline and { "--unshare-net" } or {},
      SYSTEM,
      mounts(machine, view, can_overlay),
      { "--setenv", "HOME", machine.home, "--setenv", "TMPDIR", "/tmp", "--unsetenv", "SSH_AUTH_SOCK", "--chdir", "/" }
    )
  end
end

function sandbox.advise(problem)
  local restricted = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
  if problem:find("home folder", 1, true) then
    return "run wf in a project's own folder"
  elseif wf.exec({ "cat", restricted }, { log = false }).stdout == "1\n" or problem:find("uid map: Permission") then
    return "AppArmor keeps bubblewrap from making a user namespace, as on Ubuntu 24.04. Put this in /etc/apparmor.d/bwrap,"
      .. " and run `sudo systemctl reload apparmor`:\n"
      .. ("abi <abi/4.0>,\nprofile bwrap %s flags=(unconfined) { userns, }"):format(wf.which("bwrap"))
  end
  return "bubblewrap needs user namespaces: see `sysctl user.max_user_namespaces kernel.unprivileged_userns_clone`,"
    .. " and on Ubuntu the AppArmor rule in docs/sandbox.md. Most containers forbid them"
end

return sandbox
