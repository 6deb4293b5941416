-- Finds the slips in command files and test scripts that fill an error log, and mends the mechanical ones.

local list = require("list")
local rules = require("wf.audit")

local SKIPPED = { "node_modules", "target", ".venv", "vendor" }

---@param path string
---@param rule audit.Rule
---@param fix boolean
---@return audit.Finding[]
local function audit_file(path, rule, fix)
  local text = wf.fs.read(path)
  local findings, mended = rule.inspect(path, text)
  if fix and mended ~= text then
    wf.fs.write(path, mended)
  end
  for _, finding in ipairs(findings) do
    finding.path, finding.fixed = path, fix and finding.mendable
    if fix and finding.rule == "not_executable" then
      finding.fixed = wf.exec({ "chmod", "+x", wf.fs.absolute(path) }).ok
    end
    print(
      wf.text.printable(("%s:%d: %s%s"):format(path, finding.line, finding.fixed and "fixed: " or "", finding.message))
    )
  end
  return findings
end

---@param given string?
---@return string
local function choose_directory(given)
  local dir = given or list.set(wf.fs.list("."))[".claude"] and ".claude" or "."
  local reachable, stat = pcall(wf.fs.stat, dir)
  if not reachable then
    wf.fail({ kind = "usage", message = dir .. " leads out of the project", hint = "name it: `wf audit .claude`" })
  elseif not stat or stat.kind ~= "directory" then
    wf.fail({ kind = "usage", message = dir .. ": there is no such directory", hint = "check the path" })
  end
  return wf.fs.relative(dir)
end

---The part of a path that says what the file is. Folders above another project, such as `/srv/tests`, say nothing.
---@param path string
---@param dir string
---@return string
local function place_of(path, dir)
  return not path:find("^/") and "/" .. path or path:match("/%.claude/.*") or path:sub(#dir:match("^(.*)/") + 1)
end

---@type wf.Workflow
return {
  description = "Find `if !` in command files, and test scripts that cannot run cleanly",
  args = {
    {
      "dir",
      type = "path",
      optional = true,
      help = "Where to look [default: .claude if there is one, else the project]",
    },
    { "--fix", type = "flag", help = "Mend what needs no judgement" },
  },
  ephemeral = true,
  run = function(args)
    local dir, findings, files = choose_directory(args.dir), wf.json.array(), 0
    for _, path in ipairs(wf.fs.walk(dir, { skip = SKIPPED })) do
      for _, rule in ipairs(rules) do
        -- A link is left to the audit of wherever it leads.
        if rule.applies(place_of(path, dir)) and wf.fs.relative(path) == path then
          findings = list.concat(findings, audit_file(path, rule, args.fix))
          files = files + 1
        end
      end
    end
    if files == 0 then
      wf.log(("%s has no commands/**.md and no test scripts, so nothing was audited"):format(dir), "warn")
    end
    local open = list.filter(findings, function(finding)
      return not finding.fixed
    end)
    wf.result({ files = files, findings = findings })
    if open[1] then
      wf.fail({
        message = ("%d finding(s) in %d file(s) audited"):format(#open, files),
        hint = not args.fix and list.pluck(open, "mendable")[1] and "--fix mends the mechanical ones"
          or "mend these by hand; for `if !`, run the command first and then test its exit code",
      })
    end
    print(("%d file(s) audited in %s: %s"):format(files, dir, findings[1] and #findings .. " fixed" or "no findings"))
  end,
}
