-- Which place the flags and settings ask for, and what the file of a place must give.

local list = require("list")

local choice = {}

---What `lib/places/NAME.lua` returns. docs/new-place.md has an example.
---@class places.Kind
---@field program string Must be on PATH.
---@field install string? How to get it.
---@field command fun(handle: places.Handle, argv: string[], view: places.View): string[] Runs `argv` there, carrying standard input and output.
---@field open (fun(handle: places.Handle): string?)? Makes ready for commands, or says what went wrong.
---@field close (fun(handle: places.Handle, is_lost: boolean?): boolean)? Undoes that, even if it was cut short. False if it could not.
---@field advise (fun(problem: string): string?)? The remedy for a failure at the start.
---@field confines boolean? Commands cannot harm the person's files, so agents need ask for no permission.
---@field keeps_files boolean? Its files outlast a handle, as a host's do.
---@field shares_files boolean? It mounts the `view` of this machine's files. It then has one handle, which is never closed.
---@field is_this_system boolean? Internal. Its programs and variables are this machine's.

---One use of a place. It is stored as JSON, with whatever `open` adds to it.
---@class places.Handle
---@field [string] any
---@field target string One of the words after the colon in `--on`.
---@field name string Unique, and fit to name a Pod or a job.
---@field shown string? What reports call it, if not the target.

---@class places.Place
---@field name string
---@field kind places.Kind
---@field targets string[]
---@field flag string As it is typed.
---@field is_for_hooks boolean? It is the sandbox, which nobody has asked for, beside another machine.

---@param value any
---@return number?, string
local function at_least_a_second(value)
  local seconds = wf.time.seconds(tostring(value))
  return seconds and seconds >= 1 and seconds or nil, 'a second or more, such as 15 or "1m"'
end

---Where agents and checks run. See docs/machines.md.
choice.settings = wf.settings("places", {
  ---The place to use, such as `"ssh:one,two"` or `"podman:IMAGE"`.
  on = nil,
  ---The environment variables to send to a container or another machine, each as `NAME` or `NAME=VALUE`.
  env = {},
  ---After this many seconds of silence, another machine is given up and ends its commands.
  patience = 15,
  ---How often the files of an agent that is at work on another machine are fetched, in case that machine is lost.
  snapshot_interval = 60,
  ---Git hooks run on this machine even if the lanes are on others. `false` runs them outside the sandbox.
  confine_hooks = true,
}, { on = "string", patience = at_least_a_second, snapshot_interval = at_least_a_second })

---Confining agents and checks on this machine. See docs/sandbox.md.
choice.sandbox = wf.settings("sandbox", {
  ---Run agents and checks in the sandbox.
  enabled = false,
  ---More paths that commands may read, in the sandbox or a container.
  read = {},
  ---More paths that commands may write, in the sandbox or a container.
  write = {},
  ---Whether checks may use the network.
  check_network = true,
})

---@type wf.Argument[]
choice.args = {
  {
    "--sandbox",
    type = "flag",
    setting = "sandbox.enabled",
    yields = true,
    help = "Confine agents, checks and git hooks to the work tree",
  },
  {
    "--on",
    value = "PLACE",
    setting = "places.on",
    yields = true,
    help = "Run agents and checks on ssh:HOST,HOST, k8s:IMAGE, podman:IMAGE or docker:IMAGE",
  },
}

---@param message string
---@param hint string
local function refuse(message, hint)
  wf.fail({ kind = "usage", message = message, hint = hint })
end

local kinds = {} ---@type table<string, places.Kind>

---@param name string
---@return places.Kind
function choice.load(name)
  if kinds[name] then
    return kinds[name]
  end
  local names = wf.modules("places")
  if not list.set(names)[name] then
    local others = list.filter(names, function(known)
      return known ~= "sandbox"
    end)
    refuse(("there is no place `%s`"):format(name), ("write --on KIND:WHERE, with one of %s"):format(list.show(others)))
  end
  local kind = require("places." .. name)
  if type(kind) ~= "table" or type(kind.command) ~= "function" or type(kind.program) ~= "string" then
    local message = ("lib/places/%s.lua must give a `program` and a function `command`"):format(name)
    wf.fail({ kind = "script", message = message, hint = "see docs/new-place.md" })
  end
  kinds[name] = kind
  return kind
end

---@return places.Place
function choice.bubblewrap()
  return { name = "sandbox", kind = choice.load("sandbox"), targets = { "" }, flag = "--sandbox" }
end

---@param text string As for `--on`.
---@return places.Place
local function parse(text)
  local name, rest = text:match("^([^:]*):?(.*)$")
  local kind, targets = choice.load(name), {}
  if name == "sandbox" then
    return choice.bubblewrap()
  end
  for word in (rest .. ","):gmatch("%s*(.-)%s*,") do
    if word == "" then
      refuse(("--on %s does not say where"):format(text), "write it as in ssh:one,two or podman:IMAGE")
    elseif word:find("^%-") or word:find("[%s%c]") then
      refuse(("--on %s: `%s` names no host or image"):format(name, word), "options go in the settings of the place")
    end
    table.insert(targets, not list.set(targets)[word] and word or nil)
  end
  if kind.shares_files and targets[2] then
    refuse(("--on %s takes one image"):format(name), "leave out the others")
  end
  return { name = name, kind = kind, targets = targets, flag = "--on " .. text }
end

---@return string?
local function asked_for()
  return choice.settings.on ~= "" and choice.settings.on or nil
end

---Where agents, checks and the set-up run, if not simply on this machine.
---@return places.Place?
function choice.main()
  local text = asked_for()
  return text and parse(text) or choice.sandbox.enabled and choice.bubblewrap() or nil
end

---Where those commands run that need this machine's files, such as git hooks.
---@return places.Place?
function choice.here()
  local main = choice.main()
  if not main or main.kind.shares_files then
    return main
  elseif choice.sandbox.enabled or choice.settings.confine_hooks then
    local sandbox = choice.bubblewrap()
    sandbox.is_for_hooks = not choice.sandbox.enabled
    return sandbox
  end
end

---@return boolean
function choice.is_remote()
  local main = choice.main()
  return main ~= nil and not main.kind.shares_files
end

---@param place { name: string }
---@param handle { target: string, shown: string? }
---@return string
function choice.describe(place, handle)
  return handle.target == "" and place.name or ("%s:%s"):format(place.name, handle.shown or handle.target)
end

return choice
