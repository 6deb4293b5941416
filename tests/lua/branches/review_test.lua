local list = require("list")
local support = require("support")
local test = require("test")

local does, head = support.does, support.head
local APPROVE = '<plan-feedback verdict="approve">Fine.</plan-feedback>'
local REJECT = '<plan-feedback verdict="reject">EMPTY-NAME crashes, and I dislike the style.</plan-feedback>'
local NO_CHANGE = "It is handled. <phase-status>no-change</phase-status>"

local function finding(title, confirmed)
  return { title = title, file = "1.txt:1", problem = "PROBLEM " .. title, reason = "SEEN", confirmed = confirmed }
end

local function finds(...)
  return { value = { findings = { ... } } }
end

local function roles(ran)
  return table.concat(list.pluck(ran.calls, "role"), " ")
end

local function statuses(ran)
  return table.concat(list.pluck(ran.result.findings, "status"), " ")
end

local function script(t, reviews, checks, fixes)
  t.agent("review", reviews)
  t.agent("verify", checks or finds(finding("Handle an empty name", true)))
  t.agent("fix", fixes or support.WORKER)
end

test("what follows `acp:` in a reviewer is its command, and no focus", function(t)
  support.build(t)
  t.contains(t.run("review", "--reviewer", "acp:no-such-agent --stdio").output, "needs `no-such-agent`")
end)

test("only what holds is mended, under the build's checks, and the branch is reviewed again", function(t)
  support.build(t)
  local checked = finds(finding("Handle an empty name", true), finding("Restyle", false))
  script(t, { REJECT, APPROVE }, checked, { does("mv 1.txt fix.txt"), does("echo MENDED > 1.txt") })
  local ran = t.run("review")
  t.equal({ ran.code, roles(ran), statuses(ran) }, { 0, "review verify fix fix review", "mended dismissed" })
  t.like(ran.result, { branch = "topic", base = head(t, "main"), commit = head(t), rounds = 2, verdict = "approve" })
  t.equal(t.sh("git log -1 --format=%s; git status --short"), "Handle an empty name")
  for index, parts in pairs({
    [1] = { "GREET-EVERYONE", "+work of 1" },
    [2] = { "EMPTY-NAME" },
    [3] = { "PROBLEM Handle an empty name", "GREET-EVERYONE" },
    [5] = { "+MENDED", "Restyle (1.txt:1) is dismissed" },
  }) do
    for _, part in ipairs(parts) do
      t.contains(ran.calls[index].prompt, part)
    end
  end
  t.lacks(ran.calls[3].prompt, "Restyle")
  support.github(t)
  t.like(t.run("pr").result, { commit = head(t), verified = true })
end)

test("an approval, or findings that are all refuted, cost no fix", function(t)
  support.build(t)
  script(t, { APPROVE, REJECT }, finds(finding("Restyle", false)))
  t.equal(roles(t.run("review")), "review")
  local ran = t.run("review", "main")
  t.equal({ ran.code, roles(ran), ran.result.verdict }, { 0, "review verify", "approve" })
end)

test("the last round mends nothing, and what it finds is open", function(t)
  support.build(t)
  script(t, REJECT)
  local ran = t.run("review", "--max-iterations", 2)
  t.equal({ ran.code, ran.reason, roles(ran) }, { 1, "max_iterations", "review verify fix review verify" })
  t.equal({ statuses(ran), ran.result.verdict }, { "mended open", "reject" })
  t.contains(t.wf("report").stdout, "leaves this open: Handle an empty name")
end)

test("a finding whose fix fails stays open, though the next round approves", function(t)
  support.build(t)
  local fixes = function(call)
    return call.phase == "review-1-1" and does("rm -f 1.txt") or support.WORKER
  end
  script(t, { REJECT, APPROVE }, finds(finding("Hard", true), finding("Easy", true)), fixes)
  local ran = t.run("review")
  t.equal({ ran.code, ran.reason, statuses(ran) }, { 1, "stuck", "open mended" })
  t.equal(t.sh("git status --short; cat 1.txt"), "work of 1")
end)

test("findings past the limit of a round are taken up in the next", function(t)
  support.build(t)
  t.settings({ branch_review = { max_fixes = 1 } })
  script(t, { REJECT, REJECT, APPROVE }, { finds(finding("A", true), finding("B", true)), finds(finding("B", true)) })
  local ran = t.run("review")
  t.equal({ ran.code, statuses(ran) }, { 0, "mended mended" })
end)

test("an agent that declines a confirmed finding does not close it", function(t)
  support.build(t)
  script(t, REJECT, nil, NO_CHANGE)
  local ran = t.run("review")
  t.equal({ ran.code, roles(ran), statuses(ran) }, { 1, "review verify fix", "open" })
  local forge = support.github(t)
  t.run("pr")
  t.contains(forge.requests[1].body, "leaves this open: Handle an empty name")
end)

test("findings that cannot be checked go whole to the agent that mends", function(t)
  support.build(t)
  script(t, REJECT, "No JSON from me.", NO_CHANGE)
  local ran = t.run("review")
  t.equal({ ran.code, statuses(ran) }, { 0, "dismissed" })
  t.contains(ran.calls[#ran.calls].prompt, "EMPTY-NAME")
  t.contains(ran.output, "could not be checked first")
end)

test("reviewers that all fail approve nothing", function(t)
  support.build(t)
  script(t, { error = "failed" })
  t.equal(t.run("review").code, 1)
  t.settings({ review = { on_all_failed = "continue_without_review" } })
  t.equal(t.run("review").result.verdict, "unreviewed")
end)

test("a kill at any call repeats no call that had finished", function(t)
  support.build(t)
  local KILL = { interrupt = "KILL" }
  script(t, { KILL, REJECT, KILL, APPROVE }, { KILL, finds(finding("A", true)) }, { KILL, support.WORKER })
  local sessions = { roles(t.run("review")) }
  for index = 2, 5 do
    sessions[index] = roles(t.resume())
  end
  t.equal(sessions, { "review", "review verify", "verify fix", "fix review", "review" })
  t.equal(t.wf("status", "--json").json.result.verdict, "approve")
end)

test("a long diff is seen whole, in parts, and one past the limit is refused", function(t)
  t.sh("git switch -qc topic; for f in a b; do seq 1000 | sed s/^/$f/ > $f; done; echo c > c; echo LOCKED > x.lock")
  t.commit()
  script(t, APPROVE)
  t.write({ ["goal.md"] = "COUNT\rTO\r\nTEN\n\n" })
  t.settings({ branch_review = { part_bytes = 4000 } })
  local ran = t.run("review", "--plan", "goal.md")
  local parts = list.map(ran.calls, function(call)
    t.contains(call.prompt, "COUNT\nTO\nTEN\n</objective>")
    t.contains(call.prompt, "x.lock")
    return call.prompt:match("<diff>\n(.*)\n</diff>")
  end)
  t.equal({ #parts, wf.text.trim(table.concat(parts)) }, { 4, t.sh("git diff main -- a b c") })
  t.settings({ branch_review = { max_parts = 2 } })
  t.like(t.run("review"), { code = 2, calls = {} })
end)

test("the base is where the branch left main, and on main where its plan began", function(t)
  t.commit({ ["plan.md"] = support.PLAN })
  local start = head(t)
  t.agent(support.WORKER)
  script(t, APPROVE)
  t.equal(t.run("build", "plan.md").code, 0)
  t.equal(t.run("review").result.base, start)
  local fork = head(t)
  t.sh("git switch -qc side; echo s > s; git add s; git commit -qm s; git switch -q main; echo LATER > m")
  t.commit()
  t.sh("git switch -q side; echo mine > notes")
  local ran = t.run("review")
  t.equal(ran.result.base, fork)
  t.lacks(ran.calls[1].prompt, "LATER")
  t.lacks(ran.calls[1].prompt, "GREET-EVERYONE")
  t.contains(ran.output, "leaves out your changes to notes")
end)

test("what cannot be reviewed is refused before any call", function(t)
  support.build(t)
  for words, message in pairs({
    [{ "nope" }] = "there is no branch or commit `nope`",
    [{ "--objective", " " }] = "is empty",
    [{ "HEAD" }] = "nothing to review",
    [{ "--branch", "nope" }] = "there is no branch `nope`",
    [{ "--max-iterations", "0" }] = "1 or more",
    [{ "--agent", "shell" }] = "has no model",
  }) do
    local ran = t.run("review", words)
    t.equal({ ran.code, #ran.calls }, { 2, 0 })
    t.contains(ran.output, message)
  end
  t.sh("git switch -q main")
  t.contains(t.run("review").output, "wf review --branch topic")
  t.sh("git switch -q --detach")
  t.contains(t.run("review").output, "HEAD is detached")
end)

test("a fix has the subject that a person has set", function(t)
  support.build(t)
  t.settings({ build = { commit_subject = "fix: {{ suggested }}" } })
  script(t, { REJECT, APPROVE })
  t.equal({ t.run("review").code, t.sh("git log -1 --format=%s") }, { 0, "fix: Handle an empty name" })
end)

local function states(ran)
  local names = list.map(ran.events, function(event)
    return event.type == "state" and event.data.to
  end)
  return table.concat(names, " ")
end

for jobs = 1, 2 do
  test("as a state of the build it survives a kill, and its fixes are published, with jobs " .. jobs, function(t)
    support.prepare(t)
    local forge = support.github(t)
    t.settings({ branch_review = { in_build = true } })
    script(
      t,
      { REJECT, APPROVE },
      nil,
      { does("mv 1.txt fix.txt"), { interrupt = "KILL" }, does("echo MENDED > 1.txt") }
    )
    t.equal(t.run("build", "plan.md", "--branch", "topic", "--jobs", jobs, "--pr").code, nil)
    local ran = t.resume()
    t.equal({ ran.code, roles(ran) }, { 0, "fix review" })
    t.contains(states(ran), "test branch_review document complete")
    t.equal({ t.sh("git show origin/topic:1.txt; git status --short"), #forge.requests }, { "MENDED", 1 })
  end)
end

test("in a build an open finding is a notice, and a person's own states keep their places", function(t)
  t.commit({
    [".wf/config.lua"] = [[return { machine = { states = { review = function() end },
      transitions = { test = { "debug", "review" }, review = { "document" } } } }]],
  })
  script(t, REJECT)
  local ran = support.build(t, "--review-branch", "--set", "branch_review.max_iterations=1")
  t.equal(states(ran), "implement test branch_review review document complete")
  t.contains(ran.output, "note: the branch's review leaves this open")
end)

test("a build whose review could not work is refused", function(t)
  support.prepare(t)
  t.contains(t.run("build", "plan.md", "--review-branch", "--no-commit").output, "--review-branch needs commits")
  t.equal(t.run("build", "plan.md", "--review-branch", "--set", "branch_review.base=nope").code, 2)
  t.equal(t.calls, {})
end)

test("a commit that a person makes after the build's last test is not verified", function(t)
  script(t, { text = APPROVE, sh = 'git -C "$PROJECT" commit -q --allow-empty -m mine' })
  t.env({ PROJECT = wf.fs.absolute(".") })
  support.build(t, "--review-branch", "--jobs", 2)
  support.github(t)
  t.equal(t.run("pr").result.commit, head(t, "HEAD^"))
end)

test("the reviewer and the checker read the commits' messages, or their subjects if those are too long", function(t)
  support.build(t)
  t.sh("git commit -q --allow-empty -m SUBJECT -m ASKED-FOR")
  script(t, REJECT, finds(finding("Restyle", false)))
  local calls = t.run("review").calls
  for index = 1, 2 do
    t.contains(calls[index].prompt, "SUBJECT\n\nASKED-FOR")
    t.lacks(calls[index].prompt, "Wf-Seal")
  end
  t.sh("git commit -q --allow-empty -m LONG -m " .. ("x"):rep(20000))
  local prompt = t.run("review").calls[1].prompt
  t.contains(prompt, "SUBJECT")
  t.lacks(prompt, "ASKED-FOR")
end)
