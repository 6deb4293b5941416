-- Builds a small real example in a new temporary repository.

local git = require("git")

local PLAN = [==[
# Word frequencies

A command that prints the most frequent words of its input.

- **Status**: [NOT STARTED]

### Phase 1: Split text into words [NOT STARTED]
dependencies: []

- [ ] `words.sh` prints each word of its input in lower case, one per line

```sh
cat > words.sh <<'END'
tr -cs '[:alpha:]' '\n' | tr '[:upper:]' '[:lower:]' | grep .
END
```

**Verify**: `test "$(echo 'One, two.' | sh words.sh | xargs)" = 'one two'`

### Phase 2: Count repeated lines [NOT STARTED]
dependencies: []

- [ ] `count.sh` prints each distinct line after its count, most frequent first

```sh
cat > count.sh <<'END'
sort | uniq -c | sort -k1,1nr -k2
END
```

**Verify**: `test "$(printf 'b\na\nb\n' | sh count.sh | xargs)" = '2 b 1 a'`

### Phase 3: Put them together [NOT STARTED]
dependencies: [1, 2]

- [ ] `top.sh N` prints the N most frequent words of its input, with their counts

```sh
cat > top.sh <<'END'
here=$(dirname "$0")
sh "$here/words.sh" | sh "$here/count.sh" | head -n "${1:-10}"
END
```

**Verify**: `test "$(echo 'The cat and the hat' | sh top.sh 1 | xargs)" = '2 the'`
]==]

---@return string dir
local function create_repository()
  local made = wf.exec({ "mktemp", "-d", (wf.env("TMPDIR") or "/tmp") .. "/wf-demo.XXXXXX" })
  if not made.ok then
    wf.fail({ message = "cannot make a temporary directory: " .. made.stderr, hint = "set TMPDIR" })
  end
  local dir = wf.text.trim(made.stdout)
  wf.exec({ "tee", "plan.md" }, { cwd = dir, stdin = PLAN })
  git.run(dir, { "init", "--quiet" })
  -- So that it works on a machine where git is not set up, or is set up to sign and to run hooks.
  for name, value in pairs({
    ["user.name"] = "wf demo",
    ["user.email"] = "demo@example.invalid",
    ["commit.gpgsign"] = "false",
    ["core.hooksPath"] = ".git/hooks",
  }) do
    git.run(dir, { "config", name, value })
  end
  git.run(dir, { "add", "plan.md" })
  git.run(dir, { "commit", "--quiet", "--message", "Add the plan" })
  return dir
end

---Passes on the build's progress, but for its advice to read the report: that works only in the example's folder.
---@param line string
local function relay(line)
  if not line:find("^Next: wf report") then
    wf.log(line)
  end
end

---@type wf.Workflow
return {
  description = "Build a small example in a new temporary repository",
  args = {
    {
      "--agent",
      value = "NAME",
      default = "shell",
      help = "shell runs the plan's own commands; claude has a model write them",
    },
    { "--model", help = "The model to ask the agent for" },
  },
  needs = { "git" },
  ephemeral = true,
  run = function(args)
    local dir = create_repository()
    print(("In %s: wf build plan.md --agent %s\n"):format(dir, args.agent))
    local argv = {
      wf.run.program,
      "build",
      "plan.md",
      "--json",
      "--set=build.worktree=false",
      "--agent",
      args.agent,
      args.model and "--model",
      args.model,
    }
    local ran = wf.exec(argv, { cwd = dir, on_stderr = relay })
    local result = { dir = dir, build = wf.json.decode(ran.stdout).result }
    if not ran.ok then
      wf.result(result)
      wf.fail({
        kind = ran.code == 2 and "needs" or "failed",
        message = "the example did not build",
        hint = ("see above, or run `wf status` in %s"):format(dir),
      })
    end
    print(
      ("\nThe example is in %s, with these commits:\n%s"):format(
        dir,
        git.run(dir, { "log", "--oneline", "--no-decorate" })
      )
    )
    print(("\nTry it: cd %s && sh top.sh 3 < plan.md"):format(wf.text.quote({ dir })))
    print(("Read its report: cd %s && %s"):format(wf.text.quote({ dir }), wf.text.quote({ wf.run.program, "report" })))
    return result
  end,
}
