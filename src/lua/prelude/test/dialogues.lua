-- Stand-ins for programs whose input stays open. Each line that one hears brings it back to the test for a new script.

---@type table<string, any>
local kernel = ...

---@class kernel.Dialogue
---@field number integer
---@field call table
---@field format kernel.Format
---@field answers (fun(line: string): string?)?

local dialogues = {} ---@type kernel.Dialogue[]

---@param dialogue kernel.Dialogue
---@param kind string
---@return string
local function file(dialogue, kind)
  return ("%s/calls/dialogue-%d.%s"):format(kernel.facts.scratch, dialogue.number, kind)
end

---The end of a script that waits for the next line.
---@param dialogue kernel.Dialogue
---@return string
local function listening(dialogue)
  local scratch = kernel.facts.scratch
  return ('IFS= read -r line || [ -n "$line" ] || exit 0; printf %%s "$line" > %s; WF_TEST_DIALOGUE=%d exec %s'):format(
    wf.text.quote({ file(dialogue, "heard") }),
    dialogue.number,
    wf.text.quote({ scratch .. "/bin/wf", "__test", "stand-in", scratch .. "/socket", "--", dialogue.call.program })
  )
end

---@param dialogue kernel.Dialogue
---@param text string?
---@return string path Of a script that says `text` as a line, and listens.
local function say_and_listen(dialogue, text)
  local saying = text and wf.text.quote({ "printf", "%s\\n", (text:gsub("\n$", "")) }) or ""
  kernel.write_quickly(file(dialogue, "sh"), saying .. "\n" .. listening(dialogue))
  return file(dialogue, "sh")
end

---@param call table
---@param format kernel.Format
---@param respond fun(call: table, format: kernel.Format, ending: (fun(reply: table): string?)?): string
---@return string path Of the script to become.
function kernel.converse(call, format, respond)
  local dialogue = dialogues[tonumber(call.env.WF_TEST_DIALOGUE)]
  if not dialogue then
    dialogue = { number = #dialogues + 1, call = call, format = format }
    dialogues[dialogue.number] = dialogue
    call.lines = {}
    if format.hear then
      return say_and_listen(dialogue)
    end
    return respond(call, format, function(reply)
      dialogue.answers = reply.answers
      return reply.answers and listening(dialogue)
    end)
  end
  local line = kernel.read_outside(file(dialogue, "heard"))
  table.insert(dialogue.call.lines, line)
  if dialogue.answers then
    return say_and_listen(dialogue, dialogue.answers(line))
  end
  local formality = dialogue.format.hear(wf.json.decode(line), dialogue)
  return formality and say_and_listen(dialogue, wf.json.encode(formality)) or respond(dialogue.call, dialogue.format)
end
