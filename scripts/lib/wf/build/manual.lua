-- Tasks that a plan leaves to a person. They are ticked with their phase, so the person must hear of them.

local list = require("list")
local scope = require("wf.scope")

local manual = {}

---A label, or a verb of looking. "Write the manual" and "stop parsing it manually" are an agent's work.
local FOR_A_PERSON = [=[(?i)[(\[]([^()\[\]]*[,;] *)?(manual(ly| step| test| check)?|human|by hand|in person) *[,;:)\]]]=]
  .. [[|^[\s*_]*(manual( (test|check|step|qa|verification))?|human|user action|owner)[*_\s]*:]]
  .. [[|\b(manually|visually) (test|verify|check|confirm|inspect|review|try)\b|\b(test|verify|check|confirm)\b.* manually\b]]
  .. [[|\b(human|manual)[ -]only\b|\b(needs|requires) a (human|person)\b]]
local HEADING =
  [[(?im)^[#*\s]*(?:manual|human) (?:verification|testing|tests?|checks?|steps?|qa)\b.*\n((?:\s*\n)*(?:[ \t]*[-*+].*\n?)+)]]

---@param phase plan.Phase As it was before it was marked.
function manual.report(phase)
  local listed = table.concat(list.pluck(wf.re.find_all(phase.body, HEADING), "text"), "\n")
  local texts = list.map(phase.tasks, function(task)
    local is_manual = wf.re.find(task.text, FOR_A_PERSON) or task.text ~= "" and listed:find(task.text, 1, true)
    return not task.done and is_manual and wf.text.head(task.text, 120) or nil
  end)
  if texts[1] then
    scope.notice("phase %s has tasks for a person, which nobody has done: %s", phase.id, table.concat(texts, "; "))
  end
end

return manual
