-- Showing a person what a revision changes.

local git = require("git")
local watch = require("wf.consult.watch")

local difference = {}

local MOST_LINES = 200

---A unified diff from the files on disk to these, as a step: once they are saved, there is nothing to compare.
---@param files consult.Files
---@return string
function difference.take(files)
  return wf.step("diff", function()
    if not wf.which("git") then
      return ""
    end
    local dir = wf.run.dir .. "/drafts/change"
    wf.fs.remove(dir)
    for path, text in pairs(files) do
      -- An empty file stands for one that is absent, so that both folders exist.
      local name = path:gsub("^/", ""):gsub("%.%./", "")
      watch.write({
        [dir .. "/a/" .. name] = watch.read({ path })[path] or "",
        [dir .. "/b/" .. name] = text or "",
      })
    end
    local args = { "diff", "--no-index", "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv", "a", "b" }
    return wf.re.replace(git.try(dir, args).stdout, [[(?m)^(?:diff --git|index) .*\n|\r]], "")
  end)
end

---Prints the start of the diff, and keeps all of it in the run's directory.
---@param diff string
function difference.show(diff)
  if diff == "" then
    return
  end
  local path = wf.run.dir .. "/revision.diff"
  wf.fs.write(path, diff)
  wf.emit("document", { title = "Changes", path = path })
  local lines = {}
  for line in diff:gmatch("([^\n]*)\n") do
    table.insert(lines, line)
  end
  print(table.concat(lines, "\n", 1, math.min(#lines, MOST_LINES)))
  if #lines > MOST_LINES then
    print(("… and %d more lines, in %s"):format(#lines - MOST_LINES, path))
  end
end

return difference
