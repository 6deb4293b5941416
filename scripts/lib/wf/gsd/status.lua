-- What takes a GSD plan out of the ordinary course, and what keeps the planning out of git.

local front_matter = require("wf.plan.front_matter")
local list = require("list")
local sources = require("plan.source")

local status = {}

---GSD numbers the ideas in its backlog 999.1, 999.2 and so on.
local BACKLOG = "^999%f[%D]"

---@param text string
---@return string?
local function stated_in(text)
  local _, from = text:find("^[\xEF\xBB\xBF%s]*%-%-%-[ \t\r]*\n")
  local to = from and text:find("\n---", from, true)
  local field = from and to and front_matter.mapping(text:sub(from + 1, to), 1).status
  return field and field.word:lower() or nil
end

---Whether a summary says that its plan stopped short, so that nothing may be built on it.
---@param summary string
---@return boolean
function status.is_halted(summary)
  return stated_in(summary) == "halted"
end

---@param number string A roadmap phase's.
---@return boolean
function status.is_backlog(number)
  return number:find(BACKLOG) ~= nil
end

---Notes on each entry whether it has halted or is set aside, and takes those that are set aside out of the counts.
---@param project gsd.Project
function status.apply(project)
  local is_backlog_wanted = not list.find(project.chosen, function(entry)
    return not status.is_backlog(entry.group)
  end) and #project.chosen < #project.entries
  for _, entry in ipairs(project.entries) do
    local summary = entry.done and wf.fs.read(entry.summary)
    if summary and status.is_halted(summary) then
      entry.done = false
      entry.halted = summary
    end
    if not entry.done and stated_in(wf.fs.read(entry.path)) == "superseded" then
      entry.aside = "superseded"
    elseif not entry.done and status.is_backlog(entry.group) and not is_backlog_wanted then
      entry.aside = "backlog"
    end
  end
  local function counts(entry)
    return not entry.aside
  end
  if list.find(project.entries, counts) then
    project.entries = list.filter(project.entries, counts)
    for group, entries in pairs(project.groups) do
      project.groups[group] = list.find(entries, counts) and list.filter(entries, counts) or nil
    end
  end
end

---Every file of the planning folder, present or to come, if its `config.json` says not to commit them.
---@param plan plan.Plan
---@param root string
---@return string[]?
function status.private_files(plan, root)
  local path = sources.join(root, "config.json")
  local text = sources.stat(path) and wf.fs.read(path) or "{}"
  local ok, config = pcall(wf.json.decode, (text:gsub("^\u{feff}", "")))
  if not ok and text:find("commit_docs", 1, true) then
    sources.refuse(("%s: %s"):format(path, config.message), "mend the JSON there: it says whether plans are committed")
  elseif not ok or type(config) ~= "table" then
    return nil
  end
  local commits = config.commit_docs
  if commits == nil and type(config.planning) == "table" then
    commits = config.planning.commit_docs
  end
  return commits == false and list.concat(wf.fs.walk(root), plan.paths) or nil
end

return status
