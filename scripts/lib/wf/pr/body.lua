-- A pull request's title and body. The body is the plan's overview and the reports, between marks that leave a person's own words alone.

local branches = require("wf.branch")
local git = require("git")
local list = require("list")

local bodies = {}

local OPENING, CLOSING = "<!-- wf: the report begins -->", "<!-- wf: the report ends -->"
local CUT = "\n\nThe rest does not fit here; `wf report --html FILE` has all of it."
local END_OF_DETAILS = "\n\n</details>"
local OVERVIEW = [[(?i)\A[\W\d]*(overview|summary|goals?|objectives?|purpose)\W*\z]]
local LONGEST_OVERVIEW = 2000
local VERDICTS = {
  approve = "The review of the branch at %s left nothing open, %s.",
  reject = "**The review of the branch at %s left findings open**, %s.",
  unreviewed = "**The review of the branch at %s did not cover all of it**, %s.",
}

---The plan's own title, or else the subject of the last commit.
---@param record branch.Record
---@param commit string
---@return string
function bodies.title(record, commit)
  local heading = list.find(wf.markdown.outline(record.objective or ""), function(block)
    return block.level == 1 and block.text ~= ""
  end)
  local title = heading and heading.text
    or record.plan and "Build " .. record.plan
    or git.run(wf.run.project, { "log", "-1", "--no-show-signature", "--format=%s", commit })
  return wf.text.head(wf.text.trim((wf.text.printable(title):gsub("%s+", " "))), 200)
end

---The paragraphs and points of the plan's overview, or else those under its title.
---@param plan string Its text.
---@return string[]
local function overview_of(plan)
  local blocks = wf.markdown.outline(plan)
  local heading = list.find(blocks, function(block)
    return block.level and wf.re.find(block.text, OVERVIEW)
  end) or list.find(blocks, function(block)
    return block.level == 1
  end)
  local following = list.filter(blocks, function(block)
    return heading and block.from > heading.from
  end)
  local passages, room = {}, LONGEST_OVERVIEW
  for _, block in ipairs(following) do
    if block.level or room <= 0 then
      break
    elseif block.kind == "paragraph" and block.depth == 0 or block.kind == "item" then
      local bullet = block.kind == "item" and "- " or ""
      table.insert(passages, bullet .. wf.markdown.escape(wf.text.head(block.text, room)))
      room = room - #block.text
    end
  end
  return passages
end

---@param run string
---@param plan string?
---@return string?
local function report_of(run, plan)
  local result = wf.exec({ wf.run.program, "report", run }, { log = false })
  if not result.ok then
    wf.log(("the body lacks the report of run %s: %s"):format(run, result.stderr:match("[^\n]*")), "warn")
    return nil
  end
  -- A run that publishes is still going then, which will not stay true.
  local report = wf.text.trim((result.stdout:gsub(" The run is still going%.\n", "\n", 1)))
  -- The report of a redo tells of the whole plan, and its readers did not see the build before it.
  local redo, rest = report:match("^## (wf redo [^\n]*)\n(.*)$")
  if redo and plan then
    return ("## wf build %s\n\nLast changed by: %s\n%s"):format(wf.markdown.escape(plan), redo, rest)
  end
  return report
end

---How the commit stands, what the plan is for, and the reports of the runs that made the branch.
---@param record branch.Record
---@param commit string
---@return string
function bodies.report(record, commit)
  local standing = record.verified == commit and "`wf` ran the checks on %s, and they passed."
    or "**%s is not verified:** `wf` has seen no check pass on it."
  local opening, verdict = { standing:format(branches.short(commit)) }, record.verdict
  if verdict then
    table.insert(opening, VERDICTS[verdict.verdict]:format(branches.short(verdict.commit), verdict.tally))
  end
  local overview = overview_of(record.objective or "")
  if overview[1] then
    table.insert(overview, 1, "## Overview")
  end
  local review = record.review and not list.set(record.runs)[record.review] and record.review or nil
  local reports = list.map(list.concat(record.runs, { review }), function(run)
    return report_of(run, record.plan)
  end)
  return table.concat(list.concat(opening, overview, reports), "\n\n")
end

---Cuts between blocks, since half a code block would turn a program's output into markup.
---@param text string
---@param room integer
---@return string
local function fit(text, room)
  if #text <= room then
    return text
  end
  local to, is_in_details = 0, false
  for _, block in ipairs(wf.markdown.outline(text)) do
    if block.to > room - #CUT - #END_OF_DETAILS then
      break
    elseif block.kind == "html" and block.text:find("</?details") then
      is_in_details = not block.text:find("</details")
    end
    to = block.to
  end
  return wf.text.trim(text:sub(1, to)) .. (is_in_details and END_OF_DETAILS or "") .. CUT
end

---The body with `report` in the place of the one before it, or else at its end.
---@param body string As it is now.
---@param report string
---@param longest integer
---@return string
function bodies.with_report(body, report, longest)
  -- The first opening and the last closing are wf's own, whatever a check printed between them.
  local from = body:find(OPENING, 1, true)
  local to = from and body:match("^.*" .. CLOSING:gsub("%p", "%%%0") .. "()", from)
  local before = to and body:sub(1, from - 1) or body ~= "" and body .. "\n\n" or ""
  local after = to and body:sub(to) or ""
  local frame = ("%s\n\n%%s\n\n%s"):format(OPENING, CLOSING)
  local room = longest - #before - #after - #frame
  if room < #CUT then
    local message = "the pull request's own text leaves no room for the report"
    wf.fail({ kind = "usage", message = message, hint = "shorten it, then run `wf pr` again" })
  end
  return before .. frame:format(fit(report, room)) .. after
end

return bodies
