-- Changes a plan, even a partly built one: research -> revise -> back up -> write. Completed phases stay as they are.

local agent = require("agent")
local consult = require("cycle.consult")
local list = require("list")
local machine = require("machine")
local planner = require("cycle.planner")
local plans = require("plan")
local topics = require("cycle.topic")

---The plan and the words about it. Both may come as one sentence with the plan's path in it.
---@param args table
---@return string path
---@return string[] words
local function read_request(args)
  local named = not args.change[1] and not wf.fs.exists(args.plan) and wf.re.find(args.plan, [=[[^\s"'`(]+\.md\b]=])
  if named and named.text ~= args.plan then
    return wf.fs.relative(named.text), { args.plan }
  end
  return args.plan, args.change
end

---@param path string
---@param args table
---@return plan.Plan
local function read_plan(path, args)
  local plan = plans.read(path, { dialect = args.dialect })
  local is_spread = list.find(plan.phases, function(phase)
    return phase.path ~= plan.path
      or list.find(phase.marks, function(mark)
        return mark.path ~= plan.path and mark.key:find("^task:")
      end)
  end)
  if is_spread then
    wf.fail({
      kind = "plan",
      message = ("%s is spread over several files, and revise rewrites one"):format(path),
      hint = "edit the files yourself; `wf outline` shows how wf reads them",
    })
  end
  return plan
end

---@param path string
---@return string backup
local function back_up(path)
  local dir, stem, extension = path:match("^(.-)([^/]-)(%.?[^./]*)$")
  return topics.save_exactly("backup", function()
    local base, count = ("%sbackups/%s_%s"):format(dir, stem, wf.time.format("%Y%m%d_%H%M%S")), 1
    local backup = base .. extension
    while wf.fs.exists(backup) do
      count = count + 1
      backup = ("%s_%d%s"):format(base, count, extension)
    end
    return backup
  end, wf.fs.read(path), "Backup")
end

---@type wf.Workflow
return {
  description = "Change a plan, keeping a backup and its completed phases",
  args = {
    { "plan", type = "path", siblings = true, help = "The plan to change" },
    { "change", many = true, optional = true, help = "What to change" },
    topics.args,
    plans.args,
    agent.args,
  },
  subject = function(args)
    return topics.subject(args.plan, table.concat(args.change, " "), args.file)
  end,
  run = function(args)
    local named, words = read_request(args)
    local plan = read_plan(named, args)
    local path = plan.path
    local change = topics.request(words, args.file, 'wf revise plan.md "split phase 3 in two"')
    local seat, topic, position = consult.seat("revise", args), topics.around(path), machine.start()
    local researcher = consult.beside("research", seat, args)
    topics.keep_request(change)

    machine.go(position, "research")
    topics.research(topic, researcher, ("Revise the plan in %s: %s"):format(path, change), args)

    machine.go(position, "plan")
    local draft = { seat = seat, topic = topic, path = path, conversation = {} }
    local text = planner.rework(draft, plan, change)
    local backup = back_up(path)
    topics.save("revise", path, text, "Plan")

    machine.go(position, "complete")
    planner.hand_over(draft)
    return { plan = path, backup = backup }
  end,
}
