-- A topic's folder, `specs/NNN_name/`, and the documents that workflows keep in it.

local consult = require("wf.consult")
local handover = require("wf.workspace.handover")
local list = require("list")
local messages = require("wf.consult.message")
local prompts = require("wf.consult.prompts")
local settings = require("wf.consult.settings")
local watch = require("wf.consult.watch")

local topics = {}

---A numbered folder that holds a plan and its reports.
---@class planning.Topic
---@field dir string Its path.
---@field name string
---@field objective string? What is to be planned.
---@field reports { path: string, text: string }[] Those that this run has written.

local LONGEST_TEXT = 1 << 20
local FILLER = list.set({ "a", "an", "the", "to", "of", "for", "and", "in", "on", "with", "that", "is", "please" })
local ACCENTED = {
  a = "àáâãäåāą",
  c = "çćč",
  e = "èéêëēęě",
  i = "ìíîïī",
  l = "ł",
  n = "ñńň",
  o = "òóôõöøō",
  r = "ř",
  s = "śšş",
  ss = "ß",
  u = "ùúûüūů",
  y = "ýÿ",
  z = "źżž",
}

-- The last line, or what follows its colon if that is plainly a name.
local NAME = [[(?:\A|\n)[`"'* ]*([A-Za-z0-9_-]{5,40})[`"'*.\s]*\z|: [`"'*]*([a-z0-9]{1,19}_[a-z0-9_]{3,20})[`"'*.]*\z]]

---The options of the workflows that open a topic.
---@type wf.Argument[]
topics.args = {
  { "--file", type = "path", help = "Read the text from this file" },
  { "--no-research", type = "flag", help = "Leave out the research report" },
}

---The text of a file that a person or another tool saved.
---@param path string
---@return string
function topics.read(path)
  local function refuse(problem, hint)
    wf.fail({ kind = "usage", message = ("%s %s"):format(path, problem), hint = hint })
  end
  local stat = wf.fs.stat(path)
  if not stat or stat.kind ~= "file" then
    refuse("is not a file", "check the path")
  elseif stat.size > LONGEST_TEXT then
    refuse("is larger than 1 MiB", "check the path")
  end
  local text = wf.fs.read(path)
  if not utf8.len(text) or text:find("\0", 1, true) then
    refuse("is not UTF-8 text", "save it as UTF-8")
  end
  return wf.text.trim(wf.re.replace(text, "\\A\u{feff}|\r(\n)", "${1}"))
end

---What was asked for: the words on the command line, then the text of `--file`.
---@param words string[]
---@param file string?
---@param example string
---@return string
function topics.request(words, file, example)
  local function compose()
    return wf.text.trim(table.concat(words, " ") .. "\n\n" .. (file and topics.read(file) or ""))
  end
  local kept = wf.checkpoint.get("request")
  if kept and file and select(2, pcall(compose)) ~= kept and wf.fs.exists(file) then
    wf.log(file .. " has changed, but this run keeps to the text that it began with; --restart takes the new", "warn")
  end
  local text = kept or compose()
  if text == "" then
    wf.fail({
      kind = "usage",
      message = file and file .. " is empty" or "say what you want",
      hint = ("as in `%s`, or put it in a file and pass --file"):format(example),
    })
  end
  return text
end

---Keeps the request for a resume, whatever becomes of its file.
---@param text string
function topics.keep_request(text)
  if not wf.checkpoint.get("request") then
    wf.checkpoint.save({ request = text })
  end
end

---What tells one run's request from another's, in a line.
---@param ... string|nil
---@return string
function topics.subject(...)
  local parts = {}
  for index = 1, select("#", ...) do
    parts[#parts + 1] = select(index, ...)
  end
  local text = wf.text.trim(wf.re.replace(table.concat(parts, " "), [[\s+]], " "))
  return #text > 80 and ("%s %s"):format(wf.text.head(text, 70), wf.text.hash(text):sub(1, 8)) or text
end

---@param text string
---@return string[]
local function words_of(text)
  text = wf.text.head(text, 400):lower()
  for letters, accented in pairs(ACCENTED) do
    text = wf.re.replace(text, ("(?i)[%s]"):format(accented), letters)
  end
  return list.pluck(wf.re.find_all(text, "[a-z0-9]+"), "text")
end

---A folder name made of the first words of any text.
---@param text string
---@return string
function topics.slug(text)
  local slug = ""
  for _, word in ipairs(words_of(text)) do
    local longer = slug == "" and word:sub(1, 40) or slug .. "_" .. word
    if #longer > 40 then
      break
    end
    if not FILLER[word] then
      slug = longer
    end
  end
  if slug == "" then
    return "topic_" .. wf.text.hash(text):sub(1, 6)
  end
  return #slug >= 5 and slug or slug .. "_topic"
end

---A name that a person chose, changed no more than a folder needs.
---@param name string
---@return string
function topics.chosen_name(name)
  local words = words_of(name)
  return words[1] and table.concat(words, "_"):sub(1, 40) or topics.slug(name)
end

---Has an agent name the topic. It gets one short try, since a name made from the objective will do.
---@param seat consult.Seat
---@param objective string
---@return string
function topics.name(seat, objective)
  return wf.step("name", function()
    local prompt = wf.render(prompts.name, { objective = wf.text.head(objective, 4000) })
    local call = {
      role = "name",
      prompt = prompt,
      read_only = true,
      timeout = settings.planning.naming_timeout,
      patient = false,
      args = seat.args,
    }
    local reply = watch.call(seat.agent, call)
    local said = messages.own_words(reply.text, call)
    local name = not reply.error and wf.re.find(said, NAME)
    if name then
      return ((name[1] or name[2]):lower():gsub("-", "_"))
    end
    local fallback = topics.slug(objective)
    local reason = said == "" and "no_output" or "invalid_name"
    if reply.error then
      reason = reply.error.kind == "timeout" and "timeout" or "agent_error"
    end
    wf.log(("the agent did not name the topic (%s), so it is %s"):format(reason, fallback), "warn")
    wf.errors.record({
      type = "agent_error",
      message = ("naming the topic failed: %s"):format(reason),
      source = "name",
      context = {
        prompt_hash = wf.text.hash(prompt),
        expected_output = "a final message of 5 to 40 characters from a-z, 0-9 and _",
        output = wf.text.head(said, 500),
        stderr = reply.stderr,
        fallback_reason = reason,
        fallback_name = fallback,
      },
    })
    return fallback
  end)
end

---One more than the highest number that a name in `dir` begins with.
---@param dir string
---@param prefix string?
---@return integer
function topics.next_number(dir, prefix)
  local highest = 0
  for _, name in ipairs(wf.fs.exists(dir) and wf.fs.list(dir) or {}) do
    highest = math.max(highest, tonumber(name:match("^" .. (prefix or "") .. "(%d%d?%d?%d?)[_.-]")) or 0)
  end
  return highest + 1
end

---Writes a document, as a step, so that a resume does not undo what a person has done to it since.
---@param key string
---@param path string|fun(): string
---@param text string
---@param title string? Without one it is not announced.
---@return string path
function topics.save(key, path, text, title)
  local chosen = type(path) == "function" and wf.step(key .. "/path", path) or path --[[@as string]]
  return wf.step(key .. "/save", function()
    wf.fs.write(chosen, text:sub(-1) == "\n" and text or text .. "\n")
    if wf.fs.relative(chosen):sub(1, 1) ~= "/" then
      handover.note_written({ chosen })
    end
    if title then
      wf.emit("document", { message = "  wrote " .. chosen, title = title, path = wf.fs.absolute(chosen) })
    end
    return chosen
  end)
end

---Refuses a project in which no topic can be made. Call it before any work.
function topics.require_directory()
  local dir = settings.planning.directory
  local reachable, stat = pcall(wf.fs.stat, dir)
  if not reachable or stat and stat.kind ~= "directory" then
    wf.fail({
      kind = "usage",
      message = ("plans cannot go in %s: it is %s"):format(dir, reachable and "a file" or "outside the project"),
      hint = "name another folder with --set planning.directory=DIR",
    })
  end
end

---Makes the next numbered folder.
---@param name string
---@param objective string
---@return planning.Topic
function topics.create(name, objective)
  local path = topics.save("topic", function()
    local parent = wf.fs.relative(settings.planning.directory)
    return ("%s/%03d_%s/prompts/objective.md"):format(parent, topics.next_number(parent), name)
  end, objective)
  local dir = path:match("^(.*)/prompts/")
  return { dir = dir, name = dir:match("%d_([^/]*)$"), objective = objective, reports = wf.json.array() }
end

---The topic that a plan belongs to. For a plan that is in none, documents go to the run's directory.
---@param plan string
---@return planning.Topic
function topics.around(plan)
  local dir = plan:match("^([^/].*)/plans/") or wf.run.dir
  return { dir = dir, name = dir:match("[^/]*$"), reports = wf.json.array() }
end

---Keeps a report under the folder's next number, and for the prompts that follow.
---@param topic planning.Topic
---@param folder string
---@param name string
---@param text string
---@return string path
function topics.add_report(topic, folder, name, text)
  local dir = topic.dir .. "/" .. folder
  local title = name:gsub("_", " "):gsub("^%l", string.upper)
  local path = topics.save(name, function()
    return ("%s/%03d_%s.md"):format(dir, topics.next_number(dir), name)
  end, text, title)
  table.insert(topic.reports, { path = path, text = text })
  return path
end

---Has an agent write the research report, unless that is turned off.
---@param topic planning.Topic
---@param seat consult.Seat
---@param objective string
---@param args table
function topics.research(topic, seat, objective, args)
  if not settings.planning.research or args.no_research then
    return
  end
  local report = consult.ask("research", seat, {
    role = "research",
    doing = "Researching",
    prompt = wf.render(prompts.research, { objective = objective }),
    -- The planner reads the project too, so an empty report is no reason to stop.
    read = function(text)
      if text == "" then
        wf.log("the research agent reported nothing, so the work goes on without a report", "warn")
      end
      return text
    end,
  })
  if report ~= "" then
    topics.add_report(topic, "reports", "research", report)
  end
end

return topics
