-- GitLab, through `glab`. It reads JSON and never an exit code of `glab ci status`.

local cli = require("wf.pr.cli")
local list = require("list")
local remotes = require("wf.pr.remote")

local gitlab = {}

---A pipeline's status. With any other, it is still going.
local STATES = { success = "passed", failed = "failed", skipped = "skipped", canceled = "stalled", manual = "stalled" }

---GitLab obeys a line such as `/merge` in a description, but not after a space.
---@param body string
---@return string
local function description(body)
  return "--description=" .. wf.re.replace(body, "(?m)^/", " /")
end

---Whether the pipeline ran on the commit, or on its merge with the target branch.
---@param pipeline table
---@param commit string
---@return boolean
local function is_about(pipeline, commit)
  if pipeline.sha == commit or not wf.re.find(pipeline.ref or "", "^refs/merge-requests/\\d+/(merge|train)$") then
    return pipeline.sha == commit
  end
  local merge =
    cli.json({ "glab", "api", ("projects/%d/repository/commits/%s"):format(pipeline.project_id, pipeline.sha) })
  return list.set(merge.parent_ids or {})[commit] == true
end

---The request is opened in the remote's own project.
---@param remote pr.Remote
---@return pr.Forge
function gitlab.open(remote)
  local address = not remote.is_alone and remotes.redact(remote.url) or nil
  local project = cli.json(list.concat({ "glab", "repo", "view", "--output=json" }, { address }))
  -- GitLab takes a megabyte, but glab takes it as one argument, and Linux allows those 128 KiB.
  local forge = { default_branch = project.default_branch, longest_body = 100000 }

  ---@param ... string|integer
  ---@return (string|integer)[]
  local function glab(...)
    return list.concat({ "glab", ... }, { address and "--repo=" .. address })
  end

  ---A failed pipeline is told by its jobs, unless it failed without one.
  ---@param pipeline table
  ---@return pr.Check[]
  local function checks_of(pipeline)
    local state = STATES[pipeline.status] or "pending"
    local jobs = state == "failed"
      and cli.json(glab("ci", "get", "--pipeline-id=" .. pipeline.id, "--output=json")).jobs
    local failed = list.map(jobs or {}, function(job)
      local counts = job.status == "failed" and not job.allow_failure
      return counts and { name = job.name, state = "failed", url = job.web_url, job = job.id } or nil
    end)
    return failed[1] and failed or { { name = "pipeline " .. pipeline.id, state = state, url = pipeline.web_url } }
  end

  function forge.find(branch)
    local open = cli.json(glab("mr", "list", "--source-branch=" .. branch, "--per-page=100", "--output=json"))
    -- Other people's forks may have branches of the same name.
    local own = list.find(open, function(found)
      return found.source_project_id == found.target_project_id
    end)
    return own and { number = own.iid, url = own.web_url, body = own.description or "", base = own.target_branch }
  end

  function forge.create(draft)
    local from, into = "--source-branch=" .. draft.branch, "--target-branch=" .. draft.base
    local argv =
      glab("mr", "create", "--draft", "--yes", from, into, "--title=" .. draft.title, description(draft.body))
    return cli.created(cli.run(list.concat(argv, { address and "--head=" .. address })))
  end

  function forge.update(request, body)
    cli.run(glab("mr", "update", request.number, "--yes", description(body)))
  end

  function forge.status(request, commit)
    local view = cli.json(glab("mr", "view", request.number, "--output=json"))
    local pipeline = view.head_pipeline
    return {
      is_open = view.state == "opened",
      has_conflicts = view.has_conflicts == true,
      checks = pipeline and is_about(pipeline, commit) and checks_of(pipeline) or {},
    }
  end

  function forge.log(check)
    return cli.try(glab("ci", "trace", check.job))
  end

  return forge
end

return gitlab
