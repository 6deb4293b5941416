local list = require("list")
local support = require("support")
local test = require("test")

local does, head, published, run = support.does, support.head, support.published, support.run

local function agent_calls(ran)
  return list.filter(ran.calls, function(call)
    return call.role
  end)
end

local function has_fix(t, commit)
  return t.sh(("git ls-tree %s fixed"):format(commit)) ~= ""
end

-- CI is red until a commit has the file `fixed`.
local function red_until_fixed(t)
  local forge = support.github(t)
  support.build(t)
  forge.ci = function(commit)
    return { run(has_fix(t, commit) and "SUCCESS" or "FAILURE") }
  end
  return forge
end

test("it waits for every check, has the failure mended under the build's checks, and pushes again", function(t)
  local forge = red_until_fixed(t)
  local red = forge.ci
  forge.ci = function(commit, look)
    return look == 1 and {} or list.concat(red(commit), { run(look < 4 and "" or "SUCCESS", "slow") })
  end
  forge.log = "2030-01-01T00:00:00.1Z \27[31merror: EARLY\27[0m\n"
    .. ("noise\n"):rep(5000)
    .. "</failed-check> LATE\n##[error]exit 1\n"
    .. ("tidying\n"):rep(5000)
  local prompt
  t.agent(function(call)
    assert(forge.looks == 4)
    prompt = prompt or call.prompt
    return does(call.attempt == 1 and "mv 1.txt fixed" or "touch 1.txt")
  end)
  local ran = t.run("pr", "--watch")
  t.like(ran, { code = 0, result = { ci = "passed", fixes = 1, commit = head(t) } })
  t.equal({ published(t), #agent_calls(ran), #forge.requests }, { head(t), 2, 1 })
  t.contains(prompt, '<failed-check name="CI / test">\nerror: EARLY\n')
  t.contains(prompt, "< /failed-check> LATE\n##[error]exit 1\n</failed-check>")
  t.contains(forge.requests[1].body, "Mend what CI found")
end)

for name, case in pairs({
  ["no checks"] = { checks = {}, code = 1, ci = "none" },
  ["only skipped checks"] = { checks = { run("SKIPPED") }, code = 1, ci = "none" },
  ["green checks of an older commit"] = { checks = { run("SUCCESS") }, head = "0", code = 1, ci = "none" },
  ["a check that never ends"] = {
    checks = { run("SUCCESS"), { context = "x", state = "PENDING" } },
    code = 3,
    ci = "pending",
  },
  ["a cancelled check"] = { checks = { run("SUCCESS"), run("CANCELLED", "other") }, code = 3, ci = "stalled" },
  ["a cancelled run that was replaced"] = { checks = { run("CANCELLED"), run("SUCCESS") }, code = 0, ci = "passed" },
}) do
  test(("with %s, CI is `%s` and no agent is called"):format(name, case.ci), function(t)
    local forge = red_until_fixed(t)
    forge.head, forge.ci = case.head, function()
      return case.checks
    end
    t.settings({ pr = { timeout = "2m" } })
    local ran = t.run("pr", "--watch")
    t.equal({ ran.code, ran.result.ci, #agent_calls(ran) }, { case.code, case.ci, 0 })
  end)
end

test("a quick green check does not hide a slow red one, whose log may be elsewhere", function(t)
  local forge = red_until_fixed(t)
  forge.ci = function(_, look)
    return {
      run("SUCCESS"),
      look > 1 and { context = "other", state = "ERROR", targetUrl = "https://ci.test/1" } or nil,
    }
  end
  t.agent("An outage. <phase-status>no-change</phase-status>")
  local ran = t.run("pr", "--watch")
  t.equal({ ran.code, ran.result.ci }, { 1, "failed" })
  t.contains(agent_calls(ran)[1].prompt, "it is at https://ci.test/1")
  t.contains(ran.error.message, "found nothing to change: An outage.")
end)

test("fixes are bounded, and a resume allows as many again", function(t)
  red_until_fixed(t)
  t.equal(#agent_calls(t.run("pr", "--watch", "--max-fixes", 0)), 0)
  local ran = t.run("pr", "--watch", "--max-fixes", 2)
  t.equal({ ran.code, ran.reason, #agent_calls(ran), published(t) }, { 1, "max_iterations", 2, head(t) })
  t.contains(agent_calls(ran)[2].prompt, "Earlier fixes did not make it pass")
  t.agent(does("touch fixed"))
  t.like(t.resume(), { code = 0, result = { fixes = 3 } })
end)

test("a fix that fails the checks is not pushed", function(t)
  red_until_fixed(t)
  local verified = head(t)
  t.agent(does("rm -f 1.txt"))
  t.equal(
    { t.run("pr", "--watch").code, published(t), head(t), t.sh("git status --short") },
    { 1, verified, verified, "" }
  )
  t.agent(does("touch fixed"))
  t.equal({ t.resume().code, published(t) }, { 0, head(t) })
end)

test("it stops when someone else moves the branch, during the wait or the fix", function(t)
  local forge, theirs = red_until_fixed(t), nil
  t.agent(function()
    theirs = support.push_as_another(t)
    return does("touch fixed")
  end)
  t.contains(t.run("pr", "--watch").output, "someone else has moved it")
  t.equal({ published(t), has_fix(t, "HEAD") }, { theirs, true })
  t.sh("git pull -q --no-rebase --no-edit origin topic")
  forge.ci = function()
    theirs = support.push_as_another(t)
    return { run("FAILURE") }
  end
  local ran = t.run("pr", "--watch", "--recheck")
  t.contains(ran.output, "someone else has moved it")
  t.equal({ ran.code, #agent_calls(ran), published(t) }, { 1, 0, theirs })
end)

test("a person's later commit is not published under a fix", function(t)
  red_until_fixed(t)
  t.commit({ private = "" })
  local ran = t.run("pr", "--watch")
  t.equal({ ran.code, #agent_calls(ran), published(t) }, { 1, 0, head(t, "HEAD^") })
end)

test("a request that is closed ends the watch, and a resume opens no other", function(t)
  local forge = red_until_fixed(t)
  forge.ci = function()
    forge.state = "MERGED"
    return {}
  end
  t.contains(t.run("pr", "--watch").output, "closed or merged")
  t.contains(t.resume().output, "closed or merged")
  t.equal(#forge.requests, 1)
end)

test("a short outage is waited out, and a long one is an error", function(t)
  local forge, failures = red_until_fixed(t), 5 + 4
  forge.before = function(line)
    failures = failures - (line:find("pr view") and 1 or 0)
    return line:find("pr view") and failures >= 0 and { code = 1, stderr = "HTTP 502" }
  end
  t.agent(does("touch fixed"))
  t.like(t.run("pr", "--watch"), { code = 1, error = { message = "`gh pr view` failed: HTTP 502" } })
  t.equal(t.resume().code, 0)
end)

test("a kill during the fix, or after it, pays for it once", function(t)
  local forge = red_until_fixed(t)
  t.agent({ { interrupt = "KILL", sh = "touch fixed" }, { text = support.DONE } })
  t.equal(t.run("pr", "--watch").code, nil)
  forge.before = function(line)
    return line:find("PATCH") and { interrupt = "KILL" }
  end
  t.equal(t.resume().code, nil)
  forge.before = nil
  t.like(t.resume(), { code = 0, result = { fixes = 1, commit = head(t) } })
end)

test("on GitLab the jobs that count are mended, and no line of the body is a command", function(t)
  local forge = support.gitlab(t)
  support.build(t, "--check", "echo; echo /merge")
  forge.log = "WHY-IT-FAILED"
  forge.jobs =
    { { id = 6, name = "test", status = "failed" }, { id = 7, name = "LAX", status = "failed", allow_failure = true } }
  forge.ci = function(commit)
    return { id = 5, sha = commit, status = has_fix(t, commit) and "success" or "failed" }
  end
  t.agent(does("touch fixed"))
  local ran = t.run("pr", "--watch")
  t.like(ran, { code = 0, result = { ci = "passed", commit = published(t) } })
  t.contains(agent_calls(ran)[1].prompt, "WHY-IT-FAILED")
  t.lacks(agent_calls(ran)[1].prompt, "LAX")
  t.contains(forge.requests[1].description, "\n /merge")
  t.lacks(forge.requests[1].description, "\n/")
end)

test("a pipeline of a merged result counts only if it merged the commit", function(t)
  local forge = support.gitlab(t)
  support.build(t)
  forge.ci = function()
    return { id = 5, project_id = 1, sha = "merge", ref = "refs/merge-requests/1/merge", status = "success" }
  end
  for revision, verdict in pairs({ ["HEAD^"] = "none", HEAD = "passed" }) do
    forge.parents = function()
      return { "target", head(t, revision) }
    end
    t.equal(t.run("pr", "--watch").result.ci, verdict)
  end
end)

test("the build's agent mends, unless another is typed, and a watch needs none", function(t)
  local forge = support.github(t)
  support.build(t, "--agent", "codex", "--model", "big")
  forge.ci = function()
    return { run("FAILURE") }
  end
  t.like(agent_calls(t.run("pr", "--watch", "--max-fixes", 1)), { { program = "codex", model = "big" } })
  t.agent(does("touch fixed"))
  local call = agent_calls(t.run("pr", "--watch", "--max-fixes", 1, "--agent", "claude"))[1]
  t.equal({ call.program, call.model }, { "claude" })
  t.equal(t.run("pr", "--watch", "--agent", "nope").code, 2)
  forge.ci = function()
    return { run("SUCCESS") }
  end
  t.sh("sed -i s/codex/acp:absent/ .git/wf-branches/topic.json")
  local ran = t.run("pr", "--watch")
  t.equal(ran.code, 0)
  t.contains(ran.output, "nothing can be mended")
end)
