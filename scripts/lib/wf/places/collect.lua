-- The part of `wf gc` that removes what runs have left on other machines.

local list = require("list")
local posts = require("wf.places.posts")

---@type wf.Workflow
return {
  ephemeral = true,
  args = { { "dirs", many = true }, { "--dry-run", type = "flag" } },
  run = function(args)
    local notes = list.concat(table.unpack(list.map(args.dirs, posts.left_by)))
    local is_gone = args.dry_run and {} or posts.release(notes, false)
    return wf.json.array(list.map(notes, function(note, index)
      return { run = note.run_dir:match("[^/]*$"), place = posts.describe(note), is_gone = is_gone[index] == true }
    end))
  end,
}
