-- What a build may end with: a review of its whole branch, and a pull request.
-- Their libraries are loaded only when they are asked for, since all builds pay for what is loaded.

local list = require("list")
local machine = require("machine")

require("wf.review.settings")

local endings = {}

local STATE = "branch_review"

---@type wf.Argument[]
endings.args = {
  {
    "--review-branch",
    type = "flag",
    setting = "branch_review.in_build",
    yields = true,
    help = "Once the tests pass, review all the plan's work and mend what is found",
  },
  { "--pr", type = "flag", help = "At the end, push the verified commit and open or update a draft pull request" },
}

---The table of states serves all the builds of a run, so each decides for itself.
---@param build build.Build
---@param dir string
local function review_state(build, dir)
  if build.args.review_branch then
    require("wf.review.state").run(build, dir)
  end
end

---@param from string
---@return boolean
local function leads_to_review(from)
  return list.set(machine.transitions[from])[STATE] == true
end

---A person who has put the state in `machine.transitions` has chosen its place.
function endings.add_review_state()
  local states = machine.states or {}
  if not (require("wf.review.settings").in_build or states[STATE]) then
    return
  end
  states[STATE] = states[STATE] or review_state
  machine.states = states
  if not list.find(list.keys(machine.transitions), leads_to_review) then
    local after_test = machine.transitions.test or {}
    machine.transitions[STATE] = list.filter(after_test, function(name)
      return name ~= "debug"
    end)
    machine.transitions.test = list.concat({ STATE }, after_test)
  end
end

---@param build build.Build
function endings.check(build)
  local args = build.args
  local option = args.pr and "--pr" or args.review_branch and "--review-branch"
  if option and not build.project.commits then
    local hint = "use a git repository, and leave out --no-commit"
    wf.fail({ kind = "usage", message = option .. " needs commits", hint = hint })
  end
  if args.review_branch then
    require("wf.review.state").check(build)
  end
  if args.pr then
    require("wf.pr.ending").check(build)
  end
end

---@param build build.Build
---@param result table
---@return table result
function endings.publish(build, result)
  if build.args.pr then
    result.pr = require("wf.pr.ending").publish(build)
  end
  return result
end

return endings
