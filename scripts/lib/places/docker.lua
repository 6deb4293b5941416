-- `--on docker:IMAGE`.

local containers = require("wf.places.container")

local docker = containers.kind("docker", function(handle)
  -- The image knows no such user, and so has no home for them.
  return { "--user=" .. handle.user, handle.user ~= "0:0" and "--env=HOME=/tmp" or nil }
end)

function docker.open(handle)
  local info = wf.exec({ "docker", "info", "--format", "{{.SecurityOptions}}" }, { log = false, timeout = 60 })
  local ids = wf.exec({ "sh", "-c", 'PATH=$PATH:/usr/bin; echo "$(id -u):$(id -g)"' }, { log = false }).stdout
  handle.user = info.stdout:find("rootless", 1, true) and "0:0" or wf.text.trim(ids)
end

return docker
