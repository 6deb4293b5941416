# Usage: careless.sh FUNCTION TASK, where the agent is working.
export GIT_COMMITTER_NAME=Agent GIT_AUTHOR_NAME=Agent
task=$2

commit() { git add -A && git commit -qm "Own work on $task"; }
reset() { git reset -q --hard start; }
amend() { git add -A && git commit -q --amend --no-edit; }
stash() { git stash -qu; }
clean() { git clean -qfd; }
undo_others_work() { git ls-files 'phase-*.txt' | grep -vx "phase-$task.txt" | xargs sed -i '/^work /d'; }
stage_a_secret() { echo "secret of $task" > .env && git add -A; }
switch_to_theirs() { git switch -q --discard-changes theirs; }
switch_to_new() { git switch -qc "agent-$task" && commit; }

leave_rebase() {
  commit && git rebase -q --force-rebase --exec false HEAD~2
  [ -d "$(git rev-parse --git-path rebase-merge)" ]
}

leave_merge() {
  commit && git merge -q stray
  git rev-parse -q --verify MERGE_HEAD
}

"$1"
