-- The message of a task's commit: a subject, the agent's account, the evidence and the trailers.

local checks = require("checks")
local list = require("list")

local commit_messages = {}

---@class task.Description
---@field subject string
---@field plain_subject string? The same without what the agent suggested.
---@field trailers string[]?
---@field documents workspace.Texts?
---@field optional boolean? Make no commit if it would be empty.

local WIDTH = 72

---Breaks a line of prose between words. The rest of a list item hangs under its text.
---@param line string
---@return string
local function wrap(line)
  local margin = line:match("^ *[-*+] +") or line:match("^ *%d+[.)] +") or line:match("^ *")
  local rows, row = {}, nil
  for word in line:sub(#margin + 1):gmatch("[^ ]+") do
    if row and utf8.len(row) + 1 + utf8.len(word) > WIDTH then
      table.insert(rows, row)
      row = (" "):rep(#margin) .. word
    else
      row = row and row .. " " .. word or margin .. word
    end
  end
  table.insert(rows, row or margin)
  return table.concat(rows, "\n")
end

---An agent's account as a commit's body, in which no line means anything to git or to wf.
---@param account string
---@return string
local function body_of(account)
  local lines, is_code = {}, false
  for line in (wf.text.printable(account) .. "\n"):gmatch("(.-)\r?\n") do
    if line:find("^ *```") then
      is_code = not is_code
    elseif is_code then
      table.insert(lines, "    " .. line)
    elseif not line:find("^%-%-%-+ *$") then
      local prose = line:gsub("^#+ +", "")
      table.insert(lines, prose:find("^ *|") and prose or wrap(prose))
    end
  end
  local body = wf.re.replace(table.concat(lines, "\n"), [[(?m)[ \t]+$]], "")
  body = wf.re.replace(body, [[\A\n+|\n+\z]], "")
  body = wf.re.replace(body, [[\n{3,}]], "\n\n")
  -- Git takes these for a comment or the start of a patch, and wf for its own record.
  return wf.re.replace(body, [[(?mi)^(#|---|diff -|Index: |Wf-\w+:|Passed: )]], " ${1}")
end

---The message, and then plainer ones for a hook that refuses the agent's words.
---@param description task.Description
---@param account string?
---@param passed string[] The checks.
---@param seal string
---@return string[]
function commit_messages.compose(description, account, passed, seal)
  local evidence = list.map(passed, function(command)
    return "Passed: " .. checks.name(command)
  end)
  local trailers = list.concat({ "Wf-Run: " .. wf.run.id }, description.trailers or {}, { "Wf-Seal: " .. seal })
  local ending = ("%s\n\n%s"):format(
    evidence[1] and table.concat(evidence, "\n") or "No check covered this work.",
    table.concat(trailers, "\n")
  )
  local body = body_of(account or "")
  local plain_subject = description.plain_subject ~= description.subject and description.plain_subject or nil
  local all = {}
  for _, rest in ipairs(body ~= "" and { body .. "\n\n" .. ending, ending } or { ending }) do
    for _, subject in ipairs({ description.subject, plain_subject }) do
      table.insert(all, wf.text.printable(subject .. "\n\n" .. rest))
    end
  end
  return all
end

return commit_messages
