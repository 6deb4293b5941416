-- Building a phase and its dependants again. Their marks stay, since the plan is true until new commits replace the old.

local git = require("git")
local graph = require("plan.graph")
local list = require("list")

local again = {}

---`wf redo` gives these.
---@type wf.Argument[]
again.args = {
  { "--rebuild", value = "PHASE", hidden = true, yields = true },
  { "--because", value = "TEXT", hidden = true, yields = true },
}

local MOST_COMMITS = 3
local LONGEST_ACCOUNT = 2000

local WORDS = [[
## This phase is being built again
{% if is_named -%}
The person has rejected the way it was built{{ ", and says:" if why else ", and has not said why." }}
{% else -%}
It depends on phase {{ named }}, which has been built anew{{ " because the person said:" if why else "." }}
{% endif -%}
{% if why %}
{{ why }}
{% endif %}
{% if is_named -%}
The earlier work is still in the files, and its boxes are ticked. Replace what is wrong with it.
{%- else -%}
Bring this phase's work into line with that. If it needs no change, say so.
{%- endif %} Do not revert, amend or reset commits: your work becomes a new one.
{% if commits %}
What was built:

{{ commits }}
{% endif %}]]

---@param plan plan.Plan
---@param id string
---@return plan.Phase
function again.require_phase(plan, id)
  local hint = "its phases are " .. list.show(list.pluck(plan.phases, "id"), 20)
  return plan.by_id[id]
    or wf.fail({ kind = "usage", message = ("%s has no phase %s"):format(plan.path, id), hint = hint })
end

---The phases that cannot start without `first`, and `first` itself.
---@param plan plan.Plan
---@param first plan.Phase
---@return table<string, true>
local function with_dependants(plan, first)
  local chosen = { [first.id] = true }
  for _, phase in ipairs(plan.order) do
    local follows = phase.follows_all and next(chosen) and phase.index > first.index
    local needs_one = list.find(phase.after, function(needed)
      return chosen[needed.id]
    end)
    chosen[phase.id] = (chosen[phase.id] or follows or needs_one) and true or nil
  end
  return chosen
end

---@param phase plan.Phase
---@return boolean
local function is_closed(phase)
  return phase.status == "done" or phase.status == "skipped"
end

---Which phases to build, and which open ones to leave out. A dependant that also waits for one of those is left out too.
---@param plan plan.Plan
---@param id string
---@return table<string, true> wanted
---@return table<string, true> left_out
function again.choose(plan, id)
  local first = again.require_phase(plan, id)
  local is_affected, wanted = with_dependants(plan, first), { [first.id] = true }
  local function is_provided(phase)
    return wanted[phase.id] or not is_affected[phase.id] and is_closed(phase) or phase.status == "skipped"
  end
  repeat
    local ready = graph.ready(plan, is_provided, function(phase)
      return is_affected[phase.id] == true
    end)
    for _, phase in ipairs(ready) do
      wanted[phase.id] = true
    end
  until not ready[1]
  local left_out = {}
  for _, phase in ipairs(plan.phases) do
    wanted[phase.id] = wanted[phase.id] or is_affected[phase.id] and phase.status == "done" or nil
    left_out[phase.id] = not wanted[phase.id] and not is_closed(phase) or nil
  end
  return wanted, left_out
end

---The phase's latest commits. Another plan's phase may have had the same id, so those that can be told to be this one's
---are preferred.
---@param plan plan.Plan
---@param phase plan.Phase
---@return string[]
local function commits_of(plan, phase)
  local trailer = ("--grep=^Wf-Phase: %s$"):format(wf.re.escape(phase.id))
  local function find(args)
    local log = list.concat({ "log", "-z", "--format=%H", "--max-count=" .. MOST_COMMITS, "-E", trailer }, args)
    return git.split(git.try(wf.run.project, log).stdout)
  end
  local by_title = find({ "--all-match", "--grep=" .. wf.re.escape(phase.title) })
  local by_plan = by_title[1] and by_title or find({ "--", plan.path })
  return by_plan[1] and by_plan or { find({})[1] }
end

---@param commit string
---@return string
local function describe(commit)
  local function show(...)
    local shown = git.run(wf.run.project, { "show", "--no-show-signature", commit, ... })
    return wf.text.head(wf.text.trim((shown:gsub("\nWf%-%a+: [^\n]*", ""))), LONGEST_ACCOUNT)
  end
  return show("--no-patch", "--format=commit %h: %B") .. "\n\n" .. show("--stat", "--format=")
end

---What the phase's agent is told beside the phase, if that is being built again.
---@param build build.Build
---@param phase plan.Phase
---@return string?
function again.explain(build, phase)
  local is_named = phase.id == build.args.rebuild
  if not build.again[phase.id] or not is_named and phase.status ~= "done" then
    return nil
  end
  local accounts = list.map(commits_of(build.plan, phase), describe)
  local commits = accounts[1] and table.concat(accounts, "\n\n")
  return wf.render(
    WORDS,
    { is_named = is_named, named = build.args.rebuild, why = build.args.because, commits = commits }
  )
end

---The line by which a commit says why its phase was built again.
---@param build build.Build
---@param id string
---@return string?
function again.trailer(build, id)
  local why = id == build.args.rebuild and (build.args.because or "no reason was given")
    or ("it depends on phase %s"):format(build.args.rebuild)
  return build.again[id] and "Wf-Redo: " .. wf.text.head((why:gsub("%s+", " ")), 300) or nil
end

return again
