-- What podman and Docker have in common: a new container for each command, with the sandbox's view of the files.

local list = require("list")
local logins = require("wf.places.logins")

local containers = {}

---For `--on podman:IMAGE` and `--on docker:IMAGE`. See docs/sandbox.md.
local settings = wf.settings("container", {
  ---More options for `podman run` or `docker run`, such as `"--memory=8g"`.
  args = {},
})

---@param mount places.Mount
---@param home string?
---@return string
local function mount_option(mount, home)
  local path = mount.path
  local target = mount.follows_home and home and home:gsub("/$", "") .. path:sub(#logins.home() + 1) or path
  local fields = { "type=bind", "source=" .. path, "target=" .. target, not mount.is_writable and "readonly" or nil }
  local quoted = list.map(fields, function(field)
    return field:find('[,"]') and ('"%s"'):format((field:gsub('"', '""'))) or field
  end)
  return "--mount=" .. table.concat(quoted, ",")
end

---@param view places.View
---@return string[]
local function own_options(view)
  if not view.is_offline then
    return settings.args
  end
  local options = {}
  for index, word in ipairs(settings.args) do
    local is_network = word:find("^%-%-net") or (settings.args[index - 1] or ""):find("^%-%-net%a*$")
    table.insert(options, not is_network and word or nil)
  end
  return list.concat(options, { "--network=none" })
end

---@param program string
---@param user fun(handle: places.Handle): string[] The options with which the files that it writes are the person's.
---@return places.Kind
function containers.kind(program, user)
  return {
    program = program,
    install = "install " .. program,
    confines = true,
    shares_files = true,
    command = function(handle, argv, view)
      local mounts = list.map(view.mounts, function(mount)
        return mount_option(mount, view.home)
      end)
      return list.concat(
        { program, "run", "--rm", "--interactive", "--log-driver=none", "--entrypoint=" .. argv[1] },
        -- Relabelling the person's files for SELinux would outlast the run.
        { "--security-opt=label=disable", "--security-opt=no-new-privileges" },
        user(handle),
        mounts,
        own_options(view),
        { handle.target, table.unpack(argv, 2) }
      )
    end,
    advise = function()
      return ("see that `%s run --rm IMAGE sh -c true` works; container.args adds options to it"):format(program)
    end,
  }
end

return containers
