-- A pipeline that ends in a mere display filter, such as `make test | tail`, is judged by the command before it.
-- `pipefail` would not do: it fails `tool --bad-flag | grep -q usage`, whose verdict is rightly grep's.

local list = require("list")
local syntax = require("wf.checks.syntax")

local pipelines = {}

local FILTERS = list.set({
  "cat",
  "column",
  "cut",
  "fmt",
  "fold",
  "head",
  "less",
  "more",
  "nl",
  "tac",
  "tail",
  "tee",
  "tr",
  "ts",
  "uniq",
  "wc",
})

---These are filters too, unless their arguments make them give a verdict.
local VERDICTS = { sort = [[(^| )(-\w*[cC]|--check)]], sed = [[[qQ] *\d|(^| )-f]], awk = [[exit|(^| )-f]] }

local STOPS_READING = list.set({ "head", "sed" })

-- What `head` leaves unread is read here, so that the command runs to its verdict. One that never ends is cut off.
local DRAIN = "; head -c 64000000 >/dev/null"
local SIGPIPE = 141

---@param stage checks.Stage
---@return string? program If the stage only shows its input.
local function filter_of(stage)
  local words = syntax.invocation(stage.words)
  local program = (words[1] or ""):match("[^/]*$")
  local verdict = VERDICTS[program]
  if FILTERS[program] or verdict and not wf.re.find(table.concat(words, " ", 2), verdict) then
    return program
  end
end

---The position of the stage whose status counts.
---@param pipeline checks.Pipeline
---@return integer
function pipelines.judge(pipeline)
  local position = #pipeline
  while position > 1 and filter_of(pipeline[position]) do
    position = position - 1
  end
  return position
end

---What to insert so that the judge's status travels round the filters, on descriptor 8. It needs no more than sh.
---@param pipeline checks.Pipeline
---@return { at: integer, text: string }[]
local function insertions(pipeline)
  local judge = pipelines.judge(pipeline)
  if judge == #pipeline then
    return {}
  end
  local stops_early = list.find(table.move(pipeline, judge + 1, #pipeline, 1, {}), function(stage)
    return STOPS_READING[filter_of(stage)]
  end)
  local drain = stops_early and not filter_of(pipeline[judge]) and DRAIN or ""
  local pardon = stops_early and ('[ "$code" != %d ] || code=0; '):format(SIGPIPE) or ""
  local ending = '%s; } >&9 8>&-; } 8>&1 | ( read -r code; %sexit "${code:-1}" ); } 9>&1'
  return {
    { at = pipeline[1].from, text = "{ { { ( " },
    { at = pipeline[judge].to + 1, text = " ) 8>&- 9>&-; echo $? >&8; }" },
    { at = pipeline[judge + 1].from, text = "{ " },
    { at = pipeline[#pipeline].to + 1, text = ending:format(drain, pardon) },
  }
end

---The script to run for `command`. One that sees to its pipelines itself is left as it is.
---@param command string
---@return string
function pipelines.script(command)
  if not command:find("|", 1, true) or command:find("pipefail") or command:find("PIPESTATUS") then
    return command
  end
  local all = list.concat(table.unpack(list.map(syntax.pipelines(command), insertions)))
  table.sort(all, function(a, b)
    return a.at > b.at
  end)
  for _, insertion in ipairs(all) do
    command = command:sub(1, insertion.at - 1) .. insertion.text .. command:sub(insertion.at)
  end
  return command
end

return pipelines
