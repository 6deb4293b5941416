local test = require("test")

---Runs `wf doctor`, and returns its findings by subject and its exit code.
local function examine(t, versions)
  for _, program in ipairs({ "claude", "codex", "gemini" }) do
    t.program(program, versions and versions[program] or "1.0")
  end
  local run, findings = t.wf("doctor", "--json"), {}
  for _, finding in ipairs(run.json) do
    findings[finding.subject] = finding
  end
  return findings, run.code
end

test("shows the first line of a version, or why there is none", function(t)
  local findings, code =
    examine(t, { codex = { events = "codex-cli 1.2\nupdate now" }, gemini = { code = 1, stderr = "old node" } })
  t.contains(findings.codex.message, "codex-cli 1.2 (")
  t.like(findings.gemini, { status = "warning" })
  t.contains(findings.gemini.message, "old node")
  t.equal(code, 0)
end)

test("warns of an API key until a setting says what to do with it", function(t)
  t.env({ CODEX_API_KEY = "secret", ANTHROPIC_API_KEY = "" })
  local findings = examine(t)
  t.like(findings.CODEX_API_KEY, { status = "warning" })
  t.equal(findings.ANTHROPIC_API_KEY, nil)
  t.write({ [".wf/config.lua"] = 'return { agent = { api_key = "remove" } }' })
  t.like(examine(t).CODEX_API_KEY, { status = "ok", message = 'is set, and agent.api_key is "remove"' })
end)

test("an agent that the settings name must exist", function(t)
  t.write({ [".wf/config.lua"] = 'return { agent = { name = "nobody" } }' })
  local findings, code = examine(t)
  t.like(findings.agent, { status = "error", message = "there is no agent `nobody`" })
  t.equal(code, 1)
end)

test("says what a build would lack in git", function(t)
  t.env({ GIT_COMMITTER_NAME = "" })
  t.like(examine(t).git, { status = "error", message = "git does not know who you are, so it cannot commit" })
  t.sh("rm -rf .git")
  t.like(examine(t).git, { status = "warning", hint = "run `git init`" })
end)

test("knows every agent, and greets those behind ACP", function(t)
  t.write({ [".wf/config.lua"] = 'return { agent = { name = "acp:agent", fallback = { name = "acp:echo no >&2" } } }' })
  local findings, code = examine(t)
  t.like(findings, { opencode = { status = "ok" }, copilot = { status = "ok" } })
  t.like(findings["acp:agent"], { status = "ok", message = "it speaks version 1 of ACP" })
  t.like(findings["acp:echo no >&2"], { status = "error", message = "it did not answer in version 1 of ACP: no" })
  t.equal(code, 1)
end)
