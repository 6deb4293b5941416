-- The files that a phase's text names. It is a guess at what the phase will change, good only for ordering the work.

local PATH = [[(?:[\w.-]+/)*(?:[\w.-]*[\w-]\.[A-Za-z][A-Za-z0-9]*|Makefile|Dockerfile|Gemfile)\b]]
local ABBREVIATIONS = { ["e.g"] = true, ["i.e"] = true }

local known = setmetatable({}, { __mode = "k" }) ---@type table<plan.Phase, table<string, true>>

---@param phase plan.Phase
---@return table<string, true>
return function(phase)
  if not known[phase] then
    local files = {}
    for _, match in ipairs(wf.re.find_all(phase.title .. "\n" .. phase.body, PATH)) do
      local path = match.text:gsub("^%./", "")
      files[path] = not ABBREVIATIONS[path:lower()] or nil
    end
    known[phase] = files
  end
  return known[phase]
end
