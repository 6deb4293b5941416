-- Changes a plan, even a partly built one: research -> revise -> back up -> write. Completed phases stay as they are.

local agent = require("agent")
local machine = require("machine")
local planning = require("wf.planning")
local plans = require("plan")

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

---@type wf.Workflow
return {
  description = "Change a plan, keeping a backup and its completed phases",
  args = {
    { "plan", type = "path", siblings = true, help = "The plan to change" },
    { "change", many = true, optional = true, help = "What to change" },
    planning.args,
    plans.args,
    agent.args,
  },
  subject = function(args)
    return planning.subject(args.plan, table.concat(args.change, " "), args.file)
  end,
  run = function(args)
    local named, words = read_request(args)
    local plan = plans.read(named, { dialect = args.dialect })
    local path = plan.path
    local change = planning.request(words, args.file, 'wf revise plan.md "split phase 3 in two"')
    local seat, position = planning.seat("revise", args), machine.start()
    local researcher = planning.seat("research", args, seat)
    local topic = planning.topic_of(path, change)

    machine.go(position, "research")
    planning.research(topic, researcher, ("Revise the plan in %s: %s"):format(path, change), args)

    machine.go(position, "plan")
    local revision = planning.change(seat, plan, change, topic)

    machine.go(position, "complete")
    planning.hand_over(path)
    return { plan = path, backup = revision.backup, changed = revision.changed }
  end,
}
