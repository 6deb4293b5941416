-- `--on ssh:HOST,HOST`: each lane on one of the hosts, over one connection that all its commands share.

local choice = require("wf.places.choice")
local list = require("list")

---For `--on ssh:HOST`. See docs/machines.md.
local settings = wf.settings("ssh", {
  ---More options for `ssh`. Your `~/.ssh/config` applies too.
  args = {},
})

-- Nobody is there to answer a prompt, and an agent is to get none of the person's keys or ports.
local OPTIONS = {
  "BatchMode=yes",
  "ForwardAgent=no",
  "ForwardX11=no",
  "ClearAllForwardings=yes",
  "RemoteCommand=none",
  "ControlPersist=yes",
  "ConnectTimeout=10",
  "ServerAliveCountMax=3",
}

local masters = {} ---@type table<string, wf.Child> By the handle's name.

---@param handle places.Handle
---@param is_master boolean
---@param command string For the host's login shell.
---@return string[]
local function ssh_command(handle, is_master, command)
  local sharing = { "ControlPath=" .. (handle.socket or "none"), "ControlMaster=" .. (is_master and "yes" or "no") }
  -- A dead connection ends soon after its links, in time for the host to be tried over a new one.
  local alive = ("ServerAliveInterval=%d"):format(math.ceil(choice.settings.patience / 4))
  local options = list.map(list.concat(OPTIONS, sharing, { alive }), function(option)
    return "-o" .. option
  end)
  return list.concat({ "ssh", "-T" }, handle.args or settings.args, options, { "--", handle.target, command })
end

---@type places.Kind
local ssh = {
  program = "ssh",
  install = "install OpenSSH's client",
  keeps_files = true,
  command = function(handle, argv)
    return ssh_command(handle, false, wf.text.quote(argv))
  end,
}

function ssh.open(handle)
  -- A socket's path must be short, and in a folder that nobody else can write.
  local folder = wf.text.trim(wf.exec({ "mktemp", "-d", "/tmp/wf-ssh-XXXXXXXX" }, { log = false }).stdout)
  handle.args, handle.socket = wf.json.array(list.concat(settings.args)), folder ~= "" and folder .. "/s" or nil
  -- The connection stays in the background for as long as `cat` waits here, and keeps nothing running on the host.
  local holder =
    list.concat({ "sh", "-c", '"$@" </dev/null && exec cat', "sh" }, ssh_command(handle, true, "echo wf-is-here"))
  local master = wf.spawn(holder, { log = false })
  masters[handle.name] = master
  repeat
    local line, why_not = master:read(60)
    if not line then
      return why_not == "timeout" and "it timed out" or master:wait().stderr
    end
  until line:find("wf-is-here", 1, true)
end

function ssh.close(handle)
  local master = masters[handle.name]
  masters[handle.name] = nil
  if master then
    master:kill()
  end
  if handle.socket then
    wf.exec({ "rm", "-rf", "--", handle.socket:match("^(.*)/") }, { log = false })
  end
  return true
end

function ssh.advise()
  return "see that `ssh -o BatchMode=yes HOST true` works: it needs a key, and the host in known_hosts"
end

return ssh
