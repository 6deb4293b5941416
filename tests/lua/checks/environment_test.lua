local environment = require("wf.checks.environment")
local support = require("support")
local test = require("test")

local function add_venv(t, dir, pth)
  t.write({
    [dir .. "/pyvenv.cfg"] = "",
    [dir .. "/bin/suite"] = "#!/bin/sh\n",
    [dir .. "/lib/python3.12/site-packages/a.pth"] = pth or "",
  })
end

test("an environment that is not activated serves checks and agents, in lanes too", function(t)
  t.commit({ [".gitignore"] = ".venv\n" })
  add_venv(t, ".venv")
  for jobs = 1, 2 do
    local run = support.build(t, support.plan(""), nil, "--check", "suite", "--jobs", jobs)
    t.equal(support.outcomes(run), "verified")
    t.equal(run.calls[1].env.VIRTUAL_ENV, wf.fs.absolute(".venv"))
  end
  t.equal(environment.has_program("suite"), true)
end)

test("a lane is given no environment that imports the checkout's code", function(t)
  local root = wf.fs.absolute(".")
  local lane = { dir = root .. "/lane", lane = 1 }
  add_venv(t, ".venv", root .. "/src\n")
  t.equal(environment.variables({ dir = root }).VIRTUAL_ENV, root .. "/.venv")
  t.equal(environment.variables(lane), {})
  add_venv(t, "lane/venv", root .. "-elsewhere/src\n")
  t.equal(environment.variables(lane).VIRTUAL_ENV, root .. "/lane/venv")
end)

test("an environment that the person has activated stays", function(t)
  t.commit({ [".gitignore"] = ".venv\n" })
  add_venv(t, ".venv")
  t.env({ VIRTUAL_ENV = "/opt/theirs" })
  t.equal(support.build(t, support.plan("")).calls[1].env.VIRTUAL_ENV, "/opt/theirs")
end)
