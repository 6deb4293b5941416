-- The named commands of a project: the targets of a Makefile, the recipes of a justfile, the scripts of a package.json.

local folders = require("wf.checks.folders")
local list = require("list")

local recipes = {}

recipes.FILES = { make = { "GNUmakefile", "makefile", "Makefile" }, just = { "justfile", "Justfile", ".justfile" } }
recipes.NODE_RUNNERS = list.set({ "npm", "pnpm", "yarn", "bun" })

---@class checks.Recipe
---@field needs string[] The recipes that run before it.
---@field lines string[] Its shell commands.

---@param dir string
---@param runner "make"|"just"
---@return table<string, checks.Recipe>
function recipes.read(dir, runner)
  local file = folders.first(dir, recipes.FILES[runner])
  local all, current = {}, {}
  for line in (file and folders.text(dir .. "/" .. file) or ""):gsub("\\\n", " "):gmatch("[^\n]+") do
    local heading =
      wf.re.find(line, runner == "make" and [[^([^\s#:=][^#:=]*)::?($|[^:=].*)]] or [[^@?([\w-]+)[^:]*:($|[^=].*)]])
    if heading then
      local needs, inline = tostring(heading[2]):match("^([^;#]*);?(.*)")
      current = {}
      for name in tostring(heading[1]):gmatch("%S+") do
        all[name] = all[name] or { needs = {}, lines = {} }
        all[name].needs = list.concat(all[name].needs, list.pluck(wf.re.find_all(needs, [[\S+]]), "text"))
        table.insert(all[name].lines, inline)
        table.insert(current, all[name])
      end
    elseif line:find("^%s") then
      for _, recipe in ipairs(current) do
        table.insert(recipe.lines, (line:gsub("^[%s@+-]+", ""):gsub("%$[({]MAKE[)}]", "make")))
      end
    end
  end
  return all
end

---@param dir string
---@return table<string, any>
function recipes.scripts(dir)
  return folders.json(folders.text(dir .. "/package.json"), "scripts")
end

return recipes
