-- The part of `wf doctor` that looks at programs: git, and the CLI of every adapter.

local agent = require("agent")
local agent_settings = require("wf.agent.settings")
local git = require("git")
local list = require("list")
local place_choice = require("wf.places.choice")
local place_probes = require("wf.places.probe")

---@class doctor.Finding
---@field subject string
---@field status "ok"|"absent"|"warning"|"error"
---@field message string
---@field hint string?

---@param subject string
---@param err wf.Error
---@return doctor.Finding
local function failure(subject, err)
  return { subject = subject, status = "error", message = err.message, hint = err.hint }
end

---@param subject string
---@param program string
---@param install string? The command that installs it.
---@return doctor.Finding
local function version(subject, program, install)
  local path = wf.which(program)
  if not path then
    local hint = install and ("to use it, run `%s`"):format(install)
    return { subject = subject, status = "absent", message = ("`%s` is not on PATH"):format(program), hint = hint }
  end
  local started, ran = pcall(wf.exec, { program, "--version" }, { timeout = 30 })
  if started and ran.ok then
    local first_line = wf.text.head(wf.text.trim(ran.stdout):match("[^\r\n]*"), 100)
    return { subject = subject, status = "ok", message = ("%s (%s)"):format(first_line, path) }
  end
  local said = not started and tostring(ran) or ran.timed_out and "it timed out" or wf.text.trim(ran.stderr)
  local message = ("`%s --version` failed: %s"):format(path, wf.text.tail(said, 300))
  return { subject = subject, status = "warning", message = message, hint = "install it again" }
end

---@return doctor.Finding
local function examine_git()
  local found = version("git", "git")
  if not wf.fs.exists(".git") then
    local message = "this is not a git checkout, so a build commits nothing"
    return { subject = "git", status = "warning", message = message, hint = "run `git init`" }
  end
  local ok, err = pcall(git.require, wf.run.project, true)
  return ok and found or failure("git", err --[[@as wf.Error]])
end

---Never shows the key itself.
---@param variable string
---@return doctor.Finding
local function examine_key(variable)
  if agent_settings.api_key then
    local message = ('is set, and agent.api_key is "%s"'):format(agent_settings.api_key)
    return { subject = variable, status = "ok", message = message }
  end
  return {
    subject = variable,
    status = "warning",
    message = "is set, so calls are billed to that key and not to a subscription",
    hint = 'unset it, or set agent.api_key to "remove" or "keep"',
  }
end

---The agents that the settings name as `acp:COMMAND`.
---@return string[]
local function acp_agents()
  local names = {}
  local choices = { agent_settings, agent_settings.fallback }
  for _, choice in pairs(agent_settings.roles) do
    table.insert(choices, choice)
  end
  for _, choice in ipairs(choices) do
    if choice.name and choice.name:find("^acp:%s*%S") then
      names[choice.name] = true
    end
  end
  return list.keys(names)
end

---Greets the agent, and opens no session.
---@param name string
---@return doctor.Finding
local function examine_acp(name)
  local command = require("agents.acp").command({ command = name:sub(#"acp:" + 1), args = {}, role = "", prompt = "" })
  local answer
  local child <close> = wf.spawn(command.argv, {
    label = name,
    timeout = 60,
    on_json = function(message)
      answer = answer or message.id == 1 and not message.method and message or nil
      return answer and "stop"
    end,
  })
  child:write(wf.json.encode(command.opening) .. "\n")
  local ended = child:wait()
  local greeting = answer and answer.result
  if greeting and greeting.protocolVersion == 1 then
    local about = greeting.agentInfo or {}
    local who = wf.text.trim(("%s %s"):format(about.name or "it", about.version or ""))
    return { subject = name, status = "ok", message = who .. " speaks version 1 of ACP" }
  end
  local said = answer and wf.json.encode(answer) or ended.timed_out and "it timed out" or wf.text.trim(ended.stderr)
  return {
    subject = name,
    status = "error",
    message = "it did not answer in version 1 of ACP: " .. wf.text.tail(said, 300),
    hint = "give the command that starts its ACP mode, such as `goose acp`",
  }
end

---@return doctor.Finding
local function examine_choice()
  local ok, chosen = pcall(agent.choose, "implement")
  if ok then
    return { subject = "agent", status = "ok", message = "a build would use " .. (chosen.command or chosen.name) }
  end
  local finding = failure("agent", chosen --[[@as wf.Error]])
  -- With none named, `--agent shell` and `--agent-cmd` still work.
  finding.status = (agent_settings.name or agent_settings.roles.implement.name) and "error" or "warning"
  return finding
end

---@param place places.Place
---@param is_chosen boolean Otherwise nothing depends on it yet.
---@return doctor.Finding[]
local function examine_place(place, is_chosen)
  local unused = wf.which(place.kind.program) and "warning" or "absent"
  return list.map(place_probes.of(place), function(probe)
    if not probe.facts then
      local status = is_chosen and "error" or unused
      return { subject = probe.name, status = status, message = probe.problem, hint = probe.remedy }
    end
    local flag = place.targets[2] and "--on " .. probe.name or place.flag
    return { subject = probe.name, status = "ok", message = flag .. " works" }
  end)
end

---The sandbox, and the place that the settings name. No other machine is tried.
---@return doctor.Finding[]
local function examine_places()
  local main, here = place_choice.main(), place_choice.here()
  local findings =
    examine_place(place_choice.bubblewrap(), here ~= nil and here.name == "sandbox" and not here.is_for_hooks)
  return list.concat(findings, main and main.name ~= "sandbox" and examine_place(main, true) or {})
end

---@type wf.Workflow
return {
  ephemeral = true,
  run = function()
    local probes, keys = { examine_git }, {}
    for _, name in ipairs(wf.modules("agents")) do
      local adapter = not name:find(".", 1, true) and require("agents." .. name)
      if type(adapter) == "table" and adapter.program then
        probes[#probes + 1] = function()
          return version(name, adapter.program, adapter.install)
        end
        keys[#keys + 1] = adapter.api_key and (wf.env(adapter.api_key) or "") ~= "" and adapter.api_key or nil
      end
    end
    for _, name in ipairs(acp_agents()) do
      probes[#probes + 1] = function()
        return examine_acp(name)
      end
    end
    local findings = wf.parallel(probes)
    local ok, of_places = pcall(examine_places)
    findings = list.concat(findings, ok and of_places or {
      failure("places", of_places --[[@as wf.Error]]),
    })
    findings[#findings + 1] = examine_choice()
    for _, variable in ipairs(keys) do
      findings[#findings + 1] = examine_key(variable)
    end
    return findings
  end,
}
