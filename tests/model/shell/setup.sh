# Makes the repository around the plan. The run's branch is main, and the tag `start` is where the run begins.
set -e
export GIT_COMMITTER_NAME=Person GIT_AUTHOR_NAME=Person

commit() {
  git add -A
  git commit -qm "$1"
}

git init -q
echo '*.secret' > .gitignore
# The even phases create their files.
for name in mine-1 mine-2 mine-3 phase-1 phase-3 clash-1 clash-2 clash-3; do
  echo "first line" > $name.txt
done
commit "Begin"

git switch -qc rival
echo rival | tee clash-1.txt > clash-2.txt
commit "Conflict with the person's merge"

git switch -qc stray main
echo stray > clash-3.txt
commit "Conflict with the agent's merge"

git switch -q main
echo main | tee clash-1.txt clash-2.txt > clash-3.txt
commit "Go on"
git tag start

git switch -qc theirs
echo theirs > theirs.txt
commit "Work on a side branch"
git switch -q main

mkdir -p .git/hooks
for hook in "$@"; do
  ln -s "$MODEL/stage/hook" ".git/hooks/$hook"
done
