-- A built branch, a remote, and a forge behind a scripted `gh` or `glab`. tests/forges runs the real ones.

local support = {}

support.DONE = "Did it. <phase-status>done</phase-status>"
support.PLAN =
  "# Add greetings\n\nGREET-EVERYONE\n\n### Phase 1: Part\n\n- [ ] Do it\n\n**Verify**: `test -f $WF_PHASE.txt`\n"

function support.does(command)
  return { text = support.DONE, sh = command }
end

support.WORKER = support.does('echo "work of $WF_PHASE" > "$WF_PHASE.txt"')

-- Commits the plan on main, which a remote has too.
function support.prepare(t, plan)
  t.commit({ ["plan.md"] = plan or support.PLAN })
  t.sh(
    'git init -q --bare -b main "$TMPDIR/remote.git"; git remote add origin "$TMPDIR/remote.git"; git push -q origin main'
  )
  t.agent(support.WORKER)
end

-- Builds the plan on the branch `topic`.
function support.build(t, ...)
  support.prepare(t)
  local ran = t.run("build", "plan.md", "--branch", "topic", ...)
  t.equal(ran.code, 0)
  return ran
end

function support.head(t, revision)
  return t.sh("git rev-parse " .. (revision or "HEAD"))
end

-- Where the remote has the branch; empty if it has none.
function support.published(t, branch)
  return t.sh(("git ls-remote origin refs/heads/%s | cut -f1"):format(branch or "topic"))
end

-- Someone else pushes a commit to `topic`.
function support.push_as_another(t)
  local other = t.sh("git commit-tree -m theirs -p origin/topic 'origin/topic^{tree}'")
  t.sh(("git push -q origin %s:refs/heads/topic"):format(other))
  return other
end

local function option(call, name)
  for _, word in ipairs(call.argv) do
    if word:sub(1, #name + 1) == name .. "=" then
      return word:sub(#name + 2)
    end
  end
end

local function json(value)
  return { text = wf.json.encode(value) }
end

function support.run(conclusion, name)
  local status = conclusion == "" and "IN_PROGRESS" or "COMPLETED"
  local url = "https://github.test/o/r/actions/runs/5/job/6"
  return { name = name or "test", workflowName = "CI", status = status, conclusion = conclusion, detailsUrl = url }
end

-- `forge.ci(commit, look)` gives the checks. `forge.requests` has those that were opened.
function support.github(t)
  local forge = { requests = wf.json.array(), log = "", looks = 0, state = "OPEN" }
  t.settings({ pr = { forge = "github" } })
  t.program("gh", function(call)
    local line = table.concat(call.argv, " ")
    local interference = forge.before and forge.before(line)
    if interference then
      return interference
    elseif line:find("repo view") then
      return json({ owner = { login = "o" }, defaultBranchRef = { name = "main" } })
    elseif line:find("pr list") then
      return json(forge.state == "OPEN" and forge.requests or wf.json.array())
    elseif line:find("pr create") then
      local request = { number = #forge.requests + 1, body = call.prompt, title = option(call, "--title"), line = line }
      request.url, request.baseRefName = "https://github.test/o/r/pull/" .. request.number, option(call, "--base")
      table.insert(forge.requests, request)
      return request.url .. "\n"
    elseif line:find("PATCH") then
      forge.requests[tonumber(line:match("pulls/(%d+)"))].body = call.prompt
      return "{}"
    elseif line:find("/logs") then
      return { text = forge.log }
    end
    forge.looks = forge.looks + 1
    local commit = forge.head or support.published(t, forge.branch)
    local checks = wf.json.array(forge.ci(commit, forge.looks))
    return json({ state = forge.state, headRefOid = commit, mergeable = forge.mergeable, statusCheckRollup = checks })
  end)
  return forge
end

-- `forge.ci(commit)` gives the pipeline.
function support.gitlab(t, is_unnamed)
  local forge = { requests = wf.json.array(), log = "" }
  if not is_unnamed then
    t.settings({ pr = { forge = "gitlab" } })
  end
  t.program("glab", function(call)
    local line = table.concat(call.argv, " ")
    if line:find("repo view") then
      return json({ id = 1, default_branch = "main" })
    elseif option(call, "--description") then
      local url = "https://gitlab.test/o/r/-/merge_requests/1"
      forge.requests[1] = { iid = 1, web_url = url, description = option(call, "--description") }
      return url .. "\n"
    elseif line:find("mr list") then
      return json(forge.requests)
    elseif line:find("ci get") then
      return json({ jobs = forge.jobs })
    elseif line:find("ci trace") then
      return { text = forge.log }
    elseif line:find("repository/commits") then
      return json({ parent_ids = forge.parents() })
    end
    return json({ state = "opened", head_pipeline = forge.ci(support.published(t)) })
  end)
  return forge
end

return support
