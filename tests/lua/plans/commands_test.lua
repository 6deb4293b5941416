local support = require("support")
local test = require("test")

local function checks_of(t, sentence)
  local plan =
    support.read(t, ("## Validation Commands\n- %s\n\n## Phase 1: A\n**Verify**: %s\n"):format(sentence, sentence))
  t.equal(plan.checks, plan.phases[1].checks)
  return plan.checks[1], plan
end

test("a sentence that mentions a file, a name or a value has no check", function(t)
  for _, sentence in ipairs({
    "The page `docs/notes.md` exists and lists the options",
    "`docs/notes.md` exists",
    "`./docs/notes.md`",
    "`src/app.py` has a main function",
    "`tests/test_app.py` passes",
    "`test_parses_dates` passes",
    "`parse()` returns a list",
    "`Config` is exported",
    "`build/` is empty",
    "`scripts/test.sh` exists and is executable",
    "`GET /health` answers",
    "`retries = 3` is the default",
    "Confirm `idb-keyval` store exists after first load.",
    'Confirm `dir="rtl"` on `<html>` when Arabic.',
    "The banner turns into `all systems go`",
    "The README mentions `make clean`",
    "`out.txt` no longer ends in `make clean`",
  }) do
    local check, plan = checks_of(t, sentence)
    t.equal({ sentence, check }, { sentence })
    t.contains(support.warnings(plan), "5: this **Verify** line names no command")
  end
end)

test("a command is a check, alone or in a sentence", function(t)
  for sentence, command in pairs({
    ["`./script.sh`"] = "./script.sh",
    ["`scripts/test.sh`"] = "scripts/test.sh",
    ["`scripts/test.sh` prints OK"] = "scripts/test.sh",
    ["`bin/check` is quiet"] = "bin/check",
    ["`./manage.py test` finds nothing"] = "./manage.py test",
    ["`mytool`."] = "mytool",
    ["`mytool` exits 0"] = "mytool",
    ["`mytool --check` reports nothing"] = "mytool --check",
    ["`pytest` shows no failures"] = "pytest",
    ["`python3.12 -m app` starts"] = "python3.12 -m app",
    ["`CI=1 mytool`"] = "CI=1 mytool",
    ["`[ -f out.txt ]` holds"] = "[ -f out.txt ]",
    ["`! grep -q TODO a.md`"] = "! grep -q TODO a.md",
    ["Run `mytool` and look"] = "mytool",
    ["Unit tests: `mytool test`"] = "mytool test",
    ["All is well (`npm test`)"] = "npm test",
    ["Ejecutar `cargo test`"] = "cargo test",
    ["The file `a.md` exists and `make test` still passes"] = "make test",
    ["`make\n  test`"] = "make   test",
  }) do
    local check, plan = checks_of(t, sentence)
    t.equal({ sentence, check, support.warnings(plan) }, { sentence, command, "" })
  end
end)
