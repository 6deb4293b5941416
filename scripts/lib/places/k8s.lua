-- `--on k8s:IMAGE`: each lane in a bare Pod. A Job would not do, as it may run twice when a node is cut off.

local list = require("list")

---Kubernetes, for `--on k8s:IMAGE`. See docs/machines.md.
local settings = wf.settings("k8s", {
  ---More options for `kubectl`, such as `"--namespace=builds"`.
  args = {},
  ---Merged into each Pod's spec. The first of `containers` is the one that wf uses.
  spec = {},
  ---How long to wait for a Pod to be scheduled and its image pulled.
  start_timeout = 300,
}, { spec = "table", start_timeout = "duration" })

local IDLE = "trap exit TERM; while :; do sleep 3600 & wait; done"
local HOPELESS = list.set({ "InvalidImageName", "ImagePullBackOff", "ErrImageNeverPull", "CreateContainerConfigError" })
local POLL = 0.25

-- The scheduler goes on choosing a node for a minute after it has been cut off.
local lost_nodes = {} ---@type string[]

---@param handle places.Handle
---@param args string[]
---@param stdin string?
---@return wf.ExecResult
local function kubectl(handle, args, stdin)
  local argv = list.concat({ "kubectl", "--request-timeout=20s" }, handle.args or settings.args, args)
  return wf.exec(argv, { stdin = stdin, log = false, timeout = 60 })
end

---@param into table
---@param from table
---@return table into
local function merge(into, from)
  for key, value in pairs(from) do
    into[key] = type(value) == "table" and type(into[key]) == "table" and merge(into[key], value) or value
  end
  return into
end

---@param handle places.Handle
---@return table
local function manifest(handle)
  local avoided = list.map(lost_nodes, function(node)
    return { key = "metadata.name", operator = "NotIn", values = { node } }
  end)
  local preferences = { { weight = 100, preference = { matchFields = avoided } } }
  local spec = {
    restartPolicy = "Never",
    terminationGracePeriodSeconds = 3,
    automountServiceAccountToken = false,
    containers = { { name = "lane", image = handle.target, command = { "sh", "-c", IDLE } } },
    affinity = avoided[1] and { nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution = preferences } },
  }
  local metadata = { name = handle.name, labels = { ["app.kubernetes.io/managed-by"] = "wf" } }
  return { apiVersion = "v1", kind = "Pod", metadata = metadata, spec = merge(spec, settings.spec) }
end

---@param status table A Pod's.
---@return string why_not_running
---@return boolean is_hopeless
local function hindrance(status)
  local state = status.containerStatuses and status.containerStatuses[1].state or {}
  local cause = state.waiting
    or state.terminated
    or list.find(status.conditions or {}, function(condition)
      return condition.status == "False"
    end)
    or status
  local words = ("its Pod does not start: %s %s"):format(cause.reason or status.phase, cause.message or "")
  return words, HOPELESS[cause.reason] or status.phase ~= "Pending"
end

---@type places.Kind
local k8s = {
  program = "kubectl",
  install = "install kubectl",
  confines = true,
  command = function(handle, argv)
    local exec = { "exec", "--stdin", "--container=" .. handle.container, handle.name, "--" }
    return list.concat({ "kubectl" }, handle.args, exec, argv)
  end,
}

function k8s.open(handle)
  -- The person may turn to another cluster while the run goes on, or before `wf gc`.
  local context = kubectl(handle, { "config", "current-context" })
  local pinned = { context.ok and "--context=" .. wf.text.trim(context.stdout) or nil }
  local wanted, deadline = manifest(handle), wf.now() + settings.start_timeout
  handle.args, handle.container = wf.json.array(list.concat(pinned, settings.args)), wanted.spec.containers[1].name
  local asked = kubectl(handle, { "create", "--filename=-", "--output=json" }, wf.json.encode(wanted))
  while asked.ok do
    local pod = wf.json.decode(asked.stdout)
    local problem, is_hopeless = hindrance(pod.status)
    handle.node = pod.spec.nodeName
    if pod.status.phase == "Running" then
      handle.shown = ("%s (%s)"):format(handle.name, handle.node)
      return nil
    elseif is_hopeless or settings.start_timeout > 0 and wf.now() > deadline then
      return problem
    end
    wf.sleep(POLL)
    asked = kubectl(handle, { "get", "pod", handle.name, "--output=json" })
  end
  return asked.stderr
end

function k8s.close(handle, is_lost)
  table.insert(lost_nodes, is_lost and handle.node or nil)
  return kubectl(handle, { "delete", "pod", handle.name, "--ignore-not-found", "--wait=false" }).ok
end

function k8s.advise()
  return "see that kubectl can create and exec Pods of that image; k8s.args and k8s.spec add what the cluster requires"
end

return k8s
