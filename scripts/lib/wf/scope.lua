-- What wf's own libraries keep for one run, or for one `wf.call` in it: journal keys, files, refs, questions and notices.

local list = require("list")
local v1 = require("wf.v1.journal")

local scope = {}

---Of the values that are stored through this module. The journal around them has a version of its own.
local VERSION = 2
local PREFIX = "wf:"
-- File systems take 255 bytes, and git adds a suffix.
local LONGEST_NAME = 240

---@param header { version: integer }?
local function require_readable(header)
  if header and header.version > VERSION then
    wf.fail({
      kind = "needs",
      message = ("the run was stored by a later wf, in version %d of its format"):format(header.version),
      hint = "upgrade wf",
    })
  end
end

---The values that the journal does not have yet: the version, and whatever an earlier one stored.
---They go in with the first save, so that a run which is refused leaves no trace.
---@return table<string, any>
local function unsaved()
  local locals = wf.scope().locals
  if not locals.unsaved then
    local header = wf.checkpoint.get(PREFIX .. "scope")
    require_readable(header)
    locals.unsaved = {}
    if not header then
      locals.unsaved = v1.migrate(wf.checkpoint.get)
      locals.unsaved.scope = { version = VERSION, run = wf.run.id }
    end
  end
  return locals.unsaved
end

---@param key string
---@return any
function scope.get(key)
  return unsaved()[key] or wf.checkpoint.get(PREFIX .. key)
end

---Saves all the values or none; `wf.json.null` removes one.
---@param values table<string, any>
---@param options { sync: boolean }? With `sync`, a power cut loses neither this nor anything saved before it.
function scope.save(values, options)
  local stored = {}
  for _, source in ipairs({ unsaved(), values }) do
    for key, value in pairs(source) do
      stored[PREFIX .. key] = value
    end
  end
  wf.checkpoint.save(stored, { sync = options ~= nil and options.sync })
  wf.scope().locals.unsaved = {}
end

---What this scope stored in the run that this one replaces.
---@return table<string, any>
function scope.previous()
  local stored = wf.checkpoint.previous()
  local header = stored[PREFIX .. "scope"]
  if not header then
    return v1.migrate(function(key)
      return stored[key]
    end)
  end
  local values = {}
  for key, value in pairs(header.version <= VERSION and stored or {}) do
    if key:sub(1, #PREFIX) == PREFIX then
      values[key:sub(#PREFIX + 1)] = value
    end
  end
  return values
end

---@param name string
---@return string path Of a file or folder of the scope's own.
function scope.path(name)
  return ("%s/%s"):format(wf.scope().dir, name)
end

---Text as one part of a file's or a ref's name. Different texts stay different, and none has a dot.
---@param text string
---@return string
function scope.escape(text)
  local escaped = text:gsub("[^%w-]", function(character)
    return ("_%02x"):format(character:byte())
  end)
  return #escaped <= LONGEST_NAME and escaped or ("%s_-%s"):format(escaped:sub(1, 100), wf.text.hash(text):sub(1, 16))
end

---@param name string
---@return string ref
function scope.ref(name)
  local own = wf.scope()
  local call = own.parent and ("call.%s/"):format(scope.escape(own.name)) or ""
  return ("refs/wf/%s/%s%s"):format(wf.run.id, call, name)
end

---Asks a person about `subject`. An answer is used once, and only for the words that it answered.
---@param subject string
---@param question wf.Question
---@return string
function scope.ask(subject, question)
  local key = "questions:" .. subject
  local asked = scope.get(key) or { answered = 0 }
  local words = wf.text.hash(question.question):sub(1, 12)
  question.key = asked.pending_key or { PREFIX .. subject, asked.answered + 1, words }
  local answer = wf.ask(question)
  scope.save({ [key] = { answered = asked.answered + 1 } })
  return answer
end

---@return string[]
function scope.notices()
  local locals = wf.scope().locals
  if not locals.notices then
    locals.notices = {}
    repeat
      local notice = scope.get("notice:" .. #locals.notices + 1)
      table.insert(locals.notices, notice)
    until not notice
  end
  return locals.notices
end

---Warns of something now, and again in the summary.
---@param message string
---@param ... any Values for the placeholders in `message`.
function scope.notice(message, ...)
  local text, notices = ... and message:format(...) or message, scope.notices()
  wf.emit("notice", { level = "warn", message = text })
  if not list.set(notices)[text] then
    table.insert(notices, text)
    scope.save({ ["notice:" .. #notices] = text })
  end
end

return scope
