local support = require("support")
local test = require("test")

local function saying(words)
  return { text = support.claim("done", words), files = { work = words } }
end

local SUGGESTING = saying("It reads CSV.<commit-subject>feat: read CSV</commit-subject><notes>Private.</notes>")

local function message(t)
  return (t.sh("git log -1 --format=%B"):gsub("\n\nNo check covered.*", ""))
end

test("the body is the agent's account, and by default its subject is neither asked for nor used", function(t)
  local run = support.build(t, support.plan(1), SUGGESTING)
  t.equal(message(t), "Phase 1: Part 1\n\nIt reads CSV.")
  t.lacks(run.calls[1].prompt, "commit-subject")
end)

test("the template can use the agent's subject", function(t)
  t.settings({ build = { commit_subject = "{{ suggested }}" } })
  local run = support.build(t, support.plan(2), { SUGGESTING, support.worker })
  t.contains(run.calls[1].prompt, "<commit-subject>TEXT</commit-subject>")
  t.equal(t.sh("git log -2 --format=%s"), "Part 2\nfeat: read CSV")
  t.contains(t.run("build", "plan.md", "--set", "build.commit_subject={{ sugested }}").output, "`suggested`")
end)

test("the account is wrapped, and none of it passes for a comment, a patch or a trailer", function(t)
  local account = "## Summary\r\n\r\n- "
    .. ("wörd "):rep(20)
    .. "\n---\n```sh\n# make\n```\n#12\nWf-Phase: 7\n\27[31mred"
  support.build(t, support.plan(1), saying(account))
  local item = "- " .. ("wörd "):rep(13) .. "wörd\n  " .. ("wörd "):rep(5) .. "wörd"
  t.equal(message(t), "Phase 1: Part 1\n\nSummary\n\n" .. item .. "\n    # make\n #12\n Wf-Phase: 7\nred")
  t.equal(support.committed(t), "1")
end)

test("a long account keeps its last whole paragraphs", function(t)
  support.build(t, support.plan(1), saying(("Chatter. "):rep(400) .. "\n\n" .. ("Point. "):rep(300)))
  t.contains(message(t), "Part 1\n\n… Point. Point.")
end)

test("words that the commit-msg hook refuses are left out, and cost no call", function(t)
  t.settings({ build = { commit_subject = "{{ suggested or title }}" } })
  t.write({ [".git/hooks/commit-msg"] = '#!/bin/sh\n! grep -e ^feat -e Did "$1"' })
  local run = support.build(t, support.plan(2), { SUGGESTING, support.worker })
  t.equal({ support.outcomes(run), message(t) }, { "1:unverified:1 2:unverified:1", "Part 2" })
  t.contains(t.sh("git log -1 --format=%B HEAD^"), "Part 1\n\nIt reads CSV.")
  t.contains(run.output, "a hook refused the agent's words")
end)
