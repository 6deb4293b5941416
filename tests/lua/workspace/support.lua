-- What the tests of work trees share. A function among an agent's replies runs in the checkout, so it can play a person.

local support = {}

support.LANES = { "--jobs", "2" }
support.DONE = "<phase-status>done</phase-status>"

-- Commits `files` and a plan of `count` phases, with `lines` under each heading.
function support.start(t, count, lines, files)
  local plan = "# Plan\n"
  for id = 1, count do
    plan = plan .. ("\n### Phase %d: Step %d [NOT STARTED]\n%s\n\n- [ ] Take step %d\n"):format(id, id, lines or "", id)
  end
  t.write(files or {})
  t.commit({ ["plan.md"] = plan, notes = "old\n" }, "Start")
end

function support.start_independent(t, count, files)
  support.start(t, count, "dependencies: []", files)
end

-- An agent that runs `command` and says that it is done.
function support.does(command)
  return { text = support.DONE, sh = command }
end

support.STEP = support.does('echo step > "step-$WF_PHASE"')

-- An agent that runs `command` and asks a question.
function support.asks(command, question)
  return { text = (question or "May I?") .. " <phase-status>blocked</phase-status>", sh = command }
end

-- An agent during whose call a person runs `command` in the checkout.
function support.meanwhile(t, command, reply)
  return function()
    t.sh(command)
    return reply or support.STEP
  end
end

function support.build(t, agent, ...)
  t.agent(agent or support.STEP)
  return t.run("build", "plan.md", ...)
end

function support.hook(t, name, body)
  t.write({ [".git/hooks/" .. name] = "#!/bin/sh\n" .. body })
end

-- A hook's first line, after which git no longer takes its commands for the hook's own.
support.AS_A_PERSON = 'rm "$0"; unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE; cd "$CHECKOUT"\n'

-- Has a person run `command` in the checkout, the first time that the hook runs.
function support.during_hook(t, name, command)
  t.env({ CHECKOUT = wf.fs.absolute(".") })
  support.hook(t, name, support.AS_A_PERSON .. command)
end

-- Puts a script in git's place, to act between two of wf's commands. The real one is `$GIT`.
function support.wrap_git(t, body)
  t.write({ ["../wrapper/git"] = "#!/bin/sh\n" .. body })
  t.env({ GIT = t.sh("command -v git"), PATH = wf.fs.absolute("../wrapper") .. ":" .. wf.env("PATH") })
end

-- Commits the submodule `lib`, which has the file `a`.
function support.add_submodule(t)
  t.sh([[git config --global protocol.file.allow always
    git init -q ../lib && echo a > ../lib/a && git -C ../lib add a && git -C ../lib commit -qm A
    git submodule -q add "$PWD/../lib" lib && git commit -qm Submodule]])
end

local function words(text)
  return (text:gsub("\n", " "))
end

-- The files of a commit, without the plan and the notes.
function support.files(t, commit)
  local command = "git ls-tree -r --name-only %s | grep -v -e '^.wf/' -e '^plan.md$' -e '^notes$' || true"
  return words(t.sh(command:format(commit or "HEAD")))
end

-- The subjects of the commits since the plan's, oldest first, as far as their colons.
function support.history(t, branch)
  local command = "git log --no-show-signature --reverse --format=%%s %s | sed '1,/^Start$/d; s/:.*//'"
  return (t.sh(command:format(branch or "HEAD")):gsub("\n", ", "))
end

-- Whether a file with this text can be reached from wf's refs.
function support.is_kept(t, text)
  local command = "for c in $(git rev-list --glob=refs/wf); do git grep -h '^%s$' $c || true; done"
  return t.sh(command:format(text)) ~= ""
end

return support
