-- Checking a plan's `must_haves` against the files: artifacts and key links. Its `truths` are prose, for the agent.

local list = require("list")
local sources = require("plan.source")

local must_haves = {}

---@class gsd.Findings
---@field problems string[]
---@field unchecked string[] What could not be checked, and why.

local LARGEST = 16 << 20

---@param value any
---@return any[]
local function as_list(value)
  return type(value) == "table" and (value[1] ~= nil or not next(value)) and value or { value }
end

---Whether `text` can only be meant as a path in the project, unlike "ConvModule::forward" or "the login page".
---@param text string
---@return boolean
local function is_path(text)
  local is_prose = text:find("%s") and not text:find("/.*%.%w+$")
  return text ~= "" and not (is_prose or text:find("[*:{]") or text:find("^[/~]") or text:find("../", 1, true))
end

---@param dir string
---@param path string
---@return string? text Empty for a directory; nil if there is nothing there.
local function read(dir, path)
  local stat = path ~= "" and sources.stat(dir .. "/" .. path)
  if not stat then
    return nil
  end
  return stat.kind == "file" and stat.size <= LARGEST and wf.fs.read(dir .. "/" .. path) or ""
end

---Whether `text` has `wanted`, as it is or as a regular expression. Nil if it has not, and that is no expression.
---@param text string
---@param wanted string
---@return boolean?
local function has(text, wanted)
  if text:find(wanted, 1, true) then
    return true
  end
  local valid, match = pcall(wf.re.find, text, "(?mR)" .. wanted)
  if valid then
    return match ~= nil
  end
end

---@param dir string
---@param artifact any
---@param findings gsd.Findings
local function check_artifact(dir, artifact, findings)
  artifact = type(artifact) == "table" and artifact or { path = artifact }
  local path = tostring(artifact.path or "")
  local function lacks(what, ...)
    table.insert(findings.problems, ("the artifact %s " .. what):format(path, ...))
  end
  local text = read(dir, path)
  if not text and is_path(path) then
    return lacks("does not exist")
  elseif not text then
    return table.insert(findings.unchecked, ('the artifact "%s" names no file'):format(path))
  elseif text == "" and (sources.stat(dir .. "/" .. path) or {}).size ~= 0 then
    return -- a directory, or too large to be source
  end
  local _, feeds = text:gsub("\n", "")
  local lines = text:find("[^\n]", -1) and feeds + 1 or feeds
  local fewest = tonumber(artifact.min_lines)
  if fewest and lines < fewest then
    lacks("has %d lines, and must have at least %s", lines, fewest)
  end
  for _, wanted in ipairs(as_list(artifact.contains)) do
    if not has(text, tostring(wanted)) then
      lacks("does not contain `%s`", wanted)
    end
  end
  for _, export in ipairs(as_list(artifact.exports)) do
    -- "default (LoginPage)" and "Store::open" each need only be recognisable.
    for entry in tostring(export):gsub("%b()", ""):gmatch("[^,]+") do
      local name = entry:match("^%s*(%S*)"):match("([%w_$]+)[^%w_$]*$")
      if name and not text:find("%f[%w_$]" .. name:gsub("%$", "%%$") .. "%f[^%w_$]") then
        lacks("does not export `%s`", name)
      end
    end
  end
end

---The file that a link starts from. Plans write "api.ts (the handler)" for an artifact's longer path.
---@param dir string
---@param from string
---@param artifacts any[]
---@return string? path
local function source_of(dir, from, artifacts)
  local word = from:match("^[^%s:]*")
  local candidates = { from, word:find("%.%w+$") and word or nil }
  for _, artifact in ipairs(artifacts) do
    local path = tostring(type(artifact) == "table" and artifact.path or artifact)
    if path:sub(-#word - 1) == "/" .. word then
      table.insert(candidates, path)
    end
  end
  return list.find(candidates, function(path)
    return (sources.stat(dir .. "/" .. path) or {}).kind == "file"
  end)
end

---@param dir string
---@param link any
---@param artifacts any[]
---@param findings gsd.Findings
local function check_link(dir, link, artifacts, findings)
  link = type(link) == "table" and link or { from = link }
  local from = tostring(link.from or "")
  local pattern = link.pattern and tostring(link.pattern)
  local path = source_of(dir, from, artifacts)
  local found = path and pattern and has(read(dir, path) or "", pattern)
  local name = ('the key link from "%s"%s'):format(from, link.to and (' to "%s"'):format(link.to) or "")
  if not path and is_path(from) and from:find("/.*%.%w+$") then
    table.insert(findings.problems, name .. " is missing: that file does not exist")
  elseif not path then
    table.insert(findings.unchecked, name .. " names no file")
  elseif not pattern then
    table.insert(findings.unchecked, name .. " has no pattern")
  elseif found == nil then
    table.insert(findings.unchecked, ("%s has a pattern that wf cannot read, `%s`"):format(name, pattern))
  elseif not found then
    table.insert(findings.problems, ("%s is missing: nothing there matches `%s`"):format(name, pattern))
  end
end

---@param document gsd.Document
---@param dir string The work tree.
---@return gsd.Findings
function must_haves.check(document, dir)
  local wanted = type(document.fields.must_haves) == "table" and document.fields.must_haves or {}
  local findings = { problems = {}, unchecked = {} }
  for _, artifact in ipairs(as_list(wanted.artifacts)) do
    check_artifact(dir, artifact, findings)
  end
  for _, link in ipairs(as_list(wanted.key_links)) do
    check_link(dir, link, as_list(wanted.artifacts), findings)
  end
  if document.unreadable.must_haves then
    table.insert(findings.unchecked, "its must_haves are not valid YAML")
  end
  return findings
end

return must_haves
