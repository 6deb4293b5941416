local support = require("support")
local test = require("test")

local does, plan, verify = support.does, support.plan, support.verify
local PYTHON = plan(verify("python t.py"))

-- A src/ layout with a real virtual environment, whose site-packages gets `files`. ROOT stands for the checkout.
local function python_project(t, files)
  t.commit({ [".gitignore"] = ".venv/\n__pycache__\n", ["src/p.py"] = "", ["t.py"] = "" })
  t.sh("python3 -m venv --without-pip .venv")
  local site = t.sh("echo .venv/lib/*/site-packages")
  for name, text in pairs(files) do
    t.write({ [site .. "/" .. name] = text:gsub("ROOT", wf.run.project) })
  end
end

local function activate(t, folder)
  t.env({ PATH = ("%s/%s:%s"):format(wf.run.project, folder or ".venv/bin", wf.env("PATH")) })
end

local function refused(t, run, words)
  t.like(run, { code = 2, calls = {} })
  t.contains(run.output, words)
end

local EDITABLE = { ["p.pth"] = "ROOT/src\n" }

for name, files in pairs({
  pth = EDITABLE,
  ["egg-link"] = { ["p.egg-link"] = "ROOT/src\n." },
  finder = { ["p.pth"] = "import __editable___p\n", ["__editable___p.py"] = "MAPPING = {'p': 'ROOT/src/p'}" },
  record = { ["p-1.dist-info/direct_url.json"] = '{"url": "file://ROOT/src", "dir_info": {"editable": true}}' },
}) do
  test(("an editable install's %s is refused"):format(name), function(t)
    python_project(t, files)
    activate(t)
    refused(t, support.build(t, PYTHON), "/src, in the checkout")
  end)
end

test("an environment that does not point back is neither refused nor missed", function(t)
  python_project(t, { ["other.pth"] = "ROOT/.venv/lib\n/usr\n" })
  activate(t)
  local run = support.build(t, PYTHON)
  t.equal(run.status, "done")
  t.lacks(run.output, "lanes lack")
end)

test("an editable install does not matter to checks that cannot meet it", function(t)
  python_project(t, EDITABLE)
  activate(t)
  local phases = plan(verify("test -e t.py && grep -q 'a|work' phase-1 || true"), verify("PYTHONPATH=src python t.py"))
  t.equal(support.build(t, phases).status, "done")
end)

test("a copied environment is refused, and so is one that a check names", function(t)
  python_project(t, EDITABLE)
  refused(t, support.build(t, PYTHON, nil, "--set", "lanes.copy=.venv"), "a copy of ")
  refused(t, support.build(t, plan(verify(wf.run.project .. "/.venv/bin/python t.py"))), "in the checkout")
end)

test("a set-up that makes an environment is the remedy, and one that links it is not", function(t)
  python_project(t, EDITABLE)
  local phases = plan(verify(".venv/bin/python t.py"))
  local run = support.build(t, phases, nil, "--set", 'lanes.setup=ln -s "$WF_CHECKOUT/.venv" .')
  t.like(run, { code = 3, calls = {} })
  t.contains(run.output, "in the checkout")
  t.equal(t.resume("--set", "lanes.setup=python3 -m venv --without-pip .venv").status, "done")
end)

test("a set-up that installs a lane in the shared environment pauses the run", function(t)
  python_project(t, EDITABLE)
  activate(t)
  local setup = 'lanes.setup=echo "$PWD/src" > "$WF_CHECKOUT"/.venv/lib/*/site-packages/p.pth'
  t.contains(support.build(t, PYTHON, nil, "--set", setup).output, "is shared by all lanes")
end)

test("an agent that links an editable environment is sent back", function(t)
  python_project(t, EDITABLE)
  local link = does(("touch one; ln -s %s/.venv ."):format(wf.run.project))
  local mend = does("rm .venv; python3 -m venv --without-pip .venv")
  local run = support.build(t, plan(verify(".venv/bin/python t.py")), { link, mend })
  t.contains(run.calls[2].prompt, "it would test another copy of the code")
  t.equal(run.status, "done")
end)

test("variables that lead to the checkout are refused", function(t)
  t.commit({ ["src/tool"] = "#!/bin/sh\n" })
  t.env({ PYTHONPATH = wf.run.project .. "/src" })
  refused(t, support.build(t, plan(verify("tool all"))), "PYTHONPATH=src")
  t.env({ PYTHONPATH = "src" })
  activate(t, "src")
  refused(t, t.run("build", "plan.md", "--jobs", 2), "./src/tool")
end)

test("a workspace's links may be copied while they are relative, and never linked", function(t)
  t.commit({ [".gitignore"] = "node_modules/\n", ["packages/a/index.js"] = "" })
  t.sh("mkdir -p node_modules/@s; ln -s ../../packages/a node_modules/@s/a")
  local check = "sh -c 'test -e node_modules/@s/a/index.js'"
  t.equal(support.build(t, plan(verify(check)), nil, "--set", "lanes.copy=node_modules").status, "done")
  local run = support.build(t, plan(verify(check)), nil, "--set", 'lanes.setup=ln -s "$WF_CHECKOUT/node_modules" .')
  t.like(run, { code = 3, calls = {} })
  t.sh('ln -s "$PWD/packages/a" node_modules/b')
  refused(t, t.resume("--set", "lanes.setup=", "--set", "lanes.copy=node_modules"), "node_modules/b leads to")
end)
