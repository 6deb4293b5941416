-- `--on podman:IMAGE`.

local containers = require("wf.places.container")

-- Root in podman's container is whoever has started it.
return containers.kind("podman", function()
  return { "--user=0:0" }
end)
