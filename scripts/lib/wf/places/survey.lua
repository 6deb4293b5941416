-- Finding out what a place has, and bringing wf's own binary there. These commands run with no link, which needs that.

local list = require("list")

local surveys = {}

---@class places.Facts
---@field wf string The binary there that serves as the far end of links.
---@field root string? Where wf keeps its files there.
---@field home string
---@field path string
---@field programs table<string, true> Those on its PATH.

-- An image may have to be pulled first.
local LONGEST = "15m"

local LOOK = [=[
version=$1 own=$2 root=
if [ -z "$own" ]; then
  for folder in "${XDG_CACHE_HOME:-$HOME/.cache}/wf" "/tmp/wf-${USER:-user}"; do
    (umask 077; mkdir -p "$folder") 2>/dev/null && [ -O "$folder" ] && [ -w "$folder" ] && root=$folder && break
  done
  [ -n "$root" ] || { echo "neither its home folder nor /tmp can be written" >&2; exit 1; }
fi
printf '\nroot=%s\nhome=%s\npath=%s\n' "$root" "$HOME" "$PATH"
for wf in "${own:-$root/wf-$version}" "$(command -v wf)"; do
  [ "$("$wf" __far </dev/null 2>/dev/null)" = "wf link $version" ] && echo "wf=$wf" && break
done
IFS=:
for folder in $PATH; do
  for program in "$folder"/*; do [ -x "$program" ] && echo "program=${program##*/}"; done
done
echo "system=$(uname -sm)"]=]

local RECEIVE = [[
part=$0.$1
cat >"$part" && chmod 700 "$part" && "$part" __far </dev/null && mv -f "$part" "$0" || { rm -f "$part"; exit 1; }]]

---@param ran wf.ExecResult
---@return string
function surveys.complaint(ran)
  local said = wf.text.tail(wf.text.trim(wf.text.printable(ran.stderr)), 600)
  return ran.timed_out and "it timed out" or said ~= "" and said or "it failed, and said nothing"
end

---@param kind places.Kind
---@param handle places.Handle
---@param path string
---@return boolean
local function bring_binary(kind, handle, path)
  local receiver = kind.command(handle, { "sh", "-c", RECEIVE, path, handle.name }, { mounts = {} })
  local argv = list.concat({ "sh", "-c", 'exec "$@" <"$0"', wf.run.program }, receiver)
  return wf.exec(argv, { log = false, timeout = LONGEST }).stdout:find("wf link ", 1, true) ~= nil
end

---@param kind places.Kind
---@param handle places.Handle It is open.
---@param view places.View
---@return places.Facts?
---@return string? problem
---@return string? remedy
function surveys.take(kind, handle, view)
  local look = { "sh", "-c", LOOK, "sh", wf.version, kind.shares_files and wf.run.program or "" }
  local ran = wf.exec(kind.command(handle, look, view), { log = false, timeout = LONGEST, keep = 8 << 20 })
  local found, programs = {}, {}
  for name, value in ran.stdout:gmatch("\n(%a+)=([^\n]*)") do
    found[name] = value
    if name == "program" then
      programs[value] = true
    end
  end
  if not found.system then
    return nil, surveys.complaint(ran)
  elseif not kind.shares_files and not programs.git then
    return nil, "it has no `git`", "install git there"
  end
  local brought = ("%s/wf-%s"):format(found.root, wf.version)
  local binary = found.wf or not kind.shares_files and bring_binary(kind, handle, brought) and brought
  if not binary then
    local remedy = "install wf %s on its PATH, built for that system, as with `cargo install`"
    return nil, ("this wf cannot run there (%s)"):format(found.system), remedy:format(wf.version)
  end
  return { wf = binary, root = found.root, home = found.home, path = found.path, programs = programs }
end

return surveys
