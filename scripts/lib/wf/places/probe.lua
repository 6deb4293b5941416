-- Trying a place before anything depends on it. Nothing ever runs elsewhere because a place does not work.

local choice = require("wf.places.choice")
local list = require("list")
local posts = require("wf.places.posts")
local surveys = require("wf.places.survey")
local turns = require("wf.turns")
local views = require("wf.places.view")

local probes = {}

---@class places.Probe
---@field name string
---@field handle places.Handle? Still open, if the place shares this machine's files.
---@field facts places.Facts? Absent if it does not work.
---@field problem string?
---@field remedy string?

local results = {} ---@type table<string, places.Probe[]> By the place's flag.
local turn ---@type (fun(): table)?

---@param place places.Place
---@param target string
---@return places.Probe
local function try_here(place, target)
  local handle = { target = target, name = "wf" }
  local probe = { handle = handle, problem = place.kind.open and place.kind.open(handle) }
  if not probe.problem then
    local view = views.of({ dir = wf.run.project, users = 0 }, { role = "check" })
    probe.facts, probe.problem, probe.remedy = surveys.take(place.kind, handle, view)
  end
  return probe
end

---@param place places.Place
---@param target string
---@return places.Probe
local function try_there(place, target)
  local post, problem, remedy = posts.open(place, target)
  if post then
    posts.close(post)
  end
  return { facts = post and post.facts, problem = problem, remedy = remedy }
end

---@param place places.Place
---@param target string
---@return places.Probe
local function try(place, target)
  local kind = place.kind
  local probe = { problem = ("`%s` is not on PATH"):format(kind.program), remedy = kind.install or "install it" }
  if wf.which(kind.program) then
    probe = (kind.shares_files and try_here or try_there)(place, target)
  end
  probe.name = choice.describe(place, { target = target })
  probe.remedy = probe.remedy or probe.problem and kind.advise and kind.advise(probe.problem) or nil
  return probe
end

---Tries each of the place's targets, once in a session.
---@param place places.Place
---@return places.Probe[]
function probes.of(place)
  turn = turn or turns.new()
  local _ <close> = turn()
  if place.kind.shares_files then
    views.require_settings()
  end
  results[place.flag] = results[place.flag]
    or wf.parallel(list.map(place.targets, function(target)
      return function()
        return try(place, target)
      end
    end))
  return results[place.flag]
end

---Refuses a place that does not work. A run that is resumed makes do with the machines that are left.
---@param place places.Place
---@return places.Probe[] working
function probes.require(place)
  local all = probes.of(place)
  local working = list.filter(all, function(probe)
    return probe.facts ~= nil
  end)
  local failed = list.find(all, function(probe)
    return not probe.facts
  end)
  local makes_do = wf.run.resumed and not place.kind.shares_files
  if not failed or makes_do and working[1] then
    return working
  elseif place.is_for_hooks then
    wf.fail({
      kind = "needs",
      message = "git hooks run on this machine, in the sandbox, and that does not work: " .. failed.problem,
      hint = ("set places.confine_hooks = false to run them, and what an agent makes of them, as you; or else %s"):format(
        failed.remedy
      ),
    })
  end
  local message = ("%s does not work: %s"):format(
    failed.name == "sandbox" and "the sandbox" or failed.name,
    failed.problem
  )
  if makes_do then
    wf.pause({ message = message, hint = "wf resume, once it does; or wf resume --on ANOTHER" })
  end
  return wf.fail({ kind = "needs", message = message, hint = failed.remedy })
end

return probes
