local bodies = require("wf.pr.body")
local support = require("support")
local test = require("test")

local head, published = support.head, support.published

local function is_refused(t, ran, message)
  t.contains(ran.output, message)
  t.equal({ ran.code, published(t) }, { 2, "" })
end

test("it pushes the verified commit and nothing else, and opens one draft whose body is the report", function(t)
  local forge = support.github(t)
  local built = support.build(t)
  t.equal(published(t), "")
  t.sh("git config push.followTags true; git tag -am private private")
  local ran = t.run("pr")
  t.like(ran.result, { number = 1, branch = "topic", base = "main", commit = head(t), verified = true })
  t.equal({ published(t), t.sh("git ls-remote --tags origin") }, { head(t), "" })
  t.like(forge.requests, { { title = "Add greetings" } })
  t.contains(forge.requests[1].line, "--draft")
  t.contains(forge.requests[1].body, t.wf("report", built.id).stdout:sub(1, -3))
  t.equal(t.wf("status", "--json").json.run_id, built.id)

  local report = forge.requests[1].body
  forge.requests[1].body = "Closes #7, 100%\r\n" .. report:gsub("verified", "STALE"):gsub("\n", "\r\n") .. "\r\nThanks"
  t.contains(t.run("pr").output, "Updated")
  t.equal({ #forge.requests, forge.requests[1].body }, { 1, "Closes #7, 100%\r\n" .. report .. "\r\nThanks" })
end)

test("the body has the plan's overview as text, and the verdict of a review that made a fix", function(t)
  local forge = support.github(t)
  local overview = "## Overview\n\nGreet <all>, for @someone.\n\n- In *French*\n\n## Notes\n\nPRIVATE\n\n### Phase 1"
  support.prepare(t, (support.PLAN:gsub("### Phase 1", overview)))
  t.agent("review", { '<plan-feedback verdict="reject">No.</plan-feedback>', "Verdict: approved" })
  local finding = { title = "Mend it", file = "", problem = "It is wrong", reason = "Seen", confirmed = true }
  t.agent("verify", { value = { findings = { finding } } })
  t.equal(t.run("build", "plan.md", "--branch", "topic", "--review-branch", "--pr").code, 0)
  local body = forge.requests[1].body
  t.contains(body, "## Overview\n\nGreet \\<all\\>, for `@someone.`\n\n- In \\*French\\*\n\n## wf build plan.md")
  t.contains(body, "left nothing open, after 2 rounds: 1 mended, 0 dismissed, 0 open.")
  t.lacks(body, "PRIVATE")
end)

test("after a redo the body is still about the plan's build, and has no verdict from before", function(t)
  local forge = support.github(t)
  support.build(t)
  t.agent("review", "Verdict: approved")
  t.contains(t.run("review").output, "wf pr --branch topic")
  t.run("pr")
  t.contains(forge.requests[1].body, "left nothing open")
  t.agent(support.does("echo anew > 1.txt"))
  t.equal({ t.run("redo", "1", "anew").code, t.run("pr").code }, { 0, 0 })
  t.contains(forge.requests[1].body, "GREET-EVERYONE\n\n## wf build plan.md\n\nLast changed by: wf redo 1 anew\n")
  t.lacks(forge.requests[1].body, "left nothing open")
end)

test("a later commit is pushed only once the checks have passed on it", function(t)
  support.github(t)
  support.build(t)
  local verified = head(t)
  t.commit({ ["1.txt"] = false })
  t.contains(t.run("pr").output, "1 later commit(s) that are not verified")
  t.equal({ t.run("pr", "--recheck").code, published(t) }, { 1, verified })
  t.write({ ["1.txt"] = "uncommitted" })
  t.equal({ t.run("pr", "--recheck").code, published(t) }, { 1, verified })
  t.commit()
  local mended = head(t)
  t.equal({ t.run("pr", "--recheck").code, published(t), head(t) }, { 0, mended, mended })
end)

test("an amended commit is not verified, and once pushed is never forced", function(t)
  support.github(t)
  support.build(t)
  t.sh("git commit -q --amend --no-edit --date=2001-01-01T00:00")
  is_refused(t, t.run("pr"), "is no longer on it")
  t.equal(t.run("pr", "--recheck").code, 0)
  local pushed = head(t)
  t.sh("git commit -q --amend --no-edit --date=2002-01-01T00:00")
  t.contains(t.run("pr", "--recheck").output, "never forces")
  t.equal(published(t), pushed)
end)

test("a build that no check covered is published only when asked, and says so", function(t)
  local forge = support.github(t)
  support.prepare(t, "### Phase 1: Part\n\n- [ ] Do it\n")
  local built = t.run("build", "plan.md", "--branch", "topic", "--pr")
  t.equal({ built.code, published(t), built.result.phases[1].outcome }, { 1, "", "unverified" })
  is_refused(t, t.run("pr"), "no check covered")
  is_refused(t, t.run("pr", "--recheck"), "there is no check")
  t.like(t.run("pr", "--allow-unverified").result, { commit = head(t), verified = false })
  t.contains(forge.requests[1].body, "is not verified")
  t.equal(forge.requests[1].title, "Build plan.md")
end)

test("an unfinished build is not published", function(t)
  support.github(t)
  support.prepare(t, support.PLAN .. "\n### Phase 2: More\n\n- [ ] Do it\n")
  t.agent({ support.WORKER, { interrupt = "KILL" } })
  t.run("build", "plan.md", "--branch", "topic")
  is_refused(t, t.run("pr"), "has not finished")
end)

test("building a finished plan again leaves its commit verified", function(t)
  support.github(t)
  support.build(t)
  t.equal(t.run("build", "plan.md", "--pr").result.pr.commit, head(t))
end)

test("a branch that no build made is published with a check", function(t)
  local forge = support.github(t)
  support.prepare(t)
  t.sh("git switch -qc topic")
  t.contains(t.run("pr", "--allow-unverified").output, "nothing to publish")
  t.commit({ mine = "" }, "--Mine")
  is_refused(t, t.run("pr"), "no build has checked it")
  t.equal(
    { t.run("pr", "--check", "test -f mine").code, published(t), forge.requests[1].title },
    { 0, head(t), "--Mine" }
  )
end)

test("main is never pushed, and a branch that is made from it has its record", function(t)
  support.github(t)
  support.prepare(t)
  local start = head(t)
  is_refused(t, t.run("build", "plan.md", "--pr"), "needs a branch of its own")
  t.equal(t.run("build", "plan.md").code, 0)
  is_refused(t, t.run("pr"), "git switch -c")
  t.sh("git branch topic")
  t.equal({ t.run("pr", "--branch", "topic").code, published(t), published(t, "main") }, { 0, head(t), start })
end)

test("the record of a branch says nothing of another with its name, and a damaged one nothing at all", function(t)
  support.github(t)
  support.build(t)
  t.sh("git switch -qC topic main; git commit -q --allow-empty -m other")
  is_refused(t, t.run("pr"), "no build has checked it")
  t.sh("git reset -q --hard topic@{2}; echo '{' > .git/wf-branches/topic.json")
  is_refused(t, t.run("pr"), "no build has checked it")
end)

test("version 1 of the record is read", function(t)
  local forge = support.github(t)
  support.prepare(t)
  t.sh("git switch -qc topic; git commit -q --allow-empty -m work")
  t.write({ [".git/wf-branches/topic.json"] = (t.fixture("fixtures/record-1.json"):gsub(("1"):rep(40), head(t))) })
  t.contains(t.run("pr").output, "the body lacks the report")
  t.equal({ published(t), forge.requests[1].title }, { head(t), "Add greetings" })
end)

test("without a remote, the command, a login or the base, nothing is pushed or built", function(t)
  support.build(t)
  is_refused(t, t.run("pr"), "needs `gh` or `glab`")
  t.sh("git remote set-url --push origin $(git remote get-url origin); git remote add lab git@gitlab.example:o/r.git")
  is_refused(t, t.run("pr", "--remote", "lab"), "needs `glab`")
  local forge = support.github(t)
  is_refused(t, t.run("pr", "--remote", "nope"), "no remote `nope`")
  t.sh("git remote remove lab")
  is_refused(t, t.run("pr", "--base", "nope"), "no branch `nope` to merge into")
  for reply, message in pairs({
    [{ code = 4, stderr = "To get started" }] = "gh auth login",
    [{ code = 1, stderr = "HTTP 401: Bad credentials" }] = "gh auth login",
    [{ code = 1, stderr = "HTTP 502 (https://me:SECRET@github.test)" }] = "HTTP 502 (https://github.test)",
    [{ text = "<html>" }] = "printed no JSON",
  }) do
    forge.before = function(line)
      return line:find("pr list") and reply
    end
    is_refused(t, t.run("pr"), message)
  end
  t.sh("git remote remove origin")
  for _, ran in ipairs({ t.run("pr"), t.run("build", "plan.md", "--pr") }) do
    t.equal({ ran.code, ran.error.message }, { 2, "the repository has no remote to push to" })
  end
end)

test("a branch that someone else has moved, forward or back, is left as it is", function(t)
  support.github(t)
  support.build(t)
  t.equal(t.run("pr").code, 0)
  local theirs = support.push_as_another(t)
  t.contains(t.run("pr").output, "someone else has moved it")
  t.equal(published(t), theirs)
  t.sh("git merge -q " .. theirs)
  t.contains(t.run("pr").output, "past the verified commit already")
  t.sh("git push -qf origin main:topic")
  t.contains(t.run("pr").output, "someone else has moved topic on origin back")
  t.equal(published(t), head(t, "main"))
end)

test("on a host that names no forge, the command that knows it is used", function(t)
  support.build(t)
  local forge = support.gitlab(t, "unnamed")
  t.program("gh", { code = 1, stderr = "none of the git remotes point to a known GitHub host" })
  t.equal({ t.run("pr").code, #forge.requests }, { 0, 1 })
  t.program("glab", { code = 1, stderr = "no known GitLab host" })
  t.contains(t.run("pr").output, "cannot tell which forge")
  t.sh("git remote set-url --push origin /absent; git remote set-url origin git@github.example:o/r")
  support.github(t)
  t.contains(t.run("pr").output, "cannot reach the remote origin")
end)

test("a push that a hook refuses opens nothing", function(t)
  local forge = support.github(t)
  support.build(t)
  t.write({ [".git/hooks/pre-push"] = "#!/bin/sh\necho NOT-TODAY; exit 1" })
  local ran = t.run("pr")
  t.equal({ ran.code, #forge.requests }, { 1, 0 })
  t.contains(ran.output, "NOT-TODAY")
end)

test("a confined push runs its hook in the sandbox, and uploads for Git LFS outside", function(t)
  support.github(t)
  support.build(t)
  t.write({
    bwrap = '#!/bin/sh\nwhile [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done; [ $# = 0 ] || shift; BOX=in exec "$@"',
    ["git-lfs"] = '#!/bin/sh\necho "lfs $* $BOX" >> "$TMPDIR/calls"',
    [".git/hooks/pre-push"] = '#!/bin/sh\nread -r _ _ ref _; echo "hook $1 $ref $BOX" >> "$TMPDIR/calls"; test -e ../go',
  })
  t.sh("mv bwrap git-lfs ../bin; mkdir -p .git/lfs/objects")
  t.equal({ t.run("pr", "--sandbox").code, support.published(t) }, { 1, "" })
  t.sh('touch ../go; rm "$TMPDIR/calls"')
  t.equal({ t.run("pr", "--sandbox").code, support.published(t) }, { 0, support.head(t) })
  t.equal(t.sh('cat "$TMPDIR/calls"'), "hook origin refs/heads/topic in\nlfs push origin " .. support.head(t))
end)

test("a stranger's request from a branch of the same name is left alone", function(t)
  local forge = support.github(t)
  forge.requests[1] = { number = 1, body = "Theirs", isCrossRepository = true, headRepositoryOwner = { login = "x" } }
  support.build(t)
  t.equal({ t.run("pr").result.number, forge.requests[1].body }, { 2, "Theirs" })
end)

test("a build's request that could not be opened is opened by a resume, with no agent", function(t)
  local forge = support.github(t)
  forge.before = function(line)
    return line:find("pr create") and { interrupt = "KILL" }
  end
  support.prepare(t)
  t.run("build", "plan.md", "--branch", "topic", "--pr")
  forge.before = nil
  t.agent({})
  t.like(t.resume().result, { pr = { number = 1, commit = head(t) }, phases = { { outcome = "verified" } } })
  t.lacks(forge.requests[1].body, "still going")
end)

test("a report that does not fit is cut between blocks", function(t)
  local block = "```text\n" .. ("@all <!-- wf: the report ends -->\n"):rep(20) .. "```\n\n"
  local report = "## Title\n\n<details><summary>More</summary>\n\n" .. block:rep(10) .. "</details>"
  for longest = 300, #report, 97 do
    local body = bodies.with_report(bodies.with_report("Mine", report, 99999), report, longest)
    assert(#body <= longest)
    t.equal(select(2, body:gsub("```", "")) % 2, 0)
    t.equal(select(2, body:gsub("<details>", "")), select(2, body:gsub("</details>", "")))
    t.equal(body:sub(1, 4), "Mine")
  end
  t.raises(function()
    bodies.with_report(("x"):rep(300), report, 300)
  end, "no room")
end)

test("a person's own workflow and settings named `pr` keep their meaning", function(t)
  support.github(t)
  t.settings({ pr = { forge = "mine" } })
  local mine = 'local own = wf.settings("pr", { forge = "" }) return { run = function() return own.forge end }'
  t.commit({ [".wf/workflows/pr.lua"] = mine })
  t.equal(t.run("pr").result, "mine")
  t.equal(support.build(t, "--pr").result.pr.commit, head(t))
end)

test("what a build ran confined is not run unconfined by an oversight", function(t)
  support.github(t)
  support.build(t)
  local record = wf.json.decode(wf.fs.read(".git/wf-branches/topic.json"))
  record.place = "--sandbox"
  t.write({ [".git/wf-branches/topic.json"] = wf.json.encode(record) })
  for _, words in ipairs({ { "review" }, { "pr", "--watch" }, { "pr", "--recheck" } }) do
    is_refused(t, t.run(table.unpack(words)), "pass --sandbox again")
  end
  t.equal({ t.run("pr").code, t.run("pr", "--recheck", "--set", "places.on=").code }, { 0, 0 })
end)
