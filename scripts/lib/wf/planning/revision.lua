-- `wf revise`: changing a plan that may be partly built, and may be spread over several files.

local consult = require("wf.consult")
local handover = require("wf.workspace.handover")
local list = require("list")
local markers = require("wf.plan.markers")
local messages = require("wf.consult.message")
local prompts = require("wf.consult.prompts")
local settings = require("wf.consult.settings")
local sources = require("plan.source")
local standards = require("wf.planning.standards")
local trials = require("wf.planning.trial")
local watch = require("wf.consult.watch")

local revision = {}

local FILE = [[(?ms)^<file path="([^"\n]+)">[ \t]*\n?(.*?)</file>[ \t]*$]]

---@param text string
---@return string
local function with_line_feeds(text)
  return wf.re.replace(text, [[\A\x{FEFF}|\r(\n)]], "${1}")
end

---The files that hold the plan's phases, as against those that only record progress.
---@param plan plan.Plan
---@return string[]
local function documents_of(plan)
  return list.filter(list.keys(plan.texts), function(path)
    return path == plan.path
      or list.find(plan.phases, function(phase)
        return phase.path == path or phase.body:find(("\nFrom %s:\n"):format(path), 1, true)
      end)
  end)
end

---@param plan plan.Plan
---@return boolean
local function is_spread(plan)
  local documents = documents_of(plan)
  return documents[2] ~= nil or documents[1] ~= plan.path
end

---The folder that the plan's files are in.
---@param plan plan.Plan
---@return string
local function folder_of(plan)
  return plan.texts[plan.path] and sources.split(plan.path) or plan.path
end

---The files in an answer. Its paths are a model's words, so they may name only the plan's own files, or new ones.
---@param message string
---@param before plan.Plan
---@return consult.Files?
---@return string? problem
local function files_in(message, before)
  local tagged = is_spread(before) and wf.re.find_all(message, FILE) or {}
  if not tagged[1] then
    local main = before.texts[before.path]
    if not main then
      return nil, 'it has no <file path="…"> tag'
    end
    return { [before.path] = messages.document(message, main) .. "\n" }
  end
  local own = list.set(documents_of(before))
  local folder = wf.fs.absolute(folder_of(before)) .. "/"
  local files = {}
  for _, file in ipairs(tagged) do
    local path, text = file[1], wf.text.trim(file[2] --[[@as string]]) ---@cast path string
    local is_nearby = wf.fs.absolute(path):sub(1, #folder) == folder and wf.fs.relative(path) == path
    if not own[path] and not (is_nearby and not wf.fs.exists(path)) then
      return nil, ("%s is neither one of the plan's files nor a new one in %s"):format(path, folder_of(before))
    end
    files[path] = text ~= "" and messages.document(text, before.texts[path]) .. "\n"
  end
  return files
end

---The plan as it would be with these changes.
---@param before plan.Plan
---@param files consult.Files
---@return plan.Plan?
---@return string? problem
local function try(before, files)
  local all = watch.read(before.paths)
  for path, text in pairs(all) do
    all[path] = text and with_line_feeds(text)
  end
  for path, text in pairs(files) do
    all[path] = text
  end
  return trials.read(before.path, all, before.dialect)
end

---Puts back, in `files`, the text of every completed phase. One that was dropped, renamed or renumbered cannot be.
---@param files consult.Files
---@param plan plan.Plan As read from them.
---@param before plan.Plan
---@return string? problem
local function keep_completed(files, plan, before)
  for _, old in ipairs(before.phases) do
    local new = plan.by_id[old.id]
    local body = wf.re.replace(old.body, [[\x{FEFF}|\r(\n)]], "${1}")
    if old.status == "done" and not (new and new.body == body and new.status == "done") then
      local text = new and new.title == old.title and new.body ~= body and files[new.path] or ""
      local from, to = text:find(new and new.body or body, 1, true)
      if not from then
        return ("phase %s (%s) is complete, and must stay exactly as it was"):format(old.id, old.title)
      end
      files[new.path] = text:sub(1, from - 1) .. body .. text:sub(to + 1)
    end
  end
end

---Takes back, in `files`, a status line which says that the plan is complete, if there is work in it again.
---@param files consult.Files
---@param plan plan.Plan As read from them.
local function reopen(files, plan)
  local has_work = list.find(plan.phases, function(phase)
    return phase.status ~= "done" and phase.status ~= "skipped"
  end)
  local status = list.find(plan.marks, function(mark)
    return mark.key == "status" and mark.now
  end)
  if has_work and status and markers.read(status.text) == "done" then
    local text = plan.texts[status.path]
    files[status.path] = text:sub(1, status.from - 1) .. status.now(false) .. text:sub(status.to + 1)
  end
end

---The files that differ from those on disk, each with the line ends and byte-order mark that it had.
---@param files consult.Files
---@param before plan.Plan
---@return consult.Files
local function differences(files, before)
  local changed = {}
  for path, text in pairs(files) do
    local old = before.sources[path] or { text = "" }
    if wf.text.trim(text or "") ~= wf.text.trim(with_line_feeds(old.text)) then
      changed[path] = text and (old.text:match("^\u{feff}") or "") .. sources.with_line_ends(old, text)
    end
  end
  return changed
end

---@param message string
---@param before plan.Plan
---@return consult.Files?
---@return string? problem
local function read_answer(message, before)
  local files, problem = files_in(message, before)
  if not files then
    return nil, problem
  end
  local plan
  plan, problem = try(before, files)
  problem = problem or keep_completed(files, plan --[[@as plan.Plan]], before)
  if not problem then
    plan, problem = try(before, files)
  end
  if problem or not plan then
    return nil, problem
  end
  local changed = differences(files, before)
  local stray = list.find(list.keys(changed), function(path)
    return changed[path] and not plan.texts[path]
  end)
  if stray then
    return nil, stray .. " would not be read as part of the plan"
  elseif not next(changed) then
    return nil, "it is the same as the plan that it was to change"
  end
  problem = standards.judge(plan, before)
  if problem then
    return nil, problem
  end
  reopen(files, plan)
  return differences(files, before)
end

---Has an agent revise the plan. Nothing is written.
---@param seat consult.Seat
---@param plan plan.Plan
---@param change string
---@param reports { path: string, text: string }[]
---@return consult.Files files Those that change.
function revision.request(seat, plan, change, reports)
  local documents = documents_of(plan)
  local shown = list.map(documents, function(path)
    return { path = path, text = wf.text.trim(with_line_feeds(plan.texts[path])) }
  end)
  return consult.ask("revise", seat, {
    role = "revise",
    doing = "Revising",
    prompt = wf.render(prompts.revise, {
      feedback = change,
      path = plan.path,
      plan = shown[1].text,
      files = is_spread(plan) and shown,
      completed = list.map(plan.phases, function(phase)
        return phase.status == "done" and phase.id or nil
      end),
    }),
    briefing = reports[1] and wf.render(prompts.background, { reports = reports }),
    read = function(message)
      return read_answer(message, plan)
    end,
    guarded = watch.read(documents),
    tries = settings.planning.attempts,
    call = { env = { WF_PLAN = wf.fs.absolute(plan.path) } },
  })
end

---Writes files as one step, and lets a build take them as part of the plan.
---@param key string
---@param files consult.Files
---@param title string
local function write(key, files, title)
  wf.step(key, function()
    watch.write(files)
    for _, path in ipairs(list.keys(files)) do
      local note = files[path] and handover.note_written or handover.note_leftovers
      note(path:find("^/") and {} or { path })
      if files[path] then
        wf.emit("document", { message = "  wrote " .. path, title = title, path = wf.fs.absolute(path) })
      else
        wf.log("  removed " .. path)
      end
    end
    return true
  end)
end

---Copies the plan to `backups/`: to a file, or for a plan in several files to a folder.
---@param plan plan.Plan
---@return string backup
function revision.back_up(plan)
  local folder = folder_of(plan)
  local spread = is_spread(plan)
  local backup = wf.step("backup/path", function()
    local stem, extension = plan.path:match("([^/]-)(%.?[^./]*)$")
    if stem == "" then
      stem = extension:gsub("^%.", "") -- `.planning`, or a name with no dot
    end
    if spread then
      extension = ""
    end
    local base = sources.join(folder, ("backups/%s_%s"):format(stem, wf.time.format("%Y%m%d_%H%M%S")))
    local path, count = base .. extension, 1
    while wf.fs.exists(path) do
      count = count + 1
      path = ("%s_%d%s"):format(base, count, extension)
    end
    return path
  end)
  local copies = {}
  for path, text in pairs(watch.read(documents_of(plan))) do
    copies[spread and sources.join(backup, path:sub(#sources.join(folder, "") + 1)) or backup] = text
  end
  write("backup", copies, "Backup")
  return backup
end

---@param files consult.Files
function revision.save(files)
  write("save", files, "Plan")
end

return revision
