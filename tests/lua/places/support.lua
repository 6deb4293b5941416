-- Places that need no engine. Each "machine" is a home folder of its own, and is down while a file says so.

local builds = require("builds") -- A link to ../build/support.lua.

local support = { DONE = builds.DONE, plan = builds.plan, outcomes = builds.outcomes }

-- Puts a program on PATH that notes its arguments in `$TMPDIR/NAME.calls`, and then runs `body`.
function support.program(t, name, body)
  t.write({ program = ('#!/bin/sh\necho "$*" >> "$TMPDIR/%s.calls"\n%s\n'):format(name, body) })
  t.sh(("mv program ../bin/%s"):format(name))
end

-- Shell text that runs its arguments on the machine `$host`, where `$HOST` names it and `$FAR` holds all of them.
local ON_HOST = [[
[ ! -e "$TMPDIR/$host.down" ] || { echo "no route to $host" >&2; exit 255; }
mkdir -p "$TMPDIR/$host/.cache/wf"
exec env -i PATH="$PATH" HOME="$TMPDIR/$host" HOST="$host" FAR="$TMPDIR" "$@"]]

function support.ssh(t)
  support.program(t, "ssh", 'while [ "$1" != -- ]; do shift; done; host=$2; set -- sh -c "$3"\n' .. ON_HOST)
end

function support.kubectl(t, status)
  local pod = wf.json.encode({ spec = { nodeName = "node" }, status = status or { phase = "Running" } })
  local body = [[
while case $1 in --*) true ;; *) false ;; esac; do shift; done
case $1 in
  config) echo test; exit ;;
  create) cat > "$TMPDIR/pod.json"; echo '{"spec":{},"status":{"phase":"Pending"}}'; exit ;;
  get) echo '%s'; exit ;;
  delete) rm -r "$TMPDIR/$3"; exit 0 ;;
esac
host=$4; shift 5
]]
  support.program(t, "kubectl", body:format(pod) .. ON_HOST)
end

-- It confines nothing.
function support.bubblewrap(t)
  support.program(t, "bwrap", 'while [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done; [ $# = 0 ] || shift; exec "$@"')
end

function support.container_engine(t, name)
  local body = [[
[ "$1" = run ] || exit 0
for word do shift; case $word in --entrypoint=*) program=${word#*=} ;; image) break ;; esac; done
host=image; set -- "$program" "$@"
]]
  support.program(t, name, body .. ON_HOST)
end

-- Shell text with which a command cuts its own link: it kills the far end, two steps above it.
support.CUT = [[kill -9 "$(ps -o ppid= -p $PPID | tr -d ' ')"; sleep 600]]

function support.build(t, agent, ...)
  return t.run("build", "plan.md", "--agent-cmd", agent, ...)
end

-- Gives the project the submodule libs/a, which has the submodule b. Only the checkout's copies of them are left.
function support.submodules(t)
  t.sh([[
    git="git -c protocol.file.allow=always"
    for name in a b; do git init -q ../$name; echo $name > ../$name/file; git -C ../$name add .; done
    git -C ../b commit -qm b; $git -C ../a submodule -q add ../b; git -C ../a commit -qm a
    $git submodule -q add ../a libs/a; $git submodule -q update --init --recursive; git commit -qm submodules
    rm -rf ../a ../b]])
end

-- The work trees that are on the machines.
function support.far_trees(t)
  return t.sh([[cd "$TMPDIR"; ls -d */.cache/wf/2* 2>/dev/null || true]])
end

return support
