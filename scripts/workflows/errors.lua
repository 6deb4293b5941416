-- Shows the error log: the latest entries, or with --summary their counts and patterns. It calls no agent.

local errors = require("wf.errors")
local list = require("list")

---@type wf.Workflow
return {
  description = "Filter and group the error log",
  args = {
    errors.args,
    { "--status", choices = { "ERROR", "FIX_PLANNED", "RESOLVED" }, help = "Only entries with this status" },
    { "--limit", type = "integer", value = "N", default = 10, help = "How many entries or groups to show; 0 is all" },
    { "--summary", type = "flag", help = "Count by type, command, status and day, and group like errors" },
  },
  ephemeral = true,
  run = function(args)
    if args.limit < 0 then
      wf.fail({ kind = "usage", message = "--limit cannot be negative", hint = "use 0 for every entry" })
    end
    local survey = errors.survey(args, { latest = args.limit, groups = args.summary })
    if survey.total == 0 then
      print("No logged error matches.")
    elseif args.summary then
      print(errors.summary(survey, args.limit))
    else
      print(table.concat(list.map(survey.entries, errors.show), "\n"))
      if survey.total > #survey.entries then
        wf.log(("These are the latest %d of %d; --limit 0 shows all."):format(#survey.entries, survey.total))
      end
    end
    for _, group in ipairs(survey.groups) do
      group.keys = nil
    end
    return {
      entries = survey.entries,
      total = survey.total,
      unreadable = survey.unreadable,
      counts = args.summary and survey.by or nil,
      groups = args.summary and survey.groups or nil,
    }
  end,
}
